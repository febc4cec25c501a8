import csv
from datetime import datetime

import numpy as np
import pytest
from openpyxl import load_workbook
from pptx import Presentation
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QFileDialog

from engine.models.regressions.recipes import plain_recipe
from engine.progress import Progress
from gui.exporting.record_form import MOST_FIELDS
from tests.exported import write_csv
from tests.gui.driving import LEFT
from tests.tables import project_of


@pytest.fixture
def opened(window, settle):
    """Red is high at any size; blue is low up to a size of 2 and high above."""
    columns = {
        "colour": ["red", "red", "red", "blue", "blue", "blue", "blue"] * 2,
        "size": [1, 2, 1, 1, 2, 2, 3] * 2,
        "y": ["high", "high", "high", "low", "low", "low", "high"] * 2,
    }
    window.document.open(project_of(columns, "y", prune="none", min_leaf=1), "Open")
    settle()
    return window


@pytest.fixture
def retype(qtbot, settle):
    def type_over(field, text):
        field.selectAll()
        qtbot.keyClick(field, Qt.Key.Key_Delete)
        qtbot.keyClicks(field, text)
        settle()

    return type_over


@pytest.fixture
def score(window, settle, monkeypatch):
    def run(source, output):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(source), ""))
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(output), ""))
        window.action("score_file").trigger()
        settle()

    return run


def as_regression(window, settle):
    def change(project, progress):
        recipe = plain_recipe(project.problem)
        return project.with_model(
            recipe.fit(project.problem, project.partition.training, Progress()), "R"
        )

    window.document.run("Fit", change)
    settle()


def test_code_needs_a_tree_and_the_rest_any_model(opened, settle):
    as_regression(opened, settle)
    names = ("export_rules", "export_workbook", "export_report", "score_file")
    assert [opened.action(name).isEnabled() for name in names] == [False, False, True, True]


def test_the_preview_is_what_is_copied_and_saved(
    opened, qtbot, settle, retype, choose_path, tmp_path
):
    opened.action("export_rules").trigger()
    dialog = opened.findChild(QDialog, "text_export_dialog")
    qtbot.mouseClick(dialog.formats, LEFT, pos=dialog.formats.tabRect(1).center())
    qtbot.keyClick(dialog.dialect, Qt.Key.Key_Down)
    retype(dialog.table, "")
    qtbot.waitUntil(dialog.problem.isVisible)
    assert not dialog.save_button.isEnabled()
    retype(dialog.table, "shop.orders")
    qtbot.waitUntil(dialog.copy_button.isEnabled)
    shown = dialog.preview.toPlainText()
    assert "PostgreSQL" in shown and 'FROM "shop"."orders"' in shown
    qtbot.keyClick(dialog.stored, Qt.Key.Key_End)
    qtbot.waitUntil(dialog.copy_button.isEnabled)
    assert "FLOAT8" not in shown
    shown = dialog.preview.toPlainText()
    assert "FLOAT8" in shown
    qtbot.mouseClick(dialog.copy_button, LEFT)
    choose_path(tmp_path / "tree.sql")
    qtbot.mouseClick(dialog.save_button, LEFT)
    settle()
    written = (tmp_path / "tree.sql").read_text("utf-8")
    assert written == QGuiApplication.clipboard().text()
    assert written.startswith(shown[:300])
    kept = {"dialect": "postgresql", "table": "shop.orders", "stored": "text"}
    assert opened.document.view["sql_export"] == kept


def test_each_tab_previews_its_format_and_rules_save_as_a_sheet(
    opened, qtbot, settle, choose_path, tmp_path
):
    opened.action("export_rules").trigger()
    dialog = opened.findChild(QDialog, "text_export_dialog")
    marks = ["THEN y = low", "SELECT", "def predict", "data &tw_out;"]
    marks += ["<TreeModel", "digraph", "<graphml"]
    for tab, mark in reversed(list(enumerate(marks))):
        qtbot.mouseClick(dialog.formats, LEFT, pos=dialog.formats.tabRect(tab).center())
        settle()
        assert mark in dialog.preview.toPlainText()
    choose_path(tmp_path / "rules.csv")
    qtbot.mouseClick(dialog.sheet_button, LEFT)
    settle()
    assert len((tmp_path / "rules.csv").read_text("utf-8").splitlines()) == 4


@pytest.mark.parametrize(("name", "start"), [("r.html", b"<!doctype"), ("r.pdf", b"%PDF")])
def test_the_report(opened, settle, choose_path, tmp_path, name, start):
    choose_path(tmp_path / name)
    opened.action("export_report").trigger()
    settle()
    assert (tmp_path / name).read_bytes().startswith(start)


def test_slides_and_the_workbook(opened, settle, choose_path, tmp_path):
    for command, name in (("export_slides", "t.pptx"), ("export_workbook", "t.xlsx")):
        choose_path(tmp_path / name)
        opened.action(command).trigger()
        settle()
    (slide,) = Presentation(tmp_path / "t.pptx").slides
    assert sum(shape.name.startswith("Node") for shape in slide.shapes) == 5
    assert load_workbook(tmp_path / "t.xlsx").sheetnames[-2:] == ["Rules", "About"]


def test_scoring_reports_gaps_and_names_a_lacking_column(opened, score, tmp_path):
    score(write_csv(tmp_path / "a.csv", {"size": [1], "x": [2]}), tmp_path / "out.csv")
    assert "colour" in opened.banner.message.text()
    assert not (tmp_path / "out.csv").exists()
    cells = {"size": [1, "", 1], "colour": ["blue", "red", "pink"]}
    score(write_csv(tmp_path / "b.csv", cells), tmp_path / "out.csv")
    dialog = opened.findChild(QDialog, "scored_dialog")
    assert dialog.summary.text() == "Scored 3 rows into out.csv."
    model = dialog.gaps.model()
    shown = {tuple(model.index(row, at).data() for at in range(3)) for row in range(2)}
    assert shown == {("size", "1", "0"), ("colour", "0", "1")}


def test_scoring_asks_about_an_ambiguous_file(window, qtbot, settle, score, tmp_path):
    days = [datetime(2024, month, 1) for month in (1, 2, 11, 12)]
    columns = {"day": days, "y": ["early", "early", "late", "late"]}
    window.document.open(project_of(columns, "y", prune="none", min_leaf=1), "Open")
    score(write_csv(tmp_path / "a.csv", {"day": ["01/12/2024"], "n": [1]}), tmp_path / "out.csv")
    qtbot.mouseClick(window.findChild(QDialog, "import_question").open_button, LEFT)
    settle()
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["predicted"] == "late"


def test_what_if_lists_the_tests_and_lights_the_path(opened, settle, retype):
    panel, document = opened.show_panel("what_if"), opened.document
    settle()
    assert {name: field.text() for name, field in panel.form.fields.items()} == {
        "colour": "blue",
        "size": "2",
    }
    assert panel.predicted.text() == "low"
    retype(panel.form.fields["size"], "2.6")
    assert panel.predicted.text() == "high"
    assert [panel.path.item(at).text() for at in range(2)] == ["colour = blue", "size > 2"]
    assert document.record_leaf_id == document.tree.predict(document.project.table).leaves[6]
    opened.show_panel("history")
    assert document.record_leaf_id is None


def test_what_if_explains_slips_blanks_and_unseen_levels(opened, settle, retype):
    panel = opened.show_panel("what_if")
    settle()
    retype(panel.form.fields["size"], "big")
    assert "big" in panel.note.text() and opened.document.record_leaf_id is None
    retype(panel.form.fields["size"], "")
    assert panel.answer.path[-1].reason == "size is missing"
    assert panel.answer.path[-1].condition.endswith("or missing")
    retype(panel.form.fields["colour"], "pink")
    assert "pink" in panel.note.text() and panel.answer.path[0].reason == "colour is missing"


def test_what_if_fills_from_a_data_row(opened, qtbot, settle):
    panel = opened.show_panel("what_if")
    settle()
    qtbot.keyClick(panel.row, Qt.Key.Key_Up)
    settle()
    assert (panel.form.fields["colour"].text(), panel.predicted.text()) == ("red", "high")
    grid = opened.show_panel("data").grid
    settle()
    qtbot.mouseClick(grid.viewport(), LEFT, pos=grid.visualRect(grid.model().index(3, 0)).center())
    settle()
    assert (panel.row.value(), panel.predicted.text()) == (4, "low")
    qtbot.mouseClick(panel.typical, LEFT)
    settle()
    assert panel.form.fields["size"].text() == "2"


def test_what_if_serves_a_model_with_many_columns(window, qtbot, settle, retype):
    inputs = np.random.default_rng(0).normal(size=(200, 60))
    columns = {f"x{at}": inputs[:, at] for at in range(60)} | {"y": inputs[:, 59] * 2 + 1}
    window.document.open(project_of(columns, "y"), "Open")
    as_regression(window, settle)
    panel = window.show_panel("what_if")
    settle()
    assert len(panel.form.fields) == MOST_FIELDS
    qtbot.keyClicks(panel.form.search, "x59")
    retype(panel.form.fields["x59"], "10")
    assert panel.predicted.text() == "21"
    assert not panel.path.isVisible()
