"""The inside of a card: where its words and its bar go."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.trees.cards import Card
from gui.canvas.inks import Inks
from gui.canvas.lettering import Block, Lettering, Style
from gui.canvas.signs import SIGN_SIZE, draw_sign
from gui.canvas.surfaces import Box, Surface

PADDING = 5
BAR_HEIGHT = 5
_LEAST_WIDTH = 66
_SPACE = 7
_SWATCH = 11


class _Row(NamedTuple):
    top: float
    left: Block
    right: Block | None
    # A field of Colours.
    tone: str
    swatch: int | None


@dataclass(frozen=True)
class Face:
    card: Card
    width: float
    height: float
    rows: tuple[_Row, ...]
    bar_top: float


def face_of(card: Card, lettering: Lettering) -> Face:
    rows: list[_Row] = []
    top, width = 3.0, float(_LEAST_WIDTH)

    def add(
        left: str, right: str, style: Style, tone: str, usual: float, swatch: int | None = None
    ) -> None:
        nonlocal top, width
        block = lettering.balanced(left, style, usual)
        beside = lettering.wrapped(right, Style.SMALL, 1000) if right else None
        needed = block.width + 2 * PADDING + (beside.width + _SPACE if beside else 0)
        needed += 0 if swatch is None else _SWATCH
        needed += SIGN_SIZE * len(card.signs) + 3 if card.signs and not rows else 0
        rows.append(_Row(top, block, beside, tone, swatch))
        top, width = top + block.height, max(width, needed)

    if card.name:
        add(card.name, "", Style.HEADING, "accent", 120)
    rate = f"{card.reason} · {card.rate}" if card.reason else card.rate
    add(card.heading, rate, Style.HEADING, "text", 110)
    bar_top, top = top + 1, top + BAR_HEIGHT + 3
    for line in card.lines:
        top += 4 * line.apart + (line.swatch is not None)
        usual = 1000 if line.swatch is None else 130
        add(line.left, line.right, Style.SMALL, "text", usual, line.swatch)
    if card.note:
        top += 4
        add(card.note, "", Style.SMALL, "text", max(width - 2 * PADDING, 130))
    return Face(card, width, top + 2, tuple(rows), bar_top)


def draw_words(surface: Surface, face: Face, box: Box, inks: Inks) -> None:
    colours, signs = inks.colours, face.card.signs
    left, right = box.x + PADDING, box.x + box.width - PADDING
    for at, sign in enumerate(reversed(signs), 1):
        draw_sign(surface, sign, right - at * SIGN_SIZE + 2, box.y + 5, colours.accent)
    taken = SIGN_SIZE * len(signs) + 2 if signs else 0
    for row in face.rows:
        top, tone = box.y + row.top, getattr(colours, row.tone)
        if row.swatch is not None:
            surface.box(Box(left, top + 3, 7, 7), 1.5, inks.strong(row.swatch))
        surface.text(left + (0 if row.swatch is None else _SWATCH), top, row.left, tone)
        if row.right is not None:
            lowered = row.left.style.baseline - row.right.style.baseline
            surface.text(right - taken, top + lowered, row.right, inks.quiet, 1)
        taken = 0


def draw_bar(surface: Surface, card: Card, bar: Box, shade: int, inks: Inks) -> None:
    if not inks.class_count or not card.bar:
        surface.box(bar, 0, inks.colours.border)
    start = bar.x
    for position, share in card.bar:
        length = share * bar.width if inks.class_count else max(share * bar.width, 2)
        colour = inks.strong(position if inks.class_count else shade)
        surface.box(Box(start, bar.y, length, bar.height), 0, colour)
        start += length
