"""The families of model. Each is a module that declares a FAMILY."""

from importlib import import_module
from pkgutil import resolve_name

from engine.model.family import Family, ModelKind
from engine.model.protocol import Model

FAMILIES = {
    "tree": "engine.trees.core.presets",
    "forest": "engine.models.forests.settings",
    "baseline": "engine.models.baselines.settings",
    "regression": "engine.models.regressions.settings",
}


def families() -> dict[str, Family]:
    return {name: import_module(module).FAMILY for name, module in FAMILIES.items()}


def model_kinds() -> dict[str, ModelKind]:
    return {name: kind for family in families().values() for name, kind in family.kinds.items()}


def model_class(family: str) -> type[Model]:
    found: type[Model] = resolve_name(families()[family].model)
    return found
