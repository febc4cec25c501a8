"""Saving and copying a chart as a picture on white."""

import html
import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QBuffer, QRect, QSize, Qt
from PySide6.QtGui import QFontInfo, QGuiApplication, QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QMenu, QWidget

from engine.errors import UserError
from engine.files import replacing
from gui.widgets.dialogs import choose_file_to_save
from gui.widgets.owner import main_window
from gui.widgets.painting import smooth_painter

# Draws the chart from (0, 0) to this size.
Paint = Callable[[QPainter, QSize], None]
_FORMATS = {".svg": "SVG drawing", ".png": "PNG image"}
_PNG_SCALE = 2


def _paint_on(device: QImage | QSvgGenerator, size: QSize, paint: Paint) -> None:
    with smooth_painter(device) as painter:
        painter.fillRect(0, 0, size.width(), size.height(), Qt.GlobalColor.white)
        paint(painter, size)


def picture(size: QSize, paint: Paint) -> QImage:
    image = QImage(size * _PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PNG_SCALE)
    _paint_on(image, size, paint)
    return image


def _svg(title: str, size: QSize, paint: Paint) -> bytes:
    """In SVG Tiny, which cannot clip: Qt's SVG 1.1 leaves old clips on later shapes."""
    written, drawing = QBuffer(), QSvgGenerator()
    drawing.setOutputDevice(written)
    drawing.setSize(size)
    drawing.setViewBox(QRect(0, 0, size.width(), size.height()))
    # Fonts are in points, so any other resolution would change their size.
    drawing.setResolution(round(QGuiApplication.primaryScreen().logicalDotsPerInch()))
    drawing.setTitle(title)
    drawing.setDescription("")
    _paint_on(drawing, size, paint)
    # Qt names fonts by aliases, such as "Sans Serif", that no other program knows.
    family = QFontInfo(QGuiApplication.font()).family()
    fonts = f'font-family="{html.escape(family)}, Helvetica, Arial, sans-serif"'.encode()
    return re.sub(rb'font-family="[^"]*"', lambda _: fonts, bytes(written.data().data()))


def save_picture(path: Path, size: QSize, paint: Paint) -> None:
    """As SVG or PNG, by the path's suffix."""
    with replacing(path) as draft:
        if path.suffix.lower() == ".svg":
            draft.write_bytes(_svg(path.stem, size, paint))
        elif not picture(size, paint).save(str(draft)):
            raise UserError(f"Cannot write {path}.")


def add_picture_actions(menu: QMenu, owner: QWidget, stem: str, size: QSize, paint: Paint) -> None:
    def export(suffix: str) -> None:
        formats = {suffix: _FORMATS[suffix]} | _FORMATS
        if path := choose_file_to_save(owner, "Export the chart", stem, formats):
            try:
                save_picture(path, size, paint)
            except UserError as error:
                main_window(owner).show_error(error)

    menu.addAction("Export as SVG…", lambda: export(".svg"))
    menu.addAction("Export as PNG…", lambda: export(".png"))
    menu.addAction(
        "Copy as a picture", lambda: QGuiApplication.clipboard().setImage(picture(size, paint))
    )
