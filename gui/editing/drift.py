"""Applying a tree's tests to another file, to see which nodes' shares and rates moved."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtWidgets import QPushButton, QWidget

from engine.data.core.formatting import counted, percent, rounded_number
from engine.data.core.naming import listed, quoted
from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.table import Table
from engine.errors import Cancelled
from engine.progress import Progress
from engine.project.project import Project
from engine.results import EXCEL_PERCENT, ResultColumn
from engine.trees.core.tree import Tree
from gui.editing.bars import Bars
from gui.editing.leaves import HELD_OUT, TRAINING
from gui.editing.node_table import NodeTable
from gui.importing.question import explain_or_ask
from gui.widgets.choices import CaptionedBox
from gui.widgets.dialogs import choose_table
from gui.widgets.layout import BodyOrHint, hbox, vbox
from gui.widgets.lines import Lines
from gui.widgets.panel import Panel

if TYPE_CHECKING:
    from engine.trees.analysis.drift import Drift
    from gui.window.main_window import Window

_INVITATION = (
    "Choose a file with the same columns, such as next month's, to see which nodes' shares and"
    " rates moved. It need not have the target."
)
_SUMMARY_TIP = (
    "A node has moved if chance does not explain the difference, at 5% over all nodes together.\n"
    "The stability index is the sum over leaves of (new share − old share) × ln(new / old)."
    " Below 0.1 is usually called stable, and above 0.25 a large shift."
)


class _File(NamedTuple):
    path: Path
    options: ReadOptions
    table: Table
    # The columns that were checked in reading. Others may hold guesses.
    checked: frozenset[int]
    absent: tuple[str, ...]
    notes: tuple[str, ...]

    def lacking(self, tree: Tree) -> list[str]:
        names = (tree.schema.specs[at].name for at in tree.used_columns())
        return [quoted(name) for name in names if name in self.absent]

    def serves(self, tree: Tree) -> bool:
        return self.table.specs == tree.schema.specs and self.checked.issuperset(
            tree.used_columns()
        )


def _read(
    path: Path, options: ReadOptions, tree: Tree, training: Table, progress: Progress
) -> _File:
    from engine.data.formulas.columns import rows_in_scope
    from engine.data.reading.matching import read_like_or_sample

    needed = frozenset(tree.used_columns())
    matched = read_like_or_sample(path, tree.schema.specs, needed, options, progress, training)
    table = rows_in_scope(matched.table)
    return _File(path, options, table, needed, matched.absent, table.notes)


def _points(change: float) -> str:
    return f"{change * 100:+z.1f}"


def _columns(drift: Drift, bars: Bars) -> list[ResultColumn]:
    share, rate = drift.share, drift.rate
    word = bars.word
    kinds = share.moved + 2 * (rate.moved if rate else 0)
    moved = np.array(["", "share", word, "both"], object)[kinds]
    in_points = "New less old, in percentage points"
    columns = [
        ResultColumn("Moved", moved, tip=_SUMMARY_TIP, order=-kinds),
        ResultColumn(f"New {bars.noun}s", drift.rows),
        ResultColumn("Share", share.before, percent, "Of the project's rows"),
        ResultColumn("New share", share.after, percent, "The share of the new file's rows", "–"),
        ResultColumn(
            "Δ share", share.after - share.before, _points, in_points, "–", excel=EXCEL_PERCENT
        ),
    ]
    if rate is not None:
        form = _points if bars.classes else lambda gap: "+" * bool(gap >= 0) + rounded_number(gap)
        form = "{:+z.2f}".format if word == "hazard" else form
        tip = in_points if bars.classes else "New less old"
        excel = EXCEL_PERCENT if bars.classes else ""
        columns += [
            ResultColumn(word.capitalize(), rate.before, bars.rate_text, "In the project", "–"),
            ResultColumn(
                f"New {word}", rate.after, bars.rate_text, f"The {word} in the new file", "–"
            ),
            ResultColumn(f"Δ {word}", rate.after - rate.before, form, tip, "–", excel=excel),
        ]
    return columns


class DriftPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._file: _File | None = None
        # The project's later file, until it is first read.
        self._saved = self.document.later_file
        self._found = self.background(self._inputs)
        self.table, self.pages = NodeTable("New data", window), BodyOrHint(below := QWidget())
        self.summary = Lines("text")
        self.choose = QPushButton("Choose a file…")
        self.choose.clicked.connect(window.action("check_new_data").trigger)
        self.document.opened.connect(self._forget)
        row = hbox(self.choose)
        self.baseline = CaptionedBox("Against", "Rows to compare with", row)
        self.rated = CaptionedBox("Rate of", "Class whose rate is shown", row)
        self.listed = CaptionedBox("", "Nodes to list", row)
        row.addStretch()
        for choice in (self.baseline, self.rated, self.listed):
            choice.textActivated.connect(self.refresh)
        vbox(
            vbox(self.summary, margins=(6, 0, 6, 0)),
            (self.table, 1),
            on=self.pages.body,
            margins=0,
            spacing=2,
        )
        vbox(vbox(row, margins=(6, 3, 6, 0)), (below, 1), on=self, margins=0, spacing=3)

    def choose_file(self) -> None:
        if path := choose_table(self, "New data"):
            self.load(path)

    def load(self, path: Path, options: ReadOptions = GUESS_ALL) -> None:
        project, tree, self._saved = self.document.project, self.document.tree, None
        if project is not None and tree is not None:
            self.jobs.start(
                (self, "read"),
                partial(_read, path, options, tree, project.table),
                self._keep,
                label=f"Reading {path.name}",
                failed=partial(self._refuse, path, options),
            )

    def refresh(self) -> None:
        project, tree, file = self.document.project, self.document.tree, self._file
        self.choose.setEnabled(tree is not None)
        if project is None or tree is None:
            self._say("Grow or choose a single tree to apply it to new data.")
        elif file is None and self._saved is not None:
            self._say(_INVITATION)
            self.load(*self._saved)
        elif file is None:
            self._say(_INVITATION)
        elif lacking := file.lacking(tree):
            self._say(
                f"The tree now tests {listed(lacking)}, which {file.path.name} does not have."
            )
        elif file.serves(tree):
            self._compare(project, tree, file)
        else:
            self._say(f"Reading {file.path.name} for this tree's columns…")
            if not self.jobs.running((self, "read")):
                self.load(file.path, file.options)

    def _inputs(self) -> object:
        choices = self.baseline.currentText(), self.rated.currentText()
        return self.document.project, self.document.tree, self._file, choices

    def _say(self, text: str) -> None:
        self.pages.say(text)
        for choice in (self.baseline, self.rated, self.listed):
            choice.offer([])

    def _forget(self) -> None:
        self.jobs.drop((self, "read"))
        self._file, self._saved = None, self.document.later_file

    def _keep(self, file: _File) -> None:
        known, self._file = self._file, file
        if file.notes and (known is None or known.notes != file.notes):
            self.main.notify(f"{file.path.name}: {' '.join(file.notes)}")
        if (project := self.document.project) and project.problem.roles.target not in file.absent:
            self.document.use_later_file(file.path, file.options)
        elif not self.isVisible():
            self.main.notify(f"{file.path.name} lacks the target. New data shows its shares.")
        self.invalidate()

    def _refuse(self, path: Path, options: ReadOptions, error: Exception) -> None:
        tree = self.document.tree
        if self._file is not None and tree is not None and not self._file.serves(tree):
            self._file = None
            self._say(_INVITATION if isinstance(error, Cancelled) else f"{error}\n{_INVITATION}")
        explain_or_ask(self.main, path, options, partial(self.load, path), error)

    def _compare(self, project: Project, tree: Tree, file: _File) -> None:
        # Held-out rows come first: training rates are too hopeful, which would look like drift.
        partition = project.partition
        parts = {HELD_OUT: partition.test, TRAINING: partition.training}
        parts = {name: rows for name, rows in parts.items() if len(rows)}
        name = list(parts)[self.baseline.offer(list(parts))]
        rated = () if project.problem.roles.target in file.absent else project.problem.classes
        position = self.rated.offer(rated, project.positive)
        kind = self.listed.offer(["All nodes", "Leaves", "Nodes that moved"])

        def work(_: Progress) -> Drift:
            from engine.trees.analysis.drift import find_drift

            return find_drift(tree, project.problem, parts[name], file.table, position)

        if (drift := self._found.get(work)) is None:
            self.pages.wait_for(self._found, "Comparing…")
            return
        moved = drift.share.moved | (drift.rate.moved if drift.rate else False)
        nodes = np.flatnonzero([np.ones_like(moved), tree.structure.is_leaf, moved][kind])
        nodes = nodes[np.argsort(~moved[nodes], kind="stable")]
        columns = _columns(drift.take(nodes), Bars.of(project, tree))
        self.table.show_nodes(tree, nodes, columns, np.flatnonzero(moved[nodes]).tolist())
        size = counted(drift.rows[0], tree.schema.noun)
        sample = " of the sample" * tree.schema.is_sample
        text = f"{file.path.name}, {size}, against {name.lower()}{sample}: "
        text += f"{moved.sum():,} of {counted(len(moved), 'node')} moved."
        text += f" Stability index {drift.stability:.3f}."
        text += "" if drift.rate else " No target, so shares only."
        if drift.rate and drift.unrated:
            text += f" No known target in {counted(drift.unrated, tree.schema.noun)}."
        if project.problem.roles.weight and not drift.weighted:
            text += " No weights, so rows count alike."
        self.summary.show_lines([text], f"{text}\n{_SUMMARY_TIP}")
        self.pages.show_body()
