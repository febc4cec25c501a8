"""PMML transformations that turn raw fields into the values that the tree tests."""

from collections.abc import Iterable, Mapping
from xml.sax.saxutils import escape, quoteattr

from engine.data.core.formatting import DAY, exact_number
from engine.data.core.table import ColumnSpec, Kind
from engine.data.reading.date_text import MONTHS
from engine.export.outputs import distinct_names
from engine.export.raw_values import date_order, missing_numbers, spellings_of

# Year, month, day, hour, minute, second, am or pm, and the zone's sign, hours and minutes.
_MOMENT = (
    r"^(\d{4}|\d\d)-(0?[1-9]|1[0-2]|[^-\d]{3,})-(0?[1-9]|[12]\d|3[01])"
    r"(?:[t,: ]+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?"
    r" ?(?:z|utc|gmt|([-+])(\d\d):?(\d\d)?)?)?$"
)
_BLANK = "(a blank cell)"
_PARTS = {"d": r"(\d\d?)(?:st|nd|rd|th)?", "m": r"(\d\d?)", "b": r"([^-/., \d]{3,})"}
_NUMBER_SHAPES = {
    "%Y": (r"^(\d{4})(?:\.0)?$", "$1-01-01"),
    "%Y%m%d": (r"^(\d{4})(\d\d)(\d\d)(?:\.0)?$", "$1-$2-$3"),
}


def element(tag: str, content: str = "", **attributes: object) -> str:
    return (
        f"{opening(tag, **attributes)}{content}</{tag}>"
        if content
        else (f"{opening(tag, **attributes)[:-1]}/>")
    )


def opening(tag: str, **attributes: object) -> str:
    pairs = (f" {name}={quoteattr(str(value))}" for name, value in attributes.items())
    return f"<{tag}{''.join(pairs)}>"


def _escaped(text: str) -> str:
    return escape(text, {"\r": "&#13;", "\n": "&#10;"})


def content(text: str) -> str:
    """In one piece: PMML4S keeps only the last of the pieces in which a parser hands it text."""
    return _escaped(text) if "]]>" in text or "\r" in text else f"<![CDATA[{text}]]>"


def _text(text: str) -> str:
    return element("Constant", content(text), dataType="string")


def _field(name: str) -> str:
    return element("FieldRef", field=name)


def _apply(function: str, *arguments: str | float) -> str:
    parts = (
        each
        if isinstance(each, str)
        else element("Constant", content(exact_number(each)), dataType="double")
        for each in arguments
    )
    return element("Apply", "".join(parts), function=function)


def _sum(*terms: str | float) -> str:
    """From left to right, as the tree adds."""
    total = terms[0]
    for term in terms[1:]:
        total = _apply("+", total, term)
    return str(total)


def _quotient(number: str, divisor: int) -> str:
    return _apply("floor", _apply("/", number, divisor))


def _lookup(name: str, table: Mapping[str, object], kind: str = "string") -> str:
    rows = "".join(
        f"\n        <row><cell>{_escaped(key)}</cell><means>{_escaped(str(value))}</means></row>"
        for key, value in table.items()
    )
    pair = element("FieldColumnPair", field=name, column="cell")
    return element(
        "MapValues", pair + element("InlineTable", rows), outputColumn="means", dataType=kind
    )


class Transformations:
    """Each method adds derived fields to `elements` and gives the name of the last."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.elements: list[str] = []
        self._taken = set(taken)

    def _derive(self, name: str, expression: str, kind: str = "double") -> str:
        (name,) = distinct_names([name], self._taken, "{} {}")
        self._taken.add(name)
        optype = "categorical" if kind == "string" else "continuous"
        self.elements.append(
            element("DerivedField", expression, name=name, optype=optype, dataType=kind)
        )
        return name

    def value(self, spec: ColumnSpec) -> str:
        if spec.kind is Kind.CONTINUOUS:
            return spec.name
        # JPMML lets no missing value into a function of text or a comparison.
        cell = _field(spec.name)
        trimmed = _apply("if", _apply("isMissing", cell), _text(_BLANK), _apply("trimBlanks", cell))
        text = self._derive(f"text({spec.name})", trimmed, "string")
        if spec.kind.has_levels:
            return self._level(spec, text)
        seconds = self._seconds(spec, text)
        if codes := missing_numbers(spec):
            known = _apply("if", _apply("isNotIn", _field(seconds), *codes), _field(seconds))
            present = _apply("if", _apply("isNotMissing", _field(seconds)), known)
            return self._derive(f"known({spec.name})", present)
        return seconds

    def weighted_sum(self, fields: Iterable[str], weights: Iterable[float]) -> str:
        terms = (_apply("*", by, _field(name)) for by, name in zip(weights, fields, strict=True))
        return self._derive(f"sum {len(self.elements) + 1}", _sum(*terms))

    def _level(self, spec: ColumnSpec, text: str) -> str:
        """Missing for a level that is unseen."""
        spellings, name = spellings_of(spec), spec.name
        level = _lookup(text, {level: level for level in spec.levels} | spellings.exact)
        other = ""
        if spellings.lowered:
            lowered = self._derive(f"lower({name})", _apply("lowercase", _field(text)), "string")
            other = _lookup(lowered, spellings.lowered)
        elif spellings.value_kind is Kind.DATE:
            by_value = {repr(value): level for value, level in spellings.by_value.items()}
            other = _lookup(self._seconds(spec, text), by_value)
        elif spellings.by_value:
            short = _apply("replace", _field(text), _text(r"^(-?\d+)[.,](\d*?)0*$"), _text("$1.$2"))
            pointed = {each if "." in each else f"{each}.": each for each in spec.levels}
            other = _lookup(self._derive(f"short({name})", short, "string"), pointed)
        if other:
            if spellings.missing:
                allowed = _apply("isNotIn", _field(text), *map(_text, spellings.missing))
                other = _apply("if", allowed, other)
            exact = _field(self._derive(f"exact({name})", level, "string"))
            level = _apply("if", _apply("isMissing", exact), other, exact)
        return self._derive(f"level({name})", level, "string")

    def _year_first(self, spec: ColumnSpec, text: str) -> str:
        order = date_order(spec)
        patterns = {**_PARTS, "y": r"(\d{4})" if order[0] == "y" else r"(\d{4}|\d\d)"}
        gap = "(?: de |[-/., ]*)" if "b" in order else "[-/.] ?"
        weekday = r"(?:[^\d, ]+, )?" if "b" in order else ""
        shape = f"^{weekday}" + gap.join(patterns[part] for part in order) + r"(\D.*)?$"
        year, month, day = (order.replace("b", "m").index(part) + 1 for part in "ymd")
        shape, new = _NUMBER_SHAPES.get(
            spec.text.date_format, (shape, f"${year}-${month}-${day}$4")
        )
        ordered = _apply("replace", _apply("lowercase", _field(text)), _text(shape), _text(new))
        return _field(self._derive(f"ymd({spec.name})", ordered, "string"))

    def _seconds(self, spec: ColumnSpec, text: str) -> str:
        """By arithmetic on the text, because engines differ in their support for dates."""
        name, written = spec.name, self._year_first(spec, text)
        valid = _apply("matches", written, _text(_MOMENT))
        usable = _apply("if", valid, written, _text("1970-01-01"))
        ordered = _field(self._derive(f"date({name})", usable, "string"))

        def part(title: str, form: str, kind: str = "double") -> str:
            found = _apply("replace", ordered, _text(_MOMENT), _text(form))
            return self._derive(f"{title}({name})", found, kind)

        def number(title: str, expression: str) -> str:
            return _field(self._derive(f"{title}({name})", expression))

        year = _field(part("written year", "$1"))
        century = _apply("if", _apply("lessThan", year, 69), 2000, 1900)
        year = _apply("if", _apply("lessThan", year, 100), _apply("+", year, century), year)
        months = {form: at for at in range(1, 13) for form in (str(at), f"{at:02}")}
        months |= MONTHS if "b" in date_order(spec) else {}
        month = number("month", _lookup(part("written month", "$2", "string"), months, "double"))
        # Years that start in March have the leap day last.
        early = number("early", _quotient(_apply("-", 14, month), 12))
        years = number("years", _apply("-", year, early))
        from_march = _sum(month, -3, _apply("*", early, 12))
        days = _sum(
            _apply("*", years, 365),
            _quotient(years, 4),
            _apply("*", _quotient(years, 100), -1),
            _quotient(years, 400),
            _quotient(_sum(_apply("*", from_march, 153), 2), 5),
            _field(part("day", "$3")),
            -719_469,
        )
        hour = _field(part("hour", "0$4"))
        if "%p" in spec.text.date_format:
            of_twelve = _apply("if", _apply("equal", hour, 12), 0, hour)
            am, pm = (_apply("matches", ordered, _text(half)) for half in ("am", "pm"))
            hour = _apply("if", pm, _sum(of_twelve, 12), _apply("if", am, of_twelve, hour))
        zone = _sum(
            _apply("*", _field(part("zone hours", "$80$9")), 60),
            _field(part("zone minutes", "$80$10")),
        )
        minutes = _apply("-", _sum(_apply("*", hour, 60), _field(part("minute", "0$5"))), zone)
        whole = _sum(_apply("*", number("days", days), DAY), _apply("*", minutes, 60))
        seconds = _apply("if", valid, _sum(whole, _field(part("second", "0$6"))))
        if spec.text.date_format in ("%s", "days"):
            is_number = _apply("matches", _field(text), _text(r"^-?\d+(\.\d*)?([eE]\d+)?$"))
            count = number("count", _apply("if", is_number, _field(text)))
            since = _apply("*", _apply("-", count, 25_569), DAY)
            whole = _apply("rint", since)
            seconds = _apply(
                "if", is_number, count if spec.text.date_format == "%s" else whole, seconds
            )
        return self._derive(f"seconds({name})", seconds)
