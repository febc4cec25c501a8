"""Two trees on the same rows, and the swap set: the rows that they treat differently."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.formatting import percent
from engine.evaluation.choice import On
from engine.evaluation.policy.gains import Gains
from engine.evaluation.policy.money import profits_of
from engine.evaluation.policy.samples import Sample
from engine.evaluation.policy.tables import (
    SEPARATION_TIPS,
    action_columns,
    action_names,
    figure_column,
    money_column,
    money_text,
    rate_column,
)
from engine.intervals import Z_95, wilson_bounds
from engine.model.payoffs import Payoffs
from engine.results import ResultColumn, ResultTable
from engine.trees.core.actions import NO_ACTION
from engine.trees.core.reached import remembered_leaves
from engine.trees.core.tally import tally_groups
from engine.trees.core.tree import Tree


@dataclass(frozen=True, eq=False)
class SwapSet:
    """A group for each pair of decisions that some row has. Those that differ come first.

    A decision is the leaf's action or, if neither tree has actions, its class.
    """

    sample: Sample
    table: ResultTable
    # By row of the sample: its row in `table`.
    groups: Ints
    # How many of the first groups are of rows whose decision differs.
    changed: int
    verdict: str

    def rows_of(self, group: int) -> Ints:
        return np.asarray(self.sample.rows[self.groups == group])


def _decisions(tree: Tree, by_action: bool) -> tuple[list[str], Ints]:
    """Names, and each node's position among them."""
    if not by_action:
        return list(tree.schema.classes), tree.node_predictions
    names = [*tree.actions.names, NO_ACTION]
    return names, tree.node_actions % len(names)


def swap_set(
    trees: dict[str, Tree], sample: Sample, positive: int, payoffs: Payoffs = ()
) -> SwapSet | None:
    """From the first of two trees to the second. None for numbers without actions."""
    (first_name, first), (second_name, second) = trees.items()
    by_action, problem, rows = bool(first.actions or second.actions), sample.problem, sample.rows
    if not by_action and not problem.has_classes:
        return None
    (old_names, old), (new_names, new) = (_decisions(each, by_action) for each in (first, second))
    was, now = (remembered_leaves(x.structure, problem.table, rows) for x in (first, second))
    keys = old.take(was) * len(new_names) + new.take(now)
    found = np.flatnonzero(np.bincount(keys))
    pairs = [(old_names[at // len(new_names)], new_names[at % len(new_names)]) for at in found]
    same = np.array([a == b or (by_action and a.casefold() == b.casefold()) for a, b in pairs])
    order = np.argsort(same, kind="stable")
    places = np.zeros(found[-1] + 1, np.int32)
    places[found[order]] = np.arange(len(found))
    groups, changed = places.take(keys), int((~same).sum())
    before, after = zip(*(pairs[at] for at in order), strict=True)

    tally = tally_groups(
        groups, len(found), first.target_in(problem), rows, problem.weights, cases=problem.counts
    )
    share, rates = tally.weight / tally.weight.sum(), tally.means[:, positive]
    columns = [
        ResultColumn(first_name, before),
        ResultColumn(second_name, after),
        ResultColumn(f"{problem.noun}s".capitalize(), tally.rows),
        figure_column("Share", share, percent),
        *([ResultColumn("Events", tally.counts[:, positive])] if problem.has_classes else []),
        rate_column(first, positive, rates),
    ]
    if problem.has_classes:
        size = _effective_sizes(sample, groups, tally.weight)
        for title, end in zip(("Low", "High"), wilson_bounds(rates * size, size), strict=True):
            columns.append(figure_column(title, end, percent, "An end of the rate's 95% interval"))
    moved = (
        f"{tally.rows[:changed].sum():,} of {sample.description} ({percent(share[:changed].sum())})"
    )
    verdict = f"{moved} change {'action' if by_action else 'class'}."
    if by_action and (profits := profits_of(payoffs, sample, groups, len(found))).by_action:
        everyone = np.arange(len(found))
        gain = profits.under(after, everyone) - profits.under(before, everyone)
        gain[changed:] = 0
        columns.append(money_column("Change in profit", gain))
        if changed and not np.isnan(gain).any():
            word = "less" if gain.sum() < 0 else "more"
            verdict += f" {second_name} earns {money_text(abs(gain.sum()))} {word}"
            if sample.on is not On.TRAINING:
                margin = _margin(payoffs, sample, groups, changed, before, after)
                verdict += f" (± {money_text(margin)} at 95%)"
                verdict += ", which chance may explain" * bool(margin > abs(gain.sum()))
            verdict += "."
    return SwapSet(sample, ResultTable("Swap set", columns), groups, changed, verdict)


def _margin(
    payoffs: Payoffs,
    sample: Sample,
    groups: Ints,
    changed: int,
    before: tuple[str, ...],
    after: tuple[str, ...],
) -> float:
    """Half the 95% interval of the whole change in profit, with the cases taken as independent."""
    moved, problem = groups < changed, sample.problem
    rows, pairs = sample.rows[moved], groups[moved]
    by_row = profits_of(payoffs, replace(sample, rows=rows), np.arange(len(rows)), len(rows))
    gains = by_row.under(after, pairs) - by_row.under(before, pairs)
    cases = 1 if problem.counts is None else problem.counts[rows]
    squares = (gains**2 / cases).sum() - gains.sum() ** 2 / problem.cases(sample.rows)
    return Z_95 * float(np.sqrt(max(squares, 0)))


def _effective_sizes(sample: Sample, groups: Ints, weight: Floats) -> Floats:
    """Kish's, as for a leaf."""
    problem, rows = sample.problem, sample.rows
    if problem.weights is None:
        return weight
    squares = np.bincount(groups, problem.weights[rows] * problem.case_weights_of(rows))
    sizes: Floats = weight**2 / squares
    return sizes


def _figures(gains: Gains) -> dict[str, str]:
    tree = gains.tree
    figures = {"Leaves": f"{len(gains.leaves):,}"}
    if gains.has_classes:
        values = (gains.ks, gains.gini, gains.information_value)
        shown = figure_column("", np.array(values), "z.3f").shown
        figures |= {title: shown(at) for at, title in enumerate(SEPARATION_TIPS)}
    if tree.actions:
        columns = {each.title: each for each in action_columns(gains)}
        share, rate = columns["Share"], columns.get("Rate") or columns["Mean"]
        for at, name in enumerate(action_names(tree, tree.used_actions)):
            figures[f"{name}: share, {rate.title.lower()}"] = f"{share.shown(at)}, {rate.shown(at)}"
        if "Profit" in columns:
            figures["Profit"] = columns["Profit"].shown(-1)
    return figures


def two_trees_table(measured: dict[str, Gains]) -> ResultTable:
    """A column of figures for each tree."""
    figures = {name: _figures(each) for name, each in measured.items()}
    titles = list(dict.fromkeys(title for each in figures.values() for title in each))
    titles.sort(key=lambda title: title != "Profit")
    columns = (
        ResultColumn(name, [x.get(t, "–") for t in titles], ">") for name, x in figures.items()
    )
    return ResultTable("Two trees", [ResultColumn("Figure", titles), *columns])
