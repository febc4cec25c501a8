"""Counting a tree on all the rows of a sampled project's source."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from engine.arrays import Array, Floats, Ints
from engine.data.core.naming import quoted
from engine.data.core.partition import Part
from engine.data.core.problem import Problem, TargetKind
from engine.data.core.table import Kind
from engine.errors import UserError
from engine.progress import Progress
from engine.project.project import Project
from engine.streaming.levels import with_all_levels
from engine.streaming.passes import DealtBatch, Pass, Runner, run_pass
from engine.trees.core.all_rows import COUNTED_PARTS, AllRows, empty_sums
from engine.trees.core.routing import leaves_reached
from engine.trees.core.structure import Structure
from engine.trees.core.tally import tally_groups
from engine.trees.core.tree import Tree
from engine.trees.core.weighting import decision_for


@dataclass(frozen=True, eq=False)
class LeafCounter:
    """Adds up the arrays of AllRows, for the leaves only, and then the rows left out."""

    structure: Structure
    classes: int
    centre: float | None
    predicted: Floats
    money_columns: tuple[str, ...]

    def start(self) -> list[Array]:
        sums = empty_sums(len(self.structure), self.classes, len(self.money_columns))
        return [*sums, np.zeros(1, np.int64)]

    def add(self, totals: list[Array], batch: DealtBatch) -> None:
        *sums, left_out = totals
        left_out += np.count_nonzero(batch.partition.own.parts > Part.SEALED)
        for part in COUNTED_PARTS:
            if len(rows := batch.rows(part)):
                self._add_rows([each[part] for each in sums], batch.problem, rows)

    def _add_rows(self, sums: list[Array], problem: Problem, rows: Ints) -> None:
        counts, totals, squares, errors, amounts = sums
        size, target = len(self.structure), problem.target
        leaves = leaves_reached(self.structure, problem.table, rows)
        tally = tally_groups(
            leaves, size, target, rows, problem.weights, self.centre, problem.counts
        )
        counts += tally.counts
        totals += tally.totals
        weights = 1.0 if problem.weights is None else problem.weights.take(rows)
        if problem.roles.weight is None:
            squares += tally.rows
        else:
            squares += np.bincount(leaves, weights * problem.case_weights_of(rows), size)
        if not self.classes:
            absolute = np.abs(target.values.take(rows) - self.predicted.take(leaves))
            errors[:, 0] += np.bincount(leaves, weights * absolute, size)
            errors[:, 1] += np.bincount(leaves, weights * np.square(np.square(absolute)), size)
        for at, name in enumerate(self.money_columns):
            values = problem.table[name].values.take(rows)
            blank, outcomes = np.isnan(values), self.classes or 1
            cells = leaves * np.intp(outcomes) + (target.values.take(rows) if self.classes else 0)
            added = np.bincount(cells, weights * np.nan_to_num(values), size * outcomes)
            amounts[:, at, :-1] += added.reshape(size, outcomes)
            amounts[:, at, -1] += np.bincount(leaves[blank], problem.counts_of(rows[blank]), size)


def why_not_counted(project: Project) -> str:
    """Why the active model cannot be counted on all rows; empty if it can."""
    if project.tree is None:
        return (
            f"Only a single tree is counted on all rows, and {quoted(project.active)} is not one."
        )
    if project.problem.target_kind is TargetKind.SURVIVAL:
        return "A survival tree uses only the sample, since its curves need every time in memory."
    return ""


def count_tree(project: Project, tree: Tree, progress: Progress, run: Runner = run_pass) -> AllRows:
    """In one pass, which changes nothing. A number's errors are those of the tree as it is."""
    if reason := why_not_counted(project):
        raise UserError(reason)
    table, structure, classes = project.table, tree.structure, len(tree.schema.classes)
    named = dict.fromkeys(each.column for each in project.payoffs)
    money = tuple(x for x in named if x and x in table and table[x].kind is Kind.CONTINUOUS)
    predicted = np.where(structure.is_leaf & (not classes), tree.node_predictions, np.nan)
    source = Pass.of(project, (*structure.used_columns(), *map(table.position, money)))
    counter = LeafCounter(structure, classes, tree.tally.centre, predicted, money)
    *by_leaf, left_out = run(source, counter, progress)
    counts, totals, squares, errors, amounts = (
        np.array([structure.subtree_sums(part) if part.size else part for part in sums])
        for sums in by_leaf
    )
    if not (np.isfinite(totals).all() and np.isfinite(amounts).all()):
        raise UserError("The source has numbers that are too large to add up.")
    sums = counts.astype(np.int64), totals, squares, np.nan_to_num(errors), amounts
    return AllRows(structure, *sums, counter.centre, money, predicted, int(left_out[0]))


def count_on_all_rows(project: Project, progress: Progress, run: Runner = run_pass) -> Project:
    """Give the active tree the counts of all rows, and its estimates from the training ones.

    No test changes. A number's errors take a second pass if its leaves' means have moved.
    """
    if reason := why_not_counted(project):
        raise UserError(reason)
    return with_counts(with_all_levels(project, (), progress), progress, run)


def with_counts(project: Project, progress: Progress, run: Runner) -> Project:
    """As `count_on_all_rows`, for a target that has all its classes."""
    tree = project.tree
    assert tree is not None
    progress.report(0, "Counting all rows")
    counted = count_tree(project, tree, progress, run)
    weights = decision_for(tree.recipe, counted.totals[0, 0]).weights
    tree = tree.recounted(tree.structure, project.problem, project.partition.training)
    tree = replace(tree, all_rows=counted, decision=structs.replace(tree.decision, weights=weights))
    if not counted.has_errors_of(tree.node_predictions):
        progress.report(0, "Measuring errors on all rows")
        again = count_tree(project, tree, progress, run)
        tree = replace(
            tree, all_rows=replace(counted, errors=again.errors, predicted=again.predicted)
        )
    return project.with_model(tree)
