"""What a computed column or a rule would give, before it is added."""

from typing import NamedTuple

import numpy as np

from engine.data.core.formatting import counted, percent, rounded_number, value_text
from engine.data.core.naming import shortened
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.data.formulas.columns import computed, in_order

_ROWS, _COLUMNS, _LEVELS = 50, 5, 4


class Preview(NamedTuple):
    summary: str
    # For some rows: the result, and then the columns that it is made from.
    cells: list[tuple[str, list[str]]]


def preview(spec: ColumnSpec, table: Table) -> Preview:
    """Raises FormulaError if the column cannot be made."""
    assert spec.formula is not None
    in_order([*(each for each in table.specs if each.name != spec.name), spec])
    result = computed(spec, table)
    # A rare outcome, such as a missing value, is what most needs a look.
    kinds = result.values[:100_000] if result.kind.has_levels else result.missing()
    firsts = np.sort(np.unique(kinds, return_index=True)[1])[: _LEVELS * 2]
    rows = list(dict.fromkeys([*firsts.tolist(), *range(min(_ROWS, table.row_count))]))
    shown = [result, *(table[name] for name in spec.formula.columns()[:_COLUMNS])]
    cells = [(each.name, [_cell(each, row) for row in rows]) for each in shown]
    return Preview(_summary(result), [("Row", [f"{row + 1:,}" for row in rows]), *cells])


def _cell(column: Column, row: int) -> str:
    value = column.values[row]
    rounds = column.spec.formula and column.kind is Kind.CONTINUOUS and value == value
    return rounded_number(value, 6) if rounds else value_text(column.spec, value) or "missing"


def _summary(column: Column) -> str:
    values, total = column.present(), len(column.values)
    if column.spec.is_scope:
        kept = int(np.count_nonzero(values))
        out = f"{counted(total - kept, 'row')} ({percent(1 - kept / total)})"
        return f"{counted(kept, 'row')} in scope; {out} left out."
    if not len(values):
        return "Missing in every row."
    if column.kind.has_levels:
        counts = np.bincount(values, minlength=len(column.levels))
        pairs = zip(column.levels[:_LEVELS], counts, strict=False)
        text = ", ".join(f"{shortened(level, 24)}: {count:,}" for level, count in pairs)
        text += f", and {len(counts) - _LEVELS:,} more levels" * (len(counts) > _LEVELS)
    elif column.kind is Kind.DATE:
        text = " to ".join(value_text(column.spec, end) for end in (values.min(), values.max()))
    else:
        ends = values.min(), values.max()
        text = "From " + " to ".join(rounded_number(end, among=ends) for end in ends)
    gaps = total - len(values)
    return f"{text}; missing in {counted(gaps, 'row')}." if gaps else f"{text}."
