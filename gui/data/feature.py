"""The Data and Columns tabs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gui.data import steps
from gui.data.notices import Notices
from gui.window.actions import Area, Command, Feature, Menu, PanelSpec, late

if TYPE_CHECKING:
    from gui.data.columns_panel import ColumnsPanel
    from gui.data.data_panel import DataPanel


COLUMNS: PanelSpec[ColumnsPanel] = PanelSpec(
    "columns", "Columns", Area.LEFT, late("gui.data.columns_panel:ColumnsPanel"), 20
)
DATA: PanelSpec[DataPanel] = PanelSpec(
    "data", "Data", Area.CENTRE, late("gui.data.data_panel:DataPanel"), 20
)
FEATURE = Feature(
    commands=(
        Command(
            "export_rows",
            "Export the rows sho&wn…",
            Menu.FILE,
            lambda window: DATA.show(window).export(),
            icon="mdi6.table-arrow-right",
            order=48,
            tip="Save the rows that the Data tab shows, in its order, with their predictions",
        ),
        Command(
            "copy_rows",
            "Copy &data cells",
            Menu.EDIT,
            lambda window: DATA.show(window).copy(),
            icon="mdi6.content-copy",
            order=21,
            tip="Copy the cells selected in the Data tab, or else all that it shows",
        ),
        Command(
            "search_data",
            "Search the d&ata",
            Menu.EDIT,
            lambda window: DATA.show(window).start_search(),
            shortcut="Ctrl+Shift+F",
            order=30,
        ),
        Command(
            "exclude_rows",
            "E&xclude the selected rows",
            Menu.EDIT,
            lambda window: DATA.show(window).exclude(True),
            icon="mdi6.table-row-remove",
            order=31,
            tip="Leave the selected rows out of training and testing",
            submenu="Ro&ws",
        ),
        Command(
            "include_rows",
            "&Include the selected rows",
            Menu.EDIT,
            lambda window: DATA.show(window).exclude(False),
            enabled=steps.has_excluded_rows,
            order=32,
            tip="Bring the selected rows back into modelling",
            submenu="Ro&ws",
        ),
        Command(
            "include_all_rows",
            "Include a&ll rows",
            Menu.EDIT,
            lambda window: steps.include_all(window.document),
            enabled=steps.has_excluded_rows,
            order=33,
            submenu="Ro&ws",
        ),
        Command(
            "add_formula",
            "Add a &formula column…",
            Menu.EDIT,
            late("gui.data.preparing.opening:add_formula"),
            icon="mdi6.function-variant",
            order=40,
            tip="Compute a column from others, here and in every later file",
        ),
        Command(
            "set_scope",
            "Rows in &scope…",
            Menu.EDIT,
            late("gui.data.preparing.opening:set_scope"),
            icon="mdi6.filter-check-outline",
            order=41,
            tip="A rule for the rows that the models are for, here and in every later file",
        ),
    ),
    panels=(COLUMNS, DATA),
    install=Notices,
)
