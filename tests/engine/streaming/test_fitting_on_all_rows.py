"""`fit` on a table over the budget, on this machine's threads and on a local Spark."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from engine.data.core.memory import memory_budget
from engine.data.core.options import GUESS_ALL
from engine.data.reading.collecting import batches_of
from engine.data.reading.formats.opening import open_source
from engine.errors import UserError
from engine.progress import Progress
from engine.project.file import load_project
from engine.streaming import spark
from engine.streaming.passes import Pass
from tests.sampled_tables import write_sales

MAIN = Path(__file__).parents[3] / "main.py"
IGNORED = [x for name in ("weight", "cases", "shop", "day", "spent") for x in ("--ignore", name)]
SMALL_TREE = ("--prune", "none", "--max-depth", 4)


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    return write_sales(tmp_path_factory.mktemp("sales") / "sales.parquet", 20_000)


def fit(data, output, *flags, status=0):
    command = [sys.executable, MAIN, "fit", data, "--target", "bought", "-o", output, "--json"]
    flags = (*IGNORED, "--random-rows", "--holdout", 0, *flags)
    done = subprocess.run([*command, *map(str, flags)], capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stderr
    return done.stderr if status else (json.loads(done.stdout), load_project(output, Progress())[0])


def assert_same_tree(first, second):
    splits = [list(map(x.structure.split, range(len(x.structure)))) for x in (first, second)]
    assert splits[0] == splits[1] and len(splits[0]) > 20
    assert np.array_equal(first.shown_tally.counts, second.shown_tally.counts)


def test_the_budget_does_not_change_the_tree(sales, tmp_path):
    said, streamed = fit(sales, tmp_path / "a.treewright", *SMALL_TREE, "--memory", "1MB")
    _, whole = fit(sales, tmp_path / "b.treewright", *SMALL_TREE)
    assert streamed.sampled and not whole.sampled
    assert_same_tree(streamed.tree, whole.tree)
    assert said["fitted_on"] == "all rows" and said["leaves"] == whole.tree.structure.leaf_count
    assert f"The tree was grown on all {whole.tree.tally.rows[0]:,} training rows." in said["notes"]


@pytest.mark.parametrize("flags", [("--preset", "chaid"), ("--model", "logistic")])
def test_what_uses_only_the_sample_says_so(sales, tmp_path, flags):
    said, _ = fit(sales, tmp_path / "a.treewright", *flags, "--memory", "1MB")
    assert said["fitted_on"] == "sample"
    assert any("only the sample" in note or "use the sample" in note for note in said["notes"])


@pytest.mark.skipif(not find_spec("pyspark"), reason="needs the spark extra")
def test_spark_grows_the_same_tree(sales, tmp_path):
    flags = (*SMALL_TREE, "--memory", "1MB")
    said, shared = fit(sales, tmp_path / "a.treewright", *flags, "--spark", "local[2]")
    with memory_budget("1MB"):
        assert said["fitted_on"] == "all rows" and len(Pass.of(shared, ()).fragments) >= 4
    assert_same_tree(shared.tree, fit(sales, tmp_path / "b.treewright", *flags)[1].tree)


@pytest.mark.skipif(not find_spec("pyspark"), reason="needs the spark extra")
def test_spark_is_used_on_one_csv_file_that_fits(tmp_path):
    sales = write_sales(tmp_path / "sales.csv", 200_000)
    assert len(list(batches_of(open_source(sales, GUESS_ALL, Progress())))) > 1
    said, shared = fit(sales, tmp_path / "a.treewright", *SMALL_TREE, "--spark", "local[2]")
    assert "The tree was grown on Spark, at local[2]." in said["notes"]
    assert said["fitted_on"] == "all rows" and shared.sampled is None
    assert not any("sample" in note for note in said["notes"])
    assert_same_tree(shared.tree, fit(sales, tmp_path / "b.treewright", *SMALL_TREE)[1].tree)


def test_spark_says_what_is_missing(monkeypatch, tmp_path):
    monkeypatch.setattr(spark, "find_spec", lambda name: None)
    with pytest.raises(UserError, match="spark extra"):
        spark.check_spark()
    monkeypatch.setattr(spark, "find_spec", lambda name: name)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(UserError, match="needs Java"):
        spark.check_spark()
