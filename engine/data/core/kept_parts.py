"""Keeping rows in the parts that they had before the table gained or lost rows."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from engine.arrays import Array, Ints
from engine.data.core.cases import drawn_cases
from engine.data.core.partition import Part, Partition, draw_partition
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
    """A row's old cases keep their parts. Only those that it gained or lost are drawn."""
    counts = problem.counts
    if old.dealt is None or drawn.dealt is None or counts is None:
        return drawn
    known = (origins >= 0) & before.usable[origins] & problem.usable
    had = np.where(known, before.counts_of(origins), 0)
    was = np.where(known, old.dealt[:, origins], 0)
    random = np.random.default_rng([drawn.settings.seed, 3])
    dealt, added = _sampled(was, had, np.minimum(had, counts), random), np.maximum(counts - had, 0)
    if added[problem.usable].any():
        share = drawn.settings.holdout_for(problem.cases(np.flatnonzero(problem.usable)))
        settings = structs.replace(drawn.settings, holdout=share)
        fresh = draw_partition(problem.with_counts(added), settings).dealt
        assert fresh is not None
        dealt += fresh
    held, sealed = dealt
    first = np.select([held + sealed < counts, held > 0], [Part.TRAINING, Part.TEST], Part.SEALED)
    parts = np.where(drawn.parts <= Part.SEALED, first, drawn.parts).astype(np.int8)
    seal = None if drawn.seal is None else (sealed > 0) & (sealed == counts)
    return replace(drawn, parts=parts, seal=seal, dealt=dealt, kept=np.full_like(parts, UNDEALT))


def _sampled(dealt: Ints, counts: Ints, sizes: Ints, random: np.random.Generator) -> Ints:
    """The held-out and sealed cases among `sizes` of each row's `counts`."""
    taken = np.where(sizes == counts, dealt, 0)
    for row in np.flatnonzero((sizes > 0) & (sizes < counts)).tolist():
        parts = np.append(dealt[:, row], counts[row] - dealt[:, row].sum())
        taken[:, row] = drawn_cases(parts, int(sizes[row]), random)[:2]
    return taken
