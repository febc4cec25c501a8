"""The small marks on cards, drawn as lines so that an export needs no icon font."""

from engine.trees.cards import Sign
from gui.canvas.surfaces import Box, Point, Surface

SIGN_SIZE = 12

# A pencil, a padlock's shackle, a flag and a speech bubble, each in a square of side 10.
_STROKES: dict[Sign, tuple[Point, ...]] = {
    Sign.HAND: ((4, 8.3), (1, 9), (1.7, 6), (7, 0.8), (9.2, 3), (3.6, 8.4)),
    Sign.LOCKED: ((2.8, 5), (2.8, 2.4), (3.9, 1), (6.1, 1), (7.2, 2.4), (7.2, 5)),
    Sign.FIXED: ((2, 10), (2, 1), (9, 3.5), (2, 6)),
    Sign.NOTE: ((5, 7), (9.3, 7), (9.3, 1), (0.7, 1), (0.7, 7), (2.5, 7), (2.5, 9.4), (5.3, 7)),
}


def draw_sign(surface: Surface, sign: Sign, x: float, y: float, colour: str) -> None:
    start, *rest = ((x + across, y + down) for across, down in _STROKES[sign])
    surface.path(start, [(point,) for point in rest], colour, 1.2)
    if sign is Sign.LOCKED:
        surface.box(Box(x + 1.2, y + 4.4, 7.6, 5.4), 1, colour)
