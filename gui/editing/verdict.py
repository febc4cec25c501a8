"""A draft test's figures, and what it loses against the best one."""

from PySide6.QtWidgets import QFrame, QGridLayout

from engine.data.core.formatting import percent
from engine.trees.core.tally import Tally
from engine.trees.core.wording import describe_split
from engine.trees.editing.split_session import SplitEditSession
from gui.editing.bars import figure
from gui.editing.node_summary import Lines
from gui.editing.steps import LEVELS_NAMED
from gui.widgets.text import label


class Verdict(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setFixedWidth(250)
        self.numbers = [label(tone="heading") for _ in range(3)]
        self.loss, self._best = Lines("text"), Lines("muted")
        grid = QGridLayout(self)
        grid.setContentsMargins(12, 8, 12, 8)
        grid.setVerticalSpacing(0)
        for at, title in enumerate(("Impurity", "Gain", "Gain ratio")):
            grid.addWidget(label(title, "muted"), 0, at)
            grid.addWidget(self.numbers[at], 1, at)
            grid.setColumnStretch(at, 1)
        grid.setRowStretch(2, 1)
        grid.addWidget(self.loss, 3, 0, 1, 3)
        grid.addWidget(self._best, 4, 0, 1, 3)

    def show_figures(self, session: SplitEditSession, children: Tally) -> None:
        figures = session.judge(children)
        for shown, number in zip(self.numbers, figures[:3], strict=True):
            shown.setText(figure(number))
        loss, best = "The search finds no test here", ""
        if session.found:
            best = f"Best: {describe_split(session.found[0].split, session.schema, LEVELS_NAMED)}"
            amount = f"{figure(abs(figures.loss))} {session.merit}"
            if figures.loss > 0:
                loss = (
                    f"Has {percent(1 - figures.loss_share, 0)} of the best test's {session.merit}"
                )
            else:
                loss = (
                    f"Beats the search by {amount}" if figures.loss else "As good as the best test"
                )
        self.loss.show_lines([loss], loss)
        self._best.show_lines([best], best)
