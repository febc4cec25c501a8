"""The Data tab: the rows, with what the model makes of them."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any

import msgspec
import numpy as np
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QToolButton, QVBoxLayout

from engine.arrays import Ints
from engine.data.core.formatting import counted
from engine.data.core.naming import listed
from engine.data.core.partition import Part
from engine.data.reading.browsing import Filter
from engine.errors import UserError
from engine.model.protocol import Model
from engine.progress import Progress
from engine.project.data_view import DataView, Query, make_data_view
from engine.project.project import Project, saved_in
from gui.data import menus, steps
from gui.data.bars import Chips, SearchBar
from gui.data.data_grid import DataGrid
from gui.data.preparing.opening import set_scope
from gui.data.steps import row_noun
from gui.document import RowSelection
from gui.widgets.dialogs import choose_file_to_save
from gui.widgets.layout import hbox, vbox
from gui.widgets.panel import Panel
from gui.widgets.text import hint
from gui.window.main_window import Window

_TYPING_PAUSE_MS = 150
_VIEW_KEY = "data"
# The last two are the rows picked elsewhere and the ids of the nodes, if either is followed.
_Inputs = tuple[Project | None, Model | None, Query, RowSelection | None, tuple[int, ...]]


class _Focus(Enum):
    ALL = auto()
    NODE = auto()
    PICKED_ROWS = auto()


@dataclass(frozen=True)
class _Answer:
    data_view: DataView
    query: Query
    rows: Ints
    sizes: dict[Part, int]


class DataPanel(Panel):
    """Shows the rows of whichever was picked last: a node, or rows in another panel."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.query = Query()
        self._focus = _Focus.NODE
        self._answer = self.background(self._inputs)
        self._answer.failed.connect(window.show_error)
        self._when_shown: list[Callable[[], object]] = []
        self.grid, self.bar, self.chips = DataGrid(), SearchBar(window), Chips()
        self.nothing = hint("No row matches. Remove a filter or clear the search.")
        self.nothing.hide()
        column = vbox(on=self, margins=(4, 4, 2, 2), spacing=4)
        self.keep_filters = QToolButton()
        self.keep_filters.setText("Make this the scope…")
        self.keep_filters.setProperty("framed", True)
        self.keep_filters.setToolTip("Turn the filters into the rule for the rows in scope")
        self.keep_filters.clicked.connect(self._keep_filters)
        column.addWidget(self.bar)
        column.addLayout(hbox((self.chips, 1), self.keep_filters, margins=(0, 0, 2, 0)))
        column.addWidget(self.grid, 1)
        self.keep_filters.hide()
        QVBoxLayout(self.grid.viewport()).addWidget(self.nothing)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._typing.timeout.connect(self._search)
        self.bar.search.textChanged.connect(lambda: self._typing.start())
        self.bar.search.returnPressed.connect(self._search)
        self.bar.part_chosen.connect(lambda part: self.ask(part=part))
        self.bar.filter.clicked.connect(lambda: menus.choose_filter_column(self))
        self.grid.headings.sectionClicked.connect(self._cycle_sort)
        self.grid.headings.customContextMenuRequested.connect(self._heading_menu)
        self.grid.customContextMenuRequested.connect(self._cell_menu)
        self.grid.row_reached.connect(self._light_path)
        self.grid.copy_wanted.connect(self.copy)
        self.document.opened.connect(self._start_afresh)
        self.document.node_selected.connect(self._follow_node)
        self.document.rows_selected.connect(self._follow_rows)
        self._start_afresh()

    def ask(self, **changes: Any) -> None:
        """Change these fields of the query."""
        self.query = msgspec.structs.replace(self.query, **changes)
        self.invalidate()

    def set_filter(self, name: str, kept: Filter | None) -> None:
        others = tuple(each for each in self.query.filters if each.column != name)
        self.ask(filters=others if kept in (None, Filter(name, missing=True)) else (*others, kept))

    def start_search(self) -> None:
        self.bar.search.setFocus()
        self.bar.search.selectAll()

    def _inputs(self) -> _Inputs:
        document = self.document
        picked = document.row_selection if self._focus is _Focus.PICKED_ROWS else None
        ids = document.selected_ids if self._focus is _Focus.NODE and document.node else ()
        return document.project, document.model, self.query, picked, ids

    def refresh(self) -> None:
        project, model, wanted, picked, ids = self._inputs()
        if project is None:
            return
        known, old_rows = self.grid.cells.data_view, self.grid.cells.rows

        def work(progress: Progress) -> _Answer:
            if known is not None and known.project is project and known.model is model:
                data_view = known
            else:
                data_view = make_data_view(project, model, progress)
            query = wanted.suited_to(data_view)
            among = picked.rows if picked else data_view.rows_at(*ids) if ids else None
            rows = data_view.rows(query, among, progress)
            rows = old_rows if np.array_equal(rows, old_rows) else rows
            return _Answer(data_view, query, rows, data_view.part_sizes(rows))

        self.jobs.drop(self)
        if (answer := self._answer.get(work, "Listing the rows")) is not None:
            self._show(answer)
        elif self._answer.failure:
            self._show_plain_rows(project)

    def copy(self) -> None:
        def start() -> None:
            rows, columns = self.grid.selection()
            if not columns:
                rows, columns = self.grid.cells.rows, list(self.grid.cells.columns)

            def work(progress: Progress) -> str:
                from engine.project.data_view_output import copied_rows

                return copied_rows(columns, rows, progress)

            def done(text: str) -> None:
                QGuiApplication.clipboard().setText(text)
                size = counted(len(rows), row_noun(self.document.project))
                self.main.statusBar().showMessage(f"Copied {size}", 3000)

            self.jobs.start("copy rows", work, done, label="Copying")

        self._once_shown(start)

    def export(self) -> None:
        from engine.data.writing.formats import TABLE_FORMATS
        from engine.project.data_view_output import export_rows

        source = self.document.project.source_file.stem if self.document.project else ""
        noun = row_noun(self.document.project)
        stem = f"{source} {noun}s".strip()
        path = choose_file_to_save(self, f"Export the {noun}s shown", stem, TABLE_FORMATS)
        if path is None:
            return

        def start() -> None:
            rows, columns = self.grid.cells.rows, self.grid.cells.columns
            said = f"Saved {counted(len(rows), noun)} as {path.name}"
            self.jobs.start(
                path,
                partial(export_rows, path, columns, rows),
                lambda _: self.main.statusBar().showMessage(said, 4000),
                label="Exporting the rows",
            )

        self._once_shown(start)

    def exclude(self, excluded: bool) -> None:
        rows = self.grid.selection()[0]
        if not len(rows):
            raise UserError("Select rows in the Data tab first.")
        steps.exclude(self.document, rows, excluded)

    def _once_shown(self, then: Callable[[], object]) -> None:
        if self._answer.running or self.jobs.running(self):
            self._when_shown.append(then)
        else:
            then()

    def _start_afresh(self) -> None:
        self.jobs.drop(self)
        self._when_shown.clear()
        self.grid.clear()
        self.query = saved_in(self.document.view, _VIEW_KEY, Query())
        self._focus = _Focus.PICKED_ROWS if self.document.row_selection else _Focus.NODE
        self.bar.search.setText(self.query.search)
        self._typing.stop()

    def _show_plain_rows(self, project: Project) -> None:
        """After a failure, rather than leave an older answer under the new question."""

        def work(progress: Progress) -> _Answer:
            data_view = make_data_view(project, None, progress)
            rows = data_view.rows(Query(), None, progress)
            return _Answer(data_view, Query(), rows, data_view.part_sizes(rows))

        self._answer.stop()
        self._when_shown.clear()
        self._focus = _Focus.ALL
        self.bar.search.clear()
        self._typing.stop()
        self.jobs.start(self, work, self._show)

    def _show(self, answer: _Answer) -> None:
        lit = self.grid.current_row() is not None
        self.query = answer.query
        self.document.view[_VIEW_KEY] = msgspec.to_builtins(answer.query)
        self.grid.show_rows(answer.data_view, answer.query, answer.rows)
        self.bar.show_counts(answer.data_view, len(answer.rows), answer.sizes, answer.query.part)
        self.nothing.setHidden(len(answer.rows) > 0)
        self._show_chips(answer.data_view)
        if lit:
            self._light_path(self.grid.current_row())
        while self._when_shown:
            self._when_shown.pop(0)()

    def _show_chips(self, data_view: DataView) -> None:
        document, chips = self.document, []
        if self._focus is _Focus.NODE and document.tree is not None and (node := document.node):
            from engine.trees.core.wording import rule_text

            rule = rule_text(document.tree.structure, node, document.tree.schema, 4)
            ids = [str(each) for each in sorted(document.selected_ids)]
            text = f"Nodes {listed(ids, 8)}" if ids[1:] else f"Node {ids[0]}: {rule}"
            chips.append((text, self._widen))
        elif self._focus is _Focus.PICKED_ROWS and document.row_selection is not None:
            chips.append((document.row_selection.label, self._widen))
        for each in self.query.filters:
            text = each.text(data_view.table[each.column].spec)
            chips.append((text, partial(self.set_filter, each.column, None)))
        self.chips.show_chips(chips)
        own = data_view.project.table
        self.keep_filters.setVisible(any(each.column in own for each in self.query.filters))

    def _keep_filters(self) -> None:
        set_scope(self.main, self.query.filters)

    def _widen(self) -> None:
        self._focus = _Focus.ALL
        self.invalidate()

    def _follow_node(self) -> None:
        self._focus = _Focus.NODE
        self.invalidate()

    def _follow_rows(self) -> None:
        self._focus = _Focus.PICKED_ROWS if self.document.row_selection else _Focus.NODE
        self.invalidate()

    def _search(self) -> None:
        self._typing.stop()
        self.ask(search=self.bar.search.text())

    def _cycle_sort(self, position: int) -> None:
        name, query = self.grid.cells.columns[position].name, self.query
        if query.sort == name and query.descending:
            self.ask(sort=None, descending=False)
        else:
            self.ask(sort=name, descending=query.sort == name)

    def _light_path(self, row: int | None) -> None:
        data_view = self.grid.cells.data_view
        leaf = None if row is None or data_view is None else data_view.leaf_of(row)
        self.document.light_path_to(leaf, row)

    def _heading_menu(self, point: QPoint) -> None:
        if (position := self.grid.headings.logicalIndexAt(point)) >= 0:
            menus.heading_menu(self, position).popup(self.grid.headings.mapToGlobal(point))

    def _cell_menu(self, point: QPoint) -> None:
        if (index := self.grid.indexAt(point)).isValid():
            menu = menus.cell_menu(self, int(self.grid.cells.rows[index.row()]), index.column())
            menu.popup(self.grid.viewport().mapToGlobal(point))
