"""The tree as rules, code or a graph, beside a preview of the text."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import (
    QComboBox,
    QDialogButtonBox,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QTabBar,
    QWidget,
)

from engine.data.core.formatting import counted
from engine.errors import Cancelled, UserError
from engine.export.formats import (
    RULE_TABLE_FORMATS,
    TEXT_FORMATS,
    SqlOptions,
    model_text,
    write_model,
)
from engine.export.outputs import Stored
from engine.export.sql_dialects import DIALECTS
from engine.progress import Progress
from engine.project.project import saved_in
from gui.exporting.naming import data_stem
from gui.widgets.dialogs import Dialog, choose_file_to_save
from gui.widgets.layout import hbox, vbox
from gui.widgets.owner import save_in_background
from gui.widgets.text import label

if TYPE_CHECKING:
    from gui.window.main_window import Window

_VIEW_KEY, _FORMAT_KEY = "sql_export", "text_export"
_MOST_LINES, _LONGEST_LINE = 600, 400
_TYPING_PAUSE_MS = 150


def _preview(text: str) -> tuple[str, str]:
    """The beginning of the text, and a remark on its size."""
    count = text.count("\n")
    lines = text[: _MOST_LINES * _LONGEST_LINE].split("\n")[:_MOST_LINES]
    shown = (f"{line[:_LONGEST_LINE]} …" if len(line) > _LONGEST_LINE else line for line in lines)
    part = f"; the first {len(lines):,} are shown" if len(lines) < count else ""
    return "\n".join(shown), f"{counted(count, 'line')}{part}"


def open_text_dialog(window: Window) -> None:
    TextDialog(window).open()


class TextDialog(Dialog):
    def __init__(self, window: Window) -> None:
        super().__init__(window, "Export the tree", "text_export_dialog")
        assert window.document.project is not None
        self._window, self._project, self._text = window, window.document.project, ""
        self._make_widgets()
        self._restore()
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._update)
        self.formats.currentChanged.connect(self._update)
        self.dialect.currentIndexChanged.connect(self._update)
        self.stored.currentIndexChanged.connect(self._update)
        self.table.textEdited.connect(self._wait_for_typing)
        self.finished.connect(self._stop)
        self.resize(860, 600)
        self._update()

    def _make_widgets(self) -> None:
        self.formats = QTabBar(expanding=False)
        self.formats.setAccessibleName("Format")
        for each in TEXT_FORMATS.values():
            self.formats.addTab(each.title)
        self.about, self.remark = label(tone="muted"), label(tone="muted")
        self.problem = label(tone="warning", wrap=True)
        self.dialect, self.table, self.stored = QComboBox(), QLineEdit(), QComboBox()
        for at, stored in enumerate(Stored):
            self.stored.addItem(stored.option.text, stored.value)
            self.stored.setItemData(at, stored.option.tip, Qt.ItemDataRole.ToolTipRole)
        self.stored.setToolTip("How the table in your database holds its numbers and dates")
        for name, dialect in DIALECTS.items():
            self.dialect.addItem(dialect.title, name)
        self.table.setPlaceholderText("schema.table")
        self.sql_options = QWidget()
        options = QHBoxLayout(self.sql_options)
        options.setContentsMargins(0, 0, 0, 0)
        fields = {"&Dialect": self.dialect, "&Table": self.table, "&Values stored": self.stored}
        for title, field in fields.items():
            caption = label(title)
            caption.setBuddy(field)
            options.addWidget(caption)
            options.addWidget(field, int(field is self.table))
            options.addSpacing(12)
        self.preview = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.preview.setAccessibleName("Preview")
        self.preview.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.preview.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))

        buttons, role = self.close_only(), QDialogButtonBox.ButtonRole
        self.sheet_button = buttons.addButton("Save as spreadsheet…", role.ActionRole)
        self.copy_button = buttons.addButton("Copy", role.ActionRole)
        self.save_button = buttons.addButton("Save…", role.AcceptRole)
        self.save_button.setProperty("primary", True)
        self.save_button.setDefault(True)
        self.sheet_button.clicked.connect(lambda: self._save(RULE_TABLE_FORMATS))
        self.copy_button.clicked.connect(self._copy)
        buttons.accepted.connect(lambda: self._save({self.suffix: TEXT_FORMATS[self.suffix].title}))
        foot = hbox((self.remark, 1), buttons)
        vbox(
            self.formats,
            self.about,
            self.sql_options,
            self.problem,
            (self.preview, 1),
            foot,
            on=self,
            margins=(16, 10, 16, 14),
            spacing=9,
        )

    @property
    def suffix(self) -> str:
        return list(TEXT_FORMATS)[self.formats.currentIndex()]

    @property
    def sql(self) -> SqlOptions:
        stored = Stored(self.stored.currentData())
        return SqlOptions(self.dialect.currentData(), self.table.text(), stored)

    def _restore(self) -> None:
        fresh = SqlOptions(table=data_stem(self._project).replace(".", "_"))
        saved = saved_in(self._window.document.view, _VIEW_KEY, fresh)
        self.dialect.setCurrentIndex(max(self.dialect.findData(saved.dialect), 0))
        self.table.setText(saved.table)
        suffixes, last = list(TEXT_FORMATS), self._window.document.view.get(_FORMAT_KEY)
        self.formats.setCurrentIndex(suffixes.index(last) if last in suffixes else 0)
        self.stored.setCurrentIndex(self.stored.findData(saved.stored.value))

    def _wait_for_typing(self) -> None:
        self._stop()
        self.copy_button.setEnabled(False)
        self._pause.start()

    def _stop(self) -> None:
        self._pause.stop()
        self._window.jobs.drop(self)

    def _update(self) -> None:
        project, suffix, sql = self._project, self.suffix, self.sql
        self._window.document.view[_VIEW_KEY] = msgspec.to_builtins(sql)
        self._window.document.view[_FORMAT_KEY] = suffix
        self.about.setText(TEXT_FORMATS[suffix].about)
        self.sql_options.setVisible(suffix == ".sql")
        self.sheet_button.setVisible(suffix == ".txt")
        self.problem.hide()
        self.copy_button.setEnabled(False)
        self.save_button.setEnabled(True)
        self.remark.setText("Writing…")

        def work(progress: Progress) -> tuple[str, str, str]:
            text = model_text(project, suffix, sql, progress)
            return text, *_preview(text)

        self._window.jobs.start(self, work, lambda made: self._show(*made), failed=self._fail)

    def _show(self, text: str, beginning: str, remark: str) -> None:
        self._text = text
        self.preview.setPlainText(beginning)
        self.remark.setText(remark)
        self.copy_button.setEnabled(True)

    def _fail(self, error: Exception) -> None:
        self.preview.clear()
        self.remark.clear()
        self.save_button.setEnabled(False)
        if isinstance(error, UserError):
            self.problem.setText(str(error))
            self.problem.show()
        elif not isinstance(error, Cancelled):
            self._window.show_error(error)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._text)
        self.remark.setText("Copied")

    def _save(self, formats: dict[str, str]) -> None:
        ending = "rules" if self.suffix == ".txt" else "tree"
        path = choose_file_to_save(self, "Export", f"{data_stem(self._project)}_{ending}", formats)
        if path is not None:
            write = partial(write_model, self._project, path, self.sql)
            save_in_background(self, path, write, f"Exporting {path.name}")
            self.accept()
