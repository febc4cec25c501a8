"""The comparison's pictures: curves laid over each other, and frontiers side by side."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from engine.evaluation.comparison_figures import Standings
from engine.evaluation.measures import MEASURES
from engine.frontier.frontier import Frontier
from engine.project.project import Project
from gui.frontier.plot import FrontierPlot
from gui.frontier.widgets import ElidedLabel
from gui.jobs import Jobs
from gui.theme import class_colour
from gui.widgets.layout import Scroller, vbox
from gui.widgets.plots import Plot

# Past the colours of the first classes, which the frontiers beside these curves use.
_FIRST_COLOURS = (5, 9, 8, 3, 4, 6, 7, 10)
_SHORTEST_TILE = 150


def draw_curves(plot: Plot, standings: Standings, project: Project, stressed: str) -> None:
    """ROC curves or, for a numeric target, the chosen measure fold by fold."""
    classes, measure = project.problem.classes, MEASURES[standings.measure]
    if classes:
        name = classes[project.positive]
        plot.reset(
            "False positive rate",
            "True positive rate",
            title=f"ROC curves for {name}, pooled over the folds",
            x_range=(0, 1),
            y_range=(0, 1),
            percent="xy",
        )
    else:
        plot.reset("Fold", measure.title, title=f"{measure.title} in each fold")
        count = len(standings.rows[0].by_fold[standings.measure])
        numbers = range(1, count + 1, math.ceil(count / 12))
        plot.name_ticks("bottom", [str(each) for each in numbers], numbers)
    for at, row in enumerate(standings.rows):
        trivial = not row.result.model.used_columns()
        own = class_colour(_FIRST_COLOURS[at] if at < len(_FIRST_COLOURS) else at + 3)
        ink = "faint" if trivial else own
        values = row.by_fold[standings.measure]
        curve = row.roc if classes else (np.arange(1.0, len(values) + 1), values)
        if curve is not None:
            width = 3.2 if row.name == stressed else 1.7
            plot.line(curve[0], curve[1], ink, name=row.name, width=width, dashed=trivial)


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
