import os
import shutil
from dataclasses import replace

import pytest

from engine.progress import Progress
from engine.project.file import load_project, save_project
from gui.widgets.dialogs import choose_file_to_save, choose_table
from resources import FOLDER
from tests.gui.driving import answer, questions


@pytest.fixture
def folder(tmp_path, cli):
    (made := tmp_path / "work").mkdir()
    for name in ("data.csv", "new.csv"):
        shutil.copy(FOLDER / "samples" / "credit.csv", made / name)
    assert not cli("fit", made / "data.csv", "--target", "Risk", "-o", made / "p.treewright").status
    return made


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("moved", [False, True])
def test_no_command_overwrites_the_source_the_project_or_its_input(cli, folder, moved):
    folder = folder.rename(folder.with_name("moved")) if moved else folder
    project, new = folder / "p.treewright", folder / "new.csv"
    os.link(project, folder / "link.csv")
    before = contents(folder)
    for arguments in (
        ("export", project, "-o", folder / "data.csv"),
        ("export", project, "-o", folder / "link.csv"),
        ("predict", project, new, "-o", folder / ".." / folder.name / "data.csv"),
        ("predict", project, new, "-o", new),
    ):
        done = cli(*arguments)
        assert done.status == 2 and ("would overwrite" in done.err or "being scored" in done.err)
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["data.csv", "data", "new.csv"])
def test_no_export_of_the_window_overwrites_a_file_in_use(
    window, settle, choose_path, folder, name
):
    window.open_path(folder / "p.treewright")
    settle()
    choose_path(folder / "new.csv")
    choose_table(window, "Test on a file")
    choose_path(folder / name)
    assert choose_file_to_save(window, "Export", "rows", {".csv": "CSV"}) is None
    assert "would overwrite" in window.banner.message.text()


@pytest.mark.parametrize(
    ("reply", "left"), [("Cancel", "bad"), ("Save as", "bad"), ("Overwrite", "good")]
)
def test_saving_over_another_windows_save_asks(
    qtbot, window, settle, choose_path, folder, reply, left
):
    path = folder / "p.treewright"
    window.open_path(path)
    settle()
    save_project(path, replace(window.document.project, positive_class="bad"), {}, Progress())
    window.document.run("Edit", lambda project, _: replace(project, positive_class="good"))
    window.action("save").trigger()
    settle()
    choose_path(folder / "mine.treewright")
    answer(qtbot, window, reply)
    settle()
    assert load_project(path, Progress())[0].positive_class == left
    assert window.document.modified == (reply == "Cancel")
    if reply != "Cancel":
        os.utime(window.document.path, (0, 0))
        window.action("save").trigger()
        settle()
        assert not questions(window)
