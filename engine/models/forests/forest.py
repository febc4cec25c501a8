"""A fitted forest."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import msgspec
import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.formatting import counted
from engine.data.core.problem import Problem
from engine.data.core.table import Table
from engine.model.protocol import Model, Packed
from engine.models.forests.settings import ForestSettings
from engine.progress import Progress
from engine.threads import parallel_map, thread_count
from engine.trees.core.importance import column_importance
from engine.trees.core.packing import pack_structure, unpack_structure
from engine.trees.core.routing import leaves_reached
from engine.trees.core.structure import Structure
from engine.trees.kernels.precompile import wait_for_kernels

_MOST_BLOCK_ROWS = 1 << 16


@dataclass(frozen=True, eq=False)
class Member:
    """One tree. By node: its vote (class shares, or a mean), and the weight of its drawn rows."""

    structure: Structure
    votes: Array
    weights: Array

    def vote(self, table: Table, rows: Ints) -> Array:
        return self.votes.take(leaves_reached(self.structure, table, rows), axis=0)

    def gains(self) -> Floats:
        """The fall in Gini impurity or variance at each node, times its weight."""
        distance = ((self.votes - self.votes[0]).astype(np.float64) ** 2).sum(axis=1)
        return np.maximum(self.structure.savings(-distance * self.weights), 0.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Forest(Model):
    family: ClassVar[str] = "forest"

    recipe: ForestSettings
    members: tuple[Member, ...]
    # After each tree: the error rate, or the root mean squared error. NaN while unknown.
    out_of_bag: Floats

    def scores(self, table: Table, rows: Ints | None = None) -> Floats:
        wanted = np.arange(table.row_count, dtype=np.int32) if rows is None else rows
        sums = np.zeros((len(wanted), len(self.schema.classes) or 1))
        size = int(np.clip(-(-len(wanted) // thread_count()), 2048, _MOST_BLOCK_ROWS))

        def add_votes(begin: int) -> None:
            for member in self.members:
                sums[begin : begin + size] += member.vote(table, wanted[begin : begin + size])

        parallel_map(add_votes, range(0, len(wanted), size))
        sums /= sums.sum(axis=1, keepdims=True) if self.schema.has_classes else len(self.members)
        return sums

    def used_columns(self) -> tuple[int, ...]:
        return tuple(sorted(self._importance))

    def importance(self) -> dict[int, float]:
        return self._importance

    @cached_property
    def _importance(self) -> dict[int, float]:
        shares: dict[int, float] = defaultdict(float)
        for member in self.members:
            for column, share in column_importance(member.structure, member.gains()).items():
                shares[column] += share
        whole = sum(shares.values()) or 1.0
        return {at: shares[at] / whole for at in sorted(shares, key=lambda at: -shares[at])}

    def summary(self) -> str:
        return counted(len(self.members), "tree")

    def facts(self) -> dict[str, Any]:
        return {"trees": len(self.members), "out_of_bag_error": float(self.out_of_bag[-1])}

    def pack(self) -> Packed:
        parts = [
            {**pack_structure(each.structure), "votes": each.votes, "weights": each.weights}
            for each in self.members
        ]
        arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        arrays["sizes"] = np.array([(len(part["id"]), len(part["keys"])) for part in parts])
        return Packed(msgspec.to_builtins(self.recipe), {**arrays, "out_of_bag": self.out_of_bag})

    @classmethod
    def unpack(cls, packed: Packed, problem: Problem, rows: Ints, progress: Progress) -> Forest:
        wait_for_kernels(progress)
        arrays = dict(packed.arrays)
        if not {"sizes", "out_of_bag", "votes", "weights"} <= arrays.keys():
            raise ValueError("a forest lacks some of its parts")
        sizes, errors = arrays.pop("sizes"), arrays.pop("out_of_bag")
        if (
            errors.ndim != 1
            or not len(errors)
            or sizes.shape != (len(errors), 2)
            or (errors < 0).any()
        ):
            raise ValueError("a forest has invalid sizes or errors")
        node_ends, key_ends = np.cumsum(sizes.astype(np.int64), axis=0)[:-1].T
        pieces = {
            name: np.split(array, key_ends if name in ("keys", "numbers") else node_ends)
            for name, array in arrays.items()
        }

        def member(at: int) -> Member:
            progress.check()
            own = {name: each[at] for name, each in pieces.items()}
            votes, weights = own["votes"], own["weights"]
            structure = unpack_structure(own, problem.schema, len(votes))
            shape = (len(structure), len(problem.classes) or 1)
            if votes.shape != shape or weights.shape != shape[:1] or not np.isfinite(votes).all():
                raise ValueError("a forest has invalid votes")
            # Class shares are float32, so their sum is only near 1.
            if problem.has_classes and (
                (votes < 0).any() or abs(votes.sum(axis=1) - 1).max() > 1e-3
            ):
                raise ValueError("a forest has votes that are not class shares")
            if not (weights >= 0).all():
                raise ValueError("a forest has invalid weights")
            return Member(structure, votes.copy(), weights.copy())

        return Forest(
            schema=problem.schema,
            recipe=msgspec.convert(packed.fields, ForestSettings),
            members=tuple(parallel_map(member, range(len(errors)))),
            out_of_bag=errors.astype(np.float64),
        )
