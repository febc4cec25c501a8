"""A new family is one module and one line in FAMILIES."""

import runpy

import pytest
from PySide6.QtCore import Qt

from engine.models.families import FAMILIES
from engine.progress import Progress
from engine.project.file import load_project
from gui.models import feature
from gui.models.settings_dialog import SettingsDialog
from resources import FOLDER

FIT = ("fit", FOLDER / "samples" / "credit.csv", "--target", "Risk", "--holdout", "0")


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    monkeypatch.setitem(FAMILIES, "shares", "tests.toy_family")
    # The window's commands are listed once, on import.
    monkeypatch.setattr(feature, "FEATURE", runpy.run_path(feature.__file__)["FEATURE"])


def test_it_has_flags_and_is_saved_evaluated_and_reported(cli, tmp_path):
    path, report = tmp_path / "toy.treewright", tmp_path / "report.html"
    assert cli(*FIT, "-o", path, "--model", "shares", "--pseudo-count", 500).status == 0
    assert load_project(path, Progress())[0].model.shares.tolist() == [0.4, 0.6]
    assert cli("evaluate", path, "--json").json["accuracy"] == pytest.approx(0.7)
    assert cli("export", path, "-o", report).status == 0
    assert "Pseudo-count" in report.read_text(encoding="utf-8")
    assert "at most 500" in cli(*FIT, "-o", path, "--model", "shares", "--pseudo-count", 501).err
    assert "does not apply" in cli(*FIT, "-o", path, "--pseudo-count", 5).err


def test_the_models_tab_offers_it(cli, window, qtbot, settle, tmp_path):
    cli(*FIT, "-o", tmp_path / "start.treewright", "--model", "majority")
    window.document.open(load_project(tmp_path / "start.treewright", Progress())[0], "Open")
    assert window.action("new_shares").text() == "New class shares…"
    window.action("new_shares").trigger()
    dialog = window.findChild(SettingsDialog)
    dialog.editors["pseudo_count"].selectAll()
    qtbot.keyClicks(dialog.editors["pseudo_count"], "40")
    qtbot.mouseClick(dialog.fit_button, Qt.MouseButton.LeftButton)
    settle()
    assert window.panel("models").current_name == "Class shares"
    assert window.document.project.model.recipe.pseudo_count == 40
