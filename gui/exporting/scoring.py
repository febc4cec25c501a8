"""Scoring a file from the window, and what it found."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialogButtonBox, QHeaderView, QPlainTextEdit

from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.table import Table
from engine.data.writing.formats import TABLE_FORMATS
from engine.model.protocol import Model
from engine.progress import Progress
from engine.results import ResultColumn
from gui.importing.question import explain_or_ask
from gui.widgets.dialogs import Dialog, choose_file_to_save, choose_table
from gui.widgets.layout import vbox
from gui.widgets.tables import ResultView
from gui.widgets.text import label

if TYPE_CHECKING:
    from engine.export.scoring import Scored
    from gui.window.main_window import Window

_ROWS_IN_VIEW = 5


def choose_and_score(window: Window, folder: bool = False) -> None:
    project = window.document.project
    assert project is not None and project.model is not None
    source = choose_table(window, "Score a folder" if folder else "Score a file", folder=folder)
    if source is None:
        return
    # The file's own format is proposed.
    formats = dict(sorted(TABLE_FORMATS.items(), key=lambda each: each[0] != source.suffix.lower()))
    path = choose_file_to_save(window, "Save the scored rows", f"{source.stem}_scored", formats)
    if path is not None:
        score(window, project.model, project.table, source, path, GUESS_ALL)


def choose_and_score_folder(window: Window) -> None:
    choose_and_score(window, folder=True)


def score(
    window: Window, model: Model, training: Table, source: Path, path: Path, options: ReadOptions
) -> None:
    def work(progress: Progress) -> Scored:
        from engine.export.scoring import score_file

        return score_file(model, source, path, options, progress, training=training)

    again = partial(score, window, model, training, source, path)
    window.jobs.start(
        ("score", path),
        work,
        lambda scored: ScoredDialog(window, path, scored).open(),
        label=f"Scoring {source.name}",
        failed=partial(explain_or_ask, window, source, options, again),
    )


class ScoredDialog(Dialog):
    def __init__(self, window: Window, path: Path, scored: Scored) -> None:
        super().__init__(window, "Score a file", "scored_dialog")
        self.summary = label(scored.summary(path), "heading", wrap=True)
        self._column = vbox(self.summary, on=self, margins=(18, 16, 18, 14), spacing=10)
        if scored.actions:
            self.actions_given = self._add_counts("Actions", "Action", scored.actions, scored.rows)
        if counts := scored.predicted:
            self.classes = self._add_counts("Predicted classes", "Predicted", counts, scored.rows)
        if names := list(scored.missing | scored.unseen):
            self.gaps = self._add_table(
                "Missing values and unseen levels",
                ResultColumn("Column", names),
                ResultColumn("Missing values", [scored.missing.get(name, 0) for name in names]),
                ResultColumn("Unseen levels", [scored.unseen.get(name, 0) for name in names]),
            )
        remark = (
            "These rows were scored too. An unseen level counts as a missing value."
            if names
            else "The columns that the model uses had no missing value and no unseen level."
        )
        self._column.addWidget(label(remark, "muted", wrap=True))
        if scored.notes:
            self.notes = QPlainTextEdit(
                "\n".join(scored.notes), readOnly=True, tabChangesFocus=True
            )
            self.notes.setAccessibleName("Notes")
            self.notes.setFixedHeight(6 * self.fontMetrics().lineSpacing())
            self._column.addWidget(self.notes)
        buttons = self.close_only()
        folder = buttons.addButton("Show the folder", QDialogButtonBox.ButtonRole.ActionRole)
        folder.setAutoDefault(False)
        folder.clicked.connect(
            lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path.absolute().parent))
        )
        self._column.addWidget(buttons)
        buttons.button(QDialogButtonBox.StandardButton.Close).setFocus()
        self.setMinimumWidth(520)

    def _add_counts(self, name: str, title: str, counts: dict[str, int], rows: int) -> ResultView:
        return self._add_table(
            name,
            ResultColumn(title, list(counts)),
            ResultColumn("Rows", list(counts.values())),
            ResultColumn("Share", [count / rows for count in counts.values()], ".1%"),
        )

    def _add_table(self, name: str, *columns: ResultColumn) -> ResultView:
        table = ResultView(name)
        table.show_columns(list(columns))
        table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        rows = min(len(columns[0].values), _ROWS_IN_VIEW)
        heading = table.horizontalHeader().sizeHint().height()
        table.setFixedHeight(heading + rows * table.verticalHeader().defaultSectionSize() + 4)
        self._column.addWidget(table)
        return table
