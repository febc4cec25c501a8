"""A report as a PDF with real text and vector drawings. Any thread will do.

QTextDocument lays out the report's HTML. Lengths are in CSS pixels.
"""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QBuffer, QByteArray, QLocale, QMarginsF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QPageLayout,
    QPageSize,
    QPainter,
    QPdfWriter,
    QPyTextObject,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextTable,
)
from PySide6.QtSvg import QSvgRenderer

from engine.progress import Progress
from engine.report.blocks import Picture, Report
from engine.report.web_page import report_html
from gui.rendering.fonts import printable
from gui.theme import LIGHT

_MARGIN = 64
_PICTURE_SCALE = 0.85
# What a section's title and a caption take of a page.
_AROUND_A_FIGURE = 150
_SHORT_TABLE = 440


class _Pictures(QPyTextObject):
    """Draws the document's images as vectors, where Qt would make bitmaps of them."""

    def __init__(self, page: QSizeF) -> None:
        super().__init__()
        self._page = page
        self._pictures: list[Picture] = []

    def add(self, picture: Picture) -> int:
        """The number that names it in the HTML."""
        self._pictures.append(picture)
        return len(self._pictures) - 1

    def _picture(self, form: QTextFormat) -> Picture:
        return self._pictures[int(form.toImageFormat().name())]

    def intrinsicSize(self, _: QTextDocument, __: int, form: QTextFormat) -> QSizeF:
        picture, tallest = self._picture(form), self._page.height() - _AROUND_A_FIGURE
        scale = min(_PICTURE_SCALE, self._page.width() / picture.width, tallest / picture.height)
        return QSizeF(picture.width, picture.height) * scale

    def drawObject(self, painter: QPainter, box: Any, _: Any, __: int, form: QTextFormat) -> None:
        painter.save()
        # An SVG's text starts from the painter's font.
        painter.setFont(_font(12))
        QSvgRenderer(QByteArray(self._picture(form).svg.encode())).render(painter, box)
        painter.restore()


def report_pdf(report: Report, progress: Progress) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(printable(report.title))
    writer.setCreator("Treewright")
    writer.setResolution(96)
    is_american = QLocale().territory() in (QLocale.Country.UnitedStates, QLocale.Country.Canada)
    size = QPageSize(QPageSize.PageSizeId.Letter if is_american else QPageSize.PageSizeId.A4)
    writer.setPageLayout(QPageLayout(size, QPageLayout.Orientation.Portrait, QMarginsF()))
    page = QSizeF(writer.width() - 2 * _MARGIN, writer.height() - 2 * _MARGIN)

    progress.report(None, "Laying out the pages")
    document, pictures = QTextDocument(), _Pictures(page)
    document.documentLayout().registerHandler(QTextFormat.ObjectTypes.ImageObject, pictures)
    document.documentLayout().setPaintDevice(writer)
    document.setDefaultFont(_font(12))
    document.setUseDesignMetrics(True)
    document.setDocumentMargin(0)
    document.setHtml(printable(report_html(report, pictures.add)))
    document.setPageSize(page)
    _mend_page_breaks(document, progress)

    with QPainter(writer) as painter:
        painter.translate(_MARGIN, _MARGIN)
        for number in range(document.pageCount()):
            progress.report(number / document.pageCount(), "Writing the pages")
            if number:
                writer.newPage()
            painter.save()
            painter.translate(0, -number * page.height())
            document.drawContents(painter, QRectF(0, number * page.height(), *page.toTuple()))
            painter.restore()
            _footer(painter, page, printable(f"{report.title} · {report.subtitle}"), number + 1)
    return bytes(buffer.data().data())


def _font(size: int) -> QFont:
    font = QFont()
    font.setPixelSize(size)
    # Hinted widths belong to a screen, and would not be those on the page.
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


def _footer(painter: QPainter, page: QSizeF, text: str, number: int) -> None:
    box = QRectF(0, page.height() + 22, page.width(), 16)
    painter.setFont(_font(10))
    painter.setPen(QColor(LIGHT.muted))
    text = painter.fontMetrics().elidedText(
        text, Qt.TextElideMode.ElideRight, int(box.width()) - 60
    )
    painter.drawText(box, Qt.AlignmentFlag.AlignLeft, text)
    painter.drawText(box, Qt.AlignmentFlag.AlignRight, str(number))


def _mend_page_breaks(document: QTextDocument, progress: Progress) -> None:
    """Qt would leave a heading behind what it heads, and split a table's row between pages."""
    height, block = document.pageSize().height(), document.begin()
    while (block := block.next()).isValid():
        progress.check()
        box, cursor = document.documentLayout().blockBoundingRect(block), QTextCursor(block)
        room, table = height - box.top() % height, cursor.currentTable()
        if block.blockFormat().headingLevel() and room < height - 90:
            if _end_of_lead(block, box.top()) - box.top() <= room:
                continue
            form = block.blockFormat()
            form.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
            cursor.setBlockFormat(form)
        elif table and room < min(box.height(), height / 3) and table.cellAt(cursor).row():
            _deepen_row(table, table.cellAt(cursor).row() - 1, room - 12)
        else:
            continue
        # Qt's own partial layout misplaces what follows.
        document.setPageSize(document.pageSize())


def _deepen_row(table: QTextTable, row: int, extra: float) -> None:
    for column in range(table.columns()):
        cell = table.cellAt(row, column)
        form = cell.format().toTableCellFormat()
        form.setBottomPadding(form.bottomPadding() + extra)
        cell.setFormat(form)


def _end_of_lead(heading: QTextBlock, top: float) -> float:
    """How far down the page must reach: over a figure or a short table, or a few lines."""
    layout, block = heading.document().documentLayout(), heading
    for _ in range(4):
        block = block.next()
        if block.isValid() and (table := QTextCursor(block).currentTable()):
            end = layout.blockBoundingRect(table.lastCursorPosition().block()).bottom()
            return end if end - top < _SHORT_TABLE else top + 130
        if "\ufffc" in block.text():
            return layout.blockBoundingRect(block).bottom()
    return top + 90
