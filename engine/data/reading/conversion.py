"""Changing a column's kind or missing codes, from the table alone."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from engine.data.core.formatting import counted, exact_number, value_text
from engine.data.core.naming import listed, quoted
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.errors import UserError
from engine.progress import Progress

# The parsers are imported on use: they load Arrow, which the window does not need to start.

MAX_LEVELS_FROM_NUMBERS = 1_000_000


def with_kind(table: Table, name: str, kind: Kind, order: Sequence[str] = ()) -> Table:
    """`order` lists levels from lowest to highest. Values that are lost get a note."""
    column, notes = converted(table[name], kind, order)
    return _with_column(table, column, notes)


def with_missing_codes(table: Table, name: str, codes: Sequence[str]) -> Table:
    """Count more values, such as -200, as missing, here and in files to be scored."""
    column, notes = without_codes(table[name], codes)
    return _with_column(table, column, notes)


def _with_column(table: Table, column: Column, notes: list[str]) -> Table:
    columns = tuple(column if old.name == column.name else old for old in table.columns)
    return Table(columns, (*table.notes, *notes))


def converted(column: Column, kind: Kind, order: Sequence[str] = ()) -> tuple[Column, list[str]]:
    """The column in another kind, and notes on the cells that could not follow."""
    if kind.has_levels:
        column = column if column.kind.has_levels else _as_levels(column)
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
    distinct = np.unique(column.values[present])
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
    return Column(ColumnSpec(column.name, Kind.NOMINAL, levels, text=text), codes)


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
    from engine.data.core.options import GUESS_ALL
    from engine.data.reading import interpreting
    from engine.data.reading.collecting import Cells
    from engine.data.reading.date_text import day_first_in, has_time
    from engine.data.reading.texts import texts_of

    name, text = column.name, column.spec.text
    codes = np.where(column.values < 0, len(column.levels), column.values)
    cells = Cells(codes, texts_of([*column.levels, ""]))
    # Value labels hide the numbers that the file holds.
    numbered = {label: code for code, label in text.spellings if code.lstrip("-").isdecimal()}
    if kind is Kind.CONTINUOUS and numbered:
        cells = Cells(codes, texts_of([*(numbered.get(each, each) for each in column.levels), ""]))
    dates = interpreting.read_dates(cells, Progress()) if kind is Kind.DATE else None
    if dates is not None and not np.isnan([*dates.values.values()]).all():
        day_first = day_first_in(text.date_format) if dates.proven is None else dates.proven
        if day_first is None and dates.is_open:
            raise interpreting.date_question(name, dates, GUESS_ALL)
        values = dates.values[day_first is not False]
        form = text.date_format or interpreting.format_of(dates, day_first is not False)
        text = replace(
            text, date_format=form, spellings=(), missing=(*text.missing, *dates.markers)
        )
        notes = dates.stray_note(name, "date", _place)
        return Column(ColumnSpec(name, kind, (), has_time(values), text), values[codes]), notes
    numbers = interpreting.read_numbers(cells, Progress())
    # Levels made from numbers have a decimal point, whatever their file had.
    made = any(old.replace(",", ".") == new for old, new in text.spellings)
    values = numbers.values["." if made else numbers.proven or text.decimal]
    if column.levels and np.isnan(values).all():
        noun = "dates" if kind is Kind.DATE else "numbers"
        raise UserError(f"“{name}” cannot be {kind.value}: none of its values are {noun}.")
    notes = numbers.stray_note(name, "number", _place)
    notes += [f"“{marker}” counts as missing in “{name}”." for marker in numbers.markers]
    text = replace(text, date_format="", spellings=(), missing=(*text.missing, *numbers.markers))
    result = Column(ColumnSpec(name, Kind.CONTINUOUS, text=text), values[codes])
    result, more_notes = converted(result, kind)
    return result, notes + more_notes


def _place(row: int) -> str:
    return f"row {row + 1:,}"


def _numbers_as_dates(column: Column) -> tuple[Column, list[str]]:
    from engine.data.reading.date_text import dates_from_numbers, has_time, number_form

    form = "%Y" if column.missing().all() else number_form(column.values)
    seconds = dates_from_numbers(column.values, form) if form else None
    if seconds is None or (np.isnan(seconds) & ~column.missing()).any():
        raise UserError(
            f"“{column.name}” cannot be a date: its numbers are not all years, dates like "
            "20250403, spreadsheet days or seconds since 1970."
        )
    text = replace(column.spec.text, date_format=form)
    return Column(ColumnSpec(column.name, Kind.DATE, (), has_time(seconds), text), seconds), []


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
    from engine.data.reading.number_text import parse_number

    if spec.kind is Kind.DATE:
        return [
            parse_date(code, day_first_in(spec.text.date_format) is not False) for code in codes
        ]
    return [parse_number(code, "." if "." in code else spec.text.decimal) for code in codes]
