"""Diagrams as SVG, PNG, PDF and printed pages. No window is needed, and any thread will do."""

import math
import sys
from html import escape
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPagedPaintDevice, QPageLayout, QPageSize, QPainter, QPdfWriter
from PySide6.QtWidgets import QApplication

from engine.errors import UserError
from engine.files import replacing
from engine.progress import Progress
from engine.trees.core.tree import Tree
from engine.trees.diagram.cards import Checks
from gui.rendering.diagram_page import NATURAL_SCALE, TILED_SCALE, DiagramPage, Tile
from gui.rendering.fonts import Style, printable
from gui.rendering.options import DiagramOptions, Paper
from gui.rendering.surfaces import Box, QtSurface, SvgSurface

DIAGRAM_FORMATS = {".svg": "SVG drawing", ".png": "PNG image", ".pdf": "PDF document"}
DEFAULTS = DiagramOptions()
# In points.
_PAPER_MARGIN = 28
_LONGEST_PAGE = 14_400
# A small tree on large paper is enlarged no more than this.
_LARGEST_SCALE = 1.25
_LONGEST_IMAGE_SIDE = 32_000
_MOST_PIXELS = 80e6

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


class Pages:
    """A diagram on paper, or on a page of its own size. `scale` is points per pixel."""

    def __init__(
        self,
        tree: Tree,
        options: DiagramOptions,
        progress: Progress | None = None,
        checks: Checks | None = None,
        paper: tuple[float, float] | None = None,
    ) -> None:
        ensure_application()
        self.options, self._progress = options, progress or Progress()
        paper = paper or paper_size(options)
        self.tiles: list[Tile] = []
        if paper is None:
            self.sheet = sheet = DiagramPage(tree, options, self._progress, checks)
            self.scale = NATURAL_SCALE
            self.width, self.height = sheet.width * self.scale, sheet.height * self.scale
            return
        self.width, self.height = paper
        width, height = (side - 2 * _PAPER_MARGIN for side in paper)
        self.sheet = sheet = DiagramPage(tree, options, self._progress, checks, width / TILED_SCALE)
        self.scale = min(width / sheet.width, height / sheet.height, _LARGEST_SCALE)
        if options.tiled and self.scale < TILED_SCALE:
            self.tiles = sheet.tiles(width / TILED_SCALE, height / TILED_SCALE)

    @property
    def area(self) -> Box:
        """What the page shows when all is on one, in the diagram's coordinates."""
        bounds, width, height = self.sheet.bounds, self.width / self.scale, self.height / self.scale
        top = min((height - bounds.height) / 2, _PAPER_MARGIN / self.scale)
        return Box(bounds.x - (width - bounds.width) / 2, bounds.y - top, width, height)

    @property
    def pdf_shrinkage(self) -> float:
        return min(1, _LONGEST_PAGE / max(self.width, self.height))

    @property
    def image_zoom(self) -> float:
        """Image pixels per diagram pixel: the chosen resolution, or less if that is too many."""
        return self.scale * min(
            self.options.dpi / 72,
            _LONGEST_IMAGE_SIDE / max(self.width, self.height),
            math.sqrt(_MOST_PIXELS / (self.width * self.height)),
        )

    def svg(self) -> str:
        surface, area = SvgSurface(), self.area
        if not self.options.transparent:
            surface.box(area, 0, "#ffffff")
        self.sheet.draw(surface)
        family = escape(f"'{self.sheet.fonts.family}', Helvetica, Arial, sans-serif")
        title = escape(printable(self.options.title) or "Decision tree")
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" role="img"'
                f' width="{self.width / NATURAL_SCALE:.0f}"'
                f' height="{self.height / NATURAL_SCALE:.0f}"'
                f' viewBox="{" ".join(f"{side:.2f}" for side in area)}"'
                f' font-family="{family}" stroke-linejoin="round">',
                f"<title>{title}</title>",
                *surface.elements,
                "</svg>\n",
            ]
        )

    def picture(self, area: Box, zoom: float) -> QImage:
        """Any part of the diagram as an image, at so many pixels to one of the diagram's."""
        size = math.ceil(area.width * zoom), math.ceil(area.height * zoom)
        image = QImage(*size, QImage.Format.Format_ARGB32_Premultiplied)
        if image.isNull():
            raise MemoryError
        image.fill(Qt.GlobalColor.transparent if self.options.transparent else Qt.GlobalColor.white)
        with QPainter(image) as painter:
            self._paint_whole(painter, area, zoom)
        return image

    def image(self) -> QImage:
        image = self.picture(self.area, self.image_zoom)
        image.setDotsPerMeterX(round(self.image_zoom / self.scale * 72 / 0.0254))
        image.setDotsPerMeterY(image.dotsPerMeterX())
        return image

    def png(self) -> bytes:
        buffer = QBuffer()
        self.image().save(buffer, "PNG")  # type: ignore[call-overload]
        return bytes(buffer.data().data())

    def pdf(self) -> bytes:
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        writer = QPdfWriter(buffer)
        writer.setTitle(printable(self.options.title))
        writer.setCreator("Treewright")
        size = QSizeF(self.width, self.height) * self.pdf_shrinkage
        size = QSizeF(math.ceil(size.width()), math.ceil(size.height()))
        exact = QPageSize(size, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch)
        writer.setPageLayout(QPageLayout(exact, QPageLayout.Orientation.Portrait, QMarginsF()))
        self.paint_pages(writer, self.pdf_shrinkage)
        return bytes(buffer.data().data())

    def paint_pages(
        self, device: QPagedPaintDevice, shrinkage: float = 1, numbers: range | None = None
    ) -> None:
        """On a device whose origin is the paper's corner. `numbers` picks pages, from 0."""
        painter = QPainter()
        if not painter.begin(device):
            raise UserError("The printer cannot be used.")
        with painter:
            density = shrinkage * device.logicalDpiX() / 72
            painter.scale(density, density)
            count = max(len(self.tiles), 1)
            for done, number in enumerate(at for at in numbers or range(count) if at < count):
                if done:
                    self._progress.report(number / count)
                    device.newPage()
                painter.save()
                if not self.options.transparent:
                    painter.fillRect(QRectF(0, 0, self.width, self.height), Qt.GlobalColor.white)
                if self.tiles:
                    self._paint_tile(painter, number)
                else:
                    self._paint_whole(painter, self.area, self.scale)
                painter.restore()

    def _paint_whole(self, painter: QPainter, area: Box, scale: float) -> None:
        painter.scale(scale, scale)
        painter.translate(-area.x, -area.y)
        self.sheet.draw(QtSurface(painter, self.sheet.fonts))

    def _paint_tile(self, painter: QPainter, number: int) -> None:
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


def diagram_svg(tree: Tree, options: DiagramOptions = DEFAULTS) -> str:
    """Without an XML declaration, so that it can stand inside HTML."""
    return Pages(tree, options).svg()


def write_diagram(
    tree: Tree,
    path: Path,
    options: DiagramOptions = DEFAULTS,
    progress: Progress | None = None,
    checks: Checks | None = None,
) -> None:
    """In the format that the suffix names."""
    suffix = path.suffix.lower()
    if suffix not in DIAGRAM_FORMATS:
        raise UserError(f"A diagram is saved as .svg, .png or .pdf, not as {path.name}.")
    with replacing(path) as draft:
        pages = Pages(tree, options, progress, checks)
        if suffix == ".svg":
            draft.write_text(f'<?xml version="1.0" encoding="UTF-8"?>\n{pages.svg()}', "utf-8")
        else:
            draft.write_bytes(pages.png() if suffix == ".png" else pages.pdf())
