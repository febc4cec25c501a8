"""The functions and operators that a formula may use."""

from typing import NamedTuple

MANY = 10_000


class Function(NamedTuple):
    name: str
    usage: str
    help: str
    fewest: int = 1
    most: int = 1


FUNCTIONS = {
    "if": Function(
        "IF",
        "IF(test, then, otherwise)",
        "More pairs of a test and a value may follow. A missing test gives a missing value",
        2,
        MANY,
    ),
    "is_missing": Function("ISMISSING", "ISMISSING(x)", "Whether x is missing"),
    "coalesce": Function(
        "IFMISSING", "IFMISSING(x, instead)", "The first value that is not missing", 2, MANY
    ),
    "abs": Function("ABS", "ABS(x)", "Without its sign"),
    "min": Function("MIN", "MIN(x, y, …)", "The smallest; missing if any is", 2, MANY),
    "max": Function("MAX", "MAX(x, y, …)", "The largest; missing if any is", 2, MANY),
    "round": Function("ROUND", "ROUND(x, decimals)", "Halves go away from zero", 1, 2),
    "floor": Function("FLOOR", "FLOOR(x)", "Rounded down to a whole number"),
    "ln": Function("LN", "LN(x)", "The natural logarithm"),
    "log": Function("LOG", "LOG(x)", "The logarithm to base 10, as in a spreadsheet"),
    "sqrt": Function("SQRT", "SQRT(x)", "The square root"),
    "days": Function("DAYS", "DAYS(end, start)", "The calendar days between two dates", 2, 2),
    "year": Function("YEAR", "YEAR(date)", "Such as 2025"),
    "quarter": Function("QUARTER", "QUARTER(date)", "1 to 4"),
    "month": Function("MONTH", "MONTH(date)", "1 to 12"),
    "day": Function("DAY", "DAY(date)", "The day of the month"),
    "weekday": Function("WEEKDAY", "WEEKDAY(date)", "1 for Sunday to 7 for Saturday"),
    "hour": Function("HOUR", "HOUR(date)", "0 to 23"),
}
OTHER_NAMES = {
    **{"IFS": "if", "IIF": "if", "AND": "and", "OR": "or", "POWER": "pow", "LOG10": "log"},
    **dict.fromkeys(("ISBLANK", "ISNULL", "ISNA", "IS_MISSING", "MISSING"), "is_missing"),
    **{"COALESCE": "coalesce", "IFNULL": "coalesce", "LEAST": "min", "GREATEST": "max"},
    **{"INT": "floor", "DATEDIFF": "days", "DAYS_BETWEEN": "days"},
}
# Each with its sign and how tightly it binds.
OPERATORS = {
    **{"or": ("OR", 1), "and": ("AND", 2)},
    **{"eq": ("=", 4), "ne": ("<>", 4), "lt": ("<", 4), "le": ("<=", 4)},
    **{"gt": (">", 4), "ge": (">=", 4)},
    **{"add": ("+", 5), "sub": ("-", 5), "mul": ("*", 6), "div": ("/", 6), "pow": ("^", 8)},
}
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
KEYWORDS = (
    *("AND", "OR", "NOT", "IN", "BETWEEN", "IS", "NULL", "TRUE", "FALSE"),
    *("CASE", "WHEN", "THEN", "ELSE", "END"),
)


def argument_counts(op: str) -> tuple[int, int] | None:
    """The fewest and the most, or None for an operation that does not exist."""
    if op in FUNCTIONS:
        return FUNCTIONS[op].fewest, FUNCTIONS[op].most
    if op in ("and", "or", "in"):
        return 2, 100 * MANY
    others = {"not": 1, "neg": 1, "between": 3, **dict.fromkeys(OPERATORS, 2)}
    others |= dict.fromkeys(("column", "number", "text", "missing"), 0)
    return (others[op], others[op]) if op in others else None
