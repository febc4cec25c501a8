"""A surface that makes PowerPoint's own shapes, each of which can be moved and edited."""

from collections.abc import Sequence
from copy import deepcopy
from io import BytesIO
from typing import Any

from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_LINE
from pptx.enum.shapes import MSO_CONNECTOR, MSO_SHAPE
from pptx.enum.text import MSO_AUTO_SIZE, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.util import Pt
from PySide6.QtGui import QImage

from engine.palette import mixed
from gui.rendering.fonts import Block, Fonts, Style, in_reading_order
from gui.rendering.surfaces import Box, Point, Runs, Steps, png_bytes

_ALIGNMENTS = {0: PP_ALIGN.LEFT, 0.5: PP_ALIGN.CENTER, 1: PP_ALIGN.RIGHT}
# A box's connection sites, as the format numbers them.
_TOP, _LEFT, _BOTTOM, _RIGHT = range(4)
_QUARTER_TURN = 5_400_000


def rgb(colour: str) -> Any:
    return RGBColor(*bytes.fromhex(colour[1:]))  # type: ignore[no-untyped-call]


def _fill(shape: Any, colour: str) -> None:
    if colour:
        shape.fill.solid()
        shape.fill.fore_color.rgb = rgb(colour)
    else:
        shape.fill.background()


class SlideSurface:
    """A pixel is `scale` points, and the figure's origin is `origin` points into the slide.

    What is translucent elsewhere is paler here. `shapes` are those made so far.
    """

    def __init__(self, slide: Any, fonts: Fonts, origin: Point, scale: float) -> None:
        self.fonts, self._slide, self._origin, self._scale = fonts, slide, origin, scale
        # Or else each new shape searches all the others for a free id.
        slide.shapes.turbo_add_enabled = True
        self.shapes: list[Any] = []
        self.boxes: dict[Box, Any] = {}
        self._bodies: dict[object, Any] = {}

    def box(self, box: Box, radius: float, fill: str, line: str = "", width: float = 1) -> None:
        kind = MSO_SHAPE.ROUNDED_RECTANGLE if radius else MSO_SHAPE.RECTANGLE
        shape = self.boxes[box] = self._slide.shapes.add_shape(kind, *self._placed(box))
        if radius:
            shape.adjustments[0] = min(radius / min(box.width, box.height), 0.5)
        _fill(shape, fill)
        self._add(shape, line, width)

    def path(self, start: Point, steps: Steps, colour: str, width: float) -> None:
        """A curve is cut short to a line."""
        self.lines([[start, *(step[-1] for step in steps)]], colour, width)

    def lines(
        self, runs: Runs, colour: str, width: float, opacity: float = 1, dashed: bool = False
    ) -> None:
        for run in runs:
            shape = self._freeform(run, "")
            self._add(shape, mixed("#ffffff", colour, opacity), width)
            shape.line.dash_style = MSO_LINE.DASH if dashed else None

    def polygon(
        self, corners: Sequence[Point], fill: str, opacity: float = 1, crisp: bool = False
    ) -> None:
        self._add(self._freeform(corners, mixed("#ffffff", fill, opacity)))

    def dots(self, centres: Sequence[Point], size: float, colour: str, opacity: float = 1) -> None:
        for x, y in centres:
            self.box(Box(x, y, 0, 0).grown(size / 2), size, mixed("#ffffff", colour, opacity))

    def image(self, box: Box, image: QImage) -> None:
        self._add(self._slide.shapes.add_picture(BytesIO(png_bytes(image)), *self._placed(box)))

    def text(
        self,
        x: float,
        top: float,
        block: Block,
        colour: str,
        anchor: float = 0,
        upright: bool = False,
    ) -> None:
        if not any(block.lines):
            return
        style, box = block.style, Box(x - anchor * block.width, top, block.width, block.height)
        if upright:
            box = box._replace(x=x - block.width / 2, y=top + (anchor - 0.5) * block.width)
        shape = self._slide.shapes.add_textbox(*self._placed(box))
        shape.rotation = -90 * upright
        look = style, colour, anchor, len(block.lines)
        if look not in self._bodies:
            self._set_look(shape.text_frame, *look)
            self._bodies[look] = shape.element.txBody
        # Copying a look is several times quicker than setting it again.
        body = deepcopy(self._bodies[look])
        shape.element.replace(shape.element.txBody, body)
        for run, line in zip(body.iter(qn("a:r")), block.lines, strict=True):
            run.text = in_reading_order(line, style)
        self.shapes.append(shape)

    def _set_look(self, frame: Any, style: Style, colour: str, anchor: float, lines: int) -> None:
        frame.word_wrap, frame.auto_size = False, MSO_AUTO_SIZE.NONE
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
        (paragraph,) = frame.paragraphs
        paragraph.alignment = _ALIGNMENTS[anchor]
        paragraph.line_spacing = self._length(style.height)
        for at in range(lines):
            if at:
                paragraph.add_line_break()
            run = paragraph.add_run()
            run.font.size, run.font.bold = self._length(style.size), style.bold
            run.font.color.rgb = rgb(colour)

    def group(self, shapes: Sequence[Any], name: str) -> None:
        self._slide.shapes.add_group_shape(shapes).name = name
        # A group takes its id without telling the count.
        self._slide.shapes.turbo_add_enabled = True

    def connect(
        self,
        first: Any,
        second: Any,
        downward: bool,
        colour: str,
        width: float,
        turn: float | None = None,
    ) -> Any:
        """A connector behind all else, glued to two shapes: straight, or an elbow at `turn`."""
        kind = MSO_CONNECTOR.STRAIGHT if turn is None else MSO_CONNECTOR.ELBOW
        line = self._slide.shapes.add_connector(kind, 0, 0, 0, 0)
        line.begin_connect(first, _BOTTOM if downward else _RIGHT)
        line.end_connect(second, _TOP if downward else _LEFT)
        if turn is not None:
            _bend(line, downward, self._point(turn, turn)[downward])
        self._add(line, colour, width)
        self._slide.shapes.element.insert(2, line.element)
        return line

    def _length(self, pixels: float) -> Any:
        return Pt(pixels * self._scale)

    def _point(self, x: float, y: float) -> tuple[int, int]:
        return Pt(self._origin[0] + x * self._scale), Pt(self._origin[1] + y * self._scale)

    def _placed(self, box: Box) -> tuple[int, ...]:
        return *self._point(box.x, box.y), self._length(box.width), self._length(box.height)

    def _freeform(self, points: Sequence[Point], fill: str) -> Any:
        start, *others = (self._point(*each) for each in points)
        builder = self._slide.shapes.build_freeform(*start)
        shape = builder.add_line_segments(others, close=bool(fill)).convert_to_shape()
        _fill(shape, fill)
        return shape

    def _add(self, shape: Any, line: str = "", width: float = 1) -> None:
        # The theme's style would give it a shadow.
        for style in shape.element.findall(qn("p:style")):
            shape.element.remove(style)
        if line:
            shape.line.color.rgb, shape.line.width = rgb(line), self._length(width)
        else:
            shape.line.fill.background()
        self.shapes.append(shape)


def _bend(line: Any, downward: bool, turn: int) -> None:
    outline = line.element.spPr
    start, end = (line.begin_x, line.begin_y), (line.end_x, line.end_y)
    if downward:
        # An elbow leaves sideways, so one that leaves downward is stored turned.
        line.width, line.height = end[1] - start[1], abs(end[0] - start[0])
        line.left = (start[0] + end[0] - line.width) // 2
        line.top = (start[1] + end[1] - line.height) // 2
        outline.xfrm.flipH, outline.xfrm.flipV = end[0] > start[0], False
        outline.xfrm.set("rot", str(_QUARTER_TURN * (3 if end[0] > start[0] else 1)))
    share = round(100_000 * (turn - start[downward]) / (end[downward] - start[downward]))
    guide = parse_xml(f'<a:gd {nsdecls("a")} name="adj1" fmla="val {share}"/>')
    outline.find(qn("a:prstGeom")).find(qn("a:avLst")).append(guide)
