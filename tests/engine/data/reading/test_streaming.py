"""A file gives the same specs and values, whether it is read whole or streamed."""

import csv
import gzip
import os
import pickle

import numpy as np
import pyarrow as pa
import pytest
from msgspec.structs import replace
from pyarrow import parquet

from engine.data.core.memory import OverBudget, memory_budget, parse_size
from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.table import Kind
from engine.data.reading import surveying
from engine.data.reading.conversion import with_kind
from engine.data.reading.formats import delimited
from engine.data.reading.proposals import prepared, propose_roles
from engine.data.reading.read import read_table
from engine.data.reading.sampling import open_table
from engine.data.reading.scanning import Scan
from engine.data.reading.single_precision import shortest_decimals
from engine.errors import Cancelled, UserError
from engine.progress import Progress
from tests.written_tables import FORMS, written_column

SEED = int(os.environ.get("TREEWRIGHT_TEST_SEED", 0))
TINY = "10KB"
ROWS = 1_300


def write(path, columns, **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def sample_of(path, options=GUESS_ALL):
    with memory_budget(TINY):
        table, sampled = open_table(path, options)
    assert sampled is not None
    return table, sampled


def scanned(table, sampled, options=GUESS_ALL, needed=None):
    with memory_budget(TINY):
        scan = Scan.of(sampled, table.specs, needed or range(len(table.specs)), options)
        scan = pickle.loads(pickle.dumps(scan))
        batches = [x for each in scan.fragments[::-1] for x in scan.batches(each, Progress())]
    batches.sort(key=lambda batch: batch.first_row)
    sizes = [batch.table.row_count for batch in batches]
    assert [batch.first_row for batch in batches] == [0, *np.cumsum(sizes)[:-1]]
    return {x.name: np.hstack([b.table[x.name].values for b in batches]) for x in table.specs}


def essence(spec):
    """A block of plain numbers is not searched for its signs, so plain forms go by the blocks."""
    forms = tuple(form for form in spec.text.forms if not form.is_plain)
    return replace(
        spec, unsampled=(), unsampled_missing=False, text=replace(spec.text, forms=forms)
    )


def assert_streams_as_whole(path, options=GUESS_ALL, change=lambda table: table):
    whole = change(read_table(path, options))
    table, sampled = sample_of(path, options)
    table = change(table)
    assert list(map(essence, table.specs)) == list(map(essence, whole.specs))
    assert sampled.total_rows == whole.row_count and len(sampled.rows) == 500
    everything = scanned(table, sampled, options)
    for column in whole.columns:
        np.testing.assert_array_equal(table[column.name].values, column.values[sampled.rows])
        np.testing.assert_array_equal(everything[column.name], column.values)
    return whole, table


@pytest.mark.parametrize("form", FORMS)
def test_every_way_to_write_a_column(tmp_path, form):
    random = np.random.default_rng([SEED, list(FORMS).index(form)])
    cells = written_column(form, random, 600)
    # Sorted, so that batches differ: the first has only blanks, and the forms come in turn.
    path = write(tmp_path / "t.csv", {"x": cells, "sorted": sorted(cells), "y": [1, 2] * 300})
    kind = FORMS[form][2]
    assert_streams_as_whole(path, ReadOptions(kinds={"x": kind, "sorted": kind} if kind else {}))


@pytest.mark.parametrize(
    ("usual", "last"),
    [
        (["1.250", "2.500"], "3,5"),
        (["03/04/2025", "05/06/2025"], "04/13/2025"),
        (["1", "2", "3"], "007"),
        (["1", "2.5", "3"], "ask"),
        (["1", "2.5", "3"], "inf"),
        (["2025-01-01", "2025-01-02"], "2025-01-03 10:30"),
        (["north", "south"], "a rare level"),
        (["north", "south"], "NORTH"),
        ([""], "12"),
        ([""], "word"),
    ],
)
def test_the_last_row_counts(tmp_path, usual, last):
    cells = [*np.resize(usual, ROWS - 1), last]
    path = write(tmp_path / "t.csv", {"x": cells, "y": ["a", "b"] * 650}, delimiter=";")
    whole, table = assert_streams_as_whole(path)
    assert table.notes == whole.notes


def typed_columns(rows=ROWS):
    random = np.random.default_rng(SEED)

    def array(values, kind=None):
        return pa.array(values, kind, mask=random.random(rows) < 0.05)

    words = random.choice(["b", " a", "A ", "", "?", "c"], rows)
    return {
        "single": array(random.normal(size=rows).astype("f4")),
        "double": array(np.append(random.normal(size=rows - 1), np.inf)),
        "byte": array(random.integers(-5, 5, rows), pa.int8()),
        "long": pa.array(np.append(np.arange(rows - 1) % 7, 2**60)),
        "flag": array(random.random(rows) < 0.5),
        "word": array(words),
        "coded": array(words).dictionary_encode(),
        "day": array(random.integers(0, 20_000, rows).astype("M8[D]")),
        "moment": array(random.integers(0, 10**9, rows), pa.timestamp("s", "UTC")),
        "lasting": array(random.integers(0, 10**5, rows), pa.duration("s")),
        "nothing": pa.nulls(rows),
    }


def test_the_types_of_parquet(tmp_path):
    parquet.write_table(pa.table(typed_columns()), path := tmp_path / "t.parquet", 300)
    assert_streams_as_whole(path)
    assert_streams_as_whole(path, ReadOptions(kinds={"byte": Kind.NOMINAL, "day": Kind.NOMINAL}))
    assert_streams_as_whole(path, ReadOptions(missing={"byte": ("-5",), "word": ("c",)}))
    whole, table = read_table(path), sample_of(path)
    only = scanned(*table, needed=[2])
    np.testing.assert_array_equal(only["byte"], whole["byte"].values)
    assert np.isnan(only["single"]).all()


def test_single_precision_is_the_shortest_decimal():
    random = np.random.default_rng(SEED)
    singles = np.concatenate(
        [
            random.integers(0, 2**32, 100_000, np.uint32).view("f4"),
            (random.normal(size=100_000) * 10.0 ** random.integers(-9, 9, 100_000)).astype("f4"),
            (2.0 ** np.arange(-149, 128)).astype("f4"),
            np.float32([0, 0.1, 0.3, 16_777_216, np.inf, -np.inf]),
        ]
    )
    np.testing.assert_array_equal(shortest_decimals(singles), singles.astype(str).astype(float))


def test_a_class_that_the_sample_lacks_is_a_class(tmp_path):
    grades = np.arange(20_000) % 2
    grades[12_345] = 7
    path = write(tmp_path / "t.csv", {"x": np.arange(20_000) % 11, "grade": grades})
    assert 12_345 not in sample_of(path)[1].rows
    _, table = assert_streams_as_whole(path, change=lambda x: prepared(x, GUESS_ALL, "grade")[0])
    assert table["grade"].levels == ("0", "1", "7")
    assert_streams_as_whole(path, change=lambda x: with_kind(x, "grade", Kind.ORDINAL))


def test_the_sample_is_uniform_and_depends_only_on_the_rows(tmp_path, monkeypatch):
    columns = {"position": np.arange(20_000), "y": ["a", "b"] * 10_000}
    table, sampled = sample_of(write(tmp_path / "t.csv", columns))
    counts = np.bincount(sampled.rows // 2_000)
    assert ((counts - 50) ** 2 / 50).sum() < 27.9  # chi-square with 9 degrees of freedom, at 0.001
    assert propose_roles(table, "y").identifiers == {"position"}
    parquet.write_table(pa.table(columns), tmp_path / "t.parquet", 777)
    np.testing.assert_array_equal(sample_of(tmp_path / "t.parquet")[1].rows, sampled.rows)


def test_columns_with_too_many_values_to_tally(tmp_path, monkeypatch):
    monkeypatch.setattr(surveying, "MOST_LEVELS_TIDIED", 100)
    moments = [f"{at % 12 + 1}/{at // 12 % 12 + 1}/{2000 + at // 144}" for at in range(3_000)]
    moments[2_000:2_002] = "soon", "2/30/2000x"
    columns = {"key": [f"k{at}" for at in range(3_000)], "day": moments}
    options = ReadOptions(day_first=True)
    whole = read_table(path := write(tmp_path / "t.csv", columns), options)
    table, sampled = sample_of(path, options)
    assert sampled.partial_levels == {"key"} and len(table["key"].levels) < 600
    assert essence(table["day"].spec) == essence(whole["day"].spec)
    assert "at least 2 cells are not dates" in table.notes[0] and "row 2,001" in table.notes[0]
    everything = scanned(table, sampled, options)
    np.testing.assert_array_equal(everything["day"], whole["day"].values)
    np.testing.assert_array_equal(everything["key"][sampled.rows], table["key"].values)


def test_a_folder_as_spark_writes_it(tmp_path):
    table = pa.table(typed_columns()).select(["single", "word"])
    for at, key in enumerate(("2024", "2025", "__HIVE_DEFAULT_PARTITION__")):
        folder = tmp_path / f"year={key}" / "place=New%20York"
        folder.mkdir(parents=True)
        part = table.slice(400 * at, 400)
        parquet.write_table(part.select([1, 0]) if at else part, folder / "p0.snappy.parquet", 150)
        parquet.write_table(table.slice(0, 0), folder / "p1.snappy.parquet")
        (folder / ".p0.snappy.parquet.crc").write_bytes(b"crc")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "README.txt").write_text("What these files are")
    whole, _ = assert_streams_as_whole(tmp_path)
    np.testing.assert_array_equal(whole["year"].values, np.repeat([2024, 2025, np.nan], 400))
    assert whole["place"].levels == ("New York",)
    assert open_table(tmp_path)[1] is None


def test_a_folder_of_text_files(tmp_path):
    write(tmp_path / "a.csv", {"x": ["1,5"] * 900, "y": ["a", "b"] * 450}, delimiter=";")
    write(tmp_path / "b.csv", {"y": ["c"], "x": ["2,5"]}, delimiter=";")
    write(tmp_path / "c.csv", {"x": [], "y": []}, delimiter=";")
    (tmp_path / "d.csv.gz").write_bytes(gzip.compress(b"x;y\n\n3;d\n4;d\n"))
    whole, table = assert_streams_as_whole(tmp_path)
    assert whole["x"].values[-4:].tolist() == [1.5, 2.5, 3, 4]
    assert "d.csv.gz: Skipped 1 empty row." in table.notes
    write(tmp_path / "e.csv", {"x": [1, 2], "z": ["a", "b"]}, delimiter=";")
    with pytest.raises(UserError, match=r"In e.csv: .* only one of them has “y” and “z”"):
        open_table(tmp_path)
    parquet.write_table(pa.table({"x": [1]}), tmp_path / "f.parquet")
    with pytest.raises(UserError, match="both Parquet and text"):
        open_table(tmp_path)
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match="no CSV or Parquet files"):
        open_table(tmp_path / "empty")


def test_a_source_that_moved_or_changed(tmp_path):
    path = write(tmp_path / "t.csv", {"x": range(ROWS), "y": ["a", "b"] * 650})
    table, sampled = sample_of(path)
    assert not sampled.trouble()
    path.write_text(path.read_text() + "5,a\n")
    with pytest.raises(UserError, match=r"t\.csv, has changed"):
        scanned(table, sampled)
    path.unlink()
    assert "t.csv, is no longer in" in sampled.trouble()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"1,a,b\n", r"Line 2,502 has 3 cells.* row 2,501\."),
        (b"1,\0\0\n", "line 2,502 holds bytes that are no text"),
        (b"1,\xff\n", "See line 2,502"),
    ],
)
def test_a_bad_row_deep_in_the_file(tmp_path, monkeypatch, line, message):
    monkeypatch.setattr(delimited, "_PIECE_BYTES", 4_000)
    monkeypatch.setattr(delimited, "_HEAD_BYTES", 1_000)
    rows = "1234,città\n".encode() * 2_500
    (path := tmp_path / "t.csv").write_bytes(b"x,y\n" + rows + line + rows)
    with pytest.raises(UserError, match=message):
        sample_of(path)


def test_cancelling(tmp_path):
    table, sampled = sample_of(write(tmp_path / "t.csv", {"x": range(ROWS), "y": range(ROWS)}))
    scan, progress = Scan.of(sampled, table.specs, [0], GUESS_ALL), Progress()
    with memory_budget(TINY):
        batches = scan.batches(scan.fragments[0], progress)
        next(batches)
        progress.cancel()
        with pytest.raises(Cancelled):
            next(batches)


def test_other_formats_are_refused_over_the_budget(tmp_path):
    path = tmp_path / "t.arff"
    path.write_text("@relation t\n@attribute x numeric\n@data\n" + "1\n" * 1_000)
    with memory_budget(TINY), pytest.raises(OverBudget, match=r"budget of 10 KB.* CSV or Parquet"):
        open_table(path)


def test_sizes():
    assert [*map(parse_size, ("1GB", "1.5 g", "500MiB"))] == [2**30, 3 * 2**29, 500 * 2**20]
    for text in ("", "12", "0GB", "-1GB", "much"):
        with pytest.raises(UserError, match="such as"):
            parse_size(text)
