"""The kinds of model. Each lives in a module that is imported on first use."""

from importlib import import_module
from typing import NamedTuple

from engine.model.protocol import Model


class Family(NamedTuple):
    module: str
    model_class: str
    # The values of `fit --model` that it serves.
    methods: tuple[str, ...]


FAMILIES = {
    "tree": Family("engine.trees.core.tree", "Tree", ("tree",)),
    "forest": Family("engine.models.forests.forest", "Forest", ("forest", "extra-trees")),
    "baseline": Family(
        "engine.models.baselines.baseline",
        "Baseline",
        ("boosting", "svm", "perceptron", "neural-net", "majority"),
    ),
    "regression": Family(
        "engine.models.regressions.regression",
        "Regression",
        ("linear", "logistic", "multinomial", "ordinal", "poisson", "cox"),
    ),
}


def model_class(family: str) -> type[Model]:
    entry = FAMILIES[family]
    found: type[Model] = getattr(import_module(entry.module), entry.model_class)
    return found
