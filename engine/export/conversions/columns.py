"""The value that a tree tests, for each kind of column."""

import math
from collections.abc import Collection, Sequence
from typing import TypeAlias

import msgspec
from msgspec.structs import replace

from engine.data.core.naming import quoted
from engine.data.core.table import ColumnSpec, Kind, TextFormat
from engine.data.reading.conversion import code_values
from engine.data.reading.levels import are_plain_numbers
from engine.data.reading.number_columns import infinities
from engine.errors import UserError
from engine.export.conversions.clocks import written_clock
from engine.export.conversions.dates import ISO_PATTERNS, version_1_patterns, written_date
from engine.export.conversions.levels import number_code, text_key
from engine.export.conversions.numbers import written_number
from engine.export.expressions import (
    Expr,
    Function,
    Inexpressible,
    Operand,
    Values,
    among,
    any_of,
    case,
    cell,
    lookup,
    lower,
    within,
)
from engine.export.outputs import Stored
from engine.export.wording import one_line

# The fields of a TextFormat that are followed below, or that its `forms` already express.
FOLLOWED = {
    "decimal", "date_format", "missing", "spellings", "missing_ranges", "named", "forms",
    "patterns", "first_year", "unit", "fractions", "full_width", "strays", "unrecorded",
    "labels", "since_1960",
}  # fmt: skip
_NARROW = [(chr(ord(sign) + 0xFEE0), sign) for sign in "0123456789.,+-%"]
Keys: TypeAlias = Sequence[tuple[str | float, ...]]


class Conversions:
    """Adds the steps of each conversion to `values`."""

    def __init__(self, values: Values, stored: Stored) -> None:
        self.values, self.stored = values, stored

    def of(
        self, name: str, spec: ColumnSpec, tested: Collection[int], may_be_flag: bool
    ) -> tuple[Expr, Keys]:
        """The value, and what it may be for each level. Only `tested` levels need to be found."""
        try:
            if unknown := msgspec.to_builtins(spec.text).keys() - FOLLOWED:
                raise Inexpressible(min(unknown))
            if spec.kind.has_levels:
                return self._level(name, spec, tested)
            return self._without_codes(name, spec, self._value(name, spec, may_be_flag)), ()
        except Inexpressible as part:
            raise UserError(
                f"Exported code cannot read the column {quoted(one_line(spec.name))} as the file"
                f" wrote it: {quoted(one_line(str(part)))}."
            ) from None

    def _level(self, name: str, spec: ColumnSpec, tested: Collection[int]) -> tuple[Expr, Keys]:
        """Levels that were made from numbers, dates or times are found by their value."""
        form = spec.text
        if form.date_format or form.patterns:
            source = replace(spec, kind=Kind.DATE if form.date_format else Kind.CONTINUOUS)
            source = replace(source, has_time=not form.date_format)
            moments = code_values(replace(source, text=TextFormat()), spec.levels)
            return self._value(name, source), [(each,) for each in moments]
        numbers = list(map(float, spec.levels)) if are_plain_numbers(spec.levels) else [math.nan]
        if not all(map(math.isfinite, numbers)):
            return text_key(self.values, name, spec, tested)
        keys, is_flag = [(each,) for each in numbers], {*numbers} == {0, 1}
        if self.stored != Stored.TYPED and (form.unrecorded or not form.is_plain):
            return self._value(name, replace(spec, kind=Kind.CONTINUOUS), is_flag), keys
        text = self.values.named(f"{name}_text", Function.TEXT(cell(spec.name)))
        others = lookup(
            text, ((x, float(level)) for x, level in form.spellings if level in spec.levels)
        )
        return number_code(spec.name, text, [*others, *(_truths(text) if is_flag else ())]), keys

    def _value(self, name: str, spec: ColumnSpec, may_be_flag: bool = False) -> Expr:
        form, raw, is_date = spec.text, cell(spec.name), spec.kind is Kind.DATE
        is_clock = spec.has_time and not is_date
        may_be_flag &= not (is_date or is_clock or form.forms or form.strays)
        if self.stored == Stored.TYPED:
            form = TextFormat()
        elif form.unrecorded and is_date:
            form = replace(form, patterns=version_1_patterns(form.date_format))
        elif is_date and form.strays and not form.patterns:
            # Databases make dates of more texts than the reader does, and abort on others.
            form = replace(form, patterns=ISO_PATTERNS)
        if is_date and not (form.patterns or form.named):
            return Function.SECONDS(raw)
        if not (is_clock or form.forms or form.patterns or form.named or form.full_width):
            has_words = form.strays or any(map(math.isnan, code_values(spec, form.missing)))
            if not (has_words or form.unrecorded or self.stored == Stored.TEXT):
                return Function.FLAG(raw) if may_be_flag else Function.PLAIN(raw)
            if not (may_be_flag or form.unrecorded):
                return Function.NUMBER(raw)
        text = (Function.DATE_TEXT if is_date else Function.TEXT)(raw)
        written = text = self.values.named(f"{name}_text", text)
        if form.full_width or (form.unrecorded and not is_date):
            text = self.values.named(f"{name}_text", self.values.replaced(name, text, _NARROW))
        if is_date:
            value = written_date(self.values, name, text, form)
        elif is_clock:
            value = written_clock(self.values, name, text, form.patterns)
        elif form.forms or form.unrecorded:
            number = written_number(self.values, name, text, form)
            value = case([(Function.IS_TEXT(raw), number)], Function.NUMBER(raw))
        else:
            value = Function.NUMBER(text if form.full_width else raw)
        named: list[tuple[str, Operand]] = [*form.named]
        # A float column spells infinity in its engine's own way.
        for spelling, far in infinities(form):
            sign = "-" * (spelling[0] in "-−")
            named += [(sign + word, far) for word in ("inf", "Inf", "Infinity")]
        return case([*lookup(written, named), *(_truths(written) if may_be_flag else ())], value)

    def _without_codes(self, name: str, spec: ColumnSpec, value: Expr) -> Expr:
        codes = sorted({code for code in code_values(spec, spec.text.missing) if code == code})
        if not codes and not spec.text.missing_ranges:
            return value
        value = self.values.named(f"{name}_coded", value)
        ranges = [within(value, *each) for each in spec.text.missing_ranges]
        return case([(any_of(*([among(value, codes)] if codes else []), *ranges), None)], value)


def _truths(text: Expr) -> list[tuple[Expr, Operand]]:
    """For a column of 0 and 1 that is stored as booleans."""
    return lookup(lower(text), [("true", 1), ("false", 0)])
