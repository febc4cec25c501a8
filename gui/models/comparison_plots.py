"""The comparison's pictures: curves laid over each other, and frontiers side by side."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from engine.charts import Axis, Chart, line
from engine.evaluation.charts import ROC_AXES
from engine.evaluation.comparison_figures import Standings
from engine.evaluation.measures import MEASURES
from engine.frontier.frontier import Frontier
from engine.palette import class_colour
from engine.project.project import Project
from gui.frontier.plot import FrontierPlot
from gui.frontier.widgets import ElidedLabel
from gui.jobs import Jobs
from gui.widgets.layout import Scroller, vbox

# Past the colours of the first classes, which the frontiers beside these curves use.
_FIRST_COLOURS = (5, 9, 8, 3, 4, 6, 7, 10)
_SHORTEST_TILE = 150


def curves_chart(standings: Standings, project: Project, stressed: str) -> Chart:
    """ROC curves or, for a numeric target, the chosen measure fold by fold."""
    classes, measure, series = project.problem.classes, MEASURES[standings.measure], []
    for at, row in enumerate(standings.rows):
        trivial = not row.result.model.used_columns()
        own = class_colour(_FIRST_COLOURS[at] if at < len(_FIRST_COLOURS) else at + 3)
        ink = "faint" if trivial else own
        values = row.by_fold[standings.measure]
        curve = row.roc if classes else (np.arange(1.0, len(values) + 1), values)
        if curve is not None:
            width = 3.2 if row.name == stressed else 1.7
            series.append(line(curve[0], curve[1], ink, name=row.name, size=width, dashed=trivial))
    if classes:
        title = f"ROC curves for {classes[project.positive]}, pooled over the folds"
        return Chart(title, *ROC_AXES, series)
    folds = Axis("Fold", names={at + 1: str(at + 1) for at in range(len(values))})
    return Chart(f"{measure.title} in each fold", folds, Axis(measure.title), series)


class _Tile(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.title, self.plot = ElidedLabel(), FrontierPlot(jobs, compact=True)
        self.title.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setMinimumHeight(_SHORTEST_TILE)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        vbox(self.title, (self.plot, 1), on=self, margins=0, spacing=0)


class FrontierGrid(Scroller):
    """Zooming or panning one of its plots moves them all."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs, self._tiles = jobs, list[_Tile]()
        self.plots: dict[str, FrontierPlot] = {}
        body = QWidget()
        self._grid = QGridLayout(body)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(0)
        self.setWidget(body)

    def show_frontiers(self, frontiers: Mapping[str, Frontier], caption: str) -> None:
        while len(self._tiles) < len(frontiers):
            self._tiles.append(tile := _Tile(self._jobs))
            tile.plot.box.sigRangeChangedManually.connect(lambda _, at=tile.plot: self._follow(at))
        across = 2 if len(frontiers) <= 4 else min(math.ceil(len(frontiers) / 2), 3)
        for tile in self._tiles:
            self._grid.removeWidget(tile)
        for tile in self._tiles[len(frontiers) :]:
            tile.hide()
        self.plots = {}
        for at, (name, frontier) in enumerate(frontiers.items()):
            tile = self._tiles[at]
            self._grid.addWidget(tile, *divmod(at, across))
            tile.show()
            tile.title.setText(name)
            tile.plot.show_frontier(frontier)
            tile.plot.title = f"{name}. {caption}."
            self.plots[name] = tile.plot

    def _follow(self, moved: FrontierPlot) -> None:
        for plot in self.plots.values():
            if plot is not moved:
                plot.show_box(moved.view_box)
