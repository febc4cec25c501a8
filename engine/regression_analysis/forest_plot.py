"""The lines and the axis of a forest plot, as the window and the exports draw it."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from engine.data.core.formatting import p_phrase, p_text
from engine.data.core.table import Kind
from engine.models.regressions.settings import Method
from engine.models.regressions.terms import effect_name, effect_of
from engine.regression_analysis.figures import effect_parts, effect_text
from engine.regression_analysis.results import Analysis, Coefficient, Estimate

_LARGEST_RATIO = math.log(100)


class Whisker(NamedTuple):
    """Places along the axis, from 0 to 1. Outside that, they run off it."""

    low: float
    middle: float
    high: float


class Line(NamedTuple):
    """`style` is "class", "heading", "term" or "level"."""

    style: str
    label: str
    crude: str = ""
    adjusted: str = ""
    p_value: str = ""
    crude_whisker: Whisker | None = None
    whisker: Whisker | None = None
    significant: bool = False
    sentence: str = ""
    # Follows the label, more quietly.
    aside: str = ""
    # The columns that it is about.
    effect: tuple[int, ...] = ()

    @property
    def full_label(self) -> str:
        return f"{self.label}, {self.aside}" if self.aside else self.label


@dataclass(frozen=True)
class ForestPlot:
    lines: list[Line]
    # Places along the axis, and their labels.
    ticks: list[tuple[float, str]]
    no_effect: float
    # Such as "Odds ratio (95% CI)".
    measure: str
    has_crude: bool

    @property
    def titles(self) -> list[str]:
        return ["Crude", "Adjusted", "p"] if self.has_crude else ["Effect", "p"]

    def figures(self, line: Line) -> list[str]:
        return [line.crude] * self.has_crude + [line.adjusted, line.p_value]

    @property
    def cells(self) -> list[list[str]]:
        """As a table, with its header."""
        rows = ([line.full_label, *self.figures(line)] for line in self.lines)
        return [[self.measure, *self.titles], *rows]

    @cached_property
    def longest_texts(self) -> list[list[str]]:
        """A few for each column, among which is the widest."""
        return [sorted(column, key=len)[-8:] for column in zip(*self.cells, strict=True)]


def _span(estimates: list[Estimate], ratios: bool) -> tuple[float, float]:
    ends = [end for each in estimates for end in (each.low, each.value, each.high) if end == end]
    low, high = min([0.0, *ends]), max([0.0, *ends])
    if ratios:
        low, high = max(low, -_LARGEST_RATIO), min(high, _LARGEST_RATIO)
    margin = 0.06 * (high - low) or 1.0
    return low - margin, high + margin


def effect_ticks(low: float, high: float, ratios: bool) -> list[tuple[float, str]]:
    """Round values, kept apart, starting from no effect. Their places run from 0 to 1."""
    if ratios and high - low > 1.2:
        sizes = [10, 100, 2, 5, 20, 50] if high - low > 4 else [2, 5, 10, 20, 50, 3]
        values = [
            1.0,
            *(each for size in sizes for each in (size, 1 / size) if size != 3 or each > 1),
            *((1.5, 0.7) if high - low < 2 else ()),
        ]
    else:
        start, end = (math.exp(low), math.exp(high)) if ratios else (low, high)
        unit = 10.0 ** math.floor(math.log10((end - start) / 5))
        step = next(size * unit for size in (1, 2, 5, 10) if (end - start) / (size * unit) <= 5)
        values = [float(ratios), *np.arange(math.ceil(start / step), end / step) * step]
    ticks: list[tuple[float, str]] = []
    for value in values:
        place = ((math.log(value) if ratios else value) - low) / (high - low)
        if 0 <= place <= 1 and all(abs(place - other) > 0.14 for other, _ in ticks):
            ticks.append((place, f"{value:z,.6g}".replace("-", "−")))
    return ticks


def forest_plot_of(analysis: Analysis) -> ForestPlot:
    method, specs = analysis.settings.method, analysis.problem.table.specs
    ratios, alpha = method.gives_ratios, analysis.settings.alpha
    shown = [each for each in analysis.reported if each.term]
    scaled = [one.times(each.step) for each in shown for one in (each.adjusted, each.crude)]
    low, high = _span(scaled, ratios)

    def whisker(estimate: Estimate) -> Whisker | None:
        ends = np.nan_to_num([estimate.low, estimate.value, estimate.high], nan=estimate.value)
        return Whisker(*((ends - low) / (high - low)).tolist()) if estimate.exists else None

    def line(style: str, label: str, each: Coefficient, aside: str = "") -> Line:
        crude, adjusted = each.crude.times(each.step), each.adjusted.times(each.step)
        dated = any(specs[factor.column].kind is Kind.DATE for factor in each.term)
        per = f"per {each.step:,g}{' days' if dated else ''}" if each.step != 1 else ""
        where = each.where.removeprefix(f"{label} = ")
        return Line(
            style,
            label,
            effect_text(crude, ratios),
            effect_text(adjusted, ratios) or each.remark,
            p_text(adjusted.p_value),
            whisker(crude),
            whisker(adjusted),
            adjusted.p_value < alpha,
            each.sentence + _confounding(crude, adjusted, ratios),
            ", ".join(filter(None, (aside, per, where and f"at {where}"))),
            effect_of(each.term),
        )

    lines = []
    for outcome, of_class in groupby(shown, lambda each: each.outcome):
        if method is Method.MULTINOMIAL:
            lines.append(Line("class", f"“{outcome}” against “{analysis.classes[0]}”"))
        for effect, grouped in groupby(of_class, lambda each: effect_of(each.term)):
            members, name = list(grouped), effect_name(specs, effect)
            if not any(specs[at].kind.has_levels for at in effect):
                lines += [line("term", name, each) for each in members]
                continue
            levels_shown = len({each.term for each in members})
            if levels_shown == len(effect) == 1 and effect[0] in analysis.references:
                level = specs[effect[0]].levels[members[0].term[0].level]
                aside = f"{level} vs {analysis.references[effect[0]]}"
                lines += [line("term", name, each, aside) for each in members]
                continue
            # A predictor in an interaction has no one effect to test.
            tested = 0 if members[0].where else levels_shown
            lines.append(_heading(analysis, effect, name, tested))
            for each in members:
                levels = (
                    specs[one.column].levels[one.level] for one in each.term if one.level >= 0
                )
                lines.append(line("level", " × ".join(levels), each))
    measure = f"{method.effect.capitalize()} ({analysis.interval_name})"
    no_effect = -low / (high - low)
    return ForestPlot(
        lines, effect_ticks(low, high, ratios), no_effect, measure, analysis.has_crude
    )


def _confounding(crude: Estimate, adjusted: Estimate, ratios: bool) -> str:
    """A remark if adjusting moves an estimate by over a fifth and over its standard error."""
    shift = abs(crude.value - adjusted.value)
    if not (shift > adjusted.error and shift > 0.2 * abs(adjusted.value)):
        return ""
    alone = effect_parts(crude, ratios)[0]
    return f" Alone it would be {alone}: the other predictors may confound it."


def _heading(analysis: Analysis, effect: tuple[int, ...], name: str, levels: int) -> Line:
    reference = analysis.references.get(effect[0]) if len(effect) == 1 else None
    plain = Line("heading", name, aside="" if reference is None else f"vs {reference}")
    test = analysis.joint_tests.get(effect)
    if test is None or levels < 2 or analysis.settings.method is Method.MULTINOMIAL:
        return plain
    sentence = (
        f"{name} as a whole, tested jointly over its levels: {test}, {p_phrase(test.p_value)}."
    )
    significant = test.p_value < analysis.settings.alpha
    return plain._replace(p_value=p_text(test.p_value), significant=significant, sentence=sentence)
