"""One pass over all the rows of a sampled project's source, with each row dealt to its part."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol, TypeAlias
from zlib import crc32

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.dealing import Dealing
from engine.data.core.naming import quoted
from engine.data.core.partition import Part, Partition
from engine.data.core.pieces import in_pieces
from engine.data.core.problem import Problem
from engine.data.core.roles import Roles
from engine.data.reading.collecting import Cells
from engine.data.reading.scanning import Batch, Fragment, Scan
from engine.errors import UserError
from engine.progress import Progress
from engine.project.all_rows import dealt_columns
from engine.project.project import Project
from engine.streaming.holdout import HoldoutRule
from engine.threads import parallel_map, thread_count


class DealtBatch(NamedTuple):
    first_row: int
    # Its table has the project's columns. Those that the pass does not need are all missing.
    problem: Problem
    partition: Partition
    fold_draws: Callable[[bool], Floats]

    @property
    def training(self) -> Ints:
        return self.partition.training

    @property
    def test(self) -> Ints:
        return self.partition.test

    def rows(self, part: Part) -> Ints:
        return self.partition.rows(part)


@dataclass(frozen=True, eq=False)
class Pass:
    """Can be pickled, and its fragments read on any thread or machine that sees the source."""

    scan: Scan
    roles: Roles
    dealing: Dealing
    rule: HoldoutRule
    total_rows: int

    @staticmethod
    def of(project: Project, columns: Iterable[int]) -> Pass:
        """Reads these columns, and those that deal and weigh the rows."""
        sampled, problem = project.sampled, project.problem.own
        if sampled is None:
            raise UserError("All of the rows are in memory already.")
        problem.check()
        needed = {*columns, *dealt_columns(problem)}
        scan = Scan.of(sampled, problem.table.specs, needed, project.read_options)
        rule = HoldoutRule.of(problem, project.partition, sampled.rows)
        return Pass(scan, problem.roles, problem.dealing, rule, sampled.total_rows)

    @property
    def fragments(self) -> tuple[Fragment, ...]:
        return self.scan.fragments

    def batches(self, fragment: Fragment, progress: Progress | None = None) -> Iterator[DealtBatch]:
        for batch in self.scan.batches(fragment, progress or Progress()):
            self._check_classes(batch)
            problem = Problem(batch.table, self.roles, self.dealing)
            rows = problem, batch.first_row, self._group_texts(batch)
            dealt = in_pieces(problem, self.rule.partition(*rows))
            yield DealtBatch(batch.first_row, *dealt, partial(self.rule.fold_draws, *rows))

    def _check_classes(self, batch: Batch) -> None:
        if self.roles.target in batch.unseen_rows:
            rows, scope = batch.unseen_rows[self.roles.target], batch.table.in_scope
            if len(found := np.flatnonzero(rows if scope is None else rows & scope)):
                raise UserError(
                    f"Row {batch.first_row + found[0] + 1:,} of the source has a class of"
                    f" {quoted(self.roles.target)} that the sample lacks. In the window, Count on"
                    " all rows adds the classes of a computed target, and Read again any other."
                )

    def _group_texts(self, batch: Batch) -> Array | None:
        """A hash of each row's group where that is no level of the sample, and otherwise 0."""
        if (name := self.dealing.group) is None or name not in batch.unseen_rows:
            return None
        if name in batch.computed:
            texts, codes = batch.computed[name].levels, batch.computed[name].values
        elif isinstance(cells := batch.cells[batch.table[name].spec.as_read.name], Cells):
            texts, codes = cells.texts.to_pylist(), cells.codes
        else:
            texts, codes = cells.values.tolist(), np.arange(len(cells.values))
        # Groups with one hash merely share a part.
        hashes = np.fromiter((crc32(str(each).encode()) + 1 for each in texts), np.uint64)
        return np.where(batch.unseen_rows[name], hashes.take(codes), np.uint64(0))


class Counter(Protocol):
    """What a pass adds up. It can be pickled, and the sums of two sets of batches add up."""

    def start(self) -> list[Array]:
        """Zeros."""

    def add(self, totals: list[Array], batch: DealtBatch) -> None: ...


Runner: TypeAlias = Callable[[Pass, Counter, Progress], list[Array]]


def run_pass(source: Pass, counter: Counter, progress: Progress) -> list[Array]:
    """The counter's sums over all the rows, on this machine's threads."""
    threads = max(min(thread_count(), len(source.fragments)), 1)
    done, failed = [0] * threads, threading.Event()

    def count(thread: int) -> list[Array]:
        totals = counter.start()
        try:
            # A fixed share for each thread, so that fractions always add up in the same order.
            for fragment in source.fragments[thread::threads]:
                for batch in source.batches(fragment, progress):
                    if failed.is_set():
                        return totals
                    counter.add(totals, batch)
                    done[thread] += batch.problem.own.table.row_count
                    progress.report(min(sum(done) / source.total_rows, 1.0))
        except BaseException:
            failed.set()
            raise
        return totals

    progress.report(0)
    totals, *others = parallel_map(count, range(threads))
    for other in others:
        for total, more in zip(totals, other, strict=True):
            total += more
    return totals
