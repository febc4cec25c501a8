"""The Grow, Pruning and Importance tabs, and Regrow."""

from engine.project.growing import regrown
from gui.window.actions import Area, Command, Feature, Menu, PanelSpec, late

FEATURE = Feature(
    commands=(
        Command(
            "regrow",
            "&Regrow",
            Menu.TREE,
            lambda window: window.document.run("Regrow the tree", regrown),
            shortcut="Ctrl+R",
            icon="mdi6.sprout-outline",
            toolbar="Regrow",
            order=10,
            tip="Grow and prune the tree again, keeping what you edited by hand",
        ),
    ),
    panels=(
        PanelSpec("grow", "Grow", Area.LEFT, late("gui.growing.grow_panel:GrowPanel"), 10),
        PanelSpec(
            "pruning", "Pruning", Area.RESULTS, late("gui.growing.pruning_panel:PruningPanel"), 40
        ),
        PanelSpec(
            "importance",
            "Importance",
            Area.RESULTS,
            late("gui.growing.importance_panel:ImportancePanel"),
            55,
        ),
    ),
)
