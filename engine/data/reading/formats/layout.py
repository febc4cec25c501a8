"""Where a table starts on a page of cells, and what its columns are called."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

from engine.data.core.formatting import counted
from engine.data.reading.formats.headings import further_headings, known_headings
from engine.data.reading.formats.page import (
    NOTE_START,
    Body,
    Row,
    cell_at,
    filled,
    is_value,
    shown,
)
from engine.data.reading.formats.source import Declared
from engine.errors import UserError

HEAD_ROWS = 200


@dataclass(frozen=True)
class Header:
    names: list[str]
    # The row of names as it stands, which may come again further down.
    written: list[str]
    row: int  # counted from 1; 0 if there is none
    body: int  # how many rows stand above the data
    notes: list[str]
    # By position, what further rows of headings say.
    declared: dict[int, Declared]
    # The first column holds numbers or dates, so that a word alone in it is a title.
    starts_with_values: bool


def find_header(rows: Sequence[Row], chosen: int | None) -> Header:
    """Judge the first rows of a page. Rows of delimited text may differ in length."""
    used = [position for position, row in enumerate(rows) if filled(row)]
    if not used:
        raise UserError("The file is empty.")
    if chosen is not None and not 0 <= chosen <= len(rows):
        raise UserError(f"The column names cannot be in row {chosen}: there is no such row.")
    if chosen:
        top, named = chosen - 1, True
    elif chosen == 0:
        top, named = used[0], False
    else:
        top = _top_row(rows, _main_table(rows, used))
        named = bool(known_headings(rows, top + 1)[0]) or not Body(rows[top + 1 :]).has_row_like(
            rows[top]
        )
    below = [row for row in rows[top + named :] if filled(row)]
    width = median_high(map(len, below)) if below else 0
    names = [cell.strip() for cell in rows[top]] if named else [""] * len(rows[top])
    if named and len(names) == width - 1 and all(names) and _has_row_names(below, width):
        names.insert(0, "")
    names += [""] * (width - len(names))
    written = names
    titles, notes, body = [row for row in rows[:top] if filled(row)], [], top + named
    if not named:
        notes.append("The first row holds values, not names, so the columns were numbered.")
    elif chosen is None and top and (joined := _joined(rows[top - 1], names)):
        names = joined
        titles.pop()
        notes.append(f"The column names were put together from rows {top} and {top + 1}.")
    # A row that the user names is followed by data, unless a known program wrote more headings.
    find = further_headings if chosen is None else known_headings
    count, declared = find(rows, body) if named else (0, {})
    if count:
        names = _completed(names, rows[body]) if known_headings(rows, body)[0] == 1 else names
        which = (
            f"row {body + 1}, a second row"
            if count == 1
            else f"rows {body + 1} to {body + count}, further rows"
        )
        notes.append(f"Skipped {which} of headings: {shown(rows[body])}.")
        body += count
    if titles:
        skipped = counted(len(titles), "line")
        notes.insert(0, f"Skipped {skipped} above the table, from {shown(titles[0])}.")
    return Header(
        names,
        written,
        top + 1 if named else 0,
        body,
        notes,
        declared,
        bool(Body([row[:1] for row in rows[body:]]).numeric),
    )


def _completed(names: list[str], below: Row) -> list[str]:
    """A question with several answers spans columns, and the row below names each answer."""
    completed, question = [], ""
    for at, name in enumerate(names):
        question, answer = name or question, cell_at(below, at)
        spans = not name or names[at + 1 : at + 2] == [""]
        completed.append(f"{question} {answer}".strip() if spans and answer else name)
    return completed


def _main_table(rows: Sequence[Row], used: list[int]) -> list[int]:
    """The rows in use, without any smaller table that stands above the main one."""
    starts = [at for at, position in enumerate(used) if at and position > used[at - 1] + 1]
    blocks = [used[start:end] for start, end in pairwise([0, *starts, len(used)])]

    def width(block: list[int]) -> int:
        return max(len(filled(rows[position])) for position in block)

    for at, block in enumerate(blocks[1:8], 1):
        above = [each for each in blocks[:at] if width(each) > 1]
        names = next(row for row in block if 2 * len(filled(rows[row])) > width(block))
        larger = all(len(each) * width(each) < len(block) * width(block) for each in above)
        repeated = any(filled(rows[row]) == filled(rows[names]) for row in used if row < block[0])
        if above and larger and not repeated and len(block) > 2 and width(block) > 1:
            body = Body(rows[names + 1 : block[-1] + 1])
            if body.is_named_by(rows[names]) and not any(map(is_value, filled(rows[names]))):
                return _main_table(rows, [row for row in used if row >= block[0]])
    return used


def _has_row_names(rows: Sequence[Row], width: int) -> bool:
    """R writes no heading over its row names."""
    firsts = {row[0] for row in rows}
    return len(firsts) == len(rows) and any(cell_at(row, width - 1) for row in rows)


def _top_row(rows: Sequence[Row], used: list[int]) -> int:
    """The row of names, or the first row of data if there are none."""
    counts = {position: len(filled(rows[position])) for position in used}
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
    for position in used[:12]:
        if counts[position] > 1 and known_headings(rows, position + 1)[0]:
            return position
    # Of two columns, the first may have no name.
    half_named = top and len(rows[top - 1]) == usual == 2 and filled(rows[top - 1][1:])
    if half_named and Body(rows[top + 1 :]).has_row_like(rows[top]):
        return top - 1
    for lower in full[1:12]:
        upper = rows[top]
        # A row of units under the names leaves the first column blank.
        adjacent = all(filled(row) and not cell_at(row, 0) for row in rows[top + 1 : lower])
        remark = _is_remark(upper, rows[lower])
        complete = counts[top] >= counts[lower] and len(set(filled(upper))) == counts[top]
        if adjacent and complete and not remark and not any(map(is_value, filled(upper))):
            break
        body = Body(rows[lower + 1 :])
        if body.numeric:
            as_wide = counts[lower] >= counts[top] or _fills_gaps(upper, rows[lower])
            labels = remark and body.are_labels([cell_at(rows[lower], at) for at in body.numeric])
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
    if row[0].lstrip().startswith(("# ", "//")) or filled(row)[0].endswith(":"):
        return len(filled(row)) <= 2 or len(row) != len(lower)
    spaced = [any(cell.startswith(" ") for cell in filled(each)) for each in (row, lower)]
    return spaced == [True, False] and " " in row[0].strip()


def _fills_gaps(upper: Row, lower: Row) -> bool:
    return any(cell_at(lower, at) and not cell_at(upper, at) for at in range(1, len(lower)))


def _joined(above: Row, names: list[str]) -> list[str] | None:
    """Names completed from merged cells in the row above, if they need that."""
    if len(filled(above)) < 2 or len(above) < len(names):
        return None
    first = filled(above)[0].strip()
    if first.endswith(":") or NOTE_START.match(first):
        return None
    repeats = Counter(names)
    joined, group = [], ""
    for position, name in enumerate(names):
        group = cell_at(above, position) or group
        if not name:
            joined.append(cell_at(above, position))
        else:
            joined.append(f"{group} {name}".strip() if repeats[name] > 1 else name)
    # Headings that tell no repeated names apart are a line about the table.
    helps = len(set(joined) - {""}) > len(set(names) - {""})
    return joined if helps else None
