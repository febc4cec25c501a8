"""Keeping rows in the parts that they had before the table gained or lost rows."""

from dataclasses import replace

import numpy as np

from engine.arrays import Array, Ints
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


def keeping_parts(
    problem: Problem, drawn: Partition, before: Problem, old: Partition, origins: Ints | None = None
) -> Partition:
    """A fresh draw in which rows keep their `old` parts, and the others follow their group.

    `origins` gives each row's row in `before`, or -1. None if the rows are the same.
    """
    origins = np.arange(len(drawn.parts)) if origins is None else origins
    if drawn.dealt is not None:
        return _keeping_cases(problem, drawn, before, old, origins)
    if old.dealt is not None:
        return drawn
    earlier = np.where(origins >= 0, dealt_parts(old)[origins], UNDEALT)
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


def _keeping_cases(
    problem: Problem, drawn: Partition, before: Problem, old: Partition, origins: Ints
) -> Partition:
    """A row keeps its held-out and sealed cases if it has as many cases as it had."""
    counts = problem.counts
    if old.dealt is None or drawn.dealt is None or counts is None:
        return drawn
    same = (origins >= 0) & (before.counts_of(origins) == counts)
    same &= before.usable[origins] & problem.usable
    held, sealed = dealt = np.where(same, old.dealt[:, origins], drawn.dealt)
    first = np.select([held + sealed < counts, held > 0], [Part.TRAINING, Part.TEST], Part.SEALED)
    parts = np.where(drawn.parts <= Part.SEALED, first, drawn.parts).astype(np.int8)
    seal = None if drawn.seal is None else (sealed > 0) & (sealed == counts)
    return replace(drawn, parts=parts, seal=seal, dealt=dealt, kept=np.full_like(parts, UNDEALT))
