"""Outcomes summed up in figures. An undefined figure is NaN."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.evaluation.curves import Ranking, share
from engine.evaluation.outcomes import Outcomes
from engine.intervals import Z_95, Interval, wilson_interval
from engine.progress import Progress

_TINY = np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Confusion:
    """`counts[actual, predicted]`: rows, or sums of weights."""

    classes: tuple[str, ...]
    counts: Floats
    noun: str = "row"

    @staticmethod
    def of(outcomes: Outcomes) -> Confusion:
        size = len(outcomes.classes)
        cells = outcomes.actual.astype(np.int64) * size + outcomes.predicted
        counts = np.bincount(cells, outcomes.weights, size * size)
        return Confusion(outcomes.classes, counts.reshape(size, size).astype(float), outcomes.noun)

    @cached_property
    def support(self) -> Floats:
        totals: Floats = self.counts.sum(axis=1)
        return totals

    @cached_property
    def called(self) -> Floats:
        totals: Floats = self.counts.sum(axis=0)
        return totals

    @property
    def total(self) -> float:
        return float(self.support.sum())

    def shares(self, of: str) -> Floats:
        """Each cell as a share of its "row" or of its "column"."""
        return share(self.counts, self.support[:, None] if of == "row" else self.called)

    def errors(self, most: int) -> list[tuple[int, int]]:
        """The fullest cells off the diagonal, fullest first."""
        cells = np.argwhere((self.counts > 0) & ~np.eye(len(self.classes), dtype=bool))
        order = np.argsort(-self.counts[cells[:, 0], cells[:, 1]], kind="stable")
        return [(row, column) for row, column in cells[order[:most]].tolist()]

    def cost_figures(self, costs: tuple[tuple[float, ...], ...]) -> dict[str, float]:
        """The figures of cost. Empty unless every class has its costs."""
        if len(costs) != len(self.classes):
            return {}
        return {
            "cost": float(share((self.counts * costs).sum(), self.total)),
            "baseline_cost": float(share((self.support @ np.array(costs)).min(), self.total)),
        }

    def against_rest(self, positive: int) -> Confusion:
        if len(self.classes) == 2:
            return self
        sides = np.arange(len(self.classes)) == positive
        grouping = np.array([~sides, sides], float)
        return Confusion(("Any other", self.classes[positive]), grouping @ self.counts @ grouping.T)

    @cached_property
    def fractions(self) -> dict[str, tuple[Floats, Floats]]:
        """Each class's numerator and denominator."""
        hits, others = self.counts.diagonal(), self.total - self.support
        return {
            "precision": (hits, self.called),
            "recall": (hits, self.support),
            "specificity": (np.maximum(others - (self.called - hits), 0), others),
            "f1": (2 * hits, self.called + self.support),
        }

    @cached_property
    def by_class(self) -> dict[str, Floats]:
        return {key: share(*fraction) for key, fraction in self.fractions.items()}

    @cached_property
    def overall(self) -> dict[str, float]:
        accuracy = float(share(self.counts.trace(), self.total))
        chance = float(share(self.support @ self.called, self.total**2))
        return {
            "accuracy": accuracy,
            "baseline": float(share(self.support.max(), self.total)),
            "error_rate": 1 - accuracy,
            "balanced_accuracy": defined_mean(self.by_class["recall"]),
            "kappa": (accuracy - chance) / (1 - chance) if chance < 1 - 1e-12 else np.nan,
        }


def defined_mean(values: Floats, weights: Floats | None = None) -> float:
    """The mean of those that are not NaN."""
    known = ~np.isnan(values)
    weights = np.ones(len(values)) if weights is None else weights
    return float(share(values[known] @ weights[known], weights[known].sum()))


@dataclass(frozen=True, eq=False)
class Summary:
    """The figures of some outcomes, by the keys of MEASURES, for any positive class."""

    rows: int
    effective_rows: float
    overall: dict[str, float]
    spans: dict[str, Interval | None] = field(default_factory=dict)
    confusion: Confusion | None = None
    by_class: dict[str, Floats] = field(default_factory=dict)
    auc_spans: tuple[Interval | None, ...] = ()
    # By class. They are kept out of `by_class`, since a mean of lifts says nothing.
    lifts: Floats | None = None
    # By figure and class, where rows depend on each other.
    design_effects: dict[str, Floats] = field(default_factory=dict)
    # Not where rows depend on each other to an unknown degree.
    has_intervals: bool = True

    def figures(self, positive: int = 0) -> dict[str, float]:
        """The overall figures and those of the positive class."""
        own = self.by_class | ({} if self.lifts is None else {"lift": self.lifts})
        return self.overall | {key: float(each[positive]) for key, each in own.items()}

    def averages(self, weighted: bool) -> dict[str, float]:
        """Over the classes for which a figure is defined: alike (macro), or by their rows."""
        weights = self.confusion.support if weighted and self.confusion else None
        return {key: defined_mean(each, weights) for key, each in self.by_class.items()}

    def interval(self, key: str, positive: int = 0) -> Interval | None:
        """The 95% interval of a figure, if it has one."""
        if not self.has_intervals:
            return None
        if self.confusion is None or key in self.spans:
            return self.spans.get(key)
        if key == "auc":
            return self.auc_spans[positive]
        if key not in ("precision", "recall", "specificity"):
            return None
        hits, trials = (each[positive] for each in self.confusion.fractions[key])
        worth = self.effective_rows / self.confusion.total if trials else 0
        if key in self.design_effects:
            worth /= self.design_effects[key][positive]
        return wilson_interval(hits * worth, trials * worth) if trials else None


def summarise(outcomes: Outcomes, progress: Progress | None = None) -> Summary:
    if outcomes.classes:
        return _class_summary(outcomes, progress or Progress())
    if outcomes.events is None:
        return _number_summary(outcomes)
    found = outcomes.concordance
    spans = {"concordance": found.interval(outcomes.copies)}
    return Summary(outcomes.row_count, outcomes.effective_rows, {"concordance": found.value}, spans)


def _class_summary(outcomes: Outcomes, progress: Progress) -> Summary:
    compact, size = outcomes.condensed, outcomes.effective_rows
    confusion = Confusion.of(compact)
    areas, lifts = np.full((2, len(outcomes.classes)), np.nan)
    auc_spans: list[Interval | None] = [None] * len(areas)
    for position in np.flatnonzero(confusion.support):
        progress.check()
        ranking = Ranking.of(outcomes, int(position))
        areas[position], auc_spans[position] = ranking.auc, ranking.auc_interval
        lifts[position] = ranking.top_lift
    given = compact.scores[np.arange(len(compact.actual)), compact.actual]
    overall = confusion.overall | {
        "log_loss": defined_mean(-np.log(np.clip(given, _TINY, 1 - _TINY)), compact.weights),
        "macro_f1": defined_mean(confusion.by_class["f1"]),
        "macro_auc": defined_mean(areas),
        **confusion.cost_figures(outcomes.costs),
    }
    spans: dict[str, Interval | None] = {
        key: wilson_interval(overall[key] * size, size) for key in ("accuracy", "error_rate")
    }
    by_class = confusion.by_class | {"auc": areas}
    return Summary(
        outcomes.row_count, size, overall, spans, confusion, by_class, tuple(auc_spans), lifts
    )


def error_interval(
    mean: float, relative_variance: float, size: float, power: float
) -> Interval | None:
    """For a power of a mean error. It is normal for the logarithm, since errors are skewed."""
    if size <= 1:
        return None
    factor = np.exp(Z_95 * np.sqrt(relative_variance / (size - 1)))
    return Interval(float(mean / factor) ** power, float(mean * factor) ** power)


def _number_summary(outcomes: Outcomes) -> Summary:
    actual, size = outcomes.actual, outcomes.effective_rows

    def mean(values: Floats) -> float:
        return float(np.average(values, weights=outcomes.weights))

    def span(values: Floats, power: float) -> Interval | None:
        if not 0 < (centre := mean(values)) < np.inf:
            return None
        return error_interval(centre, mean((values / centre - 1) ** 2), size, power)

    residuals = actual - outcomes.predicted
    squared = mean(residuals**2)
    variance = mean((actual - mean(actual)) ** 2) if np.ptp(actual) else 0.0
    overall = {
        "rmse": squared**0.5,
        "baseline_rmse": variance**0.5,
        "mae": mean(np.abs(residuals)),
        "r2": 1 - squared / variance if variance else np.nan,
        "mean_residual": mean(residuals),
    }
    spans = {"rmse": span(residuals**2, 0.5), "mae": span(np.abs(residuals), 1)}
    return Summary(outcomes.row_count, size, overall, spans)
