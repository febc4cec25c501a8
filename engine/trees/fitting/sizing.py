"""Choosing a tree's size, and its smoothing, by cross-validation within the training rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.partition import fold_numbers
from engine.data.core.problem import Problem
from engine.progress import Progress
from engine.threads import parallel_map
from engine.trees.core.estimates import node_estimates
from engine.trees.core.losses import Loss, class_losses, node_losses
from engine.trees.core.routing import leaves_reached
from engine.trees.core.settings import Prune, TreeSettings
from engine.trees.core.tally import Tally, tally_nodes
from engine.trees.core.tree import Tree
from engine.trees.core.weighting import fitting_weights
from engine.trees.fitting.pruning import PruningPath
from engine.trees.growing.builder import FixedSubtree, grow_on

FOLDS = 10
# The default tree stops adding folds once they have validated this many rows.
_ENOUGH_VALIDATED_ROWS = 25_000
_SHRINKAGES = (2.0, 5.0, 10.0, 20.0, 40.0, 80.0, 160.0, 320.0)
MOST_DEFAULT_LEAVES = 100
# Each leaf of the default tree must earn this share of all that any size gains, and this many
# rows' loss at the root, which keeps a tree small where there is little to gain.
_LEAF_PRICE, _LEAF_PRICE_IN_ROWS = 0.0023, 0.9
# The validated loss is noisy from size to size, and this share of training loss steadies it.
_TRAINING_SHARE = 0.4
# Beyond this many values, folds run one at a time, each on all cores, to bound the memory.
_MOST_VALUES_SIDE_BY_SIDE = 20_000_000


def path_of(tree: Tree, fixed_subtree: FixedSubtree) -> PruningPath:
    fixed = fixed_subtree.fixed_in(tree.structure)
    if tree.recipe.prune is not Prune.AUTO:
        return PruningPath.by_training(tree, fixed, Loss.ERROR)
    # With typical smoothing, so that splits rank by what they will really change.
    return PruningPath.by_training(tree, fixed, Loss.FIT, float(tree.tally.counts[0].sum()) ** 0.5)


@dataclass(frozen=True, eq=False)
class _Fold:
    path: PruningPath
    held_out: Tally
    # For a numeric target, the weighted third and fourth powers at each node.
    powers: Floats | None

    def losses(self, loss: Loss, shrinkage: float) -> Floats:
        tree = self.path.tree
        estimates = node_estimates(tree.structure, tree.tally, shrinkage)
        return node_losses(estimates, self.held_out, loss, tree.recipe.costs)

    def squared_losses(self, loss: Loss, shrinkage: float) -> Floats:
        tree, held_out = self.path.tree, self.held_out
        estimates = node_estimates(tree.structure, tree.tally, shrinkage)
        if self.powers is None or held_out.centre is None:
            terms = class_losses(estimates, loss, tree.recipe.costs) ** 2 * held_out.totals
        else:
            offset = held_out.centre - estimates
            binomial = np.array([1, 4, 6, 4, 1]) * offset ** np.arange(4, -1, -1)
            terms = binomial * np.hstack([held_out.totals, self.powers])
        summed: Floats = terms.sum(axis=1)
        return summed


@dataclass(frozen=True, eq=False)
class Validation:
    """The subtrees of a grown tree, smallest first, and how their like did on held-out folds."""

    path: PruningPath
    ccp_alphas: Floats
    folds: list[_Fold]

    @cached_property
    def leaves(self) -> Ints:
        return self.path.leaf_counts(self.ccp_alphas)

    def training_loss(self, loss: Loss, shrinkage: float) -> Floats:
        tree = self.path.tree
        estimates = node_estimates(tree.structure, tree.tally, shrinkage)
        losses = node_losses(estimates, tree.tally, loss, tree.recipe.costs)
        mean: Floats = self.path.leaf_sums(losses, self.ccp_alphas) / tree.tally.weight[0]
        return mean

    def validated_loss(self, loss: Loss, shrinkage: float) -> Floats:
        return self._mean([fold.losses(loss, shrinkage) for fold in self.folds])

    def standard_error(self, loss: Loss, shrinkage: float) -> Floats:
        squares = self._mean([fold.squared_losses(loss, shrinkage) for fold in self.folds])
        variance = np.maximum(squares - self.validated_loss(loss, shrinkage) ** 2, 0)
        return np.sqrt(variance / sum(int(fold.held_out.counts[0].sum()) for fold in self.folds))

    def _mean(self, by_fold: list[Floats]) -> Floats:
        # Each subtree is the best over a range of prices, and is tried at its geometric middle.
        typical = np.append(1e300, np.sqrt(self.ccp_alphas[1:] * self.ccp_alphas[:-1]))
        pairs = zip(self.folds, by_fold, strict=True)
        total = np.sum([fold.path.leaf_sums(values, typical) for fold, values in pairs], axis=0)
        mean: Floats = total / (sum(fold.held_out.weight[0] for fold in self.folds) or 1.0)
        return mean

    def by_cost_complexity(self) -> Tree:
        settings = self.path.tree.recipe
        allowed = replace(self, ccp_alphas=self.path.ccp_alphas(settings.complexity))
        errors = allowed.validated_loss(Loss.ERROR, 0.0)
        limit = errors.min() * (1 + 1e-9)
        if settings.one_standard_error:
            limit += allowed.standard_error(Loss.ERROR, 0.0)[errors.argmin()]
        return self.path.at(allowed.ccp_alphas[np.argmax(errors <= limit)])

    @cached_property
    def fit_losses(self) -> Floats:
        """By amount of shrinkage and by subtree."""
        return np.array([self.validated_loss(Loss.FIT, each) for each in _SHRINKAGES])

    def smoothed(self, size: int) -> Tree:
        """The subtree at this place in the sequence, with the shrinkage that validates best."""
        shrinkage = _SHRINKAGES[self.fit_losses[:, size].argmin()]
        return replace(self.path.at(self.ccp_alphas[size]), shrinkage=shrinkage)

    def by_smoothed_fit(self) -> Tree:
        """The default tree."""
        most = self.path.tree.recipe.max_leaves or MOST_DEFAULT_LEAVES
        # One split with many branches may pass the limit, rather than leave no split at all.
        sizes = max(int(np.count_nonzero(self.leaves <= most)), 2)
        best = int(self.fit_losses[:, :sizes].min(axis=1).argmin())
        training = self.training_loss(Loss.FIT, _SHRINKAGES[best])
        loss = ((1 - _TRAINING_SHARE) * self.fit_losses[best] + _TRAINING_SHARE * training)[:sizes]
        row_loss = loss[0] / self.path.tree.tally.counts[0].sum()
        ccp_alpha = max(_LEAF_PRICE * (loss[0] - loss.min()), _LEAF_PRICE_IN_ROWS * row_loss)
        return self.smoothed(int(np.argmin(loss + ccp_alpha * self.leaves[:sizes])))


def validate(
    fixed_subtree: FixedSubtree,
    settings: TreeSettings,
    problem: Problem,
    rows: Ints,
    progress: Progress,
) -> Validation:
    """Grow on all of `rows` and without each fold of them."""
    fold_count = min(FOLDS, len(rows))
    numbers = fold_numbers(problem, rows, fold_count, settings.seed)
    if settings.prune is Prune.AUTO:
        fold_count = min(fold_count, -(-_ENOUGH_VALIDATED_ROWS * FOLDS // len(rows)))
    weights, target = fitting_weights(settings, problem, rows), problem.target
    path = path_of(
        grow_on(fixed_subtree, settings, problem, rows, progress.part(0, fold_count + 1)),
        fixed_subtree,
    )
    finished = [0]

    def grow_fold(fold: int) -> _Fold:
        training, held = rows[numbers != fold], rows[numbers == fold]
        tree = grow_on(fixed_subtree, settings, problem, training, progress.silent())
        structure, centre, powers = tree.structure, tree.tally.centre, None
        reached = leaves_reached(structure, problem.table, held)
        if centre is not None:
            offsets, scale = target.values[held] - centre, 1 if weights is None else weights[held]
            sums = [np.bincount(reached, scale * offsets**n, len(structure)) for n in (3, 4)]
            powers = structure.subtree_sums(np.column_stack(sums))
        finished.append(fold)
        progress.report(len(finished) / (fold_count + 1))
        held_out = tally_nodes(structure, reached, target, held, weights, centre)
        return _Fold(path_of(tree, fixed_subtree), held_out, powers)

    large = len(rows) * len(problem.inputs) > _MOST_VALUES_SIDE_BY_SIDE
    folds = list((map if large else parallel_map)(grow_fold, range(fold_count)))
    return Validation(path, path.ccp_alphas(), folds)
