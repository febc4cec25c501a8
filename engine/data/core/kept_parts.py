"""Keeping rows in the parts that they had before the table gained or lost rows."""

from dataclasses import replace

import numpy as np

from engine.arrays import Array
from engine.data.core.partition import Part, Partition
from engine.data.core.problem import Problem
from engine.errors import UserError

# For a row that was never dealt.
UNDEALT = np.int8(Part.UNUSABLE)


def dealt_parts(partition: Partition) -> Array:
    """Each row's part, as far as is known also while it is excluded; or else UNDEALT."""
    earlier = UNDEALT if partition.kept is None else partition.kept
    parts = np.where(partition.parts <= Part.SEALED, partition.parts, earlier)
    return parts if partition.seal is None else np.where(partition.seal, Part.SEALED, parts)


def keeping_parts(problem: Problem, drawn: Partition, earlier: Array) -> Partition:
    """A fresh draw in which rows keep their `earlier` parts, and the others follow their group.

    Where a row's cases are dealt one by one, the draw stands.
    """
    if drawn.dealt is not None:
        return drawn
    known = earlier != UNDEALT
    kept = np.where(known, earlier, dealt_parts(drawn)).astype(np.int8)
    if problem.times is not None and (held := earlier == Part.TEST).any():
        later = problem.times >= problem.times[held].min()
        kept[later & ~known & (kept == Part.TRAINING)] = Part.TEST
    elif problem.dealing.by is None and (groups := problem.groups) is not None:
        by_group = np.full(groups.max() + 1, UNDEALT)
        by_group[groups[known]] = earlier[known]
        follows = ~known & (by_group[groups] != UNDEALT)
        kept[follows] = by_group[groups[follows]]
    parts = np.where(drawn.parts <= Part.SEALED, kept, drawn.parts)
    if not (parts == Part.TRAINING).any():
        raise UserError("No rows are left to train on: all of these were held out.")
    seal = None if drawn.seal is None else kept == Part.SEALED
    return replace(drawn, parts=parts, seal=seal, kept=kept)
