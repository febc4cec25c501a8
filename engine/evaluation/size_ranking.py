"""AUC and lift against a tree's size, from the folds that validated the sizes."""

from __future__ import annotations

import numpy as np

from engine.arrays import Floats
from engine.evaluation.curves import Ranking
from engine.evaluation.validation import mean_and_std
from engine.progress import Progress
from engine.trees.core.estimates import node_estimates
from engine.trees.core.tally import Tally
from engine.trees.fitting.pruning import PruningPath
from engine.trees.fitting.size_curve import Errors, SizeCurve


def ranking_by_size(curve: SizeCurve, positive: int, progress: Progress) -> dict[str, Errors]:
    """By key of MEASURES. Validated figures are means over the folds where defined."""
    validation = curve.validation

    def figures(path: PruningPath, tally: Tally, ccp_alphas: Floats) -> Floats:
        """(AUC, lift) of the rows in `tally`, for the subtree at each price."""
        structure = path.tree.structure
        scores = node_estimates(structure, path.tree.tally, curve.shrinkage)[:, positive]
        order = np.argsort(-scores, kind="stable")
        own = np.where(structure.is_leaf, -1, path.worth)[order]
        above = np.r_[np.inf, path.worth[structure.parent[1:]]][order]
        hits = tally.totals[order, positive]
        scores, others = scores[order], tally.weight[order] - hits
        found = []
        for ccp_alpha in ccp_alphas.tolist():
            progress.check()
            leaves = np.flatnonzero((own <= ccp_alpha) & (above > ccp_alpha))
            ends = np.r_[np.diff(scores[leaves]) != 0, True]
            sums = (np.r_[0.0, each[leaves].cumsum()[ends]] for each in (hits, others))
            ranking = Ranking(scores[leaves][ends], *sums)
            found.append((ranking.auc, ranking.top_lift))
        return np.transpose(found)

    training = figures(validation.path, validation.path.tree.tally, validation.ccp_alphas)
    folds = np.array(
        [figures(fold.path, fold.held_out, validation.typical_alphas) for fold in validation.folds]
    )
    by_key = {}
    for at, key in enumerate(("auc", "lift")):
        mean, std = np.transpose([mean_and_std(each) for each in folds[:, at].T])
        known = int(np.isfinite(folds[:, at, 0]).sum()) or 1
        by_key[key] = Errors(training[at], mean, np.nan_to_num(std) / np.sqrt(known))
    return by_key
