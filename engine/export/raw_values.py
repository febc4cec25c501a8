"""What exported code must know to take a raw cell as the file reader does."""

import itertools
import math
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from engine.data.core.table import ColumnSpec, Kind
from engine.data.reading.conversion import code_values
from engine.data.reading.date_text import NUMBER_FORMS, parse_date
from engine.data.reading.levels import are_plain_numbers, spelling_keys
from engine.data.reading.markers import NEVER_LEVELS

_TRUTH_PAIRS = (("true", "false"), ("yes", "no"), ("y", "n"), ("t", "f"))
_MOST_WORDS_VARIED = 4


class Spellings(NamedTuple):
    """How a trimmed cell finds its level: the first of these that knows it decides."""

    # Cells that are missing although a later step would take them for a level.
    missing: tuple[str, ...]
    # Besides the levels themselves.
    exact: dict[str, str]
    # By the cell in lower case, for words that are known in any mix of cases.
    lowered: dict[str, str]
    # By the cell's value, where all the levels are numbers or dates, as `value_kind` says.
    by_value: dict[float, str]
    value_kind: Kind


def spellings_of(spec: ColumnSpec) -> Spellings:
    codes, levels = set(spec.text.missing), frozenset(spec.levels)
    exact = {old: new for old, new in spec.text.spellings if new in levels and old not in codes}
    if spec.text.date_format:
        dates = {parse_date(level, True): level for level in spec.levels}
        by_value = {value: level for value, level in dates.items() if value == value}
        return Spellings(spec.text.missing, exact, {}, by_value, Kind.DATE)
    if are_plain_numbers(spec.levels):
        by_value = {float(level): level for level in spec.levels if math.isfinite(float(level))}
        return Spellings(spec.text.missing, exact, {}, by_value, Kind.CONTINUOUS)
    all_lowered = {level.lower() for level in levels}
    keys = spelling_keys(spec.levels, all_lowered)
    shared = {key for key, count in Counter(keys).items() if count > 1}
    lowered = {}
    for level, key in zip(spec.levels, keys, strict=True):
        if key in shared:
            continue
        usual = _usual_forms(level)
        *found, odd = spelling_keys([*usual, _odd_case(level)], all_lowered)
        if odd == key and not key.startswith("\0"):
            lowered[level.lower()] = level
        for form, form_key in zip(usual, found, strict=True):
            # Databases differ on the lower case of letters outside ASCII.
            covered = form.lower() in lowered and form.isascii()
            taken = form in levels or form in codes or form in NEVER_LEVELS
            if form_key == key and not covered and not taken:
                exact.setdefault(form, level)
    missing = [code for code in sorted(codes | NEVER_LEVELS - levels) if code.lower() in lowered]
    return Spellings(tuple(missing), exact, lowered, {}, Kind.NOMINAL)


def _usual_forms(level: str) -> list[str]:
    """Each word in lower, upper or title case; with composed and decomposed accents."""
    pieces = re.split(r"([^\W\d_]+)", unicodedata.normalize("NFC", level))
    if len(pieces) > 2 * _MOST_WORDS_VARIED + 1:
        pieces = ["".join(pieces)]
    cases = (dict.fromkeys((piece.lower(), piece.title(), piece.upper())) for piece in pieces)
    forms = ["".join(words) for words in itertools.product(*cases)]
    unseen_changes = (unicodedata.normalize("NFD", level), level.replace(" ", "\u00a0"))
    return list(dict.fromkeys((*forms, *unseen_changes)))


def _odd_case(level: str) -> str:
    return level.title().swapcase()


def truth_levels(spec: ColumnSpec) -> tuple[str, str] | None:
    """The levels for true and false, in a column that a database may hold as booleans."""
    by_word = {level.lower(): level for level in spec.levels}
    for yes, no in _TRUTH_PAIRS:
        if len(spec.levels) == 2 and set(by_word) == {yes, no}:
            return by_word[yes], by_word[no]
    return None


def missing_numbers(spec: ColumnSpec) -> list[float]:
    """The values of a continuous or date column that were declared to be missing."""
    return sorted({value for value in code_values(spec, spec.text.missing) if value == value})


def date_order(spec: ColumnSpec) -> str:
    """The order of a written date's parts, such as "dmy". A month in letters is "b"."""
    form = spec.text.date_format
    if not form or form in NUMBER_FORMS:
        return "ymd"
    return "".join(re.findall("%([Yymdb])", form)).lower()
