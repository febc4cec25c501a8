"""A frontier as an SVG element, for reports. It needs no window."""

from collections.abc import Iterator
from html import escape
from itertools import groupby

from engine.arrays import Ints, sample_of
from engine.data.core.problem import Problem
from engine.frontier.axes import Box, shortened
from engine.frontier.colours import Colouring
from engine.frontier.frontier import Backdrop, Frontier
from engine.frontier.rows import mark_rows
from engine.model.protocol import Model
from engine.palette import colour_text
from engine.progress import Progress

_WIDTH, _HEIGHT = 560, 340
_LEFT, _TOP, _RIGHT, _BOTTOM = 130, 10, 140, 46
_CELLS = (140, 85)
_MOST_DOTS = 1500
_MOST_IN_LEGEND = 16
_INK, _LINE = "#1d232b", "#5d6875"


def frontier_figure(
    model: Model,
    problem: Problem,
    rows: Ints,
    progress: Progress,
    columns: tuple[int, int] | None = None,
) -> tuple[str, str]:
    """An <svg> element with users' text escaped, and its caption as plain text.

    Raises UserError if the table has fewer than two inputs.
    """
    shown = sample_of(rows, _MOST_DOTS)
    frontier = Frontier.of(model, problem, shown, progress, columns)
    box = frontier.plane.whole
    marks = mark_rows(frontier.cloud, box, _CELLS, frontier.colouring, _MOST_DOTS)
    parts = [*_backdrop(frontier.backdrop(box, _CELLS, progress), frontier.colouring)]
    dots = marks.dots
    inks = frontier.colouring.inks(dots.targets)
    for x, y, ink, wrong in zip(dots.xs, dots.ys, map(colour_text, inks), dots.wrong, strict=True):
        across, down = _pixel(box, x, y)
        parts.append(
            f'<path d="M{across - 3:.1f} {down - 3:.1f}l6 6m0 -6l-6 6" stroke="{ink}"'
            ' stroke-width="1.7"/>'
            if wrong
            else f'<circle cx="{across:.1f}" cy="{down:.1f}" r="2.3" fill="{ink}"/>'
        )
    size = f"{_LEFT + _WIDTH + _RIGHT} {_TOP + _HEIGHT + _BOTTOM}"
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{-_LEFT} {-_TOP} {size}" role="img"'
        f' font-family="sans-serif" font-size="12" fill="{_INK}">'
        f"{''.join([*parts, *_labels(frontier)])}</svg>"
    )
    caption = frontier.rows_text(marks) + "."
    if len(shown) < len(rows):
        caption += f" They are a random sample of {len(rows):,}."
    if held := frontier.plane.slice_text(frontier.plane.held_columns(model), 20):
        caption += f" The regions are a slice of the model at {held}."
    return svg, caption


def _pixel(box: Box, x: float, y: float) -> tuple[float, float]:
    return (x - box.x.low) / box.x.length * _WIDTH, (box.y.high - y) / box.y.length * _HEIGHT


def _path(box: Box, points: tuple[tuple[float, float], ...]) -> str:
    return "M" + "L".join("{:.1f} {:.1f}".format(*_pixel(box, *point)) for point in points)


def _backdrop(backdrop: Backdrop, colouring: Colouring) -> Iterator[str]:
    washes = colouring.washes(backdrop.predicted, backdrop.certainty, "#ffffff")
    yield '<g shape-rendering="crispEdges">'
    if backdrop.tiling is not None:
        for region, colour in zip(backdrop.tiling.regions, washes, strict=True):
            yield f'<path d="{_path(backdrop.box, region.corners)}Z" fill="{colour_text(colour)}"/>'
        lines = "".join(_path(backdrop.box, border.ends) for border in backdrop.tiling.borders)
        yield f'</g><path d="{lines}" fill="none" stroke="{_LINE}" stroke-width="0.7"/>'
        return
    wide, high = _WIDTH // _CELLS[0], _HEIGHT // _CELLS[1]
    # Coarser shades make longer runs of one colour, and so a smaller file.
    for row, colours in enumerate(washes[::-1] | 3):
        left = 0
        for colour, run in groupby(map(colour_text, colours)):
            length = wide * len(list(run))
            yield f'<path d="M{left} {row * high}h{length}v{high}h-{length}Z" fill="{colour}"/>'
            left += length
    yield "</g>"


def _text(x: float, y: float, text: str, anchor: str, extra: str = "") -> str:
    printable = "".join(each for each in text if each.isprintable())
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{extra}>{escape(printable)}</text>'


def _labels(frontier: Frontier) -> Iterator[str]:
    plane, box = frontier.plane, frontier.plane.whole
    yield f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="none" stroke="{_LINE}"/>'
    if plane.x.strip:
        edge = f"M{_pixel(box, plane.x.present.low, 0)[0]:.1f} 0v{_HEIGHT}"
        yield f'<path d="{edge}" stroke="#ffffff" stroke-width="3"/>'
    if plane.y.strip:
        edge = f"M0 {_pixel(box, 0, plane.y.present.low)[1]:.1f}h{_WIDTH}"
        yield f'<path d="{edge}" stroke="#ffffff" stroke-width="3"/>'
    for place, text in plane.x.ticks_fitting(box.x, _WIDTH / 7):
        yield _text(_pixel(box, place, 0)[0], _HEIGHT + 16, text, "middle")
    ticks = plane.y.ticks(box.y, 16 if plane.y.spec.kind.has_levels else 8)
    indent = min(20 + 7 * max((len(text) for _, text in ticks), default=0), _LEFT - 14)
    for place, text in ticks:
        yield _text(-6, _pixel(box, 0, place)[1] + 4, text, "end")
    bold = ' font-weight="600"'
    yield _text(_WIDTH / 2, _HEIGHT + 38, shortened(plane.x.spec.name, 70), "middle", bold)
    turned = f'{bold} transform="rotate(-90)"'
    yield _text(-_HEIGHT / 2, -indent, shortened(plane.y.spec.name, 45), "middle", turned)
    for at, (text, colour) in enumerate(frontier.colouring.legend()[:_MOST_IN_LEGEND]):
        yield f'<circle cx="{_WIDTH + 18}" cy="{at * 20 + 10}" r="5" fill="{colour}"/>'
        yield _text(_WIDTH + 28, at * 20 + 14, shortened(text), "start")
