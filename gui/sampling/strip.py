"""The strip that says the table is a sample, and which figures are from all rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame, QSizePolicy, QToolButton

from engine.data.core.sampled import Sampled
from gui.widgets.layout import hbox
from gui.widgets.text import label, tooltip

if TYPE_CHECKING:
    from engine.trees.core.tree import Tree
    from gui.window.main_window import Window

_DETAILS = (
    "Once a tree is counted or grown on all rows, those give its cards, the Node and Leaves tabs,"
    " its importance, its exports, and its training, held-out and sealed figures.\n\n"
    "These use only the sample: the Data tab, candidates and the split editor, Regrow, the Pruning"
    " tab, folds, comparisons, stability, drift, the frontier's points, plots of residuals,"
    " survival trees, forests, regressions and the other models."
)


def _text(sampled: Sampled, tree: Tree | None) -> str:
    if tree is None or tree.all_rows is None:
        return f"This is {sampled.label}. Every model and figure uses only the sample."
    if tree.all_counts is None:
        return f"This is {sampled.label}. {tree.sampling_note}"
    left_out = tree.all_counts.left_out
    less = f", less {left_out:,} left out of modelling" * bool(left_out)
    return (
        f"The tree's counts, estimates and held-out figures are from all {sampled.total_rows:,}"
        f" rows{less}. Edits and other panels use a sample of {len(sampled.rows):,}."
    )


class SampleStrip(QFrame):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._document = window.document
        self.message = label(wrap=True)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.message.setToolTip(tooltip(_DETAILS))
        self.buttons = {name: QToolButton() for name in ("count_all_rows", "grow_all_rows")}
        for name, button in self.buttons.items():
            button.setDefaultAction(window.action(name))
            button.setProperty("framed", True)
            button.setStyleSheet("padding: 0 6px")
        hbox((self.message, 1), *self.buttons.values(), on=self, margins=(10, 2, 2, 2), spacing=4)
        self.hide()
        self._document.changed.connect(self._refresh)

    def _refresh(self) -> None:
        project = self._document.project
        if project is not None and project.sampled is not None:
            self.message.setText(_text(project.sampled, self._document.tree))
        self.setVisible(project is not None and project.sampled is not None)
