"""The Frontier tab."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gui.window.actions import Area, Command, Feature, Menu, PanelSpec, has_model, late

if TYPE_CHECKING:
    from gui.frontier.panel import FrontierPanel


FRONTIER: PanelSpec[FrontierPanel] = PanelSpec(
    "frontier", "Frontier", Area.CENTRE, late("gui.frontier.panel:FrontierPanel"), order=30
)
FEATURE = Feature(
    commands=(
        Command(
            "grow_on_two",
            "Grow a tree on the frontier's t&wo columns",
            Menu.MODELS,
            lambda window: FRONTIER.show(window).grow_on_two(),
            enabled=has_model,
            order=18,
            tip="Add a tree that splits only on these two columns, so the plot shows all of it",
        ),
    ),
    panels=(FRONTIER,),
)
