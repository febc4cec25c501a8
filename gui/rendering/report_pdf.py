"""A report as a PDF with real text and vector drawings. Any thread will do."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from PySide6.QtCore import QBuffer, QLocale, QMarginsF, QRectF
from PySide6.QtGui import QPageLayout, QPageSize, QPainter, QPdfWriter

from engine.progress import Progress
from engine.report.blocks import Block, Facts, Figure, Grid, Paragraph, Report, Tile
from gui.rendering.fonts import printable
from gui.rendering.paper import Paper, Style
from gui.theme import LIGHT

_BODY, _MUTED, _CELL = Style(12), Style(11, LIGHT.muted), Style(11)
_HEADER, _SECTION = Style(10, LIGHT.muted, bold=True), Style(18, bold=True)
_TONES = {"plain": _BODY, "muted": _MUTED, "heading": Style(13, bold=True)}
_GUTTER, _PADDING = 12, 3.5
_PICTURE_SCALE = 0.85
_SHORT_TABLE = 15
# What a section's title and a caption take of a page.
_AROUND_A_FIGURE = 130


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
    with QPainter(writer) as painter:
        paper = Paper(writer, painter, f"{report.title} · {report.subtitle}")
        _cover(paper, report)
        for number, section in enumerate(report.sections, 1):
            progress.report(number / len(report.sections), "Laying out the pages")
            _section_title(paper, number, section.title, section.blocks)
            for block, following in zip_longest(section.blocks, section.blocks[1:]):
                progress.check()
                if isinstance(block, Paragraph) and block.tone == "heading":
                    paper.y += 8
                    paper.need(24 + _kept_together(paper, following))
                _block(paper, block)
    return bytes(buffer.data().data())


def _cover(paper: Paper, report: Report) -> None:
    paper.fill(QRectF(0, 0, 44, 4), LIGHT.accent)
    paper.y = 14
    paper.flow(report.title, Style(27, bold=True))
    paper.flow(report.subtitle, Style(12, LIGHT.muted))
    paper.y += 16
    _tiles(paper, report.tiles)
    for caution in report.cautions:
        _caution(paper, caution)


def _tiles(paper: Paper, tiles: Sequence[Tile]) -> None:
    width, small = (paper.width + 10) / len(tiles) - 10, Style(10, LIGHT.muted)
    remarks = [small.lines(tile.remark, width - 22) for tile in tiles]
    height = 64 + small.line * max(map(len, remarks))
    for at, (tile, lines) in enumerate(zip(tiles, remarks, strict=True)):
        x, y = at * (width + 10), paper.y
        paper.fill(QRectF(x, y, width, height), "#f4f6f9", 6)
        paper.write(tile.title, x + 12, y + 9, _MUTED)
        size = min(22, int(22 * (width - 24) / Style(22, bold=True).width(tile.figure)))
        paper.write(tile.figure, x + 12, y + 24, Style(size, bold=True))
        for row, line in enumerate(lines):
            paper.write(line, x + 12, y + 55 + row * small.line, small)
    paper.y += height + 6


def _kept_together(paper: Paper, block: Block | None) -> float:
    """How much of a block must stand on the page of its heading: all of a short table."""
    if isinstance(block, Figure):
        return _figure_size(paper, block)[1]
    if isinstance(block, Grid) and len(block.rows) <= _SHORT_TABLE:
        return (len(block.rows) + 1.5) * (_CELL.line + 2 * _PADDING)
    return 20 * len(block.pairs) if isinstance(block, Facts) else 80


def _section_title(paper: Paper, number: int, title: str, blocks: list[Block]) -> None:
    # It stays with its first table or figure, if only a few lines come between.
    lead = next((at for at, each in enumerate(blocks[:4]) if not isinstance(each, Paragraph)), 0)
    paper.y += 22
    paper.need(40 + 32 * lead + _kept_together(paper, blocks[lead]))
    paper.write(str(number), 0, paper.y, _SECTION._replace(colour=LIGHT.accent))
    paper.write(title, _SECTION.width(str(number)) + 8, paper.y, _SECTION)
    paper.y += _SECTION.line + 3
    paper.rule(paper.width, LIGHT.border)
    paper.y += 9


def _block(paper: Paper, block: Block) -> None:
    if isinstance(block, Grid):
        _Table(paper, block).paint()
    elif isinstance(block, Facts):
        _facts(paper, block)
    elif isinstance(block, Figure):
        if not block.is_extra:
            _figure(paper, block)
    else:
        _paragraph(paper, block)


def _paragraph(paper: Paper, paragraph: Paragraph) -> None:
    if paragraph.tone == "caution":
        _caution(paper, paragraph.text)
        return
    paper.flow(paragraph.text, _TONES[paragraph.tone])
    paper.y += 4


def _caution(paper: Paper, text: str) -> None:
    lines = _BODY.lines(text, paper.width - 24)
    height = len(lines) * _BODY.line + 12
    paper.y += 3
    paper.need(height)
    paper.fill(QRectF(0, paper.y, paper.width, height), LIGHT.warning_soft)
    paper.fill(QRectF(0, paper.y, 3, height), LIGHT.warning)
    for row, line in enumerate(lines):
        paper.write(line, 13, paper.y + 6 + row * _BODY.line, _BODY)
    paper.y += height + 5


def _facts(paper: Paper, facts: Facts) -> None:
    names = _BODY._replace(colour=LIGHT.muted)
    left = max(150, *(names.width(name) + _GUTTER for name, _ in facts.pairs))
    for name, text in facts.pairs:
        for row, line in enumerate(_BODY.lines(text, paper.width - left)):
            paper.need(_BODY.line)
            paper.write("" if row else name, 0, paper.y, names)
            paper.write(line, left, paper.y, _BODY)
            paper.y += _BODY.line
        paper.y += 1.5
    paper.y += 8


def _figure_size(paper: Paper, figure: Figure) -> tuple[float, float]:
    """Its scale, and its height with the caption."""
    picture = figure.picture
    tallest = paper.height - _AROUND_A_FIGURE
    scale = min(_PICTURE_SCALE, paper.width / picture.width, tallest / picture.height)
    caption = len(_MUTED.lines(figure.caption, paper.width)) * _MUTED.line
    return scale, picture.height * scale + 10 + min(caption, 3 * _MUTED.line)


def _figure(paper: Paper, figure: Figure) -> None:
    picture, (scale, height) = figure.picture, _figure_size(paper, figure)
    paper.need(height)
    paper.draw(picture, (paper.width - picture.width * scale) / 2, paper.y + 4, scale)
    paper.y += picture.height * scale + 10
    if figure.caption:
        paper.flow(figure.caption, _MUTED, anchor=0.5)
    paper.y += 6


class _Table:
    """Its header is repeated on each page, and only a row taller than half a page is split."""

    def __init__(self, paper: Paper, grid: Grid) -> None:
        self._paper, self._grid = paper, grid
        self._picture_width = grid.pictures[0].width * _PICTURE_SCALE if grid.pictures else 0
        self._widths = self._column_widths()
        self._width = sum(self._widths) + _GUTTER * (len(self._widths) - 1)
        self._width += self._picture_width and self._picture_width + _GUTTER

    def _column_widths(self) -> list[float]:
        grid = self._grid
        gutters = _GUTTER * (len(grid.header) - 1 + bool(grid.pictures))
        room = self._paper.width - self._picture_width - gutters
        cells = [max(_CELL.width(row[at]) for row in grid.rows) for at in range(len(grid.header))]
        pairs = list(zip(cells, grid.header, strict=True))
        wanted = [max(cell, _HEADER.width(title)) for cell, title in pairs]
        if sum(wanted) <= room:
            whole = room if len(wanted) > 3 else max(sum(wanted), min(room, room / 2 + 30))
            return [width + (whole - sum(wanted)) / len(wanted) for width in wanted]
        wanted = [max(cell, *map(_HEADER.width, ["", *title.split()])) for cell, title in pairs]
        # The widest columns give way, down to a common width.
        limit = room
        for count, width in enumerate(sorted(wanted)):
            limit = (room - sum(sorted(wanted)[:count])) / (len(wanted) - count)
            if width > limit:
                return [min(each, limit) for each in wanted]
        return [width * room / sum(wanted) for width in wanted]

    def _wrapped(self, cells: Sequence[str], style: Style) -> list[list[str]]:
        return [style.lines(cell, width) for cell, width in zip(cells, self._widths, strict=True)]

    def _line(self, cells: list[list[str]], number: int, style: Style) -> None:
        x = 0.0
        for lines, width, right in zip(cells, self._widths, self._grid.numeric, strict=True):
            if number < len(lines):
                self._paper.write(lines[number], x + width * right, self._paper.y, style, right)
            x += width + _GUTTER
        self._paper.y += style.line

    def _header(self) -> None:
        cells = [lines[:6] for lines in self._wrapped(self._grid.header, _HEADER)]
        count = max(map(len, cells))
        cells = [[""] * (count - len(lines)) + lines for lines in cells]
        for number in range(count):
            self._line(cells, number, _HEADER)
        self._paper.y += _PADDING
        self._paper.rule(self._width, LIGHT.faint)

    def paint(self) -> None:
        paper = self._paper
        paper.need(70)
        self._header()
        paper.continuing = self._header
        for at, row in enumerate(self._grid.rows):
            cells = self._wrapped(row, _CELL)
            count = max(map(len, cells))
            height = count * _CELL.line + 2 * _PADDING
            paper.need(height if height < paper.height / 2 else 3 * _CELL.line)
            paper.y += _PADDING
            if self._grid.pictures:
                picture = self._grid.pictures[at]
                top = paper.y + (_CELL.line - picture.height * _PICTURE_SCALE) / 2
                paper.draw(picture, self._width - self._picture_width, top, _PICTURE_SCALE)
            for number in range(count):
                paper.need(_CELL.line)
                self._line(cells, number, _CELL)
            paper.y += _PADDING
            paper.rule(self._width, "#e6e9ed")
        paper.continuing = None
        paper.y += 10
