"""Rows that a note is about, added up over batches."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Mask

MOST_EXAMPLES = 5


@dataclass
class Finding:
    count: int = 0
    # The first few rows, each with its cell.
    examples: list[tuple[int, str]] = field(default_factory=list)
    # False if only some of the rows were looked at.
    is_complete: bool = True

    @staticmethod
    def of(rows: Mask, cell: Callable[[int], str] = str) -> Finding:
        found = np.flatnonzero(rows)
        return Finding(len(found), [(row, cell(row)) for row in found[:MOST_EXAMPLES].tolist()])

    def add(self, later: Finding, first_row: int) -> None:
        self.count += later.count
        self.examples += [(first_row + row, cell) for row, cell in later.examples]
        del self.examples[MOST_EXAMPLES:]

    def add_rows(self, rows: Mask, first_row: int, cell: Callable[[int], str] = str) -> None:
        enough = len(self.examples) == MOST_EXAMPLES
        later = Finding(int(np.count_nonzero(rows))) if enough else Finding.of(rows, cell)
        self.add(later, first_row)
