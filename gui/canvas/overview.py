"""The small map of the whole diagram, which shows and moves the view."""

from PySide6.QtCore import QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from gui.canvas.camera import Camera
from gui.canvas.far import draw_far
from gui.rendering.diagram import Diagram
from gui.rendering.palette import Palette
from gui.rendering.surfaces import Box
from gui.widgets.painting import smooth_painter

_INSET = 5


class Overview(QWidget):
    # A point of the diagram, as (x, y).
    pointed = Signal(object)

    def __init__(self, followed: Camera, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAccessibleName("Overview map")
        self.setFixedSize(148, 84)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._followed = followed
        self._camera = Camera(size=(self.width(), self.height()))
        self._shown: tuple[Diagram, Palette] | None = None
        self._picture: QPixmap | None = None

    def show_diagram(self, diagram: Diagram, palette: Palette) -> None:
        self._shown, self._picture = (diagram, palette), None
        self._camera.bounds = diagram.bounds
        self._camera.fit()
        self.update()

    def move_to_clearest_corner(self, selected: int | None) -> None:
        """Move to the corner where the map hides the fewest nodes, and not the selected one."""
        if self._shown is None:
            return
        diagram, camera = self._shown[0], self._followed
        width, height = self.width() / camera.scales[0], self.height() / camera.scales[1]

        def harm(corner: QPoint) -> tuple[bool, int, bool]:
            area = Box(*camera.to_diagram(corner.x(), corner.y()), width, height)
            places = diagram.touching(area)
            hidden = places[diagram.level_with(places, area)]
            return selected in hidden, len(hidden), corner != self.pos()

        right = int(camera.size[0]) - self.width() - _INSET
        bottom = int(camera.size[1]) - self.height() - _INSET
        corners = [QPoint(x, y) for y in (bottom, _INSET) for x in (right, _INSET)]
        self.move(min(corners, key=harm))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._shown is None:
            return
        diagram, palette = self._shown
        if self._picture is None:
            self._picture = QPixmap(self.size() * self.devicePixelRatio())
            self._picture.setDevicePixelRatio(self.devicePixelRatio())
            self._picture.fill(Qt.GlobalColor.transparent)
            with QPainter(self._picture) as painter:
                draw_far(painter, diagram, self._camera, palette)
        frame = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        seen = QRectF(*self._camera.to_screen(self._followed.area).grown(1))
        with smooth_painter(self) as painter:
            painter.setPen(QColor(palette.colours.border))
            painter.setBrush(QColor(palette.colours.raised))
            painter.drawRoundedRect(frame, 5, 5)
            painter.drawPixmap(0, 0, self._picture)
            accent = QColor(palette.colours.accent)
            painter.setPen(accent)
            accent.setAlpha(30)
            painter.setBrush(accent)
            painter.drawRoundedRect(seen.intersected(frame.adjusted(1, 1, -1, -1)), 2, 2)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pointed.emit(self._camera.to_diagram(event.position().x(), event.position().y()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()
