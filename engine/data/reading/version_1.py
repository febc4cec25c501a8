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
