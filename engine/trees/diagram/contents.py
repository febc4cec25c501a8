"""The kinds of figures that a card can hold: classes, one class's rate, a mean, or survival.

A kind says what heads a card, which lines follow, and what colours it. `Cards` adds what all have.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.formatting import counted, exact_number, percent, rounded_number
from engine.data.core.kaplan_meier import KaplanMeier
from engine.intervals import wilson_bounds
from engine.model.survival import median_text
from engine.palette import RAMP_STEPS, action_shades
from engine.trees.analysis.observed import Observed
from engine.trees.core.actions import NO_ACTION, NONE
from engine.trees.core.criteria import Criterion, impurity
from engine.trees.core.tree import Tree

_MOST_COUNTS_IN_A_LINE = 4
_MOST_CLASS_LINES = 6
# The ends of the colour ramp stand for at least this many times the overall odds, and as many less.
_ODDS_AT_RAMP_END = 5
# A pure leaf would otherwise stretch the ramp until a rate of one half looked ordinary.
_MOST_ODDS = 9
# The same for the relative hazard.
_HAZARD_AT_RAMP_END = 3
_CURVE_STEPS = 40
_WHY = {
    "by hand": "It was set by hand.",
    "by cost": "It is the answer of least expected cost.",
    "by cut-off": "The model's cut-off decides.",
    "by weight": "Its rows weigh the most.",
    "by smoothing": "These rows are too few to outweigh the rates of the nodes above.",
}


class Line(NamedTuple):
    left: str
    right: str = ""
    # The class whose colour stands before it.
    swatch: int | None = None
    # Set apart from the lines above it.
    apart: bool = False


class Face(NamedTuple):
    """The top of a card."""

    heading: str
    # The small text to its right.
    beside: str
    # (shade, share of the bar's length)
    bar: tuple[tuple[int, float], ...]
    # What the model answers, if the rows' own figures do not say it.
    prediction: str = ""
    # A leaf's action, which stands above the heading in the colour of this shade.
    tag: str = ""
    tag_shade: int = NONE
    # In place of the bar, and in its shade: survival at even steps of time, NaN where unknown,
    # for the node and for all rows. `mark` is the share of the way to the heading's time.
    curves: tuple[tuple[float, ...], ...] = ()
    mark: float = 0.0


class Scale(NamedTuple):
    """What the shades stand for: a name for each, or texts at even steps along the colour ramp."""

    title: str
    names: tuple[str, ...] = ()
    ramp: tuple[str, ...] = ()
    # The shade of each name, where that is not its position.
    shades: tuple[int, ...] = ()

    @property
    def named(self) -> dict[int, str]:
        return dict(zip(self.shades or range(len(self.names)), self.names, strict=True))


class Estimates(NamedTuple):
    """At each node: the figure that its card gives, with a 95% interval."""

    rows: Ints
    value: Floats
    low: Floats
    high: Floats


def share_text(part: float, whole: float) -> str:
    return percent(part / whole if whole else np.nan, 0)


@dataclass(frozen=True, eq=False)
class Content(ABC):
    tree: Tree

    @property
    @abstractmethod
    def scale(self) -> Scale: ...

    @cached_property
    @abstractmethod
    def shades(self) -> Ints:
        """For each node, the shade of one of the scale's names, or its step on the ramp."""

    @abstractmethod
    def key(self, full: bool) -> tuple[str, str]:
        """What the first line and the sizes are."""

    @abstractmethod
    def face(self, node: int) -> Face: ...

    def size_text(self, node: int) -> str:
        return counted(int(self.tree.tally.rows[node]), self.tree.schema.noun)

    @abstractmethod
    def details(self, node: int) -> list[Line]:
        """For a full card and for the tooltip."""

    @abstractmethod
    def answer(self, node: int) -> str:
        """What the model predicts at a node."""

    def remarks(self, node: int) -> list[str]:
        """Sentences on why the answer is not what the rows suggest."""
        return []

    @abstractmethod
    def estimates(self, seen: Observed) -> Estimates: ...

    @abstractmethod
    def estimate_text(self, value: float, low: float, high: float) -> str: ...

    @property
    def _target(self) -> str:
        return self.tree.schema.specs[self.tree.schema.target].name


@dataclass(frozen=True, eq=False)
class Classes(Content):
    """Headed by the predicted class."""

    @property
    def scale(self) -> Scale:
        return Scale(self._target, self.tree.schema.classes)

    @cached_property
    def shades(self) -> Ints:
        return self.tree.node_predictions

    def key(self, full: bool) -> tuple[str, str]:
        few = full or len(self.tree.schema.classes) <= _MOST_COUNTS_IN_A_LINE
        return "predicted class and its rate", "rows per class" if few else "its rows out of all"

    def face(self, node: int) -> Face:
        counts, reason = self.tree.tally.counts[node].tolist(), self.reason(node)
        rows = sum(counts)
        bar = tuple((at, count / rows) for at, count in enumerate(counts) if count)
        rate = share_text(counts[self.tree.node_predictions[node]], rows)
        return Face(self.answer(node), rate, bar, reason and f"predicted {reason}")

    def size_text(self, node: int) -> str:
        counts = self.tree.tally.counts[node].tolist()
        if len(counts) <= _MOST_COUNTS_IN_A_LINE:
            return " · ".join(f"{count:,}" for count in counts)
        return f"{counts[self.tree.node_predictions[node]]:,} of {sum(counts):,}"

    def details(self, node: int) -> list[Line]:
        classes, counts = self.tree.schema.classes, self.tree.tally.counts[node].tolist()
        listed, rows = list(range(len(counts))), sum(counts)
        if len(listed) > _MOST_COUNTS_IN_A_LINE:
            listed = [at for at in listed if counts[at]]
        rest: list[int] = []
        if len(listed) > _MOST_CLASS_LINES:
            listed.sort(key=lambda at: -counts[at])
            listed, rest = sorted(listed[: _MOST_CLASS_LINES - 1]), listed[_MOST_CLASS_LINES - 1 :]

        def figures(count: int) -> str:
            return f"{count:,} ({share_text(count, rows)})" if rows else "0"

        # Where colours stand for rates, no colour is a class's.
        named = bool(self.scale.names)
        lines = [Line(classes[at], figures(counts[at]), at if named else None) for at in listed]
        if rest:
            lines.append(Line(f"{len(rest)} others", figures(sum(counts[at] for at in rest))))
        return lines

    def answer(self, node: int) -> str:
        return self.tree.schema.classes[int(self.tree.node_predictions[node])]

    def reason(self, node: int) -> str:
        """What outweighs the commonest class of the node's rows, if anything does."""
        tree, counts = self.tree, self.tree.tally.counts[node]
        predicted = tree.node_predictions[node]
        if counts[predicted] == counts.max():
            return ""
        if tree.structure.nodes["fixed_class"][node] >= 0:
            return "by hand"
        if predicted != tree.node_scores[node].argmax():
            return f"by {tree.decision.basis}"
        return "by weight" if predicted == tree.tally.totals[node].argmax() else "by smoothing"

    def remarks(self, node: int) -> list[str]:
        reason, name = self.reason(node), self.answer(node)
        said = [f"{name} is not the commonest class here. {_WHY[reason]}"] if reason else []
        rated, counts = self._rated[node], self.tree.tally.counts[node]
        probability = percent(self.tree.node_scores[node, rated])
        if probability != percent(counts[rated] / max(counts.sum(), 1)):
            said.append(
                f"Predicted probability of {self.tree.schema.classes[rated]}: {probability}"
            )
        return said

    def estimates(self, seen: Observed) -> Estimates:
        rate = seen.tally.means[np.arange(len(seen.size)), self._rated]
        return Estimates(seen.tally.rows, rate, *wilson_bounds(rate * seen.size, seen.size))

    def estimate_text(self, value: float, low: float, high: float) -> str:
        return f"{percent(value, 0)} ({100 * low:.0f}–{100 * high:.0f})"

    @property
    def _rated(self) -> Ints:
        """At each node, the class whose rate is shown."""
        return self.tree.node_predictions


@dataclass(frozen=True, eq=False)
class Rates(Classes):
    """Headed by the rate of one class, and coloured by that rate against the overall one."""

    positive: int

    @cached_property
    def rates(self) -> Floats:
        """By any weight column. NaN without rows."""
        tally = self.tree.tally
        amounts = tally.counts if self.tree.has_rebalanced_tally else tally.totals
        whole = amounts.sum(axis=1)
        rates: Floats = amounts[:, self.positive] / np.where(whole > 0, whole, np.nan)
        return rates

    @cached_property
    def scale(self) -> Scale:
        overall = self.rates[0]
        low, high = (
            overall * times / (1 - overall + overall * times) for times in np.exp(self._reach)
        )
        ramp = f"≤ {percent(low)}", f"{percent(overall)} overall", f"≥ {percent(high)}"
        return Scale(f"{self._target} = {self._name}", ramp=ramp)

    @cached_property
    def shades(self) -> Ints:
        with np.errstate(all="ignore"):
            log_odds = np.log(self.rates / (1 - self.rates))
            places = np.interp(log_odds - log_odds[0], np.insert(self._reach, 1, 0), (-1, 0, 1))
        steps: Ints = np.rint((np.nan_to_num(places) + 1) * RAMP_STEPS / 2).astype(np.int32)
        return steps

    @cached_property
    def _reach(self) -> Floats:
        """The log odds ratios at the ends of the ramp, which go out to the furthest nodes."""
        least, rows = np.log(_ODDS_AT_RAMP_END), self.tree.tally.rows
        # Half a row keeps the odds finite where all rows are of one class.
        half = 0.5 / np.maximum(rows, 1)
        rates = np.clip(self.rates, half, 1 - half)
        log_odds = np.nan_to_num(np.log(rates / (1 - rates)))
        ratios = np.minimum(log_odds[~np.isnan(self.rates)], np.log(_MOST_ODDS)) - log_odds[0]
        return np.array([ratios.min(initial=-least), ratios.max(initial=least)])

    def key(self, full: bool) -> tuple[str, str]:
        rate = f"{'weighted ' * self._is_weighted}rate of {self._name}"
        return rate, "rows per class" if full else "events out of rows"

    def face(self, node: int) -> Face:
        rate = self.rates[node]
        bar = ((int(self.shades[node]), float(rate / self._highest)),) if rate > 0 else ()
        prediction = self.reason(node) and f"predicts {self.answer(node)}"
        return Face(percent(rate), self._name, bar, prediction)

    def size_text(self, node: int) -> str:
        counts = self.tree.tally.counts[node]
        return f"{counts[self.positive]:,} of {counts.sum():,}"

    def estimate_text(self, value: float, low: float, high: float) -> str:
        return f"{percent(value)} ({100 * low:.1f}–{100 * high:.1f})"

    @cached_property
    def _rated(self) -> Ints:
        return np.full(len(self.rates), self.positive)

    @property
    def _name(self) -> str:
        return self.tree.schema.classes[self.positive]

    @cached_property
    def _highest(self) -> float:
        return float(np.nanmax(self.rates))

    @cached_property
    def _is_weighted(self) -> bool:
        tally = self.tree.tally
        return not self.tree.has_rebalanced_tally and not np.array_equal(tally.totals, tally.counts)


@dataclass(frozen=True, eq=False)
class Means(Content):
    """Headed by the mean of the node's rows, by any weight column."""

    @cached_property
    def scale(self) -> Scale:
        low, high = map(self.number, self._range)
        return Scale(f"{self._mean} {self._target}", ramp=(low, high))

    @cached_property
    def shades(self) -> Ints:
        return np.rint(self._places * RAMP_STEPS).astype(np.int32)

    def key(self, full: bool) -> tuple[str, str]:
        return f"{self._mean} of its rows", "rows"

    def face(self, node: int) -> Face:
        mean, answer = self.number(self.tree.tally.means[node, 0]), self.answer(node)
        # An inner node gives no answer.
        differs = answer != mean and self.tree.structure.is_leaf[node]
        bar = ((int(self.shades[node]), float(self._places[node])),)
        return Face(mean, "mean", bar, f"predicts {answer}" if differs else "")

    def details(self, node: int) -> list[Line]:
        if (rows := self.tree.tally.rows[node]) < 2:
            return []
        variance = impurity(self.tree.tally.totals[node], Criterion.VARIANCE) * rows / (rows - 1)
        return [Line("std. dev.", rounded_number(float(np.sqrt(variance))))]

    def answer(self, node: int) -> str:
        return self.number(self.tree.node_predictions[node])

    def remarks(self, node: int) -> list[str]:
        mean = self.number(self.tree.tally.means[node, 0])
        if mean == self.answer(node) or not self.tree.tally.rows[node]:
            return []
        return [f"The {self._mean} here is {mean}. The prediction is smoothed toward those above."]

    def estimates(self, seen: Observed) -> Estimates:
        return Estimates(seen.tally.rows, seen.rate(), *seen.bounds())

    def estimate_text(self, value: float, low: float, high: float) -> str:
        spread = "" if np.isnan(high) else f" (±{rounded_number(high - value, 2)})"
        return self.number(value) + spread

    def number(self, value: float) -> str:
        return "–" if np.isnan(value) else rounded_number(value, self._digits, self._range)

    @cached_property
    def _mean(self) -> str:
        tally = self.tree.tally
        return "mean" if np.array_equal(tally.weight, tally.rows) else "weighted mean"

    @cached_property
    def _range(self) -> tuple[float, float]:
        means = self.tree.tally.means
        return float(np.nanmin(means)), float(np.nanmax(means))

    @cached_property
    def _places(self) -> Floats:
        """Each mean from 0, the tree's lowest, to 1, its highest."""
        (low, high), means = self._range, self.tree.tally.means[:, 0]
        if high <= low:
            return np.full(len(means), 0.5)
        places: Floats = np.nan_to_num((means - low) / (high - low), nan=0.5)
        return places

    @cached_property
    def _digits(self) -> int:
        """Enough to tell means apart when they are large and close together."""
        low, high = self._range
        if high <= low:
            return 4
        return int(np.clip(3 + np.log10(max(-low, high) / (high - low)), 4, 12))


@dataclass(frozen=True, eq=False)
class Survival(Content):
    """Headed by the Kaplan–Meier survival at one time, and coloured by the relative hazard."""

    @property
    def scale(self) -> Scale:
        ends = f"≤ {1 / _HAZARD_AT_RAMP_END:.2f}", "1 overall", f"≥ {_HAZARD_AT_RAMP_END}"
        return Scale("Relative hazard", ramp=ends)

    @cached_property
    def shades(self) -> Ints:
        logs = np.log(np.maximum(self.tree.node_hazards, 1e-9))
        places = np.clip(logs / np.log(_HAZARD_AT_RAMP_END), -1, 1)
        steps: Ints = np.rint((places + 1) * RAMP_STEPS / 2).astype(np.int32)
        return steps

    def key(self, full: bool) -> tuple[str, str]:
        survival = f"survival at {self._target} {self._time}, its curve and median"
        return survival, "rows" if full else "events out of rows"

    def face(self, node: int) -> Face:
        curve, time = self.tree.curves[node], self.tree.survival_time
        return Face(
            percent(float(curve.at(time)), 0),
            f"at {self._time}",
            ((int(self.shades[node]), 1.0),),
            f"median {median_text(curve.median)}" if len(curve.times) else "",
            curves=(self._steps(curve), self._overall),
            mark=time / self._times[-1],
        )

    def size_text(self, node: int) -> str:
        censored, events = self.tree.tally.counts[node].tolist()
        return f"{events:,} of {censored + events:,}"

    def details(self, node: int) -> list[Line]:
        censored, events = self.tree.tally.counts[node].tolist()
        return [
            Line("events", f"{events:,}"),
            Line("censored", f"{censored:,}"),
            Line("predicted hazard", f"{self.tree.node_hazards[node]:.2f}"),
        ]

    def answer(self, node: int) -> str:
        return f"{rounded_number(self.tree.node_predictions[node])} on average, within follow-up"

    def remarks(self, node: int) -> list[str]:
        curve, time = self.tree.curves[node], self.tree.survival_time
        if not len(curve.times):
            return []
        survival = f"{percent(float(curve.at(time)))}"
        low, high = map(float, curve.band_at(time))
        if curve.last < time and survival == percent(np.nan):
            survival = f"unknown, as the follow-up here ends at {rounded_number(curve.last)}"
        elif low == low:
            survival += f" (95%: {percent(low)} to {percent(high)})"
        span = " to ".join(map(median_text, curve.median_interval))
        median = median_text(curve.median) + f" (95%: {span})" * (curve.median == curve.median)
        return [f"Survival at {self._time}: {survival}", f"Median survival: {median}"]

    def estimates(self, seen: Observed) -> Estimates:
        return Estimates(seen.tally.rows, seen.rate(), *seen.bounds())

    def estimate_text(self, value: float, low: float, high: float) -> str:
        return f"hazard {value:.2f} ({low:.2f}–{high:.2f})" if high < 1e3 else "too short"

    @property
    def _time(self) -> str:
        return exact_number(self.tree.survival_time)

    @cached_property
    def _times(self) -> Floats:
        """Up to the last event, after which every curve is flat."""
        assert self.tree.scale is not None
        last = max(float(self.tree.scale.baseline[0, -1]), self.tree.survival_time)
        return np.linspace(0, last, _CURVE_STEPS + 1)

    @cached_property
    def _overall(self) -> tuple[float, ...]:
        return self._steps(self.tree.curves[0])

    def _steps(self, curve: KaplanMeier) -> tuple[float, ...]:
        return tuple(curve.at(self._times).tolist())


@dataclass(frozen=True, eq=False)
class WithActions(Content):
    """The figures of another kind, coloured by action. A node whose leaves disagree is grey."""

    figures: Content

    @cached_property
    def scale(self) -> Scale:
        used = self.tree.used_actions.tolist()
        names = [*self.tree.actions.names, NO_ACTION]
        shades = self._palette[used].tolist()
        return Scale("Action", tuple(names[at] for at in used), shades=tuple(shades))

    @cached_property
    def shades(self) -> Ints:
        return self._palette[self.tree.node_actions]

    def key(self, full: bool) -> tuple[str, str]:
        return self.figures.key(full)

    def face(self, node: int) -> Face:
        face, shade = self.figures.face(node), int(self.shades[node])
        bar = face.bar
        if self.figures.scale.names:
            # The colours are no longer those of classes.
            bar = tuple(each for each in bar if each[0] == self.tree.node_predictions[node])
        tag = (self.tree.action_at(node) or NO_ACTION) if self.tree.structure.is_leaf[node] else ""
        return face._replace(
            bar=tuple((shade, share) for _, share in bar), tag=tag, tag_shade=shade
        )

    def size_text(self, node: int) -> str:
        return self.figures.size_text(node)

    def details(self, node: int) -> list[Line]:
        return [line._replace(swatch=None) for line in self.figures.details(node)]

    def answer(self, node: int) -> str:
        return self.figures.answer(node)

    def remarks(self, node: int) -> list[str]:
        return self.figures.remarks(node)

    def estimates(self, seen: Observed) -> Estimates:
        return self.figures.estimates(seen)

    def estimate_text(self, value: float, low: float, high: float) -> str:
        return self.figures.estimate_text(value, low, high)

    @cached_property
    def _palette(self) -> Ints:
        return np.array([*action_shades(self.tree.actions.names), NONE], np.int32)


def content_of(tree: Tree, rated_class: int | None = None) -> Content:
    figures: Content = Survival(tree) if tree.scale else Means(tree)
    if tree.schema.has_classes:
        figures = Classes(tree) if rated_class is None else Rates(tree, rated_class)
    return WithActions(tree, figures) if tree.actions else figures
