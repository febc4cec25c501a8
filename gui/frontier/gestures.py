"""A frontier plot on which regions are clicked, borders dragged and splits drawn."""

from __future__ import annotations

from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import QApplication

from engine.frontier.edits import dragged_split, leaf_at, line_split, previewed
from engine.frontier.frontier import MOST_REGIONS, Frontier
from engine.frontier.regions import Border, Point, Region, nearest_border, tile
from engine.project.project import as_tree
from engine.trees.core.conditions import rule_conditions
from engine.trees.core.splits import Split
from engine.trees.core.tree import Tree
from engine.trees.core.wording import describe_split, rule_lines
from gui.frontier.plot import FrontierPlot
from gui.jobs import Jobs
from gui.rendering.surfaces import QtSurface
from gui.theme import THEME

_REACH = 5
_SHORTEST_LINE = 12
_MOST_LEVELS = 4


@dataclass
class _Gesture:
    """From a press to its release. With no border and no drawing it is a click or a pan."""

    frontier: Frontier
    tree: Tree
    pressed: QPointF
    border: Border | None
    drawing: bool
    latest: QPointF | None = None
    split: Split | None = None


class EditablePlot(FrontierPlot):
    node_clicked = Signal(int)
    # A node's id and its new test.
    border_moved = Signal(int, object)
    line_drawn = Signal(int, object)
    # What is under the pointer, or what the gesture would do. Empty for nothing.
    pointed = Signal(str)

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.editable = self.drawing = False
        self._selected_id: int | None = None
        self.outline: list[Region] = []
        self._hovered: Border | None = None
        self._gesture: _Gesture | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.drawn.connect(self._trace_selection)

    @property
    def tree(self) -> Tree | None:
        """The tree in the picture."""
        return as_tree(self.picture.inputs.frontier.model) if self.picture else None

    @property
    def gesture_text(self) -> str:
        """The test that releasing the button would make."""
        gesture = self._gesture
        if gesture is None or gesture.split is None:
            return ""
        return describe_split(gesture.split, gesture.tree.schema, _MOST_LEVELS)

    def select(self, node_id: int | None) -> None:
        self._selected_id = node_id
        self._trace_selection()

    def paint_chart(self, surface: QtSurface) -> None:
        super().paint_chart(surface)
        if self.picture is None:
            return
        outline, pixels = QPainterPath(), self.frame.pixels
        for region in self.outline:
            outline.addPolygon(QPolygonF([QPointF(*at) for at in pixels(region.corners)]))
            outline.closeSubpath()
        pen = QPen(QColor(THEME.colours.text), 2.2, j=Qt.PenJoinStyle.MiterJoin)
        surface.painter.strokePath(outline.simplified() if len(self.outline) < 50 else outline, pen)
        gesture, tiling, lines = self._gesture, self.picture.backdrop.tiling, []
        if self._hovered is not None and tiling is not None:
            lines = [pixels(each.ends) for each in tiling.borders if each[:2] == self._hovered[:2]]
        if gesture is not None and gesture.drawing and gesture.latest is not None:
            lines.append([(at.x(), at.y()) for at in (gesture.pressed, gesture.latest)])
        surface.lines(lines, THEME.colours.accent, 3)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at, tree = event.position(), self.tree
        usable = event.button() == Qt.MouseButton.LeftButton and QRectF(*self.frame.area).contains(
            at
        )
        if usable and tree is not None and self.picture is not None:
            shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            drawing = self.editable and (self.drawing or shift)
            border = self._hovered = None if drawing else self._border_near(at)
            self._gesture = _Gesture(self.picture.inputs.frontier, tree, at, border, drawing)
            if drawing or border is not None:
                return
        if event.button() != Qt.MouseButton.RightButton:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at, gesture = event.position(), self._gesture
        if gesture is None:
            self._hover(at)
        elif (
            gesture.latest is not None
            or (at - gesture.pressed).manhattanLength() >= QApplication.startDragDistance() / 3
        ):
            gesture.latest = at
            self._follow(gesture, at)
        if gesture is None or not (gesture.drawing or gesture.border):
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gesture, self._gesture = self._gesture, None
        if gesture is None or not (gesture.drawing or gesture.border):
            super().mouseReleaseEvent(event)
        if gesture is None:
            return
        tree, border = gesture.tree, gesture.border
        middle = self._place((gesture.pressed + (gesture.latest or gesture.pressed)) / 2)
        if border is None:
            node_id = leaf_at(tree, gesture.frontier.plane, middle)
        else:
            node_id = int(tree.structure.ids[border.node])
        if gesture.latest is None:
            self.node_clicked.emit(node_id)
        elif gesture.split is not None and gesture.drawing:
            self.line_drawn.emit(node_id, gesture.split)
        elif border is not None and gesture.split != tree.structure.split(border.node):
            self.border_moved.emit(node_id, gesture.split)
        self._hovered = None
        self.pointed.emit("")
        self.viewport().update()

    def leaveEvent(self, event: object) -> None:
        super().leaveEvent(event)
        if self._gesture is None:
            self._hover(QPointF(-1, -1))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys, (x, y) = Qt.Key, self.view_box
        pans = {keys.Key_Left: (-1, 0), keys.Key_Right: (1, 0), keys.Key_Up: (0, 1)}
        pans[keys.Key_Down] = (0, -1)
        zooms = {keys.Key_Plus: 0.7, keys.Key_Equal: 0.7, keys.Key_Minus: 1 / 0.7}
        key = keys(event.key())
        if key == keys.Key_Escape and self._gesture is not None:
            self.show_frontier(self._gesture.frontier)
            self._gesture = None
            self._hover(QPointF(-1, -1))
            self.viewport().update()
        elif key in pans:
            self.box.translateBy(x=pans[key][0] * x.length / 8, y=pans[key][1] * y.length / 8)
        elif key in zooms:
            self.box.scaleBy((zooms[key], zooms[key]))
        elif key == keys.Key_Home:
            self.show_all()
        else:
            event.ignore()

    @property
    def _pixel(self) -> Point:
        box, area = self.view_box, self.frame.area
        return box.x.length / area.width, box.y.length / area.height

    def _place(self, at: QPointF) -> Point:
        return self.frame.place(at.x(), at.y())

    def _border_near(self, at: QPointF) -> Border | None:
        tiling = self.picture.backdrop.tiling if self.picture else None
        if tiling is None or not self.editable:
            return None
        return nearest_border(tiling.borders, self._place(at), self._pixel, _REACH)

    def _hover(self, at: QPointF) -> None:
        tree, inside = self.tree, QRectF(*self.frame.area).contains(at)
        border = self._border_near(at) if inside and not self.drawing else None
        if border is not self._hovered:
            self._hovered = border
            self.viewport().update()
        shapes, text = Qt.CursorShape, ""
        shape = shapes.CrossCursor if inside and self.drawing else shapes.ArrowCursor
        if tree is not None and border is not None:
            wide, high = (abs(a * b) for a, b in zip(border.normal, self._pixel, strict=True))
            shape = shapes.SplitHCursor if wide > high else shapes.SplitVCursor
            if (split := tree.structure.split(border.node)) is not None:
                above = rule_conditions(tree.structure, border.node, tree.schema)
                said = describe_split(split, tree.schema, _MOST_LEVELS, above)
                text = f"Node {tree.structure.ids[border.node]}: {said}. Drag to move it."
        elif tree is not None and self.picture is not None and inside:
            leaf_id = leaf_at(tree, self.picture.inputs.frontier.plane, self._place(at))
            node = tree.structure.find(leaf_id) or 0
            rule = ", ".join(rule_lines(tree.structure, node, tree.schema, _MOST_LEVELS))
            text = f"Node {leaf_id}: {rule or 'all rows'}"
        self.viewport().setCursor(shape)
        self.pointed.emit(text)

    def _follow(self, gesture: _Gesture, at: QPointF) -> None:
        tree, plane, to = gesture.tree, gesture.frontier.plane, self._place(at)
        if gesture.border is not None:
            split = dragged_split(tree, plane, gesture.border, to, self._pixel)
            if split != gesture.split:
                moved = previewed(tree, gesture.border.node, split)
                self.show_frontier(replace(gesture.frontier, model=moved))
            gesture.split = split
        elif gesture.drawing:
            long = (at - gesture.pressed).manhattanLength() >= _SHORTEST_LINE
            start = self._place(gesture.pressed)
            gesture.split = line_split(plane, start, to, self._pixel) if long else None
            self.viewport().update()
        self.pointed.emit(self.gesture_text)

    def _trace_selection(self) -> None:
        tree, self.outline = self.tree, []
        node = tree.structure.find(self._selected_id or 0) if tree else None
        # The root gets none: it would only frame the plot.
        if tree is not None and self.picture is not None and node:
            inputs = self.picture.inputs
            found = tile(tree.structure, inputs.frontier.plane, inputs.box, MOST_REGIONS, node)
            self.outline = found.regions if found else []
        self.viewport().update()
