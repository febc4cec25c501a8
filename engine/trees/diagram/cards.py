"""What the card of each node says."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.formatting import counted, percent, rounded_number
from engine.data.core.partition import Partition
from engine.data.core.problem import Problem
from engine.intervals import wilson_bounds
from engine.trees.analysis.observed import Observed, observe_target, observe_training
from engine.trees.core.criteria import Criterion, impurity
from engine.trees.core.structure import Mark
from engine.trees.core.tree import Annotation, Tree
from engine.trees.core.wording import rule_lines

_MOST_COUNTS_IN_A_LINE = 4
_MOST_CLASS_LINES = 6
_MOST_RULE_LINES = 12
_WHY = {
    "by hand": "It was set by hand.",
    "by cost": "It is the answer of least expected cost.",
    "by cut-off": "The model's cut-off decides.",
    "by weight": "Its rows weigh the most.",
    "by smoothing": "These rows are too few to outweigh the rates of the nodes above.",
}


class Icon(StrEnum):
    HAND = "hand-made"
    LOCKED = "locked"
    FIXED = "hand-set class"
    NOTE = "note"


class Line(NamedTuple):
    left: str
    right: str = ""
    # The class whose colour stands before it.
    swatch: int | None = None
    # Set apart from the lines above it.
    apart: bool = False


@dataclass(frozen=True)
class Card:
    name: str
    # The class or the mean.
    heading: str
    # The share of the node's rows that are of that class.
    rate: str
    # (class position, share); for a numeric target, one part that is the mean's place in its range.
    bar: tuple[tuple[int, float], ...]
    lines: tuple[Line, ...]
    note: str
    icons: tuple[Icon, ...]
    # Why the class is not the commonest of the node's rows, such as "by cost".
    reason: str = ""


class Estimates(NamedTuple):
    """At each node: the rate of its predicted class, or the mean, with a 95% interval."""

    rows: Ints
    value: Floats
    low: Floats
    high: Floats


class Checks(NamedTuple):
    training: Estimates
    held_out: Estimates


def check_nodes(tree: Tree, problem: Problem, partition: Partition) -> Checks:
    return Checks(
        _estimates(tree, observe_training(tree, problem, partition.training)),
        _estimates(tree, observe_target(tree, problem, partition.test)),
    )


def _estimates(tree: Tree, seen: Observed) -> Estimates:
    if not tree.schema.has_classes:
        return Estimates(seen.tally.rows, seen.rate(), *seen.bounds())
    rate = seen.tally.means[np.arange(len(seen.size)), tree.node_predictions]
    return Estimates(seen.tally.rows, rate, *wilson_bounds(rate * seen.size, seen.size))


def _share(part: float, whole: float) -> str:
    return percent(part / whole if whole else np.nan, 0)


@dataclass(frozen=True, eq=False)
class Cards:
    tree: Tree
    full: bool = False
    # Whether cards compare training and held-out rows; `checks` may still be on its way.
    compared: bool = False
    checks: Checks | None = None

    @cached_property
    def rows(self) -> Ints:
        return self.tree.tally.rows

    @cached_property
    def mean_range(self) -> tuple[float, float]:
        means = self.tree.node_predictions
        return float(means.min()), float(means.max())

    @cached_property
    def mean_places(self) -> Floats:
        """Each mean from 0, the tree's lowest, to 1, its highest."""
        low, high = self.mean_range
        means = self.tree.node_predictions
        places: Floats = (means - low) / (high - low) if high > low else np.full(len(means), 0.5)
        return places

    @cached_property
    def _digits(self) -> int:
        """Enough to tell means apart when they are large and close together."""
        low, high = self.mean_range
        if high <= low:
            return 4
        return int(np.clip(3 + np.log10(max(-low, high) / (high - low)), 4, 12))

    def number(self, value: float) -> str:
        return rounded_number(value, self._digits)

    def leaves_below(self, node: int) -> int:
        structure = self.tree.structure
        return int(np.count_nonzero(structure.is_leaf[node : structure.end[node]]))

    def annotation(self, node: int) -> Annotation:
        return self.tree.annotations.get(int(self.tree.structure.ids[node]), Annotation())

    def icons(self, node: int) -> tuple[Icon, ...]:
        nodes = self.tree.structure.nodes
        marks = int(nodes["marks"][node])
        held = (
            marks & Mark.HAND.value,
            marks & Mark.LOCKED.value,
            nodes["fixed_class"][node] >= 0,
            self.annotation(node).note,
        )
        return tuple(icon for icon, holds in zip(Icon, held, strict=True) if holds)

    def reason(self, node: int) -> str:
        """What outweighs the commonest class of the node's rows, if anything does."""
        tree, counts = self.tree, self.tree.tally.counts[node]
        if not tree.schema.has_classes:
            return ""
        predicted = tree.node_predictions[node]
        if counts[predicted] == counts.max():
            return ""
        if tree.structure.nodes["fixed_class"][node] >= 0:
            return "by hand"
        if predicted != tree.node_scores[node].argmax():
            return f"by {tree.decision.basis}"
        return "by weight" if predicted == tree.tally.totals[node].argmax() else "by smoothing"

    def card(self, node: int) -> Card:
        tree, rows = self.tree, int(self.rows[node])
        classes, prediction = tree.schema.classes, tree.node_predictions[node]
        share = _share(rows, int(self.rows[0]))
        counts = tree.tally.counts[node].tolist()
        if classes:
            heading, rate = classes[prediction], _share(counts[prediction], rows)
            bar = tuple((at, count / rows) for at, count in enumerate(counts) if count)
        else:
            heading, rate = self.number(prediction), ""
            bar = ((0, float(self.mean_places[node])),)
        if node == 0 and classes and not self.full:
            share += " of rows"  # said once, it explains that corner of every card
        if self.full:
            lines = self._class_lines(counts) if classes else self._spread_lines(node)
            lines += [
                Line(counted(rows, "row"), f"{share} of all", apart=True),
                Line(f"node {tree.structure.ids[node]}"),
            ]
        elif not classes:
            lines = [Line(counted(rows, "row"), share)]
        elif len(classes) <= _MOST_COUNTS_IN_A_LINE:
            lines = [Line(" · ".join(f"{count:,}" for count in counts), share)]
        else:
            lines = [Line(f"{counts[prediction]:,} of {rows:,}", share)]
        if self.compared:
            lines += self._compared_lines(node)
        annotation = self.annotation(node)
        note = annotation.note if self.full else ""
        icons, reason = self.icons(node), self.reason(node)
        return Card(annotation.name, heading, rate, bar, tuple(lines), note, icons, reason)

    def key(self) -> str:
        """How to read a card."""
        schema = self.tree.schema
        if not schema.has_classes:
            first, second = "the mean", "rows"
        else:
            first = "the predicted class and its rate"
            few = self.full or len(schema.classes) <= _MOST_COUNTS_IN_A_LINE
            second = "rows per class" if few else "its rows, out of all there"
        text = f"Each card: {first}; {second}; share of all {self.rows[0]:,} training rows."
        return f"{text} In brackets, 95% intervals." if self.compared else text

    def description(self, node: int) -> str:
        """All about a node, in plain lines."""
        tree, annotation = self.tree, self.annotation(node)
        card, rows = self.card(node), int(self.rows[node])
        title = f"Node {tree.structure.ids[node]}"
        lines = [f"{title}: {annotation.name}" if annotation.name else title]
        rule = rule_lines(tree.structure, node, tree.schema, 40)
        if len(rule) > _MOST_RULE_LINES:
            rule[_MOST_RULE_LINES - 1 :] = [f"{len(rule) - _MOST_RULE_LINES + 1} more conditions"]
        lines += [f"{'and' if at else 'If'} {line}" for at, line in enumerate(rule)]
        target = tree.schema.specs[tree.schema.target].name
        lines.append(f"{'then ' if rule else ''}{target} = {card.heading}")
        lines += ["", f"{counted(rows, 'training row')}, {_share(rows, self.rows[0])} of all"]
        if tree.schema.has_classes:
            figures = self._class_lines(tree.tally.counts[node].tolist())
        else:
            figures = self._spread_lines(node)
        if self.compared and self.checks is not None:
            held = counted(int(self.checks.held_out.rows[node]), "row")
            figures += [card.lines[-2], Line(f"held out, {held}", card.lines[-1].right)]
        lines += [f"{line.left}: {line.right}" for line in figures]
        if card.reason:
            lines += ["", f"{card.heading} is not the commonest class here. {_WHY[card.reason]}"]
        if icons := [icon for icon in card.icons if icon is not Icon.NOTE]:
            lines += ["", ", ".join(icons).capitalize()]
        if annotation.note:
            lines += ["", annotation.note]
        return "\n".join(lines)

    def _class_lines(self, counts: list[int]) -> list[Line]:
        classes, rows = self.tree.schema.classes, sum(counts)
        listed = list(range(len(counts)))
        if len(listed) > _MOST_COUNTS_IN_A_LINE:
            listed = [at for at in listed if counts[at]]
        rest: list[int] = []
        if len(listed) > _MOST_CLASS_LINES:
            listed.sort(key=lambda at: -counts[at])
            listed, rest = sorted(listed[: _MOST_CLASS_LINES - 1]), listed[_MOST_CLASS_LINES - 1 :]

        def figures(count: int) -> str:
            return f"{count:,} ({_share(count, rows)})" if rows else "0"

        lines = [Line(classes[at], figures(counts[at]), at) for at in listed]
        if rest:
            lines.append(Line(f"{len(rest)} others", figures(sum(counts[at] for at in rest))))
        return lines

    def _spread_lines(self, node: int) -> list[Line]:
        if (rows := self.rows[node]) < 2:
            return []
        variance = impurity(self.tree.tally.totals[node], Criterion.VARIANCE) * rows / (rows - 1)
        return [Line("std. dev.", rounded_number(float(np.sqrt(variance))))]

    def _compared_lines(self, node: int) -> list[Line]:
        figures = [self._figure(each, node) for each in self.checks] if self.checks else "……"
        return [Line("training", figures[0], apart=True), Line("held out", figures[1])]

    def _figure(self, estimates: Estimates, node: int) -> str:
        rows, value, low, high = (each[node] for each in estimates)
        if not rows:
            return "no rows"
        if self.tree.schema.has_classes:
            return f"{percent(value, 0)} ({100 * low:.0f}–{100 * high:.0f})"
        spread = "" if np.isnan(high) else f" (±{rounded_number(high - value, 2)})"
        return self.number(value) + spread
