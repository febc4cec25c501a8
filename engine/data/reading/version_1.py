"""How 0.1.0 spelled some names and levels, which its projects hold as they were read then."""

from __future__ import annotations

import re

from engine.data.reading.formats.source import Source


def old_spellings(text: str, source: Source) -> list[str]:
    """Garbled as Windows-1252, still wrapped as ="text", or a long number with an exponent."""
    spellings = [f'="{text}"']
    encoding = source.found.encoding or "utf-8"
    if not encoding.startswith("utf"):
        spellings.append(text.encode(encoding, "replace").decode("cp1252", "replace"))
    if re.fullmatch(r"\d{11,19}", text):
        digits = repr(int(text) / 10 ** (len(text) - 1)).removesuffix(".0")
        spellings.append(f"{digits}e+{len(text) - 1}")
    return spellings


def old_names(name: str, source: Source) -> list[str]:
    """Also with a cell of the line above in front, which was done to every repeated name."""
    row = source.found.header_row or 0
    above = {text.strip() for text in source.head[row - 2]} - {""} if row > 1 else set()
    return [*old_spellings(name, source), *(f"{text} {name}" for text in above)]
