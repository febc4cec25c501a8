"""A tree as PowerPoint slides. What cannot be read on one slide continues on others."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from pptx import Presentation
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.util import Pt

from engine.arrays import Ints
from engine.export.wording import definitions_in, tree_title
from engine.files import replacing
from engine.progress import Progress
from engine.trees.core.tree import Tree
from engine.trees.core.wording import rule_lines
from engine.trees.diagram.card_folds import folds_showing, nodes_that_fit
from engine.trees.diagram.cards import Checks
from gui.rendering.diagram import AIR, Diagram
from gui.rendering.diagram_files import ensure_application
from gui.rendering.diagram_page import FOLDS_KEY, MOST_LEVELS, cards_for, chosen_nodes
from gui.rendering.drafting import Drafts
from gui.rendering.fonts import Block, Fonts, Style, printable
from gui.rendering.legend import Legend, legend_entries
from gui.rendering.options import DiagramOptions, Direction
from gui.rendering.painter import TreePainter, tag_of
from gui.rendering.palette import Palette
from gui.rendering.slide_surface import SlideSurface, rgb
from gui.rendering.surfaces import Box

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
_MOST_DEFINING_LINES = 3
_IN_NOTES = "The notes of this slide define its computed columns and the rows in scope."
_CONTINUED_KEY = " A tag such as →2 names the slide on which a branch continues."

# By folded node, the number of the slide on which it continues, and that slide.
_Continued: TypeAlias = dict[int, tuple[int, Any]]


@dataclass(frozen=True)
class _SlidePainter(TreePainter):
    """Connectors join a card to each label below it, and the label to its own card."""

    surface: SlideSurface
    continued: _Continued = field(default_factory=dict)
    _labels: dict[int, Any] = field(default_factory=dict)

    def tag(self, at: int) -> None:
        if (later := self.continued.get(int(self.diagram.nodes[at]))) is None:
            super().tag(at)
            return
        box, colours = tag_of(self.diagram, at)[0], self.palette.colours
        text = self.surface.fonts.wrapped(f"→{later[0]}", Style.SMALL, _WIDTH)
        wider = text.width + 9 - box.width
        box = box._replace(x=box.x - wider / 2 * self.diagram.downward, width=box.width + wider)
        self.surface.box(box, box.height / 2, colours.accent)
        self.surface.text(box.centre[0], box.y - 0.4, text, colours.surface, 0.5)
        for shape in self.surface.shapes[-2:]:
            shape.click_action.target_slide = later[1]

    def _draw_label(self, at: int, colour: str) -> None:
        super()._draw_label(at, colour)
        self._labels[at] = self.surface.shapes[-1]

    def connect(self, at: int) -> None:
        diagram, surface, node = self.diagram, self.surface, self.diagram.nodes[at]
        above, card = (surface.boxes[diagram.card_box(x)] for x in (int(diagram.parent[at]), at))
        colour = self.palette.branch(int(diagram.drafts.shades[node]))
        look = diagram.downward, colour, max(diagram.thickness.item(at) / 2, 1.4)
        level, placed = diagram.level[at], diagram.placement
        turn = (placed.card_stop.item(level - 1) + placed.label_start.item(level)) / 2
        name = f"Branch {diagram.tree.structure.ids[node]}"
        surface.connect(above, self._labels[at], *look, turn).name = name
        surface.connect(self._labels[at], card, *look).name = f"{name}, end"


class Slides:
    """Make and use it on one thread, which may be any."""

    def __init__(
        self, tree: Tree, options: DiagramOptions, progress: Progress, checks: Checks | None = None
    ) -> None:
        ensure_application()
        self._tree, self._options, self._progress = tree, options, progress
        self._fonts = Fonts(_FAMILY)
        cards = cards_for(tree, options, checks)
        self._drafts = Drafts(cards, self._fonts, MOST_LEVELS)
        self._palette = Palette.for_paper(len(cards.content.scale.names), options.grey)
        entries = legend_entries(self._drafts) if options.legend else []
        self._legend = Legend(self._drafts, entries, _TITLE.width, most_lines=3)
        self._defined = self._definitions()
        self._foot = _HEIGHT - 14 - options.legend * (self._legend.height + 2 * Style.SMALL.height)
        self._foot -= self._defined.height
        self._wanted = chosen_nodes(tree, options)
        self._folded = folds_showing(tree.structure, self._wanted)
        downward = options.direction is Direction.DOWN
        self._ways = downward, not downward
        self._title = options.title or tree_title(tree)

    def _footnotes(self) -> list[str]:
        sampling = "" if self._options.legend else self._tree.sampling_note
        return [*filter(None, [sampling]), *definitions_in(self._tree)]

    def _definitions(self) -> Block:
        """For the foot of each slide. If they are long, only its notes have them."""
        if not (defined := self._footnotes()):
            return Block((), Style.SMALL, 0)
        block = self._fonts.wrapped("; ".join(defined), Style.SMALL, _TITLE.width)
        if block.height > _MOST_DEFINING_LINES * Style.SMALL.height:
            return self._fonts.wrapped(_IN_NOTES, Style.SMALL, _TITLE.width)
        return block

    def save(self, path: Path) -> None:
        deck, (diagrams, places) = _empty_deck(self._title), self._diagrams()
        slides = [deck.slides.add_slide(deck.slide_layouts[_TITLE_ONLY]) for _ in diagrams]
        continued = {node: (at + 1, slides[at]) for node, at in places.items()}
        for done, (slide, diagram) in enumerate(zip(slides, diagrams, strict=True)):
            self._progress.report(done / len(slides), "Writing the slides")
            part = f" ({done + 1} of {len(slides)})" if slides[1:] else ""
            self._write_title(slide, printable(self._title) + part)
            self._draw_tree(slide, diagram, continued)
            self._draw_notes(slide, diagram, continued)
        with replacing(path) as draft:
            deck.save(str(draft))
            self._progress.check()

    def _diagrams(self) -> tuple[list[Diagram], dict[int, int]]:
        """The top of the tree, and then the folded branches with the most rows.

        Also, for each folded node that continues, the position of the diagram that opens it.
        """
        structure, rows = self._tree.structure, self._tree.shown_tally.rows
        diagrams: list[Diagram] = []
        places: dict[int, int] = {}
        first = int(self._wanted[0])
        waiting = [first]
        while waiting and len(diagrams) < MOST_SLIDES:
            self._progress.check()
            node = waiting[0]
            diagram, above = self._whole(node), int(structure.parent[node])
            # Starting higher up, small branches share a slide.
            while diagram and above > first and (larger := self._whole(above)):
                diagram, above = larger, int(structure.parent[above])
            diagram = diagram or self._top(node)
            opened = {node, *diagram.nodes[diagram.is_open].tolist()}
            places |= dict.fromkeys(opened.intersection(waiting) - {first}, len(diagrams))
            folded = diagram.nodes[diagram.is_folded]
            waiting = [each for each in waiting if each not in opened]
            waiting += folded[~self._folded[folded]].tolist()
            waiting.sort(key=lambda each: -rows[each])
            diagrams.append(diagram)
        return diagrams, places

    def _whole(self, root: int) -> Diagram | None:
        """All below a node, if it can be read; turned the other way if only that is so."""
        end = self._tree.structure.end[root]
        nodes = self._wanted[(self._wanted >= root) & (self._wanted < end)]
        return next(filter(None, (self._readable(nodes, way) for way in self._ways)), None)

    def _top(self, root: int) -> Diagram:
        """In the direction that shows more. A node's own branches are shown, however small."""
        structure, diagrams = self._tree.structure, []
        for way in self._ways:

            def fits(nodes: Ints, way: bool = way) -> bool:
                return bool(np.isin(nodes, self._wanted).all() and self._readable(nodes, way))

            is_last = structure.is_leaf[root] or self._folded[root]
            nodes = np.array([root]) if is_last else nodes_that_fit(self._tree, fits, root)
            diagrams.append(Diagram(self._drafts, nodes, self._drafts.measured(nodes), way))
        room = self._room(root)
        return max(diagrams, key=lambda each: (len(each), min(_scale(each, room), _LEAST_SCALE)))

    def _readable(self, nodes: Ints, downward: bool) -> Diagram | None:
        if len(nodes) > _MOST_NODES:
            return None
        room, sizes = self._room(int(nodes[0])), self._drafts.measured(nodes)
        for air in (AIR, AIR / 2, 0):
            diagram = Diagram(self._drafts, nodes, sizes, downward, air)
            if _scale(diagram, room) >= _LEAST_SCALE + air / 80:
                return diagram
        return None

    def _scope(self, root: int) -> Block:
        rule = rule_lines(self._tree.structure, root, self._tree.schema, 12)
        text = f"Rows where {' and '.join(rule)}" if rule else ""
        return self._fonts.wrapped(text, Style.LABEL, _TITLE.width)

    def _room(self, root: int) -> Box:
        """For the tree, in points."""
        top = _TITLE.y + _TITLE.height + 6 + (self._scope(root).height + 6 if root else 0)
        return Box(_MARGIN, top, _TITLE.width, max(self._foot - top - 10, 100))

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

    def _draw_tree(self, slide: Any, diagram: Diagram, continued: _Continued) -> None:
        room, ids = self._room(int(diagram.nodes[0])), self._tree.structure.ids[diagram.nodes]
        scale, bounds, (x, y) = _scale(diagram, room), diagram.bounds, room.centre
        origin = x - scale * bounds.width / 2, y - scale * bounds.height / 2
        surface = SlideSurface(slide, self._fonts, origin, scale)
        painter = _SlidePainter(surface, diagram, self._palette, continued=continued)
        for at in range(len(diagram)):
            made = len(surface.shapes)
            painter.node(at)
            surface.boxes[diagram.card_box(at)].name = f"Card {ids[at]}"
            surface.group(surface.shapes[made:], f"Node {ids[at]}")
        # Siblings share a stem. Each goes behind those before it, so the thickest shows.
        for at in np.argsort(-diagram.thickness[1:], kind="stable").tolist():
            painter.connect(at + 1)

    def _draw_notes(self, slide: Any, diagram: Diagram, continued: _Continued) -> None:
        surface, colours = SlideSurface(slide, self._fonts, (_MARGIN, 0), 1), self._palette.colours
        surface.text(0, _TITLE.y + _TITLE.height, self._scope(int(diagram.nodes[0])), colours.text)
        if defined := self._footnotes():
            surface.text(0, _HEIGHT - 14 - self._defined.height, self._defined, colours.muted)
            slide.notes_slide.notes_text_frame.text = "\n".join(map(printable, defined))
        if self._options.legend:
            made = len(surface.shapes)
            self._legend.draw(surface, 0, self._foot, self._palette)
            goes_on = {node in continued for node in diagram.nodes[diagram.is_folded].tolist()}
            key = self._drafts.cards.key() + _CONTINUED_KEY * (True in goes_on)
            key += FOLDS_KEY * (False in goes_on)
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
