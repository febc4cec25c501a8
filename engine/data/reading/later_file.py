"""Reading a later file of the same data, to take the place of a table or to extend it."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from engine.arrays import Mask
from engine.data.core.naming import quoted
from engine.data.core.options import GUESS_ALL, AmbiguousFile, ReadOptions
from engine.data.core.table import Column, Kind, Table
from engine.data.reading.conversion import converted
from engine.data.reading.formats.source import table_source
from engine.data.reading.levels import are_plain_numbers
from engine.data.reading.matching import Matched, loose_name, read_like
from engine.data.reading.read import typed_table
from engine.data.reading.scales import scale_order
from engine.data.reading.texts import as_arrow
from engine.errors import UserError
from engine.progress import Progress


def read_later(
    path: Path,
    earlier: Table,
    required: Collection[str],
    used: Collection[str],
    options: ReadOptions,
    progress: Progress,
) -> Table:
    """The columns of `earlier` that the file has, read as they were then, and then its others.

    New levels come after the known ones, or at their place on a scale. A `required` column must be
    there, and a `used` one that is there must be readable.
    """

    def read(names: Collection[str]) -> Matched:
        needed = [earlier.position(name) for name in names]
        return read_like(path, earlier.specs, needed, options, progress, earlier, widen=True)

    try:
        matched = read({*required, *used})
    except AmbiguousFile:
        raise
    except UserError:
        matched = read({*required, *used}.difference(read(required).absent))
    raw, columns = matched.raw, []
    # A column that had no values had no kind either.
    empty = {x.name for x in earlier.columns if x.missing().all()}.difference(required, used)
    others = {name for name in raw.column_names if name not in earlier or name in empty}
    by_loose_name = {loose_name(name): name for name in others}
    for column in matched.table.columns:
        if column.name in matched.absent or column.name in others:
            continue
        exact = column.name in raw.column_names
        written = column.name if exact else by_loose_name.get(loose_name(column.name), "")
        others.discard(written)
        if written and (unseen := matched.unseen_rows.get(column.name)) is not None:
            column = _with_new_levels(column, raw[written], unseen, options, progress)
        columns.append(column)
    if added := [name for name in raw.column_names if name in others]:
        source = table_source(added, [raw[name].combine_chunks() for name in added])
        # An open question about a column that nothing uses is not worth stopping for.
        settled = replace(
            options.only_for(added),
            decimal=options.decimal or ".",
            day_first=options.day_first is not False,
        )
        columns += typed_table(source, settled, progress).columns
    places = {spec.name: at for at, spec in enumerate(earlier.specs)}
    columns.sort(key=lambda column: places.get(column.name, len(places)))
    afresh = tuple(map(quoted, added))
    notes = (x for x in matched.notes if "level unseen in training" not in x)
    return Table(tuple(columns), tuple(x for x in notes if not x.startswith(afresh)))


def _with_new_levels(
    column: Column, cells: Any, unseen: Mask, options: ReadOptions, progress: Progress
) -> Column:
    own = cells.take(as_arrow(np.flatnonzero(unseen))).combine_chunks()
    as_levels = replace(
        GUESS_ALL,
        kinds={"new": Kind.NOMINAL},
        keep_spellings=options.keep_spellings,
        keep_markers=options.keep_markers,
    )
    new = typed_table(table_source(["new"], [own]), as_levels, progress)["new"]
    levels = tuple(dict.fromkeys((*column.levels, *new.levels)))
    position = {level: at for at, level in enumerate(levels)}
    values = column.values.copy()
    values[unseen] = np.array([*map(position.get, new.levels), -1], np.int32)[new.values]
    extended = Column(replace(column.spec, levels=levels), values)
    if column.kind is not Kind.ORDINAL:
        return extended
    in_order = [levels[at] for at in scale_order(levels) or ()]
    in_order = sorted(levels, key=float) if are_plain_numbers(levels) else in_order
    known = tuple(level for level in in_order if position[level] < len(column.levels))
    return converted(extended, Kind.ORDINAL, in_order)[0] if known == column.levels else extended
