"""Opening, finding and refreshing a table that exceeds the memory budget."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QFileDialog

from engine.data.core.memory import memory_budget
from engine.data.core.options import GUESS_ALL
from engine.errors import UserError
from engine.progress import Progress
from engine.project.file import load_project, save_project
from engine.project.refreshing import read_for_refresh, refreshed
from engine.project.relocating import with_source_at
from tests.gui.importing.test_refresh import read_again
from tests.sampled_tables import TINY_BUDGET, sampled_project, write_sales


@pytest.fixture(autouse=True)
def tiny_budget():
    with memory_budget(TINY_BUDGET):
        yield


def test_a_folder_opens_on_a_sample_and_is_found_again(window, settle, tmp_path, monkeypatch):
    (folder := tmp_path / "sales").mkdir()
    for name in ("a.parquet", "b.parquet"):
        write_sales(folder / name, 900)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    window.action("open_folder").trigger()
    settle()
    project = window.document.project
    assert (project.table.row_count, project.sampled.total_rows) == (500, 1_800)
    panel = window.show_panel("data")
    settle()
    assert panel.bar.count.toolTip().count("500 sample rows") == 1

    save_project(saved := tmp_path / "sales.treewright", project, {}, Progress())
    old, folder = folder, shutil.copytree(folder, tmp_path / "copy", copy_function=shutil.copy)
    shutil.rmtree(old)
    monkeypatch.setattr(window, "when_safe_to_leave", lambda then: then())
    monkeypatch.setattr(window, "notify", (said := []).append)
    window.open_path(saved)
    settle()
    assert "sales, is no longer in" in said[-1] and window.document.tree is not None
    window.action("find_source").trigger()
    settle()
    assert window.document.project.source == str(folder)
    assert not window.document.project.sampled.trouble()


def test_a_folder_is_scored_from_the_window(analyst, tmp_path, monkeypatch, choose_path):
    (folder := tmp_path / "new").mkdir()
    files = [write_sales(folder / name, 900) for name in ("a.csv", "b.csv")]
    analyst.document.open(sampled_project(files[0]), "Open")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    choose_path(scored := tmp_path / "scored.csv")
    analyst.window.action("score_folder").trigger()
    analyst.settle()
    leaves = pd.read_csv(scored)["leaf"].tolist()
    assert len(leaves) == 1_800 and leaves[:900] == leaves[900:]


def test_reading_again_keeps_the_sample_and_follows_a_longer_source(analyst, tmp_path):
    before = sampled_project(path := write_sales(tmp_path / "sales.csv", 900))
    analyst.document.open(before, "Open")
    read_again(analyst)
    after = analyst.document.project
    assert after is not before
    assert np.array_equal(after.sampled.rows, before.sampled.rows)
    assert np.array_equal(after.partition.parts, before.partition.parts)
    write_sales(path, 2_000)
    read_again(analyst)
    after = analyst.document.project
    assert after.sampled.total_rows == 2_000 and not after.sampled.trouble()
    assert after.tree.structure.leaf_count == before.tree.structure.leaf_count


def test_another_table_of_the_same_size_is_not_the_source(tmp_path):
    project = sampled_project(path := write_sales(tmp_path / "sales.csv", 900))
    (other := tmp_path / "other.csv").write_bytes(path.read_bytes().replace(b"north", b"south"))
    with pytest.raises(UserError, match="not the table from which"):
        with_source_at(project, other, Progress())


def test_a_source_that_moved_with_its_project_is_found(tmp_path):
    (folder := tmp_path / "here").mkdir()
    project = sampled_project(write_sales(folder / "sales.csv", 900))
    save_project(folder / "p.treewright", project, {}, Progress())
    moved = load_project(folder.rename(tmp_path / "there") / "p.treewright", Progress())[0]
    assert not moved.sampled.trouble() and moved.source == str(tmp_path / "there" / "sales.csv")


def test_refreshing_a_sample(tmp_path):
    project, progress = sampled_project(path := write_sales(tmp_path / "a.csv", 900)), Progress()

    def refresh(path, **how):
        later = read_for_refresh(project, path, GUESS_ALL, progress)
        return refreshed(project, later, progress, **how).after

    np.testing.assert_array_equal(refresh(path).partition.parts, project.partition.parts)
    larger = refresh(write_sales(tmp_path / "b.parquet", 2_000))
    assert larger.sampled.total_rows == 2_000 and larger.source == larger.sampled.path
    assert larger.tree.structure.leaf_count == project.tree.structure.leaf_count
    small = refresh(write_sales(tmp_path / "c.csv", 300))
    assert small.sampled is None and not small.problem.is_sample
    with pytest.raises(UserError, match="one folder"):
        refresh(tmp_path / "c.csv", append=True)
