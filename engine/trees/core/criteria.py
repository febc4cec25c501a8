"""The split criteria, and the impurity figures reported for nodes and splits."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Array, Floats
from engine.data.core.problem import TargetKind


def _shares(totals: Floats) -> Array:
    return np.asarray(totals / totals.sum(axis=-1, keepdims=True))


def _gini(totals: Floats) -> Array:
    return np.asarray(1 - (_shares(totals) ** 2).sum(axis=-1))


def _entropy(totals: Floats) -> Array:
    shares = _shares(totals)
    return np.asarray(-(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1))


def _error(totals: Floats) -> Array:
    return np.asarray(1 - _shares(totals).max(axis=-1))


def _difference(whole: Floats, part: Floats) -> Floats:
    """0 where it would be negative, or nothing but rounding error."""
    return np.where(whole - part > 1e-14 * whole, whole - part, 0.0)


def _variance(totals: Floats) -> Array:
    weight, total, squares = np.moveaxis(totals, -1, 0)
    return _difference(squares / weight, (total / weight) ** 2)


def _deviance(totals: Floats) -> Array:
    weight, events, expected, saturated = np.moveaxis(totals, -1, 0)
    fitted = events * np.log(np.where(events > 0, events / expected, 1))
    return np.asarray(2 * (saturated - fitted) / weight)


class Definition(NamedTuple):
    label: str
    formula: str
    # From a Tally's totals, along their last axis.
    impurity: Callable[[Floats], Array]
    # The same in the split search: one of kernels.criteria.MEASURES.
    measure: str
    target_kind: TargetKind = TargetKind.CLASSES
    # Whether splits are ranked by their gain over the entropy of their branches' sizes.
    by_ratio: bool = False
    # Whether splits are made by merging bands and ranked by their p-values, as in CHAID.
    by_significance: bool = False


class Criterion(StrEnum):
    """How splits are compared. The first that suits a target is its default."""

    definition: Definition

    GINI = "gini", Definition("Gini", "1 − Σ p²", _gini, "squares")
    ENTROPY = "entropy", Definition("Entropy", "−Σ p log₂ p", _entropy, "entropy")
    GAIN_RATIO = (
        "gain-ratio",
        Definition(
            "Gain ratio",
            "Entropy gained ÷ entropy of branch sizes",
            _entropy,
            "entropy",
            by_ratio=True,
        ),
    )
    ERROR = "error", Definition("Classification error", "1 − max p", _error, "error")
    VARIANCE = (
        "variance",
        Definition("Variance", "The mean of (y − mean)²", _variance, "squares", TargetKind.NUMBER),
    )
    DEVIANCE = (
        "deviance",
        Definition(
            "Deviance",
            "For survival: Poisson deviance of events against the Nelson–Aalen hazard",
            _deviance,
            "poisson",
            TargetKind.SURVIVAL,
        ),
    )
    CHI_SQUARE = (
        "chi-square",
        Definition(
            "Chi-square",
            "CHAID: merge the levels that do not differ, and take the least adjusted p-value",
            _gini,
            "squares",
            by_significance=True,
        ),
    )
    F_TEST = (
        "f-test",
        Definition(
            "F test",
            "CHAID: merge the levels with like means, and take the least adjusted p-value",
            _variance,
            "squares",
            TargetKind.NUMBER,
            by_significance=True,
        ),
    )

    def __new__(cls, value: str, *definition: Definition) -> Self:
        member = str.__new__(cls, value)
        member._value_, (member.definition,) = value, definition
        return member

    def suits(self, kind: TargetKind) -> bool:
        return self.definition.target_kind is kind

    def or_default(self, kind: TargetKind) -> "Criterion":
        """CHAID's two tests stand in for each other."""
        tests = (Criterion.CHI_SQUARE, Criterion.F_TEST) * self.definition.by_significance
        return next(each for each in (self, *tests, *Criterion) if each.suits(kind))


def impurity(totals: Floats, criterion: Criterion) -> Floats:
    """Along the last axis of a Tally's totals. Entropy is in bits; an empty node has 0."""
    with np.errstate(invalid="ignore", divide="ignore"):
        found = criterion.definition.impurity(totals)
    cleaned: Floats = np.maximum(np.nan_to_num(found), 0.0) + 0.0
    return cleaned


def split_figures(children: Floats, criterion: Criterion) -> tuple[Floats, Floats, Floats]:
    """(impurity, gain, gain ratio) of splits, from totals shaped (..., branch, class).

    The gain ratio is the information gain, or without classes the criterion's own gain, over
    the entropy of the children's sizes.
    """
    has_classes = criterion.suits(TargetKind.CLASSES)
    sizes = children.sum(axis=-1) if has_classes else children[..., 0]
    shares = sizes / np.maximum(sizes.sum(axis=-1, keepdims=True), np.finfo(float).tiny)

    def figures(measure: Criterion) -> tuple[Floats, Floats]:
        after = (shares * impurity(children, measure)).sum(axis=-1)
        return after, _difference(impurity(children.sum(axis=-2), measure), after)

    after, gain = figures(criterion)
    information = figures(Criterion.ENTROPY)[1] if has_classes else gain
    split_info = impurity(sizes, Criterion.ENTROPY)
    return after, gain, information / np.where(split_info > 0, split_info, np.inf)
