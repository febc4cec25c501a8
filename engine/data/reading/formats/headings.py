"""Further rows of headings between the column names and the data."""

from __future__ import annotations

import re
from collections.abc import Sequence

from engine.data.core.table import Kind
from engine.data.reading.formats.page import Body, Row, cell_at, filled, is_value, is_word
from engine.data.reading.formats.source import Declared

_ORANGE_KINDS = {
    **dict.fromkeys(("d", "discrete", "s", "string", "text"), Kind.NOMINAL),
    **dict.fromkeys(("c", "continuous", "t", "time")),
}
_ORANGE_ROLES = {
    **dict.fromkeys(("c", "class"), "target"),
    **dict.fromkeys(("m", "meta", "i", "ignore"), "ignored"),
    **dict.fromkeys(("w", "weight"), "weight"),
}
_MOST_HEADINGS = 3


def known_headings(rows: Sequence[Row], start: int) -> tuple[int, dict[int, Declared]]:
    """How many rows from `start` are a survey tool's or Orange's, and what they declare."""
    first, second = (rows[at] if at < len(rows) else () for at in (start, start + 1))
    if _are_import_ids(second):
        return 2, _labels(first)
    if _are_import_ids(first):
        return 1, {}
    if {"Response", "Open-Ended Response"} & set(first) and not any(map(is_value, first[:1])):
        below = {text for row in rows[start + 1 :] for text in row}
        if not {"Response", "Open-Ended Response"} & below:
            return 1, {}
    kinds = [text.strip() for text in first]
    flags = [word for text in second for word in text.split() if "=" not in word]
    # A discrete column may list its values instead.
    known = sum(kind in _ORANGE_KINDS for kind in kinds)
    listing = sum(" " in kind for kind in kinds)
    is_orange = known + listing == len(filled(kinds)) > 1 and (known or "class" in flags)
    sparse = len(filled(second)) < len(kinds) or "class" in flags
    if is_orange and sparse and start + 2 < len(rows) and set(flags) <= _ORANGE_ROLES.keys():
        roles = [
            _ORANGE_ROLES.get(cell_at(second, at).split(" ")[0], "") for at in range(len(kinds))
        ]
        return 2, {
            at: Declared(_ORANGE_KINDS.get(kind, Kind.NOMINAL if kind else None), role=role)
            for at, (kind, role) in enumerate(zip(kinds, roles, strict=True))
        }
    return 0, {}


def _are_import_ids(row: Row) -> bool:
    return bool(row) and bool(re.match(r"""\{["']ImportId["']""", row[0]))


def _labels(row: Row) -> dict[int, Declared]:
    return {at: Declared(label=" ".join(text.split())) for at, text in enumerate(row)}


def further_headings(rows: Sequence[Row], start: int) -> tuple[int, dict[int, Declared]]:
    """The same for any rows of units, questions or rules."""
    count, declared = known_headings(rows, start)
    if count:
        return count, declared
    while count < _MOST_HEADINGS and _is_heading(rows, start + count):
        count += 1
    is_text = count and any(" " in text.strip() for text in rows[start])
    return count, _labels(rows[start]) if is_text else {}


def _is_heading(rows: Sequence[Row], position: int) -> bool:
    if position >= len(rows):
        return False
    row = rows[position]
    if filled(row) and all(re.fullmatch(r"[-=+:]{3,}", text.strip()) for text in filled(row)):
        # Markdown's rule has empty ends, and that of psql is one cell.
        return len(filled(row)) >= max(len(filled(rows[position - 1])), 2) or "-+-" in row[0]
    cells = [text.strip() for text in row]
    if not any(cells) or any(map(is_value, cells)):
        return False
    body = Body(rows[position + 1 :])
    units = [cell_at(row, at) for at in body.numeric]
    words = sum(map(is_word, units))
    if words > 1 and body.is_named_by(row):
        return True
    # Over answers that repeat, a question is none of them.
    few = [at for at in body.repeating if 5 * len(body.cells[at]) <= len(body.rows)]
    strangers = sum(is_word(cell_at(row, at)) for at in few)
    if not any(body.known(row)) and strangers and 2 * words + strangers >= 3:
        return True
    beside = [text for at, text in enumerate(cells[: len(body.cells)]) if at not in body.numeric]
    return (
        bool(beside)
        and set(beside) <= {"", "-"}
        and any(unit == "-" or is_word(unit) for unit in units)
    )
