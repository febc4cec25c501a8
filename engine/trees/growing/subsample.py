"""Subsamples of the training rows, for the oblique and look-ahead searches."""

from collections.abc import Sequence

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.problem import Problem
from engine.data.core.roles import Roles
from engine.data.core.table import Column, Table
from engine.trees.growing.workspace import GrowthInputs


def subsample_inputs(
    growth: GrowthInputs, rows: Ints, inputs: Sequence[Column]
) -> tuple[GrowthInputs, Ints]:
    """A small table of `inputs`, which hold a value for each of `rows`, and all its rows."""
    target = growth.problem.target
    table = Table((*inputs, Column(target.spec, target.values[rows])))
    weights = None if growth.weights is None else growth.weights[rows]
    settings = msgspec.structs.replace(growth.settings, only_columns=())
    counts = None if growth.problem.counts is None else growth.problem.counts[rows]
    small = GrowthInputs(Problem(table, Roles(target.name), dealt_counts=counts), settings, weights)
    return small, np.arange(len(rows), dtype=np.int32)


def responses(growth: GrowthInputs, rows: Ints, most: int) -> Floats:
    """The target as columns: a number, or whether a row is in each of the commonest classes."""
    values = growth.problem.target.values[rows]
    if not growth.problem.has_classes:
        return np.asarray(values[:, None] - values.mean())
    counts = np.bincount(values, growth.problem.counts_of(rows))
    present = np.count_nonzero(counts)
    commonest = np.argsort(-counts, kind="stable")[: 1 if present <= 2 else min(present, most)]
    return np.asarray(values[:, None] == commonest, np.float64)
