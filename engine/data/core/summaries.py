"""What one column holds: a few figures, and its distribution by class."""

import math
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.cases import case_quantiles
from engine.data.core.formatting import DAY, exact_number, rounded_number, value_text
from engine.data.core.table import Column, ColumnSpec, Kind

MOST_BINS = 24
MOST_LEVELS = 12
MOST_CLASSES = 11


@dataclass(frozen=True)
class Summary:
    spec: ColumnSpec
    missing: int
    # (name, value), such as ("Mean", "43.92").
    figures: list[tuple[str, str]]
    # What each bar counts: a level, or a range of values.
    labels: list[str]
    # A row per bar and a column per class, then one for rows without a class.
    counts: Ints
    classes: tuple[str, ...]
    # The texts at the two ends of a histogram's axis.
    ends: tuple[str, str] = ("", "")
    # The column's mean in each class; empty for levels.
    class_means: list[str] = field(default_factory=list)
    noun: str = "row"

    @property
    def key(self) -> tuple[str, ...]:
        """What each column of `counts` that is in use stands for."""
        classless = self.classes and self.counts[:, -1].any()
        return (*self.classes, "class unknown") if classless else self.classes

    @property
    def full_bar(self) -> int:
        """The rows in a bar of full length. The bar of all other levels would dwarf the rest."""
        lumped = self.spec.kind is Kind.NOMINAL and len(self.spec.levels) > MOST_LEVELS
        return int(self.counts[: -1 if lumped else None].sum(axis=1).max(initial=0))


def summarise(column: Column, target: Column, cases: Ints | None = None) -> Summary:
    """A column's figures and distribution, by class if the target has few enough.

    In a table of counts, `cases` gives those of each row.
    """
    classes = target.levels if len(target.levels) <= MOST_CLASSES else ()
    blank = column.missing()
    present = ~blank if cases is None else ~blank & (cases > 0)
    counts = None if cases is None else cases[present]
    values, width = column.values[present], len(classes) + 1
    groups = target.values[present] % width if classes else np.zeros(len(values), np.int32)
    spec, missing = column.spec, missing_count(column, cases)
    if not len(values):
        return Summary(spec, missing, [], [], np.zeros((0, width), np.int64), classes)

    noun = "row" if cases is None else "case"

    def tally(bars: Ints, labels: list[str]) -> Ints:
        sizes = np.bincount(bars * width + groups, counts, len(labels) * width)
        return sizes.astype(np.int64).reshape(-1, width)

    if spec.kind.has_levels:
        sizes = np.bincount(values, counts, len(spec.levels))
        bar_of, labels = _level_bars(spec, sizes)
        figures = [("Levels", f"{len(sizes):,}"), ("Commonest", spec.levels[sizes.argmax()])]
        return Summary(
            spec, missing, figures, labels, tally(bar_of[values], labels), classes, noun=noun
        )
    low, high = float(values.min()), float(values.max())
    bars, labels, ends = _number_bars(spec, values, low, high)
    with np.errstate(all="ignore"):
        sums = np.bincount(groups, values if counts is None else values * counts, width)
        means = sums / np.bincount(groups, counts, width)
        figures = _number_figures(spec, values, counts, low, high)
    class_means = [_rounded(spec, mean, low, high) for mean in means.tolist()]
    return Summary(
        spec, missing, figures, labels, tally(bars, labels), classes, ends, class_means, noun
    )


def missing_count(column: Column, cases: Ints | None) -> int:
    return int((column.missing() if cases is None else cases[column.missing()]).sum())


def _rounded(spec: ColumnSpec, value: float, *among: float) -> str:
    if not math.isfinite(value):
        return "–"
    if spec.has_time and spec.kind is Kind.CONTINUOUS:
        return value_text(spec, round(value))
    if spec.kind is Kind.DATE:
        return value_text(spec, value)[:10]
    return rounded_number(value, among=among)


def _number_figures(
    spec: ColumnSpec, values: Floats, counts: Ints | None, low: float, high: float
) -> list[tuple[str, str]]:
    middle = np.median(values) if counts is None else case_quantiles(values, counts, [0.5])[0]
    median = ("Median", _rounded(spec, float(middle), low, high))
    if spec.kind is Kind.DATE:
        return [("Earliest", value_text(spec, low)), ("Latest", value_text(spec, high)), median]
    size = len(values) if counts is None else int(counts.sum())
    mean = float(np.average(values, weights=counts))
    variance = float(np.average((values - mean) ** 2, weights=counts))
    std = math.sqrt(variance * size / (size - 1)) if size > 1 else math.nan
    return [
        ("Mean", _rounded(spec, mean, low, high)),
        ("Std. dev.", _rounded(spec, std, 0)),
        ("Lowest", value_text(spec, low) if spec.has_time else f"{low:.7g}"),
        ("Highest", value_text(spec, high) if spec.has_time else f"{high:.7g}"),
        median,
    ]


def _level_bars(spec: ColumnSpec, sizes: Ints) -> tuple[Ints, list[str]]:
    """Each level's bar. Ordinal levels share bars with their neighbours, rare nominal ones one."""
    levels, positions = spec.levels, np.arange(len(sizes))
    if len(levels) <= MOST_LEVELS:
        return positions, list(levels)
    if spec.kind is Kind.ORDINAL:
        step = math.ceil(len(levels) / MOST_LEVELS)
        runs = [(at, min(at + step, len(levels)) - 1) for at in range(0, len(levels), step)]
        labels = [levels[a] if a == b else f"{levels[a]} to {levels[b]}" for a, b in runs]
        return positions // step, labels
    commonest = np.argsort(-sizes, kind="stable")[: MOST_LEVELS - 1]
    bar_of = np.full(len(levels), len(commonest))
    bar_of[commonest] = np.arange(len(commonest))
    return bar_of, [*(levels[at] for at in commonest), f"{len(levels) - len(commonest):,} others"]


def _number_bars(
    spec: ColumnSpec, values: Floats, low: float, high: float
) -> tuple[Ints, list[str], tuple[str, str]]:
    """Each value's bar, the bars' labels and the axis's ends."""
    if low == high or (high - low < MOST_BINS and (values == np.floor(values)).all()):
        labels = [value_text(spec, low + step) for step in range(int(high - low) + 1)]
        return (values - low).astype(np.int32), labels, (labels[0], labels[-1])
    clock = 3_600 if high - low > 36_000 else 60 if high - low > 600 else 1
    edges = _round_edges(
        low, high, DAY if spec.kind is Kind.DATE else clock if spec.has_time else 1
    )
    if spec.kind is Kind.DATE or spec.has_time:
        texts = [value_text(spec, edge) for edge in np.clip(edges, low, high).tolist()]
    else:
        texts = [exact_number(edge) for edge in edges.tolist()]
    labels = [f"{texts[at]} to under {texts[at + 1]}" for at in range(len(texts) - 1)]
    labels[-1] = f"{texts[-2]} to {texts[-1]}"
    return np.searchsorted(edges[1:-1], values, "right"), labels, (texts[0], texts[-1])


def _round_edges(low: float, high: float, unit: float) -> Floats:
    """Multiples of 1, 2 or 5 times a power of ten of `unit`, which cover the range."""
    least = high / unit / (MOST_BINS - 1) - low / unit / (MOST_BINS - 1)
    if not 1e-300 < least < 1e300 or least * unit < 1e-12 * max(abs(low), abs(high)):
        return np.array([low, high])
    power = math.floor(math.log10(least))
    factor = next(each for each in (1, 2, 5, 10) if each * 10.0**power >= least)
    step = factor * 10.0**power * unit
    multiples = range(math.floor(low / step), math.ceil(high / step) + 1)
    return np.array([float(f"{each * factor}e{power}") * unit for each in multiples])
