"""Cross-validation of any model: each fold repeats its whole procedure."""

from __future__ import annotations

import itertools
import time
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from engine.arrays import Floats, Ints
from engine.data.core.problem import Problem
from engine.errors import UserError
from engine.evaluation.folds import Folds
from engine.evaluation.metrics import Summary, summarise
from engine.evaluation.outcomes import Outcomes, joined, outcomes_of
from engine.model.protocol import Model
from engine.progress import Progress
from engine.project.project import as_tree
from engine.threads import parallel_map


@dataclass(frozen=True, eq=False)
class FoldResult:
    test: Summary
    # None if not asked for.
    training: Summary | None
    # The fold's model in a few words, and its leaves if it is a tree.
    model: str
    leaves: int | None
    seconds: float


@dataclass(frozen=True, eq=False)
class Validation:
    folds: Folds
    results: tuple[FoldResult, ...]
    # Every fold's test rows, fold after fold, and their pooled figures.
    outcomes: Outcomes
    summary: Summary

    def per_fold(self, key: str, positive: int = 0, *, training: bool = False) -> Floats:
        summaries = (each.training if training else each.test for each in self.results)
        return np.array([each.figures(positive)[key] if each else np.nan for each in summaries])

    def fold_outcomes(self, fold: int) -> Outcomes:
        assert self.outcomes.folds is not None
        entries = slice(*np.searchsorted(self.outcomes.folds, [fold, fold + 1]))
        return replace(self.outcomes.take(entries), folds=None, repeats=1)


def mean_and_std(values: Floats) -> tuple[float, float]:
    """The mean and the sample standard deviation of the folds in which a figure is defined."""
    known = values[~np.isnan(values)]
    mean = float(known.mean()) if len(known) else np.nan
    return mean, float(known.std(ddof=1)) if len(known) > 1 else np.nan


def cross_validate(
    model: Model, problem: Problem, folds: Folds, progress: Progress, *, training: bool = True
) -> Validation:
    """Folds run in parallel. With `training`, each is also measured on its own training rows."""
    finished, inner = itertools.count(1), progress.silent()
    progress.report(0, "Cross-validating")
    folds = replace(folds, problem=problem)
    if model.event is not None:
        # Left to themselves, the folds' models could each choose another time.
        model = model.deciding(structs.replace(model.decision, time=model.survival_time))

    def run_fold(fold: int) -> tuple[FoldResult, Outcomes]:
        learned_from, tested = folds.subsets(fold)
        started = time.perf_counter()
        try:
            fitted = model.refit(*learned_from, inner)
        except UserError as error:
            raise UserError(f"Fold {folds.name(fold)} cannot be fitted. {error}") from error
        seconds, tree = time.perf_counter() - started, as_tree(fitted)
        outcomes = outcomes_of(fitted, *tested)
        result = FoldResult(
            summarise(outcomes, inner),
            _training_summary(fitted, *learned_from, inner) if training else None,
            fitted.summary(),
            tree.structure.leaf_count if tree else None,
            seconds,
        )
        progress.report(next(finished) / len(folds))
        return result, outcomes

    results, parts = zip(*parallel_map(run_fold, range(len(folds))), strict=True)
    pooled = joined(parts, len(folds.deals))
    return Validation(folds, results, pooled, summarise(pooled, inner))


def _training_summary(model: Model, problem: Problem, rows: Ints, progress: Progress) -> Summary:
    tree = as_tree(model)
    if tree is None or not problem.has_classes or problem.weights is not None:
        return summarise(outcomes_of(model, problem, rows), progress)
    # A tree has counted its training rows already, so they need not be sent down it again.
    leaves, actual = np.nonzero(tree.tally.counts * tree.structure.is_leaf[:, None])
    counts = tree.tally.counts[leaves, actual].astype(float)
    predicted, scores = tree.node_predictions[leaves], tree.node_scores[leaves]
    outcomes = Outcomes(problem.classes, leaves, actual, predicted, scores, counts)
    summary = summarise(replace(outcomes, costs=tree.decision.costs))
    return replace(summary, rows=len(rows), spans={})
