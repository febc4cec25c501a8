"""A diagram with its title and legend, as it is exported, and how that falls on pages."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.arrays import Ints
from engine.errors import UserError
from engine.progress import Progress
from engine.trees.core.tree import Tree
from engine.trees.core.wording import rule_lines
from engine.trees.diagram.card_folds import folds_within, shown_nodes
from engine.trees.diagram.cards import Cards, Checks
from gui.rendering.diagram import AIR, Diagram
from gui.rendering.drafting import Drafts
from gui.rendering.fonts import Block, Fonts, Style
from gui.rendering.legend import Legend, legend_entries
from gui.rendering.options import DiagramOptions, Direction
from gui.rendering.painter import TreePainter
from gui.rendering.palette import Palette
from gui.rendering.surfaces import Box, Surface

MARGIN = 16
# Points per diagram pixel on tiled pages, where labels are then 7.5 pt.
TILED_SCALE = 0.625
MOST_PAGES = 2000
MOST_LEVELS = 300
FOLDS_KEY = " A tag such as +5 counts the leaves that are not shown."
_LEAST_HEADER_WIDTH = 440
_WIDEST_HEADER = 960
_BATCH = 200


class Tile(NamedTuple):
    """The part of the diagram that is printed on one page."""

    area: Box
    row: int = 0
    column: int = 0


def cards_for(tree: Tree, options: DiagramOptions, checks: Checks | None) -> Cards:
    compared = checks is not None
    return Cards(tree, options.full_cards, compared, checks, options.rated_class, options.impurity)


def chosen_nodes(tree: Tree, options: DiagramOptions) -> Ints:
    structure = tree.structure
    root = 0 if options.root is None else structure.find(options.root)
    if root is None:
        raise UserError(f"The tree has no node {options.root}.")
    folded = np.isin(structure.ids, options.folded)
    nodes = shown_nodes(structure, folded, root, options.depth)
    most = options.most_leaves
    if most is not None and np.count_nonzero(structure.is_leaf[nodes]) > most:
        folded |= folds_within(tree, nodes, 2 * most - 2)
        nodes = shown_nodes(structure, folded, root, options.depth)
    return nodes


class DiagramPage:
    """A diagram with its title and legend, for one thread. `widest` limits those two."""

    def __init__(
        self,
        tree: Tree,
        options: DiagramOptions,
        progress: Progress,
        checks: Checks | None = None,
        widest: float = _WIDEST_HEADER,
    ) -> None:
        self.options, self.fonts, self._progress = options, Fonts(), progress
        self.title = options.title or "Decision tree"
        cards = cards_for(tree, options, checks)
        self.palette = Palette.for_paper(len(cards.content.scale.names), options.grey)
        drafts = Drafts(cards, self.fonts, MOST_LEVELS)
        nodes = chosen_nodes(tree, options)
        sizes = []
        for start in range(0, len(nodes), _BATCH):
            progress.report(0.5 * start / len(nodes))
            sizes.append(drafts.measured(nodes[start : start + _BATCH]))
        self.diagram = Diagram(
            drafts, nodes, np.concatenate(sizes), options.direction is Direction.DOWN, AIR
        )
        bounds = self.diagram.bounds
        room = min(max(bounds.width, _LEAST_HEADER_WIDTH), widest - 2 * MARGIN)
        self._texts: list[tuple[float, Block]] = []
        self._bottom = float(MARGIN)
        self._add_text(options.title, Style.TITLE, room)
        if rule := rule_lines(tree.structure, int(nodes[0]), tree.schema, MOST_LEVELS):
            self._add_text(f"Rows where {' and '.join(rule)}", Style.LABEL, room)
        self._legend = Legend(drafts, legend_entries(drafts) if options.legend else [], room)
        self._legend_top = self._bottom
        if options.legend:
            self._bottom += self._legend.height + 5
            key = cards.key() + FOLDS_KEY * bool(self.diagram.is_folded.any())
            self._add_text(key, Style.SMALL, room)
        else:
            self._add_text(tree.sampling_note, Style.SMALL, room)
        inner = max(bounds.width, self._legend.width, *(each.width for _, each in self._texts))
        self.width = inner + 2 * MARGIN
        self.origin = ((self.width - bounds.width) / 2, self._bottom + 10 * bool(self._texts))
        self.height = self.origin[1] + bounds.height + MARGIN

    @property
    def bounds(self) -> Box:
        """The box around everything drawn, in the diagram's own coordinates."""
        return Box(-self.origin[0], -self.origin[1], self.width, self.height)

    def draw(self, surface: Surface, page: Box | None = None) -> None:
        left, top = self.bounds.x + MARGIN, self.bounds.y
        if page is None or self._has_header(page):
            for down, block in self._texts:
                muted = block.style is Style.SMALL
                colour = self.palette.colours.muted if muted else self.palette.colours.text
                surface.text(left, top + down, block, colour)
            self._legend.draw(surface, left, top + self._legend_top, self.palette)
        painter = TreePainter(surface, self.diagram, self.palette, page=page)
        places = range(len(self.diagram)) if page is None else self.diagram.touching(page).tolist()
        stages: list[Callable[[int], None]] = [painter.branch, painter.node]
        for stage, draw in enumerate(stages):
            for done, at in enumerate(places):
                if page is None and not done % _BATCH:
                    self._progress.report(0.5 + 0.25 * (stage + done / len(places)))
                draw(at)

    def tiles(self, width: float, height: float) -> list[Tile]:
        """Pages of this size. They overlap so that each node is whole on one; none is blank."""
        sizes, bounds, stub = self.diagram.sizes, self.bounds, self.diagram.stub
        if self.diagram.downward:
            largest = sizes[:, ::2].max(), sizes[:, 1::2].sum(axis=1).max() + stub + 12
        else:
            largest = sizes[:, ::2].sum(axis=1).max() + stub + 40, sizes[:, 1::2].max()
        if largest[0] > 0.9 * width or largest[1] > 0.9 * height:
            raise UserError("A card and its label do not fit on this paper. Choose a larger one.")
        xs = _starts(bounds.x, bounds.width, width, largest[0] + 2 * stub)
        ys = _starts(bounds.y, bounds.height, height, largest[1] + 2 * stub)
        tiles: list[Tile] = []
        for row, y in enumerate(ys):
            for column, x in enumerate(xs):
                self._progress.check()
                area = Box(x, y, width, height)
                # What earlier pages have not shown already.
                left, top = largest[0] * bool(column), largest[1] * bool(row)
                new = Box(x + left, y + top, width - left, height - top)
                if self._has_header(area) or len(self.diagram.touching(new)):
                    tiles.append(Tile(area, row, column))
            if len(tiles) > MOST_PAGES:
                raise UserError(
                    f"This would take more than {MOST_PAGES:,} pages."
                    " Limit the depth, or choose a subtree or larger paper."
                )
        return tiles

    def _has_header(self, page: Box) -> bool:
        within = page.x <= self.bounds.x + MARGIN and page.y < self.bounds.y + self._bottom
        return within and bool(self._texts)

    def _add_text(self, text: str, style: Style, room: float) -> None:
        if text:
            block = self.fonts.wrapped(text, style, room)
            self._texts.append((self._bottom, block))
            self._bottom += block.height + 5


def _starts(start: float, length: float, page: float, overlap: float) -> list[float]:
    if length <= page:
        return [start]
    count = math.ceil((length - overlap) / (page - overlap))
    return [start + at * (page - overlap) for at in range(count)]
