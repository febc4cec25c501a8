"""A tree as PowerPoint slides. What cannot be read on one slide continues on others."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from pptx import Presentation
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.util import Pt

from engine.arrays import Ints
from engine.files import replacing
from engine.progress import Progress
from engine.trees.core.tree import Tree
from engine.trees.core.wording import rule_lines
from engine.trees.diagram.card_folds import folds_showing, folds_within, shown_nodes
from engine.trees.diagram.cards import Cards, Checks
from gui.rendering.diagram import Diagram
from gui.rendering.diagram_files import ensure_application
from gui.rendering.diagram_page import FOLDS_KEY, MOST_LEVELS, chosen_nodes
from gui.rendering.drafting import Drafts
from gui.rendering.fonts import Block, Fonts, Style, printable
from gui.rendering.legend import Legend, legend_entries
from gui.rendering.options import DiagramOptions, Direction
from gui.rendering.painter import TreePainter
from gui.rendering.palette import Palette
from gui.rendering.slide_surface import SlideSurface, fill_shape, rgb
from gui.rendering.surfaces import Box, write

MOST_SLIDES = 20
# In points.
_WIDTH, _HEIGHT, _MARGIN = 960, 540, 28
_TITLE = Box(_MARGIN, 16, _WIDTH - 2 * _MARGIN, 40)
# Points per pixel. At the least, a card's smallest text is 8 pt.
_LEAST_SCALE, _LARGEST_SCALE = 8 / Style.SMALL.size, 1.4
_MOST_NODES = 70
# Every machine with PowerPoint has it, and Linux has a font of the same widths.
_FAMILY = "Arial"
_TITLE_ONLY = 5


class _SlidePainter(TreePainter):
    """A label has a ground, because its connector runs on beneath it to the card."""

    surface: SlideSurface

    def _draw_label(self, at: int, colour: str) -> None:
        made = len(self.surface.shapes)
        super()._draw_label(at, colour)
        for shape in self.surface.shapes[made:]:
            fill_shape(shape, "#ffffff")


class Slides:
    """Make and use it on one thread, which may be any."""

    def __init__(
        self, tree: Tree, options: DiagramOptions, progress: Progress, checks: Checks | None = None
    ) -> None:
        ensure_application()
        self._tree, self._options, self._progress = tree, options, progress
        self._fonts = Fonts(_FAMILY)
        cards = Cards(tree, options.full_cards, checks is not None, checks, options.rated_class)
        self._drafts = Drafts(cards, self._fonts, MOST_LEVELS)
        self._palette = Palette.for_paper(len(cards.content.scale.names), options.grey)
        entries = legend_entries(self._drafts) if options.legend else []
        self._legend = Legend(self._drafts, entries, _TITLE.width, most_lines=3)
        self._foot = _HEIGHT - 14 - options.legend * (self._legend.height + 2 * Style.SMALL.height)
        self._wanted = chosen_nodes(tree, options)
        self._folded = folds_showing(tree.structure, self._wanted)
        target = tree.schema.specs[tree.schema.target].name
        self._title = options.title or f"{'Policy' if tree.actions else 'Decision tree'}: {target}"

    def save(self, path: Path) -> None:
        deck, diagrams = _empty_deck(self._title), list(self._diagrams())
        numbers = {int(each.nodes[0]): number for number, each in enumerate(diagrams, 1)}
        for done, diagram in enumerate(diagrams):
            self._progress.report(done / len(diagrams), "Writing the slides")
            slide = deck.slides.add_slide(deck.slide_layouts[_TITLE_ONLY])
            part = f" ({done + 1} of {len(diagrams)})" if diagrams[1:] else ""
            self._write_title(slide, printable(self._title) + part)
            self._draw_tree(slide, diagram, numbers)
            self._draw_notes(slide, diagram)
        with replacing(path) as draft:
            deck.save(str(draft))
            self._progress.check()

    def _diagrams(self) -> Iterator[Diagram]:
        """The top of the tree, and then the folded branches with the most rows."""
        waiting, rows = [int(self._wanted[0])], self._tree.tally.rows
        for _ in range(MOST_SLIDES):
            if not waiting:
                break
            diagram = self._fitted(waiting.pop(0))
            yield diagram
            folded = diagram.nodes[diagram.is_folded]
            waiting += folded[~self._folded[folded]].tolist()
            waiting.sort(key=lambda node: -rows[node])

    def _fitted(self, root: int) -> Diagram:
        """As much below a node as can be read, turned the other way if that shows more."""
        structure, room = self._tree.structure, self._room(root)
        below = self._wanted[(self._wanted >= root) & (self._wanted < structure.end[root])]
        preferred = self._options.direction is Direction.DOWN
        nodes: Ints = below[:0]
        for most in range(min(len(below), _MOST_NODES), 0, -1):
            self._progress.check()
            folds = folds_within(self._tree, below[~self._folded[below]], most)
            fewer = shown_nodes(structure, self._folded | folds, root)
            if len(fewer) == len(nodes):
                continue
            nodes, sizes = fewer, self._drafts.measured(fewer)
            both = [Diagram(self._drafts, nodes, sizes, way) for way in (preferred, not preferred)]
            if readable := [each for each in both if _scale(each, room) >= _LEAST_SCALE]:
                return readable[0].aired(room.width, room.height)
        return max(both, key=lambda each: _scale(each, room))

    def _scope(self, root: int) -> Block:
        rule = rule_lines(self._tree.structure, root, self._tree.schema, 12)
        text = f"Rows where {' and '.join(rule)}" if rule else ""
        return self._fonts.wrapped(text, Style.LABEL, _TITLE.width)

    def _room(self, root: int) -> Box:
        """For the tree, in points."""
        top = _TITLE.y + _TITLE.height + 6 + (self._scope(root).height + 6 if root else 0)
        # The numbers of later slides stand after the last cards.
        return Box(_MARGIN, top, _TITLE.width, max(self._foot - top - 20, 100))

    def _write_title(self, slide: Any, text: str) -> None:
        shape = slide.shapes.title
        shape.left, shape.top, shape.width, shape.height = map(Pt, _TITLE)
        frame = shape.text_frame
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
        frame.vertical_anchor, frame.auto_size = MSO_ANCHOR.MIDDLE, MSO_AUTO_SIZE.NONE
        frame.paragraphs[0].alignment = PP_ALIGN.LEFT
        run, style = frame.paragraphs[0].add_run(), Style.TITLE
        fitting = 0.97 * style.size * _TITLE.width / self._fonts.width(text, style)
        size = min(fitting, 26) if fitting >= 16 else min(1.8 * fitting, 16)
        run.text, run.font.size, run.font.bold = text, Pt(max(int(size), 8)), True
        run.font.color.rgb = rgb(self._palette.colours.text)

    def _draw_tree(self, slide: Any, diagram: Diagram, numbers: dict[int, int]) -> None:
        room, ids = self._room(int(diagram.nodes[0])), self._tree.structure.ids[diagram.nodes]
        scale, bounds, (x, y) = _scale(diagram, room), diagram.bounds, room.centre
        origin = x - scale * bounds.width / 2, y - scale * bounds.height / 2
        surface = SlideSurface(slide, self._fonts, origin, scale)
        painter = _SlidePainter(surface, diagram, self._palette)
        for at, node in enumerate(diagram.nodes.tolist()):
            made = len(surface.shapes)
            painter.node(at)
            if at and node in numbers:
                self._refer(surface, diagram, at, numbers[node])
            surface.boxes[diagram.card_box(at)].name = f"Card {ids[at]}"
            surface.group(surface.shapes[made:], f"Node {ids[at]}")
        # Siblings share a stem. Each goes behind those before it, so the thickest shows.
        for at in (1 + np.argsort(-diagram.thickness[1:], kind="stable")).tolist():
            level, placed = diagram.level[at], diagram.placement
            turn = (placed.card_stop.item(level - 1) + placed.label_start.item(level)) / 2
            cards = diagram.card_box(int(diagram.parent[at])), diagram.card_box(at)
            colour = self._palette.branch(int(self._drafts.shades[diagram.nodes[at]]))
            width = max(diagram.thickness.item(at) / 2, 1.4)
            line = surface.connect(cards, diagram.downward, turn, colour, width)
            line.name = f"Branch {ids[at]}"

    def _refer(self, surface: SlideSurface, diagram: Diagram, at: int, number: int) -> None:
        card, down = diagram.card_box(at), diagram.downward
        x, y = card.centre
        place = (x, card.y + card.height + 19) if down else (card.x + card.width + 2, y + 14)
        colour = self._palette.colours.accent
        write(surface, place, f"slide {number}", Style.SMALL, colour, anchor=0.5 * down)

    def _draw_notes(self, slide: Any, diagram: Diagram) -> None:
        surface, colours = SlideSurface(slide, self._fonts, (_MARGIN, 0), 1), self._palette.colours
        surface.text(0, _TITLE.y + _TITLE.height, self._scope(int(diagram.nodes[0])), colours.text)
        if self._options.legend:
            made = len(surface.shapes)
            self._legend.draw(surface, 0, self._foot, self._palette)
            key = self._drafts.cards.key() + FOLDS_KEY * bool(diagram.is_folded.any())
            block = self._fonts.wrapped(key, Style.SMALL, _TITLE.width)
            surface.text(0, self._foot + self._legend.height + 4, block, colours.muted)
            surface.group(surface.shapes[made:], "Legend")


def _scale(diagram: Diagram, room: Box) -> float:
    bounds = diagram.bounds
    return min(room.width / bounds.width, room.height / bounds.height, _LARGEST_SCALE)


def _empty_deck(title: str) -> Any:
    """The library's template, widened to 16:9, in our font and without its own author."""
    deck: Any = Presentation()
    wider = Pt(_WIDTH) / deck.slide_width
    deck.slide_width, deck.slide_height = Pt(_WIDTH), Pt(_HEIGHT)
    deck.element.sldSz.attrib.pop("type", None)
    for layout in (deck.slide_master, *deck.slide_layouts):
        for place in layout.element.xpath(".//p:sp//a:xfrm"):
            place.x, place.cx = round(place.x * wider), round(place.cx * wider)
    theme = deck.slide_master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    theme.blob = re.sub(rb'(?<=<a:latin typeface=")[^"]*', _FAMILY.encode(), theme.blob)
    facts = deck.core_properties
    facts.title, facts.comments = printable(title)[:255], "Made with Treewright"
    facts.author = facts.last_modified_by = ""
    facts.created = facts.modified = datetime.now(UTC)
    return deck
