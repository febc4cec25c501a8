"""The Importance tab: each column's share of what the active model gains."""

import numpy as np

from engine.charts import Axis, Chart, bars
from engine.model.protocol import Model
from engine.results import ResultColumn
from gui.widgets.layout import BodyOrHint, hbox
from gui.widgets.panel import Panel
from gui.widgets.plots import Plot
from gui.widgets.tables import ResultView
from gui.window.main_window import Window

_MOST_BARS = 9


class ImportancePanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.plot, self.table = Plot("Column importance"), ResultView("Column importance")
        self._shares = self.background(lambda: self.document.model)
        self.pages = BodyOrHint(self)
        hbox((self.plot, 2), (self.table, 1), on=self.pages.body, margins=0)

    def refresh(self) -> None:
        model = self.document.model
        if model is None:
            self.pages.say("Grow a tree to see which columns matter to it.")
        elif (shares := self._shares.get(lambda _: model.importance())) is None:
            self.pages.wait_for(self._shares, "Measuring…")
        else:
            self._draw(model, shares)

    def _draw(self, model: Model, shares: dict[int, float]) -> None:
        if not shares:
            self.pages.say(
                "Importance comes from splits. Choose a tree that has some, or a forest."
            )
            return
        names, values = [model.schema.specs[at].name for at in shares], list(shares.values())
        self.table.show_columns(
            [ResultColumn("Column", names), ResultColumn("Share", values, ".1%")]
        )
        places = -np.arange(min(len(names), _MOST_BARS))
        across = Axis("Share of the fall in impurity, on training rows", (0, values[0] or 1), True)
        up = Axis(
            "", (min(places[-1], -3) - 0.5, 0.5), names=dict(zip(places, names, strict=False))
        )
        series = [bars(0, values[:_MOST_BARS], places - 0.33, places + 0.33)]
        self.plot.show_chart(Chart("", across, up, series))
        self.pages.show_body()
