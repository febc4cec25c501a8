"""SQL that turns a table's raw column into the value that the tree tests."""

from collections.abc import Iterable
from functools import cache

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect as Quoting
from sqlglot.generator import Generator

from engine.data.core.formatting import DAY, exact_number
from engine.data.core.table import ColumnSpec, Kind
from engine.data.reading.date_text import MONTHS, NUMBER_FORMS
from engine.export.raw_values import date_order, missing_numbers, spellings_of, truth_levels
from engine.export.sql_dialects import Dialect

_UNITS = " £¥%)"


@cache
def _generator(quoting: str) -> Generator:
    return Quoting.get_or_raise(quoting).generator()


def quoted_name(name: str, dialect: Dialect) -> str:
    return str(_generator(dialect.quoting).sql(exp.Identifier(this=name, quoted=True)))


def text_literal(text: str, dialect: Dialect) -> str:
    literal = str(_generator(dialect.quoting).sql(exp.Literal.string(text)))
    if dialect.quoting == "tsql":
        # A backslash at the end of a line would join it to the next.
        return "N" + literal.replace("\\\n", "\\' + N'\n").replace("\\\r", "\\' + N'\r")
    # Spark replaces ${name} even inside quotes.
    return literal.replace("${", "$\\u007b") if dialect.quoting == "spark" else literal


def number_literal(number: float) -> str:
    """With an exponent, or some databases would take a fraction as an exact decimal."""
    text = exact_number(number)
    return text if "e" in text or "." not in text else f"{text}e0"


def among(value: str, literals: Iterable[str], negated: bool = False) -> str:
    items = list(literals)
    if len(items) == 1:
        return f"{value} {'<>' if negated else '='} {items[0]}"
    return f"{value} {'NOT IN' if negated else 'IN'} ({', '.join(items)})"


def case(whens: Iterable[tuple[str, str]], otherwise: str = "", subject: str = "") -> str:
    lines = [f"WHEN {condition} THEN {result}" for condition, result in whens]
    if not lines:
        return otherwise or "NULL"
    lines += [f"ELSE {otherwise}"] if otherwise else []
    return "".join((f"CASE {subject}".rstrip(), *(f"{NEW_LINE}  {each}" for each in lines))) + (
        f"{NEW_LINE}END"
    )


# Stands for a line break until the query is indented, so that breaks in users' text are not.
NEW_LINE = "\0"


class ColumnReader:
    """Gives a column's stages: the first sees the table's column, and each later one `value`."""

    def __init__(self, spec: ColumnSpec, source: str, value: str, dialect: Dialect) -> None:
        self.spec, self.source, self.value, self.dialect = spec, source, value, dialect

    def stages(self) -> list[str]:
        spec, dialect, value = self.spec, self.dialect, self.value
        if spec.kind.has_levels:
            return self._level_stages()
        if spec.kind is Kind.DATE:
            stages, checks = self._date_stages(), []
        else:
            stages = self._number_stages()
            checks = [dialect.finite.format(value)] if dialect.finite else []
        if codes := missing_numbers(spec):
            checks.append(among(value, map(number_literal, codes), negated=True))
        return [*stages, f"CASE WHEN {' AND '.join(checks)} THEN {value} END"] if checks else stages

    def _text(self, text: str) -> str:
        return text_literal(text, self.dialect)

    def _number_stages(self) -> list[str]:
        """Text loses its units and gets a decimal point; a number is taken as it is."""
        dialect, value, source = self.dialect, self.value, self.source
        text = f"CAST({source} AS {dialect.text_type})"
        for old, new in (("R$", ""), ("$", ""), ("€", ""), ("(", "-")):
            text = f"REPLACE({text}, {self._text(old)}, '{new}')"
        is_text = dialect.is_text.format(source)
        mark = self.spec.text.decimal
        other = "." if mark == "," else ","
        # Only a cell such as 1,234 could have either mark, and it has the training file's.
        either = f"{value} LIKE '%{other}___' AND REPLACE({value}, '-', '') NOT LIKE '0%'"
        usual = f"{value} NOT LIKE '%{other}%' OR {value} LIKE '%{other}%{mark}%'"
        usual += f" OR {either} AND {value} NOT LIKE '%{mark}%'"
        once = f"{value} NOT LIKE '%{mark}___{mark}___%'"
        pointed = {
            ".": f"REPLACE({value}, ',', '')",
            ",": f"REPLACE(REPLACE(REPLACE({value}, ' ', ''), '.', ''), ',', '.')",
        }
        return [
            f"CASE WHEN {is_text} THEN {dialect.strip.format(text, self._text(_UNITS))} END",
            case([(f"({usual}) AND {once}", pointed[mark])], pointed[other]),
            case([(is_text, dialect.parse_number.format(value))], dialect.number.format(source)),
        ]

    def _level_stages(self) -> list[str]:
        spec, dialect, value, text = self.spec, self.dialect, self.value, self._text
        spellings = spellings_of(spec)
        first = dialect.text.format(self.source)
        if truth := truth_levels(spec):
            words = (("'true'", "'1'", "'1.0'"), ("'false'", "'0'", "'0.0'"))
            boolean, cast = dialect.boolean.format(self.source), first
            pairs = zip(words, truth, strict=True)
            first = case(((f"{boolean} AND {among(cast, w)}", text(to)) for w, to in pairs), cast)
        others: dict[str, list[str]] = {}
        for other, level in spellings.exact.items():
            others.setdefault(text(level), []).append(text(other))
        whens = [(among(value, forms), level) for level, forms in others.items()]
        if spellings.missing:
            whens.insert(0, (among(value, map(text, spellings.missing)), "NULL"))
        whens += [
            (f"LOWER({value}) = {text(word)}", text(level))
            for word, level in spellings.lowered.items()
        ]
        stages = [first, case(whens, value)] if whens else [first]
        by_value = [(number_literal(key), text(level)) for key, level in spellings.by_value.items()]
        if spellings.value_kind is Kind.DATE:
            dates = self._date_stages()
            if dialect.date_text:
                stages[0] = dates[0]
            return [*stages, *dates[1:], case(by_value, subject=value)]
        if by_value:
            # 07 is a code, and not the number 7.
            start = dialect.substring.format(value, 1, 2)
            number = dialect.parse_number.format(f"REPLACE({value}, ',', '.')")
            stages.append(f"CASE WHEN {start} NOT BETWEEN '00' AND '09' THEN {number} END")
            stages.append(case(by_value, subject=value))
        return stages

    def _date_stages(self) -> list[str]:
        """Dates of the database's own types pass through as ISO text."""
        dialect, value, form = self.dialect, self.value, self.spec.text.date_format
        is_iso = f"{value} LIKE '____-__-__%'"
        seconds = [(is_iso, dialect.seconds.format(value))]
        stages = [(dialect.date_text or dialect.text).format(self.source)]
        if form in ("%s", "days"):
            number = dialect.parse_number.format(f"REPLACE({value}, ',', '.')")
            if form == "days":
                rounding = "ROUND({}, 0)" if dialect.quoting == "tsql" else "ROUND({})"
                number = rounding.format(f"({number} - 25569) * {DAY}")
            return [*stages, case(seconds, number)]
        if form in NUMBER_FORMS:
            year, month, day = (
                dialect.substring.format(value, *span) for span in ((1, 4), (5, 2), (7, 2))
            )
            parts = (year, "'-01-01'") if form == "%Y" else (year, "'-'", month, "'-'", day)
            stages.append(case([(is_iso, value)], dialect.plus.join(parts)))
        elif form:
            stages += [self._without_weekday()] if "%b" in form else []
            stages += [case([(is_iso, value)], each) for each in (self._spaced(), self._iso())]
        return [*stages, case(seconds)]

    def _without_weekday(self) -> str:
        dialect, value = self.dialect, self.value
        word = dialect.part.format(value, 1, 0)
        initial = dialect.substring.format(value, 1, 1)
        rest = dialect.substring.format(value, f"{dialect.length.format(word)} + 2", 60)
        return case([(f"{word} LIKE '%,' AND {initial} NOT BETWEEN '0' AND '9'", rest)], value)

    def _spaced(self) -> str:
        """The written date with one space between its parts."""
        dialect, form, text = self.dialect, self.spec.text.date_format, f"LOWER({self.value})"
        if form.startswith("%d%b"):
            pieces = [dialect.substring.format(text, *span) for span in ((1, 2), (3, 3), (6, 40))]
            text = f"{dialect.plus}' '{dialect.plus}".join(pieces)
        signs = ["/", "-", ".", ":"]
        signs += [",", " de "] if "%b" in form else ["t"] * ("T" in form)
        for sign in signs:
            text = f"REPLACE({text}, '{sign}', ' ')"
        for nth in ("1st", "2nd", "3rd", "th") if "%b" in form else ():
            text = f"REPLACE({text}, '{nth}', '{nth[:-2]}')"
        if "%p" in form:
            text = f"REPLACE(REPLACE({text}, 'am', ' 0 am'), 'pm', ' 0 pm')"
        return f"REPLACE({text}, '  ', ' ')"

    def _iso(self) -> str:
        dialect, value, form = self.dialect, self.value, self.spec.text.date_format
        plus = dialect.plus

        def padded(part: str) -> str:
            return f"CASE {dialect.length.format(part)} WHEN 1 THEN '0' ELSE '' END{plus}{part}"

        parts = [dialect.part.format(value, at + 1, at) for at in range(6)]
        named = dict(zip(date_order(self.spec), parts, strict=False))
        year = named["y"]
        century = (
            f"CASE WHEN {dialect.length.format(year)} > 2 THEN ''"
            f" WHEN {year} < '69' THEN '20' ELSE '19' END"
        )
        if "b" in named:
            names: dict[int, list[str]] = {}
            for name, number in MONTHS.items():
                names.setdefault(number, []).append(self._text(name))
            month = case((among(named["b"], each), f"'{at:02}'") for at, each in names.items())
        else:
            month = padded(named["m"])
        pieces = [century, year, "'-'", month, "'-'", padded(named["d"])]
        hour, minute, second = (f"COALESCE({padded(part)}, '00')" for part in parts[3:])
        if "%p" in form:
            later = " ".join(f"WHEN '{at:02}' THEN '{at + 12}'" for at in range(1, 12))
            hour = (
                f"CASE WHEN {value} LIKE '%pm' THEN CASE {hour} {later} ELSE {hour} END"
                f" WHEN {value} LIKE '%am' AND {hour} = '12' THEN '00' ELSE {hour} END"
            )
        if self.spec.has_time or ":" in form:
            pieces += ["' '", hour, "':'", minute, "':'", second]
        return f"{NEW_LINE}    {plus.lstrip()}".join(pieces)
