"""The description of an x-y chart, from which the window and every export draw it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.data.core.ticks import number_ticks

Limits = tuple[float, float]
Ticks = list[tuple[float, str]]


class Series(NamedTuple):
    """Make one with the functions below.

    `colour` is "#rrggbb", or a name such as "accent" or "faint" that follows the theme. `size` is
    a line's width or a point's diameter in pixels. With a `name`, it is listed in the legend.
    """

    mark: Literal["line", "points", "ticks", "area", "guide"]
    x: Floats
    y: Floats
    colour: str = "accent"
    name: str = ""
    size: float = 2
    opacity: float = 1
    dashed: bool = False
    # Follows the name in an export's legend, if that has room.
    about: str = ""


def line(x: ArrayLike, y: ArrayLike, colour: str = "accent", **look: Any) -> Series:
    """NaN leaves a gap. Thin it to a few hundred points first: wide lines are slow to paint."""
    return Series("line", np.asarray(x, float), np.asarray(y, float), colour, **look)


def reference(x: ArrayLike, y: ArrayLike, name: str = "") -> Series:
    """A faint dashed line, such as that of chance."""
    return line(x, y, "faint", name=name, size=1, dashed=True)


def steps(x: ArrayLike, y: ArrayLike, colour: str = "accent", **look: Any) -> Series:
    """Each height holds until the next x, so there is one more x than y."""
    return line(np.repeat(x, 2)[1:-1], np.repeat(y, 2), colour, **look)


def step_band(x: Floats, low: Floats, high: Floats, colour: str, opacity: float = 0.1) -> Series:
    """The area between two lines of `steps`."""
    return band(np.repeat(x, 2)[1:-1], low.repeat(2), high.repeat(2), colour, opacity)


def whiskers(x: Floats, low: Floats, high: Floats, colour: str = "accent", **look: Any) -> Series:
    """An upright line at each x."""
    return line(x.repeat(3), np.c_[low, high, x * np.nan].ravel(), colour, **look)


def points(
    x: ArrayLike, y: ArrayLike, colour: str = "accent", crowd: int = 0, **look: Any
) -> Series:
    """Without a size, they are smaller and paler the more there are, or the larger `crowd` is."""
    count = crowd or np.size(x)
    size, opacity = (7, 0.8) if count < 120 else (5, 0.6) if count < 600 else (4, 0.4)
    look = {"size": size, "opacity": 1 if "size" in look else opacity} | look
    return line(x, y, colour, **look)._replace(mark="points")


def band(
    x: Floats, low: ArrayLike, high: ArrayLike, colour: str = "accent", opacity: float = 0.1
) -> Series:
    """The area between two lines."""
    outline = np.r_[np.broadcast_to(low, x.shape), np.broadcast_to(high, x.shape)[::-1]]
    return Series("area", np.r_[x, x[::-1]], outline, colour, opacity=opacity)


def bars(
    x0: ArrayLike, x1: ArrayLike, y0: ArrayLike, y1: ArrayLike, colour: str = "accent", **look: Any
) -> Series:
    """Rectangles, from x0 to x1 and from y0 to y1."""
    left, right, low, high, gap = np.broadcast_arrays(x0, x1, y0, y1, np.nan)
    x, y = np.c_[left, right, right, left, gap], np.c_[low, low, high, high, gap]
    return Series("area", x.ravel(), y.ravel(), colour, **look)


def guide(x: float = np.nan, y: float = np.nan, colour: str = "faint", name: str = "") -> Series:
    """A dashed line across the whole chart: upright at `x`, or level at `y`."""
    return reference([x], [y], name)._replace(mark="guide", colour=colour)


class Axis(NamedTuple):
    label: str = ""
    # It shows at least this much, and always all of the series.
    limits: Limits | None = None
    percent: bool = False
    # In place of round numbers: words for places, or a function like `number_ticks`.
    names: Mapping[float, str] | Callable[[float, float, int], Ticks] | None = None

    def ticks(self, low: float, high: float, most: int) -> Ticks:
        """About `most` labelled places, or fewer."""
        if callable(self.names):
            return self.names(low, high, most)
        if self.names is not None:
            shown = [(at, name) for at, name in self.names.items() if low <= at <= high]
            return shown[:: -(-len(shown) // most) or 1]
        scale, unit = (100, "%") if self.percent else (1, "")
        ticks = number_ticks(low * scale, high * scale, most)
        return [(at / scale, text + unit) for at, text in ticks]

    def shown(self, values: Sequence[Floats], margin: float) -> Limits:
        """The limits that hold these values, with a share of their length to spare."""
        known = np.concatenate([self.limits or (), *values])
        known = known[np.isfinite(known)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
        spare = (high - low) * margin if high > low else abs(low) / 10 or 0.5
        return low - spare, high + spare


def share_axis(label: str) -> Axis:
    return Axis(label, (0, 1), percent=True)


class ColourScale(NamedTuple):
    """A key to colours whose strength shows a figure: a stripe for each, from pale to strong."""

    label: str
    colours: Sequence[str]
    opacities: Limits
    ends: tuple[str, str]


class TableRow(NamedTuple):
    name: str
    colour: str
    # The counts to write under ticks at these places.
    counts: Callable[[Floats], Floats]


class AxisTable(NamedTuple):
    """Counts under the ticks of the x axis, such as the numbers at risk."""

    title: str
    rows: Sequence[TableRow]


class Chart(NamedTuple):
    """Later series are drawn over earlier ones. `caption` is shown beneath it, as text."""

    title: str = ""
    x: Axis = Axis()
    y: Axis = Axis()
    series: Sequence[Series] = ()
    caption: str = ""
    grid: bool = True
    # Of an export, in pixels.
    size: tuple[int, int] = (720, 480)
    # Drawn under the legend, and so part of an export, as a caption is not.
    note: str = ""
    scale: ColourScale | None = None
    table: AxisTable | None = None

    @property
    def limits(self) -> tuple[Limits, Limits]:
        return (
            self.x.shown([each.x for each in self.series], 0.025 if self.x.limits else 0.04),
            self.y.shown([each.y for each in self.series], 0.025 if self.y.limits else 0.05),
        )


class ShareBar(NamedTuple):
    """Shares of a small bar's width, end to end, for a row of a table."""

    shares: Sequence[float]
    colours: Sequence[str]
    width: int
