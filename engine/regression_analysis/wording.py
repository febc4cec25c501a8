"""A plain sentence for each term, and the fitted equation."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Ints
from engine.data.core.problem import Problem
from engine.data.core.table import ColumnSpec, Kind
from engine.models.regressions.regression import Regression
from engine.models.regressions.settings import Method
from engine.models.regressions.terms import Factor, Term, stored_values, term_name
from engine.regression_analysis.figures import effect_parts, number_text, ratio
from engine.regression_analysis.results import Coefficient, interval_name

if TYPE_CHECKING:
    from engine.regression_analysis.contrasts import Context

_UNITS = """mm cm km kg mg ml dl lb lbs kcal kwh kw kn mmhg bpm mph usd eur gbp pct
    years months weeks days hours minutes seconds"""
_SPELLED = {"kwh": "kWh", "kw": "kW", "kn": "kN", "mmhg": "mmHg", "pct": "%"}
_TIME_UNITS = ("years", "months", "weeks", "days", "hours", "minutes", "seconds")


def noun_and_unit(name: str) -> tuple[str, str]:
    """From a name such as "Height (cm)" or "weight_kg". Most have no unit."""
    if found := re.fullmatch(r"(.+?)[ _]*[(\[]([^\s\d()\[\]][^\s()\[\]]{0,9})[)\]]", name):
        return found[1], found[2]
    found = re.fullmatch(r"(.+?)[ _.]([A-Za-z]+)", name)
    if found and found[2].lower() in (*_UNITS.split(), "g") and found[1].lower() != "no":
        return found[1], _SPELLED.get(found[2].lower(), found[2])
    return name, ""


def context_label(specs: Sequence[ColumnSpec], context: Context) -> str:
    """Such as "age = 53, sex = male"."""
    return ", ".join(f"{specs[each.column].name} = {each.text}" for each in context)


class Wording:
    def __init__(self, model: Regression, problem: Problem, rows: Ints) -> None:
        self.model, self.specs, self.method = model, model.schema.specs, model.recipe.method
        self.target = self.specs[model.schema.target].name
        coding = model.layout.coding
        self.references = {at: self.specs[at].levels[seen[0]] for at, seen in coding.seen if seen}
        self.steps: dict[int, float] = {}
        # The columns that hold just two neighbouring numbers, such as 0 and 1.
        self.pairs: dict[int, float] = {}
        for at in set(coding.columns) - set(self.references):
            values = stored_values(problem.table.columns[at], rows)
            low, span, std = values.min(), np.ptp(values), values.std()
            if span == 1 and ((values == low) | (values == low + 1)).all():
                self.pairs[at] = float(low)
            elif 50 <= std < math.inf or 0 < span <= 1:
                self.steps[at] = 10.0 ** math.floor(math.log10(std or 1))

    def step(self, term: Term) -> float:
        return math.prod(self.steps.get(each.column, 1.0) for each in term)

    def sentence(self, coefficient: Coefficient, context: Context = ()) -> str:
        term, name = coefficient.term, coefficient.name
        if not coefficient.adjusted.exists:
            return f"{name} has no estimate: {coefficient.remark}."
        if not term:
            return self._baseline(coefficient)
        estimate = coefficient.adjusted.times(coefficient.step)
        effect, interval = effect_parts(estimate, self.method.gives_ratios)
        if len(term) == 2:
            said = self._interaction(term, estimate.value, effect, coefficient.outcome)
        elif self.is_own_intercept(term[0]):
            said = f"The intercept for {self._subject(term[0])} is {effect}"
        else:
            change = self._change(estimate.value, effect, coefficient.outcome)
            conditions = self._conditions(term[0], context)
            said = f"{self._opening(term[0])} goes with {change}{conditions}"
        if not interval:
            return f"{said}."
        shown = f"{self.method.effect} {effect}, " if self.method.gives_ratios else ""
        doubt = estimate.p_value >= self.model.recipe.alpha
        return f"{said} ({shown}{interval_name(self.model.recipe)} {interval})." + (
            f" The data are also compatible with no effect{' there' * bool(context)}." * doubt
        )

    def is_own_intercept(self, factor: Factor) -> bool:
        return factor.level >= 0 and factor.column not in self.model.references

    def _subject(self, factor: Factor) -> str:
        spec = self.specs[factor.column]
        if factor.level >= 0:
            return f"{spec.name} “{spec.levels[factor.level]}”"
        if factor.column in self.pairs:
            return f"{spec.name} = {self.pairs[factor.column] + 1:g}"
        noun, unit = (spec.name, "days") if spec.kind is Kind.DATE else noun_and_unit(spec.name)
        if factor.column in self.steps:
            return f"each extra {self.steps[factor.column]:,g} {unit or 'units'} of {noun}"
        one = unit[:-1] if unit.lower() in _TIME_UNITS else unit.replace("%", "percentage point")
        return f"each extra {one or 'unit'} of {noun}"

    def _reference(self, column: int) -> str:
        if column in self.references:
            return f"“{self.references[column]}”"
        return f"{self.pairs[column]:g}" if column in self.pairs else ""

    def _opening(self, factor: Factor) -> str:
        subject, reference = self._subject(factor), self._reference(factor.column)
        return f"Compared with {reference}, {subject}" if reference else f"E{subject[1:]}"

    def _change(self, value: float, effect: str, outcome: str) -> str:
        if self.method is Method.LINEAR:
            noun, unit = noun_and_unit(self.target)
            amount = f"{effect.removeprefix('−')} {unit}".strip()
            return f"{amount} {'more' if value >= 0 else 'less'} {noun}"
        measure, countable = self._measure(outcome)
        if value >= math.log(2) or value < math.log(0.01):
            return f"{effect} times the {measure}"
        percent = abs(100 * (ratio(value) - 1))
        size = f"{percent:.0f}" if percent >= 9.5 else f"{percent:.2g}"
        spoken_with_vowel = size.startswith("8") or size in ("11", "18")
        article = ("an " if spoken_with_vowel else "a ") if countable else ""
        return f"{article}{size}% {'higher' if value >= 0 else 'lower'} {measure}"

    def _measure(self, outcome: str) -> tuple[str, bool]:
        """The name of what a ratio compares, such as odds, and whether it takes an article."""
        if self.method is Method.POISSON:
            return f"rate of {self.target}", True
        if self.method is Method.COX:
            return f"hazard of {event_name(self.model)}", True
        if self.method is Method.ORDINAL:
            return f"odds of a higher class of {self.target}", False
        against = f" rather than “{self.model.class_names[0]}”"
        several = self.method is Method.MULTINOMIAL
        return f"odds of {self.target} “{outcome}”{against if several else ''}", False

    def _conditions(self, factor: Factor, context: Context) -> str:
        where = " and ".join(
            f"{self.specs[each.column].name} is "
            + (f"“{each.text}”" if self.specs[each.column].levels else each.text)
            + " (its median)" * each.is_median
            for each in context
        )
        others = set(self.model.layout.coding.columns) - {factor.column}
        others -= {each.column for each in context}
        return (f" where {where}" if where else "") + (", other things equal" if others else "")

    def _interaction(self, term: Term, value: float, effect: str, outcome: str) -> str:
        first, second = sorted(term, key=lambda factor: bool(self._reference(factor.column)))
        if first.column == second.column:
            name, way = self.specs[first.column].name, "upward" if value >= 0 else "downward"
            return f"The effect of {name} bends {way} as {name} rises, by {effect} for its square"
        reference = self._reference(second.column)
        context = self._subject(second) + (f" against {reference}" if reference else "")
        if self.method is Method.LINEAR:
            way = f"{effect.removeprefix('−')} {'higher' if value >= 0 else 'lower'}"
            return f"For {context}, the effect of {self._subject(first)} is {way}"
        about = f" of “{outcome}”" if self.method is Method.MULTINOMIAL else ""
        return (
            f"For {context}, the {self.method.effect}{about} for {self._subject(first)}"
            f" is {effect} times as large"
        )

    def _baseline(self, coefficient: Coefficient) -> str:
        value = coefficient.adjusted.value
        if self.method is Method.LINEAR:
            noun, unit = noun_and_unit(self.target)
            said = f"the mean {noun} is {number_text(value)} {unit}".strip()
        elif self.method is Method.ORDINAL:
            odds = number_text(ratio(value))
            said = f"the odds of {self.target} “{coefficient.outcome}” or lower are {odds}"
        else:
            measure, countable = self._measure(coefficient.outcome)
            said = f"the {measure} {'is' if countable else 'are'} {number_text(ratio(value))}"
        return f"With every number at 0 and every category at its reference, {said}."


def event_name(model: Regression) -> str:
    assert model.layout.event is not None
    at, value = model.layout.event
    spec = model.schema.specs[at]
    return f"{spec.name} “{value}”" if spec.kind.has_levels else f"{spec.name} = {value}"


def equation_lines(model: Regression) -> list[str]:
    specs, method, classes = model.schema.specs, model.recipe.method, model.class_names
    target, exposure = specs[model.schema.target].name, model.layout.exposure

    def total(slopes: list[float]) -> str:
        parts = [
            f"{'−' if slope < 0 else '+'} {abs(slope):.6g}"
            + (f" × {term_name(specs, term)}" if term else "")
            for term, slope in zip(model.layout.coding.terms, slopes, strict=True)
            if slope
        ]
        return re.sub("^− ", "−", " ".join(parts).removeprefix("+ ")) or "0"

    sums = [total(slopes) for slopes in model.slopes.tolist()]
    if method is Method.LINEAR:
        return [f"{target} = {sums[0]}"]
    if method is Method.POISSON:
        offset = f" + ln({specs[exposure[0]].name})" if exposure else ""
        return [f"ln(expected {target}) = {sums[0]}{offset}"]
    if method is Method.COX:
        return [f"hazard(t) = baseline hazard(t) × exp({sums[0]})"]
    if method is Method.ORDINAL:
        cuts = (f"{cut:.6g}".replace("-", "−") for cut in model.cuts)
        logits = (
            f"ln(odds of {target} ≤ {name}) = {cut} − score"
            for name, cut in zip(classes, cuts, strict=False)
        )
        return [f"score = {sums[0]}", *logits]
    return [
        f"ln(P({target} = {name}) / P({target} = {classes[0]})) = {each}"
        for name, each in zip(classes[1:], sums, strict=True)
    ]
