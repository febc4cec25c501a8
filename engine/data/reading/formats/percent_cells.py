"""Which columns of an xlsx sheet are formatted as percentages. The library gives only values."""

from __future__ import annotations

import re
import zipfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from engine.data.reading.formats.sheet_size import column_number, sheet_member

_BUILT_IN = ("9", "10")
_BYTES_JUDGED = 2**18
_NUMBER_CELL = re.compile(rb"<(?:\w+:)?c\b(?![^>]*\bt=\"[^n])([^>]*)(?<!/)>")


def percent_columns(path: Path, sheet: str) -> set[int]:
    """The sheet's columns, from 0, in which most of the first numbers show as percentages."""
    if not zipfile.is_zipfile(path):
        return set()
    with zipfile.ZipFile(path) as archive:
        member = sheet_member(archive, sheet)
        if member is None or not (styles := _percent_styles(archive)):
            return set()
        with archive.open(member) as file:
            cells = _NUMBER_CELL.findall(file.read(_BYTES_JUDGED))
    votes: Counter[bytes] = Counter()
    for cell in cells:
        place, style = re.search(rb'\br="([A-Z]+)', cell), re.search(rb'\bs="(\d{1,9})"', cell)
        if place:
            votes[place[1]] += 1 if style and int(style[1]) in styles else -1
    return {column_number(letters) - 1 for letters, count in votes.items() if count > 0}


def _percent_styles(archive: zipfile.ZipFile) -> set[int]:
    try:
        styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    except (KeyError, ElementTree.ParseError):
        return set()
    # A sign in quotes or after a backslash is only text, and does not scale the number.
    formats = [
        each.get("numFmtId")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^]]*]', "", each.get("formatCode", ""))
    ]
    used = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {at for at, each in used if each.get("numFmtId") in (*_BUILT_IN, *formats)}
