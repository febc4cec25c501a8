"""A figure, and the one way in which any figure becomes SVG, PNG, PDF or a clipboard's content."""

import math
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Protocol, Self

from PySide6.QtCore import QBuffer, QMarginsF, QMimeData, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QGuiApplication,
    QImage,
    QPagedPaintDevice,
    QPageLayout,
    QPageSize,
    QPainter,
    QPdfWriter,
)

from engine.errors import UserError
from engine.files import replacing
from gui.rendering.fonts import Fonts, Style, printable
from gui.rendering.surfaces import Box, QtSurface, Surface, SvgSurface, png_bytes
from gui.theme import LIGHT, Colours

FIGURE_FORMATS = {".svg": "SVG drawing", ".png": "PNG image", ".pdf": "PDF document"}
# Points per pixel of a figure at its natural size.
NATURAL_SCALE = 0.75
MARGIN = 12
_LONGEST_PAGE = 14_400
_LONGEST_IMAGE_SIDE = 32_000
_MOST_PIXELS = 80e6


class Drawable(Protocol):
    """A `Figure`, or a tree's `DiagramPage`, which finds its own size."""

    @property
    def title(self) -> str: ...

    @property
    def bounds(self) -> Box: ...

    def draw(self, surface: Surface) -> None: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Figure:
    """A title above a body that fills the rest of the size. Subclasses draw the body."""

    title: str = ""
    size: tuple[float, float] = (720, 480)

    @property
    def bounds(self) -> Box:
        return Box(0, 0, *self.size)

    @property
    def labels(self) -> tuple[str, ...]:
        """Of the axis across and of the upright one, as far as it has them."""
        return ()

    def labelled(self, labels: tuple[str, ...]) -> Self:
        return self

    def draw(self, surface: Surface) -> None:
        self.draw_within(surface, self.bounds.grown(-MARGIN))

    def draw_within(self, surface: Surface, area: Box) -> None:
        x, y, width, height = area
        if self.title:
            block = surface.fonts.wrapped(self.title, Style.HEADING, width)
            surface.text(x, y, block, LIGHT.text)
            y, height = y + block.height + 8, height - block.height - 8
        self.draw_body(surface, Box(x, y, width, height), LIGHT)

    def draw_body(self, surface: Surface, area: Box, colours: Colours) -> None:
        """A widget calls this alone, with its own area and the theme's colours."""
        raise NotImplementedError


class FigurePage:
    """A figure on a page of its own size. Make and use it on one thread, which may be any.

    `width` and `height` are in points, and `scale` is points per pixel of the figure.
    """

    page_count = 1

    def __init__(
        self,
        figure: Drawable,
        dpi: int = 192,
        transparent: bool = False,
        fonts: Fonts | None = None,
        zoom: float = 1,
    ) -> None:
        self.figure, self.dpi, self.transparent = figure, dpi, transparent
        self.fonts, self.scale = fonts or Fonts(), NATURAL_SCALE * zoom
        # What the page shows, in the figure's coordinates.
        self.area = figure.bounds
        self.width, self.height = self.area.width * self.scale, self.area.height * self.scale

    @property
    def pdf_shrinkage(self) -> float:
        return min(1, _LONGEST_PAGE / max(self.width, self.height))

    @property
    def image_zoom(self) -> float:
        """Image pixels per figure pixel: the chosen resolution, or less if that is too many."""
        return self.scale * min(
            self.dpi / 72,
            _LONGEST_IMAGE_SIDE / max(self.width, self.height),
            math.sqrt(_MOST_PIXELS / (self.width * self.height)),
        )

    def svg(self) -> str:
        """Without an XML declaration, so that it can stand inside HTML."""
        surface = SvgSurface(self.fonts)
        if not self.transparent:
            surface.box(self.area, 0, "#ffffff")
        self.figure.draw(surface)
        family = escape(f"'{self.fonts.family}', Helvetica, Arial, sans-serif")
        title = escape(printable(self.figure.title))
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" role="img"'
                f' width="{self.width / NATURAL_SCALE:.0f}"'
                f' height="{self.height / NATURAL_SCALE:.0f}"'
                f' viewBox="{" ".join(f"{side:.2f}" for side in self.area)}"'
                f' font-family="{family}" stroke-linejoin="round">',
                f"<title>{title}</title>" if title else "",
                *surface.elements,
                "</svg>\n",
            ]
        )

    def picture(self, area: Box, zoom: float) -> QImage:
        """Any part of the figure, at so many pixels to one of its own."""
        size = math.ceil(area.width * zoom), math.ceil(area.height * zoom)
        image = QImage(*size, QImage.Format.Format_ARGB32_Premultiplied)
        if image.isNull():
            raise MemoryError
        image.fill(Qt.GlobalColor.transparent if self.transparent else Qt.GlobalColor.white)
        with QPainter(image) as painter:
            self.paint(painter, area, zoom)
        return image

    def image(self) -> QImage:
        image = self.picture(self.area, self.image_zoom)
        image.setDotsPerMeterX(round(self.image_zoom / self.scale * 72 / 0.0254))
        image.setDotsPerMeterY(image.dotsPerMeterX())
        return image

    def pdf(self) -> bytes:
        size = QSizeF(self.width, self.height) * self.pdf_shrinkage
        size = QSizeF(math.ceil(size.width()), math.ceil(size.height()))
        exact = QPageSize(size, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch)
        writer, buffer = pdf_writer(self.figure.title, exact)
        self.paint_pages(writer, self.pdf_shrinkage)
        return bytes(buffer.data().data())

    def save(self, path: Path) -> None:
        """In the format that the suffix names."""
        suffix = path.suffix.lower()
        if suffix not in FIGURE_FORMATS:
            raise UserError(f"A picture is saved as .svg, .png or .pdf, not as {path.name}.")
        with replacing(path) as draft:
            if suffix == ".svg":
                draft.write_text(f'<?xml version="1.0" encoding="UTF-8"?>\n{self.svg()}', "utf-8")
            else:
                draft.write_bytes(png_bytes(self.image()) if suffix == ".png" else self.pdf())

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
            count = self.page_count
            for done, number in enumerate(at for at in numbers or range(count) if at < count):
                if done:
                    device.newPage()
                painter.save()
                if not self.transparent:
                    painter.fillRect(QRectF(0, 0, self.width, self.height), Qt.GlobalColor.white)
                self._paint_page(painter, number)
                painter.restore()

    def _paint_page(self, painter: QPainter, number: int) -> None:
        self.paint(painter, self.area, self.scale)

    def paint(self, painter: QPainter, area: Box, scale: float) -> None:
        painter.scale(scale, scale)
        painter.translate(-area.x, -area.y)
        self.figure.draw(QtSurface(painter, self.fonts))


def pdf_writer(title: str, size: QPageSize) -> tuple[QPdfWriter, QBuffer]:
    """For pages without margins, and the buffer that it fills."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(printable(title))
    writer.setCreator("Treewright")
    writer.setPageLayout(QPageLayout(size, QPageLayout.Orientation.Portrait, QMarginsF()))
    return writer, buffer


def put_on_clipboard(image: QImage, svg: str) -> None:
    """On the GUI thread. The program that pastes takes the form that it prefers."""
    data = QMimeData()
    data.setImageData(image)
    data.setData("image/svg+xml", svg.encode())
    QGuiApplication.clipboard().setMimeData(data)
