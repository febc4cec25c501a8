"""The Importance tab: each column's share of what the active model gains."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QHBoxLayout, QStackedLayout, QWidget

from engine.models.protocol import Model
from gui.widgets.panel import Panel
from gui.widgets.plots import Plot
from gui.widgets.tables import ResultColumn, ResultTable
from gui.widgets.text import hint

if TYPE_CHECKING:
    from gui.window import Window

_MOST_BARS = 9


class ImportancePanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.plot, self.table = Plot("Column importance"), ResultTable("Column importance")
        self.empty, self._content = hint(), QWidget()
        row = QHBoxLayout(self._content)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.plot, 2)
        row.addWidget(self.table, 1)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.empty)
        self._pages.addWidget(self._content)

    def refresh(self) -> None:
        project = self.document.project
        model = self.document.tree or (project.model if project else None)
        if model is None:
            self.jobs.drop(self)
            self._say("Grow a tree to see which columns matter to it.")
        else:
            self.jobs.start(
                self, lambda _: model.importance(), lambda made: self._draw(model, made)
            )

    def _say(self, text: str) -> None:
        self.empty.setText(text)
        self._pages.setCurrentWidget(self.empty)

    def _draw(self, model: Model, shares: dict[int, float]) -> None:
        if not shares:
            self._say("Importance comes from splits. Choose a tree that has some, or a forest.")
            return
        names, values = [model.schema.specs[at].name for at in shares], list(shares.values())
        self.table.show_columns(
            [ResultColumn("Column", names), ResultColumn("Share", values, ".1%")]
        )
        places = [-at for at in range(min(len(names), _MOST_BARS))]
        self.plot.reset(
            "Share of the fall in impurity, on training rows",
            x_range=(0, values[0] or 1),
            y_range=(min(places[-1], -3) - 0.5, 0.5),
            percent="x",
        )
        self.plot.bars(x0=0, x1=values[:_MOST_BARS], y=places, height=0.66)
        self.plot.name_ticks("left", names[:_MOST_BARS], places)
        self._pages.setCurrentWidget(self._content)
