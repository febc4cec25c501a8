"""The measured rows that a model has learned from, or whose groups it has."""

import numpy as np

from engine.arrays import Array, Ints
from engine.data.core.dealing import value_hashes
from engine.data.core.formatting import counted
from engine.data.core.naming import quoted
from engine.data.core.problem import Problem
from engine.data.core.table import Table


def overlap_remarks(
    problem: Problem, training: Ints, file: Table, rows: Ints
) -> tuple[list[str], list[str]]:
    """Cautions and notes on the file's `rows`. It has the problem's columns, blank where absent."""
    own = problem.table
    inputs = (file.columns[at] for at in problem.inputs)
    names = [problem.roles.target, *(each.name for each in inputs if not each.missing().all())]
    known, tested = _keys(own, names, training), _keys(file, names, rows)
    equal = np.isin(tested, known)
    count, cautions, notes = int(equal.sum()), [], []
    # Two tables of counts list the same combinations, whoever their cases are.
    if count and problem.counts is None:
        # A new row equals a training row about as often as a training row equals another.
        counts = np.unique(known, return_counts=True)[1]
        chance = 0.0 if problem.dealing.copies else 1 - np.mean(counts == 1) / counts.mean()
        expected = chance * len(rows)
        how_many = f"{count:,} of the file's {counted(len(rows), 'row')}"
        if count > expected + 3 * np.sqrt(expected * (1 - chance)):
            verb = "was" if count == 1 else "were"
            cautions.append(f"{how_many} {verb} trained on, so the figures flatter the model.")
        else:
            notes.append(f"{how_many} equal a training row; chance gives about {expected:,.0f}.")
    if (group := problem.dealing.group) is not None:
        seen = np.isin(file[group].values[rows], own[group].present(training)) & ~equal
        if seen.any():
            cautions.append(
                f"The {quoted(group)} of {counted(int(seen.sum()), 'row')} of the file was trained"
                " on, so the figures may not hold for new ones."
            )
    return cautions, notes


def parted_groups(problem: Problem, training: Ints, rows: Ints) -> tuple[str, ...]:
    """A caution if `rows` share groups with the training rows, as when a date holds them out."""
    if problem.groups is None:
        return ()
    trained = np.bincount(problem.groups[training], minlength=len(problem.groups)) > 0
    shared = rows[trained[problem.groups[rows]]]
    if not len(shared):
        return ()
    return (
        f"Groups that were trained on hold {problem.counted(shared)} of these, so the figures may"
        " not hold for new groups.",
    )


def _keys(table: Table, names: list[str], rows: Ints) -> Array:
    keys = np.zeros(len(rows), np.uint64)
    for name in names:
        keys += value_hashes(table, name, rows)
    return keys
