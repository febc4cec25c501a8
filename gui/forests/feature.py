"""The Forest and Stability tabs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gui.document import Document
from gui.window.actions import Area, Command, Feature, Menu, PanelSpec, late

if TYPE_CHECKING:
    from gui.forests.stability_panel import StabilityPanel
    from gui.window.main_window import Window


STABILITY: PanelSpec[StabilityPanel] = PanelSpec(
    "stability",
    "Stability",
    Area.RIGHT,
    late("gui.forests.stability_panel:StabilityPanel"),
    order=25,
)


def _has_splits(document: Document) -> bool:
    return document.editable and document.tree is not None and len(document.tree.structure) > 1


def _check_stability(window: Window) -> None:
    window.show_panel("canvas")
    STABILITY.show(window).check()


FEATURE = Feature(
    commands=(
        Command(
            "check_stability",
            "Check &stability",
            Menu.TREE,
            _check_stability,
            _has_splits,
            shortcut="Ctrl+B",
            icon="mdi6.chart-bell-curve",
            order=31,
            tip="Regrow each test on bootstrap samples, to see how much it owes to chance",
        ),
    ),
    panels=(
        PanelSpec(
            "forest",
            "Forest",
            Area.CENTRE,
            late("gui.forests.panel:ForestPanel"),
            order=50,
            with_sides=False,
        ),
        STABILITY,
    ),
)
