"""The Models and Compare tabs, and their commands."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from engine.data.core.problem import TargetKind
from engine.model.protocol import Recipe
from engine.models.families import model_kinds
from gui.document import Document
from gui.models import commands
from gui.window.actions import Area, Command, Feature, Menu, PanelSpec, has_model, late

if TYPE_CHECKING:
    from gui.models.comparison_panel import ComparisonPanel


COMPARISON: PanelSpec[ComparisonPanel] = PanelSpec(
    "comparison",
    "Compare",
    Area.CENTRE,
    late("gui.models.comparison_panel:ComparisonPanel"),
    order=40,
    with_sides=False,
)


def _has_several(document: Document) -> bool:
    return document.project is not None and len(document.project.models) > 1


def _has_two_trees(document: Document) -> bool:
    models = document.project.models.values() if document.project else ()
    return sum(model.family == "tree" for model in models) > 1


def _can_fit(recipe: Recipe, document: Document) -> bool:
    project = document.project
    return project is not None and (
        recipe.allows_for_censoring or project.problem.target_kind is not TargetKind.SURVIVAL
    )


FEATURE = Feature(
    commands=(
        Command(
            "compare_models",
            "&Compare models",
            Menu.MODELS,
            lambda window: COMPARISON.show(window).compare(),
            shortcut="Ctrl+M",
            icon="mdi6.scale-balance",
            toolbar="Compare",
            order=30,
            tip="Cross-validate your models, a forest, boosting and a regression on the same folds",
        ),
        Command(
            "compare_two_trees",
            "Two trees side b&y side",
            Menu.MODELS,
            lambda window: COMPARISON.show(window).show_two_trees(),
            _has_two_trees,
            icon="mdi6.compare-horizontal",
            order=31,
            tip="On the same rows, with the rows whose action differs",
        ),
        *(
            Command(
                action,
                f"New {kind.noun}…",
                Menu.MODELS,
                partial(commands.add, method=method),
                partial(_can_fit, kind.recipe),
                icon=f"mdi6.{kind.icon}",
                order=10 + at,
                tip=kind.about,
                submenu="Add a &model",
            )
            for at, (method, action) in enumerate(commands.adding_actions().items())
            for kind in [model_kinds()[method]]
        ),
        Command(
            "next_model",
            "Switch to the &next model",
            Menu.MODELS,
            commands.activate_next,
            _has_several,
            shortcut="Ctrl+Shift+M",
            order=20,
        ),
        Command(
            "model_settings",
            "Model &settings…",
            Menu.MODELS,
            commands.edit_settings,
            has_model,
            icon="mdi6.tune-variant",
            order=21,
            tip="Change the active model's settings",
        ),
        Command(
            "duplicate_model",
            "&Duplicate the model",
            Menu.MODELS,
            commands.duplicate,
            has_model,
            shortcut="Ctrl+D",
            icon="mdi6.content-duplicate",
            order=22,
            tip="Copy the active model, to try an idea on the copy",
        ),
        Command(
            "rename_model",
            "&Rename the model",
            Menu.MODELS,
            lambda window: commands.MODELS.show(window).rename(),
            has_model,
            icon="mdi6.rename-box-outline",
            order=23,
        ),
        Command(
            "delete_model",
            "D&elete the model",
            Menu.MODELS,
            commands.delete,
            _has_several,
            icon="mdi6.trash-can-outline",
            order=24,
        ),
    ),
    panels=(commands.MODELS, COMPARISON),
)
