"""The forest plot as plain SVG, for web pages and reports."""

from html import escape

from engine.regression_analysis.forest_plot import Forest, Line, Whisker, forest_of
from engine.regression_analysis.results import Analysis

_WIDTH, _ROW, _LETTER, _NARROWEST_PLOT = 900, 24, 7.6, 190
_LINES_A_DRAWING = 40
_TEXT, _MUTED, _FAINT, _RULE, _ACCENT = "#1d232b", "#5d6875", "#a5adb8", "#d9dde3", "#1f6fd0"


def forest_drawings(analysis: Analysis) -> list[str]:
    """SVG elements on one axis, each short enough for a page."""
    forest = forest_of(analysis)
    starts = range(0, len(forest.lines), _LINES_A_DRAWING)
    return [_Drawing(forest).of(forest.lines[at : at + _LINES_A_DRAWING]) for at in starts]


def _text(x: float, row: int, text: str, colour: str, anchor: str, bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    place = f'x="{x:.0f}" y="{row * _ROW + 16}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}"{weight}>{escape(text)}</text>' if text else ""


def _clipped(text: str, most: int) -> str:
    text = "".join(each if each.isprintable() else " " for each in text)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _stroke(path: str, colour: str, width: float = 1) -> str:
    return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


class _Drawing:
    def __init__(self, forest: Forest) -> None:
        self.forest = forest
        rows = [forest.titles, *map(forest.figures, forest.lines)]
        widths = [max(map(len, column)) * _LETTER + 14 for column in zip(*rows, strict=True)]
        longest = max(len(forest.measure), *(len(line.full_label) + 2 for line in forest.lines))
        room = max(_WIDTH - sum(widths) - _NARROWEST_PLOT, 120)
        edge = self.label_width = min(longest * _LETTER + 1, room)
        self.edges = [edge := edge + width for width in widths]
        self.start = edge + 24

    def _x(self, place: float) -> float:
        return round(self.start + min(max(place, 0), 1) * (_WIDTH - 24 - self.start), 1)

    def of(self, lines: list[Line]) -> str:
        forest, bottom = self.forest, (len(lines) + 1) * _ROW
        shapes = [_stroke(f"M0 {y}H{_WIDTH}", _RULE) for y in (_ROW, bottom)]
        for place, label in forest.ticks:
            colour = _FAINT if abs(place - forest.no_effect) < 1e-9 else "#eceef1"
            shapes.append(_stroke(f"M{self._x(place)} {_ROW}V{bottom}", colour))
            shapes.append(_text(self._x(place), len(lines) + 1, label, _MUTED, "middle"))
        shapes.append(_text(0, 0, forest.measure, _MUTED, "start"))
        for edge, title in zip(self.edges, forest.titles, strict=True):
            shapes.append(_text(edge, 0, title, _ACCENT if title == "Adjusted" else _MUTED, "end"))
        for row, line in enumerate(lines, 1):
            shapes += self._line(row, line)
        size = f'width="{_WIDTH}" height="{bottom + _ROW}" viewBox="0 0 {_WIDTH} {bottom + _ROW}"'
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif"'
            f' font-size="13">{"".join(shapes)}</svg>'
        )

    def _line(self, row: int, line: Line) -> list[str]:
        indent = 14 * (line.style == "level")
        room = self.label_width if line.adjusted else self.edges[-2]
        most = int((room - indent) / _LETTER)
        aside = _clipped(line.aside, max(most // 2, most - len(line.label) - 2))
        name = _clipped(line.label, most - len(aside) - 2 * bool(aside))
        label = line._replace(label=name, aside=aside).full_label
        shapes = [_text(indent, row, label, _TEXT, "start", line.style == "class")]
        colours = [_MUTED] * self.forest.has_crude + [_TEXT, _TEXT]
        for edge, text, colour in zip(self.edges, self.forest.figures(line), colours, strict=True):
            shapes.append(_text(edge, row, text, colour, "end"))
        middle = (row + 0.5) * _ROW
        return [
            *shapes,
            self._whisker(line.crude_whisker, middle + 5, _FAINT, 2.5),
            self._whisker(line.whisker, middle - 3 * bool(line.crude_whisker), _ACCENT, 4),
        ]

    def _whisker(self, whisker: Whisker | None, y: float, colour: str, radius: float) -> str:
        if whisker is None:
            return ""
        path = f"M{self._x(whisker.low)} {y}H{self._x(whisker.high)}"
        for end in (whisker.low, whisker.high):
            if not 0 <= end <= 1:
                back = 4 if end < 0 else -4
                path += f"M{self._x(end) + back} {y - 3}l{-back} 3l{back} 3"
        dot = f'<circle cx="{self._x(whisker.middle)}" cy="{y}" r="{radius}" fill="{colour}"/>'
        return _stroke(path, colour, radius / 2) + (dot if 0 <= whisker.middle <= 1 else "")
