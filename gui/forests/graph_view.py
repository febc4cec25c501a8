"""The ring of columns, with an arrow for each pair used beneath each other."""

from __future__ import annotations

import math

from PySide6.QtCore import QEvent, QLineF, QMargins, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QPolygonF,
)
from PySide6.QtWidgets import QMenu, QToolTip, QWidget

from engine.errors import UserError
from engine.models.forests.interactions import ColumnGraph, Link, write_graphml
from gui.theme import LIGHT, THEME, Colours
from gui.widgets.dialogs import choose_file_to_save, passing_menu
from gui.widgets.owner import main_window
from gui.widgets.painting import paint_dot, smooth_painter
from gui.widgets.pictures import add_picture_actions
from gui.widgets.text import tooltip

_NAME = "Columns used beneath each other"
_EXPORT_SIZE, _MARGIN = QSize(800, 580), 20
_SMALLEST, _LARGEST, _GAP = 4.0, 13.0, 6.0
# Weak links must look weak even where there is no stronger one.
_FULL_STRENGTH = 0.05
_NAME_SHARE = 0.19
_BEND, _FIGURES_SHOWN = 0.35, 5


def link_text(graph: ColumnGraph, link: Link) -> str:
    upper, lower = graph.names[link.upper], graph.names[link.lower]
    return (
        f"{upper} and {lower}: strength {link.strength:.1%}. {lower} is used beneath {upper} for"
        f" {graph.beneath[link.upper, link.lower]:.0%} of rows, and the reverse for"
        f" {graph.beneath[link.lower, link.upper]:.0%}."
    )


class _Ring:
    """Where everything lies at one size."""

    def __init__(self, graph: ColumnGraph, size: QSize, longest_name: float, line: int) -> None:
        self.graph, self.width = graph, size.width()
        self.centre = QPointF(size.width() / 2, size.height() / 2)
        tall = max(size.height() / 2 - _LARGEST - line - _GAP, 20)
        names = min(longest_name, size.width() * _NAME_SHARE) + _LARGEST + 2 * _GAP
        wide = min(size.width() / 2 - names, 1.25 * tall)
        # Turned so that the first column is at the top and the ring runs clockwise.
        self.outward = [QPointF(y, -x) for x, y in graph.places]
        self.points = [self.centre + QPointF(at.x() * wide, at.y() * tall) for at in self.outward]
        most = max(graph.importance, default=0) or 1
        self.radii = [
            _SMALLEST + (_LARGEST - _SMALLEST) * math.sqrt(share / most)
            for share in graph.importance
        ]

    def curve(self, link: Link) -> QPainterPath:
        start, end = self.points[link.upper], self.points[link.lower]
        middle = (start + end) / 2
        control = middle + (self.centre - middle) * _BEND

        def rim(at: int) -> QPointF:
            ray = QLineF(self.points[at], control)
            ray.setLength(self.radii[at] + 3)
            return ray.p2()

        path = QPainterPath(rim(link.upper))
        path.quadTo(control, rim(link.lower))
        return path

    def column_at(self, point: QPointF) -> int | None:
        near = (QLineF(point, each).length() <= _LARGEST + _GAP for each in self.points)
        return next((at for at, hit in enumerate(near) if hit), None)

    def link_at(self, point: QPointF) -> Link | None:
        def distance(link: Link) -> float:
            curve = self.curve(link)
            return min(QLineF(point, curve.pointAtPercent(at / 40)).length() for at in range(41))

        nearest = min(self.graph.links, key=distance, default=None)
        return nearest if nearest is not None and distance(nearest) <= 2 * _GAP else None


class GraphView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.graph: ColumnGraph | None = None
        self._hovered: int | None = None
        self.setAccessibleName(_NAME)
        self.setMouseTracking(True)

    def show_graph(self, graph: ColumnGraph | None) -> None:
        self.graph, self._hovered = graph, None
        links = [link_text(graph, link) for link in graph.links] if graph else []
        self.setAccessibleDescription(" ".join(links))
        self.update()

    def ring(self, size: QSize) -> _Ring:
        assert self.graph is not None
        metrics = self.fontMetrics()
        longest = max(map(metrics.horizontalAdvance, self.graph.names), default=0)
        return _Ring(self.graph, size, longest, metrics.height())

    def menu(self) -> QMenu:
        menu = passing_menu(self)
        add_picture_actions(menu, self, _NAME, _EXPORT_SIZE, self._paint_export)
        menu.addAction("Export as GraphML…", self._export_graphml)
        return menu

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.graph is not None:
            self.menu().popup(event.globalPos())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.graph is not None:
            self._hover(self.ring(self.size()).column_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), tooltip(self.tip_at(QPointF(event.pos()))), self)
            return True
        return super().event(event)

    def tip_at(self, point: QPointF) -> str:
        if (graph := self.graph) is None:
            return ""
        ring = self.ring(self.size())
        if (at := ring.column_at(point)) is not None:
            return f"{graph.names[at]}: {graph.importance[at]:.1%} of the fall in impurity"
        link = ring.link_at(point)
        return "" if link is None else link_text(graph, link)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.graph is not None:
            with smooth_painter(self) as painter:
                self._paint(painter, self.ring(self.size()), THEME.colours, self._hovered)

    def _hover(self, column: int | None) -> None:
        if column != self._hovered:
            self._hovered = column
            self.update()

    def _export_graphml(self) -> None:
        graph = self.graph
        path = choose_file_to_save(self, "Export the graph", _NAME, {".graphml": "GraphML"})
        if graph is not None and path is not None:
            try:
                write_graphml(graph, path)
            except UserError as error:
                main_window(self).show_error(error)

    def _paint_export(self, painter: QPainter, size: QSize) -> None:
        painter.setFont(self.font())
        if self.graph is not None:
            painter.translate(_MARGIN, _MARGIN)
            self._paint(painter, self.ring(size.shrunkBy(QMargins(*[_MARGIN] * 4))), LIGHT, None)

    def _paint(self, painter: QPainter, ring: _Ring, colours: Colours, only: int | None) -> None:
        links = ring.graph.links
        full = max([_FULL_STRENGTH, *(link.strength for link in links)])
        links = [link for link in links if only in (None, link.upper, link.lower)]
        for link in reversed(links):
            _paint_arrow(painter, ring.curve(link), link.strength / full, link.clear, colours)
        clear = [link for link in links if link.clear]
        taken: list[QRectF] = []
        for link in clear[:_FIGURES_SHOWN] if only is None else links:
            text = f"{link.strength:.{int(link.strength < 0.1)}%}"
            self._paint_figure(painter, ring.curve(link), text, colours, taken)
        linked = {at for link in clear for at in link[:2]}
        for at, point in enumerate(ring.points):
            ink = colours.accent if at in linked else colours.faint
            paint_dot(painter, point, ink, ring.radii[at])
            painter.setPen(QColor(colours.text if at in linked else colours.muted))
            self._paint_name(painter, ring, at)

    def _paint_figure(
        self,
        painter: QPainter,
        curve: QPainterPath,
        text: str,
        colours: Colours,
        taken: list[QRectF],
    ) -> None:
        """At the first place along the curve that no other figure has."""
        metrics = self.fontMetrics()
        box = QRectF(0, 0, metrics.horizontalAdvance(text) + 10, metrics.height())
        for share in (0.58, 0.72, 0.44, 0.3):
            box.moveCenter(curve.pointAtPercent(share))
            if not any(box.intersects(other) for other in taken):
                taken.append(box)
                painter.setPen(QColor(colours.border))
                painter.setBrush(QColor(colours.surface))
                painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
                painter.setPen(QColor(colours.text))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
                return

    def _paint_name(self, painter: QPainter, ring: _Ring, at: int) -> None:
        point, outward, reach = ring.points[at], ring.outward[at], ring.radii[at] + _GAP
        line, align = self.fontMetrics().height(), Qt.AlignmentFlag
        top = point.y() - line / 2
        if abs(outward.x()) < 0.1:
            box = QRectF(0, top + math.copysign(reach + line / 2, outward.y()), ring.width, line)
            side = align.AlignHCenter
        elif outward.x() > 0:
            box, side = QRectF(point.x() + reach, top, 0, line), align.AlignLeft
            box.setRight(ring.width - 2)
        else:
            box, side = QRectF(2, top, point.x() - reach - 2, line), align.AlignRight
        lines = self._lines(ring.graph.names[at], int(box.width()))
        box.adjust(0, -line, 0, line)
        painter.drawText(box, side | align.AlignVCenter, "\n".join(lines))

    def _lines(self, name: str, room: int) -> list[str]:
        """One line, or two of about equal length."""
        metrics, words = self.fontMetrics(), name.split()
        ways = [[" ".join(words[:at]), " ".join(words[at:])] for at in range(1, len(words))[:20]]
        lines = [" ".join(words)]
        if ways and metrics.horizontalAdvance(lines[0]) > room:
            lines = min(ways, key=lambda way: max(map(len, way)))
        return [metrics.elidedText(each, Qt.TextElideMode.ElideRight, room) for each in lines]


def _paint_arrow(
    painter: QPainter, curve: QPainterPath, weight: float, clear: bool, colours: Colours
) -> None:
    colour = QColor(colours.accent if clear else colours.border)
    width = 1 + 4.5 * weight if clear else 1.2
    head = 6 + 1.5 * width
    stop = curve.percentAtLength(max(curve.length() - head, 0))
    painter.setPen(QPen(colour, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
    painter.drawPolyline([curve.pointAtPercent(stop * at / 24) for at in range(25)])
    base, tip = curve.pointAtPercent(stop), curve.pointAtPercent(1)
    across = QPointF(base.y() - tip.y(), tip.x() - base.x()) * 0.48
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon(QPolygonF([tip, base + across, base - across]))
