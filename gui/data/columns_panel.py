"""The Columns tab: every column at a glance, above the chosen one's details."""

from PySide6.QtCore import QItemSelectionModel, QPoint, Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QFrame,
    QListView,
    QSplitter,
    QToolButton,
)

from engine.progress import Progress
from engine.project.overview import Overview
from gui.data import steps
from gui.data.column_editor import ColumnEditor
from gui.data.column_list import ColumnList, ColumnPainter
from gui.data.preparing.opening import add_commands
from gui.data.preparing.step_list import StepList
from gui.widgets.dialogs import passing_menu
from gui.widgets.items import selected_blocks
from gui.widgets.layout import Scroller, hbox, vbox
from gui.widgets.panel import Panel
from gui.widgets.search import SearchField
from gui.window.main_window import Window

_SUMMARIES_WAITING = 40
_CELLS_A_JOB = 2_000_000


class ColumnsPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.columns = ColumnList(self)
        self._wanted: dict[str, None] = {}
        self._earlier: Overview | None = None
        self.search = SearchField()
        self.steps, self.prepare = StepList(window), QToolButton()
        self.prepare.setText("Prepare…")
        self.prepare.setProperty("framed", True)
        self.prepare.setToolTip("Rename, group or band a column; add a formula or a rule for rows")
        self.prepare.clicked.connect(self._prepare_menu)
        self.list = QListView(uniformItemSizes=True)
        self.list.setAccessibleName("Columns")
        self.list.setModel(self.columns)
        self.list.setItemDelegate(ColumnPainter(self.columns))
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.list.setLayoutMode(QListView.LayoutMode.Batched)
        self.list.setBatchSize(1000)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.editor = ColumnEditor(window)
        self._lay_out()
        self.search.textChanged.connect(self.invalidate)
        self.list.selectionModel().selectionChanged.connect(self._follow_selection)
        self.list.customContextMenuRequested.connect(self._context_menu)
        self.columns.summary_wanted.connect(self._want, Qt.ConnectionType.QueuedConnection)
        self.document.opened.connect(self._start_afresh)

    def chosen(self) -> list[str]:
        blocks = selected_blocks(self.list)
        names = self.columns.names
        return [name for each in blocks for name in names[each.top() : each.bottom() + 1]]

    def choose(self, name: str) -> None:
        if name not in self.columns.names:
            self.search.clear()
        self.list.setCurrentIndex(self.columns.index(self.columns.names.index(name)))

    def refresh(self) -> None:
        project, columns = self.document.project, self.columns
        if project is None:
            return
        names, chosen = [spec.name for spec in project.table.specs], self.chosen()
        # A column that was just added or renamed is the one to look at.
        known = columns.project.table if columns.project and columns.names else project.table
        new = [name for name in names if name not in known]
        columns.project = project
        if columns.overview is not None and not columns.overview.describes(project):
            self._earlier, columns.overview = columns.overview, None
        columns.show_names([names[at] for at in self.search.found(names)])
        self.steps.show_steps(project)
        if len(new) == 1 and new[0] in columns.names:
            self.choose(new[0])
        elif columns.names and not self.chosen():
            self.choose(next((name for name in chosen if name in columns.names), columns.names[0]))
        if columns.overview is None:
            earlier = self._earlier
            self.jobs.start(self, lambda _: Overview(project, earlier), self._show_overview)
        self._show_chosen()

    def _lay_out(self) -> None:
        scroller = Scroller(self.editor)
        below = QFrame()
        below.setObjectName("column_details")
        below.setStyleSheet("#column_details { border-top: 1px solid palette(mid) }")
        vbox(scroller, on=below, margins=(0, 4, 0, 0))
        halves = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        halves.addWidget(self.list)
        halves.addWidget(below)
        halves.setSizes([300, 340])
        top = hbox((self.search, 1), self.prepare, spacing=4)
        vbox(top, self.steps, (halves, 1), on=self, margins=(4, 4, 4, 2), spacing=4)

    def _start_afresh(self) -> None:
        self.jobs.drop(self)
        self._wanted.clear()
        self.columns.overview = self._earlier = None
        self.columns.show_names([])
        self.search.clear()

    def _show_overview(self, overview: Overview) -> None:
        project = self.columns.project
        if project is not None and overview.describes(project):
            self.columns.overview, self._earlier = overview, None
            self._show_chosen()
            self._summarise_next()

    def _follow_selection(self) -> None:
        """Show the selected columns' details, keeping the last if none is selected."""
        if not self.chosen() and (current := self.list.currentIndex()).isValid():
            self.list.selectionModel().select(current, QItemSelectionModel.SelectionFlag.Select)
        self._show_chosen()

    def _show_chosen(self) -> None:
        columns, names = self.columns, self.chosen()
        if columns.project is not None:
            self.editor.show_columns(columns.project, names)
            single = len(names) == 1
            summary = columns.summary(names[0]) if single else None
            self.editor.show_summary(summary, single and columns.is_perfect(names[0]))
            self.editor.show_far_off(columns.far_off_codes(names[0]) if single else [])
            self.list.viewport().update()

    def _want(self, name: str) -> None:
        self._wanted[name] = None
        if len(self._wanted) > _SUMMARIES_WAITING:
            del self._wanted[next(iter(self._wanted))]
        self._summarise_next()

    def _summarise_next(self) -> None:
        """Only columns that come into view are summarised, a few at a time."""
        overview, project = self.columns.overview, self.columns.project
        if overview is None or project is None or self.jobs.running(self):
            return
        asked = (name for name in self._wanted if name in project.table)
        self._wanted = {name: None for name in asked if name not in overview.summaries}
        names = list(self._wanted)[: max(_CELLS_A_JOB // project.table.row_count, 1)]

        def work(progress: Progress) -> Overview:
            for name in names:
                progress.check()
                overview.summarise(name)
            return overview

        if names:
            self.jobs.start(self, work, self._show_overview)

    def _prepare_menu(self) -> None:
        menu = passing_menu(self)
        add_commands(menu, self.main, self.chosen())
        menu.popup(self.prepare.mapToGlobal(self.prepare.rect().bottomLeft()))

    def _context_menu(self, point: QPoint) -> None:
        if names := self.chosen():
            menu = passing_menu(self)
            steps.add_column_menus(menu, self.document, names)
            add_commands(menu, self.main, names)
            menu.popup(self.list.viewport().mapToGlobal(point))
