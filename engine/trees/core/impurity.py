"""Impurity of nodes and of splits, as reported to the analyst."""

import numpy as np

from engine.arrays import Floats
from engine.trees.core.settings import Criterion


def impurity(totals: Floats, criterion: Criterion) -> Floats:
    """Along the last axis of a Tally's totals. Entropy is in bits; an empty node has 0."""
    with np.errstate(invalid="ignore", divide="ignore"):
        if criterion is Criterion.VARIANCE:
            weight, total, squares = np.moveaxis(totals, -1, 0)
            found = squares / weight - (total / weight) ** 2
        else:
            shares = totals / totals.sum(axis=-1, keepdims=True)
            if criterion is Criterion.GINI:
                found = 1 - (shares**2).sum(axis=-1)
            elif criterion is Criterion.ERROR:
                found = 1 - shares.max(axis=-1)
            else:
                found = -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)
    cleaned: Floats = np.maximum(np.nan_to_num(found), 0.0) + 0.0
    return cleaned


def split_figures(children: Floats, criterion: Criterion) -> tuple[Floats, Floats, Floats]:
    """(impurity, gain, gain ratio) of splits, from totals shaped (..., branch, class).

    The gain ratio is the information gain, or for a numeric target the fall in variance, over
    the entropy of the children's sizes.
    """
    numeric = criterion is Criterion.VARIANCE
    sizes = children[..., 0] if numeric else children.sum(axis=-1)
    shares = sizes / np.maximum(sizes.sum(axis=-1, keepdims=True), np.finfo(float).tiny)

    def figures(measure: Criterion) -> tuple[Floats, Floats]:
        after = (shares * impurity(children, measure)).sum(axis=-1)
        return after, np.maximum(impurity(children.sum(axis=-2), measure) - after, 0.0)

    after, gain = figures(criterion)
    information = gain if numeric else figures(Criterion.ENTROPY)[1]
    split_info = impurity(sizes, Criterion.ENTROPY)
    return after, gain, information / np.where(split_info > 0, split_info, np.inf)
