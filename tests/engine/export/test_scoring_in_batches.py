"""Scoring in many batches gives what scoring in one gives."""

import errno

import numpy as np
import pytest
from pyarrow import parquet

from engine.data.core.memory import memory_budget
from engine.data.core.roles import Roles
from engine.data.reading.read import read_table
from engine.data.writing import tables
from engine.errors import Cancelled, UserError
from engine.evaluation.separate_file import SeparateFile
from engine.export.scoring import score_file
from engine.progress import Progress
from engine.project.project import Project
from tests.engine.data.reading.test_streaming import TINY, write

ROWS = 900


def cells(usual, *last):
    return [*np.resize(usual, ROWS - len(last)), *last]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    random = np.random.default_rng(1)
    x, month = random.uniform(0, 4, 400).round(2), random.integers(1, 13, 400)
    place = random.choice(["north", "south"], 400)
    columns = {
        "x": x,
        "day": [f"2025-{each:02}-15" for each in month],
        "place": place,
        "y": np.where((x > 2) * 1 + (month > 6) + (place == "north") > 1, "yes", "no"),
    }
    table = read_table(write(tmp_path_factory.mktemp("training") / "t.csv", columns))
    project = Project.start(table, Roles("y")).with_default_tree(Progress())
    assert len(project.model.used_columns()) == 3
    return project


def later_file(path, **changed):
    usual = {"x": ["0.5", "3.5"], "day": ["2025-02-01", "2025-09-01"], "place": ["north"]}
    return write(path, {name: cells(each) for name, each in usual.items()} | changed, delimiter=";")


def score(project, source, path, budget=TINY, progress=None):
    with memory_budget(budget):
        return score_file(project.model, source, path, progress=progress, training=project.table)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize(
    "changed",
    [
        {},
        {"x": cells(["1,250", "3,500"], "2,5")},
        {"x": cells(["1.250", "3.500"], "2,5")},
        {"day": cells(["02/09/2025", "09/02/2025"], "12/31/2025")},
        {"x": cells(["ask"], "1"), "place": cells(["north", "west", "", "SOUTH"], "east")},
        {"x": cells(["1", "3"], "", "900", "soon"), "day": cells([""], "2025-01-01", "7")},
        {"x": cells(["0.001", "0.0002"])},
        {
            "n": cells(["1"], "2.5"),
            "m": cells(["1"], "007"),
            "": cells([""], "a"),
            " ": cells([""]),
        },
    ],
)
def test_batches_agree(project, tmp_path, changed, suffix):
    source = later_file(tmp_path / "later.csv", **changed)
    one, many = tmp_path / f"one{suffix}", tmp_path / f"many{suffix}"
    assert score(project, source, many) == score(project, source, one, None)
    read = parquet.read_table if suffix == ".parquet" else lambda path: path.read_bytes()
    assert read(many) == read(one)


def test_a_proof_in_the_last_row_holds_for_the_first(project, tmp_path):
    days = cells(["02/09/2025", "09/02/2025"], "12/31/2025")
    source = later_file(tmp_path / "later.csv", day=days, x=cells(["1,250"], "2,5"))
    score(project, source, tmp_path / "out.parquet")
    assert parquet.read_table(tmp_path / "out.parquet")["predicted"][:2].to_pylist() == [
        "no",
        "yes",
    ]


def test_a_failure_leaves_the_old_result(project, tmp_path, monkeypatch):
    source, path = later_file(tmp_path / "later.csv"), tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(UserError, match="ambiguous"):
        score(project, later_file(source, day=cells(["2025-01-01"], "02/09/2025")), path)
    source.write_text(later_file(source).read_text() + "1;2;3;4\n1;2025-01-01;north\n")
    with pytest.raises(UserError, match=r"Line 902 has 4 cells.* row 901"):
        score(project, source, path)

    progress, cells_of = Progress(), tables._csv_cells
    monkeypatch.setattr(tables, "_csv_cells", lambda x: progress.cancel() or cells_of(x))
    with pytest.raises(Cancelled):
        score(project, later_file(source), path, progress=progress)

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tables, "_csv_cells", full)
    with pytest.raises(UserError, match=r"Cannot write .*No space left"):
        score(project, source, path)
    assert path.read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_a_folder_whose_files_differ_in_type(project, tmp_path):
    (folder := tmp_path / "parts").mkdir()
    for name, x in (("a", ["1", "3"]), ("b", ["1.5", "3.5"])):
        source = later_file(tmp_path / "later.csv", x=cells(x))
        score(project, source, tmp_path / "typed.parquet")
        typed = parquet.read_table(tmp_path / "typed.parquet", columns=["x", "day", "place"])
        parquet.write_table(typed, folder / f"{name}.parquet")
    assert score(project, folder, tmp_path / "out.parquet").rows == 2 * ROWS
    assert parquet.read_table(tmp_path / "out.parquet")["x"][899:901].to_pylist() == [3, 1.5]
    with pytest.raises(UserError, match="part of the data"):
        score(project, folder, folder / "out.parquet")


def test_a_test_file_over_the_budget_says_that_it_is_sampled(project, tmp_path):
    file = SeparateFile(later_file(tmp_path / "later.csv", y=cells(["no", "yes"], "other")))
    with memory_budget(TINY):
        outcomes, notes, _ = file.outcomes(project.model, project.problem, Progress())
    assert len(outcomes.rows) == 500 and file.is_sample
    assert any("random sample of 500 of its 900 rows" in note for note in notes)
