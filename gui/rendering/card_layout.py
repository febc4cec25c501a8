"""The inside of a card: where its words and its bar go."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.palette import mixed
from engine.trees.diagram.cards import Card
from engine.trees.diagram.contents.content import Line
from gui.rendering.fonts import Block, Fonts, Style
from gui.rendering.icons import ICON_SIZE, draw_icon
from gui.rendering.palette import Palette
from gui.rendering.surfaces import Box, Surface

PADDING = 5
_LEAST_WIDTH = 66
_SPACE = 7
_SWATCH = 11
_CURVE_HEIGHT, _TIGHT_CURVE_HEIGHT = 26, 16


class _Row(NamedTuple):
    top: float
    left: Block
    right: Block | None
    # A field of Colours.
    tone: str
    swatch: int | None


@dataclass(frozen=True)
class CardLayout:
    card: Card
    width: float
    height: float
    rows: tuple[_Row, ...]
    bar_top: float
    bar_height: float


def card_layout_of(
    card: Card, fonts: Fonts, tight: bool = False, tested: Line | None = None
) -> CardLayout:
    """`tested` is a last line, with the column that the node splits on."""
    rows: list[_Row] = []
    top, width, face = 1.0 if tight else 3.0, float(_LEAST_WIDTH), card.face

    def add(
        left: str, right: str, style: Style, tone: str, usual: float, swatch: int | None = None
    ) -> None:
        nonlocal top, width
        block = fonts.balanced(left, style, usual)
        beside = fonts.wrapped(right, Style.SMALL, 1000) if right else None
        needed = block.width + 2 * PADDING + (beside.width + _SPACE if beside else 0)
        needed += 0 if swatch is None else _SWATCH
        needed += ICON_SIZE * len(card.icons) + 3 if card.icons and not rows else 0
        rows.append(_Row(top, block, beside, tone, swatch))
        top, width = top + block.height, max(width, needed)

    if card.name:
        add(card.name, "", Style.HEADING, "accent", 120)
    if face.tag:
        add(face.tag, "", Style.HEADING, "text", 120, face.tag_shade)
    add(face.heading, face.beside, Style.HEADING, "text", 110)
    bar_top, bar_height = (top, 3) if tight else (top + 1, 5)
    if face.curves:
        bar_height = _TIGHT_CURVE_HEIGHT if tight else _CURVE_HEIGHT
    top = bar_top + bar_height + (0 if tight else 2)
    if face.prediction:
        add(face.prediction, "", Style.SMALL, "text", 130)
    for line in card.lines:
        top += 4 * line.apart + (line.swatch is not None)
        usual = 1000 if line.swatch is None else 130
        add(line.left, line.right, Style.SMALL, "text", usual, line.swatch)
    if tested:
        add(tested.left, tested.right, Style.LABEL, "text", 170)
    if card.note:
        top += 4
        add(card.note, "", Style.SMALL, "text", max(width - 2 * PADDING, 130))
    return CardLayout(card, width, top + (1 if tight else 2), tuple(rows), bar_top, bar_height)


def draw_words(surface: Surface, card_layout: CardLayout, box: Box, palette: Palette) -> None:
    colours, icons = palette.colours, card_layout.card.icons
    left, right = box.x + PADDING, box.x + box.width - PADDING
    for at, icon in enumerate(reversed(icons), 1):
        draw_icon(surface, icon, right - at * ICON_SIZE + 2, box.y + 5, palette)
    taken = ICON_SIZE * len(icons) + 2 if icons else 0
    for row in card_layout.rows:
        top, tone = box.y + row.top, getattr(colours, row.tone)
        if row.swatch is not None:
            surface.box(
                Box(left, top + row.left.style.baseline - 7.5, 7, 7),
                1.5,
                palette.strong(row.swatch),
            )
        surface.text(left + (0 if row.swatch is None else _SWATCH), top, row.left, tone)
        if row.right is not None:
            lowered = row.left.style.baseline - row.right.style.baseline
            surface.text(right - taken, top + lowered, row.right, palette.quiet, 1)
        taken = 0


def draw_bar(surface: Surface, card: Card, bar: Box, palette: Palette) -> None:
    if card.face.curves:
        _draw_curves(surface, card, bar, palette)
        return
    if not palette.class_count or not card.face.bar:
        surface.box(bar, 0, palette.colours.border)
    start = bar.x
    for shade, share in card.face.bar:
        length = share * bar.width if palette.class_count else max(share * bar.width, 2)
        surface.box(Box(start, bar.y, length, bar.height), 0, palette.strong(shade))
        start += length


def _draw_curves(surface: Surface, card: Card, box: Box, palette: Palette) -> None:
    """The node's Kaplan–Meier curve, over that of all rows. The box runs from 0% to 100%."""
    colours, (own, overall), bottom = palette.colours, card.face.curves, box.y + box.height
    surface.box(box, 0, colours.surface)
    marked = box.x + card.face.mark * box.width
    surface.path((marked, box.y), [((marked, bottom),)], colours.border, 1)
    ink = mixed(palette.strong(card.face.bar[0][0]), colours.text, 0.25)
    for shares, colour, width in ((overall, colours.border, 1.0), (own, ink, 1.6)):
        known = [bottom - share * box.height for share in shares if share == share]
        step = box.width / (len(shares) - 1)
        corners = [
            ((box.x + at * step, y),) for at in range(1, len(known)) for y in known[at - 1 : at + 1]
        ]
        if corners:
            surface.path((box.x, known[0]), corners, colour, width)
