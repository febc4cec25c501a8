"""The one painter of trees, for the screen and for every export."""

from dataclasses import dataclass

from engine.palette import mixed
from gui.rendering.card_layout import PADDING, draw_bar, draw_words
from gui.rendering.diagram import Diagram
from gui.rendering.fonts import Block, Style
from gui.rendering.palette import Palette
from gui.rendering.surfaces import Box, Steps, Surface

RADIUS = 5
_THINNEST = 1.4
_TAG_HEIGHT = 13
_MOST_FANNED = 7


@dataclass(frozen=True)
class TreePainter:
    surface: Surface
    diagram: Diagram
    palette: Palette
    # From afar there are no labels, and a card has only its class, in large letters, and its bar.
    glance: bool = False
    # On a tiled page, nodes that cross this box are drawn without words; another page has them.
    page: Box | None = None

    def branch(self, at: int, colour: str = "", least: float = _THINNEST) -> None:
        diagram, point, node = self.diagram, self.diagram.point, int(self.diagram.nodes[at])
        if not node:
            return
        across, end = diagram.across.item(at), diagram.along.item(at)
        ink = colour or self.palette.branch(int(diagram.drafts.shades[node]))
        width = max(diagram.thickness.item(at), least * (2 if self.glance else 1))
        if not self.glance:
            # The branch stops short of its label and goes on after it.
            label, air = self._label(at), 1 if diagram.downward else 3
            stub = point(across, end - diagram.stub + air)
            self.surface.path(stub, [(point(across, end),)], ink, width)
            end -= diagram.stub + point(label.width, label.height)[1] + air - 1
        if not at:
            return
        level, placed, parent = diagram.level[at], diagram.placement, int(diagram.parent[at])
        above = diagram.box(*diagram.card_box(parent))
        start, leaving = above.y + above.height - 1, diagram.exits.item(at)
        turn, turned = placed.card_stop.item(level - 1), min(placed.label_start.item(level), end)
        middle = (turn + turned) / 2
        last: Steps = [(point(across, end),)] if end > turned else []
        if diagram.tree.structure.nodes["branches"][diagram.nodes[parent]] <= _MOST_FANNED:
            curve = point(leaving, middle), point(across, middle), point(across, turned)
            steps = [(point(leaving, turn),), curve, *last]
            self.surface.path(point(leaving, start), steps, ink, width)
            return
        # Many siblings share one rail, where a fan of curves would be a tangle.
        leaving, middle = diagram.across.item(parent), (turn + placed.label_start.item(level)) / 2
        bend = across - min(max(across - leaving, -RADIUS), RADIUS)
        corner = point(across, middle), point(across, middle), point(across, middle + RADIUS)
        self.surface.path(point(bend, middle), [corner, (point(across, end),)], ink, width)
        rail = [(point(leaving, middle),), (point(bend, middle),)]
        self.surface.path(point(leaving, start), rail, colour or self.palette.colours.faint, width)

    def node(self, at: int, label_colour: str = "") -> None:
        diagram, palette, surface = self.diagram, self.palette, self.surface
        node, colours = int(diagram.nodes[at]), palette.colours
        card_layout, box = diagram.drafts.card_layout(node), diagram.card_box(at)
        shade, folded = int(diagram.drafts.shades[node]), diagram.is_folded[at]
        if folded or diagram.is_open[at]:
            fill, line = colours.raised, mixed(colours.border, colours.faint, 0.55)
        else:
            fill, line = palette.leaf(shade)
        if folded:
            across, along, breadth, length = diagram.box(*box)
            behind = diagram.box(across + 4, along + 3, breadth - 8, length)
            surface.box(behind, RADIUS, fill, line)
        surface.box(box, RADIUS, fill, line)
        width = box.width - 2 * PADDING
        bar = Box(box.x + PADDING, box.y + card_layout.bar_top, width, card_layout.bar_height)
        if self.glance:
            self._glance(card_layout.card.face.heading, box)
            bar = Box(bar.x, box.y + box.height - 13, bar.width, 8)
        draw_bar(surface, card_layout.card, bar, palette)
        if self.page is not None and not self.page.holds(diagram.node_box(at)):
            return
        if not self.glance:
            draw_words(surface, card_layout, box, palette)
            self._draw_label(at, label_colour or colours.text)
        if folded:
            self.tag(at)

    def tag(self, at: int) -> None:
        """What is clicked to fold a node, or on a folded one says how many leaves it hides."""
        box, text = tag_of(self.diagram, at)
        colours = self.palette.colours
        self.surface.box(box, _TAG_HEIGHT / 2, colours.muted)
        self.surface.text(box.x + box.width / 2, box.y - 0.4, text, colours.surface, 0.5)

    def ring(self, at: int, colour: str, width: float) -> None:
        box = self.diagram.card_box(at).grown(width / 2)
        self.surface.box(box, RADIUS + width / 2, "", colour, width)

    def _label(self, at: int) -> Block:
        diagram = self.diagram
        return diagram.drafts.label_within(int(diagram.nodes[at]), *diagram.sizes[at, 2:].tolist())

    def _draw_label(self, at: int, colour: str) -> None:
        diagram, label = self.diagram, self._label(at)
        across, end = diagram.across.item(at), diagram.along.item(at) - diagram.stub
        if not label.lines:
            return
        if diagram.downward:
            self.surface.text(across, end - label.height, label, colour, 0.5)
        else:
            self.surface.text(end - label.width / 2, across - label.height / 2, label, colour, 0.5)

    def _glance(self, heading: str, box: Box) -> None:
        text = self.diagram.drafts.fonts.elided(heading, Style.GLANCE, box.width - 6)
        top = box.y + (box.height - 13 - Style.GLANCE.height) / 2
        block = Block((text,), Style.GLANCE, box.width)
        self.surface.text(box.x + box.width / 2, top, block, self.palette.colours.text, 0.5)


def tag_of(diagram: Diagram, at: int) -> tuple[Box, Block]:
    drafts, card = diagram.drafts, diagram.card_box(at)
    hidden = drafts.cards.leaves_below(int(diagram.nodes[at])) if diagram.is_folded[at] else 0
    count = f"{hidden // 1000}k" if hidden >= 1000 else hidden
    text = drafts.fonts.wrapped(f"+{count}" if hidden else "−", Style.SMALL, 1000)
    width = text.width + 9
    if diagram.downward:
        x, y = card.x + (card.width - width) / 2, card.y + card.height - 2
    else:
        x, y = card.x + card.width - 2, card.y + (card.height - _TAG_HEIGHT) / 2
    return Box(x, y, width, _TAG_HEIGHT), text
