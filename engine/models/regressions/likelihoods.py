"""Log-likelihoods with exact first and second derivatives, for rows that are independent.

A design has a line for each term. Parameters are the slopes, equation after equation, and then
an ordinal model's cut-points.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.models.regressions.algebra import summed
from engine.models.regressions.outcomes import Response
from engine.progress import Progress


class Derivatives(NamedTuple):
    value: float
    score: Floats
    information: Floats


def logistic(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-values)))


def softmax(logits: Floats) -> Floats:
    """Probabilities with a line for each class, from the logits of all but the first."""
    full = np.vstack([np.zeros(logits.shape[1]), logits])
    odds: Floats = np.exp(full - full.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds


class Likelihood(ABC):
    equations = 1

    def __init__(self, response: Response) -> None:
        self.response = response

    def start(self, terms: int) -> Floats:
        """The best parameters without predictors, given centred terms after any constant."""
        return np.zeros(terms)

    @abstractmethod
    def at(self, design: Floats, parameters: Floats, progress: Progress) -> Derivatives: ...


class _RowByRow(Likelihood):
    def at(self, design: Floats, parameters: Floats, progress: Progress) -> Derivatives:
        def part(rows: slice) -> Derivatives:
            return self._part(design[:, rows], rows, parameters)

        return Derivatives(*summed(part, design.shape[1], len(parameters), progress))

    @abstractmethod
    def _part(self, design: Floats, rows: slice, parameters: Floats) -> Derivatives: ...


class Multinomial(_RowByRow):
    """Logistic regression is its case of two classes."""

    def __init__(self, response: Response) -> None:
        super().__init__(response)
        self.equations = len(response.classes) - 1

    def start(self, terms: int) -> Floats:
        totals = np.bincount(self.response.values, self.response.weights)
        slopes = np.zeros((self.equations, terms))
        slopes[:, 0] = np.log(totals[1:] / totals[0])
        return slopes.ravel()

    def _part(self, design: Floats, rows: slice, parameters: Floats) -> Derivatives:
        classes, weights = self.response.values[rows], self.response.weights[rows]
        terms, count = design.shape
        chances = softmax(parameters.reshape(self.equations, terms) @ design)
        value = weights @ np.log(chances[classes, np.arange(count)])
        observed = classes == np.arange(1, self.equations + 1)[:, None]
        score = ((observed - chances[1:]) * weights) @ design.T
        if self.equations > 1:
            stacked = ((chances[1:] * np.sqrt(weights))[:, None] * design).reshape(-1, count)
            information = -(stacked @ stacked.T)
        else:
            information = np.zeros((len(parameters), len(parameters)))
        for at, chance in enumerate(chances[1:]):
            scaled = design * np.sqrt(weights * chance * (1 - chance))
            own = slice(at * terms, (at + 1) * terms)
            information[own, own] = scaled @ scaled.T
        return Derivatives(float(value), score.ravel(), information)


class Poisson(_RowByRow):
    """Its value is measured from the saturated model's: it is minus half the deviance."""

    def __init__(self, response: Response) -> None:
        super().__init__(response)
        counts = response.values
        self.offset = np.zeros(len(counts)) if response.offset is None else response.offset
        self._logs = np.log(np.maximum(counts, 1))

    def start(self, terms: int) -> Floats:
        weights, slopes = self.response.weights, np.zeros(terms)
        total = max(weights @ self.response.values, 0.5 * weights.min())
        slopes[0] = np.log(total / (weights @ np.exp(self.offset)))
        return slopes

    def _part(self, design: Floats, rows: slice, parameters: Floats) -> Derivatives:
        counts, weights = self.response.values[rows], self.response.weights[rows]
        linear = parameters @ design + self.offset[rows]
        means = np.exp(linear)
        scaled = design * np.sqrt(weights * means)
        value = weights @ (counts * (linear - self._logs[rows]) + (counts - means))
        return Derivatives(value, design @ (weights * (counts - means)), scaled @ scaled.T)


class ProportionalOdds(_RowByRow):
    """P(class ≤ j) = logistic(cut j − x·slopes).

    A class's probability factors into logistic(upper) · logistic(−lower) · (1 − exp(−gap)),
    which loses no digits in the tails and leaves the gap between cut-points on its own.
    """

    def start(self, terms: int) -> Floats:
        totals = np.bincount(self.response.values, self.response.weights)
        below, above = totals.cumsum()[:-1], totals[::-1].cumsum()[::-1][1:]
        return np.concatenate([np.zeros(terms), np.log(below / above)])

    def _part(self, design: Floats, rows: slice, parameters: Floats) -> Derivatives:
        classes, weights = self.response.values[rows], self.response.weights[rows]
        terms, count = len(design), len(self.response.classes)
        cuts = np.concatenate([[-np.inf], parameters[terms:], [np.inf]])
        linear = parameters[:terms] @ design
        upper, lower = logistic(cuts[classes + 1] - linear), logistic(linear - cuts[classes])
        totals, gaps = np.bincount(classes, weights, count), np.diff(cuts)
        value = weights @ np.log(upper * lower) + totals @ np.log(-np.expm1(-gaps))
        push_up, push_down = weights * (1 - upper), weights * (1 - lower)
        bend_up, bend_down = push_up * upper, push_down * lower
        gap_push = totals / np.expm1(gaps)
        gap_bend = gap_push * (1 + 1 / np.expm1(gaps))

        def by_cut(as_upper: Floats, as_lower: Floats) -> Floats:
            return np.asarray(
                np.bincount(classes, as_upper, count)[:-1]
                + np.bincount(classes, as_lower, count)[1:]
            )

        information = np.zeros((len(parameters), len(parameters)))
        scaled = design * np.sqrt(bend_up + bend_down)
        information[:terms, :terms] = scaled @ scaled.T
        for at, line in enumerate(design):
            information[at, terms:] = -by_cut(line * bend_up, line * bend_down)
        information[terms:, :terms] = information[:terms, terms:].T
        cut = np.arange(terms, len(parameters))
        information[cut, cut] = by_cut(bend_up, bend_down) + gap_bend[:-1] + gap_bend[1:]
        information[cut[:-1], cut[1:]] = information[cut[1:], cut[:-1]] = -gap_bend[1:-1]
        cut_score = by_cut(push_up, -push_down) - np.diff(gap_push)
        score = np.concatenate([design @ (push_down - push_up), cut_score])
        return Derivatives(float(value), score, information)
