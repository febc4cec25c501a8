"""The small marks on cards, drawn as lines so that an export needs no icon font."""

from engine.trees.diagram.cards import Icon
from gui.rendering.surfaces import Box, Point, Surface

ICON_SIZE = 12

# A pencil, a padlock's shackle, a flag and a speech bubble, each in a square of side 10.
_STROKES: dict[Icon, tuple[Point, ...]] = {
    Icon.HAND: ((4, 8.3), (1, 9), (1.7, 6), (7, 0.8), (9.2, 3), (3.6, 8.4)),
    Icon.LOCKED: ((2.8, 5), (2.8, 2.4), (3.9, 1), (6.1, 1), (7.2, 2.4), (7.2, 5)),
    Icon.FIXED: ((2, 10), (2, 1), (9, 3.5), (2, 6)),
    Icon.NOTE: ((5, 7), (9.3, 7), (9.3, 1), (0.7, 1), (0.7, 7), (2.5, 7), (2.5, 9.4), (5.3, 7)),
}


def draw_icon(surface: Surface, icon: Icon, x: float, y: float, colour: str) -> None:
    start, *rest = ((x + across, y + down) for across, down in _STROKES[icon])
    surface.path(start, [(point,) for point in rest], colour, 1.2)
    if icon is Icon.LOCKED:
        surface.box(Box(x + 1.2, y + 4.4, 7.6, 5.4), 1, colour)
