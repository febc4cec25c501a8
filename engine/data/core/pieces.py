"""Holding out some of a row's cases and training on the others.

Models are fitted and judged on whole rows. So a row whose cases fall in several parts keeps the
cases of the first, and a copy of it is added at the end of the table for each of the others.
"""

from dataclasses import replace

import numpy as np

from engine.data.core.partition import Part, Partition
from engine.data.core.problem import Problem
from engine.data.core.table import Column, Table


def in_pieces(problem: Problem, partition: Partition) -> tuple[Problem, Partition]:
    """A problem and its partition of the file's rows, with each row lying in one part only."""
    if problem.counts is None:
        return problem, partition
    if partition.dealt is None:
        return problem, replace(partition, counts=problem.counts)
    cases = np.vstack([problem.counts - partition.dealt.sum(axis=0), partition.dealt])
    modelled = np.flatnonzero(partition.parts <= Part.SEALED)
    counts, own = problem.counts.copy(), (partition.parts[modelled], modelled)
    counts[modelled] = cases[own]
    cases[own] = cases[:, partition.parts > Part.SEALED] = 0
    parts, copied = np.nonzero(cases)
    origins = np.append(np.arange(len(counts)), copied).astype(np.int32)
    counts = np.append(counts, cases[parts, copied])
    columns = tuple(Column(each.spec, each.values.take(origins)) for each in problem.table.columns)
    seal = None if partition.seal is None else np.append(partition.seal, parts == Part.SEALED)
    return (
        replace(problem.with_counts(counts), table=Table(columns), divided_from=problem),
        Partition(
            partition.settings,
            np.append(partition.parts, parts.astype(np.int8)),
            seal,
            counts=counts,
            divided_from=partition,
            origins=origins,
        ),
    )
