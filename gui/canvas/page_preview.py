"""The picture in the export dialog: the very page that will be saved, with any tiles marked."""

import math
from functools import reduce
from typing import NamedTuple

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine.data.core.formatting import counted
from gui.rendering.diagram_files import Pages
from gui.rendering.diagram_page import TILED_SCALE
from gui.rendering.fonts import Style
from gui.rendering.options import Paper
from gui.rendering.surfaces import Box
from gui.theme import LIGHT, THEME

_MARGIN = 12
_SMALLEST_READABLE_POINTS = 5.5
_SMALLEST_READABLE_PIXELS = 7


class Proof(NamedTuple):
    image: QImage
    # As shares of the image's width and height.
    tiles: list[QRectF]
    facts: str
    warning: str


def make_proof(pages: Pages, size: QSize) -> Proof:
    """Render the preview on a worker. `size` is the room for it, in device pixels."""
    diagram, area, options = pages.sheet.diagram, pages.area, pages.options
    leaves = int(diagram.tree.structure.is_leaf[diagram.nodes].sum())
    total = diagram.tree.structure.leaf_count
    facts = (
        counted(total, "leaf", "leaves") if leaves == total else f"{leaves:,} of {total:,} leaves"
    )
    scale = TILED_SCALE if pages.tiles else pages.scale * pages.pdf_shrinkage
    points = Style.LABEL.size * scale
    paper = (side * pages.pdf_shrinkage * 25.4 / 72 for side in (pages.width, pages.height))
    pixels = [math.ceil(side * pages.image_zoom) for side in (area.width, area.height)]
    facts += f" · PDF: {counted(len(pages.tiles) or 1, 'page')} of {next(paper):,.0f}"
    facts += f" × {next(paper):,.0f} mm, text {points:.1f} pt · PNG: {pixels[0]:,} × {pixels[1]:,}"
    warning = ""
    if points < _SMALLEST_READABLE_POINTS:
        remedy = "choose paper and tile it" if options.paper is Paper.FITTED else "tile it"
        warning = f"Too small to read in a PDF: {remedy}, or show less of the tree."
    elif not pages.tiles and Style.LABEL.size * pages.image_zoom < _SMALLEST_READABLE_PIXELS:
        warning = "Too small to read in a PNG: save it as SVG or PDF, or show less of the tree."
    if pages.tiles:
        area = reduce(Box.united, (tile.area for tile in pages.tiles))
    zoom = min(size.width() / area.width, size.height() / area.height, 3)
    tiles = [
        QRectF(
            (tile.area.x - area.x) / area.width,
            (tile.area.y - area.y) / area.height,
            tile.area.width / area.width,
            tile.area.height / area.height,
        )
        for tile in pages.tiles
    ]
    return Proof(pages.picture(area, zoom), tiles, facts, warning)


class PagePreview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Preview")
        self.setMinimumSize(360, 260)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.proof: Proof | None = None

    def show_proof(self, proof: Proof | None) -> None:
        self.proof = proof
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(THEME.colours.border))
            painter.drawRoundedRect(self.rect(), 6, 6)
            if self.proof is not None:
                self._paint_page(painter, self.proof)

    def _paint_page(self, painter: QPainter, proof: Proof) -> None:
        room = QRectF(self.rect()).adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        page = QRectF(proof.image.rect())
        page.setSize(page.size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
        page.moveCenter(room.center())
        # A chequer shows through where the background is transparent.
        chequer = QImage(2, 2, QImage.Format.Format_RGB32)
        chequer.fill(Qt.GlobalColor.white)
        for at in (0, 1):
            chequer.setPixelColor(at, at, QColor("#e9e9e9"))
        painter.fillRect(page, QBrush(chequer.scaled(16, 16)))
        painter.drawImage(page, proof.image)
        painter.setPen(QPen(QColor(LIGHT.accent), 1, Qt.PenStyle.DashLine))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for tile in proof.tiles:
            x, y = page.x() + tile.x() * page.width(), page.y() + tile.y() * page.height()
            painter.drawRect(
                QRectF(x, y, tile.width() * page.width(), tile.height() * page.height())
            )
