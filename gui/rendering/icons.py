"""The small marks on cards, drawn as lines so that an export needs no icon font."""

from engine.trees.diagram.cards import Icon
from gui.rendering.palette import Palette
from gui.rendering.surfaces import Box, Point, Surface

ICON_SIZE = 12

# A pencil, a padlock's shackle, a flag, a speech bubble and a warning, in squares of side 10.
_STROKES: dict[Icon, tuple[Point, ...]] = {
    Icon.HAND: ((4, 8.3), (1, 9), (1.7, 6), (7, 0.8), (9.2, 3), (3.6, 8.4)),
    Icon.LOCKED: ((2.8, 5), (2.8, 2.4), (3.9, 1), (6.1, 1), (7.2, 2.4), (7.2, 5)),
    Icon.FIXED: ((2, 10), (2, 1), (9, 3.5), (2, 6)),
    Icon.NOTE: ((5, 7), (9.3, 7), (9.3, 1), (0.7, 1), (0.7, 7), (2.5, 7), (2.5, 9.4), (5.3, 7)),
    Icon.BREACH: ((5, 9.6), (0, 9.6), (5, 0.4), (10, 9.6), (5, 9.6)),
}


def draw_icon(surface: Surface, icon: Icon, x: float, y: float, palette: Palette) -> None:
    colour = palette.colours.warning if icon is Icon.BREACH else palette.colours.accent
    start, *rest = ((x + across, y + down) for across, down in _STROKES[icon])
    surface.path(start, [(point,) for point in rest], colour, 1.2)
    if icon is Icon.LOCKED:
        surface.box(Box(x + 1.2, y + 4.4, 7.6, 5.4), 1, colour)
    elif icon is Icon.BREACH:
        for top, height in ((3.8, 2.8), (7.3, 1.2)):
            surface.box(Box(x + 4.4, y + top, 1.2, height), 0, colour)
