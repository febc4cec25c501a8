"""Units, percentages, bounds, times and odd dates, in training and in files to be scored."""

import re
from datetime import date, datetime, time, timedelta

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from engine.data.core.options import AmbiguousFile
from engine.data.core.table import Kind, NumberForm
from engine.data.reading.conversion import with_kind
from engine.data.reading.matching import read_like, record_table
from engine.data.reading.number_columns import typed_number
from engine.data.reading.read import read_table
from engine.errors import UserError
from tests.reading_helpers import cells, contents, one_column, read, scored, workbook

SIX = range(1, 8)
NUMBERS = {
    "percent": (["12.3%", "7 %", "-0.5%"], [0.123, 0.07, -0.005]),
    "percent with a comma": (["12,3 %", "%7"], [0.123, 0.07]),
    "percent among fractions": (["12%", "0.15", "0.3"], [0.12, 0.15, 0.3]),
    "a small percent among large fractions": (["2%", "0.8", "0.9"], [0.02, 0.8, 0.9]),
    "percent among points": (["12%", "15", "30"], [12, 15, 30]),
    "a unit": (["39.1 mm", "40mm", "-2 mm"], [39.1, 40, -2]),
    "metric units": (["39.1 mm", "41 mm", "4.07 cm", "0.1 m"], [39.1, 41, 40.7, 100]),
    "plurals": (["1 year", "2 years", "10 Years"], [1, 2, 10]),
    "an unlisted unit": ([f"{n}.5 kmpl" for n in SIX], [n + 0.5 for n in SIX]),
    "one unit among bare numbers": (["70", "81 kg", "65", "90"], [70, 81, 65, 90]),
    "degrees": (["36,6°C", "38°C"], [36.6, 38]),
    "thousands and millions": (["€1.5M", "€565K", "€0"], [1_500_000, 565_000, 0]),
    "crowns": (["10 kr", "1 200,50 kr", "(3 kr)"], [10, 1200.5, -3]),
    "bounds": (["<0.5", "0.5", "7.25", "20", "> 20", "≥30"], [0.4999, 0.5, 7.25, 20, 20.01, 30]),
    "bounds with units": (["<0,1 mg/l", "0,25 mg/l", "3 mg/l"], [0.0999, 0.25, 3]),
    "an open top": ([*map(str, SIX), "10+"], [*SIX, 10]),
    "infinity": (["Inf", "-inf", "1.5", "42"], [60, -10, 1.5, 42]),
    "a slip of the mark": (
        ["0.9", "1.2", "1.1", "0.8", "1.4", "1,250"],
        [0.9, 1.2, 1.1, 0.8, 1.4, 1.25],
    ),
    "no slip": (
        ["90.5", "12.25", "310.1", "8.5", "14", "1,250"],
        [90.5, 12.25, 310.1, 8.5, 14, 1250],
    ),
    "typed exponent": (["50000", "1E5", "7"], [50000, 100000, 7]),
    "times of day": (["8:30", "14:05", "23:59:59"], [30600, 50700, 86399]),
    "halves of the day": (
        ["12:15 AM", "12:15 pm", "1:00:30\u202fPM", "9am"],
        [900, 44100, 46830, 32400],
    ),
    "over a day": (["25:00:00", "100:30:00", "-0:01:00"], [90000, 361800, -60]),
    "around an hour": (["58:30", "59:59", "1:02:03"], [3510, 3599, 3723]),
    "laps": (["1:23.456", "1:25.5"], [83.456, 85.5]),
    "timedeltas": (
        ["0 days 03:00:00", "2 days 00:00:01.5", "1 day, 1:00:00"],
        [10800, 172801.5, 90000],
    ),
    "words": (["2h 50m", "19h", "45m", "PT1H30M"], [10200, 68400, 2700, 5400]),
}


@pytest.mark.parametrize("kind", NUMBERS)
def test_numbers_keep_their_order_and_score_as_they_trained(tmp_path, kind):
    texts, numbers = NUMBERS[kind]
    column, _ = one_column(tmp_path, texts)
    assert column.kind is Kind.CONTINUOUS and column.values.tolist() == numbers
    again = read_like(tmp_path / "table.csv", [column.spec], [0]).table
    assert again["x"].values.tolist() == numbers
    assert [typed_number(column.spec, text) for text in cells(column)] == numbers


@pytest.mark.parametrize("kind", NUMBERS)
def test_they_survive_being_made_levels(tmp_path, kind):
    texts, numbers = NUMBERS[kind]
    one_column(tmp_path, texts)
    table = with_kind(read_table(tmp_path / "table.csv"), "x", Kind.NOMINAL)
    assert contents(read_like(tmp_path / "table.csv", table.specs, [0]).table) == contents(table)
    assert with_kind(table, "x", Kind.CONTINUOUS)["x"].values.tolist() == numbers


@pytest.mark.parametrize(
    "texts",
    [
        ["<=50K", ">50K"],
        ["<=30", "31-40", ">40"],
        ["0", "1", "2", ">2", ">2"],
        ["36 months", "60 months"],
        ["2 doors", "3 doors", "5 doors"],
        ["70 kg", "150 lb", "80 kg", "160 lb"],
        ["1st", "2nd", "3rd"],
        ["12A", "14A", "15A", "16A", "17A", "18A", "19A"],
        ["3E2", "4E1", "7E5"],
        ["3:1", "2:2", "0:4"],
        ["inf", "cav", "art"],
    ],
)
def test_steps_and_codes_stay_levels(tmp_path, texts):
    column, _ = one_column(tmp_path, texts)
    assert column.kind is Kind.NOMINAL and cells(column) == texts


def by_the_record(text, cell):
    """What TextFormat's docstring promises, written without the reader."""
    if cell in dict(text.named):
        return dict(text.named)[cell]
    for form in text.forms or [NumberForm(decimal="."), NumberForm("-", "", ".", "", True)]:
        digits = cell.removeprefix(form.prefix).removesuffix(form.suffix)
        allowed = re.escape(form.decimal + form.grouping)
        if form.prefix + digits + form.suffix == cell and re.fullmatch(rf"[\d{allowed}]+", digits):
            digits = re.sub(f"[{form.grouping}_]", "", digits).replace(",", ".")
            return float(f"{'-' * form.negative}{digits}e{form.exponent}")
    return None


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=4, max_size=12, unique=True),
    st.sampled_from(["{}", "${}", "{} €", "{}%", "{} kg", "CHF {}"]),
    st.sampled_from(["-{}", "({})", "−{}"]),
    st.sampled_from([(".", ""), (".", ","), (",", "."), (",", " "), (".", "'")]),
)
def test_the_spec_alone_gives_every_value(tmp_path_factory, cents, unit, minus, marks):
    def written(amount):
        digits = f"{abs(amount) / 100:,.2f}".translate({46: marks[0], 44: marks[1]})
        return (minus if amount < 0 else "{}").format(unit.format(digits))

    texts = [written(amount) for amount in cents]
    column, _ = one_column(tmp_path_factory.mktemp("forms"), texts)
    expected = [float(f"{amount}e{-4 if '%' in unit else -2}") for amount in cents]
    assert column.values.tolist() == expected
    assert [by_the_record(column.spec.text, text) for text in texts] == expected


def test_plain_columns_are_recorded_as_plain(tmp_path):
    table = read(
        tmp_path, "a,b,c,d\n-1.5,NA,2024-01-31,2024-01-31T10:00\n2e3,3,,2024-02-01 11:00:01\n"
    )
    assert all(spec.text.is_plain for spec in table.specs)
    dated = read(tmp_path, "a;b\nTue, 3 Apr 25 2:30 PM;2024-01-31T10:00:00.5+01:00\n")
    assert [spec.text.patterns for spec in dated.specs] == [
        ("%a, %d %b %y %I:%M %p",),
        ("%Y-%m-%dT%H:%M:%S.%f%z",),
    ]


def test_a_percentage_is_the_same_in_every_format(tmp_path):
    shares = [0.05, 0.123, 0.3]
    book = workbook(tmp_path, [["x"], *([share] for share in shares)])
    text = read(tmp_path, "x\n5%\n12.3%\n30%\n")
    assert scored(tmp_path, read_table(book), "x\n5%\n12.3%\n30%\n")["x"].values.tolist() == shares
    assert read_like(book, text.specs, [0], training=text).table["x"].values.tolist() == shares
    assert scored(tmp_path, text, "x\n5\n12.3\n30\n")["x"].values.tolist() == shares
    points = read(tmp_path, "x\n5%\n12.3%\n30%\n", percent_points=True)
    assert cells(read_like(book, points.specs, [0], training=points).table["x"]) == cells(
        points["x"]
    )
    assert cells(scored(tmp_path, read(tmp_path, "x\n5\n30\n"), "x\n12%\n")["x"]) == ["12"]


def test_units_and_bounds_that_only_the_scored_file_has(tmp_path):
    table = read(tmp_path, "x\n10 mm\n20 mm\n30 mm\n")
    assert cells(scored(tmp_path, table, "x\n1.5 cm\n25\n>30 mm\n2 kg\n")["x"]) == [
        "15",
        "25",
        "30.01",
        "",
    ]
    assert scored(tmp_path, table, "x\ninf\n")["x"].values[0] > 1e20
    with pytest.raises(UserError, match="should hold numbers"):
        scored(tmp_path, table, "x\n2 in\n")
    assert cells(record_table(table.specs, {"x": "2 cm"})["x"]) == ["20"]


def test_values_far_from_training_are_pointed_out(tmp_path):
    euros = read(tmp_path, "x\n" + "".join(f"{n}.5\n" for n in range(10, 90)))
    cents = read(tmp_path, "x\n" + "".join(f"{n}50\n" for n in range(10, 90)))
    assert (
        "far outside the training file's range of 10.5 to 89.5"
        in scored(tmp_path, euros, "x\n1250\n").notes[0]
    )
    assert "same unit" in scored(tmp_path, cents, "x\n12.5\n20\n").notes[0]
    assert scored(tmp_path, euros, "x\n9\n120\n").notes == ()


def test_true_is_one_and_y_is_yes(tmp_path):
    table = read(tmp_path, "a,b,c\nTRUE,yes,1\nFALSE,no,0\n")
    new = scored(tmp_path, table, "a,b,c\n0,N,false\n1.0,true,Y\n")
    assert [cells(column) for column in new.columns] == [
        ["FALSE", "TRUE"],
        ["no", "yes"],
        ["0", "1"],
    ]
    assert one_column(tmp_path, ["yes", "Y", "yes", "no", "no", "N", "0"])[0].levels == (
        "no",
        "yes",
    )
    assert len(one_column(tmp_path, ["T", "F", "N"])[0].levels) == 3
    with pytest.raises(UserError, match="should hold numbers"):
        scored(tmp_path, read(tmp_path, "a\n5\n7\n"), "a\nyes\n")


@pytest.mark.parametrize(
    "levels",
    [
        ("Low", "Medium", "High"),
        ("very_low", "low", "high", "very_high"),
        ("Strongly disagree", "Neutral", "Agree"),
        ("S", "M", "XL"),
        ("under 18", "18-30", "31-99", "100+"),
    ],
)
def test_scales_start_in_their_order(tmp_path, levels):
    assert one_column(tmp_path, sorted(levels))[0].levels == levels


def test_two_steps_are_ordered_once_they_are_ordinal(tmp_path):
    table = read(tmp_path, "x,y\nhigh,1\nlow,2\n")
    assert with_kind(table, "x", Kind.ORDINAL)["x"].levels == ("low", "high")


@pytest.mark.parametrize(
    ("text", "day"),
    [("2024. 01. 05.", "2024-01-05"), ("5.1.2024.", "2024-01-05"), ("2024年1月5日", "2024-01-05"),
     ("9999-12-31 23:59:59.999", "9999-12-31 23:59:59"), ("0001-01-01", "0001-01-01")],
)  # fmt: skip
def test_more_dates(tmp_path, text, day):
    assert cells(one_column(tmp_path, [text])[0]) == [day]


def test_two_digit_years(tmp_path):
    def years(name, short, **options):
        text = f"{name},y\n" + "".join(f"25/03/{year:02},a\n" for year in short)
        table = read(tmp_path, text, **options)
        assert contents(scored(tmp_path, table, text)) == contents(table)
        return [int(day[:4]) for day in cells(table[name])]

    assert years("DOB", [35, 60, 5]) == [1935, 1960, 2005]
    assert years("joined", [55, 62, 68, 70, 85, 99, 3]) == [
        1955,
        1962,
        1968,
        1970,
        1985,
        1999,
        2003,
    ]
    assert years("joined", [85, 99, 24]) == [1985, 1999, 2024]
    assert years("maturity", [30, 65]) == [2030, 2065]
    with pytest.raises(AmbiguousFile, match="--first-year") as raised:
        years("seen", [58, 66])
    chosen = [choice.options.first_year for choice in raised.value.choices]
    assert [years("seen", [58, 66], first_year=each) for each in chosen] == [
        [1958, 1966],
        [2058, 2066],
    ]


def test_a_spreadsheets_damage_to_dates_is_undone(tmp_path):
    days = [date(2023, 1, 2) + timedelta(9 * step) for step in range(30)]
    month_first = [
        datetime(day.year, day.day, day.month) if day.day <= 12 else f"{day:%m/%d/%Y}"
        for day in days
    ]
    counted = [
        day if at % 8 == 0 else (day - date(1899, 12, 30)).days for at, day in enumerate(days)
    ]
    path = workbook(tmp_path, [["a", "b"], *zip(month_first, counted, strict=True)])
    table = read_table(path)
    assert cells(table["a"]) == cells(table["b"]) == list(map(str, days))
    assert contents(read_like(path, table.specs, [0, 1]).table) == contents(table)


def test_times_and_durations_in_typed_files(tmp_path):
    hours = [1, 25, 49]
    rows = [[time(hour % 24, 30), timedelta(hours=hour)] for hour in hours]
    parquet.write_table(
        pa.table({"at": [row[0] for row in rows], "took": [row[1] for row in rows]}),
        tmp_path / "t.parquet",
    )
    for path in (workbook(tmp_path, [["at", "took"], *rows]), tmp_path / "t.parquet"):
        assert contents(read_table(path)) == [
            ("at", "continuous", ["01:30:00"] * 3),
            ("took", "continuous", ["01:00:00", "25:00:00", "49:00:00"]),
        ]


def test_infinity_in_a_typed_file(tmp_path):
    parquet.write_table(pa.table({"x": [1.125, np.inf, 3.0, None]}), tmp_path / "t.parquet")
    assert cells(read_table(tmp_path / "t.parquet")["x"]) == ["1.125", "3.1", "3", ""]


def test_day_counts_under_the_name_of_a_date(tmp_path):
    table = read(
        tmp_path, "order_date,sales to date,updates\n45296,45296,45296\n45307,45307,45307\n"
    )
    assert [spec.kind for spec in table.specs] == ["date", "continuous", "continuous"]
    new = scored(tmp_path, table, "order_date,sales to date,updates\n45296,1,1\n2024-01-16,1,1\n")
    assert cells(new["order_date"]) == cells(table["order_date"]) == ["2024-01-05", "2024-01-16"]
