"""The comparison's frontiers, side by side."""

from __future__ import annotations

import math
from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from engine.frontier.frontier import Frontier
from gui.frontier.plot import FrontierPlot
from gui.jobs import Jobs
from gui.widgets.layout import Scroller, vbox
from gui.widgets.text import ElidedLabel

_SHORTEST_TILE = 150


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
