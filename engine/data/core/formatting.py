"""Values as text."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from engine.data.core.clock import clock_time
from engine.data.core.table import ColumnSpec, Kind

DAY = 86_400
EPOCH = datetime(1970, 1, 1)
# The years 1 to 9999, in seconds since 1970: from the first up to, but without, the second.
CALENDAR = (-62_135_596_800, 253_402_300_800)
_YEARS = (1600, 2150)


def exact_number(number: float) -> str:
    """The shortest text that reads back as the same float."""
    return repr(float(number) + 0.0).removesuffix(".0")


def rounded_number(number: float, digits: int = 4, among: Sequence[float] = ()) -> str:
    """A statistic for reading: significant digits, but never fewer than the whole part.

    The values that it stands `among` tell whether it is a year.
    """
    if 10 ** (digits - 1) <= abs(number) < 1e15:
        return f"{number:{thousands_mark(number, *among)}.0f}"
    return f"{number:.{digits}g}"


def thousands_mark(*values: float) -> str:
    """A comma, unless all of these may be years."""
    return "" if all(_YEARS[0] <= value <= _YEARS[1] for value in values) else ","


def percent(share: float, decimals: int = 1) -> str:
    """Only none is 0% and only all is 100%."""
    if share != share:
        return "–"
    step = 0.01 / 10**decimals
    edge = step / 2 if decimals else step
    if 1e-12 < share < edge:
        return f"<{step:.{decimals}%}"
    text = f"{share:z.{decimals}%}"
    nearly_all = share < 1 - 1e-12 and (share > 1 - edge or text.startswith("100"))
    return f">{1 - step:.{decimals}%}" if nearly_all else text


def p_text(p_value: float) -> str:
    if p_value != p_value:
        return ""
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def p_phrase(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def value_text(spec: ColumnSpec, value: float) -> str:
    """One stored value of a column, exactly; empty where it is missing."""
    if spec.kind.has_levels:
        return spec.levels[int(value)] if value >= 0 else ""
    if value != value:
        return ""
    if spec.kind is Kind.DATE:
        moment = EPOCH + timedelta(seconds=float(value))
        text = moment.isoformat(" ")
        return text if spec.has_time else text.removesuffix(" 00:00:00")
    return clock_time(value) if spec.has_time else exact_number(value)
