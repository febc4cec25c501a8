"""Regrowing a tree's tests on bootstrap samples of its training rows.

A freely regrown tree has no nodes that answer to this tree's. So each node is regrown in its own
place: the sample goes down this tree's tests, and the grower picks a test for what arrives.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.cases import resampled_cases, sampled_rows
from engine.data.core.folding import block_draws, blocks_among
from engine.data.core.problem import Problem
from engine.data.core.table import Column, Table
from engine.progress import Progress
from engine.trees.core.routing import branches_taken
from engine.trees.core.splits import Cuts, Split
from engine.trees.core.structure import Structure
from engine.trees.core.tree import Tree
from engine.trees.growing.builder import FixedSubtree, grow_by, growth_inputs

MOST_NODES = 500
_VALUES_KEPT = 2_000
# Rows that follow time are drawn in this many stretches.
_STRETCHES = 30


@dataclass(frozen=True, eq=False)
class Stability:
    tree: Tree
    # The indices of the inner nodes that were regrown, ascending.
    nodes: Ints
    # For each of them that has cuts, a sorted sample of its training rows' values in that column.
    values: list[Floats]
    # By sample, then by place in `nodes`: the test chosen, or None if no split was allowed.
    samples: tuple[list[Split | None], ...]


def resampled(problem: Problem, rows: Ints, seed: int, sample: int) -> Problem:
    """A bootstrap sample as a table, with a row drawn twice standing or counting twice."""
    random, blocks = np.random.default_rng([seed, sample]), blocks_among(problem, rows, _STRETCHES)
    counts = problem.counts
    if blocks is not None:
        drawn = np.repeat(rows, block_draws(blocks, random))
        counts = None if counts is None else counts[drawn]
    elif counts is None:
        drawn = np.sort(random.choice(rows, len(rows)))
    else:
        counts = resampled_cases(counts[rows], random)
        drawn, counts = rows[counts > 0], counts[counts > 0]
    columns = (Column(each.spec, each.values.take(drawn)) for each in problem.table.columns)
    return Problem(Table(tuple(columns)), problem.roles, dealt_counts=counts)


def _largest_inner_nodes(tree: Tree) -> Ints:
    """The inner nodes with the most rows. Each one's parent is among them."""
    inner = np.flatnonzero(~tree.structure.is_leaf)
    return np.sort(inner[np.argsort(-tree.tally.rows[inner], kind="stable")[:MOST_NODES]])


def _fixed_subtrees(structure: Structure, nodes: Ints) -> Iterator[tuple[Ints, FixedSubtree]]:
    """For each depth: the places in `nodes` at that depth, and the tests above them."""
    depths = structure.depth[nodes]
    for depth in np.unique(depths):
        places = np.flatnonzero(depths == depth)
        cut = np.ones(len(structure), np.bool_)
        cut[nodes[depths < depth]] = False
        above, origins = structure.snipped_with_origins(cut)
        yield places, FixedSubtree(above, np.isin(origins, nodes[places]))


def _values_at(tree: Tree, nodes: Ints, problem: Problem, rows: Ints) -> Iterator[Floats]:
    table, waiting = problem.table, {0: rows}
    for node in nodes.tolist():
        split, here = tree.structure.split(node), waiting.pop(node)
        assert split is not None
        branches = branches_taken(split, table, here)
        for branch, child in enumerate(tree.structure.children(node).tolist()):
            if child in nodes:
                waiting[child] = here[branches == branch]
        if isinstance(split, Cuts):
            column, kept = (
                table.columns[split.column],
                sampled_rows(here, problem.counts, _VALUES_KEPT),
            )
            values = column.values[kept].astype(np.float64)
            yield np.sort(values[values >= 0 if column.kind.has_levels else ~np.isnan(values)])
        else:
            yield np.empty(0)


def measure_stability(
    tree: Tree, problem: Problem, rows: Ints, samples: int, progress: Progress
) -> Stability:
    """`rows` are the training rows. While it runs, `progress.partial` is the result so far."""
    nodes, quiet = _largest_inner_nodes(tree), progress.silent()
    stocks = list(_fixed_subtrees(tree.structure, nodes))
    values = list(_values_at(tree, nodes, problem, rows))
    result = Stability(tree, nodes, values, ())
    for sample in range(samples):
        drawn = resampled(problem, rows, tree.recipe.seed, sample)
        every_row = np.arange(drawn.table.row_count, dtype=np.int32)
        growth = growth_inputs(tree.recipe, drawn, every_row, quiet)
        splits: list[Split | None] = [None] * len(nodes)
        for step, (places, fixed_subtree) in enumerate(stocks):
            progress.report((sample + step / len(stocks)) / samples)
            one_level = np.ones(len(fixed_subtree.structure), np.int64)
            grown = grow_by(
                fixed_subtree, growth, tree.recipe, every_row, one_level, quiet
            ).structure
            regrown = np.flatnonzero(
                np.isin(grown.ids, fixed_subtree.structure.ids[fixed_subtree.open])
            )
            for place, node in zip(places.tolist(), regrown.tolist(), strict=True):
                splits[place] = grown.split(node)
        result = progress.partial = Stability(tree, nodes, values, (*result.samples, splits))
    return result
