"""Formulas against values worked out by hand, and the calendar against the standard library."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from engine.data.core.formatting import value_text
from engine.data.formulas.checking import FormulaError
from engine.data.formulas.parsing import parse
from engine.data.formulas.recoding import Banding, Grouping, band_names
from engine.data.formulas.wording import formula_text
from engine.project.preparation import formula_spec, with_computed
from tests.tables import table_of

TABLE = table_of(
    {
        "debt": [10, 5, None, -2.5],
        "net income": [4, 0, 2, 1],
        "Sepal.Length": [1.005, 2.5, -2.5, 1250],
        "end": ["paid", "late", "lost", None],
        "other": ["paid", "paid", None, None],
        "size": pd.Categorical(["S", "L", "M", None], ["S", "M", "L"], ordered=True),
        "date": pd.to_datetime(["2024-02-29 23:30", "1969-12-31 01:00", None, "2025-01-05 00:00"]),
        "year": ["1", "2", "10", None],
    }
)


def values(text, table=TABLE):
    spec = formula_spec("made", parse(text, table.specs).formula, table)
    column = with_computed(table, spec)["made"]
    return [value_text(column.spec, each) or None for each in column.values]


WORKED = {
    "debt / [net income]": "2.5,,,-2.5",
    '=DEBT - "net income" * 2': "2,5,,-4.5",
    "debt - (`net income` - 1)": "7,6,,-2.5",
    "-debt ^ 2": "100,25,,6.25",
    "IF(debt > 6, 'high', \"low\")": "high,low,,low",
    "IF(debt > 6; 1; debt > 0; 2)": "1,2,,",
    "CASE WHEN debt > 6 THEN 1 ELSE 0 END": "1,0,,0",
    "debt > 0 AND [net income] > 3": "yes,no,no,no",
    "OR(debt > 6, [net income] = 2)": "yes,no,yes,no",
    "NOT debt BETWEEN 0 AND 5": "yes,no,,yes",
    "[end] IN ('LATE', 'lost')": "no,yes,yes,",
    "[end] NOT IN ('paid')": "no,yes,yes,",
    "[end] <> other": "no,yes,,",
    "size >= 'M'": "no,yes,yes,",
    "'M' > size": "yes,no,no,",
    "debt IS NOT NULL": "yes,yes,no,yes",
    "ISMISSING([end]) + ISBLANK(other)": "0,0,1,2",
    "IFMISSING(other, [end], 'none')": "paid,paid,lost,none",
    "LOG([net income] * 250)": f"3,,{np.log10(500)},{np.log10(250)}",
    "LN(debt + 3.5) = 0": "no,no,,yes",
    "SQRT(debt - 1)": "3,2,,",
    "MAX(ABS(debt), 3, MIN([net income], 9))": "10,5,,3",
    "ROUND(Sepal.Length)": "1,3,-3,1250",
    "ROUND(Sepal.Length, 2)": "1.01,2.5,-2.5,1250",
    "ROUND(Sepal.Length, -2)": "0,0,0,1300",
    "year * 2": "2,4,20,",
    "year > 1.5": "no,yes,yes,",
    "DAYS(date, '2024-02-28')": "1,-19782,,312",
    "date - '2025-01-04' = 1": "no,no,,yes",
    "date >= '2024-03-01'": "no,no,,yes",
    "MONTH(date + 1)": "3,1,,1",
    "1e308 * debt": ",,,",
    "7": "7,7,7,7",
}


@pytest.mark.parametrize(("text", "expected"), WORKED.items())
def test_a_formula_gives_the_worked_values_and_reads_back_the_same(text, expected):
    assert values(text) == [each or None for each in expected.split(",")]
    formula = parse(text, TABLE.specs).formula
    assert parse(formula_text(formula, TABLE.specs), TABLE.specs).formula == formula


def test_the_parts_of_a_date_are_the_calendars():
    seconds = np.random.default_rng(1).integers(-4e9, 6e9, 500).tolist()
    dates = [datetime(1970, 1, 1) + timedelta(seconds=each) for each in seconds]
    table = table_of({"at": pd.to_datetime(dates)})
    for name, part in {
        "YEAR": lambda x: x.year,
        "QUARTER": lambda x: (x.month + 2) // 3,
        "MONTH": lambda x: x.month,
        "DAY": lambda x: x.day,
        "HOUR": lambda x: x.hour,
        "WEEKDAY": lambda x: x.isoweekday() % 7 + 1,
    }.items():
        assert values(f"{name}(at)", table) == [str(part(each)) for each in dates]


@pytest.mark.parametrize(
    ("text", "place", "said"),
    [
        ("dept / 2", "dept", "Did you mean “debt”"),
        ("debt / net income", "income", "square brackets"),
        ("ROUDN(debt)", "ROUDN", "Did you mean ROUND"),
        ("(debt + 1", "(", "not closed"),
        ("debt + 1)", ")", "closes nothing"),
        ("debt +", "+", "must follow"),
        ("IF(debt > 1, , 2)", ",", "value is missing"),
        ("other = 'paid", "'paid", "not closed"),
        ("1 + other", "other", "must be a number"),
        ("YEAR(debt)", "debt", "must be a date"),
        ("date > '31/12/2024'", "'31/12/2024'", "2025-04-03"),
        ("ABS(debt, 2)", "ABS(debt, 2", "too many"),
        ("other > 'a'", "other > 'a'", "no order"),
        ("0 < debt < 5", "0 < debt < 5", "two values at a time"),
        ("debt * 1,5", ",", "decimal mark"),
        ("__import__('os')", "__import__", "no function"),
        ("debt % 2", "debt % 2", "cannot do this"),
    ],
)
def test_a_mistake_is_pointed_at(text, place, said):
    with pytest.raises(FormulaError, match=said) as caught:
        parse(text, TABLE.specs)
    assert text[slice(*caught.value.span)] == place


def test_any_text_is_a_formula_or_a_clear_error():
    pieces = "debt other date size 1 .5 'a' \"b\" ( ) ( ) , + - * / ^ = < IF IN NOT AND OR IS NULL"
    pieces += " CASE WHEN THEN END BETWEEN ROUND . [ ; : :: { @ ? SELECT"
    pieces = pieces.split()
    random, read = np.random.default_rng(2), 0
    texts = [" ".join(random.choice(pieces, random.integers(1, 7))) for _ in range(3000)]
    for text in [*texts, "(" * 3000 + "1" + ")" * 3000, "1" + "+1" * 3000, "1e999", "1e", ""]:
        try:
            read += len(values(text)) > 0
        except FormulaError:
            continue
    assert read > 50


def test_a_level_that_the_column_lacks_is_a_caution():
    assert parse("other = 'piad'", TABLE.specs).cautions == (
        "“other” has no level “piad”. Did you mean “paid”?",
    )


def test_groups_and_bands_are_found_again_in_their_formulas():
    for others in (None, "", "rest"):
        grouping = Grouping("end", {"bad": ("late", "lost")}, others)
        assert Grouping.of(grouping.formula) == grouping
        assert Banding.of(grouping.formula) is None
    banding = Banding("debt", (0.0, 5.0), band_names((0, 5), False))
    assert Banding.of(banding.formula) == banding
    assert Grouping.of(banding.formula) is None
    expected = ["5 or more", "5 or more", None, "under 0"]
    assert values(formula_text(banding.formula, TABLE.specs)) == expected
