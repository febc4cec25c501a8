"""What every file format is opened into: names, and blocks of rows that are not yet typed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from engine.data.core.limits import check_shape
from engine.data.core.naming import listed, quoted
from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.table import Kind

BLOCK_CELLS = 500_000
_INVISIBLE = {0xFEFF: None, 0x200B: None, 0xA0: " "}


class Block(NamedTuple):
    columns: list[Any]  # one Arrow array each
    done: float  # the share of the file that has been read after this block


@dataclass(frozen=True)
class Declared:
    """What a file itself says about a column."""

    kind: Kind | None = None
    order: tuple[str, ...] = ()
    labels: tuple[tuple[str, str], ...] = ()  # (code, label)
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    missing_ranges: tuple[tuple[float, float], ...] = ()
    label: str = ""
    role: str = ""
    # A workbook shows its numbers as percentages, so that 0.12 is 12%.
    is_percent: bool = False
    # An Arrow array of the numbers in the file, where the blocks have labels, dates or blanks.
    stored: Any = None


UNDECLARED = Declared()


@dataclass
class Source:
    names: list[str]
    # May be called again, to read the same rows from the start.
    blocks: Callable[[], Iterator[Block]]
    notes: list[str] = field(default_factory=list)
    # Notes that only a full pass over the blocks can give.
    row_notes: list[str] = field(default_factory=list)
    unnamed: frozenset[str] = frozenset()
    declared: dict[str, Declared] = field(default_factory=dict)
    # The sheet, encoding, delimiter and header row in use, whether guessed or given.
    found: ReadOptions = GUESS_ALL
    sheets: tuple[str, ...] = ()
    # The first rows of a text file or a sheet as written, titles included.
    head: Sequence[Sequence[str]] = ()
    # The file's line of the first row, as long as every row is the next line.
    first_line: int | None = None
    # The format counts its dates from 1960.
    since_1960: bool = False
    # The blocks come from disk, so that the table need not fit in memory.
    can_stream: bool = False
    # The blocks are only the first few, which are held whatever the memory budget.
    is_preview: bool = False
    # For a folder, after a full pass: the rows that each of its files gave.
    file_rows: Sequence[int] = ()

    def place(self, row: int) -> str:
        """A row's position for a message."""
        line = f" (line {self.first_line + row:,} of the file)" if self.first_line else ""
        return f"row {row + 1:,}{line}"


def column_names(header: Sequence[str]) -> tuple[list[str], frozenset[str], list[str]]:
    """Distinct names on one line each, those among them that were made up, and notes."""
    check_shape(0, len(header))
    wanted = [" ".join(name.translate(_INVISIBLE).strip().splitlines()) for name in header]
    taken, used = set(wanted), set()
    names, unnamed, renamed = [], set(), []
    for position, written in enumerate(wanted, 1):
        name = stem = written or f"Column {position}"
        copy = 1
        while name in used or (name != written and name in taken):
            copy += 1
            name = f"{stem} ({copy})"
        used.add(name)
        names.append(name)
        if not written:
            unnamed.add(name)
        elif name != written:
            renamed.append(quoted(name))
    notes = [f"Repeated column names were numbered: {listed(renamed)}."] if renamed else []
    return names, frozenset(unnamed), notes


def table_source(header: Sequence[str], arrays: Sequence[Any]) -> Source:
    """A source over Arrow arrays that are already in memory."""
    names, unnamed, notes = column_names(header)
    rows = len(arrays[0]) if arrays else 0
    step = max(BLOCK_CELLS // max(len(arrays), 1), 2_000)

    def blocks() -> Iterator[Block]:
        for start in range(0, rows, step):
            yield Block(
                [array.slice(start, step) for array in arrays], min((start + step) / rows, 1)
            )

    return Source(names, blocks, notes, unnamed=unnamed)
