"""Rows of a text file or a sheet that are not data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Mask
from engine.data.core.formatting import counted
from engine.data.reading.texts import among, as_texts, blank, pick, trimmed


@dataclass
class RowFilter:
    """Drops empty rows and repeats of the header, and counts them."""

    header: Sequence[str]
    # Scores are pasted beside their rows, so a file to be scored keeps its empty ones.
    keep_empty: bool
    empty: int = 0
    repeats: int = 0

    def apply(self, columns: list[Any]) -> list[Any]:
        if len(columns) < 2:
            return columns
        drop = self._rows_of(columns, self.header) & any(self.header)
        self.repeats += int(drop.sum())
        if not self.keep_empty:
            empty = self._rows_of(columns, [""] * len(columns))
            self.empty += int(empty.sum())
            drop |= empty
        return [pick(column, ~drop) for column in columns] if drop.any() else columns

    def keeps(self, row: Sequence[Any]) -> bool:
        """The same for one row of a sheet, in which None is a blank."""
        if len(row) < 2 or not (row[0] is None or isinstance(row[0], str)):
            return True
        if not self.keep_empty and all(cell is None or not str(cell).strip() for cell in row):
            self.empty += 1
            return False
        if any(self.header) and all(
            (cell or "") == name for cell, name in zip(row, self.header, strict=True)
        ):
            self.repeats += 1
            return False
        return True

    @staticmethod
    def _rows_of(columns: list[Any], cells: Sequence[str]) -> Mask:
        same = np.ones(len(columns[0]), bool)
        for column, cell in zip(columns, cells, strict=True):
            texts = trimmed(as_texts(pick(column, same)))
            same[same] = among(texts, [cell]) if cell else blank(texts)
            if not same.any():
                break
        return same

    def notes(self) -> list[str]:
        counts = (
            (self.empty, f"Skipped {counted(self.empty, 'empty row')}."),
            (self.repeats, f"Skipped {counted(self.repeats, 'repeat')} of the column names."),
        )
        return [note for count, note in counts if count]
