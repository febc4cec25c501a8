"""The data table's context menus."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from engine.data.core.formatting import value_text
from engine.data.core.naming import quoted
from engine.data.core.table import ColumnSpec
from engine.data.reading.browsing import Filter
from gui.data import steps
from gui.data.feature import COLUMNS
from gui.data.filter_dialog import FilterDialog
from gui.data.preparing.opening import add_commands
from gui.widgets.dialogs import passing_menu
from gui.widgets.search import pick_from
from gui.widgets.text import menu_text

if TYPE_CHECKING:
    from gui.data.data_panel import DataPanel


def edit_filter(panel: DataPanel, spec: ColumnSpec) -> None:
    existing = (each for each in panel.query.filters if each.column == spec.name)
    kept = next(existing, Filter(spec.name))
    FilterDialog(panel.main, spec, kept, partial(panel.set_filter, spec.name)).open()


def choose_filter_column(panel: DataPanel) -> None:
    specs = [column.spec for column in panel.grid.cells.columns]
    pick_from(panel.bar.filter, [x.name for x in specs], lambda at: edit_filter(panel, specs[at]))


def heading_menu(panel: DataPanel, position: int) -> QMenu:
    menu, spec = passing_menu(panel), panel.grid.cells.columns[position].spec
    name = spec.name
    menu.addAction("Sort ascending", partial(panel.ask, sort=name, descending=False))
    menu.addAction("Sort descending", partial(panel.ask, sort=name, descending=True))
    if panel.query.sort is not None:
        menu.addAction("Keep the file's order", partial(panel.ask, sort=None, descending=False))
    menu.addSeparator()
    menu.addAction("Filter…", partial(edit_filter, panel, spec))
    only_missing = Filter(name, present=False, missing=True)
    menu.addAction("Show missing values", partial(panel.set_filter, name, only_missing))
    if panel.grid.cells.role(position) is not None:
        menu.addSeparator()
        steps.add_column_menus(menu, panel.document, [name])
        menu.addAction("Show its summary", lambda: COLUMNS.show(panel.main).choose(name))
        add_commands(menu, panel.main, [name])
    return menu


def cell_menu(panel: DataPanel, row: int, position: int) -> QMenu:
    menu, cells, window = passing_menu(panel), panel.grid.cells, panel.main
    column = cells.columns[position]
    name, value = column.name, float(column.values[row])
    if text := value_text(column.spec, value):
        if column.kind.has_levels:
            kept = Filter(name, levels=(text,), all_but=False)
        else:
            kept = Filter(name, value, value)
        shown = menu_text(quoted(cells.text(row, position), 24))
        menu.addAction(f"Show only rows with {shown}", partial(panel.set_filter, name, kept))
        if cells.role(position) is not None:
            declare = partial(steps.declare_missing, panel.document, name, [text])
            menu.addAction(f"Count {shown} as missing in this column", declare)
    if cells.data_view is not None and (leaf := cells.data_view.leaf_of(row)) is not None:

        def show_leaf() -> None:
            panel.document.select_node(leaf)
            window.show_panel("canvas")

        menu.addAction("Show its leaf in the tree", show_leaf)
    for names in (
        ("exclude_rows", "include_rows", "include_all_rows"),
        ("copy_rows", "export_rows"),
    ):
        menu.addSeparator()
        menu.addActions([window.action(each) for each in names])
    return menu
