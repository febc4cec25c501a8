"""The flags that say how to read a data file, shared by every command that reads one."""

import argparse
import csv

from engine.data.core.limits import MAX_ROWS
from engine.data.core.options import ReadOptions
from engine.data.core.table import Kind
from engine.errors import UserError

_DELIMITERS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|"}
_MARKS = {"point": ".", "dot": ".", "comma": ",", ".": ".", ",": ","}


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading the data file").add_argument
    for flag, metavar, text in (
        ("--kind", "COL=KIND", "continuous, nominal, ordinal or date"),
        ("--order", "COL=a,b,c", "levels from lowest to highest; makes the column ordinal"),
        ("--missing", "[COL=]CODE", "a code that stands for a missing value, such as temp=-200"),
    ):
        add(flag, action="append", default=[], metavar=metavar, help=f"{text} (repeatable)")
    add("--sheet", metavar="NAME", help="the sheet of a workbook, by name or number")
    add("--decimal", choices=_MARKS, metavar="{point,comma}", help="how to read 1.234 and 1,234")
    add("--dates", choices=("day-first", "month-first"), help="how to read 03/04/2025")
    add("--first-year", type=int, metavar="YEAR", help="two-digit years run from this one")
    add("--percent-points", action="store_true", help="read 12%% as 12, not as 0.12")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1250 or shift_jis")
    add("--delimiter", metavar="CHAR", help="a character, or tab, comma, semicolon, space, pipe")
    add("--quote", metavar="CHAR", help="the character around quoted cells, or none")
    add("--header-row", type=int, metavar="N", help="the row of column names; 0 if there is none")
    add("--keep-footer", action="store_true", help="read totals and footnotes as rows")
    add("--keep-spellings", action="store_true", help="keep yes, Yes and YES apart")
    add("--keep-markers", action="store_true", help="keep ?, NULL and NA as levels of text columns")
    add("--memory", metavar="SIZE", help="the most memory to use, such as 1GB")


def reading_options(arguments: argparse.Namespace) -> ReadOptions:
    if not 0 <= (arguments.header_row or 0) <= MAX_ROWS:
        raise UserError(f"--header-row must be from 0 to {MAX_ROWS:,}.")
    if len(arguments.sheet or "") > 1000:
        raise UserError("--sheet takes a sheet's name or number, and none is so long.")
    if not 1000 <= (1000 if arguments.first_year is None else arguments.first_year) <= 9900:
        raise UserError("--first-year must be from 1000 to 9900.")
    kinds = {}
    for setting in arguments.kind:
        name, _, kind = setting.rpartition("=")
        if not name or kind not in list(Kind):
            raise UserError(f"--kind takes COL={'|'.join(Kind)}, not {setting!r}.")
        kinds[name] = Kind(kind)
    orders = {}
    for setting in arguments.order:
        name, _, levels = setting.partition("=")
        if not name or not levels:
            raise UserError(f"--order takes COL=lowest,...,highest, not {setting!r}.")
        orders[name] = tuple(next(csv.reader([" ".join(levels.splitlines())])))
    missing: dict[str, tuple[str, ...]] = {}
    for setting in arguments.missing:
        name, _, code = setting.rpartition("=")
        missing[name] = (*missing.get(name, ()), code)
    everywhere = missing.pop("", ())
    return ReadOptions(
        sheet=arguments.sheet,
        encoding=arguments.encoding,
        delimiter=_DELIMITERS.get(arguments.delimiter, arguments.delimiter),
        quote="" if arguments.quote == "none" else arguments.quote,
        header_row=arguments.header_row,
        keep_footer=arguments.keep_footer,
        decimal=_MARKS.get(arguments.decimal),
        day_first=None if arguments.dates is None else arguments.dates == "day-first",
        first_year=arguments.first_year,
        percent_points=arguments.percent_points,
        kinds=kinds,
        orders=orders,
        missing=missing,
        missing_everywhere=everywhere,
        keep_spellings=arguments.keep_spellings,
        keep_markers=arguments.keep_markers,
    )
