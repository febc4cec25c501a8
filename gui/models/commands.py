"""Adding, changing and removing models. Each is one step that can be undone."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.model.protocol import Recipe
from engine.models.families import model_kinds
from engine.project import models
from engine.project.project import Project
from gui.window.actions import Area, PanelSpec, late

if TYPE_CHECKING:
    from gui.models.panel import ModelsPanel
    from gui.window.main_window import Window

MODELS: PanelSpec[ModelsPanel] = PanelSpec(
    "models", "Models", Area.LEFT, late("gui.models.panel:ModelsPanel"), order=30
)


def _project(window: Window) -> Project:
    assert window.document.project is not None
    return window.document.project


def adding_actions() -> dict[str, str]:
    """The name of the action for each kind of model that can be added."""
    return {
        name: f"new_{name.replace('-', '_')}" for name, kind in model_kinds().items() if kind.about
    }


def add(window: Window, method: str) -> None:
    from gui.models.settings_dialog import SettingsDialog

    def fit(name: str, recipe: Recipe) -> None:
        MODELS.show(window)
        window.document.run(
            f"Add {name}", lambda now, progress: models.with_fitted(now, recipe, name, progress)
        )

    project = _project(window)
    name = project.free_name(models.title_of(method))
    recipe = model_kinds()[method].recipe.suited_to(project.problem)
    SettingsDialog(window, project, method, recipe, name, fit).open()


def edit_settings(window: Window) -> None:
    from gui.models.settings_dialog import SettingsDialog

    def refit(name: str, recipe: Recipe) -> None:
        window.document.run(
            f"Change the settings of {name}",
            lambda now, progress: models.with_recipe(now, name, recipe, progress),
        )

    project = _project(window)
    model = project.models[project.active]
    method = models.method_of(model)
    if model.family in ("tree", "regression"):
        window.show_panel("grow" if model.family == "tree" else "regression")
    elif model_kinds()[method].about:
        SettingsDialog(window, project, method, model.recipe, project.active, refit).open()
    else:
        window.notify("This model has no settings.")


def activate(window: Window, name: str) -> None:
    window.document.run(
        f"Switch to {name}", lambda now, _: models.activated(now, name), key="model"
    )


def activate_next(window: Window) -> None:
    project = _project(window)
    names = list(project.models)
    activate(window, names[(names.index(project.active) + 1) % len(names)])


def rename(window: Window, old: str, new: str) -> None:
    window.document.run(f"Rename {old} to {new}", lambda now, _: models.renamed(now, old, new))


def _chosen(window: Window) -> str:
    """The model marked in the list, which a step still under way may not have activated yet."""
    panel = MODELS.of(window)
    return str((panel.isVisible() and panel.current_name) or _project(window).active)


def duplicate(window: Window) -> None:
    name = _chosen(window)
    MODELS.show(window)
    window.document.run(f"Duplicate {name}", lambda now, _: models.duplicated(now, name))


def delete(window: Window) -> None:
    name = _chosen(window)
    window.document.run(f"Delete {name}", lambda now, _: models.without(now, name))
