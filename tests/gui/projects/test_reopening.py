import pandas as pd
import pytest

from engine.data.core.roles import Role
from engine.evaluation.choice import On, SavedTestFile
from gui.data.steps import set_role
from gui.evaluation.evaluator import evaluator_of
from resources import FOLDER

CREDIT = FOLDER / "samples" / "credit.csv"


@pytest.mark.parametrize("fate", ["stays", "moves with the project", "goes"])
def test_a_project_reopens_on_its_test_file(window, settle, choose_path, tmp_path, fate):
    (folder := tmp_path / "work").mkdir()
    pd.read_csv(CREDIT)[:200].to_csv(folder / "test.csv", index=False)
    window.open_path(CREDIT, "Risk")
    settle()
    for path, command in ((folder / "test.csv", "test_on_file"), (folder / "p.treewright", "save")):
        assert window.document.modified == (command == "save")
        choose_path(path)
        window.action(command).trigger()
        settle()
    before = evaluator_of(window).result
    if fate == "goes":
        (folder / "test.csv").unlink()
    elif fate != "stays":
        folder = folder.rename(tmp_path / "moved")
    window.open_path(folder / "p.treewright")
    settle()
    after = evaluator_of(window).result
    if fate == "goes":
        assert after.on is On.TEST and "test.csv is not" in window.banner.message.text()
    else:
        assert after is not before and after.description == "200 rows of test.csv"
        assert after.summary.figures(0)["auc"] == before.summary.figures(0)["auc"]


def test_a_network_path_is_not_followed(tmp_path):
    (tmp_path / "t.csv").touch()
    assert SavedTestFile(f"{tmp_path}/t.csv").find(None)
    assert not SavedTestFile(f"/{tmp_path}/t.csv").find(None)


def test_the_warning_of_a_leak_lasts_as_long_as_the_leak(window, settle, tmp_path):
    frame = pd.read_csv(CREDIT)
    frame.insert(0, "Written off", frame["Risk"].map({"bad": "late", "good": "never"}))
    frame.to_csv(tmp_path / "leak.csv", index=False)

    def warned():
        settle()
        return window.banner.isVisible() and "Written off" in window.banner.message.text()

    window.open_path(tmp_path / "leak.csv", "Risk")
    assert warned()
    set_role(window.document, ["Written off"], Role.IGNORED)
    assert not warned()
    set_role(window.document, ["Written off"], Role.INPUT)
    assert warned()
    window.action("undo").trigger()
    assert not warned()
