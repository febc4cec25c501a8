"""Changing a column's kind or missing codes, from the table alone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from engine.data.core.formatting import counted, exact_number, value_text
from engine.data.core.naming import listed, quoted
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.data.reading.scales import scale_order
from engine.errors import UserError
from engine.progress import Progress

if TYPE_CHECKING:
    from engine.data.reading.collecting import Cells

# The parsers are imported on use: they load Arrow, which the window does not need to start.

MAX_LEVELS_FROM_NUMBERS = 1_000_000


def with_kind(table: Table, name: str, kind: Kind, order: Sequence[str] = ()) -> Table:
    """`order` lists levels from lowest to highest. Values that are lost get a note."""
    old = table[name]
    column, notes = converted(_as_read(old), kind, own_levels(old.spec, order))
    return _with_column(table, old.spec, column, notes)


def with_missing_codes(table: Table, name: str, codes: Sequence[str]) -> Table:
    """Count more values, such as -200, as missing, here and in files to be scored."""
    old = table[name]
    column, notes = without_codes(_as_read(old), own_levels(old.spec, codes))
    return _with_column(table, old.spec, column, notes)


def _as_read(column: Column) -> Column:
    return Column(column.spec.labelled({}), column.values) if column.spec.labels else column


def own_levels(spec: ColumnSpec, texts: Sequence[str]) -> list[str]:
    """Labels as the levels that files have. Other texts stay."""
    own = {label: level for level, label in spec.labels}
    return [own.get(text, text) for text in texts]


def _with_column(table: Table, old: ColumnSpec, column: Column, notes: list[str]) -> Table:
    if old.labels:
        column = Column(column.spec.labelled(dict(old.labels)), column.values)
    return Table(table.with_column(column).columns, (*table.notes, *notes))


def converted(column: Column, kind: Kind, order: Sequence[str] = ()) -> tuple[Column, list[str]]:
    """The column in another kind, and notes on the cells that could not follow."""
    if kind.has_levels:
        column = column if column.kind.has_levels else _as_levels(column)
        becomes_ordinal = kind is Kind.ORDINAL and column.kind is not kind
        # Labels are in the order of their codes already.
        if (
            becomes_ordinal
            and not order
            and not any(old.isdecimal() for old, _ in column.spec.text.spellings)
        ):
            order = [column.levels[at] for at in scale_order(column.levels) or ()]
        column = _reordered(column, order) if order else column
        return Column(replace(column.spec, kind=kind), column.values), []
    if kind is column.kind:
        return column, []
    if column.kind.has_levels:
        return _from_levels(column, kind)
    if kind is Kind.DATE:
        return _numbers_as_dates(column)
    raise UserError(
        f"“{column.name}” holds dates, which are already split in order, as numbers are."
    )


def _as_levels(column: Column) -> Column:
    present = ~column.missing()
    distinct = np.unique(np.concatenate([column.values[present], column.spec.unsampled]))
    if len(distinct) > MAX_LEVELS_FROM_NUMBERS:
        raise UserError(
            f"“{column.name}” has {len(distinct):,} different values, too many for levels: "
            f"the limit is {MAX_LEVELS_FROM_NUMBERS:,}."
        )
    codes = np.where(present, np.searchsorted(distinct, column.values), -1).astype(np.int32)
    levels = tuple(value_text(column.spec, value) for value in distinct.tolist())
    text = column.spec.text
    if column.kind is Kind.DATE:
        text = replace(text, date_format=text.date_format or "%Y-%m-%d")
    elif text.decimal == ",":
        commas = tuple((level.replace(".", ","), level) for level in levels if "." in level)
        text = replace(text, spellings=commas)
    spec = replace(column.spec, kind=Kind.NOMINAL, levels=levels, has_time=False, text=text)
    return Column(replace(spec, unsampled=()), codes)


def _recoded(column: Column, levels: Sequence[str]) -> Column:
    """The column over these of its levels; the others become missing."""
    position = {level: code for code, level in enumerate(levels)}
    new_code = np.array([*(position.get(level, -1) for level in column.levels), -1], np.int32)
    return Column(replace(column.spec, levels=tuple(levels)), new_code[column.values])


def _reordered(column: Column, order: Sequence[str]) -> Column:
    spellings = dict(column.spec.text.spellings)
    wanted = list(dict.fromkeys(spellings.get(level.strip(), level.strip()) for level in order))
    if left_out := sorted(set(column.levels).difference(wanted)):
        raise UserError(
            f"The order for {quoted(column.name)} leaves out "
            f"{listed([quoted(level) for level in left_out])}."
        )
    return _recoded(column, wanted)


def _from_levels(column: Column, kind: Kind) -> tuple[Column, list[str]]:
    from engine.data.reading import number_columns
    from engine.data.reading.collecting import Cells
    from engine.data.reading.number_text import has_share
    from engine.data.reading.texts import texts_of

    name, text = column.name, column.spec.text
    codes = np.where(column.values < 0, len(column.levels), column.values)
    cells = Cells(codes, texts_of([*column.levels, ""]))
    if kind is Kind.DATE and (dated := _dates_from_levels(column.spec, cells)):
        return dated
    # Value labels hide the numbers that the file holds.
    numbered = {label: code for code, label in text.spellings if code.lstrip("-").isdecimal()}
    if kind is Kind.CONTINUOUS and numbered:
        cells = Cells(codes, texts_of([*(numbered.get(each, each) for each in column.levels), ""]))
        text = replace(text, labels=tuple((label, float(code)) for label, code in numbered.items()))
    scale = number_columns.find_scale(cells, fractions=not text.unrecorded)
    numbers = number_columns.read_numbers(cells, Progress(), scale=scale)
    if np.isnan(numbers.values["."]).all():
        minutes_first = number_columns.are_minutes_first(name, cells)
        numbers = number_columns.read_clocks(cells, Progress(), (), minutes_first)
    if column.levels and np.isnan(numbers.values["."]).all():
        noun = "dates" if kind is Kind.DATE else "numbers"
        raise UserError(f"“{name}” cannot be {kind.value}: none of its values are {noun}.")
    notes = numbers.stray_note(name, "number", _place)
    notes += [f"“{marker}” counts as missing in “{name}”." for marker in numbers.markers]
    # Levels made from numbers have a decimal point, whatever their file had, and keep its format.
    made = not text.is_plain or any(old.replace(",", ".") == new for old, new in text.spellings)
    text = replace(text, date_format="", spellings=(), missing=(*text.missing, *numbers.markers))
    mark = "." if made else numbers.proven or text.decimal
    result = number_columns.number_column(name, numbers, mark, replace(text, unrecorded=False))
    if not made:
        signed = any(map(has_share, result.spec.text.forms))
        fractions = scale.fractions and (
            signed or number_columns.look_like_fractions(result.values)
        )
        text = replace(result.spec.text, fractions=fractions)
    spec = replace(
        column.spec, kind=Kind.CONTINUOUS, levels=(), has_time=result.spec.has_time, text=text
    )
    result, more_notes = converted(Column(spec, result.values), kind)
    return result, notes + more_notes


def _dates_from_levels(spec: ColumnSpec, cells: Cells) -> tuple[Column, list[str]] | None:
    from engine.data.core.options import GUESS_ALL
    from engine.data.reading.date_columns import date_column, read_dates
    from engine.data.reading.date_text import day_first_in
    from engine.data.reading.interpreting import date_question

    dates, text = read_dates(cells, Progress()), spec.text
    if np.isnan([*dates.values.values()]).all():
        return None
    day_first = day_first_in(text.date_format) if dates.proven is None else dates.proven
    if day_first is None and dates.is_open:
        raise date_question(spec.name, dates, GUESS_ALL)
    text = replace(text, spellings=(), missing=(*text.missing, *dates.markers))
    column = date_column(spec.name, dates, day_first is not False, replace(text, unrecorded=False))
    # Levels made from dates keep the format of their file.
    text = text if text.date_format else column.spec.text
    spec = replace(spec, kind=Kind.DATE, levels=(), has_time=column.spec.has_time, text=text)
    return Column(spec, column.values), dates.stray_note(spec.name, "date", _place)


def _place(row: int) -> str:
    return f"row {row + 1:,}"


def _numbers_as_dates(column: Column) -> tuple[Column, list[str]]:
    from engine.data.reading.date_text import dates_from_numbers, has_time, number_form

    form = (
        "%Y" if column.missing().all() else number_form(column.values, column.spec.text.since_1960)
    )
    seconds = dates_from_numbers(column.values, form) if form else None
    if seconds is None or (np.isnan(seconds) & ~column.missing()).any():
        raise UserError(
            f"“{column.name}” cannot be a date: its numbers are not all years, dates like "
            "20250403, spreadsheet days or seconds since 1970."
        )
    text = replace(column.spec.text, date_format=form, patterns=(form,))
    spec = replace(column.spec, kind=Kind.DATE, has_time=has_time(seconds), text=text)
    return Column(replace(spec, unsampled=()), seconds), []


def without_codes(column: Column, codes: Sequence[str]) -> tuple[Column, list[str]]:
    """The column with these codes as missing values, and a note on how many there were."""
    spec = column.spec
    codes = [code.strip() for code in codes if code.strip()]
    if spec.kind.has_levels:
        spellings = dict(spec.text.spellings)
        gone = {spellings.get(code, code) for code in codes}
        kept = tuple(pair for pair in spec.text.spellings if pair[1] not in gone)
        codes += [*sorted(gone), *(old for old, new in spec.text.spellings if new in gone)]
        result = _recoded(column, [level for level in spec.levels if level not in gone])
        spec, values = replace(result.spec, text=replace(spec.text, spellings=kept)), result.values
    else:
        numbers = code_values(spec, codes)
        values = np.where(np.isin(column.values, numbers), np.nan, column.values)
        spec = replace(spec, unsampled=tuple(x for x in spec.unsampled if x not in numbers))
        if spec.kind is Kind.CONTINUOUS:
            codes = [
                exact_number(number) if number == number else code
                for code, number in zip(codes, numbers, strict=True)
            ]
    text = replace(spec.text, missing=tuple(dict.fromkeys((*spec.text.missing, *codes))))
    result = Column(replace(spec, text=text), values)
    count = int(result.missing().sum() - column.missing().sum())
    shown = ", ".join(dict.fromkeys(codes))
    note = f"“{spec.name}”: {counted(count, 'cell')} with the code {shown} set to missing."
    return result, [note] if count else []


def code_values(spec: ColumnSpec, codes: Sequence[str]) -> list[float]:
    """Missing codes of a continuous or date column as stored values; NaN for mere words."""
    from engine.data.reading.date_text import day_first_in, parse_date
    from engine.data.reading.number_columns import typed_number

    if spec.kind is Kind.DATE:
        day_first = day_first_in(spec.text.date_format) is not False
        return [parse_date(code, day_first, spec.text.first_year) for code in codes]
    return [typed_number(spec, code, "." if "." in code else spec.text.decimal) for code in codes]
