"""Crude and adjusted effects side by side, with a forest plot in the same rows."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFontMetricsF,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QMenu

from engine.regression_analysis.forest_plot import Forest, Line, Whisker
from gui.theme import LIGHT, THEME, Colours
from gui.widgets.dialogs import passing_menu
from gui.widgets.painting import LEFT, RIGHT, demibold, fill_rounded
from gui.widgets.pictures import add_picture_actions
from gui.widgets.tables import copy_cells

_PAD, _INDENT, _NARROWEST_PLOT, _EXPORT_WIDTH = 8, 14, 170, 920
_MOST_EXPORTED = 500


def _ink(colours: Colours, adjusted: bool) -> str:
    return colours.accent if adjusted else colours.muted if colours.dark else colours.faint


@dataclass(frozen=True)
class _Columns:
    """The right edges of the label and of each figure, then the plot's two ends."""

    label: float
    figures: list[float]
    start: float
    end: float

    def x(self, place: float) -> float:
        return self.start + min(max(place, 0), 1) * (self.end - self.start)


class ForestView(QAbstractScrollArea):
    line_chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Forest plot")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.forest = Forest([], [], 0.5, "", False)
        self.current = 0
        self._widths: list[float] = []
        self._bold = demibold(self.font())
        self._row = self.fontMetrics().height() + 10

    @property
    def line(self) -> Line | None:
        return self.forest.lines[self.current] if self.forest.lines else None

    def show_forest(self, forest: Forest) -> None:
        before, self.forest = self.line, forest
        advance = QFontMetricsF(self._bold).horizontalAdvance
        texts = [self._titles()]
        texts += self._cells()
        self._widths = [
            max(map(advance, sorted(column, key=len)[-8:])) + 2 * _PAD
            for column in zip(*texts, strict=True)
        ]
        told = [at for at, line in enumerate(forest.lines) if line.sentence]
        same = [at for at in told if before and forest.lines[at].label == before.label]
        self._fit_scroll_bar()
        self.choose(self.current if self.current in same else next(iter(same or told), 0))

    def choose(self, at: int) -> None:
        self.current = min(max(at, 0), max(len(self.forest.lines) - 1, 0))
        bar = self.verticalScrollBar()
        bar.setValue(min(max(bar.value(), self.current - self._visible_rows() + 1), self.current))
        self.setAccessibleDescription(self.line.sentence if self.line else "")
        self.viewport().update()
        self.line_chosen.emit()

    def menu(self) -> QMenu:
        menu = passing_menu(self)
        menu.addAction("Copy the table", self.copy)
        if len(self.forest.lines) <= _MOST_EXPORTED:
            size = QSize(_EXPORT_WIDTH, (len(self.forest.lines) + 2) * self._row + 2 * _PAD)
            add_picture_actions(menu, self, "Forest plot", size, self._paint_export)
        return menu

    def copy(self) -> None:
        copy_cells([self._titles(), *self._cells()])

    def _cells(self) -> list[list[str]]:
        return [[line.full_label, *self.forest.figures(line)] for line in self.forest.lines]

    def _titles(self) -> list[str]:
        return [self.forest.measure, *self.forest.titles]

    def _visible_rows(self) -> int:
        return max(self.viewport().height() // self._row - 2, 1)

    def _fit_scroll_bar(self) -> None:
        bar = self.verticalScrollBar()
        bar.setRange(0, max(len(self.forest.lines) - self._visible_rows(), 0))
        bar.setPageStep(self._visible_rows())

    def _columns(self, width: float) -> _Columns:
        room = width - sum(self._widths[1:]) - _NARROWEST_PLOT
        edge = label = max(min(self._widths[0] + _INDENT, room), 90)
        figures = [edge := edge + each for each in self._widths[1:]]
        return _Columns(label, figures, edge + 14, max(width - 18, edge + 60))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.forest.lines:
            first = self.verticalScrollBar().value()
            shown = range(first, min(first + self._visible_rows(), len(self.forest.lines)))
            with QPainter(self.viewport()) as painter:
                painter.fillRect(self.viewport().rect(), QColor(THEME.colours.surface))
                self._paint(painter, self.viewport().width(), shown, THEME.colours, self.current)

    def _paint_export(self, painter: QPainter, size: QSize) -> None:
        painter.translate(0, _PAD)
        self._paint(painter, size.width(), range(len(self.forest.lines)), LIGHT, None)

    def _paint(
        self, painter: QPainter, width: int, shown: range, colours: Colours, chosen: int | None
    ) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        columns, row = self._columns(width), self._row
        bottom = (len(shown) + 1) * row
        if chosen is not None and chosen in shown:
            box = QRectF(0, (chosen - shown.start + 1) * row, width, row)
            fill_rounded(painter, box, colours.accent_soft, 4)
        for place, text in self.forest.ticks:
            x, null = round(columns.x(place)) + 0.5, abs(place - self.forest.no_effect) < 1e-9
            painter.setPen(
                QPen(QColor(colours.faint if null else colours.border), 1 if null else 0.5)
            )
            painter.drawLine(QPointF(x, row), QPointF(x, bottom + 3))
            box = QRectF(x - 40, bottom, 80, row)
            self._text(painter, box, text, colours.muted, Qt.AlignmentFlag.AlignCenter)
        painter.setPen(QColor(colours.border))
        for y in (row - 0.5, bottom + 0.5):
            painter.drawLine(QPointF(0, y), QPointF(width, y))
        self._paint_header(painter, columns, colours)
        for top, at in enumerate(shown, 1):
            self._paint_line(painter, columns, top * row, self.forest.lines[at], colours)

    def _paint_header(self, painter: QPainter, columns: _Columns, colours: Colours) -> None:
        titles, row = self._titles(), self._row
        box = QRectF(_PAD, 0, columns.figures[0] - _PAD - 60, row)
        self._text(painter, box, titles[0], colours.muted, LEFT)
        for edge, title in zip(columns.figures, titles[1:], strict=True):
            self._text(painter, QRectF(edge - 100 - _PAD, 0, 100, row), title, colours.muted, RIGHT)
        if self.forest.has_crude:
            x = columns.start + 4
            for name, adjusted in (("adjusted", True), ("crude", False)):
                self._dot(painter, QPointF(x, row / 2), adjusted, colours)
                self._text(painter, QRectF(x + 9, 0, 80, row), name, colours.muted, LEFT)
                x += self.fontMetrics().horizontalAdvance(name) + 26

    def _paint_line(
        self, painter: QPainter, columns: _Columns, top: int, line: Line, colours: Colours
    ) -> None:
        left = _PAD + _INDENT * (line.style == "level")
        right = columns.label if line.style in ("term", "level") else columns.figures[-2]
        box, heads = QRectF(left, top, right - left, self._row), line.style == "class"
        # The aside says what the effect is per or against, so the name gives way to it.
        aside = self.fontMetrics().horizontalAdvance(line.aside) + 8 if line.aside else 0
        named = box.adjusted(0, 0, -min(aside, box.width() / 2), 0)
        used = self._text(painter, named, line.label, colours.text, LEFT, heads)
        if line.aside:
            self._text(painter, box.adjusted(used + 6, 0, 0, 0), line.aside, colours.muted, LEFT)
        lacking = line.whisker is None and bool(line.adjusted)
        inks = [colours.muted] * self.forest.has_crude
        inks += [colours.warning if lacking else colours.text]
        inks += [colours.text if line.significant else colours.muted]
        start = columns.label
        for edge, text, ink in zip(columns.figures, self.forest.figures(line), inks, strict=True):
            box = QRectF(start, top, edge - start - _PAD, self._row)
            self._text(painter, box, text, ink, RIGHT, line.significant and ink == colours.text)
            start = edge
        middle, paired = top + self._row / 2, line.crude_whisker is not None
        self._whisker(painter, columns, line.crude_whisker, middle + 5, False, colours)
        self._whisker(painter, columns, line.whisker, middle - 3 * paired, True, colours)

    def _text(
        self,
        painter: QPainter,
        box: QRectF,
        text: str,
        ink: str,
        alignment: Qt.AlignmentFlag,
        bold: bool = False,
    ) -> float:
        """Returns the width that it took."""
        font = self._bold if bold else self.font()
        metrics = QFontMetricsF(font)
        short = metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, box.width())
        painter.setFont(font)
        painter.setPen(QColor(ink))
        painter.drawText(box, alignment, short)
        return metrics.horizontalAdvance(short)

    def _whisker(
        self,
        painter: QPainter,
        columns: _Columns,
        whisker: Whisker | None,
        y: float,
        adjusted: bool,
        colours: Colours,
    ) -> None:
        if whisker is None:
            return
        colour = QColor(_ink(colours, adjusted))
        painter.setPen(QPen(colour, 2 if adjusted else 1.2, c=Qt.PenCapStyle.RoundCap))
        painter.drawLine(QPointF(columns.x(whisker.low), y), QPointF(columns.x(whisker.high), y))
        for end in (whisker.low, whisker.high):
            if not 0 <= end <= 1:
                tip, back = QPointF(columns.x(end), y), 4 if end < 0 else -4
                painter.drawPolyline([tip + QPointF(back, -3), tip, tip + QPointF(back, 3)])
        if 0 <= whisker.middle <= 1:
            self._dot(painter, QPointF(columns.x(whisker.middle), y), adjusted, colours)

    @staticmethod
    def _dot(painter: QPainter, centre: QPointF, adjusted: bool, colours: Colours) -> None:
        painter.setPen(QPen(QColor(_ink(colours, adjusted)), 1.2))
        painter.setBrush(QColor(colours.accent if adjusted else colours.surface))
        radius = 3.6 if adjusted else 2.6
        painter.drawEllipse(centre, radius, radius)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_scroll_bar()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = int(event.position().y()) // self._row - 1
        if 0 <= place < min(self._visible_rows(), len(self.forest.lines)):
            self.choose(self.verticalScrollBar().value() + place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
        if event.key() in steps:
            self.choose(self.current + steps[event.key()])
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.forest.lines:
            self.menu().popup(event.globalPos())
