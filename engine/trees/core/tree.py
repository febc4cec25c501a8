"""A fitted tree: a structure, what the training rows add up to in it, and what it predicts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import msgspec
import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.formatting import counted
from engine.data.core.problem import Problem
from engine.data.core.table import Table
from engine.model.decision import Decision
from engine.model.protocol import Model, Packed, Prediction
from engine.progress import Progress
from engine.trees.core.estimates import node_estimates
from engine.trees.core.importance import column_importance, split_gains
from engine.trees.core.packing import pack_structure, unpack_structure
from engine.trees.core.routing import leaves_reached
from engine.trees.core.settings import TreeSettings
from engine.trees.core.structure import Structure
from engine.trees.core.tally import Tally, tally_nodes
from engine.trees.core.weighting import fitting_weights
from engine.trees.kernels.precompile import wait_for_kernels


class Annotation(msgspec.Struct, frozen=True):
    name: str = ""
    note: str = ""


class _Stored(msgspec.Struct):
    settings: TreeSettings
    shrinkage: float
    next_id: int
    annotations: dict[int, Annotation]


@dataclass(frozen=True, eq=False, kw_only=True)
class Tree(Model):
    """Arrays are indexed by node index; see Structure."""

    family: ClassVar[str] = "tree"

    recipe: TreeSettings
    structure: Structure
    tally: Tally
    # How many rows' worth of pull each estimate gets toward its parent's. 0 is no smoothing.
    shrinkage: float = 0.0
    # By node id.
    annotations: Mapping[int, Annotation] = field(default_factory=dict)

    @staticmethod
    def counted(structure: Structure, settings: TreeSettings, problem: Problem, rows: Ints) -> Tree:
        """The tree that these training rows make of a structure."""
        reached = leaves_reached(structure, problem.table, rows)
        weights = fitting_weights(settings, problem, rows)
        tally = tally_nodes(structure, reached, problem.target, rows, weights)
        return Tree.tallied(structure, settings, problem, tally)

    @staticmethod
    def tallied(
        structure: Structure, settings: TreeSettings, problem: Problem, tally: Tally
    ) -> Tree:
        return Tree(
            schema=problem.schema,
            recipe=settings,
            decision=Decision(costs=settings.costs),
            structure=structure,
            tally=tally,
        )

    def recounted(self, structure: Structure, problem: Problem, rows: Ints) -> Tree:
        """This tree with an edited structure."""
        tally = Tree.counted(structure, self.recipe, problem, rows).tally
        return replace(self, structure=structure, tally=tally)

    def snipped(self, nodes: Array) -> Tree:
        """With these nodes turned into leaves. Needs no rows."""
        structure, origins = self.structure.snipped_with_origins(nodes)
        return replace(self, structure=structure, tally=self.tally.take(origins))

    @cached_property
    def node_scores(self) -> Floats:
        """What each node would give as a leaf: class probabilities, or a mean in one column."""
        return node_estimates(self.structure, self.tally, self.shrinkage)

    @cached_property
    def node_predictions(self) -> Array:
        """Each node's class position, obeying the cut-off, costs and hand choices; or its mean."""
        if not self.schema.has_classes:
            return self.node_scores[:, 0]
        fixed = self.structure.nodes["fixed_class"]
        return np.where(fixed >= 0, fixed, self.decision.classes(self.node_scores)).astype(np.int32)

    def scores(self, table: Table, rows: Ints | None = None) -> Floats:
        return self.node_scores.take(leaves_reached(self.structure, table, rows), axis=0)

    def predict(self, table: Table, rows: Ints | None = None) -> Prediction:
        count = table.row_count if rows is None else len(rows)
        by_node = (self.node_scores, self.node_predictions, self.structure.ids.copy())
        by_row: list[Array] = [np.empty((count, *each.shape[1:]), each.dtype) for each in by_node]
        leaves_reached(self.structure, table, rows, list(zip(by_node, by_row, strict=True)))
        return Prediction(*by_row)

    def used_columns(self) -> tuple[int, ...]:
        return self.structure.used_columns()

    def importance(self) -> dict[int, float]:
        gains = split_gains(self.structure, self.tally, self.recipe.criterion)
        return column_importance(self.structure, gains)

    def facts(self) -> dict[str, Any]:
        return {"leaves": self.structure.leaf_count, "depth": int(self.structure.depth.max())}

    def summary(self) -> str:
        facts = self.facts()
        return f"{counted(facts['leaves'], 'leaf', 'leaves')}, depth {facts['depth']}"

    def refit(self, problem: Problem, rows: Ints, progress: Progress) -> Tree:
        """Keep the hand work, recount it, and regrow the automatic parts."""
        from engine.trees.fitting.fit import refit_tree

        return refit_tree(self, problem, rows, progress)

    def pack(self) -> Packed:
        stored = _Stored(
            self.recipe, self.shrinkage, self.structure.next_id, dict(self.annotations)
        )
        arrays = pack_structure(self.structure)
        if not np.array_equal(self.tally.totals, self.tally.counts):
            arrays["totals"] = self.tally.totals
        return Packed(msgspec.to_builtins(stored, str_keys=True), arrays)

    @classmethod
    def unpack(cls, packed: Packed, problem: Problem, rows: Ints, progress: Progress) -> Tree:
        wait_for_kernels(progress)
        stored = msgspec.convert(packed.fields, _Stored, str_keys=True)
        structure = unpack_structure(packed.arrays, problem.schema, stored.next_id)
        tree = Tree.counted(structure, stored.settings.suited_to(problem), problem, rows)
        # Pruning and editing add fractions in another order than counting does.
        tally = tree.tally.rounded_as(packed.arrays.get("totals"))
        return replace(
            tree, tally=tally, shrinkage=stored.shrinkage, annotations=stored.annotations
        )
