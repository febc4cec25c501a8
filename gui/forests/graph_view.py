"""The ring of columns, with an arrow for each pair used beneath each other."""

from __future__ import annotations

import math
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QMouseEvent, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QMenu, QToolTip, QWidget

from engine.errors import UserError
from engine.models.forests.interactions import ColumnGraph, Link, write_graphml
from gui.rendering.figures import Figure
from gui.rendering.fonts import Fonts, Style
from gui.rendering.surfaces import Box, Surface, write
from gui.theme import THEME, Colours
from gui.widgets.dialogs import choose_file_to_save, passing_menu
from gui.widgets.figures import add_figure_actions, area_of, surface_on, widget_fonts
from gui.widgets.owner import main_window
from gui.widgets.text import tooltip

_NAME = "Columns used beneath each other"
_LINE = Style.LABEL.height + 1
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

    def __init__(self, graph: ColumnGraph, area: Box, fonts: Fonts) -> None:
        self.graph, self.area, self.centre = graph, area, QPointF(*area.centre)
        longest = max((fonts.width(name, Style.LABEL) for name in graph.names), default=0)
        tall = max(area.height / 2 - _LARGEST - _LINE - _GAP, 20)
        names = min(longest, area.width * _NAME_SHARE) + _LARGEST + 2 * _GAP
        wide = min(area.width / 2 - names, 1.25 * tall)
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

    def ring(self) -> _Ring:
        assert self.graph is not None
        return _Ring(self.graph, area_of(self), widget_fonts())

    def menu(self) -> QMenu:
        menu = passing_menu(self)
        assert self.graph is not None
        add_figure_actions(menu, self, _NAME, GraphFigure(self.graph, size=(800, 580)))
        menu.addAction("Export as GraphML…", self._export_graphml)
        return menu

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.graph is not None:
            self.menu().popup(event.globalPos())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.graph is not None:
            self._hover(self.ring().column_at(event.position()))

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
        ring = self.ring()
        if (at := ring.column_at(point)) is not None:
            return f"{graph.names[at]}: {graph.importance[at]:.1%} of the fall in impurity"
        link = ring.link_at(point)
        return "" if link is None else link_text(graph, link)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.graph is not None:
            with surface_on(self) as surface:
                figure = GraphFigure(self.graph, self._hovered)
                figure.draw_body(surface, area_of(self), THEME.colours)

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


@dataclass(frozen=True, eq=False)
class GraphFigure(Figure):
    graph: ColumnGraph
    # A column whose links alone are drawn.
    only: int | None = None

    def draw_body(self, surface: Surface, area: Box, colours: Colours) -> None:
        ring, links = _Ring(self.graph, area, surface.fonts), self.graph.links
        full = max([_FULL_STRENGTH, *(link.strength for link in links)])
        links = [link for link in links if self.only in (None, link.upper, link.lower)]
        for link in reversed(links):
            _draw_arrow(surface, ring.curve(link), link.strength / full, link.clear, colours)
        clear = [link for link in links if link.clear]
        taken: list[QRectF] = []
        for link in clear[:_FIGURES_SHOWN] if self.only is None else links:
            text = f"{link.strength:.{int(link.strength < 0.1)}%}"
            _draw_strength(surface, ring.curve(link), text, colours, taken)
        linked = {at for link in clear for at in link[:2]}
        for at, point in enumerate(ring.points):
            ink = colours.accent if at in linked else colours.faint
            surface.dots([(point.x(), point.y())], 2 * ring.radii[at], ink)
            _draw_name(surface, ring, at, colours.text if at in linked else colours.muted)


def _draw_strength(
    surface: Surface, curve: QPainterPath, text: str, colours: Colours, taken: list[QRectF]
) -> None:
    """At the first place along the curve that no other has taken."""
    place = QRectF(0, 0, surface.fonts.width(text, Style.LABEL) + 10, _LINE)
    for share in (0.58, 0.72, 0.44, 0.3):
        place.moveCenter(curve.pointAtPercent(share))
        if not any(place.intersects(other) for other in taken):
            taken.append(place)
            box = Box(place.x(), place.y(), place.width(), _LINE)
            surface.box(box, _LINE / 2, colours.surface, colours.border)
            write(surface, box.centre, text, Style.LABEL, colours.text, anchor=0.5)
            return


def _draw_name(surface: Surface, ring: _Ring, at: int, colour: str) -> None:
    """On one line, or two."""
    x, y, area = ring.points[at].x(), ring.points[at].y(), ring.area
    outward, reach = ring.outward[at], ring.radii[at] + _GAP
    if abs(outward.x()) < 0.1:
        y, room, anchor = y + math.copysign(reach + _LINE / 2, outward.y()), area.width, 0.5
    elif outward.x() > 0:
        x, room, anchor = x + reach, area.x + area.width - x - reach - 2, 0
    else:
        x, room, anchor = x - reach, x - reach - area.x - 2, 1
    first, *rest = surface.fonts.wrapped(ring.graph.names[at], Style.LABEL, room).lines
    for line, down in ((first, -0.5 if rest else 0), ("".join(rest), 0.5)):
        write(surface, (x, y + down * _LINE), line.rstrip(), Style.LABEL, colour, room, anchor)


def _draw_arrow(
    surface: Surface, curve: QPainterPath, weight: float, clear: bool, colours: Colours
) -> None:
    colour, width = (colours.accent, 1 + 4.5 * weight) if clear else (colours.border, 1.2)
    stop = curve.percentAtLength(max(curve.length() - 6 - 1.5 * width, 0))
    shaft = [curve.pointAtPercent(stop * at / 24) for at in range(25)]
    base, tip = shaft[-1], curve.pointAtPercent(1)
    across = QPointF(base.y() - tip.y(), tip.x() - base.x()) * 0.48
    surface.lines([[(at.x(), at.y()) for at in shaft]], colour, width)
    surface.polygon([(at.x(), at.y()) for at in (tip, base + across, base - across)], colour)
