"""Rows of cells as written, and what the rows of a table look like."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, zip_longest

from engine.data.core.naming import quoted
from engine.data.reading.clock_text import is_clock
from engine.data.reading.date_text import is_day
from engine.data.reading.markers import is_marker
from engine.data.reading.number_text import is_number

Row = Sequence[str]

_COLUMNS_JUDGED = 60
NOTE_START = re.compile(
    r"[*#©†¹²³`]|\(?\d\)\s|\(\d+ \w+|\d+ (rows|records)"
    r"|(source|notes?|fonte|not[ae]s?|quelle|stand|end of|generated|exported)\b",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def is_value(cell: str) -> bool:
    return len(cell) < 50 and (is_number(cell) or is_day(cell) or (":" in cell and is_clock(cell)))


def is_word(cell: str) -> bool:
    return bool(cell) and not is_value(cell) and not is_marker(cell)


def filled(row: Row) -> list[str]:
    return list(filter(str.strip, row))


def cell_at(row: Row, column: int) -> str:
    return row[column].strip() if column < len(row) else ""


class Body:
    """What the rows below a possible header look like."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = [row for row in rows if any(map(str.strip, row))]
        width = min(max(map(len, self.rows), default=0), _COLUMNS_JUDGED)
        columns = zip_longest(*(row[:width] for row in self.rows), fillvalue="")
        self.cells = [Counter(map(str.strip, column)) for column in columns]
        self.numeric, self.repeating = [], []
        for column, cells in enumerate(self.cells):
            values = sum(count for cell, count in cells.items() if is_value(cell))
            words = sum(count for cell, count in cells.items() if is_word(cell))
            if values > 2 * words:
                self.numeric.append(column)
            elif words and 2 * len(cells) <= len(self.rows):
                self.repeating.append(column)

    def known(self, row: Row) -> list[bool]:
        """For each column of categories, whether the row's cell is one of them."""
        copies = sum(list(other) == list(row) for other in self.rows)
        return [
            self.cells[at][cell_at(row, at)] > copies for at in self.repeating if cell_at(row, at)
        ]

    def is_named_by(self, row: Row) -> bool:
        """Words over the numbers, and none of the categories."""
        cells = [cell for column in self.numeric if (cell := cell_at(row, column))]
        words = sum(map(is_word, cells))
        return words > 0 and words >= 0.8 * len(cells) and not any(self.known(row))

    def has_row_like(self, row: Row) -> bool:
        cells = [cell_at(row, column) for column in self.numeric]
        known = self.known(row)
        if not any(map(is_value, cells)):
            return len(known) > 1 and all(known) and not any(map(is_word, cells))
        if any(map(is_word, cells)) or self.are_labels(cells):
            return False
        measured = any(is_value(cell) and not cell.isdigit() for cell in cells)
        dated = len(cells) > 1 and all(map(is_day, cells))
        return any(known) or (not dated and (measured or not known))

    def are_labels(self, cells: list[str]) -> bool:
        """Years or running numbers as column names."""
        if not all(cell.isdecimal() and len(cell) < 9 for cell in cells if cell):
            return False
        numbers = [int(cell) for cell in cells if cell]
        steps = {after - before for before, after in pairwise(numbers)}
        if all(1900 <= number <= 2100 for number in numbers):
            below = [cell_at(row, at) for row in self.rows[:5] for at in self.numeric]
            return not all(re.fullmatch(r"(19|20)\d\d|", cell) for cell in below)
        return len(numbers) > 2 and steps == {1} and numbers[0] <= 1


def shown(row: Row) -> str:
    return quoted(" ".join(filled(row)))
