"""Weka's ARFF files, dense or sparse, and KEEL's form of them."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from engine.data.core.naming import quoted
from engine.data.core.options import ReadOptions
from engine.data.core.table import Kind
from engine.data.reading.formats.source import BLOCK_CELLS, Block, Declared, Source, column_names
from engine.data.reading.formats.text_stream import TextFile
from engine.data.reading.texts import texts_of
from engine.errors import UserError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.I)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[^\s,{{}}%]+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATE = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p",
}  # fmt: skip


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return "" if token in ("?", "<null>") else token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _values(text: str) -> list[str]:
    return [_unquoted(token) for token in _TOKEN.findall(text) if token[0] != "%"]


def _lines(file: TextFile) -> Iterator[tuple[int, str, float]]:
    number = 0
    for data, done in file.pieces(2**18):
        for line in io.StringIO(data.decode(), newline=None):
            number += 1
            if (text := line.strip()) and not text.startswith("%"):
                yield number, text, done


def _declared(name: str, kind: str) -> tuple[Declared, str, str]:
    """What the header says, the value that a sparse row leaves out, and the form of a date."""
    if kind.startswith("{"):
        levels = _values(kind)
        order = tuple(dict.fromkeys(level.strip() for level in levels))
        return Declared(Kind.NOMINAL, order), levels[0] if levels else "", ""
    word, *rest = _values(kind) or [""]
    # KEEL adds the range: real [1.0, 10.5].
    if word.lower().partition("[")[0] in ("numeric", "real", "integer"):
        return Declared(Kind.CONTINUOUS, decimal="."), "0", ""
    if word.lower() == "string":
        return Declared(Kind.NOMINAL), "", ""
    if word.lower() == "date":
        form = re.sub(
            r"'([^']*)'|([A-Za-z])\2*",
            lambda found: found[1] or _JAVA_DATE.get(found[0], found[0]),
            " ".join(rest),
        )
        return Declared(Kind.DATE), "", form
    raise UserError(f"The attribute {quoted(name)} has the type {quoted(kind)}, which is not read.")


def open_arff(path: Path, options: ReadOptions) -> Source:
    file = TextFile(path, options)
    header, attributes, outputs = [], [], []
    for data_line, text, _ in _lines(file):
        if text.lower().startswith("@data"):
            break
        if found := _ATTRIBUTE.match(text):
            header.append(_unquoted(found[1]))
            attributes.append(_declared(header[-1], found[2]))
        elif text.lower().startswith("@output"):
            outputs = _values(text)[1:]
        elif not text.lower().startswith(("@relation", "@input")):
            raise UserError(f"Line {data_line:,} is no part of an ARFF header: {quoted(text)}.")
    else:
        raise UserError("It has no @data line, so it is cut off or not an ARFF file.")
    names, _, notes = column_names(header)
    defaults = [default for _, default, _ in attributes]
    forms = {position: form for position, (_, _, form) in enumerate(attributes) if form}
    weights_note = "The weights in braces after the rows were not read."

    def blocks() -> Iterator[Block]:
        rows: list[list[str]] = []
        for number, text, done in _lines(file):
            if number <= data_line:
                continue
            if len(rows) * len(names) > BLOCK_CELLS // 10:
                yield Block([texts_of(column) for column in zip(*rows, strict=True)], done)
                rows = []
            if weight := re.search(r",\s*\{[\d.eE+-]+\}$", text):
                text, source.row_notes = text[: weight.start()], [weights_note]
            try:
                rows.append(_row(text, defaults, forms))
            except (ValueError, IndexError, re.error):
                raise UserError(
                    f"Line {number:,} does not fit the {len(names)} attributes: {quoted(text)}."
                ) from None
        if rows:
            yield Block([texts_of(column) for column in zip(*rows, strict=True)], 1.0)

    declared = {name: said for name, (said, _, _) in zip(names, attributes, strict=True)}
    declared |= {
        name: replace(declared[name], role="target") for name in outputs if name in declared
    }
    source = Source(names, blocks, notes, declared=declared)
    return source


def _row(text: str, defaults: list[str], date_forms: dict[int, str]) -> list[str]:
    row = _values(text)
    if text.startswith("{"):
        pairs, row = zip(row[::2], row[1::2], strict=True), defaults.copy()
        for index, value in pairs:
            row[int(index)] = value
    if len(row) != len(defaults):
        raise ValueError(text)
    for position, form in date_forms.items():
        row[position] = row[position] and datetime.strptime(row[position], form).isoformat()
    return row
