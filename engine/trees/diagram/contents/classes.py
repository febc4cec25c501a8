"""Cards for a target with classes: by predicted class, or by one class's rate."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.formatting import percent
from engine.intervals import wilson_bounds
from engine.palette import RAMP_STEPS
from engine.trees.analysis.observed import Observed
from engine.trees.diagram.contents.content import Content, Estimates, Face, Line, Scale, share_text

_MOST_COUNTS_IN_A_LINE = 4
_MOST_CLASS_LINES = 6
# The ends of the colour ramp stand for at least this many times the overall odds, and as many less.
_ODDS_AT_RAMP_END = 5
# A pure leaf would otherwise stretch the ramp until a rate of one half looked ordinary.
_MOST_ODDS = 9
_WHY = {
    "by all rows": "The estimate draws on all rows, and these are the sample's.",
    "by hand": "It was set by hand.",
    "by cost": "It is the answer of least expected cost.",
    "by cut-off": "The model's cut-off decides.",
    "by weight": "Its rows weigh the most.",
    "by smoothing": "These rows are too few to outweigh the rates of the nodes above.",
}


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
        counts, reason = self.tree.shown_tally.counts[node].tolist(), self.reason(node)
        rows = sum(counts)
        bar = tuple((at, count / rows) for at, count in enumerate(counts) if count)
        rate = share_text(counts[self.tree.node_predictions[node]], rows)
        return Face(self.answer(node), rate, bar, reason and f"predicted {reason}")

    def size_text(self, node: int) -> str:
        counts = self.tree.shown_tally.counts[node].tolist()
        if len(counts) <= _MOST_COUNTS_IN_A_LINE:
            return " · ".join(f"{count:,}" for count in counts)
        return f"{counts[self.tree.node_predictions[node]]:,} of {sum(counts):,}"

    def details(self, node: int) -> list[Line]:
        classes, counts = self.tree.schema.classes, self.tree.shown_tally.counts[node].tolist()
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
        tree, counts = self.tree, self.tree.shown_tally.counts[node]
        predicted = tree.node_predictions[node]
        if counts[predicted] == counts.max():
            return ""
        if tree.structure.nodes["fixed_class"][node] >= 0:
            return "by hand"
        if predicted != tree.node_scores[node].argmax():
            return f"by {tree.decision.basis}"
        if tree.has_hidden_counts:
            return "by all rows"
        return (
            "by weight" if predicted == tree.shown_tally.totals[node].argmax() else "by smoothing"
        )

    def remarks(self, node: int) -> list[str]:
        reason, name = self.reason(node), self.answer(node)
        said = [f"{name} is not the commonest class here. {_WHY[reason]}"] if reason else []
        rated, counts = self._rated[node], self.tree.shown_tally.counts[node]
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
        tally = self.tree.shown_tally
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
        least, rows = np.log(_ODDS_AT_RAMP_END), self.tree.shown_tally.rows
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
        # A bare number there would read as a count.
        name = f"are {self._name}" if self._name.isdigit() else self._name
        return Face(percent(rate), name, bar, prediction)

    def size_text(self, node: int) -> str:
        counts = self.tree.shown_tally.counts[node]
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
        tally = self.tree.shown_tally
        return not self.tree.has_rebalanced_tally and not np.array_equal(tally.totals, tally.counts)
