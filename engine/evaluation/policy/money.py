"""What groups of rows would earn under each action."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.naming import quoted
from engine.data.core.table import Kind
from engine.evaluation.policy.samples import Sample
from engine.model.payoffs import Payoff, Payoffs


@dataclass(frozen=True, eq=False)
class Profits:
    """By action, a profit for each group, by any weights and counts. NaN if it cannot be known."""

    by_action: dict[str, Floats]
    notes: tuple[str, ...] = ()

    def under(self, names: tuple[str, ...], positions: Ints) -> Floats:
        """Each group's profit under its own action. NaN without one, or without values for it."""
        profits = np.full(len(positions), np.nan)
        for at, name in enumerate(names):
            if name in self.by_action:
                profits = np.where(positions == at, self.by_action[name], profits)
        return profits


def applying(payoffs: Payoffs, classes: tuple[str, ...]) -> list[Payoff]:
    """Those that are for this target's outcomes."""
    return [each for each in payoffs if each.outcome in (classes or ("",))]


def profits_of(payoffs: Payoffs, sample: Sample, groups: Ints, group_count: int) -> Profits:
    """`groups` has an entry for each of the sample's rows. A blank amount counts as 0."""
    problem, rows = sample.problem, sample.rows
    outcomes, table = problem.classes or ("",), problem.table
    if not (used := applying(payoffs, problem.classes)):
        return Profits({})
    cells = groups.astype(np.intp) * len(outcomes)
    if problem.classes:
        cells += problem.target.values.take(rows)
    weights = None if problem.weights is None else problem.weights.take(rows)
    notes = []

    def sums(amounts: Floats | None) -> Floats:
        added = np.bincount(cells, amounts, group_count * len(outcomes))
        return added.reshape(group_count, len(outcomes)).astype(np.float64)

    def column_sums(name: str) -> Floats:
        is_number = name in table and table[name].kind is Kind.CONTINUOUS
        if not is_number or (table[name].has_missing and table[name].missing().all()):
            part = sample.title.lower()
            notes.append(f"Money needs numbers in {quoted(name)}, which the {part} rows lack.")
            return np.full((group_count, len(outcomes)), np.nan)
        values = table[name].values.take(rows)
        if table[name].has_missing and (blank := np.isnan(values)).any():
            size = problem.counted(rows[blank], sample.title.lower())
            notes.append(f"{quoted(name)} is blank in {size}, where it counts as 0.")
            values[blank] = 0
        return sums(values if weights is None else values * weights)

    sizes = sums(weights)
    named = dict.fromkeys(each.column for each in used if each.column is not None)
    amounts = {name: column_sums(name) for name in named}
    by_action = {each.action: np.zeros(group_count) for each in used}
    for each in used:
        at = outcomes.index(each.outcome)
        by_action[each.action] += each.fixed * sizes[:, at]
        if each.column is not None:
            by_action[each.action] += each.factor * amounts[each.column][:, at]
    return Profits(by_action, tuple(notes))
