"""Showing the rows behind a cell of the confusion matrix."""

from functools import partial

import numpy as np

from engine.arrays import Ints
from engine.data.core.formatting import counted, value_text
from engine.data.core.table import Table
from engine.evaluation.choice import On
from engine.evaluation.evaluation import Evaluation
from engine.progress import Progress
from engine.results import ResultColumn
from gui.document import RowSelection
from gui.widgets.dialogs import Dialog
from gui.widgets.layout import vbox
from gui.widgets.tables import ResultView
from gui.widgets.text import label
from gui.window.main_window import Window

_MOST_LISTED = 5000


def show_cell(window: Window, made: Evaluation, actual: int, predicted: int) -> None:
    classes, project = made.outcomes.classes, window.document.project
    fold = " by their fold's model" if made.on is On.FOLDS else ""
    title = f"Actually {classes[actual]}, predicted {classes[predicted]}{fold}"
    if made.on not in (On.FOLDS, On.FILE):
        title += f" ({made.on.adjective} {made.model.schema.is_sample * 'sample '}rows)"

    def select(rows: Ints) -> None:
        if window.document.project is project:
            window.document.select_rows(RowSelection(title, rows))
            window.show_panel("data")

    def find(_: Progress) -> Ints:
        return made.outcomes.rows_in_cell(actual, predicted)

    if (table := made.file_table) is None:
        window.jobs.start("matrix cell", find, select)
    else:
        window.jobs.start(
            "matrix cell",
            lambda progress: _listing(made, table, find(progress)),
            lambda found: FileRows(window, title, *found).show(),
        )


def _listing(made: Evaluation, table: Table, rows: Ints) -> tuple[int, list[ResultColumn]]:
    listed = rows[:_MOST_LISTED]
    columns = [ResultColumn("Row", listed + 1)]
    if made.outcomes.leaves is not None:
        entries = np.searchsorted(made.outcomes.rows, listed)
        columns.append(ResultColumn("Leaf", made.outcomes.leaves[entries], "d"))
    for position in made.model.used_columns()[:40]:
        column = table.columns[position]
        values, text = column.values[listed], partial(value_text, column.spec)
        if column.kind == "continuous":
            columns.append(ResultColumn(column.name, values, text, blank=""))
        else:
            distinct, which = np.unique(values, return_inverse=True)
            texts = np.array([text(value) for value in distinct], object)[which]
            columns.append(ResultColumn(column.name, texts, order=values))
    return len(rows), columns


class FileRows(Dialog):
    """A test file's rows are not in the Data tab, so they get a list of their own."""

    def __init__(self, window: Window, title: str, count: int, columns: list[ResultColumn]) -> None:
        super().__init__(window, "Rows of the test file")
        self.table = ResultView("Rows of the test file")
        self.table.show_columns(columns)
        more = f", of which the first {_MOST_LISTED:,} are listed" if count > _MOST_LISTED else ""
        vbox(
            label(f"{title}: {counted(count, 'row')}{more}", "heading", wrap=True),
            self.table,
            on=self,
        )
        self.resize(720, 420)
