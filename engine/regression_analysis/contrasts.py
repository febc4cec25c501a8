"""Effects of predictors that are part of a square or an interaction, at stated values.

Such a predictor's own coefficient is its effect where its partners are 0 or at their reference,
which may be far from any row.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.core.formatting import DAY, rounded_number, value_text
from engine.data.core.table import Kind
from engine.models.regressions.estimates import combined
from engine.models.regressions.sample import Fit, Sample
from engine.models.regressions.solving import Ending
from engine.models.regressions.terms import Factor, stored_values
from engine.regression_analysis.results import Estimate

_MOST_SUBGROUPS = 12


class Held(NamedTuple):
    """A column at one value: a level's code, or a number as the equation takes it."""

    column: int
    value: float
    # Such as "53" or "male".
    text: str
    is_median: bool


Context = tuple[Held, ...]


class Contrasts:
    """Weighted sums of the coefficients of one fit."""

    def __init__(self, sample: Sample, fit: Fit) -> None:
        self.sample, self.fit, self.terms = sample, fit, sample.coding.terms
        self._values: dict[int, list[Held]] = {}
        # For each factor: the products that hold it, and its partner in each.
        self._products: dict[Factor, list[tuple[int, Factor]]] = {}
        self.partners: dict[int, list[int]] = {}
        for at, term in enumerate(self.terms):
            for own, other in (term, term[::-1]) if len(term) == 2 else ():
                self._products.setdefault(own, []).append((at, other))
                if other.column not in self.partners.setdefault(own.column, []):
                    self.partners[own.column].append(other.column)

    def quantiles(self, column: int, shares: Sequence[float]) -> Floats:
        """Values that rows have, with weights and counts taken into account."""
        values = stored_values(self.sample.problem.table.columns[column], self.sample.rows)
        order = np.argsort(values)
        running = self.sample.response.weights[order].cumsum()
        return np.asarray(values[order[np.searchsorted(running, running[-1] * np.array(shares))]])

    def values(self, column: int) -> list[Held]:
        """Each level, both of two values, or else the median."""
        if column not in self._values:
            self._values[column] = self._find_values(column)
        return self._values[column]

    def _find_values(self, at: int) -> list[Held]:
        column = self.sample.problem.table.columns[at]
        if column.kind.has_levels:
            seen = dict(self.sample.coding.seen)[at]
            return [Held(at, code, column.levels[code], False) for code in seen]
        values = stored_values(column, self.sample.rows)
        ends = values.min(), values.max()
        two = bool(np.isin(values, ends).all())
        held = []
        for value in np.unique(ends) if two else self.quantiles(at, [0.5]):
            dated = column.kind is Kind.DATE
            text = value_text(column.spec, value * DAY if dated else value)
            if not dated and len(text) > 8 and "." in text:
                text = rounded_number(value, 6)
            held.append(Held(at, float(value), text, not two))
        return held

    def is_curved(self, column: int) -> bool:
        return column in self.partners.get(column, ()) and self.values(column)[0].is_median

    def contexts(self, column: int) -> list[Context]:
        """Every combination of its partners' values or, of too many, one partner at a time."""
        partners = [at for at in self.partners[column] if at != column or self.is_curved(at)]
        choices = [self.values(at) for at in partners]
        if prod(map(len, choices)) <= _MOST_SUBGROUPS:
            return list(product(*choices))
        first = tuple(each[0] for each in choices)
        varied = (
            (*first[:at], held, *first[at + 1 :])
            for at, each in enumerate(choices)
            for held in each
        )
        return list(dict.fromkeys(varied))

    def slope(self, position: int, context: Context) -> Floats:
        """The weights that give the effect of the one-factor term at `position`."""
        (own,), held = self.terms[position], {each.column: each.value for each in context}
        weights = np.zeros(len(self.terms))
        weights[position] = 1
        if own.column not in held:
            # Between a column's only two values, its square rises as it does at their middle.
            held[own.column] = float(np.mean([each.value for each in self.values(own.column)]))
        for at, other in self._products.get(own, ()):
            value = held[other.column]
            weights[at] += value if other.level < 0 else value == other.level
        return weights

    def estimates(self, weights: Floats, equations: Sequence[int]) -> list[tuple[Estimate, str]]:
        """For each row of `weights`, in its equation: the estimate, or why there is none."""
        sample, fit, count = self.sample, self.fit, len(self.terms)
        whole = np.zeros((len(weights), fit.equations * count + len(fit.cuts)))
        for row, own, equation in zip(whole, weights, equations, strict=True):
            row[equation * count : (equation + 1) * count] = own
        found, entries = combined(sample, fit, whole), []
        for at, own in enumerate(weights):
            if not self._is_estimable(own):
                entries.append((Estimate(), "no such rows"))
            elif fit.ending is Ending.SEPARATED and found.boundless[at]:
                entries.append((Estimate(), "perfect separation"))
            elif not found.errors[at] > 0:
                entries.append((Estimate(float(found.values[at])), "exact fit"))
            else:
                entries.append(
                    (Estimate(float(found.values[at]), *found.tests[:, at].tolist()), "")
                )
        return entries

    @cached_property
    def _lost_products(self) -> tuple[list[int], Floats]:
        """The products that were left out as redundant, each as a sum of the fitted terms."""
        fitted, gram = self.fit.terms, self.sample.gram
        lost = np.setdiff1d(np.arange(len(self.terms)), fitted).tolist()
        lost = [at for at in lost if len(self.terms[at]) == 2]
        return lost, np.linalg.solve(gram[np.ix_(fitted, fitted)], gram[np.ix_(fitted, lost)])

    def _is_estimable(self, weights: Floats) -> bool:
        """False if the answer depends on which redundant term was left out, as in an empty cell."""
        scaled, (lost, shares) = weights / self.sample.scales, self._lost_products
        gaps = scaled[lost] - scaled[self.fit.terms] @ shares
        return bool((np.abs(gaps) <= 1e-6 * np.abs(scaled).max()).all())
