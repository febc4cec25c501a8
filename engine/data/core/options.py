"""How to read a file. Every field overrides a guess; the project file stores them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec

from engine.data.core.table import Kind
from engine.errors import UserError

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".psv", ".gz")
SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
STATISTICS_SUFFIXES = (".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt")
DATA_SUFFIXES = (
    *TEXT_SUFFIXES,
    *SPREADSHEET_SUFFIXES,
    *PARQUET_SUFFIXES,
    *STATISTICS_SUFFIXES,
    ".arff",
)
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp949": "Korean",
    "mac-roman": "Western (old Mac)",
    "cp850": "Western (DOS)",
    "cp866": "Cyrillic (DOS)",
    "koi8-r": "Cyrillic (Unix)",
    "iso8859-2": "Central European (Unix)",
    "euc_jis_2004": "Japanese (Unix)",
}


class ReadOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    """Options for reading a file. None means that the reader works it out."""

    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    # The character around cells that hold a delimiter; empty for none.
    quote: str | None = None
    # Counted from 1 as in a spreadsheet; 0 if the file has no column names.
    header_row: int | None = None
    # Read the totals and footnotes below the table as rows.
    keep_footer: bool = False
    # These two settle columns that can be read both ways, such as 1.234 and 03/04/2025.
    decimal: str | None = None
    day_first: bool | None = None
    # Two-digit years run from this one to 99 years later.
    first_year: int | None = None
    # Read 12% as 12, and not as 0.12.
    percent_points: bool = False
    kinds: dict[str, Kind] = {}
    # Levels from lowest to highest. An order makes its column ordinal.
    orders: dict[str, tuple[str, ...]] = {}
    # Codes that stand for a missing value, by column and in all columns.
    missing: dict[str, tuple[str, ...]] = {}
    missing_everywhere: tuple[str, ...] = ()
    # Keep yes, Yes and YES as three levels.
    keep_spellings: bool = False
    # Keep ?, NULL and the like as levels of text columns.
    keep_markers: bool = False

    def kind_of(self, name: str) -> Kind | None:
        """The kind that the user chose for a column, if any."""
        return Kind.ORDINAL if name in self.orders else self.kinds.get(name)

    def only_for(self, names: Collection[str]) -> ReadOptions:
        """Without the choices for other columns, such as those of another sheet."""
        return msgspec.structs.replace(
            self,
            kinds={name: kind for name, kind in self.kinds.items() if name in names},
            orders={name: order for name, order in self.orders.items() if name in names},
            missing={name: codes for name, codes in self.missing.items() if name in names},
        )


GUESS_ALL = ReadOptions()


class Choice(NamedTuple):
    """One answer to a question: the options to read again with, and the same as a flag."""

    label: str
    options: ReadOptions
    flag: str
    # Some of the file as it would be read.
    sample: str = ""

    @property
    def text(self) -> str:
        return f"{self.label}: {self.sample}" if self.sample else self.label


class AmbiguousFile(UserError):
    """The file can be read in several ways. The window asks; the message names the flags."""

    def __init__(self, question: str, choices: Sequence[Choice]) -> None:
        answers = " or ".join(f"{choice.flag} ({choice.text})" for choice in choices[:12])
        super().__init__(f"{question} Use {answers}.")
        self.question = question
        self.choices = tuple(choices)
