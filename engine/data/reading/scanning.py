"""Reading all rows of a sample's source, a batch at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from engine.data.core.options import ReadOptions
from engine.data.core.sampled import Sampled
from engine.data.core.table import ColumnSpec, Table
from engine.data.reading.collecting import Cells, Numbers, collect
from engine.data.reading.formats.opening import open_source, plain_errors
from engine.data.reading.formats.source import table_source
from engine.data.reading.matcher import Matcher
from engine.data.reading.replaying import Matched, file_specs, replayed_on
from engine.progress import Progress


class Batch(NamedTuple):
    # The number in the source of the table's first row.
    first_row: int
    # Has exactly the scan's specs. Columns that were not needed are all missing.
    table: Table
    # The needed columns as they were read, by their names in the file. For one that is among
    # `Sampled.partial_levels`, only these tell apart the levels that the sample lacks.
    cells: Mapping[str, Numbers | Cells]


class Fragment(msgspec.Struct, frozen=True):
    """Consecutive rows of one file, which can be read without the others."""

    file: str
    first_row: int
    rows: int


class Scan(msgspec.Struct, frozen=True):
    """Can be pickled, and its fragments read on any thread or machine that sees the source."""

    path: str
    options: ReadOptions
    specs: tuple[ColumnSpec, ...]
    needed: tuple[int, ...]
    fragments: tuple[Fragment, ...]

    @staticmethod
    def of(
        sampled: Sampled, specs: Sequence[ColumnSpec], needed: Collection[int], options: ReadOptions
    ) -> Scan:
        """Raises UserError if the source has moved or changed. The rule for rows is added."""
        sampled.check()
        wanted = {*needed, *(at for at, spec in enumerate(specs) if spec.is_scope)}
        fragments = (Fragment("", 0, sampled.total_rows),)
        return Scan(sampled.path, options, tuple(specs), tuple(sorted(wanted)), fragments)

    def batches(self, fragment: Fragment, progress: Progress) -> Iterator[Batch]:
        """`progress` is only asked whether to stop."""
        progress, path, row = progress.silent(), Path(self.path), fragment.first_row
        own, needed = file_specs(self.specs, self.needed)
        names = [own[at].name for at in needed]
        as_text = {spec.name for spec in own if spec.kind.has_levels}
        with plain_errors(path):
            source = open_source(path, self.options, progress)
            for block in source.blocks():
                one = table_source(source.names, block.columns)
                cells, rows = collect(one, names, as_text, progress), len(block.columns[0])
                matcher = Matcher(source, self.options, progress)
                table = matcher.table(own, {at: cells[own[at].name] for at in needed}, rows, ())
                matched = Matched(table, None, {}, {}, (), (), matcher.unseen_rows)
                yield Batch(row, replayed_on(matched, self.specs, (), cells).table, cells)
                row += rows
