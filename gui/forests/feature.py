"""The Forest and Stability tabs."""

from gui.document import Document
from gui.window.actions import Area, Command, Feature, Menu, PanelSpec, late


def _has_splits(document: Document) -> bool:
    return document.editable and document.tree is not None and len(document.tree.structure) > 1


FEATURE = Feature(
    commands=(
        Command(
            "check_stability",
            "Check &stability",
            Menu.TREE,
            late("gui.forests.stability_panel:check_stability"),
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
        PanelSpec(
            "stability",
            "Stability",
            Area.RIGHT,
            late("gui.forests.stability_panel:StabilityPanel"),
            order=25,
        ),
    ),
)
