"""Choosing a tree's size, and its smoothing, by cross-validation within the training rows."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.folding import deal, groups_among
from engine.data.core.formatting import percent, rounded_number
from engine.data.core.problem import Problem
from engine.data.core.table import Column
from engine.data.reading.likeness import target_scores, within_groups
from engine.progress import Progress
from engine.threads import parallel_map, thread_count
from engine.trees.core.estimates import node_estimates
from engine.trees.core.losses import Loss, class_losses, deviance_terms, node_losses
from engine.trees.core.routing import leaves_reached
from engine.trees.core.settings import Prune, TreeSettings
from engine.trees.core.survival import ScaledTimes
from engine.trees.core.tally import Tally, tally_nodes
from engine.trees.core.tree import Tree
from engine.trees.fitting.monotone import keeps_order
from engine.trees.fitting.pruning import PruningPath
from engine.trees.growing.builder import FixedSubtree, grow_on, settled

FOLDS = 10
# The default tree stops adding folds once they have validated this many rows.
_ENOUGH_VALIDATED_ROWS = 25_000
# Sizes are compared under strong smoothing, which favours the splits that hold for many rows. The
# chosen size then gets the shrinkage that suits it.
_SIZING_SHRINKAGE, _USUAL_SHRINKAGE = 80.0, 20.0
_SHRINKAGES = (1.0, 5.0, _USUAL_SHRINKAGE, _SIZING_SHRINKAGE, 320.0)
# Each leaf of the default tree must earn this share of the most that any size gains, and add this
# much to the log likelihood of the validated rows.
_LEAF_SHARE, _LEAF_LOG_LIKELIHOOD = 0.0035, 0.5
# A survival tree is read as a few risk groups, so its leaves must earn more.
_SURVIVAL_LEAF_SHARE = 0.01
# How many times likelier the validated rows must be under the default tree than without its splits.
_LEAST_LIKELIHOOD_RATIO = 20.0
# Beyond this many values, folds run one at a time, each on all cores, to bound the memory.
_MOST_VALUES_SIDE_BY_SIDE = 20_000_000
# A tree that grows in fewer seconds is mostly Python, so its folds would only queue for the GIL.
_SECONDS_WORTH_THREADS = 0.004


def path_of(tree: Tree, fixed_subtree: FixedSubtree) -> PruningPath:
    fixed = fixed_subtree.fixed_in(tree.structure)
    if tree.recipe.prune is not Prune.AUTO:
        return PruningPath.by_training(tree, fixed, Loss.ERROR)
    return PruningPath.by_training(tree, fixed, Loss.FIT, _SIZING_SHRINKAGE)


@dataclass(frozen=True, eq=False)
class Fold:
    """A tree that was grown without some training rows, and what those add up to in it."""

    path: PruningPath
    held_out: Tally
    # For a numeric target, the weighted third and fourth powers at each node. For survival times,
    # the weighted products of each two of a row's three terms.
    powers: Floats | None
    # The sum of the squares of the held-out rows' weights.
    squared_weights: float

    def losses(self, loss: Loss, shrinkage: float) -> Floats:
        tree = self.path.tree
        estimates = node_estimates(tree.structure, tree.tally, shrinkage)
        return node_losses(estimates, self.held_out, loss, tree.decision)

    def squared_losses(self, loss: Loss, shrinkage: float) -> Floats:
        tree, held_out = self.path.tree, self.held_out
        estimates = node_estimates(tree.structure, tree.tally, shrinkage)
        if self.powers is None or held_out.centre is None:
            terms = class_losses(estimates, loss, tree.decision) ** 2 * held_out.totals
        elif held_out.is_survival:
            factors = deviance_terms(estimates)
            terms = (factors[:, :, None] * factors[:, None, :]).reshape(-1, 9) * self.powers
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
    folds: list[Fold]
    # The number of validated rows or, with weights, Kish's effective number of them.
    effective_rows: float

    @staticmethod
    def of(path: PruningPath, folds: list[Fold], design_effect: float) -> Validation:
        weight = sum(fold.held_out.weight[0] for fold in folds)
        effective_rows = float(weight**2 / (sum(fold.squared_weights for fold in folds) or 1.0))
        return Validation(path, path.ccp_alphas(), folds, effective_rows / design_effect)

    @cached_property
    def leaves(self) -> Ints:
        return self.path.leaf_counts(self.ccp_alphas)

    def training_loss(self, loss: Loss, shrinkage: float) -> Floats:
        tree = self.path.tree
        estimates = node_estimates(tree.structure, tree.tally, shrinkage)
        losses = node_losses(estimates, tree.tally, loss, tree.decision)
        mean: Floats = self.path.leaf_sums(losses, self.ccp_alphas) / tree.tally.weight[0]
        return mean

    def validated_loss(self, loss: Loss, shrinkage: float) -> Floats:
        if (loss, shrinkage) not in self._validated:
            by_fold = [fold.losses(loss, shrinkage) for fold in self.folds]
            self._validated[loss, shrinkage] = self._mean(by_fold)
        return self._validated[loss, shrinkage].copy()

    @cached_property
    def _validated(self) -> dict[tuple[Loss, float], Floats]:
        return {}

    def standard_error(self, loss: Loss, shrinkage: float) -> Floats:
        squares = self._mean([fold.squared_losses(loss, shrinkage) for fold in self.folds])
        variance = np.maximum(squares - self.validated_loss(loss, shrinkage) ** 2, 0)
        return np.sqrt(variance / sum(int(fold.held_out.counts[0].sum()) for fold in self.folds))

    @cached_property
    def typical_alphas(self) -> Floats:
        """Each subtree is the best over a range of prices, and is tried at its geometric middle."""
        return np.append(1e300, np.sqrt(self.ccp_alphas[1:] * self.ccp_alphas[:-1]))

    def _mean(self, by_fold: list[Floats]) -> Floats:
        typical = self.typical_alphas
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
        tree = self.path.at(allowed.ccp_alphas[np.argmax(errors <= limit)])
        if len(tree.structure) > 1 or len(self.path.tree.structure) == 1:
            return tree
        return replace(tree, pruned_by=allowed._why_one_leaf(errors, float(limit)))

    def _why_one_leaf(self, errors: Floats, limit: float) -> str:
        """The rule of cost-complexity pruning that did it, given each size's validated error."""
        grown, best = self.path.tree, int(errors.argmin())
        plain = grown.schema.has_classes and not grown.decision.costs

        def text(error: float) -> str:
            return percent(error) if plain else rounded_number(error, 4)

        if len(errors) == 1:
            least = grown.recipe.complexity
            return (
                f"Pruned to one leaf by the least price of {least:g}: no subtree saves that share"
                " of the root's training error for each leaf that it adds."
                if least
                else "Pruned to one leaf: no subtree lowers the training error."
            )
        if errors[0] <= errors[best] * (1 + 1e-9):
            return (
                f"Pruned to one leaf by cross-validation: its error is {text(errors[0])}, and the"
                f" best larger tree's is {text(errors[1:].min())}."
            )
        return (
            f"Pruned to one leaf by the one-standard-error rule: its validated error of"
            f" {text(errors[0])} is within one standard error ({text(limit - errors[best])}) of"
            f" the best, {text(errors[best])} with {self.leaves[best]:,} leaves."
        )

    def smoothed(self, place: int) -> Tree:
        """The subtree at this place in the sequence, with the shrinkage that validates best."""
        tree = self.path.at(self.ccp_alphas[place])
        if len(tree.structure) == 1:
            # For the splits that the analyst may add.
            return replace(tree, shrinkage=_USUAL_SHRINKAGE)
        ranked = sorted(_SHRINKAGES, key=lambda each: self.validated_loss(Loss.FIT, each)[place])
        best = next((each for each in ranked if keeps_order(tree, each)), 0.0)
        return replace(tree, shrinkage=best)

    def default_tree(self) -> Tree:
        """The size that validates best at a price per leaf, if it clearly beats the smallest.

        The smallest is one leaf, or the analyst's own splits.
        """
        if len(self.leaves) > 1:
            fit = self._log_likelihoods(_SIZING_SHRINKAGE)
            share = _SURVIVAL_LEAF_SHARE if self.path.tree.scale else _LEAF_SHARE
            price = max(share * fit.max(), _LEAF_LOG_LIKELIHOOD)
            place = 1 + int(np.argmax((fit - price * self.leaves)[1:]))
            if self._log_likelihoods(_USUAL_SHRINKAGE)[place] > math.log(_LEAST_LIKELIHOOD_RATIO):
                return self.smoothed(place)
        grown = self.path.tree
        barred = grown.recipe.max_depth == 0 or grown.recipe.max_leaves == 1
        searched = not barred and not grown.structure.hand_work.any()
        return replace(self.smoothed(0), no_pattern=searched)

    def _log_likelihoods(self, shrinkage: float) -> Floats:
        """Of the validated rows under each subtree, less that under the smallest."""
        loss = self.validated_loss(Loss.FIT, shrinkage)
        if self.path.tree.tally.is_survival:
            loss = loss / 2
        elif not self.path.tree.schema.has_classes:
            # Errors are taken as normal, with the variance that the best size leaves.
            loss = loss / (2 * max(loss.min(), 1e-12 * loss[0]) or 1.0)
        gained: Floats = self.effective_rows * (loss[0] - loss)
        return gained


def validate(
    fixed_subtree: FixedSubtree,
    settings: TreeSettings,
    problem: Problem,
    rows: Ints,
    progress: Progress,
) -> Validation:
    """Grow on all of `rows` and without each fold of them."""
    dealt = deal(problem, rows, FOLDS, settings.seed)
    used = range(dealt.count)
    if settings.prune is Prune.AUTO:
        used = enough_folds(dealt.count, dealt.forward, problem.cases(rows))
    fold_count = len(used)
    finished, fold_settings = [0], settled(settings, problem, rows)

    def grow_on_all(progress: Progress) -> PruningPath:
        return path_of(grow_on(fixed_subtree, settings, problem, rows, progress), fixed_subtree)

    def grow_fold(fold: int) -> Fold:
        training, (tested, held) = dealt.split(problem, rows, fold)
        tree = grow_on(fixed_subtree, fold_settings, *training, progress.silent())
        weights, held = tested.weights, problem.with_known_event(held) if tree.scale else held
        structure, centre, powers = tree.structure, tree.tally.centre, None
        reached = leaves_reached(structure, problem.table, held)
        target = tree.target_in(problem)
        if centre is not None:
            scale = 1 if weights is None else weights[held]
            products = _products(target, held, centre)
            sums = [np.bincount(reached, scale * each, len(structure)) for each in products]
            powers = structure.subtree_sums(np.column_stack(sums))
        finished.append(fold)
        progress.report(len(finished) / (fold_count + 1))
        held_out = tally_nodes(structure, reached, target, held, weights, centre, tested.counts)
        squares = len(held) if weights is None else weights[held] @ tested.case_weights_of(held)
        return Fold(path_of(tree, fixed_subtree), held_out, powers, float(squares))

    large = len(rows) * len(problem.inputs) > _MOST_VALUES_SIDE_BY_SIDE
    if not large and 1 < fold_count < FOLDS and fold_count % thread_count():
        # So few folds would leave a core idle, and a tree grows most cheaply on one.
        tasks: list[Callable[[], Any]] = [partial(grow_on_all, progress.silent())]
        tasks += [partial(grow_fold, fold) for fold in used]
        path, *folds = parallel_map(lambda task: task(), tasks)
    else:
        began = time.perf_counter()
        path = grow_on_all(progress.part(0, fold_count + 1))
        quick = time.perf_counter() - began < _SECONDS_WORTH_THREADS
        folds = list((map if large or quick else parallel_map)(grow_fold, used))
    return Validation.of(path, folds, group_effect(problem, rows))


def enough_folds(count: int, forward: bool, cases: int) -> range:
    """As many of `count` folds as the default tree needs, for so many training cases."""
    needed = min(count, -(-_ENOUGH_VALIDATED_ROWS * FOLDS // cases))
    # In order of time, the last folds learn from the most rows.
    return range(count)[-needed:] if forward else range(needed)


def _products(target: Column, rows: Ints, centre: float) -> list[Floats]:
    """By row, what `Fold.powers` adds up."""
    values = target.values[rows]
    if not isinstance(target, ScaledTimes):
        offsets = values - centre
        squares = offsets * offsets
        return [squares * offsets, squares * squares]
    events = target.events[rows].astype(np.float64)
    terms: list[Floats] = [events, values, -np.log(values) * events]
    return [first * second for first in terms for second in terms]


def group_effect(problem: Problem, rows: Ints) -> float:
    """Kish's design effect: so many rows that are alike within groups are worth one."""
    groups = groups_among(problem, rows)
    if groups is None:
        return 1.0
    sizes, alike = np.bincount(groups), within_groups(target_scores(problem.target, rows), groups)
    return float(1 + (sizes @ sizes / len(rows) - 1) * max(alike, 0.0))
