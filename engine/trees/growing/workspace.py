"""The memory that one growing tree works in, laid out for the kernels."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.problem import Problem, TargetKind
from engine.data.core.table import Column
from engine.errors import UserError
from engine.progress import Progress
from engine.threads import parallel_map, thread_count
from engine.trees.core.criteria import Criterion
from engine.trees.core.routing import address_of, as_indices, column_address, table_layout
from engine.trees.core.settings import Intervals, Splits, TreeSettings
from engine.trees.core.survival import ScaledTimes, TimeScale
from engine.trees.growing.encoding import Coded, encoded_fields
from engine.trees.kernels import criteria, records, sorting
from engine.trees.kernels.lanes import LANES
from engine.trees.kernels.records import CLASS_BITS, COLUMN, OPEN_NODE, SPLITTER
from engine.trees.kernels.routing import SPARE_WORDS

# Below this many entries, waking another thread costs more than it saves.
_ENTRIES_WORTH_THREADS = 40_000
# Kernels cannot be interrupted, so each call gets about this many entries.
_ENTRIES_PER_CALL = 8_000_000
# Unused words after a buffer, which keep two threads' small buffers out of one cache line.
_PADDING = 16


@dataclass(frozen=True)
class Randomness:
    """For a forest's trees."""

    columns_per_split: int
    random_cuts: bool = False
    # The most rows that are sent down a tree as it grows.
    most_unseen: int = 0


@dataclass(frozen=True, eq=False)
class GrowthInputs:
    """What a tree learns from, other than which rows.

    `weights` has one value per table row, and includes its count as a problem's do.
    """

    problem: Problem
    settings: TreeSettings
    weights: Floats | None = None
    # Encodings that stand in for the exact ones, by column position.
    bins: Mapping[int, Coded] = field(default_factory=dict)
    # How much of the gain that chance would give a column's best split is taken off it.
    chance_charge: float = 0.0
    # Without it, survival times are plain numbers.
    scale: TimeScale | None = None
    # The logarithm of the largest adjusted p-value at which CHAID makes a split.
    log_alpha: float = 0.0

    def __post_init__(self) -> None:
        if self.problem.table.row_count > records.ROW_MASK:
            raise UserError(f"Trees and forests are grown on at most {records.ROW_MASK:,} rows.")

    @property
    def criterion(self) -> Criterion:
        kind = TargetKind.of(self.problem.target.spec, self.scale is not None)
        return (self.settings.criterion or Criterion.GINI).or_default(kind)

    @property
    def target(self) -> Column:
        return self.scale.scaled(self.problem) if self.scale else self.problem.target

    @property
    def plain_problem(self) -> Problem:
        """With classes or numbers as its target, for the searches that know no others."""
        if not isinstance(target := self.target, ScaledTimes):
            return self.problem
        return target.in_place_of_target(self.problem)

    @property
    def is_banded(self) -> bool:
        """Whether it needs the search of band_search.py, and so has `bins` for every number."""
        return self.settings.is_chaid or bool(self.settings.directions(self.problem.schema))

    @property
    def inputs(self) -> tuple[int, ...]:
        return self.settings.inputs(self.problem)

    def weighted_rows(self, rows: Ints) -> Ints:
        """Those of `rows` that carry any weight."""
        if self.scale and self.scale.unknown:
            rows = self.problem.with_known_event(rows)
        return rows if self.weights is None else rows[self.weights[rows] > 0]


@lru_cache(maxsize=1)
def _xlogx_table(bits: int) -> Floats:
    counts = np.arange(1 << bits, dtype=np.float64)
    table: Floats = counts * np.log2(np.maximum(counts, 1))
    return table


def _rows_in(entries: Ints) -> Ints:
    return (entries >> CLASS_BITS).astype(np.int32) & records.ROW_MASK


class Workspace:
    """The row lists and buffers for growing on `rows`, whose weights are above 0.

    Several subtrees can grow at once: `roots` then says which one each of `rows` belongs to.
    """

    def __init__(
        self,
        growth: GrowthInputs,
        rows: Ints,
        progress: Progress,
        roots: Ints | None = None,
        root_count: int = 1,
        randomness: Randomness | None = None,
    ) -> None:
        self.growth, self.progress, self.randomness = growth, progress, randomness
        problem = growth.problem
        rows = as_indices(rows, problem.table.row_count)
        self.n_outputs = len(problem.classes) if len(problem.classes) > 2 else 1
        # Kernels read several classes at a time, so a node's totals are padded with zeros.
        self._padded_size = records.AMOUNT + LANES * -(-self.n_outputs // LANES)
        self.totals_size = self._padded_size if self.n_outputs > 1 else records.AMOUNT + 1
        self.centre = 0.0 if problem.has_classes else float(problem.target.values.take(rows).mean())
        # Kernels know arrays only by address, so they are kept alive here.
        self._held: list[object] = []
        self._next_task = np.zeros(8, np.int64)
        sizes = np.array([len(rows)])
        if roots is not None:
            order = np.argsort(roots.astype(np.min_scalar_type(root_count)), kind="stable")
            rows, roots, sizes = rows[order], roots[order], np.bincount(roots, None, root_count)
        self.root_stops = np.cumsum(sizes)
        self.root_starts = self.root_stops - sizes
        self.entries = np.empty(len(rows), np.int64)
        labels = column_address(problem.target) if problem.has_classes else 0
        if not sorting.fill_rows(rows, labels, self.entries):
            raise ValueError("a row to grow on has no class")
        self.cases = problem.cases(rows)
        self.columns = self._lay_out_columns(len(rows))
        self.most_branches = int(self.columns["levels"].max(initial=0)) + growth.settings.bins + 2
        self.list_count = int(np.count_nonzero(self.columns["entries"]))
        # By row, padded to whole words of bits: the side taken at the last two-way split.
        self.sides = np.empty(problem.table.row_count + 64, np.uint8)
        shared = self._shared_settings(len(rows))
        threads = thread_count() if randomness is None else 1
        self.splitters = [self._with_buffers(shared) for _ in range(threads)]
        if self.list_count:
            self._fill_lists(rows, roots)

    def new_open_nodes(self, count: int) -> tuple[Array, Floats]:
        """Open nodes, and the totals that they point to."""
        open_nodes = np.zeros(count, OPEN_NODE)
        totals = np.zeros((count, self.totals_size))
        start, stride = address_of(totals), totals.shape[1] * totals.itemsize
        open_nodes["totals"] = np.arange(start, start + count * stride, stride)
        return open_nodes, totals[:, : records.AMOUNT + self.n_outputs]

    def rows_of(self, open_node: Array) -> Ints:
        return _rows_in(self.entries[open_node["start"] : open_node["stop"]])

    def threads_for(self, entries: int) -> int:
        return len(self.splitters) if entries >= _ENTRIES_WORTH_THREADS else 1

    def separate_sides(self, threads: int) -> None:
        """From now on each thread reads only its own, and none should wait for another's writes."""
        for splitter in self.splitters[1 : threads if self.list_count else 0]:
            splitter["sides"] = self._hold(np.empty(len(self.sides), np.uint8))

    def share(self, task: Callable[[int], object], threads: int, first_task: int = 0) -> None:
        """Run task(thread) on each thread. Kernels take their tasks from a shared counter."""
        self.progress.check()
        self._next_task[0] = first_task
        if threads == 1:
            task(0)
        else:
            parallel_map(task, range(threads))

    def share_columns(self, task: Callable[..., object], threads: int, rows: int) -> None:
        """Run task(thread, stop) over all columns, in batches short enough to cancel."""
        batch = threads * max(_ENTRIES_PER_CALL // max(rows, 1), 1)
        for first in range(0, len(self.columns), batch):
            stop = min(first + batch, len(self.columns))
            self.share(partial(task, stop=stop), threads, first)

    def _hold(self, array: Array | None) -> int:
        self._held.append(array)
        return address_of(array)

    def _row_arrays(self, rows: Ints, roots: Ints | None) -> list[int]:
        """See sorting.fill_lists."""
        problem = self.growth.problem
        members = np.zeros(problem.table.row_count + 64, np.bool_)
        members[rows.astype(np.intp)] = True
        labels, classes, root_by_row = problem.target.values, len(problem.classes), None
        if roots is not None:
            root_by_row = np.empty(len(members), np.int32)
            root_by_row[rows] = roots
        small = labels.astype(np.uint8) if 0 < classes <= 256 else None
        large = labels if classes > 256 else None
        parts = (np.packbits(members, bitorder="little"), small, large, root_by_row)
        return [self._hold(part) for part in parts]

    def _fill_lists(self, rows: Ints, roots: Ints | None) -> None:
        by_row, size = np.array(self._row_arrays(rows, roots)), self.growth.problem.table.row_count

        def fill(thread: int, stop: int) -> None:
            sorting.fill_lists(
                self.splitters[thread], self.columns, stop, size, by_row, self.root_starts
            )

        self.share_columns(fill, self.threads_for(size * self.list_count), size)

    def _lay_out_columns(self, row_count: int) -> Array:
        growth, settings, inputs = self.growth, self.growth.settings, self.growth.inputs
        exact = [at for at in inputs if at not in growth.bins]
        found = encoded_fields([growth.problem.table.columns[at] for at in exact], self.progress)
        fields = dict(zip(exact, found, strict=True))
        fields |= {at: coded.fields for at, coded in growth.bins.items()}
        columns = np.array([(at, *fields[at], 0, 0, 0) for at in inputs], COLUMN)
        listed = np.flatnonzero(columns["order"])
        lists = np.empty((len(listed), row_count + 1), np.int64)
        columns["entries"][listed] = self._hold(lists) + 8 * (row_count + 1) * np.arange(
            len(listed)
        )
        has_levels = (columns["kind"] == records.NOMINAL) | (columns["kind"] == records.ORDINAL)
        by_level = settings.splits is Splits.MULTIWAY
        by_interval = settings.intervals is not Intervals.BINARY
        columns["multiway"] = np.where(has_levels, by_level, by_interval)
        if settings.guards:
            # As in C4.5, a column with nearly a level per row does not raise the average gain.
            averaged = ~has_levels | (columns["levels"] < 0.3 * self.cases)
            columns["averaged"] = averaged if averaged.any() else 1
        return columns

    def _row_stats(self) -> dict[str, int]:
        """The address of the stats by row (see records.py), and of room for them by place."""
        growth, places = self.growth, len(self.entries)
        if growth.weights is not None or isinstance(growth.target, ScaledTimes):
            by_row, by_place = self._hold(self._weighted_stats()), np.empty(3 * places)
        elif growth.problem.has_classes:
            return {}
        else:
            by_row, by_place = -self._hold(growth.target.values - self.centre), np.empty(2 * places)
        return {"stats_by_row": by_row, "stats_by_place": self._hold(by_place)}

    def _weighted_stats(self) -> Floats:
        problem, weights = self.growth.problem, self.growth.weights
        row_stats = np.ones((problem.table.row_count, 3))
        if problem.counts is not None:
            row_stats[:, records.COUNT] = problem.counts
        target = self.growth.target
        # A row's (weight, amount), before its own weight multiplies both.
        summands: tuple[Array | float, Array | float] = (1.0, 1.0)
        if isinstance(target, ScaledTimes):
            summands = target.values, target.events
        elif len(problem.classes) <= 2:
            summands = 1.0, target.values - self.centre
        for place, summand in zip((records.WEIGHT, records.AMOUNT), summands, strict=True):
            row_stats[:, place] = summand if weights is None else summand * weights
        return row_stats

    def _shared_settings(self, count: int) -> Array:
        problem, settings, randomness = self.growth.problem, self.growth.settings, self.randomness
        classes, criterion = len(problem.classes), self.growth.criterion.definition
        whole_logs = criterion.measure == "entropy" and self.growth.weights is None
        by_ratio, min_leaf = criterion.by_ratio, settings.min_leaf or 1
        target, unit = self.growth.target, 1.0
        numbers = (
            target.events / target.values if isinstance(target, ScaledTimes) else target.values
        )
        if (scale := self.growth.scale) and self.growth.weights is not None:
            # Under deviance the search measures a node in cases, so it needs the weight of one.
            unit = self.growth.weights[scale.rows].sum() / problem.cases(scale.rows)
        values = {
            "criterion": criteria.MEASURES[criterion.measure],
            "by_ratio": by_ratio,
            "guards": settings.guards and by_ratio,
            "classes": classes,
            "n_outputs": self.n_outputs,
            "class_bits": (self.n_outputs - 1).bit_length(),
            "bins": settings.bins,
            "exact_levels": 5 if randomness else 12 if classes <= 10 else 8,
            "min_leaf": min_leaf,
            "min_split": max(settings.min_split, 2 * min_leaf),
            "min_gain": settings.min_gain * unit,
            "chance_charge": self.growth.chance_charge * unit,
            "square_factor": 2 if classes == 2 else 1,
            "columns": address_of(self.columns),
            "table_columns": address_of(table_layout(problem.table)[0]),
            "rows": address_of(self.entries),
            **self._row_stats(),
            "target": 0 if classes else self._hold(numbers),
            "xlogx": self._hold(_xlogx_table(count.bit_length()) if whole_logs else None),
            "sides": address_of(self.sides) if self.list_count else 0,
            "branches": self._hold(np.empty(problem.table.row_count, np.int32)),
            "next_task": address_of(self._next_task),
        }
        if randomness is not None:
            values["max_features"] = randomness.columns_per_split
            values["random_cuts"] = randomness.random_cuts
        return np.array([tuple(values.get(name, 0) for name in SPLITTER.names or ())], SPLITTER)

    def _with_buffers(self, shared: Array) -> Array:
        splitter = shared.copy()
        rows = max(len(self.entries), self.randomness.most_unseen if self.randomness else 0)
        levels = int(self.columns["levels"].max(initial=0)) + 1
        table = (levels << int(shared["class_bits"][0])) + 64
        cells = min(table, rows) + 4
        totals = self._padded_size
        # The count table of `count_rows`, with a byte for each cell that marks it as in use.
        zeroed = {"table": max(3 * table, 8 * min(levels, 256)), "marks": table // 8 + 1}
        sizes = {
            # Its occupied cells, the same reordered, and each level's first cell and sort key.
            **dict.fromkeys(("cells", "arranged", "runs", "order"), cells),
            **dict.fromkeys(("left", "right", "direction"), totals),
            "stats_by_cell": 3 * cells,
            "level_totals": totals * int(shared["exact_levels"][0]),
            # Where each branch ends.
            "bounds": self.most_branches + 1,
            "buffer": rows + SPARE_WORDS,
            # The branch that each row takes, as int32.
            "taken": rows // 2 + 1,
            "side_by_code": 32,
            # Where `fill_lists` has got to in each root.
            "cursors": len(self.root_stops),
        }
        for make, buffers in ((np.zeros, zeroed), (np.empty, sizes)):
            for name, size in buffers.items():
                splitter[name] = self._hold(make(size + _PADDING))
        splitter["column_order"] = self._hold(np.arange(len(self.columns)))
        return splitter
