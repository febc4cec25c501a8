"""Repeating the preparation steps on a later file, once its own columns are matched."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import replace

from engine.arrays import Mask
from engine.data.core.formatting import counted
from engine.data.core.naming import listed, quoted
from engine.data.core.table import Column, ColumnSpec, Table
from engine.data.formulas.columns import completed, file_columns
from engine.data.reading.collecting import Cells, Numbers
from engine.data.reading.texts import as_arrow, strings_of


@dataclass(frozen=True)
class Matched:
    # Has exactly the given specs. An unseen level is -1, like a missing value.
    table: Table
    # A pyarrow.Table of every input row and column; from a text file, the text as written.
    raw: Any
    # By column name, for the columns that have any. Unseen levels are not counted as missing.
    missing: dict[str, int]
    absent: tuple[str, ...]
    # By column name, for the columns that have any: the rows with an unseen level.
    unseen_rows: dict[str, Mask]
    # The table holds only a random sample of the file's rows.
    is_sample: bool = False
    # The computed columns, by name, with their unseen levels too.
    computed: Mapping[str, Column] = field(default_factory=dict)

    @property
    def unseen(self) -> dict[str, int]:
        return {name: int(np.count_nonzero(rows)) for name, rows in self.unseen_rows.items()}

    @property
    def notes(self) -> tuple[str, ...]:
        return self.table.notes


def file_specs(
    specs: Sequence[ColumnSpec], needed: Collection[int]
) -> tuple[list[ColumnSpec], list[int]]:
    """The columns as files have them, and the positions among those that `needed` comes to."""
    own, wanted = (
        [at for at, x in enumerate(specs) if not x.formula],
        {*file_columns(specs, needed)},
    )
    return [specs[at].as_read for at in own], [
        place for place, at in enumerate(own) if at in wanted
    ]


def replayed_on(
    matched: Matched, specs: Sequence[ColumnSpec], cells: Mapping[str, Numbers | Cells]
) -> Matched:
    """`matched` has the `file_specs`, and `cells` are what it was read from."""
    names = {spec.file_name or spec.name: spec.name for spec in specs if spec.formula is None}
    columns = {
        spec.name: Column(spec, matched.table[spec.file_name or spec.name].values)
        for spec in specs
        if spec.formula is None
    }
    used = {name for spec in specs if spec.formula for name in spec.formula.columns()}
    read = {
        name: _with_new_levels(columns[name], cells[own], matched.unseen_rows.get(own))
        for own, name in names.items()
        if name in used and own in cells
    }
    made, computed = completed(specs, read, matched.table.row_count)
    unseen_rows = {
        name: new
        for name, column in made.items()
        if column.kind.has_levels and (new := column.missing() & ~computed[name].missing()).any()
    }
    columns |= made
    missing = {names[name]: count for name, count in matched.missing.items()}
    absent = [names[name] for name in matched.absent]
    for spec in specs:
        if spec.formula and spec.name not in made:
            blank = np.int32(-1) if spec.kind.has_levels else np.nan
            columns[spec.name] = Column(spec, np.full(matched.table.row_count, blank))
            absent.append(spec.name)
        elif spec.formula:
            count = int(made[spec.name].missing().sum() - np.sum(unseen_rows.get(spec.name, 0)))
            missing |= {spec.name: count} if count else {}
    unseen_rows |= {names[name]: rows for name, rows in matched.unseen_rows.items()}
    table = Table(tuple(columns[spec.name] for spec in specs))
    return Matched(table, matched.raw, missing, tuple(absent), unseen_rows, computed=computed)


def formula_notes(
    specs: Sequence[ColumnSpec],
    needed: Collection[int],
    missing: Mapping[str, int],
    unseen: Mapping[str, int],
    absent: Collection[str],
) -> list[str]:
    notes = []
    for at, spec in enumerate(specs):
        count = missing.get(spec.name, 0) + unseen.get(spec.name, 0)
        if spec.formula and at in needed and count:
            what = "no value, or a level unseen in training" if spec.name in unseen else "no value"
            notes.append(f"{quoted(spec.name)}: its formula gives {counted(count, 'row')} {what}.")
        if spec.is_scope and spec.name in absent:
            sources = (specs[each] for each in file_columns(specs, [at]))
            lacking = listed([quoted(x.as_read.name) for x in sources if x.name in absent])
            notes.append(
                f"The rule for the rows in scope is not applied: the file lacks {lacking}."
            )
    return notes


def _with_new_levels(column: Column, cells: Numbers | Cells, unseen: Mask | None) -> Column:
    if unseen is None or not isinstance(cells, Cells):
        return column
    distinct, codes = np.unique(cells.codes[unseen], return_inverse=True)
    values, spec = column.values.copy(), column.spec.labelled({})
    values[unseen] = len(spec.levels) + codes
    texts = strings_of(cells.texts.take(as_arrow(distinct)))
    return Column(replace(spec, levels=(*spec.levels, *texts)), values)
