"""What the colours and marks mean."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from engine.palette import RAMP_STEPS
from engine.trees.core.constraints import breaches
from engine.trees.diagram.cards import Icon
from gui.rendering.drafting import Drafts
from gui.rendering.fonts import Block, Style
from gui.rendering.icons import draw_icon
from gui.rendering.palette import Palette
from gui.rendering.surfaces import Box, Surface

_MOST_CLASSES = 60
_SYMBOL = 14
_RAMP_STEP = 4
_SPACE = 12
_LINE_SPACE = 4
_COUNT_ROOM = 32


class Entry(NamedTuple):
    text: str
    # A class position, a sign, or the steps of the ramp.
    symbol: int | Icon | range | None = None
    style: Style = Style.LABEL

    @property
    def indent(self) -> float:
        if isinstance(self.symbol, range):
            return _RAMP_STEP * len(self.symbol) + _SPACE / 2
        return 0 if self.symbol is None else _SYMBOL


def legend_entries(drafts: Drafts) -> list[Entry]:
    cards, scale = drafts.cards, drafts.cards.content.scale
    whose = drafts.tree.counted_on
    title = f"{whose.capitalize()}: {scale.title}" if whose else scale.title
    entries, names, ramp = [Entry(title, style=Style.HEADING)], scale.named, scale.ramp
    listed = np.array(list(names), int)
    if len(listed) > _MOST_CLASSES:
        listed = np.sort(
            np.argsort(-drafts.tree.shown_tally.counts[0], kind="stable")[:_MOST_CLASSES]
        )
    entries += [Entry(names[at], at) for at in listed.tolist()]
    if unlisted := len(names) - len(listed):
        entries.append(Entry(f"and {unlisted:,} rarer classes"))
    for at, text in enumerate(ramp):
        steps = RAMP_STEPS // (len(ramp) - 1)
        entries.append(Entry(text, range((at - 1) * steps, at * steps + 1) if at else None))
    # One edit can leave thousands of leaves too small, and one of them is enough for the icon.
    marked = np.flatnonzero(drafts.tree.structure.hand_work).tolist()
    marked += islice(breaches(drafts.tree), 1)
    icons = {icon for node in marked for icon in cards.icons(node)}
    return entries + [Entry(icon.value, icon, Style.SMALL) for icon in Icon if icon in icons]


class Legend:
    """Entries flowed into lines of a given width: all of them, or as many as `most_lines` hold."""

    def __init__(
        self, drafts: Drafts, entries: list[Entry], width: float, most_lines: int | None = None
    ) -> None:
        fonts = drafts.fonts
        self._placed: list[tuple[float, float, Entry, Block]] = []
        self.width = self.height = x = y = 0.0
        line = 1
        classes_end = sum(not isinstance(entry.symbol, Icon) for entry in entries)
        for at, entry in enumerate(entries):
            text = entry.text
            if most_lines:
                text = fonts.elided(text, entry.style, max(width / 2 - 2 * _SYMBOL, 40))
            block = fonts.wrapped(text, entry.style, max(width - entry.indent, 40))
            x -= _SPACE / 2 if isinstance(entry.symbol, range) else 0
            room = width - _COUNT_ROOM * (line == most_lines and at < classes_end - 1)
            if x > 0 and x + entry.indent + block.width > room:
                if line == most_lines:
                    if at < classes_end:
                        count = fonts.wrapped(f"+{classes_end - at}", Style.SMALL, 100)
                        self._placed.append((x, y, Entry(""), count))
                    break
                x, y, line = 0, self.height + (0 if most_lines else _LINE_SPACE), line + 1
            self._placed.append((x, y, entry, block))
            x += entry.indent + block.width + _SPACE
            self.width = max(self.width, x - _SPACE)
            self.height = max(self.height, y + block.height)

    def draw(self, surface: Surface, left: float, top: float, palette: Palette) -> None:
        for across, down, entry, block in self._placed:
            x, y, symbol = left + across, top + down, entry.symbol
            if isinstance(symbol, Icon):
                draw_icon(surface, symbol, x, y + 2, palette)
            elif isinstance(symbol, range):
                for step in symbol:
                    part = Box(x + (step - symbol.start) * _RAMP_STEP, y + 3, _RAMP_STEP + 0.8, 9)
                    surface.box(part, 0, palette.strong(step))
            elif symbol is not None:
                surface.box(Box(x, y + 2.5, 10, 10), 2.5, palette.strong(symbol))
            tone = palette.colours.muted if block.style is Style.SMALL else palette.colours.text
            lowered = Style.HEADING.baseline - block.style.baseline
            surface.text(x + entry.indent, y + lowered - 0.5, block, tone)
