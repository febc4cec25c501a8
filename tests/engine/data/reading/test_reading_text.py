"""Delimited text as people save it."""

import csv
import gzip
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.core import limits, memory
from engine.data.core.options import ReadOptions
from engine.data.reading.formats import delimited
from engine.data.reading.read import read_pasted, read_table
from engine.errors import Cancelled, UserError
from engine.progress import Progress
from tests.reading_helpers import cells, contents, read, written
from tests.tables import CASES

CLEAN = (
    "città,prezzo,giorno,esito\n"
    "Forlì,1200.75,2024-01-15,sì\n"
    "Cantù,850.5,2024-02-03,no\n"
    "Forlì,,2024-03-28,sì\n"
    "Cantù,-15300,2024-04-04,no\n"
    "Forlì,7.25,2024-05-09,no\n"
)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "stated delimiter": "sep=;\n" + SEMICOLONS,
    "grouped": SEMICOLONS.replace("1200", "1.200").replace("15300", "15.300"),
    "currency": SEMICOLONS.replace("1200,75", "€ 1.200,75").replace("-15300", "-15.300,00 €"),
    "windows": SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "marked": CLEAN.encode("utf-8-sig"),
    "no last newline": CLEAN.rstrip(),
    "titles": "Prices, by town\nPrinted: today\n\n" + CLEAN,
    "padded titles": "Prezzi;;;\n;;;\n" + SEMICOLONS,
    "labelled titles": "Office:,north,,\nYear:,2024,,\n" + CLEAN,
    "comments": "# one, two\n# three\n" + CLEAN,
    "footnotes": CLEAN + "\nSource: the office, 2024\n* provisional\n",
    "padded footnote": SEMICOLONS + "Fonte: ufficio;;;\n",
    "total": CLEAN + "Total,-13241.5,,\n",
    "units": CLEAN.replace("esito\n", "esito\n,EUR,,\n"),
    "empty rows": CLEAN.replace("no\n", "no\n\n,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing delimiter": CLEAN.replace("no\n", "no,\n").replace("sì\n", "sì,\n"),
    "padding": CLEAN.replace(",", " , "),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "lines in one cell": "".join(f'"{line}"\n' for line in CLEAN.splitlines()),
    "quoted after spaces": CLEAN.replace(",sì", ', "sì"').replace(",no", ', "no"'),
    "repeated header": CLEAN.replace("Forlì,,", CLEAN.splitlines()[0] + "\nForlì,,"),
    **{f"marker {mark}": CLEAN.replace(",,", f",{mark},") for mark in ("NA", "?", "#NULL!", "-")},
}


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(delimited, "_PIECE_BYTES", 4_000)
    monkeypatch.setattr(delimited, "_HEAD_BYTES", 2_000)
    monkeypatch.setattr(delimited, "_TAIL_BYTES", 300)


@pytest.mark.parametrize("case", sorted(CASES.iterdir()), ids=lambda case: case.name)
def test_hard_cases_read_as_stated(case):
    stated = json.loads((case / "case.json").read_text(encoding="utf-8"))
    table = read_table(case / "train.csv")
    assert table.row_count == stated["expect_rows"]
    assert {name: table[name].kind for name in stated["expect_kinds"]} == stated["expect_kinds"]
    assert sorted(table[stated["target"]].levels) == stated.get("expect_classes", [])
    for name, count in stated.get("expect_missing", {}).items():
        assert table[name].missing().sum() == count
    for name, total in stated.get("expect_sums", {}).items():
        assert table[name].values.sum() == pytest.approx(total)


def test_a_clean_file(tmp_path):
    table = read(tmp_path, CLEAN)
    assert table.notes == ()
    assert [spec.kind for spec in table.specs] == ["nominal", "continuous", "date", "nominal"]
    assert cells(table["prezzo"]) == ["1200.75", "850.5", "", "-15300", "7.25"]
    assert table["città"].values.dtype == np.int32


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_clean_table(tmp_path, form):
    assert contents(read(tmp_path, SAVED[form])) == contents(read(tmp_path, CLEAN))


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("titles", "2 lines above"),
        ("footnotes", "2 lines below"),
        ("total", "totals"),
        ("empty rows", "empty rows"),
        ("empty columns", "3 empty columns"),
        ("repeated header", "1 repeat"),
        ("marker NA", "“NA” counts as missing in “prezzo”"),
    ],
)
def test_what_is_skipped_is_said(tmp_path, form, note):
    assert note in " ".join(read(tmp_path, SAVED[form]).notes)


def test_pasted_and_packed_text(tmp_path):
    clean = contents(read(tmp_path, CLEAN))
    assert contents(read_pasted(SEMICOLONS.replace(";", "\t"))) == clean
    assert contents(read(tmp_path, gzip.compress(CLEAN.encode()), "table.csv.gz")) == clean
    assert contents(read(tmp_path, SAVED["tabs"], "export.xls")) == clean


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("a,a,,b\n1,2,3,x\n4,5,6,y\n", ["a", "a (2)", "Column 3", "b"], 2),
        ("5.1,3.5,red\n4.9,3.0,red\n4.7,3.2,blue\n", ["Column 1", "Column 2", "Column 3"], 3),
        ("p,x\n" + "e,x\np,b\ne,b\n" * 3, ["Column 1", "Column 2"], 10),
        ("By year, all towns\n\ntown,2023,2024\nRome,5,6\nBari,7,8\n", ["town", "2023", "2024"], 2),
        ("town,2023,2024\nRome,5,6\nBari,7,8\n", ["town", "2023", "2024"], 2),
        ("home owner, age\nmaybe,30\n" + "no,41\n" * 4, ["home owner", "age"], 5),
        ("0,1,2\n5,6,7\n8,9,3\n", ["0", "1", "2"], 2),
        ('"a","b"\n"r1",1,2\n"r2",3,4\n', ["Column 1", "a", "b"], 2),
        (",value\n0,1.5\n1,2.5\n", ["Column 1", "value"], 2),
        ("town,Men,,Women,\n,old,young,old,young\nRome,1,2,3,4\nBari,5,6,7,8\n",
         ["town", "Men old", "Men young", "Women old", "Women young"], 2),
        ("size\n1,5\n2,25\n", ["size"], 2),
        ("town\nNew York\nSan Remo\n", ["town"], 2),
    ],
)  # fmt: skip
def test_headers(tmp_path, text, names, rows):
    table = read(tmp_path, text)
    assert [spec.name for spec in table.specs] == names
    assert table.row_count == rows


@pytest.mark.parametrize(
    "last", ["Total,7,9", "Eni,,", "Gulf,,", ",,4", "Royal Dutch Shell plc,1,2"]
)
def test_odd_last_rows_stay(tmp_path, last):
    assert read(tmp_path, f"firm,a,b\nEni,1,2\nBP,3,4\nEsso,5,6\n{last}\n").row_count == 4


def test_guesses_can_be_overridden(tmp_path):
    assert read(tmp_path, SAVED["total"], keep_footer=True).row_count == 6
    assert read(tmp_path, "a,b\nc,d\n1,2\n", header_row=2).specs[0].name == "c"
    assert len(read(tmp_path, "a:b\n1:2\n", delimiter=":").columns) == 2
    polish = read(tmp_path, "miasto,n\nŁódź,1\n".encode("cp1250"), encoding="cp1250")
    assert polish["miasto"].levels == ("Łódź",)
    assert read(tmp_path, 'a,b\n"x,1\ny,2\n', quote="")["a"].levels == ('"x', "y")


def test_short_rows_are_kept_and_pointed_out(tmp_path):
    table = read(tmp_path, "a,b,c\n1,2,3\n4,5\n6,7,8\n")
    assert cells(table["c"]) == ["3", "", "8"]
    assert "line 3" in table.notes[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b"a,b\n", "no rows"),
        (bytes(range(256)) * 20, "binary"),
        (b"a,b,c\n1,2,3\n4,5,6\n7,8", "cut off"),
        (b'a,b\n1,x\n2,"y\n3,z\n4,w\n', "Line 3 opens a quote"),
        (b'a,b\n1,"x"\n2,"y', "Line 3 opens a quote"),
        (b"a,b\n1,2\n3,4,5\n6,7\n8,9\n", "Line 3 has 3 cells"),
        (b"<html><table></table></html>", "web page"),
    ],
)
def test_bad_files_get_one_plain_line(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause) as raised:
        read(tmp_path, content)
    assert "table.csv" in str(raised.value) and "\n" not in str(raised.value)


def test_missing_file_folder_and_bad_options(tmp_path):
    for path, cause in ((tmp_path / "none.csv", "no such file"), (tmp_path, "folder")):
        with pytest.raises(UserError, match=cause):
            read_table(path)
    for options in ({"encoding": "klingon"}, {"delimiter": "ab"}, {"header_row": 99}):
        with pytest.raises(UserError):
            read(tmp_path, CLEAN, **options)


def test_limits(tmp_path, monkeypatch):
    assert limits.MAX_ROWS >= 20_000_000 and limits.MAX_COLUMNS >= 10_000
    with pytest.raises(UserError, match="20,001 columns"):
        read(tmp_path, ",".join(f"c{at}" for at in range(20_001)) + "\n" + "1," * 20_000 + "1\n")
    with pytest.raises(UserError, match="is free"):
        limits.check_memory(2**60)
    monkeypatch.setattr(memory, "MAX_GROWN_ROWS", 3)
    with pytest.raises(UserError, match="more than 3 rows"):
        read(tmp_path, CLEAN)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(UserError, match="unpacks"):
        read(tmp_path, gzip.compress((CLEAN * 9_000).encode()), "table.csv.gz")


def test_cancel(tmp_path):
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        read_table(written(tmp_path, CLEAN), ReadOptions(), progress)


def test_late_cells_count_as_much_as_early_ones(tmp_path, small_pieces):
    rows = [f"{row};{row};1.{100 + row % 900};a;01/02/2024" for row in range(3_000)]
    rows[2_900] = "007;oops;1,5;é;25/02/2024"
    text = "code;n;size;word;day\n" + "\n".join(rows) + "\nFonte: noi\n"
    table = read(tmp_path, text.encode("cp1252"))
    assert table.row_count == 3_000
    assert {"007", "7"} <= set(table["code"].levels)
    assert np.flatnonzero(table["n"].missing()).tolist() == [2_900]
    assert "“oops” in row 2,901 (line 2,902" in " ".join(table.notes)
    assert table["size"].values[0] == 1100
    assert table["word"].levels == ("a", "é")
    assert cells(table["day"])[0] == "2024-02-01"


def test_lone_quotes_and_empty_lines_in_a_long_file(tmp_path, small_pieces):
    rows = [f'{row},{row % 7}" nail\n' + "\n" * (row % 100 == 0) for row in range(2_000)]
    table = read(tmp_path, "n,item\n" + "".join(rows))
    assert table["n"].values.tolist() == list(range(2_000))
    assert len(table["item"].levels) == 7 and table.notes == ("Skipped 20 empty rows.",)
    rows[900] = '900,"open\n'
    with pytest.raises(UserError, match="Line 911 opens a quote"):
        read(tmp_path, "n,item\n" + "".join(rows))


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.text('ab ,;"\n\té\\', max_size=6), st.floats(-1e9, 1e9)),
        min_size=3,
        max_size=20,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_whatever_the_csv_module_writes_comes_back(tmp_path, small_pieces, rows, delimiter, end):
    rows = [(f"x{text}x", number, 0.5) for text, number in rows] * 60
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=end).writerows([("t", "v", "w"), *rows])
    table = read(tmp_path, text.getvalue())
    assert cells(table["t"]) == [row[0] for row in rows]
    assert table["v"].values.tolist() == [row[1] for row in rows]
