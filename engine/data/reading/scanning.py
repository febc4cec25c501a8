"""Reading all rows of a sample's source, a batch at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from engine.arrays import Mask
from engine.data.core.memory import fits
from engine.data.core.options import ReadOptions
from engine.data.core.sampled import Sampled, SourceFile
from engine.data.core.table import Column, ColumnSpec, Table
from engine.data.reading.collecting import Cells, Numbers, batches_of
from engine.data.reading.conventions import Conventions
from engine.data.reading.formats.folders import member_options, naming_member, open_member
from engine.data.reading.formats.opening import is_parquet, plain_errors
from engine.data.reading.formats.parquet import row_group_sizes
from engine.data.reading.matcher import Matcher
from engine.data.reading.replaying import file_specs, replayed_on
from engine.errors import UserError
from engine.progress import Progress

# Enough to outweigh opening the file, and few enough to share out evenly.
_FRAGMENT_ROWS = 500_000


class Batch(NamedTuple):
    # The number in the source of the table's first row.
    first_row: int
    # Has exactly the scan's specs. Columns that were not needed are all missing.
    table: Table
    # The needed columns as they were read, by their names in the file. Only these tell
    # apart the levels that the sample lacks.
    cells: Mapping[str, Numbers | Cells]
    # As in a Matched.
    unseen_rows: Mapping[str, Mask]
    computed: Mapping[str, Column]


class Fragment(msgspec.Struct, frozen=True):
    """Consecutive rows that can be read without the others: a text file, or some row groups."""

    file: str
    first_row: int
    rows: int
    row_groups: tuple[int, ...] | None = None


class Scan(msgspec.Struct, frozen=True):
    """Can be pickled, and its fragments read on any thread or machine that sees the source."""

    path: str
    options: ReadOptions
    specs: tuple[ColumnSpec, ...]
    needed: tuple[int, ...]
    fragments: tuple[Fragment, ...]
    partial_levels: frozenset[str] = frozenset()

    @staticmethod
    def of(
        sampled: Sampled, specs: Sequence[ColumnSpec], needed: Collection[int], options: ReadOptions
    ) -> Scan:
        """Raises UserError if the source has moved or changed. The rule for rows is added."""
        sampled.check()
        path, wanted = Path(sampled.path), {*needed}
        wanted.update(at for at, spec in enumerate(specs) if spec.is_scope)
        with plain_errors(path):
            options = member_options(path, sampled.files, options) if path.is_dir() else options
            fragments = tuple(_fragments(path, sampled.files))
        needed = tuple(sorted(wanted))
        return Scan(sampled.path, options, tuple(specs), needed, fragments, sampled.partial_levels)

    def batches(self, fragment: Fragment, progress: Progress) -> Iterator[Batch]:
        """`progress` is only asked whether to stop."""
        progress, path = progress.silent(), Path(self.path)
        row, end = fragment.first_row, fragment.first_row + fragment.rows
        own, needed = file_specs(self.specs, self.needed)
        names = {at: own[at].name for at in needed}
        conventions = Conventions.recorded_in([own[at] for at in needed], self.partial_levels)
        with plain_errors(path), naming_member(fragment.file):
            source = open_member(
                path,
                fragment.file,
                self.options,
                progress,
                False,
                {*names.values()},
                fragment.row_groups,
            )
            matcher = Matcher(source, self.options, progress, conventions=conventions)
            for block in batches_of(source):
                progress.check()
                rows = len(block.columns[0])
                if row + rows > end:
                    break
                found = matcher.collected(own, names, block, unused_texts=True)
                cells = {names[at]: each for at, each in found.items()}
                matched = replayed_on(matcher.matched(own, found, rows, ()), self.specs, cells)
                yield Batch(row, matched.table, cells, matched.unseen_rows, matched.computed)
                row += rows
            if row != end:
                raise UserError("It has changed since the sample was drawn.")


def _fragments(path: Path, files: Sequence[SourceFile]) -> Iterator[Fragment]:
    row = 0
    # Under a tiny budget even a small file is shared out, so that tests of small ones mean more.
    enough = _FRAGMENT_ROWS if fits(2**24) else 1
    for file in files:
        if file.rows and is_parquet(path / file.name):
            sizes, groups = np.array(row_group_sizes(path / file.name)), []
            for at in range(len(sizes)):
                groups.append(at)
                if (rows := int(sizes[groups].sum())) >= enough or at == len(sizes) - 1:
                    yield Fragment(file.name, row, rows, tuple(groups))
                    row, groups = row + rows, []
        elif file.rows:
            yield Fragment(file.name, row, file.rows)
            row += file.rows
