"""A report as a PDF with real text and vector drawings. Any thread will do.

QTextDocument lays out the report's HTML as one long column, which is then cut into pages: its own
paging splits rows and strands headings. Lengths are in CSS pixels.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import QEventLoop, QLocale, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QPageSize,
    QPainter,
    QPyTextObject,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)

from engine.progress import Progress
from engine.report.blocks import Picture, Report
from engine.report.web_page import report_html
from gui.rendering.figures import Drawable, FigurePage, pdf_writer
from gui.rendering.fonts import plain_font, printable
from gui.rendering.report_figures import figure_of
from gui.theme import LIGHT

_MARGIN = 64
_PICTURE_SCALE = 0.85
# What a section's title and a caption take of a page.
_AROUND_A_FIGURE = 150
# How much stays with a heading, and the tallest table that is never split.
_LEAD, _SHORT_TABLE = 130, 400

# From where to where down the document.
Strip = tuple[float, float]


class _Pictures(QPyTextObject):
    """Draws the document's images as vectors, where Qt would make bitmaps of them."""

    def __init__(self, page: QSizeF) -> None:
        super().__init__()
        self._page = page
        self._pictures: list[Drawable] = []

    def add(self, picture: Picture) -> str:
        """The markup that stands for it."""
        self._pictures.append(figure_of(picture))
        return f'<img src="{len(self._pictures) - 1}">'

    def _picture(self, form: QTextFormat) -> Drawable:
        return self._pictures[int(form.toImageFormat().name())]

    def intrinsicSize(self, _: QTextDocument, __: int, form: QTextFormat) -> QSizeF:
        picture, tallest = self._picture(form).bounds, self._page.height() - _AROUND_A_FIGURE
        scale = min(_PICTURE_SCALE, self._page.width() / picture.width, tallest / picture.height)
        return QSizeF(picture.width, picture.height) * scale

    def drawObject(self, painter: QPainter, box: Any, _: Any, __: int, form: QTextFormat) -> None:
        painter.save()
        page = FigurePage(self._picture(form))
        painter.translate(box.topLeft())
        page.paint(painter, page.area, box.width() / page.area.width)
        painter.restore()


def report_pdf(report: Report, progress: Progress) -> bytes:
    is_american = QLocale().territory() in (QLocale.Country.UnitedStates, QLocale.Country.Canada)
    size = QPageSize(QPageSize.PageSizeId.Letter if is_american else QPageSize.PageSizeId.A4)
    writer, buffer = pdf_writer(report.title, size)
    writer.setResolution(96)
    page = QSizeF(writer.width() - 2 * _MARGIN, writer.height() - 2 * _MARGIN)

    progress.report(None, "Laying out the pages")
    # The layout starts timers, which needs the event dispatcher that this gives a worker thread.
    QEventLoop()
    document, pictures = QTextDocument(), _Pictures(page)
    document.documentLayout().registerHandler(QTextFormat.ObjectTypes.ImageObject, pictures)
    document.documentLayout().setPaintDevice(writer)
    document.setDefaultFont(plain_font(12))
    document.setUseDesignMetrics(True)
    document.setDocumentMargin(0)
    document.setHtml(printable(report_html(report, pictures.add, on_paper=True)))
    document.setTextWidth(page.width())

    with QPainter(writer) as painter:
        painter.translate(_MARGIN, _MARGIN)
        for number, strips in enumerate(_pages(document, page.height())):
            progress.report(strips[-1][0] / document.size().height(), "Writing the pages")
            if number:
                writer.newPage()
            filled = 0.0
            for top, bottom in strips:
                painter.save()
                painter.translate(0, filled - top)
                # Short of the edges, or the neighbouring lines would be there as hidden text.
                document.drawContents(painter, QRectF(0, top + 1, page.width(), bottom - top - 1.1))
                painter.restore()
                filled += bottom - top
            _footer(painter, page, printable(f"{report.title} · {report.subtitle}"), number + 1)
    return bytes(buffer.data().data())


def _footer(painter: QPainter, page: QSizeF, text: str, number: int) -> None:
    box = QRectF(0, page.height() + 22, page.width(), 16)
    painter.setFont(plain_font(10))
    painter.setPen(QColor(LIGHT.muted))
    text = painter.fontMetrics().elidedText(
        text, Qt.TextElideMode.ElideRight, int(box.width()) - 60
    )
    painter.drawText(box, Qt.AlignmentFlag.AlignLeft, text)
    painter.drawText(box, Qt.AlignmentFlag.AlignRight, str(number))


def _pages(document: QTextDocument, height: float) -> Iterator[list[Strip]]:
    """Each page's part of the document, after the header of a table that goes on there."""
    end: tuple[float, list[Strip]] = (document.size().height(), [])
    start = last = (0.0, end[1])
    for cut in (*sorted(_cuts(document, height)), end):
        top, header = start
        if cut[0] - top + sum(b - a for a, b in header) > height and last[0] > top:
            yield [*header, (top, last[0])]
            start = last
        last = cut
    yield [*start[1], (start[0], end[0])]


def _cuts(document: QTextDocument, height: float) -> Iterator[tuple[float, list[Strip]]]:
    """Where a page may end, with the header to repeat on the next one."""
    layout, block = document.documentLayout(), document.begin()
    kept_until, level, header = 0.0, 0, list[Strip]()
    while (block := block.next()).isValid():
        box, cursor = layout.blockBoundingRect(block), QTextCursor(block)
        top, may_cut = box.top() - 1, bool(block.text())
        if table := cursor.currentTable():
            cell = table.cellAt(cursor)
            top -= cell.format().toTableCellFormat().topPadding()
            row, is_first = cell.row(), cell.column() == 0
            if is_first and row < 2:
                header = [(header[0][0] if row and header else top, top)]
                header *= table.format().headerRowCount()
            last = layout.blockBoundingRect(table.lastCursorPosition().block())
            first = layout.blockBoundingRect(table.firstCursorPosition().block())
            is_long = last.top() - first.top() > _SHORT_TABLE
            may_cut = is_first and (row == 0 or (is_long and row > 1))
        heading = block.blockFormat().headingLevel()
        if may_cut and (top > kept_until or 0 < heading <= level):
            yield top, header if table and row else []
        if heading:
            kept_until, level = top + _LEAD, heading
        if box.height() > height / 2:
            for line in map(block.layout().lineAt, range(2, block.layout().lineCount())):
                yield box.top() + line.y(), header if table else []
