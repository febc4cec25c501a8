"""The table of leaves."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QWidget

from engine.arrays import Ints
from engine.data.core.formatting import percent
from engine.data.core.table import Kind
from engine.project.project import Project
from engine.results import ResultColumn
from engine.trees.analysis.observed import observe, observe_target, observe_training
from engine.trees.core.tree import Tree
from gui.editing.bars import Bars, mean_date
from gui.editing.node_table import NodeTable
from gui.widgets.choices import ListBox
from gui.widgets.layout import BodyOrHint, vbox
from gui.widgets.panel import Panel
from gui.widgets.text import label
from gui.window.main_window import Window

TRAINING, HELD_OUT = "Training rows", "Held-out rows"


class Choice(ListBox):
    """A list whose choice survives being refilled. It hides when it offers only one thing."""

    def __init__(self, caption: str, name: str, row: QHBoxLayout) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMaximumWidth(180)
        self.caption, self.wanted = label(caption, "muted"), ""
        self.textActivated.connect(self._remember)
        self.caption.setIndent(8 * bool(row.count()))
        row.setSpacing(6)
        row.addWidget(self.caption)
        row.addWidget(self)

    def offer(self, texts: Sequence[str], default: int = 0) -> int:
        if list(texts) != [self.itemText(at) for at in range(self.count())]:
            self.clear()
            self.addItems(texts)
        self.setCurrentIndex(texts.index(self.wanted) if self.wanted in texts else default)
        self.setVisible(len(texts) > 1)
        self.caption.setVisible(len(texts) > 1 and bool(self.caption.text()))
        return max(self.currentIndex(), 0)

    def _remember(self, text: str) -> None:
        self.wanted = text


def _leaf_columns(
    project: Project, tree: Tree, held_out: bool, position: int, other: str | None
) -> tuple[Ints, list[ResultColumn]]:
    problem, partition, leaves = project.problem, project.partition, tree.structure.is_leaf
    rows = partition.test if held_out else partition.training
    seen = (observe_target if held_out else observe_training)(tree, problem, rows)
    rates, form, classes = seen.rate(position), Bars.of(project, tree).rate_text, problem.classes
    low, high = (end[leaves] for end in seen.bounds(position))
    predicted = tree.node_predictions[leaves]
    weighted = f", weighted by {problem.roles.weight}" if problem.roles.weight else ""
    what = f"The share of {classes[position]}" if classes else f"The mean of {problem.roles.target}"
    interval = f"95% interval ({'Wilson' if classes else 'Student'})"
    if not held_out:
        interval += ". Too hopeful on training rows, which chose the leaf"
    share = seen.tally.weight[leaves] / seen.tally.weight[0]
    columns = [
        ResultColumn(
            "Predicts", np.array(classes, object)[predicted] if classes else predicted, form
        ),
        ResultColumn(f"{problem.noun}s".capitalize(), seen.tally.rows[leaves]),
        ResultColumn("Share", share, percent, f"Of all these rows{weighted}"),
        ResultColumn("Rate" if classes else "Mean", rates[leaves], form, what + weighted, "–"),
        ResultColumn("Low", low, form, f"The low end of the {interval}", "–"),
        ResultColumn("High", high, form, f"The high end of the {interval}", "–"),
        ResultColumn(
            "Lift",
            rates[leaves] / (rates[0] if rates[0] > 0 else np.nan),
            ".2f",
            "The leaf's figure over that of all these rows",
            "–",
        ),
    ]
    if other is not None:
        column = problem.table[other]
        means = observe(tree.structure, problem, column, rows).rate()[leaves]
        title, tip = f"Mean {other}", f"Over the rows that have a value{weighted}"
        if column.kind is Kind.DATE:
            dates = [mean_date(column.spec, mean) for mean in means]
            columns.append(ResultColumn(title, dates, tip=tip, order=means))
        else:
            columns.append(ResultColumn(title, means, tip=tip, blank="–"))
    return np.flatnonzero(leaves), columns


class LeavesPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.table = NodeTable("Leaves", window)
        self._listed = self.background(self._inputs)
        self.pages = BodyOrHint(below := QWidget())
        vbox(self.table, on=self.pages.body, margins=0)
        row = QHBoxLayout()
        row.setContentsMargins(6, 3, 6, 0)
        self.part = Choice("Count", "Rows to count", row)
        self.rated = Choice("Rate of", "Class whose rate is shown", row)
        self.averaged = Choice("Mean of", "Column to average", row)
        row.addStretch()
        self._choices = {"part": self.part, "class": self.rated, "column": self.averaged}
        for choice in self._choices.values():
            choice.textActivated.connect(self._choose)
        vbox(row, (below, 1), on=self, margins=0, spacing=2)

    def refresh(self) -> None:
        project, tree = self.document.project, self.document.tree
        if project is None or tree is None:
            self.pages.say("Grow or choose a single tree to list its leaves.")
            for choice in self._choices.values():
                choice.offer([])
            return
        saved = self.document.view.get("leaves")
        for name, choice in self._choices.items():
            choice.wanted = str(saved.get(name, "")) if isinstance(saved, dict) else ""
        held_out = self.part.offer([TRAINING, HELD_OUT][: 1 + bool(len(project.partition.test))])
        position = self.rated.offer(project.problem.classes, project.positive)
        numbers = [spec.name for spec in project.table.specs if not spec.kind.has_levels]
        other = [None, *numbers][self.averaged.offer(["(no column)", *numbers])]
        result = self._listed.get(
            lambda _: _leaf_columns(project, tree, bool(held_out), position, other)
        )
        if result is None:
            self.pages.wait_for(self._listed, "Counting…")
        else:
            self.table.show_nodes(tree, *result)
            self.pages.show_body()

    def _inputs(self) -> object:
        choices = [each.currentText() for each in self._choices.values()]
        return self.document.project, self.document.tree, choices

    def _choose(self) -> None:
        self.document.view["leaves"] = {name: each.wanted for name, each in self._choices.items()}
        self.refresh()
