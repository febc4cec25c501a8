"""The widget that shows a diagram and turns the mouse and the keys into requests."""

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from gui.canvas.camera import FAR, Camera
from gui.canvas.overview import Overview
from gui.canvas.scene import Highlights, draw_scene
from gui.canvas.settings import ZOOM_STEP
from gui.rendering.diagram import Diagram
from gui.rendering.painter import tag_of
from gui.rendering.palette import Palette
from gui.rendering.surfaces import Point
from gui.theme import THEME
from gui.widgets.text import tooltip

_KEY_PAN = 80
_ADDING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
_ARROWS = {
    Qt.Key.Key_Left.value: (-1, 0),
    Qt.Key.Key_Right.value: (1, 0),
    Qt.Key.Key_Up.value: (0, -1),
    Qt.Key.Key_Down.value: (0, 1),
}


class TreeView(QWidget):
    """The widget that shows a diagram. Its signals carry node indices."""

    picked = Signal(int)
    # Clicked with Ctrl or Shift, to join or leave the selection.
    toggled = Signal(int)
    activated = Signal(int)
    fold_toggled = Signal(int)
    # (a point of the screen, whether it is for a node)
    menu_wanted = Signal(QPoint, bool)
    escaped = Signal()
    # By the user.
    moved = Signal()
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("tree_view")
        self.setAccessibleName("Tree diagram")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.diagram: Diagram | None = None
        self.camera, self.highlights = Camera(), Highlights()
        self.diagram_palette = Palette(THEME.colours, 0)
        self.wants_overview = True
        self.overview = Overview(self.camera, self)
        self.overview.hide()
        self.overview.pointed.connect(self._look_at)
        self._pressed: QPointF | None = None
        self._dragging = False

    def show_diagram(self, diagram: Diagram) -> None:
        self.diagram, self.camera.bounds = diagram, diagram.bounds
        self.highlights = Highlights()
        self.diagram_palette = Palette(THEME.colours, len(diagram.drafts.cards.content.scale.names))
        self.overview.show_diagram(diagram, self.diagram_palette)

    def clear(self) -> None:
        self.diagram, self.highlights = None, Highlights()

    def redraw(self, by_hand: bool = False) -> None:
        """Repaint. The overview map keeps its corner while the view is moved by hand."""
        camera, was_hidden = self.camera, self.overview.isHidden()
        whole = camera.area.grown(1 / min(camera.scales)).holds(camera.bounds)
        self.overview.setVisible(self.wants_overview and not whole)
        if not self.overview.isHidden() and (was_hidden or not by_hand):
            self.overview.move_to_clearest_corner(self.highlights.selected)
        self.update()

    def card_rect(self, at: int) -> QRectF:
        """Where the card at a place in the diagram is in this widget."""
        assert self.diagram is not None
        return QRectF(*self.camera.to_screen(self.diagram.card_box(at)))

    def zoom_by(self, factor: float, about: Point | None = None) -> None:
        """By default about the selected node if that is in sight, and else the middle."""
        if about is None:
            at, whole = self.highlights.selected, QRectF(self.rect())
            middle = whole.center() if at is None else self.card_rect(at).center()
            middle = middle if whole.contains(middle) else whole.center()
            about = middle.x(), middle.y()
        self.camera.zoom_to(self.camera.zoom * factor, about)
        self._moved()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(THEME.colours.surface))
            if self.diagram is not None:
                draw_scene(
                    painter, self.diagram, self.camera, self.diagram_palette, self.highlights
                )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.camera.size = max(self.width(), 1), max(self.height(), 1)
        self.resized.emit()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            at, text = self._place_at(QPointF(event.pos()))[0], ""
            if self.diagram is not None and at is not None:
                text = self.diagram.drafts.cards.description(self._node(at))
            area = (
                self.rect() if at is None else self.card_rect(at).toRect().adjusted(-9, -40, 9, 9)
            )
            QToolTip.showText(event.globalPos(), tooltip(text), self, area)
            return True
        if isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self.zoom_by(1 + event.value(), (event.position().x(), event.position().y()))
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn, held = event.angleDelta(), event.modifiers()
        zooms = bool(held & Qt.KeyboardModifier.ControlModifier)
        if event.phase() != Qt.ScrollPhase.NoScrollPhase and not zooms:
            self._pan(event.pixelDelta().x(), event.pixelDelta().y())
        elif held & Qt.KeyboardModifier.ShiftModifier or not turn.y():
            self._pan(turn.x() + turn.y(), 0)
        else:
            # Huge trees need many doublings before there is anything to read.
            step = ZOOM_STEP ** (2 if self.camera.zoom < FAR / 2 else 1)
            self.zoom_by(step ** (turn.y() / 120), (event.position().x(), event.position().y()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            self._pressed, self._dragging = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            self._hover(*self._place_at(event.position()))
            return
        shift = event.position() - self._pressed
        if self._dragging or shift.manhattanLength() >= QApplication.startDragDistance() / 2:
            self._pressed, self._dragging = event.position(), True
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            self._pan(shift.x(), shift.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked = self._pressed is not None and not self._dragging
        self._pressed = None
        self.unsetCursor()
        at, on_tag = self._place_at(event.position())
        if clicked and at is not None and event.button() == Qt.MouseButton.LeftButton:
            picked = self.toggled if event.modifiers() & _ADDING else self.picked
            (self.fold_toggled if on_tag else picked).emit(self._node(at))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        at, on_tag = self._place_at(event.position())
        if at is None or self.diagram is None:
            self.zoom_by(2, (event.position().x(), event.position().y()))
        elif self.camera.zoom < FAR:
            self.camera.zoom, card = 1, self.diagram.card_box(at)
            self._look_at((card.x + card.width / 2, card.y + card.height / 2))
        elif not on_tag and event.button() == Qt.MouseButton.LeftButton:
            self.activated.emit(self._node(at))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None, False)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        at, where = self.highlights.selected, event.globalPos()
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            at = self._place_at(QPointF(event.pos()))[0]
        elif at is not None:
            where = self.mapToGlobal(self.card_rect(at).center().toPoint())
        among = self.highlights.among_selected
        if at is not None and not (len(among) > 1 and at in among):
            self.picked.emit(self._node(at))
        self.menu_wanted.emit(where, at is not None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, at = event.key(), self.highlights.selected or 0
        if self.diagram is None:
            super().keyPressEvent(event)
        elif key in _ARROWS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._pan(-_KEY_PAN * _ARROWS[key][0], -_KEY_PAN * _ARROWS[key][1])
        elif key in _ARROWS:
            self._walk(self.diagram, at, *self.diagram.point(*_ARROWS[key]))
        elif key == Qt.Key.Key_Home:
            self.picked.emit(0)
        elif key == Qt.Key.Key_Space:
            self.fold_toggled.emit(self._node(at))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.activated.emit(self._node(at))
        elif key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
            self.zoom_by(1 / ZOOM_STEP if key == Qt.Key.Key_Minus else ZOOM_STEP)
        elif key == Qt.Key.Key_Escape:
            self.escaped.emit()
        else:
            super().keyPressEvent(event)

    def _walk(self, diagram: Diagram, at: int, sideways: float, onward: float) -> None:
        node = self._node(at)
        if sideways:
            node = self._node(diagram.neighbour(at, int(sideways)))
        elif onward < 0:
            node = self._node(int(diagram.parent[at]))
        elif not diagram.tree.structure.is_leaf[node]:
            node += 1
        self.picked.emit(node)

    def _node(self, at: int) -> int:
        assert self.diagram is not None
        return int(self.diagram.nodes[at])

    def _place_at(self, position: QPointF) -> tuple[int | None, bool]:
        """The node under a point, and whether the point is on its tag."""
        diagram, camera = self.diagram, self.camera
        if diagram is None:
            return None, False
        x, y = camera.to_diagram(position.x(), position.y())
        if camera.zoom >= FAR:
            back = diagram.point(0, 13 if diagram.downward else 34)
            at = diagram.nearest(x - back[0], y - back[1], (1, 1))
            if at is not None and (diagram.is_open[at] or diagram.is_folded[at]):
                tag = tag_of(diagram, at)[0]
                if QRectF(*tag.grown(2)).contains(x, y):
                    return at, True
        slack = 2 if camera.zoom >= FAR else 5
        return diagram.nearest(x, y, (slack / camera.scales[0], slack / camera.scales[1])), False

    def _hover(self, at: int | None, on_tag: bool) -> None:
        self.setCursor(Qt.CursorShape.PointingHandCursor if on_tag else Qt.CursorShape.ArrowCursor)
        if at != self.highlights.hovered:
            self.highlights.hovered = at
            self.update()

    def _pan(self, x: float, y: float) -> None:
        self.camera.pan(x, y)
        self._moved()

    def _look_at(self, point: Point) -> None:
        self.camera.look_at(*point)
        self._moved()

    def _moved(self) -> None:
        self.redraw(by_hand=True)
        self.moved.emit()
