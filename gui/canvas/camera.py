"""Which part of a diagram is in view, and how large."""

from dataclasses import dataclass

from gui.canvas.settings import MOST_ZOOM
from gui.rendering.surfaces import Box, Point

# The levels of detail: below FAR cards are mere blocks, and below GLANCE they have one word.
FAR = 0.3
GLANCE = 0.52
MARGIN = 8
_LARGEST_FIT = 1.25
# How far, as a share of the view, its middle may go past the diagram's edge.
_OVERSHOOT = 0.42
_UNIT = Box(0, 0, 1, 1)


@dataclass
class Camera:
    bounds: Box = _UNIT
    size: Point = (1, 1)
    zoom: float = 1
    centre: Point = (0, 0)

    @property
    def room(self) -> Point:
        return max(self.size[0] - 2 * MARGIN, 1), max(self.size[1] - 2 * MARGIN, 1)

    @property
    def _fits(self) -> Point:
        return self.room[0] / self.bounds.width, self.room[1] / self.bounds.height

    @property
    def fitting_zoom(self) -> float:
        return min(*self._fits, _LARGEST_FIT)

    @property
    def scales(self) -> Point:
        """The zoom of each axis. Far out, one stops shrinking once it fits, to stay visible."""
        across, down = (max(self.zoom, min(FAR, fit)) for fit in self._fits)
        return across, down

    @property
    def area(self) -> Box:
        width, height = self.size[0] / self.scales[0], self.size[1] / self.scales[1]
        return Box(self.centre[0] - width / 2, self.centre[1] - height / 2, width, height)

    def to_screen(self, box: Box) -> Box:
        area, (across, down) = self.area, self.scales
        x, y = (box.x - area.x) * across, (box.y - area.y) * down
        return Box(x, y, box.width * across, box.height * down)

    def to_diagram(self, x: float, y: float) -> Point:
        area, (across, down) = self.area, self.scales
        return area.x + x / across, area.y + y / down

    def fit(self) -> None:
        self.zoom = self.fitting_zoom
        self.look_at(self.bounds.width / 2, self.bounds.height / 2)

    def look_at(self, x: float, y: float) -> None:
        """Centre the view on a point, as nearly as keeps some of the diagram in sight."""
        extents, centre = (self.bounds.width, self.bounds.height), []
        for wanted, extent, scale, side in zip(
            (x, y), extents, self.scales, self.size, strict=True
        ):
            beyond = _OVERSHOOT * side / scale
            within = min(max(wanted, -beyond), extent + beyond)
            centre.append(float(extent / 2 if scale > self.zoom else within))
        self.centre = centre[0], centre[1]

    def pan(self, x: float, y: float) -> None:
        """Move the diagram by so many screen pixels."""
        self.look_at(self.centre[0] - x / self.scales[0], self.centre[1] - y / self.scales[1])

    def pin(self, point: Point, on_screen: Point) -> None:
        now = self.to_screen(Box(*point, 0, 0))
        self.pan(on_screen[0] - now.x, on_screen[1] - now.y)

    def zoom_to(self, zoom: float, about: Point) -> None:
        point = self.to_diagram(*about)
        self.zoom = min(max(zoom, min(self.fitting_zoom, FAR)), MOST_ZOOM)
        self.pin(point, about)

    def bring_in(self, box: Box) -> None:
        """Pan as little as shows the box, or as fills the view with it."""
        shown = self.to_screen(box).grown(MARGIN - 1)
        self.pan(
            _shift(shown.x, shown.width, self.size[0]), _shift(shown.y, shown.height, self.size[1])
        )

    def use_room(self) -> None:
        """Centre the diagram where it fits, and elsewhere leave no empty band beside it."""
        area, wanted = self.area, []
        for centre, extent, seen in (
            (self.centre[0], self.bounds.width, area.width - 2 * MARGIN / self.scales[0]),
            (self.centre[1], self.bounds.height, area.height - 2 * MARGIN / self.scales[1]),
        ):
            within = min(max(centre, seen / 2), extent - seen / 2)
            wanted.append(extent / 2 if extent <= seen else within)
        self.look_at(*wanted)


def _shift(start: float, length: float, room: float) -> float:
    low, high = sorted((-start, room - start - length))
    return min(max(0, low), high)
