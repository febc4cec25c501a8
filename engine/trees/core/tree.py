"""A fitted tree: a structure, what the training rows add up to in it, and what it predicts."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.data.core.formatting import counted
from engine.data.core.partition import Part
from engine.data.core.problem import Problem, TargetKind
from engine.data.core.table import Column, Table
from engine.model.protocol import Model, Packed, Prediction
from engine.model.survival import cumulative_hazard, mean_survival, survival_name, usual_time
from engine.progress import Progress
from engine.trees.core.actions import Actions
from engine.trees.core.all_rows import AllRows, StoredAllRows
from engine.trees.core.criteria import Criterion
from engine.trees.core.estimates import extended, node_estimates
from engine.trees.core.importance import column_importance, split_gains
from engine.trees.core.packing import pack_structure, unpack_structure
from engine.trees.core.routing import leaves_reached
from engine.trees.core.settings import TreeSettings
from engine.trees.core.structure import Mark, Structure
from engine.trees.core.survival import NodeCurves, TimeScale
from engine.trees.core.tally import Tally, tally_nodes
from engine.trees.core.weighting import decision_for, is_rebalanced, rebalanced_weights
from engine.trees.kernels.precompile import wait_for_kernels

NO_PATTERN = "No pattern was found: no split held up on rows that did not choose it."
RECOUNTED = "The tree was only recounted. Regrow would apply the present data and settings."
_REBALANCED_SCALE = (
    "This tree keeps the probabilities that Treewright 0.1.0 gave it, which are weighted by class."
    " Regrow it for probabilities on the table's own scale."
)
# Enough steps of the baseline hazard for a mean, and few enough for a tree of any size.
_MOST_STEPS = 200


class Annotation(msgspec.Struct, frozen=True):
    name: str = ""
    note: str = ""


class _Stored(msgspec.Struct):
    """A tree's keys in the project file."""

    settings: TreeSettings
    shrinkage: Annotated[float, msgspec.Meta(ge=0)]
    next_id: int
    annotations: dict[int, Annotation]
    no_pattern: bool = False
    version_1_estimates: bool = False
    edited: bool = False
    only_recounted: bool = False
    saw_held_out: bool = False
    actions: Actions = msgspec.field(default_factory=Actions)
    pruned_by: str = ""
    all_rows: StoredAllRows | None = None
    grown_on_all: str = ""


# The keys that are fields of Tree under the same name.
_STORED_FIELDS = tuple(
    key for key in _Stored.__struct_fields__ if key not in ("settings", "next_id", "all_rows")
)


def time_scale(settings: TreeSettings, problem: Problem, rows: Ints) -> TimeScale | None:
    """None unless these settings make a survival tree."""
    survival = settings.kind_for(problem.target_kind) is TargetKind.SURVIVAL
    return TimeScale.learned(problem, rows) if survival else None


def _tally_of(
    structure: Structure,
    problem: Problem,
    rows: Ints,
    weights: Floats | None,
    scale: TimeScale | None,
) -> Tally:
    reached = leaves_reached(structure, problem.table, rows)
    target = scale.scaled(problem) if scale else problem.target
    return tally_nodes(structure, reached, target, rows, weights, cases=problem.counts)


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
    annotations: dict[int, Annotation] = field(default_factory=dict)
    actions: Actions = field(default_factory=Actions)
    # Automatic pruning found no split that held on other rows.
    no_pattern: bool = False
    # If another kind of pruning left one leaf of a larger tree: by which rule, as a sentence.
    pruned_by: str = ""
    # Until it is regrown, a tree from a version 1 file keeps the probabilities that it was saved
    # with: class weights and balancing are in its tally, and smoothing may overturn a majority.
    version_1_estimates: bool = False
    # The analyst shaped it, perhaps by steps that mark no node, such as Grow one level.
    edited: bool = False
    # The data or the settings have changed since it was grown.
    only_recounted: bool = False
    # Some of its splits were chosen on rows that have since been held out or sealed.
    saw_held_out: bool = False
    # Only a survival tree has one.
    scale: TimeScale | None = None
    # In a sampled project, `tally` is the sample's. These outlive edits, and give the estimates of
    # every node that the same rows still reach.
    all_rows: AllRows | None = None
    # If it was grown on all the rows of a sampled table: how, as a note.
    grown_on_all: str = ""

    @staticmethod
    def counted(
        structure: Structure,
        settings: TreeSettings,
        problem: Problem,
        rows: Ints,
        scale: TimeScale | None = None,
    ) -> Tree:
        """The tree that these training rows make of a structure. `scale` is theirs, if known."""
        scale = scale or time_scale(settings, problem, rows)
        tally = _tally_of(structure, problem, rows, problem.weights, scale)
        return replace(Tree.tallied(structure, settings, problem, tally), scale=scale)

    @staticmethod
    def tallied(
        structure: Structure, settings: TreeSettings, problem: Problem, tally: Tally
    ) -> Tree:
        return Tree(
            schema=problem.schema,
            recipe=settings,
            decision=decision_for(settings, tally.totals[0]),
            structure=structure,
            tally=tally,
        )

    @property
    def criterion(self) -> Criterion:
        return self.recipe.criterion_for(self.schema.target_kind, int(self.tally.rows[0]))

    @property
    def target_kind(self) -> TargetKind:
        return self.recipe.kind_for(self.schema.target_kind)

    @property
    def mean_name(self) -> str:
        """What its tallies' `means` are."""
        return "rate" if self.schema.has_classes else "relative hazard" if self.scale else "mean"

    def target_in(self, problem: Problem) -> Column:
        """The column that its tallies add up."""
        return self.scale.scaled(problem) if self.scale else problem.target

    @property
    def is_touched(self) -> bool:
        """Whether it keeps its shape when the data or the settings change, until it is regrown."""
        marked = self.structure.hand_work.any() or self.structure.marked(Mark.UNGROWN).any()
        sized = self.recipe.chosen_leaves is not None
        noted = self.annotations or self.actions or self.all_rows
        return bool(self.edited or self.only_recounted or marked or sized or noted)

    @cached_property
    def counted_places(self) -> Ints:
        """Each node's index in `all_rows`, or -1."""
        if self.all_rows is None:
            return np.full(len(self.structure), -1)
        return self.all_rows.places_of(self.structure)

    @cached_property
    def all_counts(self) -> AllRows | None:
        """`all_rows` by this tree's nodes, if it has every one of them."""
        if self.all_rows is None or self.counted_places.min() < 0:
            return None
        return self.all_rows.take(self.structure, self.counted_places)

    @property
    def shown_tally(self) -> Tally:
        """For cards and exports: all the training rows if every node is counted, else `tally`."""
        return self.tally if self.all_counts is None else self.all_counts.tally(Part.TRAINING)

    @property
    def counted_on(self) -> str:
        """What `shown_tally` adds up: "sample", "all rows", or nothing if the table is whole."""
        return "all rows" if self.all_counts else "sample" * self.schema.is_sample

    @property
    def noun(self) -> str:
        """What `shown_tally` counts, such as "row" or "sample row"."""
        return "sample " * (self.counted_on == "sample") + self.schema.noun

    @property
    def has_hidden_counts(self) -> bool:
        """Whether its estimates draw on all rows, while the sample's counts are shown."""
        return self.all_rows is not None and self.all_counts is None

    @property
    def sampling_note(self) -> str:
        """Which rows the counts and the estimates are from. Empty if the table is whole."""
        if not self.has_hidden_counts:
            whose = "all rows" if self.all_rows else "the sample"
            return f"Counts and estimates are from {whose}." if self.counted_on else ""
        changed = int((self.structure.is_leaf & (self.counted_places < 0)).sum())
        return (
            "Counts are from the sample. Estimates are from all rows, except in"
            f" {counted(changed, 'leaf', 'leaves')} changed since the count."
        )

    def estimates(self, shrinkage: float) -> Floats:
        """As `node_estimates`, from all rows wherever those are known."""
        own = node_estimates(self.structure, self.tally, shrinkage, not self.version_1_estimates)
        if (counts := self.all_rows) is None:
            return own
        places = self.counted_places
        known = node_estimates(counts.structure, counts.tally(Part.TRAINING), shrinkage)[places]
        return extended(self.structure, known, places >= 0, own, self.schema.has_classes)

    @property
    def has_rebalanced_tally(self) -> bool:
        return self.version_1_estimates and is_rebalanced(self.recipe)

    def row_weights(self, problem: Problem, rows: Ints) -> Floats | None:
        """What each table row adds to the tally. None if all add 1."""
        if self.has_rebalanced_tally:
            return rebalanced_weights(self.recipe, problem, rows)
        return problem.weights

    def recounted(self, structure: Structure, problem: Problem, rows: Ints) -> Tree:
        """This tree with an edited structure."""
        scale = time_scale(self.recipe, problem, rows)
        tally = _tally_of(structure, problem, rows, self.row_weights(problem, rows), scale)
        return replace(self, structure=structure, tally=tally, scale=scale)

    def snipped(self, nodes: Array) -> Tree:
        """With these nodes turned into leaves. Needs no rows."""
        structure, origins = self.structure.snipped_with_origins(nodes)
        return replace(self, structure=structure, tally=self.tally.take(origins))

    @cached_property
    def node_scores(self) -> Floats:
        """What each node would give as a leaf: class probabilities, or a mean in one column.

        A survival tree's is the mean survival within the follow-up.
        """
        if self.scale:
            hazards, places = np.unique(self.node_hazards, return_inverse=True)
            return mean_survival(self.scale.baseline, hazards, _MOST_STEPS)[places, None]
        return self.estimates(self.shrinkage)

    @cached_property
    def node_hazards(self) -> Floats:
        """For a survival tree: each node's hazard over that of all the training rows."""
        return node_estimates(self.structure, self.tally, self.shrinkage)[:, 0]

    @cached_property
    def curves(self) -> NodeCurves:
        """For a survival tree: the Kaplan–Meier curve of the training rows at each node."""
        assert self.scale is not None
        return NodeCurves(self.structure, self.scale, self.scale.problem, self.scale.rows)

    @property
    def event(self) -> tuple[int, str] | None:
        return self.scale.problem.event if self.scale else None

    @cached_property
    def survival_time(self) -> float:
        assert self.scale is not None
        return self.decision.time or usual_time(self.scale.baseline)

    def node_survival(self, node: int, time: float) -> float:
        """By the node's curve. After its own follow-up, the curve goes on at the node's hazard."""
        assert self.scale is not None
        curve, baseline = self.curves[node], self.scale.baseline
        if not len(curve.times):
            return float(np.exp(-self.node_hazards[node] * cumulative_hazard(baseline, time)))
        until = min(time, curve.last)
        later = cumulative_hazard(baseline, time) - cumulative_hazard(baseline, until)
        return float(curve.at(until) * np.exp(-self.node_hazards[node] * later))

    def survival_at(self, time: float, table: Table, rows: Ints | None = None) -> Floats:
        leaves, places = np.unique(leaves_reached(self.structure, table, rows), return_inverse=True)
        return np.array([self.node_survival(leaf, time) for leaf in leaves.tolist()])[places]

    def further_node_scores(self, nodes: Ints) -> dict[str, Floats]:
        """What a survival tree says of these nodes. The median is NaN if it is not reached."""
        if not self.scale:
            return {}
        time, listed = self.survival_time, nodes.tolist()
        return {
            "relative hazard": self.node_hazards[nodes],
            "median survival": np.array([self.curves[node].median for node in listed]),
            survival_name(time): np.array([self.node_survival(node, time) for node in listed]),
        }

    def further_scores(self, table: Table, rows: Ints | None = None) -> dict[str, Floats]:
        if not self.scale:
            return {}
        leaves, places = np.unique(leaves_reached(self.structure, table, rows), return_inverse=True)
        return {name: each[places] for name, each in self.further_node_scores(leaves).items()}

    @cached_property
    def node_predictions(self) -> Array:
        """Each node's class position, obeying the cut-off, costs and hand choices; or its mean."""
        if not self.schema.has_classes:
            return self.node_scores[:, 0]
        fixed = self.structure.nodes["fixed_class"]
        return np.where(fixed >= 0, fixed, self.decision.classes(self.node_scores)).astype(np.int32)

    @cached_property
    def node_actions(self) -> Ints:
        """Each node's position among the actions' names, or -1 unless all its leaves have it."""
        return self.actions.at_nodes(self.structure)

    def annotation_at(self, node: int) -> Annotation:
        return self.annotations.get(int(self.structure.ids[node]), Annotation())

    def action_at(self, node: int) -> str:
        """Empty if it has none."""
        return self.actions.names[at] if (at := self.node_actions[node]) >= 0 else ""

    @cached_property
    def used_actions(self) -> Ints:
        """The positions of the actions that leaves have, then -1 if some leaf has none."""
        used = np.unique(self.node_actions[self.structure.is_leaf])
        return np.append(used[used >= 0], used[used < 0])

    def actions_of(self, leaf_ids: Ints, left_out: Mask | None = None) -> Ints:
        """The position of each of these leaves' action, or -1, as also where `left_out`."""
        by_id = np.full(self.structure.ids.max() + 1, -1, np.int32)
        by_id[self.structure.ids] = self.node_actions
        given = by_id.take(leaf_ids)
        return given if left_out is None else np.where(left_out, np.int32(-1), given)

    def leaves_under(self, node_ids: Iterable[int]) -> Mask:
        """By node: the leaves that are, or are below, any of these."""
        chosen = np.isin(self.structure.ids, list(node_ids))
        found: Mask = (self.structure.path_sums(chosen) > 0) & self.structure.is_leaf
        return found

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

    def gains(self) -> Floats:
        """The fall in impurity at each node times its weight, with any class weights."""
        tally = self.shown_tally
        weighted = replace(tally, totals=self.decision.weighted(tally.totals))
        return split_gains(self.structure, weighted, self.criterion)

    def importance(self) -> dict[int, float]:
        return column_importance(self.structure, self.gains())

    @property
    def found_no_pattern(self) -> bool:
        return self.no_pattern and not self.only_recounted and len(self.structure) == 1

    @property
    def why_one_leaf(self) -> str:
        """Empty unless pruning left it so."""
        if self.only_recounted or len(self.structure) > 1:
            return ""
        return NO_PATTERN if self.no_pattern else self.pruned_by

    def notes(self) -> list[str]:
        unknown = self.scale.unknown if self.scale else 0
        size = counted(unknown, f"training {self.schema.noun}")
        notes = [f"{size} left out for lack of a known event."] * bool(unknown)
        if self.grown_on_all and self.all_counts and not self.edited:
            notes.append(self.grown_on_all)
        if self.found_no_pattern:
            return [f"{NO_PATTERN} To grow a tree anyway, choose another kind of pruning.", *notes]
        notes += [self.why_one_leaf] if self.why_one_leaf else []
        notes += [_REBALANCED_SCALE] * self.has_rebalanced_tally
        return notes + [RECOUNTED] * self.only_recounted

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
        fields = {name: getattr(self, name) for name in _STORED_FIELDS}
        stored = _Stored(self.recipe, next_id=self.structure.next_id, **fields)
        arrays = pack_structure(self.structure)
        if not np.array_equal(self.tally.totals, self.tally.counts):
            arrays["totals"] = self.tally.totals
        if self.all_rows is not None:
            stored.all_rows, counts = self.all_rows.pack()
            arrays |= counts
        return Packed(msgspec.to_builtins(stored, str_keys=True), arrays)

    @classmethod
    def unpack(cls, packed: Packed, problem: Problem, rows: Ints, progress: Progress) -> Tree:
        wait_for_kernels(progress)
        stored = msgspec.convert(packed.fields, _Stored, str_keys=True)
        structure = unpack_structure(packed.arrays, problem.schema, stored.next_id)
        tree = Tree.counted(structure, stored.settings.suited_to(problem), problem, rows)
        stored.actions = stored.actions.settled(structure)
        tree = replace(tree, **{name: getattr(stored, name) for name in _STORED_FIELDS})
        if stored.all_rows is not None:
            counts = AllRows.unpack(stored.all_rows, packed.arrays, problem.schema)
            tree = replace(tree, all_rows=counts)
        if tree.has_rebalanced_tally:
            tree = tree.recounted(structure, problem, rows)
        # Pruning and editing add fractions in another order than counting does.
        return replace(tree, tally=tree.tally.rounded_as(packed.arrays.get("totals")))
