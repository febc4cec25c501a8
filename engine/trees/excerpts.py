"""Small lessons cut from a large one, for trying out tests at one node."""

from collections.abc import Sequence

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.data.problem import Problem
from engine.data.roles import Roles
from engine.data.table import Column, Table
from engine.trees.workspace import Lesson


def sample_of(rows: Ints, most: int) -> Ints:
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(len(rows)).choice(rows, most, replace=False))


def excerpt(lesson: Lesson, rows: Ints, inputs: Sequence[Column]) -> tuple[Lesson, Ints]:
    """A lesson on `inputs`, which hold a value for each of `rows`, and all of its own rows."""
    target = lesson.problem.target
    table = Table((*inputs, Column(target.spec, target.values[rows])))
    weights = None if lesson.weights is None else lesson.weights[rows]
    settings = msgspec.structs.replace(lesson.settings, only_columns=())
    small = Lesson(Problem(table, Roles(target.name)), settings, weights)
    return small, np.arange(len(rows), dtype=np.int32)


def responses(lesson: Lesson, rows: Ints, most: int) -> Floats:
    """The target as columns: a number, or whether a row is in each of the commonest classes."""
    values = lesson.problem.target.values[rows]
    if not lesson.problem.classes:
        return np.asarray(values[:, None] - values.mean())
    counts = np.bincount(values)
    present = np.count_nonzero(counts)
    commonest = np.argsort(-counts, kind="stable")[: 1 if present <= 2 else min(present, most)]
    return np.asarray(values[:, None] == commonest, np.float64)
