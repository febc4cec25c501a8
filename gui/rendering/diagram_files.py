"""A tree's diagram on paper. No window is needed, and any thread will do."""

import sys

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPageSize, QPainter
from PySide6.QtWidgets import QApplication

from engine.progress import Progress
from engine.trees.core.tree import Tree
from engine.trees.diagram.cards import Checks
from gui.rendering.diagram_page import TILED_SCALE, DiagramPage, Tile
from gui.rendering.figures import FigurePage
from gui.rendering.fonts import Style
from gui.rendering.options import DiagramOptions, Paper
from gui.rendering.surfaces import Box, QtSurface

DEFAULTS = DiagramOptions()
# In points.
_PAPER_MARGIN = 28
# A small tree on large paper is enlarged no more than this.
_LARGEST_SCALE = 1.25

_applications: list[QApplication] = []


def ensure_application() -> None:
    """Fonts need an application. Call this on the main thread."""
    if QApplication.instance() is None:
        # Only on Linux does the usual platform need a display; elsewhere it supplies the fonts.
        platform = ["-platform", "offscreen"] if sys.platform == "linux" else []
        _applications.append(QApplication(["treewright", *platform]))


def paper_size(options: DiagramOptions) -> tuple[float, float] | None:
    """In points."""
    if options.paper is Paper.FITTED:
        return None
    size = QPageSize.sizePoints(QPageSize.PageSizeId[options.paper.value])
    return (size.height(), size.width()) if options.landscape else (size.width(), size.height())


class Pages(FigurePage):
    """A diagram fitted to paper, tiled over several pages, or on a page of its own size."""

    def __init__(
        self,
        tree: Tree,
        options: DiagramOptions = DEFAULTS,
        progress: Progress | None = None,
        checks: Checks | None = None,
        paper: tuple[float, float] | None = None,
    ) -> None:
        ensure_application()
        self.options, self._progress = options, progress or Progress()
        paper = paper or paper_size(options)
        self.tiles: list[Tile] = []
        if paper is None:
            self.sheet = DiagramPage(tree, options, self._progress, checks)
            super().__init__(self.sheet, options.dpi, options.transparent, self.sheet.fonts)
            return
        width, height = (side - 2 * _PAPER_MARGIN for side in paper)
        self.sheet = sheet = DiagramPage(tree, options, self._progress, checks, width / TILED_SCALE)
        super().__init__(sheet, options.dpi, options.transparent, sheet.fonts)
        self.width, self.height = paper
        self.scale = min(width / sheet.width, height / sheet.height, _LARGEST_SCALE)
        if options.tiled and self.scale < TILED_SCALE:
            self.tiles = sheet.tiles(width / TILED_SCALE, height / TILED_SCALE)
            self.page_count = len(self.tiles)
        bounds, width, height = sheet.bounds, self.width / self.scale, self.height / self.scale
        top = min((height - bounds.height) / 2, _PAPER_MARGIN / self.scale)
        self.area = Box(bounds.x - (width - bounds.width) / 2, bounds.y - top, width, height)

    def _paint_page(self, painter: QPainter, number: int) -> None:
        if not self.tiles:
            super()._paint_page(painter, number)
            return
        self._progress.report(number / len(self.tiles))
        (area, row, column), fonts = self.tiles[number], self.sheet.fonts
        painter.translate(_PAPER_MARGIN, _PAPER_MARGIN)
        painter.scale(TILED_SCALE, TILED_SCALE)
        surface = QtSurface(painter, fonts)
        footer = f"Page {number + 1} of {len(self.tiles)}: row {row + 1}, column {column + 1}"
        block = fonts.wrapped(footer, Style.SMALL, area.width)
        surface.text(area.width, area.height + 4, block, self.sheet.palette.colours.muted, 1)
        painter.translate(-area.x, -area.y)
        painter.setClipRect(QRectF(*area))
        self.sheet.draw(surface, area)
