"""What a dialog's choice of actions would come to, before it is made."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from engine.evaluation.choice import On
from engine.evaluation.policy.gains import Gains
from engine.evaluation.policy.tables import action_summary, policy_notes
from engine.results import ResultTable
from engine.trees.core.tree import Tree
from gui.widgets.layout import vbox
from gui.widgets.tables import ResultView
from gui.widgets.text import label

_LEFT_OUT = ("rows", "cases", "events", "training profit", "held-out profit")


class Preview(QWidget):
    def __init__(self, caption: str) -> None:
        super().__init__()
        self.table, self.note = ResultView("Actions"), label(tone="muted", wrap=True)
        self.table.setMinimumSize(700, 150)
        vbox(label(caption, "heading"), (self.table, 1), self.note, on=self, margins=0, spacing=4)

    def show_tree(self, tree: Tree, measured: Sequence[Gains]) -> None:
        """`measured` is of the same tree with other actions."""
        measured = [replace(each, tree=tree) for each in measured]
        summary = action_summary(*measured)
        columns = [x for x in summary.columns if not x.title.lower().endswith(_LEFT_OUT)]
        self.table.show_table(replace(summary, columns=columns))
        judged = "Chosen on training rows, so judge by the held-out ones."
        if measured[-1].sample.on is On.TRAINING:
            judged = "No rows are held out, so these figures flatter the choice."
        self.note.setText(" ".join([judged, *policy_notes(*measured)]))

    def say(self, text: str) -> None:
        self.table.show_table(ResultTable("Actions", []))
        self.note.setText(text)
