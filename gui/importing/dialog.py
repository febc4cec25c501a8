"""The import dialog: every option beside a live preview."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import asdict, replace
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QFrame,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QTableView,
    QTabWidget,
)

from engine.data.core.options import AmbiguousFile, Choice, ReadOptions
from engine.progress import Progress
from gui.importing.options_form import OptionsForm
from gui.importing.preview_models import ReadModel, WrittenModel
from gui.importing.summary import notes_text, size_text
from gui.widgets.dialogs import Dialog
from gui.widgets.layout import hbox, vbox
from gui.widgets.text import label, menu_text, tooltip
from gui.window.main_window import Window

if TYPE_CHECKING:
    from engine.data.reading.preview import Preview

# A file, or pasted text as UTF-8.
Origin = Path | bytes
_TYPING_PAUSE_MS = 150
_COLUMNS_FITTED = 40
_MOST_BUTTONS = 2


def show_options(
    window: Window, origin: Origin, options: ReadOptions, then: Callable[[ReadOptions], object]
) -> None:
    dialog = ImportDialog(window, origin, options)
    dialog.chosen.connect(then)
    dialog.open()


def name_of(origin: Origin) -> str:
    return origin.name if isinstance(origin, Path) else "the pasted table"


def _preview(origin: Origin, options: ReadOptions, progress: Progress) -> Preview:
    from engine.data.reading.preview import preview

    return preview(origin, options, progress)


def _view(model: QAbstractTableModel, name: str) -> QTableView:
    view = QTableView(wordWrap=False, showGrid=False)
    view.setAlternatingRowColors(True)
    view.setAccessibleName(name)
    view.setModel(model)
    view.setTabKeyNavigation(False)
    view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 7)
    view.verticalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignCenter)
    view.horizontalHeader().setHighlightSections(False)
    view.horizontalHeader().setResizeContentsPrecision(12)
    return view


class ImportDialog(Dialog):
    chosen = Signal(object)  # the ReadOptions to import with

    def __init__(self, window: Window, origin: Origin, options: ReadOptions) -> None:
        super().__init__(window, f"Import {name_of(origin)}", "import_dialog")
        self._jobs, self._origin = window.jobs, origin
        self.preview: Preview | None = None
        self._current = 0
        self._import_when_ready = False
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._read)
        self.form = OptionsForm(options)
        self.form.edited.connect(self._pause.start)
        self._read_model, self._written_model = ReadModel(), WrittenModel()
        self.read_view = _view(self._read_model, "The table as it will be read")
        self.read_view.horizontalHeader().setDefaultSectionSize(150)
        self.read_view.setSelectionBehavior(QTableView.SelectionBehavior.SelectColumns)
        self.read_view.selectionModel().currentColumnChanged.connect(self._column_clicked)
        self.form.column_chosen.connect(self.read_view.selectColumn)
        self.written_view = _view(self._written_model, "The first rows as they are written")
        self.written_view.horizontalHeader().hide()
        self.written_view.horizontalHeader().setDefaultSectionSize(150)
        self.written_view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.written_view.setToolTip(tooltip("Double-click the row of column names"))
        self.written_view.doubleClicked.connect(
            lambda index: self.form.header_row.setValue(index.row() + 1)
        )
        self._lay_out()
        self.resize(window.size().boundedTo(self.screen().availableSize()) * 0.82)
        self._read()

    def _lay_out(self) -> None:
        self.tabs = QTabWidget()
        self.tabs.addTab(self.read_view, "As it will be read")
        self.tabs.addTab(self.written_view, "As it is written")
        self.problem = label(wrap=True)
        self.answers: list[QPushButton] = []
        self._problem_strip = QFrame()
        self._problem_strip.setObjectName("banner")
        self._problem_strip.setProperty("problem", True)
        self._problem_strip.hide()
        self._problem_row = hbox((self.problem, 1), on=self._problem_strip)
        self.notes = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.notes.setAccessibleName("What is skipped or changed")
        self.notes.setFixedHeight(5 * self.fontMetrics().lineSpacing() + 14)
        self.size_label = label("Reading…", "muted")
        buttons, self.import_button = self.cancel_and("Import")
        self.form.setFixedWidth(max(self.fontMetrics().averageCharWidth() * 48, 310))
        bottom = hbox((self.size_label, 1), buttons)
        right = vbox(self._problem_strip, (self.tabs, 1), self.notes, bottom, spacing=8)
        hbox(self.form, (right, 1), on=self, margins=(16, 14, 16, 14), spacing=18)

    @property
    def busy(self) -> bool:
        return self._pause.isActive() or self._jobs.running(self)

    def accept(self) -> None:
        if self.busy or self.preview is None:
            self._import_when_ready = True
        elif self.preview.table is not None:
            options = self.form.options.only_for([spec.name for spec in self.preview.table.specs])
            super().accept()
            self.chosen.emit(replace(options, sheet=self.preview.found.sheet))

    def done(self, result: int) -> None:
        self._pause.stop()
        self._jobs.drop(self)
        super().done(result)

    def _read(self) -> None:
        self.size_label.setText("Reading…")
        self._jobs.start(self, partial(_preview, self._origin, self.form.options), self._show)

    def _show(self, preview: Preview) -> None:
        if self._pause.isActive():
            return
        earlier, self.preview, table = self.preview, preview, preview.table
        self.form.show_found(preview)
        self._show_problem(preview)
        self._written_model.show(preview.head, preview.found.header_row or 0)
        self.tabs.setTabVisible(1, bool(preview.head))
        # Without a table the last one stays, so that the choice that broke it can be taken back.
        self.read_view.setEnabled(table is not None)
        self.import_button.setEnabled(table is not None)
        self.notes.setPlainText(notes_text(table) if table else "")
        if table is None:
            self.size_label.setText("")
            if earlier is None and preview.head:
                self.tabs.setCurrentIndex(1)
        else:
            prefix = "" if preview.whole else "The first "
            self.size_label.setText(prefix + size_text(table))
            self._show_table(preview)
        if self._import_when_ready:
            self._import_when_ready = False
            self.accept()

    def _show_table(self, preview: Preview) -> None:
        view, scrolled = self.read_view, self.read_view.horizontalScrollBar().value()
        self._read_model.show(preview.table)
        names = [spec.name for spec in self._read_model.table.specs]
        self.form.column.clear()
        self.form.column.addItems(names)
        for position in range(min(len(names), _COLUMNS_FITTED)):
            view.resizeColumnToContents(position)
            view.setColumnWidth(position, min(view.columnWidth(position) + 12, 280))
        view.selectColumn(min(self._current, len(names) - 1))
        view.horizontalScrollBar().setValue(scrolled)

    def _show_problem(self, preview: Preview) -> None:
        for button in self.answers:
            button.hide()
            button.deleteLater()
        self.answers = []
        problem = preview.problem
        self._problem_strip.setVisible(problem is not None)
        self.problem.setText(
            problem.question if isinstance(problem, AmbiguousFile) else str(problem)
        )
        choices = problem.choices if isinstance(problem, AmbiguousFile) else ()
        if len(choices) > _MOST_BUTTONS:
            self.answers.append(QPushButton("Choose", autoDefault=False))
            menu = QMenu(self.answers[0])
            for choice in choices:
                menu.addAction(menu_text(choice.text), partial(self._answer, choice))
            self.answers[0].setMenu(menu)
        else:
            for choice in choices:
                self.answers.append(QPushButton(menu_text(choice.text), autoDefault=False))
                self.answers[-1].clicked.connect(partial(self._answer, choice))
        for button in self.answers:
            self._problem_row.addWidget(button)

    def _answer(self, choice: Choice) -> None:
        # The choice may also hold the answers that the preview assumed for other questions.
        asked = self.preview.problem if self.preview else None
        others = asked.choices if isinstance(asked, AmbiguousFile) else ()
        answer = {
            field: value
            for field, value in asdict(choice.options).items()
            if any(getattr(other.options, field) != value for other in others)
        }
        self.form.options = replace(self.form.options, **answer)
        self._read()

    def _column_clicked(self, index: QModelIndex) -> None:
        if index.isValid():
            self._current = index.column()
            self.form.show_column(self._read_model.table.columns[self._current], self._current)
