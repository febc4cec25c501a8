"""Rows of a text file or a sheet that are not data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Array, Mask
from engine.data.core.formatting import counted
from engine.data.core.naming import listed, quoted
from engine.data.reading.formats.layout import Header
from engine.data.reading.formats.page import is_value, is_word, shown
from engine.data.reading.markers import marker_mask
from engine.data.reading.texts import (
    among,
    as_texts,
    blank,
    matches,
    pick,
    strings_of,
    texts_of,
    trimmed,
)
from engine.errors import UserError


@dataclass
class RowFilter:
    """Drops empty rows, repeats of the header and the titles of further blocks, and counts them."""

    header: Header
    # Scores are pasted beside their rows, so a file to be scored keeps its empty ones.
    keep_empty: bool
    empty: int = 0
    repeats: int = 0
    titles: list[str] = field(default_factory=list)

    def apply(self, columns: list[Any]) -> list[Any]:
        if len(columns) < 2:
            return columns
        drop = self._dropped(columns)
        return [pick(column, ~drop) for column in columns] if drop.any() else columns

    def kept(self, rows: list[list[Any]]) -> list[list[Any]]:
        """The same for the rows of a sheet, in which None is a blank."""
        if not rows or len(rows[0]) < 2:
            return rows
        names = {"", *self._names}
        odd = [at for at, row in enumerate(rows) if _text(row[1]) in names]
        columns = [
            texts_of(_text(rows[at][column]) for at in odd) for column in range(len(rows[0]))
        ]
        dropped = set(np.array(odd, int)[self._dropped(columns, np.array(odd, int))].tolist())
        return [row for at, row in enumerate(rows) if at not in dropped] if dropped else rows

    def _dropped(self, columns: list[Any], positions: Array | None = None) -> Mask:
        """`positions` says where the rows stand, if others between them were left out."""
        names = self.header.written
        drop = self._rows_of(columns, names) & any(names)
        self._check_order(columns, drop)
        self.repeats += int(drop.sum())
        lone = self._rows_of(columns[1:], [""] * (len(columns) - 1))
        if not lone.any():
            return drop
        rows = np.flatnonzero(lone)
        texts = trimmed(as_texts(pick(columns[0], lone)))
        empty = blank(texts)
        # A title stands over the repeated names, with only titles and empty rows between.
        places = np.arange(len(drop)) if positions is None else positions
        others = np.flatnonzero(~lone)
        following = np.append(others, -1)[np.searchsorted(others, rows)]
        near = (places[following] - places[rows] == following - rows) & (following - rows <= 4)
        titles = ~empty & (following >= 0) & drop[following] & near
        if self.header.starts_with_values and len(columns) > 2 and not self.keep_empty:
            titles |= matches(texts, r"\pL{2}.*[ :]|^\pL{4,}$") & ~marker_mask(texts)
        for at, text in zip(np.flatnonzero(titles), strings_of(pick(texts, titles)), strict=True):
            if is_value(text):
                titles[at] = False
            else:
                self.titles.append(text)
        drop[rows[titles]] = True
        if not self.keep_empty:
            self.empty += int(empty.sum())
            drop[rows[empty]] = True
        return drop

    @cached_property
    def _names(self) -> list[str]:
        return list({each for name in self.header.written for each in _spellings(name)})

    def _check_order(self, columns: list[Any], repeats: Mask) -> None:
        """Below names in another order, every value would land in the wrong column."""
        named = ~repeats
        for column in columns[:3]:
            if named.any():
                named[named] = among(trimmed(as_texts(pick(column, named))), self._names)
        # Where many rows are such, as in a ranking, they are data.
        if len(columns) < 3 or not 0 < named.sum() <= min(3, len(named) / 3):
            return
        names = sorted({name.lower() for name in self.header.written if is_word(name)})
        texts = (strings_of(trimmed(as_texts(pick(column, named)))) for column in columns)
        for row in zip(*texts, strict=True):
            if sorted(text.lstrip("\ufeff").lower() for text in row) == names:
                raise UserError(
                    f"The column names come again among the rows, in another order: {shown(row)}."
                    " Put the columns of both parts in one order."
                )

    @staticmethod
    def _rows_of(columns: list[Any], cells: Sequence[str]) -> Mask:
        same = np.ones(len(columns[0]), bool)
        for column, cell in zip(columns, cells, strict=True):
            texts = trimmed(as_texts(pick(column, same)))
            same[same] = among(texts, _spellings(cell)) if cell else blank(texts)
            if not same.any():
                break
        return same

    def notes(self) -> list[str]:
        titles = counted(len(self.titles), "title")
        named = listed(list(map(quoted, self.titles)))
        counts = (
            (self.empty, f"Skipped {counted(self.empty, 'empty row')}."),
            (self.repeats, f"Skipped {counted(self.repeats, 'repeat')} of the column names."),
            (len(self.titles), f"Skipped {titles} among the rows: {named}."),
        )
        return [note for count, note in counts if count]


def _spellings(name: str) -> list[str]:
    """Files that were joined may differ in case, and each may begin with a byte order mark."""
    cased = (name.lower(), name.upper(), name.title()) if len(name) > 1 else ()
    return [name, f"\ufeff{name}", f'\ufeff"{name}"', *cased]


def _text(cell: object) -> str:
    """Enough of a sheet's cell to tell blanks, names and titles."""
    return cell.strip() if isinstance(cell, str) else "" if cell is None else "0"
