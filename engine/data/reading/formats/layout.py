"""Where the table is on a page of cells: titles above it, totals and footnotes below."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from statistics import median_high

import numpy as np

from engine.data.core.formatting import counted
from engine.data.core.naming import quoted
from engine.data.reading.date_text import is_date
from engine.data.reading.markers import is_marker
from engine.data.reading.number_text import is_number, parse_numbers
from engine.data.reading.texts import texts_of
from engine.errors import UserError

Row = Sequence[str]

HEAD_ROWS = 200
_COLUMNS_JUDGED = 60
_TOTAL = re.compile(
    r"(grand |overall )?(totals?|total[ei]|totais|sum|summe|soma|somma|gesamt(summe|ergebnis)?"
    r"|insgesamt)( geral| generale?| complessivo)?\s*:?",
    re.IGNORECASE,
)
_NOTE_START = re.compile(
    r"[*#©†¹²³`]|\(?\d\)\s|\(\d+ \w+|\d+ (rows|records)"
    r"|(source|notes?|fonte|not[ae]s?|quelle|stand|end of|generated|exported)\b",
    re.IGNORECASE,
)
_NOTE = re.compile(rf"{_NOTE_START.pattern}|[^:]*[^\d:]:|\S+(\s+\S+){{3}}", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    names: list[str]
    row: int  # counted from 1; 0 if there is none
    body: int  # how many rows stand above the data
    notes: list[str]


@lru_cache(maxsize=4096)
def _is_value(cell: str) -> bool:
    return len(cell) < 50 and (is_number(cell) or is_date(cell))


def _is_word(cell: str) -> bool:
    return bool(cell) and not _is_value(cell) and not is_marker(cell)


def _filled(row: Row) -> list[str]:
    return list(filter(str.strip, row))


def _cell(row: Row, column: int) -> str:
    return row[column].strip() if column < len(row) else ""


class _Body:
    """What the rows below a possible header look like."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = [row for row in rows if any(map(str.strip, row))]
        width = min(max(map(len, self.rows), default=0), _COLUMNS_JUDGED)
        self.cells = [Counter(_cell(row, at) for row in self.rows) for at in range(width)]
        self.numeric, self.repeating = [], []
        for column, cells in enumerate(self.cells):
            values = sum(count for cell, count in cells.items() if _is_value(cell))
            words = sum(count for cell, count in cells.items() if _is_word(cell))
            if values > 2 * words:
                self.numeric.append(column)
            elif words and 2 * len(cells) <= len(self.rows):
                self.repeating.append(column)

    def known(self, row: Row) -> list[bool]:
        """For each column of categories, whether the row's cell is one of them."""
        copies = sum(list(other) == list(row) for other in self.rows)
        return [self.cells[at][_cell(row, at)] > copies for at in self.repeating if _cell(row, at)]

    def is_named_by(self, row: Row) -> bool:
        """Words over the numbers, and none of the categories."""
        cells = [cell for column in self.numeric if (cell := _cell(row, column))]
        words = sum(map(_is_word, cells))
        return words > 0 and words >= 0.8 * len(cells) and not any(self.known(row))

    def has_row_like(self, row: Row) -> bool:
        cells = [_cell(row, column) for column in self.numeric]
        known = self.known(row)
        if not any(map(_is_value, cells)):
            return len(known) > 1 and all(known) and not any(map(_is_word, cells))
        if any(map(_is_word, cells)) or self.are_labels(cells):
            return False
        measured = any(_is_value(cell) and not cell.isdigit() for cell in cells)
        dated = len(cells) > 1 and all(map(is_date, cells))
        return any(known) or (not dated and (measured or not known))

    def are_labels(self, cells: list[str]) -> bool:
        """Years or running numbers as column names."""
        if not all(cell.isdecimal() and len(cell) < 9 for cell in cells if cell):
            return False
        numbers = [int(cell) for cell in cells if cell]
        steps = {after - before for before, after in pairwise(numbers)}
        if all(1900 <= number <= 2100 for number in numbers):
            below = [_cell(row, at) for row in self.rows[:5] for at in self.numeric]
            return not all(re.fullmatch(r"(19|20)\d\d|", cell) for cell in below)
        return len(numbers) > 2 and steps == {1} and numbers[0] <= 1


def find_header(rows: Sequence[Row], chosen: int | None) -> Header:
    """Judge the first rows of a page. Rows of delimited text may differ in length."""
    used = [position for position, row in enumerate(rows) if _filled(row)]
    if not used:
        raise UserError("The file is empty.")
    if chosen is not None and not 0 <= chosen <= len(rows):
        raise UserError(f"The column names cannot be in row {chosen}: there is no such row.")
    if chosen:
        top, named = chosen - 1, True
    elif chosen == 0:
        top, named = used[0], False
    else:
        top = _top_row(rows, used)
        named = not _Body(rows[top + 1 :]).has_row_like(rows[top])
    below = [row for row in rows[top + named :] if _filled(row)]
    width = median_high(map(len, below)) if below else 0
    names = [cell.strip() for cell in rows[top]] if named else [""] * len(rows[top])
    if named and len(names) == width - 1 and all(names) and _has_row_names(below, width):
        names.insert(0, "")
    names += [""] * (width - len(names))
    titles, notes, body = [row for row in rows[:top] if _filled(row)], [], top + named
    if not named:
        notes.append("The first row holds values, not names, so the columns were numbered.")
    elif chosen is None and top and (joined := _joined(rows[top - 1], names)):
        names = joined
        titles.pop()
        notes.append(f"The column names were put together from rows {top} and {top + 1}.")
    if named and chosen is None and _is_units_row(rows, body):
        body += 1
        notes.append(f"Skipped row {body}, a second row of headings: {_shown(rows[body - 1])}.")
    if titles:
        skipped = counted(len(titles), "line")
        notes.insert(0, f"Skipped {skipped} above the table, from {_shown(titles[0])}.")
    return Header(names, top + 1 if named else 0, body, notes)


def _shown(row: Row) -> str:
    return quoted(" ".join(_filled(row)))


def _has_row_names(rows: Sequence[Row], width: int) -> bool:
    """R writes no heading over its row names."""
    firsts = {row[0] for row in rows}
    return len(firsts) == len(rows) and any(_cell(row, width - 1) for row in rows)


def _top_row(rows: Sequence[Row], used: list[int]) -> int:
    """The row of names, or the first row of data if there are none."""
    counts = {position: len(_filled(rows[position])) for position in used}
    wide = [position for position in used if counts[position] > 1]
    if not wide or (len(wide) < 0.2 * len(used) and wide[0] == used[0]):
        return used[0]
    usual = median_high(counts[position] for position in wide)
    length = median_high(len(rows[position]) for position in wide)
    full = [
        position
        for position in wide
        if 2 * counts[position] > usual
        and (len(rows[position]) >= length - 1 or counts[position] >= usual)
    ]
    top = full[0]
    # Of two columns, the first may have no name.
    half_named = top and len(rows[top - 1]) == usual == 2 and _filled(rows[top - 1][1:])
    if half_named and _Body(rows[top + 1 :]).has_row_like(rows[top]):
        return top - 1
    for lower in full[1:12]:
        upper = rows[top]
        adjacent = lower == top + 1
        remark = _is_remark(upper, rows[lower])
        complete = counts[top] >= counts[lower] and len(set(_filled(upper))) == counts[top]
        if adjacent and complete and not remark and not any(map(_is_value, _filled(upper))):
            break
        body = _Body(rows[lower + 1 :])
        if body.numeric:
            as_wide = counts[lower] >= counts[top] or _fills_gaps(upper, rows[lower])
            labels = remark and body.are_labels([_cell(rows[lower], at) for at in body.numeric])
            is_header = as_wide and (labels or body.is_named_by(rows[lower]))
        elif known := body.known(rows[lower]):
            is_header = (remark or not adjacent or len(upper) < length - 1) and not any(known)
        else:
            is_header = remark and bool(body.rows)
        if is_header:
            top = lower
        elif not _is_remark(rows[lower], rows[used[-1]]) and (
            body.has_row_like(rows[lower]) or not body.numeric
        ):
            break
    return top


def _is_remark(row: Row, lower: Row) -> bool:
    """A comment, a "Label:" with its value, or a sentence that happens to hold commas."""
    if row[0].lstrip().startswith(("# ", "//")) or _filled(row)[0].endswith(":"):
        return len(_filled(row)) <= 2 or len(row) != len(lower)
    spaced = [any(cell.startswith(" ") for cell in _filled(each)) for each in (row, lower)]
    return spaced == [True, False] and " " in row[0].strip()


def _fills_gaps(upper: Row, lower: Row) -> bool:
    return any(_cell(lower, at) and not _cell(upper, at) for at in range(1, len(lower)))


def _joined(above: Row, names: list[str]) -> list[str] | None:
    """Names completed from merged cells in the row above, if they need that."""
    if len(_filled(above)) < 2 or len(above) < len(names):
        return None
    repeats = Counter(names)
    joined, group = [], ""
    for position, name in enumerate(names):
        group = _cell(above, position) or group
        if not name:
            joined.append(_cell(above, position))
        else:
            joined.append(f"{group} {name}".strip() if repeats[name] > 1 else name)
    return joined if joined != names else None


def _is_units_row(rows: Sequence[Row], position: int) -> bool:
    if position >= len(rows):
        return False
    row = rows[position]
    if _filled(row) and all(re.fullmatch(r"[-=+:]{3,}", cell.strip()) for cell in _filled(row)):
        return len(_filled(row)) == len(row) > 1
    cells = [cell.strip() for cell in row]
    if not any(cells) or any(map(_is_value, cells)):
        return False
    body = _Body(rows[position + 1 :])
    units = [_cell(row, at) for at in body.numeric]
    if sum(map(_is_word, units)) > 1 and body.is_named_by(row):
        return True
    beside = [cell for at, cell in enumerate(cells[: len(body.cells)]) if at not in body.numeric]
    return (
        bool(beside)
        and set(beside) <= {"", "-"}
        and any(unit == "-" or _is_word(unit) for unit in units)
    )


def find_footer(rows: Sequence[Row], width: int, whole: bool) -> tuple[int, list[str]]:
    """How many of a table's last rows are data, with notes on the rest.

    `whole` says that these are all of its rows, so that a total can be checked.
    """
    end = len(rows)
    while end and not _filled(rows[end - 1]):
        end -= 1
    if width < 2:
        return end, []
    start = end
    spaced = any(cell.startswith(" ") for cell in _filled(rows[0])[1:]) if rows else False
    while start and _may_be_note(rows[start - 1], width, spaced):
        start -= 1
    if not start:
        return end, []
    body, notes = _Body(rows[max(start - 50, 0) : start]), []
    for position in range(start, end):
        if _filled(rows[position]) and _is_note(rows, position, width, body):
            count = counted(sum(1 for row in rows[position:end] if _filled(row)), "line")
            notes.append(f"Skipped {count} below the table, from {_shown(rows[position])}.")
            end = position
            break
    while end and not _filled(rows[end - 1]):
        end -= 1
    if end > 2 and _is_total(rows[:end], whole):
        end -= 1
        notes.insert(0, f"Skipped the last row, {quoted(_filled(rows[end])[0])}: it holds totals.")
    while end and not _filled(rows[end - 1]):
        end -= 1
    return end, notes


def _may_be_note(row: Row, width: int, spaced: bool) -> bool:
    """`spaced` says that the table's own cells start with a space, as a sentence's parts do."""
    cells = _filled(row)
    if len(cells) <= 1:
        return True
    if not spaced and " " in cells[0].strip() and all(cell[0] == " " for cell in cells[1:]):
        return len(row) != width or bool(_NOTE_START.match(cells[0]))
    if not _NOTE.match(cells[0].strip()):
        return False
    if len(row) != width:
        return not any(_is_value(cell.strip()) for cell in cells[2:])
    return len(cells) == 2 and (
        cells[0].strip().endswith(":") or (width > 4 and bool(_NOTE_START.match(cells[0])))
    )


def _is_note(rows: Sequence[Row], position: int, width: int, body: _Body) -> bool:
    row = rows[position]
    column = next(at for at, cell in enumerate(row) if cell.strip())
    text = row[column].strip()
    if not _is_word(text) or (column < len(body.cells) and body.cells[column][text]):
        return False
    if column in body.numeric and (column == 0 or " " in text):
        return True
    if not _filled(rows[position - 1]) or _TOTAL.fullmatch(text):
        return True
    others = [_cell(other, column) for other in body.rows]
    if len(row) < width:
        return bool(_NOTE.match(text))
    # A row of full length is data unless it clearly differs from the cells above it.
    if _NOTE_START.match(text) or ": " in text or text.endswith(":"):
        alike = sum(":" in other if ":" in text else other[:1] == text[0] for other in others)
        return 4 * alike <= len(others)
    return len(text) > max(30, *map(len, others)) and text.count(" ") > 3


def _is_total(rows: Sequence[Row], whole: bool) -> bool:
    *above, last = rows
    label = _filled(last)[0].strip()
    if not _TOTAL.fullmatch(label) or not any(_is_value(cell.strip()) for cell in last):
        return False
    column = [cell.strip() for cell in last].index(label)
    if any(_cell(row, column) == label for row in above):
        return False
    body = _Body(above[-50:])
    if not whole or column in body.numeric or not _filled(above[-1]):
        return True
    if any(not _cell(last, at) and not body.cells[at][""] for at in range(len(body.cells))):
        return True
    for at in body.numeric:
        cells = texts_of(_cell(row, at) for row in rows)
        for mark in ".,":
            values = parse_numbers(cells, mark)
            if values[-1] and np.isclose(np.nansum(values[:-1]), values[-1], rtol=5e-3):
                return True
    return False
