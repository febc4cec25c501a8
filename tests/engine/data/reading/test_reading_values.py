"""Kinds, numbers, dates and levels."""

from datetime import datetime

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.core.formatting import EPOCH
from engine.data.core.options import AmbiguousFile, ReadOptions
from engine.data.core.table import Kind
from engine.data.reading.date_text import parse_date
from engine.data.reading.number_text import parse_number
from engine.data.reading.read import read_table
from engine.errors import UserError
from tests.reading_helpers import cells, one_column, read, written


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1,234.5", 1234.5), ("1.234,5", 1234.5), ("1 234,5", 1234.5), ("1\u00a0234,5", 1234.5),
        ("1'234.5", 1234.5), ("1,23,456.5", 123456.5), ("1.234.567", 1234567), ("0,125", 0.125),
        ("$1,200.50", 1200.5), ("R$ 1.200,50", 1200.5), ("-€5", -5), ("€-5", -5), ("5 EUR", 5),
        ("(1,200.50)", -1200.5), ("($3)", -3), ("12,5 %", 12.5), ("−7", -7), ("7-", -7),
        ("+7", 7), ("1e-3", 0.001), ("1,5E+3", 1500), (".5", 0.5), ("1.5e-3%", 0.0015),
        ("１２", 12), ("－１，２００．５", -1200.5),
    ],
)  # fmt: skip
def test_numbers(tmp_path, text, number):
    column, _ = one_column(tmp_path, [text, "3"])
    assert column.values.tolist() == [number, 3]


@given(st.integers(-(10**13), 10**13), st.sampled_from(".,"))
def test_grouped_amounts(cents, mark):
    text = f"{cents / 100:,.2f}"
    text = text if mark == "." else text.translate({44: 46, 46: 44})
    assert parse_number(text, mark) == cents / 100


@pytest.mark.parametrize(
    "texts",
    [
        ["001", "01", "1"],
        ["12345678901234567890", "12345678901234567891"],
        ["1", "2", "3+", "1", "3+", "2"],
        ["1.2.3", "1.2.4"],
        ["10-20", "20-30"],
        ["NA", "None", "EU"],
        ["None", "Unknown"],
        ["AA", "Aa", "aa"],
        ["AABB", "AaBb", "aabb"],
        ["AAA", "Aaa", "BB"],
        ["a", "A", "b"],
    ],
)
def test_codes_stay_as_written(tmp_path, texts):
    column, _ = one_column(tmp_path, texts)
    assert column.kind is Kind.NOMINAL and cells(column) == texts


def test_spellings_of_one_word_are_merged_and_recorded(tmp_path):
    texts = ["yes", "Yes", " yes ", "YES", "No", "NO", "No"]
    column, notes = one_column(tmp_path, texts)
    assert cells(column) == ["yes"] * 4 + ["No"] * 3
    assert dict(column.spec.text.spellings) == {"Yes": "yes", "YES": "yes", "NO": "No"}
    assert "--keep-spellings" in notes
    assert len(one_column(tmp_path, texts, keep_spellings=True)[0].levels) == 5
    assert one_column(tmp_path, ["Y", "y", "Y", "N"])[0].levels == ("N", "Y")
    assert len(one_column(tmp_path, ["São Paulo", "Sa\u0303o\u00a0Paulo", "Rio"])[0].levels) == 2


def test_na_is_missing_among_words_only_if_the_file_uses_it_so(tmp_path):
    text = "mass,sex,region\n1,male,EU\nNA,NA,NA\n3,female,SA\n"
    table = read(tmp_path, text)
    assert cells(table["sex"]) == ["male", "", "female"]
    assert table["sex"].spec.text.missing == table["mass"].spec.text.missing == ("NA",)
    assert cells(table["region"]) == ["EU", "NA", "SA"]
    assert "NA" in read(tmp_path, text, keep_markers=True)["sex"].levels


def test_a_stray_word_is_pointed_out_by_row(tmp_path):
    column, notes = one_column(tmp_path, ["twelve" if row == 0 else row for row in range(500)])
    assert column.kind is Kind.CONTINUOUS and column.missing().sum() == 1
    assert "“twelve” in row 1 (line 2" in notes


@pytest.mark.parametrize(
    ("texts", "flags", "firsts"),
    [
        (["1.234", "5.678"], ["--decimal point", "--decimal comma"], ["1.234", "1234"]),
        (["1,234", "12"], ["--decimal point", "--decimal comma"], ["1234", "1.234"]),
        (["03/04/2025"] * 2, ["--dates day-first", "--dates month-first"],
         ["2025-04-03", "2025-03-04"]),
    ],
)  # fmt: skip
def test_ambiguous_columns_are_asked_about(tmp_path, texts, flags, firsts):
    with pytest.raises(AmbiguousFile) as raised:
        one_column(tmp_path, texts)
    assert texts[0] in raised.value.question and all(flag in str(raised.value) for flag in flags)
    tables = [read_table(tmp_path / "table.csv", each.options) for each in raised.value.choices]
    assert [cells(table["x"])[0] for table in tables] == firsts


def test_other_columns_settle_an_ambiguous_one(tmp_path):
    table = read(tmp_path, "a;b;c;d\n1,5;25.461;03/04/2025;13/04/2025\n2;1.000;01/02/2025;\n")
    assert cells(table["b"]) == ["25461", "1000"]
    assert cells(table["c"])[0] == "2025-04-03"
    assert len(table.notes) == 2
    assert cells(read(tmp_path, "a,b\n1.234,x\n5.678,y\n")["a"]) == ["1.234", "5.678"]


@pytest.mark.parametrize(
    ("text", "moment", "form"),
    [
        ("2025-04-23", "2025-04-23", "%Y-%m-%d"),
        ("2025/4/23", "2025-04-23", "%Y/%m/%d"),
        ("23/04/2025", "2025-04-23", "%d/%m/%Y"),
        ("4/23/25", "2025-04-23", "%m/%d/%y"),
        ("03.04.2025", "2025-04-03", "%d.%m.%Y"),
        ("23-Apr-99", "1999-04-23", "%d-%b-%y"),
        ("23APR2025", "2025-04-23", "%d%b%Y"),
        ("April 23, 2025", "2025-04-23", "%b %d, %Y"),
        ("3. März 2025", "2025-03-03", None),
        ("23 de dezembro de 2025", "2025-12-23", None),
        ("2025-04-23T14:30:05", "2025-04-23 14:30:05", "%Y-%m-%dT%H:%M:%S"),
        ("2025-04-23T14:30:05-03:30", "2025-04-23 18:00:05", None),
        ("4/23/2025 12:30 AM", "2025-04-23 00:30:00", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_dates(tmp_path, text, moment, form):
    column, _ = one_column(tmp_path, [text, ""])
    assert column.kind is Kind.DATE and cells(column) == [moment, ""]
    assert form in (None, column.spec.text.date_format)


@settings(max_examples=50)
@given(st.datetimes(datetime(1000, 1, 1)), st.booleans())
def test_dates_agree_with_the_standard_library(moment, day_first):
    moment = moment.replace(microsecond=0)
    text = moment.strftime("%d/%m/%Y %H:%M:%S" if day_first else "%m/%d/%Y %I:%M:%S %p")
    assert parse_date(text, day_first) == (moment - EPOCH).total_seconds()


def test_impossible_and_mixed_dates(tmp_path):
    column, notes = one_column(tmp_path, [f"{day}/02/2023" for day in range(20, 30)])
    assert column.missing().sum() == 1 and "29/02/2023" in notes
    column, notes = one_column(tmp_path, ["13/01/2024", "01/13/2024"] * 3)
    assert column.kind is Kind.NOMINAL and "mixes" in notes


def test_chosen_kinds_orders_and_codes(tmp_path):
    options = ReadOptions(
        kinds={"zip": Kind.CONTINUOUS, "grade": Kind.NOMINAL, "day": Kind.DATE},
        orders={"size": ("S", "M", "L")},
        missing={"temp": ("-200",)},
    )
    assert msgspec.json.decode(msgspec.json.encode(options), type=ReadOptions) == options
    path = written(
        tmp_path, "zip,grade,day,size,temp\n01,10,20250403,L,-200.0\n02,9,20250404,S,5.5\n"
    )
    table = read_table(path, options)
    assert cells(table["zip"]) == ["1", "2"]
    assert table["grade"].levels == ("9", "10")
    assert cells(table["day"]) == ["2025-04-03", "2025-04-04"]
    assert (table["size"].kind, table["size"].values.tolist()) == (Kind.ORDINAL, [2, 0])
    assert cells(table["temp"]) == ["", "5.5"] and table["temp"].spec.text.missing == ("-200",)
    for bad, cause in (
        (ReadOptions(orders={"size": ("S",)}), "leaves out “L”"),
        (ReadOptions(kinds={"size": Kind.CONTINUOUS}), "no numbers"),
        (ReadOptions(kinds={"colour": Kind.NOMINAL}), "no column named"),
    ):
        with pytest.raises(UserError, match=cause):
            read_table(path, bad)
