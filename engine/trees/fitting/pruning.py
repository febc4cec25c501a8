"""Cutting a grown tree back. Nodes in `fixed` always keep their tests."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.data.core.problem import Problem
from engine.progress import Progress
from engine.trees.core.estimates import node_estimates
from engine.trees.core.losses import Loss, node_losses
from engine.trees.core.routing import address_of, scratch_for, tree_addresses
from engine.trees.core.structure import Structure, spans
from engine.trees.core.tree import Tree
from engine.trees.core.weighting import growing_weights
from engine.trees.kernels.pessimistic import VISIT, prune_pessimistically
from engine.trees.kernels.records import CLASS_BITS, RANK_SHIFT
from engine.trees.kernels.weakest_links import find_worth

# Prices are rounded to this many bits, so that rounding errors do not part equal ones.
_ALPHA_BITS = 32


@dataclass(frozen=True, eq=False)
class PruningPath:
    """A tree's cost-complexity sequence.

    At a price per leaf, given as a share of the root's loss, the best subtree keeps just the
    splits whose `worth` is higher.
    """

    tree: Tree
    worth: Floats

    @staticmethod
    def of(tree: Tree, fixed: Mask, losses: Floats) -> PruningPath:
        structure = tree.structure
        gain = np.where(fixed, np.inf, structure.savings(losses) / (losses[0] or 1.0))
        added = np.maximum(structure.nodes["branches"] - 1.0, 0)
        worth, links = np.empty(len(structure)), np.full((len(structure), 3), -1)
        find_worth(structure.parent, gain, added, worth, links)
        mantissa, exponent = np.frexp(np.where(worth > 1e-13, worth, 0.0))
        return PruningPath(
            tree, np.ldexp(np.round(mantissa * 2.0**_ALPHA_BITS), exponent - _ALPHA_BITS)
        )

    @staticmethod
    def by_training(tree: Tree, fixed: Mask, loss: Loss, shrinkage: float = 0.0) -> PruningPath:
        estimates = node_estimates(tree.structure, tree.tally, shrinkage)
        return PruningPath.of(tree, fixed, node_losses(estimates, tree.tally, loss, tree.decision))

    def ccp_alphas(self, lowest: float = 0.0) -> Floats:
        """The least price at which each subtree is the best, from the smallest subtree on."""
        steps = self.worth[(self.worth > lowest) & (self.worth < np.inf)]
        return np.append(np.unique(steps)[::-1], lowest)

    @cached_property
    def _by_worth(self) -> Ints:
        return np.argsort(-self.worth, kind="stable")

    def leaf_sums(self, values: Floats, ccp_alphas: Floats) -> Floats:
        """At each price, the sum of a value per node over the leaves of the best subtree."""
        saved = np.zeros(len(values) + 1)
        self.tree.structure.savings(values)[self._by_worth].cumsum(out=saved[1:])
        sums: Floats = values[0] - saved[(-self.worth[self._by_worth]).searchsorted(-ccp_alphas)]
        return sums

    def leaf_counts(self, ccp_alphas: Floats) -> Ints:
        return self.leaf_sums(np.ones(len(self.worth)), ccp_alphas).astype(np.int64)

    def at(self, ccp_alpha: float) -> Tree:
        return self.tree.snipped(self.worth <= ccp_alpha)

    def place_within(self, leaves: int) -> int:
        """The place in the sequence of the largest subtree within this size, or of the smallest."""
        return max(int(np.count_nonzero(self.leaf_counts(self.ccp_alphas()) <= leaves)) - 1, 0)


def pessimistically_pruned(
    tree: Tree, fixed: Mask, problem: Problem, rows: Ints, progress: Progress
) -> Structure:
    structure, confidence = tree.structure, tree.recipe.confidence
    # As in C4.5, subtrees that make no fewer training errors than a leaf go first.
    useless = PruningPath.by_training(tree, fixed, Loss.ERROR).worth <= 0
    structure, origins = structure.snipped_with_origins(useless)
    weights = growing_weights(tree.recipe, problem, rows)
    # The limits depend on how many rows there are, so weights are scaled to a mean of 1.
    weights = (
        np.ones(problem.table.row_count)
        if weights is None
        else weights * problem.cases(rows) / weights[rows].sum()
    )
    nodes, (first_child, children) = structure.nodes.copy(), structure.links
    first_child = first_child.copy()
    visits = np.zeros(len(nodes), np.dtype(VISIT))
    visits["pinned"], visits["stop"][0] = fixed[origins], len(rows)
    entries = rows.astype(np.int64) * (1 << RANK_SHIFT | 1 << CLASS_BITS)
    entries |= problem.target.values[rows]
    room = (entries, scratch_for(structure, len(rows)), np.empty(len(weights), np.int32))
    state = (
        nodes,
        tree_addresses(structure, first_child, problem.table),
        weights,
        *map(address_of, room),
        np.zeros((len(nodes), len(problem.classes))),
        visits,
        np.zeros(len(nodes), np.int32),
    )
    height, z = 1, NormalDist().inv_cdf(1 - confidence)
    while height:
        progress.check()
        height = prune_pessimistically(*state, height, float(confidence), z)
    # A raised node's children are claimed by its new place, which comes first, and its old one.
    claims = np.repeat(np.arange(len(nodes)), nodes["branches"])
    nodes["parent"][1:] = len(nodes)
    parent = nodes["parent"].copy()
    np.minimum.at(parent, children[spans(first_child[:-1], nodes["branches"])], claims)
    nodes["parent"] = np.where(parent < len(nodes), parent, -1)
    return Structure.assemble(nodes, structure.keys, structure.numbers, structure.next_id)[0]
