"""The table of results that the window, the terminal, the report and the exports share."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.data.core.formatting import rounded_number
from engine.progress import Progress

# Excel's format for a share, whatever the column shows: it has no way to write "<0.1%".
EXCEL_PERCENT = "0.00%"
_SAMPLED_ROWS = 200


@dataclass(frozen=True)
class ResultColumn:
    """Texts or numbers. Copies and exports hold the numbers in full, and NaN as a blank."""

    title: str
    values: Sequence[Any] | Array
    # How a number is shown: a format such as ",d", ".1%" or ".3f", or a function.
    # For texts, ">" sets them flush right, like numbers.
    form: str | Callable[[Any], str] = ""
    tip: str = ""
    # What stands for NaN. None is always shown as an empty cell.
    blank: str = "undefined"
    # Numbers to sort by, if not the values.
    order: Sequence[float] | Array | None = None
    # What is shown in place of texts that can be very long.
    brief: Sequence[str] | None = None
    # Excel's number format, where `form` shows something other than the value.
    excel: str = ""

    @property
    def numeric(self) -> bool:
        return self.brief is None and bool(len(self.values)) and not isinstance(self.values[0], str)

    @property
    def flush_right(self) -> bool:
        return self.numeric or self.form == ">"

    def shown(self, row: int) -> str:
        value = (self.brief or self.values)[row]
        if value is None or isinstance(value, str):
            return value or ""
        if value != value:
            return self.blank
        if callable(self.form):
            return self.form(value)
        if not self.form and isinstance(value, int | np.integer):
            return f"{value:,}"
        return format(value, self.form) if self.form else rounded_number(value)

    def plain(self, row: int) -> Any:
        """A text, a Python number, or None."""
        value = self.values[row]
        return None if value != value else value.item() if isinstance(value, np.generic) else value

    def excel_format(self) -> str:
        """As many decimals as the column shows, unless they would hide a small number."""
        if self.excel or not self.numeric:
            return self.excel
        texts = " ".join(map(self.shown, range(min(len(self.values), _SAMPLED_ROWS))))
        if "%" in texts:
            return EXCEL_PERCENT
        decimals = min(max(map(len, re.findall(r"\.(\d+)", texts)), default=0), 6)
        fixed = f"{'#,##' * (',' in texts)}0.{'0' * decimals}".rstrip(".")
        values, least = np.array(self.values, float), 10.0**-decimals
        if not np.any((values != 0) & (abs(values) < least)):
            return fixed
        if not np.any(values < 0):
            return f"[=0]0;[<{least:f}]0.0E+00;{fixed}"
        # A format has room for two conditions only, so here 0 is shown with an exponent too.
        return f"[>={least:f}]{fixed};[<=-{least:f}]-{fixed};0.0E+00"


@dataclass(frozen=True)
class ResultTable:
    """Named columns of equal length, each with its format. It is false if it has no rows."""

    title: str
    columns: Sequence[ResultColumn]
    # How many of the last rows sum up the others.
    footer: int = 0

    @staticmethod
    def of_rows(title: str, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> ResultTable:
        """With the default format for each column."""
        columns = [ResultColumn(name, [row[at] for row in rows]) for at, name in enumerate(header)]
        return ResultTable(title, columns)

    def __len__(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    @property
    def header(self) -> list[str]:
        return [column.title for column in self.columns]

    @cached_property
    def frame(self) -> Any:
        """The full values as a pandas DataFrame, made on first use since pandas loads slowly."""
        import pandas as pd

        cells: dict[str, Any] = {}
        for column in self.columns:
            title = column.title
            while title in cells:
                title += " "
            cells[title] = list(column.values)
        return pd.DataFrame(cells)

    def take(self, rows: Sequence[int]) -> ResultTable:
        """These rows, in this order."""
        columns = [
            replace(each, values=[each.values[row] for row in rows], order=None, brief=None)
            for each in self.columns
        ]
        return ResultTable(self.title, columns)

    def shown(self) -> list[list[str]]:
        return [[column.shown(row) for column in self.columns] for row in range(len(self))]

    def plain(self) -> list[list[Any]]:
        return [[column.plain(row) for column in self.columns] for row in range(len(self))]

    def text(self) -> str:
        """For the terminal: the header and the rows, padded to line up."""
        lines = [self.header, *self.shown()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def write_results(
    path: Path, tables: Sequence[ResultTable], progress: Progress | None = None
) -> None:
    """A workbook with a worksheet for each table, or one table as CSV or Parquet."""
    import pyarrow as pa

    from engine.data.writing.tables import write_tables
    from engine.data.writing.workbook import Worksheet

    worksheets = [
        Worksheet(
            pa.Table.from_pandas(table.frame, preserve_index=False).replace_schema_metadata(),
            table.title,
            [column.excel_format() for column in table.columns],
            table.footer,
        )
        for table in tables
    ]
    write_tables(path, worksheets, progress)
