import io
import json
import subprocess
import sys
import tracemalloc
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from engine.data.core import limits
from engine.data.core.roles import Roles
from engine.data.core.table import Column, TextFormat
from engine.errors import Cancelled, UserError
from engine.progress import Progress
from engine.project.archive import BLOCK, narrowest_type
from engine.project.file import load_project, save_project
from engine.project.project import Project
from engine.project.recovery import Recovery
from engine.trees.core.criteria import Criterion
from tests import ROOT
from tests.projects import VIEW, StopsAfter, assert_same_project, full_project
from tests.tables import project_of, real_frame, table_of

SAVER = """
import sys, time
from pathlib import Path
from engine.errors import UserError
from engine.progress import Progress
from engine.project.file import load_project, save_project
path = Path(sys.argv[1])
project, _ = load_project(Path(sys.argv[2]), Progress())
"""


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "loans.treewright"
    save_project(path, full_project(), VIEW, Progress())
    return path


def large_project(rows=300_000):
    random = np.random.default_rng(0)
    table = table_of({"x": random.normal(size=rows), "y": random.normal(size=rows)})
    return Project.start(table, Roles("y"))


@pytest.fixture
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "large.treewright"
    save_project(path, large_project(), {}, Progress())
    return path


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for each, content in members.items():
            if content is not None:
                archive.writestr(each, content)


def edit_manifest(path, edit):
    def change(content):
        manifest = json.loads(content)
        edit(manifest)
        return json.dumps(manifest)

    rewrite(path, "project.json", change)


def refusal(path):
    with pytest.raises(UserError) as raised:
        load_project(path, Progress())
    assert "\n" not in str(raised.value)
    return str(raised.value)


def test_save_then_open_changes_nothing(saved):
    project, view = load_project(saved, Progress())
    assert_same_project(project, full_project())
    assert view == VIEW


def test_a_pruned_regression_tree_reopens_to_the_last_digit(tmp_path):
    project = project_of(real_frame("MASS", "Boston"), "medv")
    save_project(tmp_path / "p.treewright", project, {}, Progress())
    reopened, _ = load_project(tmp_path / "p.treewright", Progress())
    assert reopened.tree.node_scores.tolist() == project.tree.node_scores.tolist()


def test_a_version_1_file_opens_whole(data):
    project, view = load_project(data / "version-1.treewright", Progress())
    assert view == VIEW
    assert list(project.models) == ["By hand", "Root"]
    assert project.tree.annotations[2].name == "Well off"
    assert project.tree.structure.leaf_count == 3
    # Which rows are held out is the file's to say, however a later version would draw them.
    expected = full_project()
    sizes = [int(size) for size in project.partition.sizes.values()]
    assert sizes[:3] == [33, 15, 12] and not any(sizes[3:])
    rows = project.partition.training
    models = {
        name: replace(
            tree.recounted(tree.structure, expected.problem, rows),
            recipe=structs.replace(tree.recipe, criterion=Criterion.GINI),
            version_1_estimates=True,
            edited=False,
        )
        for name, tree in expected.models.items()
    }
    columns = tuple(
        Column(structs.replace(each.spec, text=TextFormat(unrecorded=True)), each.values)
        for each in expected.table.columns
    )
    expected = replace(
        expected,
        problem=replace(expected.problem, table=replace(expected.table, columns=columns)),
        read_options=structs.replace(expected.read_options, percent_points=True),
    )
    assert_same_project(project, replace(expected, partition=project.partition, models=models))


def test_the_partition_is_stored_not_drawn_again(tmp_path):
    project = large_project(500)
    parts = project.partition.parts[::-1].copy()
    project = replace(project, partition=replace(project.partition, parts=parts))
    save_project(tmp_path / "p", project, {}, Progress())
    assert_same_project(load_project(tmp_path / "p", Progress())[0], project)


def test_a_column_of_names_survives(tmp_path):
    names = [f'row\n"{at}" é' for at in range(45_000)]
    project = Project.start(table_of({"name": names, "y": np.arange(45_000)}), Roles("y"))
    save_project(tmp_path / "p", project, {}, Progress())
    assert_same_project(load_project(tmp_path / "p", Progress())[0], project)
    rewrite(tmp_path / "p", "columns/0.levels.jsonl", lambda lines: lines + lines)
    assert "is damaged" in refusal(tmp_path / "p")


def test_numpy_alone_reads_the_file(saved):
    with np.load(saved, allow_pickle=False) as members:
        assert json.loads(members["project.json"])["version"] == 2
        np.testing.assert_array_equal(members["columns/1"], full_project().table["income"].values)


@given(st.lists(st.floats(allow_infinity=False) | st.integers(-40_000, 40_000), min_size=1))
def test_a_narrower_type_loses_nothing(numbers):
    values = np.array(numbers, float)
    np.testing.assert_array_equal(values.astype(narrowest_type(values)), values)


def test_one_late_value_decides_the_type():
    values = np.zeros(2 * BLOCK + 1)
    for last, expected in ((1, "i1"), (200, "i2"), (np.nan, "f4"), (0.1, "f8")):
        values[-1] = last
        assert narrowest_type(values) == np.dtype(expected)


def test_saving_holds_no_copy_of_a_column(tmp_path):
    project = large_project(2_000_000)
    tracemalloc.start()
    save_project(tmp_path / "p", project, {}, Progress())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < project.table["x"].values.nbytes / 2


def test_being_killed_during_a_save_leaves_the_old_file(saved, large):
    before = saved.read_bytes()
    script = f"""{SAVER}
class Stalling(Progress):
    def report(self, fraction, text=""):
        if fraction > 0.7:
            print("writing", flush=True)
            time.sleep(600)
save_project(path, project, {{}}, Stalling())
"""
    command = [sys.executable, "-c", script, saved, large]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as saver:
        said = saver.stdout.readline()
        saver.kill()
    assert said == "writing\n"
    assert max(each.stat().st_size for each in saved.parent.iterdir()) > 1_000_000
    assert saved.read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_running_out_of_room_gives_a_message_and_loses_nothing(saved, large):
    before = saved.read_bytes()
    script = f"""{SAVER}
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
try:
    save_project(path, project, {{}}, Progress())
except UserError as error:
    print(error)
"""
    command = [sys.executable, "-c", script, saved, large]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert result.stdout.startswith(f"Cannot write {saved}")
    assert list(saved.parent.iterdir()) == [saved]
    assert saved.read_bytes() == before


def test_a_cancelled_save_leaves_the_old_file(saved):
    before = saved.read_bytes()
    with pytest.raises(Cancelled):
        save_project(saved, large_project(), {}, StopsAfter(0.5, Progress.cancel))
    assert list(saved.parent.iterdir()) == [saved]
    assert saved.read_bytes() == before


def test_other_files_are_named_for_what_they_are(tmp_path, saved):
    assert "Cannot open" in refusal(tmp_path / "absent.treewright")
    assert "Cannot open" in refusal(tmp_path)
    for content in (b"", b"a,b\n1,2\n"):
        (tmp_path / "other").write_bytes(content)
        assert "is not a Treewright project" in refusal(tmp_path / "other")
    rewrite(saved, "project.json", lambda _: None)
    assert "is not a Treewright project" in refusal(saved)


@pytest.mark.parametrize(
    "edit",
    [
        lambda manifest: manifest.update(version=3, columns="another layout"),
        lambda manifest: manifest["models"][0].update(family="rule list"),
    ],
)
def test_a_newer_file_asks_for_an_update(saved, edit):
    edit_manifest(saved, edit)
    assert "newer version" in refusal(saved)


@pytest.mark.parametrize(
    "edit",
    [
        lambda manifest: manifest.update(rows=59),
        lambda manifest: manifest.update(active="Gone"),
        lambda manifest: manifest.pop("roles"),
        lambda manifest: manifest["roles"].update(target="gone"),
        lambda manifest: manifest["columns"][0].update(name="income"),
        lambda manifest: manifest["columns"][2]["levels"].pop(),
        lambda manifest: manifest["columns"][1].update(kind="nominal"),
        lambda manifest: manifest["partition"].update(holdout=3),
        lambda manifest: manifest["models"][0]["decision"].update(positive=7),
        lambda manifest: manifest["models"][0]["decision"].update(costs=[[1]]),
        lambda manifest: manifest["models"][0].update(fields={}),
        lambda manifest: manifest["models"][0]["arrays"].pop(),
    ],
)
def test_contradictions_are_refused(saved, edit):
    edit_manifest(saved, edit)
    assert "is damaged" in refusal(saved)


@pytest.mark.parametrize(
    ("member", "array"),
    [
        ("columns/1.npy", np.full(60, np.inf)),
        ("columns/1.npy", np.array([{}] * 60)),
        ("columns/4.npy", np.full(60, 1e18)),
        ("columns/5.npy", np.full(60, -1, np.int8)),
        ("partition.npy", np.full(60, 9, np.int8)),
        ("partition.npy", np.full(60, 1, np.int8)),
        ("models/0/column.npy", np.full(5, 99)),
    ],
)
def test_impossible_arrays_and_pickles_are_refused(saved, member, array):
    content = io.BytesIO()
    np.save(content, array)
    rewrite(saved, member, lambda _: content.getvalue())
    assert "is damaged" in refusal(saved)


def test_damage_anywhere_is_refused_or_harmless(saved):
    whole, expected, random = saved.read_bytes(), full_project(), np.random.default_rng(0)
    for end in range(2, len(whole), 197):
        saved.write_bytes(whole[:end])
        assert "is damaged" in refusal(saved)
    refused = 0
    for at in random.integers(0, len(whole), 400):
        saved.write_bytes(
            whole[:at] + bytes([whole[at] ^ random.integers(1, 256)]) + whole[at + 1 :]
        )
        try:
            project, _ = load_project(saved, Progress())
        except UserError:
            refused += 1
        else:
            assert_same_project(project, expected)
    assert refused > 150


def test_sizes_past_the_limits_are_refused_before_unpacking(saved, large, monkeypatch):
    edit_manifest(saved, lambda manifest: manifest.update(rows=10**12))
    assert "limit" in refusal(saved)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    assert "limit" in refusal(large)
    with pytest.raises(UserError, match="limit"):
        save_project(saved, large_project(), {}, Progress())


def test_recovery_writes_the_table_only_when_it_changes(tmp_path):
    recovery, project = Recovery(tmp_path), large_project()
    for name in "abcd":
        latest = replace(project, source=name)
        recovery.write(latest, {"step": name}, "Title", Path("p.treewright"), Progress())
        assert recovery.snapshot().table_file == "a.zip"
    assert (tmp_path / recovery.snapshot().work_file).stat().st_size < 400_000
    with pytest.raises(Cancelled):
        recovery.write(full_project(), {}, "Title", None, StopsAfter(0.5, Progress.cancel))
    restored, view, path = Recovery(tmp_path).read(Progress())
    assert_same_project(restored, latest)
    assert (view, path) == ({"step": "d"}, Path("p.treewright"))
    recovery.write(full_project(), {}, "Title", None, Progress())
    assert_same_project(Recovery(tmp_path).read(Progress())[0], full_project())
    assert len(list(tmp_path.glob("*.zip"))) == 1
