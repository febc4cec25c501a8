"""What all the rows of a sampled table add up to at each node of a tree."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.formatting import counted
from engine.data.core.partition import Part
from engine.data.core.problem import Schema
from engine.trees.core.packing import pack_structure, unpack_structure
from engine.trees.core.structure import Structure, spans
from engine.trees.core.tally import Tally

COUNTED_PARTS = (Part.TRAINING, Part.TEST, Part.SEALED)
_SUMS = ("counts", "totals", "squares", "errors", "amounts")
_PREFIX = "all-rows-"


class StoredAllRows(msgspec.Struct):
    next_id: int
    centre: float | None
    money_columns: tuple[str, ...]
    left_out: int = 0


@dataclass(frozen=True, eq=False)
class AllRows:
    """Sums by part and then by node of `structure`, which is the tree's as it was counted."""

    structure: Structure
    # As in a Tally.
    counts: Ints
    totals: Floats
    # Of the cases' weights, for Kish's effective size.
    squares: Floats
    # For a number: the weighted sums of |residual| and of residual⁴, about `predicted`.
    errors: Floats
    # For each of `money_columns`: its weighted sum in each class, and then its blank cases.
    amounts: Floats
    centre: float | None
    money_columns: tuple[str, ...]
    # By node: what a leaf of a regression tree predicted during the pass. Otherwise NaN.
    predicted: Floats
    # How many of the source's rows are in no part.
    left_out: int

    def tally(self, part: Part) -> Tally:
        return self._tallies[part]

    @cached_property
    def _tallies(self) -> list[Tally]:
        return [Tally(*each, self.centre) for each in zip(self.counts, self.totals, strict=True)]

    def size(self, part: Part) -> int:
        """In rows or, in a table of counts, in cases."""
        return int(self.counts[part, 0].sum())

    def description(self, part: Part, noun: str) -> str:
        """Such as "all 3,000,000 held-out rows"."""
        return f"all {counted(self.size(part), noun)}"

    def notes(self) -> list[str]:
        why = "for lack of a target, a weight or a count, as out of scope or by choice"
        return [f"Of all rows, {self.left_out:,} are left out {why}."] * bool(self.left_out)

    def effective_sizes(self, part: Part) -> Floats:
        """Kish's, by node."""
        squares, weight = self.squares[part], self.tally(part).weight
        return weight * (weight / np.where(squares > 0, squares, 1))

    def has_errors_of(self, predictions: Array) -> bool:
        """Whether `errors` are those of a tree of this structure that predicts these, by node."""
        if self.centre is None:
            return True
        leaves, root = self.structure.is_leaf, self.totals[Part.TRAINING, 0]
        slack = 1e-9 * np.sqrt(root[2] / (root[0] or 1))
        return np.allclose(self.predicted[leaves], predictions[leaves], rtol=1e-14, atol=slack)

    def places_of(self, edited: Structure) -> Ints:
        """Each node's index here, or -1 where a test above it has changed since the count."""
        old = self.structure
        if edited is old:
            return np.arange(len(old))
        order = np.argsort(old.ids)
        places = order[np.searchsorted(old.ids, edited.ids, sorter=order).clip(max=len(old) - 1)]
        was, now = old.nodes[places], edited.nodes
        fields = ("id", "kind", "column", "missing", "branches")
        same_test = np.all([was[name] == now[name] for name in fields], axis=0)
        lengths = now["stop"] - now["start"]
        same_test &= was["stop"] - was["start"] == lengths
        alike = np.flatnonzero(same_test & ~edited.is_leaf)
        before, after = (spans(each["start"][alike], lengths[alike]) for each in (was, now))
        differs = old.keys[before] != edited.keys[after]
        differs |= old.numbers[before] != edited.numbers[after]
        same_test[np.repeat(alike, lengths[alike])[differs]] = False
        moved = (was["id"] != now["id"]) | (was["branch"] != now["branch"])
        moved |= ~same_test[edited.parent] | (was["parent"] != places[edited.parent])
        moved[0], places[0] = False, 0
        return np.where(edited.path_sums(moved) > 0, -1, places)

    def take(self, structure: Structure, places: Ints) -> AllRows:
        """For a structure whose nodes all have a place here."""
        sums = {name: getattr(self, name)[:, places] for name in _SUMS}
        return replace(self, structure=structure, predicted=self.predicted[places], **sums)

    def pack(self) -> tuple[StoredAllRows, dict[str, Array]]:
        arrays = pack_structure(self.structure)
        arrays |= {name: getattr(self, name) for name in (*_SUMS, "predicted")}
        stored = StoredAllRows(
            self.structure.next_id, self.centre, self.money_columns, self.left_out
        )
        return stored, {_PREFIX + name: each for name, each in arrays.items()}

    @staticmethod
    def unpack(stored: StoredAllRows, packed: Mapping[str, Array], schema: Schema) -> AllRows:
        arrays = {x.removeprefix(_PREFIX): packed[x] for x in packed if x.startswith(_PREFIX)}
        structure = unpack_structure(arrays, schema, stored.next_id)
        sums = empty_sums(len(structure), len(schema.classes), len(stored.money_columns))
        for name, each in zip(_SUMS, sums, strict=True):
            if arrays[name].shape != each.shape or not np.isfinite(arrays[name]).all():
                raise ValueError("a tree has invalid counts of all rows")
            each[:] = arrays[name]
        counts, totals, squares, errors, amounts = sums
        if (counts < 0).any() or (stored.centre is None) != schema.has_classes:
            raise ValueError("a tree has invalid counts of all rows")
        predicted = arrays["predicted"].astype(np.float64).reshape(len(structure))
        about = stored.centre, stored.money_columns, predicted, stored.left_out
        return AllRows(structure, counts, totals, squares, errors, amounts, *about)


def empty_sums(nodes: int, classes: int, money_columns: int) -> list[Array]:
    """Zeros for the counts, totals, squares, errors and amounts. `classes` is 0 for a number."""
    shape, outcomes = (len(COUNTED_PARTS), nodes), classes or 1
    return [
        np.zeros((*shape, outcomes), np.int64),
        np.zeros((*shape, classes or 3)),
        np.zeros(shape),
        np.zeros((*shape, 2)),
        np.zeros((*shape, money_columns, outcomes + 1)),
    ]
