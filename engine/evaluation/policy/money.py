"""What groups of rows would earn under each action."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.formatting import counted
from engine.data.core.naming import quoted
from engine.data.core.table import Kind
from engine.evaluation.policy.samples import Sample
from engine.model.payoffs import Payoff, Payoffs
from engine.trees.core.all_rows import AllRows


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
            notes.append(_blank_note(name, size))
            values[blank] = 0
        return sums(values if weights is None else values * weights)

    return Profits(_by_action(used, outcomes, sums(weights), column_sums), tuple(notes))


def counted_profits(payoffs: Payoffs, sample: Sample, all_rows: AllRows) -> Profits:
    """By node, from a tree's counts of all rows. As from `profits_of`, only leaves have any."""
    problem, tally, notes = sample.problem, all_rows.tally(sample.part), []
    outcomes, is_leaf = problem.classes or ("",), all_rows.structure.is_leaf[:, None]
    sizes = tally.totals[:, : len(outcomes)] * is_leaf

    def column_sums(name: str) -> Floats:
        if name not in all_rows.money_columns:
            notes.append(f"Count on all rows again, to add up {quoted(name)} for the money.")
            return np.full_like(sizes, np.nan)
        amounts = all_rows.amounts[sample.part, :, all_rows.money_columns.index(name)]
        if blank := int(amounts[0, -1]):
            noun = f"{sample.title.lower()} {problem.noun}"
            notes.append(_blank_note(name, counted(blank, noun)))
        return np.asarray(amounts[:, :-1] * is_leaf)

    used = applying(payoffs, problem.classes)
    return Profits(_by_action(used, outcomes, sizes, column_sums), tuple(notes))


def _blank_note(name: str, size: str) -> str:
    return f"{quoted(name)} is blank in {size}, where it counts as 0."


def _by_action(
    used: list[Payoff],
    outcomes: tuple[str, ...],
    sizes: Floats,
    column_sums: Callable[[str], Floats],
) -> dict[str, Floats]:
    """`sizes` and a column's sums are by group and outcome."""
    named = dict.fromkeys(each.column for each in used if each.column is not None)
    amounts = {name: column_sums(name) for name in named}
    by_action = {each.action: np.zeros(len(sizes)) for each in used}
    for each in used:
        at = outcomes.index(each.outcome)
        by_action[each.action] += each.fixed * sizes[:, at]
        if each.column is not None:
            by_action[each.action] += each.factor * amounts[each.column][:, at]
    return by_action
