"""Finding text that a figure would shorten, clip or overprint, and a size at which it does not."""

import re
from dataclasses import replace

import numpy as np

from gui.rendering.figures import Figure
from gui.rendering.fonts import Block, Fonts
from gui.rendering.surfaces import Box, SvgSurface

_SHORTENED = re.compile(r"…|^\+\d+ more$")
_GROWTH = (1.15, 1.35, 1.6, 2.0)


class _TextBoxes(SvgSurface):
    """Notes where each line of text goes, and draws nothing that is slow."""

    def __init__(self, fonts: Fonts) -> None:
        super().__init__(fonts)
        self.texts: list[tuple[str, Box]] = []

    def text(
        self,
        x: float,
        top: float,
        block: Block,
        colour: str,
        anchor: float = 0,
        upright: bool = False,
    ) -> None:
        width, height = block.width, block.height
        box = Box(x - anchor * width, top, width, height)
        if upright:
            box = Box(x - height / 2, top + height / 2 - (1 - anchor) * width, height, width)
        # A line's height includes a little space above and below its letters.
        self.texts.append(("".join(block.lines), box.grown(-1)))

    def _skip(self, *_: object, **__: object) -> None:
        pass

    polygon = dots = image = _skip


def text_faults(figure: Figure, fonts: Fonts) -> list[str]:
    """The texts that are shortened, run off the figure, or lie on an earlier one."""
    surface = _TextBoxes(fonts)
    figure.draw(surface)
    left, top, width, height = np.array([box for _, box in surface.texts]).reshape(-1, 4).T
    right, bottom = left + width, top + height
    outside = (left < 0) | (top < 0) | (right > figure.size[0]) | (bottom > figure.size[1])

    def overlaps(at: int) -> bool:
        across = (left[:at] < right[at]) & (right[:at] > left[at])
        return bool((across & (top[:at] < bottom[at]) & (bottom[:at] > top[at])).any())

    return [
        text
        for at, (text, _) in enumerate(surface.texts)
        if outside[at] or _SHORTENED.search(text) or overlaps(at)
    ]


def with_room(figure: Figure, fonts: Fonts) -> Figure:
    """Widened, and then made taller, for as long as that gives its text more room."""
    faults = len(text_faults(figure, fonts))
    for wider, taller in ((1, 0), (0, 1), (1, 1)):
        width, height = figure.size
        for growth in _GROWTH if faults else ():
            size = round(width * growth**wider), round(height * growth**taller)
            if (left := len(text_faults(larger := replace(figure, size=size), fonts))) < faults:
                figure, faults = larger, left
            if not faults:
                break
    return figure


def with_smaller_text(figure: Figure, fonts: Fonts) -> tuple[Figure, float]:
    """Enlarged in proportion until its text fits, with the zoom that gives its own size again."""
    tried = []
    for growth in (1, *_GROWTH, 2.5, 3):
        larger = replace(figure, size=(figure.size[0] * growth, figure.size[1] * growth))
        tried.append((len(text_faults(larger, fonts)), growth, larger))
        if not tried[-1][0]:
            break
    _, growth, larger = min(tried, key=lambda each: each[:2])
    return larger, 1 / growth
