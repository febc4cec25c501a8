"""A draft test's figures, and what it loses against the best one."""

from PySide6.QtWidgets import QFrame, QGridLayout

from engine.data.core.formatting import percent
from engine.trees.core.tally import Tally
from engine.trees.core.wording import describe_split
from engine.trees.editing.split_session import SplitEditSession
from engine.trees.growing.significance import significance
from gui.editing.bars import figure
from gui.editing.steps import LEVELS_NAMED
from gui.widgets.lines import Lines
from gui.widgets.text import label


def _best_text(session: SplitEditSession) -> str:
    split = session.found[0].split
    return f"Best: {describe_split(split, session.schema, LEVELS_NAMED, session.conditions)}"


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
        self._titles = [label(title, "muted") for title in ("Impurity", "Gain", "Gain ratio")]
        for at, title in enumerate(self._titles):
            grid.addWidget(title, 0, at)
            grid.addWidget(self.numbers[at], 1, at)
            grid.setColumnStretch(at, 1)
        grid.setRowStretch(2, 1)
        grid.addWidget(self.loss, 3, 0, 1, 3)
        grid.addWidget(self._best, 4, 0, 1, 3)

    def show_figures(self, session: SplitEditSession, children: Tally) -> None:
        if session.node.criterion.definition.by_significance:
            self._show_test(session, children)
            return
        figures = session.judge(children)
        for shown, number in zip(self.numbers, figures[:3], strict=True):
            shown.setText(figure(number))
        loss, best = "The search finds no test here", ""
        if session.found:
            best = _best_text(session)
            amount = f"{figure(abs(figures.loss))} {session.merit}"
            if figures.loss > 0:
                loss = (
                    f"Has {percent(1 - figures.loss_share, 0)} of the best test's {session.merit}"
                )
            else:
                loss = (
                    f"Beats the search by {amount}" if figures.loss else "As good as the best test"
                )
        self.loss.show_lines([loss])
        self._best.show_lines([best])

    def _show_test(self, session: SplitEditSession, children: Tally) -> None:
        test = significance(children)
        titles = ("χ²" if session.schema.has_classes else "F", "df", "p, unadjusted")
        texts = (figure(test.statistic), str(test.freedom), test.p_text)
        for shown, text in zip((*self._titles, *self.numbers), (*titles, *texts), strict=True):
            shown.setText(text)
        best, adjusted = "The search finds no test here", ""
        if session.found and (first := session.found[0].significance):
            best = _best_text(session)
            adjusted = f"Its adjusted p is {first.p_text}"
        self.loss.show_lines([best])
        self._best.show_lines([adjusted])
