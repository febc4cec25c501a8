"""How much each column contributes to a tree."""

import numpy as np

from engine.arrays import Floats
from engine.trees.core.criteria import Criterion, impurity
from engine.trees.core.structure import Structure
from engine.trees.core.tally import Tally
from engine.trees.kernels.nodes import OBLIQUE


def split_gains(structure: Structure, tally: Tally, criterion: Criterion) -> Floats:
    """The fall in impurity at each node, times its weight; 0 at leaves."""
    return np.maximum(structure.savings(tally.weight * impurity(tally.totals, criterion)), 0.0)


def column_importance(structure: Structure, gains: Floats) -> dict[int, float]:
    """Each used column's share of all gains. An oblique test's columns share its gain equally."""
    nodes = structure.nodes
    used = structure.used_columns()
    single = ~structure.is_leaf & (nodes["kind"] != OBLIQUE)
    totals = np.bincount(nodes["column"][single], gains[single], max(used, default=0) + 1)
    totals = totals.astype(np.float64)
    for node in np.flatnonzero(nodes["kind"] == OBLIQUE):
        columns = structure.keys[nodes["start"][node] : nodes["stop"][node] - 1]
        totals[columns] += gains[node] / len(columns)
    whole = totals.sum() or 1.0
    return {at: float(totals[at] / whole) for at in sorted(used, key=lambda at: -totals[at])}
