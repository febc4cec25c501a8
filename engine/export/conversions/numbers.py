"""Numbers that a file wrote with units, signs, grouping or a decimal comma."""

from engine.data.core.table import NumberForm, TextFormat
from engine.data.reading.number_text import OTHER_MARK
from engine.data.reading.units import SHARES, VERSION_1_CURRENCIES
from engine.export.expressions import (
    DIGIT,
    Expr,
    Function,
    Values,
    all_of,
    among,
    case,
    joined,
    negated,
    remarked,
    replaced,
    verbatim,
)

_VERSION_1_UNITS = (*VERSION_1_CURRENCIES, *SHARES)
_SPACES = " \u00a0\u202f\u2009"
_MINUS_SIGNS = "-−–"


def written_number(values: Values, name: str, text: Expr, form: TextFormat) -> Expr:
    """The value of trimmed text, which is missing if the text fits none of the forms."""
    if form.unrecorded:
        grouping = {mark: f"{other}'’{_SPACES}" for mark, other in OTHER_MARK.items()}
        digits, exponent = _without_any_unit(values, name, text), None
    else:
        grouping = _grouping(form)
        forms = _affixes(form.forms)
        digits = case(((_has(text, each), _inner(text, each)) for each in forms), text)
        exponent = _exponent(text, forms, form.forms)
    digits = values.named(f"{name}_digits", digits)
    marks = sorted(grouping, key=lambda mark: mark != form.decimal)
    ungrouped = (_ungrouped(digits, mark, grouping[mark]) for mark in marks)
    plain = case(ungrouped, replaced(digits, [(",", ".")]))
    return Function.NUMBER(
        values.named(f"{name}_plain", joined(plain, exponent) if exponent else plain)
    )


def _grouping(form: TextFormat) -> dict[str, str]:
    """The grouping characters beside each decimal mark.

    The column's own mark is always there: amounts that were all below 1,000 may grow.
    """
    grouping = {form.decimal: {OTHER_MARK[form.decimal]}}
    for each in form.forms:
        if each.grouping:
            implied = [OTHER_MARK[sign] for sign in each.grouping if sign in OTHER_MARK]
            mark = each.decimal or next(iter(implied), form.decimal)
            grouping.setdefault(mark, set()).update(each.grouping)
    return {mark: "".join(sorted(signs)) for mark, signs in grouping.items()}


def _ungrouped(digits: Expr, mark: str, signs: str) -> tuple[Expr, Expr]:
    """Whether the signs part thousands here, and the digits without them."""
    sign = f"[{signs}]"
    grouped = Function.FITS(digits, f"*{DIGIT}{sign}{DIGIT * 3}", f"*{sign}{DIGIT * 3}[{mark}eE]*")
    slips = ("0*", "[-+]0*", f"*{DIGIT * 4}{sign}*", f"*{sign}?{sign}*", f"*[{mark}]*{sign}*")
    pairs = [(each, "") for each in signs] + [(",", ".")] * (mark == ",")
    example = f"1{signs[0]}200{mark}75".encode("ascii", "replace").decode().replace("?", " ")
    fits = all_of(grouped, negated(Function.FITS(digits, *slips)))
    return fits, remarked(replaced(digits, pairs), f"as in {example}")


def _affixes(forms: tuple[NumberForm, ...]) -> list[NumberForm]:
    """What may stand around the digits, the longest first. Any amount may turn negative."""
    found = {}
    for each in forms:
        prefix, suffix, negative = each.prefix, each.suffix, each.negative
        # A leading sign can stay on the digits.
        if prefix == ("-" if negative else "+"):
            prefix, negative = "", False
        if prefix and not negative:
            found[f"-{prefix}", suffix] = (True, each.exponent)
        found[prefix, suffix] = (negative, each.exponent)
    found.pop(("", ""), None)
    return [
        NumberForm(*around, negative=found[around][0], exponent=found[around][1])
        for around in sorted(found, key=lambda around: (-len("".join(around)), around))
    ]


def _has(text: Expr, form: NumberForm) -> Expr:
    return Function.FITS(text, f"{verbatim(form.prefix)}?*{verbatim(form.suffix)}")


def _inner(text: Expr, form: NumberForm) -> Expr:
    return joined("-" * form.negative, Function.SLICE(text, len(form.prefix), -len(form.suffix)))


def _exponent(text: Expr, affixes: list[NumberForm], forms: tuple[NumberForm, ...]) -> Expr | None:
    """Such as e-2 for a percentage that stands for a fraction. Multiplying would be inexact."""
    if not any(each.exponent for each in forms):
        return None
    bare = next((each.exponent for each in forms if each.is_plain), 0)

    def written(exponent: int) -> str:
        return f"e{exponent}" if exponent else ""

    return case(((_has(text, each), written(each.exponent)) for each in affixes), written(bare))


def _without_any_unit(values: Values, name: str, text: Expr) -> Expr:
    """For version 1 projects, which did not record which unit or sign a column had."""
    around = f"()+{_MINUS_SIGNS}{_SPACES}"
    dotted = [(unit, unit[:-1]) for unit in _VERSION_1_UNITS if unit.endswith(".")]
    text = values.named(f"{name}_text", replaced(text, dotted))
    unit = values.named(f"{name}_unit", Function.STRIP(text, f"0123456789.,'’{around}"))
    known = among(unit, (each.removesuffix(".") for each in _VERSION_1_UNITS))
    signed = values.named(f"{name}_signed", case([(known, replaced(text, [(unit, "")]))], text))
    negative = Function.FITS(Function.STRIP(signed, _SPACES), f"[{_MINUS_SIGNS}(]*", "*-")
    number = joined(case([(negative, "-")], ""), Function.STRIP(signed, around))
    # Such as 65+, which was no number then.
    return case([(Function.FITS(signed, "*[+]"), None)], number)
