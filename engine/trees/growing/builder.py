"""From settings and rows to a grown, unpruned tree."""

import math
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.data.core.problem import Problem, TargetKind
from engine.data.core.roles import Roles
from engine.data.core.table import Column, Kind, Table
from engine.progress import Progress
from engine.settings import rows_meant
from engine.threads import parallel_map
from engine.trees.core.constraints import multiples
from engine.trees.core.criteria import Criterion
from engine.trees.core.routing import leaves_reached
from engine.trees.core.settings import Intervals, Prune, TreeSettings
from engine.trees.core.structure import Mark, Structure
from engine.trees.core.tally import Tally
from engine.trees.core.tree import Tree, time_scale
from engine.trees.core.weighting import growing_weights
from engine.trees.growing.band_edges import (
    band_edges,
    equal_count_edges,
    quantile_sample,
    round_edges,
)
from engine.trees.growing.band_grower import grow_from_bands
from engine.trees.growing.encoding import Coded, binned, sorted_rows
from engine.trees.growing.grower import grow
from engine.trees.growing.refining import refiner_for
from engine.trees.growing.stopping import chance_charge, depth_limits, within_most_leaves
from engine.trees.growing.whole_numbers import has_whole_numbers, whole_structure
from engine.trees.growing.workspace import GrowthInputs, Workspace
from engine.trees.kernels.thresholds import cut_between

# A monotone tree cuts a number only between so many bands. Their codes fit in a byte.
_MONOTONE_BANDS = 250
_last_bins: WeakKeyDictionary[Problem, tuple[Ints, TreeSettings, dict[int, Coded]]]
_last_bins = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class FixedSubtree:
    """What a tree is grown on: a structure that stays, and the leaves of it that may grow."""

    structure: Structure
    open: Mask

    @staticmethod
    def bare() -> "FixedSubtree":
        return FixedSubtree(Structure.lone_root(), np.ones(1, np.bool_))

    def fixed_in(self, grown: Structure) -> Mask:
        """The nodes of a grown tree whose splits belong to this fixed subtree."""
        return np.isin(grown.ids, self.structure.ids[~self.structure.is_leaf])


def _usual_leaf_size(settings: TreeSettings, problem: Problem, rows: Ints) -> int:
    size = problem.cases(rows)
    if settings.kind_for(problem.target_kind) is not TargetKind.SURVIVAL:
        return int(np.clip(size**0.5 / 3, 5, 20))
    # Only events tell of a hazard, so a leaf needs the cases in which enough are expected.
    events = max(problem.cases(rows[problem.events[rows]]), 1)
    return int(min(np.clip(events**0.5, 5, 20) * size / events, max(size / 8, 5)))


def settled(settings: TreeSettings, problem: Problem, rows: Ints) -> TreeSettings:
    """With the criterion and the leaf size that these rows get where none was chosen."""
    size = problem.cases(rows)
    criterion = settings.criterion_for(problem.target_kind, size)
    if settings.min_leaf:
        least = rows_meant(settings.min_leaf, size)
    else:
        least = _usual_leaf_size(settings, problem, rows) if settings.is_smoothed(size) else 1
    if (criterion, least) == (settings.criterion, settings.min_leaf):
        return settings
    return msgspec.structs.replace(settings, criterion=criterion, min_leaf=least)


def growth_inputs(
    settings: TreeSettings, problem: Problem, rows: Ints, progress: Progress, by_hand: bool = False
) -> GrowthInputs:
    """Steps `by_hand` come one after another on the same rows, so their bands are kept."""
    settings = settled(settings, problem, rows)
    charge = chance_charge(settings, problem.cases(rows))
    weights, scale = growing_weights(settings, problem, rows), time_scale(settings, problem, rows)
    growth = GrowthInputs(problem, settings, weights, {}, charge, scale, math.log(settings.alpha))
    known = _last_bins.get(problem) if by_hand else None
    if known and known[0] is rows and known[1] == settings:
        return replace(growth, bins=known[2])
    columns, steps = problem.table.columns, settings.steps(problem.schema)
    exact = settings.intervals in (Intervals.BINARY, Intervals.DYNAMIC) and not growth.is_banded
    numeric = [
        at for at in problem.inputs if at in steps or not (exact or columns[at].kind.has_levels)
    ]
    sample = quantile_sample(rows) if growth.is_banded else rows

    def discretise(at: int) -> Coded:
        progress.check()
        return binned(
            columns[at], _edges(growth, columns[at], steps.get(at), rows, sample, progress)
        )

    bins = dict(zip(numeric, parallel_map(discretise, numeric), strict=True))
    if by_hand:
        _last_bins.clear()
        _last_bins[problem] = rows, settings, bins
    return replace(growth, bins=bins)


def _edges(
    growth: GrowthInputs,
    column: Column,
    step: float | None,
    rows: Ints,
    sample: Ints,
    progress: Progress,
) -> Floats:
    """The only places at which a number may be cut. With a `step`, they are multiples of it."""
    settings = growth.settings
    if settings.is_chaid:
        edges = band_edges(growth.problem, column, rows, sample, settings.bands)
    elif settings.intervals is not Intervals.BINARY:
        edges = _interval_edges(growth, column, rows, progress.silent())
    else:
        edges = round_edges(column.values[rows], step) if step else np.empty(0)
        if step and (len(edges) < _MONOTONE_BANDS or not growth.is_banded):
            return edges
        edges = band_edges(growth.problem, column, rows, sample, _MONOTONE_BANDS)
    if has_whole_numbers(column, rows):
        edges = np.floor(edges) + 0.0
    return np.unique(multiples(np.round(edges / step), step) if step else edges)


def _interval_edges(growth: GrowthInputs, column: Column, rows: Ints, progress: Progress) -> Floats:
    settings, is_date = growth.settings, column.kind is Kind.DATE
    if settings.intervals is Intervals.SUPERVISED:
        # The cuts of a small tree on this column alone.
        target = growth.plain_problem.target
        alone = Problem(
            Table((column, target)), Roles(target.name), dealt_counts=growth.problem.counts
        )
        small = TreeSettings(
            criterion=Criterion.ENTROPY.or_default(alone.target_kind),
            prune=Prune.NONE,
            min_leaf=settings.min_leaf,
            max_leaves=settings.bins,
        )
        known = growth.weighted_rows(rows[~np.isnan(column.values[rows])])
        cuts = grow_on(FixedSubtree.bare(), small, alone, known, progress).structure.numbers
        return np.unique(cuts)
    ordered = sorted_rows(column, rows)
    values = column.values[ordered]
    if not len(values) or values[0] == values[-1]:
        return np.empty(0)
    if settings.intervals is not Intervals.EQUAL_WIDTH:
        return equal_count_edges(values, growth.problem.counts_of(ordered), settings.bins, is_date)
    width = float(values[-1] / settings.bins - values[0] / settings.bins)
    edges = (values[0] + width * np.arange(1, settings.bins)).tolist()
    return np.array([cut_between(edge - width / 20, edge + width / 20, is_date) for edge in edges])


def grow_by(
    fixed_subtree: FixedSubtree,
    growth: GrowthInputs,
    settings: TreeSettings,
    rows: Ints,
    depths: Ints,
    progress: Progress,
) -> Tree:
    """Grow each open leaf by at most its number in `depths`, which is by node."""
    base, leaves = fixed_subtree.structure, np.flatnonzero(fixed_subtree.open)
    problem, all_rows, rows, roots = growth.problem, rows, growth.weighted_rows(rows), None
    if len(base) > 1:
        root_of = np.where(fixed_subtree.open, np.cumsum(fixed_subtree.open) - 1, -1).astype(
            np.int32
        )
        roots = root_of[leaves_reached(base, growth.problem.table, rows)]
        rows, roots = rows[roots >= 0], roots[roots >= 0] if len(leaves) > 1 else None
    if not len(rows) or not len(leaves) or not growth.inputs:
        return Tree.counted(base, settings, problem, all_rows, growth.scale)
    marks = base.nodes["marks"][leaves] & ~np.uint8(Mark.UNGROWN)
    base = base.with_field("marks", leaves, marks)
    if growth.is_banded:
        structure = grow_from_bands(growth, base, leaves, all_rows, depths, progress)
        return Tree.counted(structure, settings, problem, all_rows)
    space = Workspace(growth, rows, progress, roots, len(leaves))
    structure, totals = grow(space, base, leaves, depths[leaves], refiner_for(growth, progress))
    grown = np.arange(len(structure))
    if len(base) > 1:
        grown = grown[~fixed_subtree.fixed_in(structure)]
    structure = whole_structure(structure, grown, problem.table, all_rows, growth.bins)
    if len(base) > 1 or growth.weights is not None or growth.scale:
        return Tree.counted(structure, settings, problem, all_rows, growth.scale)
    # The grower's own totals are the true counts, which saves sending the rows down again.
    counts = (totals if problem.has_classes else totals[:, :1]).astype(np.int64)
    tally = Tally(counts, totals, None if problem.has_classes else space.centre)
    return Tree.tallied(structure, settings, problem, tally)


def grow_on(
    fixed_subtree: FixedSubtree,
    settings: TreeSettings,
    problem: Problem,
    rows: Ints,
    progress: Progress,
) -> Tree:
    """Grow the open leaves as far as the stopping rules allow."""
    depths = depth_limits(fixed_subtree.structure, settings)
    growth = growth_inputs(settings, problem, rows, progress)
    tree = grow_by(fixed_subtree, growth, settings, rows, depths, progress)
    return within_most_leaves(tree, fixed_subtree.fixed_in)
