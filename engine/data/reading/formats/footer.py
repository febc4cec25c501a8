"""Totals, summaries and footnotes below a table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.core.formatting import counted, exact_number
from engine.data.core.naming import quoted
from engine.data.reading.formats.page import (
    NOTE_START,
    Body,
    Row,
    cell_at,
    filled,
    is_value,
    is_word,
    shown,
)
from engine.data.reading.number_text import is_number, parse_numbers
from engine.data.reading.texts import texts_of

_TOTAL = re.compile(
    r"(grand |overall )?(totals?|total[ei]|totais|sum|summe|soma|somma|gesamt(summe|ergebnis)?"
    r"|insgesamt|totaal|totalt|summa|i alt|yhteensä|razem|suma|celkem|spolu|összesen|toplam|итого"
    r"|всего|σύνολο|合計|総計|合计|总计|합계)( geral| generale?| complessivo)?\s*:?",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    rf"{_TOTAL.pattern}|(mean|average|avg|median|min(imum)?|max(imum)?|std|std?\.? ?dev|sd"
    r"|standard deviation|count|n|m[eé]dia|mittelwert|durchschnitt|moyenne|promedio)\.?\s*:?",
    re.IGNORECASE,
)
_MOST_SUMMARIES = 12
_NOTE = re.compile(rf"{NOTE_START.pattern}|[^:]*[^\d:]:|\S+(\s+\S+){{3}}", re.IGNORECASE)


def find_footer(rows: Sequence[Row], width: int, whole: bool) -> tuple[int, list[str]]:
    """How many of a table's last rows are data, with notes on the rest.

    `whole` says that these are all of its rows, so that a total can be checked.
    """
    end = _without_blanks(rows, len(rows))
    if width < 2:
        return end, []
    start = end
    spaced = any(cell.startswith(" ") for cell in filled(rows[0])[1:]) if rows else False
    while start and _may_be_note(rows[start - 1], width, spaced):
        start -= 1
    if not start:
        return end, []
    body, notes = Body(rows[max(start - 50, 0) : start] if start < end else []), []
    firsts = (
        at for at in range(start, end) if filled(rows[at]) and _is_note(rows, at, width, body)
    )
    first = min(next(firsts, end), _first_remark(rows[:end], width), _second_table(rows[:end]))
    if first < end:
        count = counted(sum(1 for row in rows[first:end] if filled(row)), "line")
        notes.append(f"Skipped {count} below the table, from {shown(rows[first])}.")
    end = _without_blanks(rows, first)
    first = _first_summary(rows[:end], whole)
    if summaries := [row for row in rows[first:end] if filled(row)]:
        name = quoted(next(filter(is_word, summaries[0]), filled(summaries[0])[0]))
        notes.insert(
            0,
            f"Skipped the last row, {name}: it holds totals."
            if len(summaries) == 1
            else f"Skipped the last {len(summaries)} rows, from {name}: they sum up the others.",
        )
    return _without_blanks(rows, first), notes


def _without_blanks(rows: Sequence[Row], end: int) -> int:
    while end and not filled(rows[end - 1]):
        end -= 1
    return end


def _first_remark(rows: Sequence[Row], width: int) -> int:
    """Where last rows start that have gaps, and neither a value nor a known category."""
    start = len(rows)
    while (
        start
        and len(filled(rows[start - 1])) < width
        and not any(map(is_value, map(str.strip, rows[start - 1])))
    ):
        start -= 1
    body = Body(rows[max(start - 50, 0) : start] if start < len(rows) else [])
    if len(body.rows) < 8 or not body.numeric:
        return len(rows)
    while any(any(body.known(row)) for row in rows[start:]):
        start += 1
    remarks = [row for row in rows[start:] if filled(row)]
    misplaced = any(is_word(cell_at(row, at)) for row in remarks for at in body.numeric)
    # Rows of data that lack their numbers still start alike.
    scattered = len({row.index(filled(row)[0]) for row in remarks}) > 1
    sentences = any(" " in text.strip() for row in remarks for text in row)
    if (misplaced and (sentences or len(remarks) > 1)) or (scattered and sentences):
        return next(at for at in range(start, len(rows)) if filled(rows[at]))
    return len(rows)


def _second_table(rows: Sequence[Row]) -> int:
    """Where a small table of another width starts, below an empty row."""
    start = len(rows)
    while start and filled(rows[start - 1]):
        start -= 1
    if not start:
        return len(rows)
    body, small = Body(rows[max(start - 50, 0) : start]), Body(rows[start + 1 :])
    if not 0 < len(small.rows) < min(len(body.rows), _MOST_SUMMARIES):
        return len(rows)
    width, usual = (max(len(filled(row)) for row in each) for each in (rows[start:], body.rows))
    return start if width < usual and small.is_named_by(rows[start]) else len(rows)


def _may_be_note(row: Row, width: int, spaced: bool) -> bool:
    """`spaced` says that the table's own cells start with a space, as a sentence's parts do."""
    cells = filled(row)
    if len(cells) <= 1:
        return True
    if not spaced and " " in cells[0].strip() and all(cell[0] == " " for cell in cells[1:]):
        return len(row) != width or bool(NOTE_START.match(cells[0]))
    if not _NOTE.match(cells[0].strip()):
        return False
    if len(row) != width:
        return not any(is_value(cell.strip()) for cell in cells[2:])
    return len(cells) == 2 and (
        cells[0].strip().endswith(":") or (width > 4 and bool(NOTE_START.match(cells[0])))
    )


def _is_note(rows: Sequence[Row], position: int, width: int, body: Body) -> bool:
    row = rows[position]
    column = next(at for at, cell in enumerate(row) if cell.strip())
    text = row[column].strip()
    if not is_word(text) or (column < len(body.cells) and body.cells[column][text]):
        return False
    if column in body.numeric and (column == 0 or " " in text):
        return True
    if not filled(rows[position - 1]) or _TOTAL.fullmatch(text):
        return True
    others = [cell_at(other, column) for other in body.rows]
    if len(row) < width:
        return bool(_NOTE.match(text))
    # A row of full length is data unless it clearly differs from the cells above it.
    if NOTE_START.match(text) or ": " in text or text.endswith(":"):
        alike = sum(":" in other if ":" in text else other[:1] == text[0] for other in others)
        return 4 * alike <= len(others)
    return len(text) > max(30, *map(len, others)) and text.count(" ") > 3


def _first_summary(rows: Sequence[Row], whole: bool) -> int:
    """Where the last rows start that hold totals, means and the like of the rows above."""
    first = max(len(rows) - _MOST_SUMMARIES, 2)
    if first >= len(rows) or not any(is_value(text.strip()) for text in rows[-1]):
        return len(rows)
    full = all(filled(row) and len(filled(row)) >= len(rows[0]) for row in rows[first - 1 :])
    if (
        full
        and not _SUMMARY.fullmatch(rows[-1][0].strip())
        and not any(map(_TOTAL.fullmatch, rows[-1]))
    ):
        return len(rows)
    body = Body(rows[max(first - 50, 0) : max(first, len(rows) // 2)])
    summaries = _Summaries(rows, body, whole)
    for start in range(first, len(rows)):
        block = (at for at in range(start, len(rows)) if filled(rows[at]))
        if filled(rows[start]) and all(summaries.holds(at, start) for at in block):
            return start
    return len(rows)


@dataclass
class _Summaries:
    rows: Sequence[Row]
    body: Body
    # Only with all rows at hand can a figure be checked.
    whole: bool

    def holds(self, position: int, end: int) -> bool:
        """Whether a row sums up the rows before `end`."""
        row, body = self.rows[position], self.body
        label = next((x for x in row if _TOTAL.fullmatch(x.strip())), filled(row)[0])
        column = row.index(label)
        is_new = not any(cell_at(other, column) == label.strip() for other in self.rows[:position])
        labelled = bool(_SUMMARY.fullmatch(label.strip())) and is_new
        apart = not filled(self.rows[end - 1])
        gaps = [at for at, cells in enumerate(body.cells) if not cells[""] and not cell_at(row, at)]
        if labelled:
            # Max may be a name, and Average a grade.
            total = _TOTAL.fullmatch(label.strip())
            sure = apart or column in body.numeric or (total and (gaps or not self.whole))
            return bool(
                sure or (len(gaps) > 1) or self._fits(position, end, 1 if total or gaps else 2)
            )
        if words := sum(is_word(text.strip()) for text in row):
            # A label in any other language needs the figures to bear it out.
            is_label = words == 1 and is_word(label.strip()) and is_new and bool(gaps)
            return is_label and self.whole and end >= 8 and self._fits(position, end, 1, 1)
        if not (apart or gaps):
            return False
        if not self.whole:
            return apart and any(at not in body.numeric for at in gaps)
        return self._fits(position, end, 1 if apart and gaps else 2, 8 if apart else 4)

    def _fits(self, position: int, end: int, fewest: int, statistics: int = 8) -> bool:
        """Whether one of the first `statistics` of the rows above gives the row's numbers."""
        columns = [at for at in self.body.numeric if is_number(cell_at(self.rows[position], at))]
        agreeing = np.zeros(statistics, int)
        for at in columns:
            texts = texts_of(cell_at(row, at) for row in (*self.rows[:end], self.rows[position]))
            *above, stated = max(
                (parse_numbers(texts, mark) for mark in ".,"), key=lambda each: (each == each).sum()
            )
            known = np.array([value for value in above if value == value] or [0.0])
            sample = known.std(ddof=1) if len(known) > 1 else 0.0
            figures = [known.sum(), known.mean(), known.std(), sample]
            figures += [known.min(), known.max(), np.median(known), len(known)]
            decimals = len(exact_number(stated).partition(".")[2])
            agreeing += np.isclose(
                figures[:statistics], stated, 5e-3, 0.5 / 10**decimals * bool(decimals)
            )
        # A row of totals may also hold a mean or a rate.
        return bool(agreeing.max() >= fewest and (2 * agreeing.max() > len(columns) or agreeing[0]))
