"""How a text file parts and quotes its cells."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.data.core.limits import MAX_CELL_BYTES
from engine.data.core.options import ReadOptions
from engine.data.reading.markers import is_marker
from engine.data.reading.number_text import is_number
from engine.errors import UserError

# Excel takes the delimiter from a first line like this.
STATED_DELIMITER = re.compile(r'"?sep=([\t -~])"?[,;]*\s*$')
csv.field_size_limit(MAX_CELL_BYTES)


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str
    # Cells are written as `a, "b"`, which only the slower parser understands.
    spaced: bool

    def reader(self, lines: Any, strict: bool = False) -> Any:
        return csv.reader(
            (line.replace("\t", " ") for line in lines) if self.delimiter == " " else lines,
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.delimiter == " " or self.spaced,
            strict=strict,
        )

    def with_stray_quote(self, line: str) -> list[str]:
        """The cells of one line, on which a quote that is not closed is plain text."""
        delimiter, quote = re.escape(self.delimiter), re.escape(self.quote)
        quoted = f"{quote}((?:[^{quote}]|{quote}{quote})*){quote}(?={delimiter})"
        found = re.findall(
            f"(?:{quoted}|([^{delimiter}]*)){delimiter}", line.rstrip("\r\n") + self.delimiter
        )
        return [inside.replace(self.quote * 2, self.quote) or bare for inside, bare in found]

    def quoted_newlines(self, data: bytes, width: int) -> int | None:
        """How many lines end inside cells.

        None unless every quote opens or closes a cell, and no cell seems to hold whole rows.
        """
        if not self.quote:
            return 0
        text = np.frombuffer(b"\n" + data + b"\n", np.uint8)
        quotes = np.flatnonzero(text == ord(self.quote))
        edges = np.frombuffer(f"{self.delimiter}{self.quote}\r\n".encode(), np.uint8)
        outside = np.concatenate([text[quotes[::2] - 1], text[quotes[1::2] + 1]])
        if len(quotes) % 2 or not np.isin(outside, edges).all():
            return None
        newlines, delimiters = (
            np.diff(np.searchsorted(np.flatnonzero(text == ord(sign)), quotes))[::2]
            for sign in ("\n", self.delimiter)
        )
        swallowed = (newlines > 0) & (delimiters >= np.maximum(newlines // 2, 1) * (width - 1))
        return None if swallowed.any() else int(newlines.sum())


def find_dialect(lines: list[str], options: ReadOptions, maybe_spaces: bool) -> Dialect:
    delimiter, quote = options.delimiter, options.quote
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '\r\n"'):
        raise UserError(f"The delimiter must be one plain character, not {delimiter!r}.")
    if quote and (len(quote.encode()) != 1 or quote in f"\r\n{delimiter or ','}"):
        raise UserError(f"The quote must be one plain character, not {quote!r}.")
    if delimiter is None and lines and (stated := STATED_DELIMITER.match(lines[0])):
        delimiter = stated[1]
    sample = ""
    for line in lines[:60]:
        sample += line.rstrip("\r\n")[:2_000] + "\n" if len(sample) < 8_000 else ""
    if delimiter is None and _is_one_column_of_numbers(lines):
        delimiter = ";"
    if delimiter is None and _are_lined_up(lines):
        delimiter = " "
    if delimiter is None:
        candidates = [",", ";", "\t", "|", *([" "] if maybe_spaces else [])]
        detected, may_quote = None, "'" in sample and '"' not in sample
        if sample.strip() and (may_quote or any(each in sample for each in candidates[1:])):
            # It takes longer to import than most files take to read.
            from clevercsv import Detector

            detected = Detector().detect(sample, delimiters=candidates)
        delimiter = (detected and detected.delimiter) or ","
        if quote is None and detected and detected.quotechar == "'" and may_quote:
            quote = "'"
    quote = '"' if quote is None else quote
    spaced = bool(quote) and f"{delimiter} {quote}" in re.sub(r'(?<! )"[^"]*"', "", sample)
    return Dialect(delimiter, quote, spaced)


def _is_one_column_of_numbers(lines: list[str]) -> bool:
    """Under a name without a comma, the comma of 1,5 is a decimal mark."""
    name, *cells = [text for line in lines if (text := line.strip())] or [""]
    return (
        "," not in name
        and all(is_number(cell) or is_marker(cell) for cell in cells)
        and bool(cells)
    )


def _are_lined_up(lines: list[str]) -> bool:
    """Numbers with runs of spaces between them, whatever stands between the other cells."""
    rows = [line for line in lines[:60] if line.strip()]
    lined_up = sum(
        bool(re.match(r"\s*[-+.\d?]+(?: +[-+.\d?]+)* {2,}[-+.\d?]+\s", row)) for row in rows
    )
    return 2 * lined_up > len(rows)
