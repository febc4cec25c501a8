"""The report's own small drawings."""

from collections.abc import Sequence
from html import escape

from engine.evaluation.curves import Curve
from engine.export.branches import one_line
from engine.report.blocks import Picture

ACCENT, MUTED = "#1f6fd0", "#5d6875"
_SIDE, _LEFT, _TOP, _PANEL = 230, 52, 26, 330


def bar(shares: Sequence[float], colours: Sequence[str], width: int = 84) -> Picture:
    """Shares of the width, end to end."""
    shapes, left = [f'<rect width="{width}" height="9" fill="#eceef1"/>'], 0.0
    for share, colour in zip(shares, colours, strict=True):
        if share > 0:
            length = share * width
            shapes.append(f'<rect x="{left:.2f}" width="{length:.2f}" height="9" fill="{colour}"/>')
            left += length
    return Picture.drawn(width, 9, "".join(shapes))


def words(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" font-size="11" text-anchor="{anchor}" fill="{MUTED}"{more}>'
        f"{escape(one_line(text))}</text>"
    )


def _panel(title: str, across: str, up: str, curve: Curve) -> str:
    shapes = [words(0, -12, title, "start", ' font-weight="600"')]
    for quarter in range(5):
        at = quarter * _SIDE / 4
        shapes.append(f'<path d="M{at} 0v{_SIDE}M0 {at}h{_SIDE}" stroke="#eceef1"/>')
        shapes.append(words(at, _SIDE + 15, f"{25 * quarter}%"))
        shapes.append(words(-6, _SIDE - at + 4, f"{25 * quarter}%", "end"))
    pairs = zip(*curve, strict=True)
    points = "L".join(f"{x * _SIDE:.1f} {(1 - y) * _SIDE:.1f}" for x, y in pairs)
    shapes += [
        f'<path d="M0 {_SIDE}L{_SIDE} 0" stroke="#a5adb8" stroke-dasharray="4 4"/>',
        f'<path d="M{points}" fill="none" stroke="{ACCENT}" stroke-width="2"/>',
        words(_SIDE / 2, _SIDE + 33, across),
        words(-_SIDE / 2, -41, up, more=' transform="rotate(-90)"'),
    ]
    return "".join(shapes)


def ranking_curves(roc: Curve, gains: Curve) -> Picture:
    panels = (
        _panel("ROC curve", "False positive rate", "Recall", roc),
        _panel("Cumulative gains", "Rows taken, likeliest first", "Recall", gains),
    )
    shapes = "".join(
        f'<g transform="translate({_LEFT + at * _PANEL} {_TOP})">{panel}</g>'
        for at, panel in enumerate(panels)
    )
    return Picture.drawn(_PANEL + _LEFT + _SIDE + 20, _TOP + _SIDE + 40, shapes)
