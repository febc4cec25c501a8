"""Columns as scaled numbers without gaps. Everything here is learned from the rows of one fit."""

from __future__ import annotations

from collections.abc import Iterator

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.problem import Problem, Schema
from engine.data.core.table import Column, Kind, Table

_MOST_LEVELS, _MOST_INDICATORS = 100, 3000
# In standard deviations. One wild value must not swamp the steps of gradient descent.
_FURTHEST = 10.0
_BLOCK_ROWS, _BLOCK_VALUES = 4096, 4_000_000


class Scaled(msgspec.Struct, frozen=True, tag=True):
    """A number, date or rank. With `flagged`, a second value says whether it was missing."""

    column: int
    fill: float
    centre: float
    spread: float
    flagged: bool


class Indicators(msgspec.Struct, frozen=True, tag=True):
    """A 0 or 1 for each of these levels, of which -1 is missing. Any other level has all 0."""

    column: int
    levels: tuple[int, ...]


def as_numbers(column: Column, rows: Ints) -> Floats:
    values = column.values[rows]
    return np.where(values < 0, np.nan, values) if column.kind.has_levels else values


def commonest_levels(codes: Ints, most: int) -> Ints:
    """Those that occur, commonest first. -1 counts as a level."""
    counts = np.bincount(codes + 1)
    return np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))] - 1


def level_places(column: Column, levels: Ints, rows: Ints) -> Ints:
    """For each row its level's position in `levels`, or -1."""
    places = np.full(len(column.levels) + 1, -1)
    places[levels] = np.arange(len(levels))
    found: Ints = places[column.values[rows]]
    return found


class Coding(msgspec.Struct, frozen=True):
    terms: tuple[Scaled | Indicators, ...] = ()

    @staticmethod
    def learn(problem: Problem, rows: Ints) -> Coding:
        columns = problem.table.columns
        nominal = sum(columns[at].kind is Kind.NOMINAL for at in problem.inputs)
        most = min(max(_MOST_INDICATORS // max(nominal, 1), 2), _MOST_LEVELS)
        terms = (_learn_term(at, columns[at], rows, most) for at in problem.inputs)
        return Coding(tuple(term for term in terms if term is not None))

    @property
    def width(self) -> int:
        return sum(
            1 + term.flagged if isinstance(term, Scaled) else len(term.levels)
            for term in self.terms
        )

    def blocks(self, count: int) -> Iterator[slice]:
        """Parts of that many rows, each small enough to code at once."""
        size = min(_BLOCK_ROWS, _BLOCK_VALUES // max(self.width, 1) + 1)
        return (slice(begin, begin + size) for begin in range(0, count, size))

    def apply(self, table: Table, rows: Ints) -> Floats:
        coded, at = np.zeros((len(rows), self.width)), 0
        for term in self.terms:
            column = table.columns[term.column]
            if isinstance(term, Indicators):
                places = level_places(column, np.array(term.levels), rows)
                known = np.flatnonzero(places >= 0)
                coded[known, at + places[known]] = 1.0
                at += len(term.levels)
                continue
            values = as_numbers(column, rows)
            missing = np.isnan(values)
            scaled = (np.where(missing, term.fill, values) - term.centre) / term.spread
            coded[:, at] = scaled.clip(-_FURTHEST, _FURTHEST)
            if term.flagged:
                coded[:, at + 1] = missing
            at += 1 + term.flagged
        return coded

    def suits(self, schema: Schema) -> bool:
        def valid(term: Scaled | Indicators) -> bool:
            if isinstance(term, Scaled):
                return term.spread > 0
            count = len(schema.specs[term.column].levels)
            return bool(count and term.levels) and all(-1 <= each < count for each in term.levels)

        return all(term.column in schema.inputs and valid(term) for term in self.terms)


def _learn_term(at: int, column: Column, rows: Ints, most: int) -> Scaled | Indicators | None:
    """None for a column that is the same in all of these rows."""
    if column.kind is Kind.NOMINAL:
        levels = commonest_levels(column.values[rows], most)
        return Indicators(at, tuple(levels.tolist())) if len(levels) > 1 else None
    values = as_numbers(column, rows)
    known = values[~np.isnan(values)]
    flagged = len(known) < len(values)
    if not len(known) or (known.min() == known.max() and not flagged):
        return None
    # Squares of huge values would overflow.
    size = float(np.abs(known).max()) or 1.0
    centre, spread = float((known / size).mean()) * size, float((known / size).std()) * size
    return Scaled(at, float(np.median(known)), centre, spread or 1.0, flagged)
