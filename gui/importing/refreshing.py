"""Carrying the open project on to a later file, and showing what moved."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialogButtonBox

from engine.data.core.formatting import counted
from engine.data.core.naming import listed, quoted
from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.progress import Progress
from engine.project.project import Project, as_tree
from engine.project.refreshing import LaterData, read_for_refresh, refitted, refreshed
from engine.report.refresh_summary import RefreshSummary, summarise_refresh
from gui.importing.question import explain_or_ask
from gui.widgets.dialogs import Dialog, ask, choose_table
from gui.widgets.layout import vbox
from gui.widgets.tables import ResultView
from gui.widgets.text import label, tooltip
from gui.window.main_window import Window

_ROWS_IN_VIEW = 10


def choose_and_refresh(window: Window) -> None:
    project = window.document.project
    is_folder = bool(project and project.source and Path(project.source).is_dir())
    if path := choose_table(window, "Refresh with a later file", folder=is_folder):
        _read(window, path, GUESS_ALL)


def _read(window: Window, path: Path, options: ReadOptions) -> None:
    project, history = window.document.project, window.document.history
    if project is None:
        return

    def done(later: LaterData) -> None:
        if window.document.history is not history:
            return
        question = (
            f"{path.name} has {counted(later.table.row_count, 'row')}. Do they replace the"
            f" project's {project.table.row_count:,}, or add to them?\n\nRoles, steps and trees"
            " stay, and the trees are recounted."
        )
        if is_sample := bool(project.sampled or later.sampled):
            size = later.sampled.label if later.sampled else counted(later.table.row_count, "row")
            question = (
                f"{path.name} gives {size}. Do they replace the project's?\n\nRoles, steps and"
                " trees stay, and the trees are recounted on them."
            )
        if others := [quoted(name) for name, x in project.models.items() if as_tree(x) is None]:
            question += f" {listed(others)} will be fitted again."
        carry = partial(carry_on, window, later)
        answers = {
            "Replace the rows": partial(carry, f"Refresh with {path.name}"),
        }
        if not is_sample:
            answers["Add to them"] = partial(carry, f"Add the rows of {path.name}", append=True)
        ask(window, question, answers)

    window.jobs.start(
        "open",
        partial(read_for_refresh, project, path, options),
        done,
        label=f"Reading {path.name}",
        failed=partial(explain_or_ask, window, path, options, partial(_read, window, path)),
    )


def carry_on(window: Window, later: LaterData, step: str, append: bool = False) -> None:
    """One step that can be undone, followed by its summary if the rows or columns changed."""
    summaries: list[RefreshSummary] = []

    def change(project: Project, progress: Progress) -> Project:
        made = refreshed(project, later, progress, append=append)
        summaries.append(summarise_refresh(made))
        return made.after

    def show() -> None:
        # Its rows are now the project's own, and no test of the tree.
        if (file := window.document.later_file) and file[0].name == Path(later.source).name:
            window.document.forget_later_file()
        changes = ("rows_added", "rows_gone", "columns_added", "columns_gone", "new_levels")
        if any(summaries[-1].facts[key] for key in changes):
            RefreshDialog(window, step, summaries[-1]).open()
        else:
            window.notify(" ".join(later.table.notes) or "The file has the same rows and columns.")

    window.document.run(step, change, then=show)


class RefreshDialog(Dialog):
    def __init__(self, window: Window, title: str, summary: RefreshSummary) -> None:
        super().__init__(window, title, "refresh_dialog")
        self.heading = label(summary.lines[0], "heading", wrap=True)
        self.details = label("\n".join(summary.lines[1:]), wrap=True)
        column = vbox(self.heading, self.details, on=self, margins=(18, 16, 18, 14), spacing=10)
        self.details.setVisible(len(summary.lines) > 1)
        if summary.leaves is not None:
            self.table = ResultView("Leaves before and after")
            rows = len(summary.leaves.columns[0].values)
            bold = [row for row in summary.moved_rows if row < rows]
            self.table.show_columns(summary.leaves.columns, bold=bold)
            self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
            header = self.table.horizontalHeader()
            header.setStretchLastSection(True)
            lines = min(rows, _ROWS_IN_VIEW) + 1
            self.table.setMinimumHeight(
                header.sizeHint().height() + lines * self.table.rowHeight(0)
            )
            column.addWidget(self.table, 1)
        self.buttons = QDialogButtonBox()
        keep = self.buttons.addButton("Keep the trees", QDialogButtonBox.ButtonRole.AcceptRole)
        keep.setProperty("primary", True)
        keep.clicked.connect(self.accept)
        regrow = partial(window.document.run, "Regrow the trees", refitted)
        for text, tip, act in (
            ("Undo", "Go back to the earlier data", window.action("undo").trigger),
            ("Regrow them", "Grow each tree on the new data, around your hand work", regrow),
        ):
            button = self.buttons.addButton(text, QDialogButtonBox.ButtonRole.ActionRole)
            button.setAutoDefault(False)
            button.setToolTip(tooltip(tip))
            button.clicked.connect(self.accept)
            button.clicked.connect(lambda _=False, act=act: act())
        column.addWidget(self.buttons)
        keep.setDefault(True)
        keep.setFocus()
        width = 560 if summary.leaves is None else 900
        self.resize(width, column.totalHeightForWidth(width))
