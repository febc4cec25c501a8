"""Levels that are text, in all the spellings that scoring takes for them."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from engine.data.core.table import ColumnSpec
from engine.data.reading.levels import spelling_keys
from engine.data.reading.markers import NEVER_LEVELS
from engine.data.reading.scales import truth_levels, truth_of
from engine.export.expressions import (
    Expr,
    Function,
    Operand,
    Values,
    among,
    case,
    cell,
    lookup,
    lower,
)

_MOST_WORDS_VARIED = 4


def text_key(
    values: Values, name: str, spec: ColumnSpec, tested: Collection[int]
) -> tuple[Expr, list[tuple[str, ...]]]:
    """What to compare, and what it may be for each level. Only `tested` levels need to be found."""
    levels, missing = frozenset(spec.levels), {*spec.text.missing, *NEVER_LEVELS}
    lowered = Counter(level.lower() for level in levels)
    barred = {code.lower() for code in missing}
    if truth_levels(spec.levels):
        return lower(Function.TEXT(cell(spec.name))), _truth_words(spec, barred)
    keys = spelling_keys(spec.levels, lowered)
    sharing = Counter(keys)
    # Engines differ on the lower case of letters outside ASCII.
    any_case = {
        level
        for level, key in zip(spec.levels, keys, strict=True)
        if key == level.lower() and level.isascii() and lowered[key] == 1 and key not in barred
    }
    compared = {level: level.lower() if level in any_case else level for level in spec.levels}
    same: list[tuple[str, ...]] = [(key,) for key in compared.values()]
    wanted = {spec.levels[at]: keys[at] for at in sorted(tested)}
    others = {old: new for old, new in spec.text.spellings if new in wanted}
    for level, key in wanted.items():
        if level not in any_case and sharing[key] == 1:
            forms = _usual_forms(level)
            pairs = zip(forms, spelling_keys(forms, lowered), strict=True)
            others = {form: level for form, found in pairs if found == key} | others
    others = {
        form: compared[level]
        for form, level in others.items()
        if form not in levels | missing
        and not (level in any_case and form.lower() == wanted[level])
    }

    text, words = Function.TEXT(cell(spec.name)), [wanted[x] for x in wanted if x in any_case]
    if not others and len(words) in (0, len(wanted)):
        return lower(text) if words else text, same
    text = values.named(f"{name}_text", text)
    whens = lookup(text, others.items())
    # The code of a value label may be stored as 1.0, or as a float that has no exact text.
    codes: list[tuple[float, Operand]] = [
        (float(form), key) for form, key in others.items() if re.fullmatch(r"-?(0|[1-9]\d*)", form)
    ]
    if codes:
        whens += lookup(values.named(f"{name}_code", number_code(spec.name, text)), codes)
    if len(words) == len(wanted):
        return case(whens, lower(text)), same
    whens += [(among(lower(text), words), lower(text))] if words else []
    return case(whens, text), same


def _truth_words(spec: ColumnSpec, barred: set[str]) -> list[tuple[str, ...]]:
    """For each level, in lower case: the file's own words and those of a database's booleans."""
    written = [*spec.levels, *(old for old, _ in spec.text.spellings)]
    words = [each for word in written for each in lower_cases(word)]
    words += [word for word in ("true", "false", "1", "0", "1.0", "0.0") if word not in barred]
    sides = {word.lower(): truth_of(new) for word, new in spec.text.spellings}
    return [
        tuple(x for x in words if sides.get(x.lower(), truth_of(x)) is truth_of(level))
        for level in spec.levels
    ]


def lower_cases(word: str) -> list[str]:
    """Some engines leave the capitals outside ASCII as they are."""
    return [word.lower(), *(each.encode().lower().decode() for each in (word, word.upper()))]


def number_code(column: str, text: Expr, others: Sequence[tuple[Expr, Operand]] = ()) -> Expr:
    """A cell as a number, where 07 is a code and not 7."""
    return case([*others, (Function.FITS(text, "0[0-9]*"), None)], Function.NUMBER(cell(column)))


def _usual_forms(level: str) -> list[str]:
    """Each word in lower, upper or title case; with composed and decomposed accents."""
    pieces = re.split(r"([^\W\d_]+)", unicodedata.normalize("NFC", level))
    if len(pieces) > 2 * _MOST_WORDS_VARIED + 1:
        pieces = ["".join(pieces)]
    cases = (dict.fromkeys((piece.lower(), piece.title(), piece.upper())) for piece in pieces)
    forms = ["".join(words) for words in itertools.product(*cases)]
    return list(dict.fromkeys((*forms, unicodedata.normalize("NFD", level))))
