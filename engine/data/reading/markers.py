"""What people and programs write in place of a missing value."""

from __future__ import annotations

import pyarrow.compute as pc

from engine.arrays import Mask
from engine.data.reading.texts import Texts, among

# Nobody names a category like this, so these are missing in text columns too.
NEVER_LEVELS = frozenset((
    "?", "<NA>", "\\N", "NaN", "nan", "NaT", "NULL", "(null)", "#NULL!", "#N/A", "#N/D", "#NV",
    "#N/B", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#VALORE!", "#VALOR!", "#WERT!",
    "#NULO!", "#NULLO!", "#RIF!", "#BEZUG!", "#ZAHL!", "#NÚM!", "#NOME?",
))  # fmt: skip
# Among numbers and dates, in any case.
_MARKERS = frozenset(marker.lower() for marker in NEVER_LEVELS) | {
    "na", "n/a", "n.a.", "n.a", "n. a.", "n/d", "n.d.", "n. d.", "nd", "n.v.", "k.a.", "k. a.",
    "s/d", "s/i", "none", "nil", "missing", "unknown", "not available", "no data", "(blank)",
    ".", "..", "...", "…", "-", "--", "---", "–", "—", "??", "???", "*", "**", "/",
}  # fmt: skip


def is_marker(text: str) -> bool:
    return text.lower() in _MARKERS


def marker_mask(texts: Texts) -> Mask:
    return among(pc.utf8_lower(texts), _MARKERS)
