"""Projects saved by release 0.1.0 give the answers that it gave. make.py beside them made both."""

import csv
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from engine.errors import UserError
from engine.progress import Progress
from engine.project import migrations
from engine.project.file import load_project, save_project

FOLDER = Path(__file__).parents[2] / "data" / "saved-by-0.1.0"
NAMES = "trees classifiers weighted sealed revealed ordered numeric counts survival"


@pytest.fixture(params=NAMES.split())
def path(request):
    return FOLDER / f"{request.param}.treewright"


def opened(path):
    return load_project(path, Progress())[0]


def written_by_predict(path):
    return json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))


def test_the_rows_and_predictions_are_the_same_and_survive_saving(path, tmp_path):
    old = opened(path)
    save_project(tmp_path / path.name, old, {}, Progress())
    with np.load(path.with_suffix(".npz")) as answers:
        for project in (old, opened(tmp_path / path.name)):
            np.testing.assert_array_equal(project.partition.parts, answers["parts"])
            assert list(project.models) == list(written_by_predict(path))
            for name, model in project.models.items():
                for key in ("scores", "predicted"):
                    found = getattr(model.predict(project.table), key)
                    expected = answers[f"{name} {key}"]
                    np.testing.assert_allclose(found, expected, 1e-9, 1e-12, err_msg=name)


def values(cells):
    try:
        return [float(cell) for cell in cells]
    except ValueError:
        return list(cells)


def test_a_raw_file_is_scored_the_same(path, tmp_path, cli):
    output = tmp_path / "scored.csv"
    for name, expected in written_by_predict(path).items():
        done = cli("predict", path, FOLDER / "new-loans.csv", "-o", output, "--model", name)
        assert done.status == 0, done.err
        with output.open(newline="", encoding="utf-8") as file:
            found = {column[0]: column[1:] for column in zip(*csv.reader(file), strict=True)}
        for column, cells in expected.items():
            assert values(found[column]) == pytest.approx(values(cells)), (name, column)


def test_hand_work_and_choices_are_kept():
    project = opened(FOLDER / "sealed.treewright")
    assert (project.active, project.positive_class) == ("by hand", "no")
    note = project.tree.annotations[3]
    assert (note.name, note.note) == ("Stretched", "Checked with <finance>")
    structure = project.tree.structure
    assert sorted(structure.ids[structure.hand_work]) == [0, 1, 2, 3, 6]
    decision = project.models["cut-off"].decision
    assert (decision.cutoff, decision.picked_on) == (0.2, ("test",))
    assert not project.partition.settings.revealed
    assert opened(FOLDER / "revealed.treewright").partition.settings.revealed
    assert opened(FOLDER / "weighted.treewright").problem.roles.weight == "weight"
    assert opened(FOLDER / "survival.treewright").problem.roles.event == "closed"


def test_the_files_are_version_1(path):
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("project.json"))["version"] == 1


def test_steps_run_on_version_1_alone(monkeypatch, tmp_path):
    def step(manifest):
        manifest["source"] += " migrated"

    monkeypatch.setattr(migrations, "_FROM_VERSION_1", (*migrations._FROM_VERSION_1, step))
    save_project(tmp_path / "new.treewright", opened(FOLDER / "counts.treewright"), {}, Progress())
    assert opened(tmp_path / "new.treewright").source == "loans.csv migrated"


def test_a_manifest_that_a_step_cannot_follow_is_damaged(monkeypatch):
    monkeypatch.setattr(migrations, "_FROM_VERSION_1", (lambda old: old["rows"].pop("key"),))
    with pytest.raises(UserError, match="is damaged"):
        opened(FOLDER / "counts.treewright")
