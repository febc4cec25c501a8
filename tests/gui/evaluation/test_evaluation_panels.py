"""The result panels, driven by mouse and keys."""

import threading
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QGuiApplication

from engine.data.core.partition import Part
from engine.evaluation.choice import On
from engine.progress import Progress
from engine.project.file import load_project, save_project
from engine.trees.core.settings import Prune
from engine.trees.core.splits import Cuts
from engine.trees.core.tree import Tree
from engine.trees.editing.edits import prune_below, set_split
from gui.evaluation.cell_rows import FileRows
from gui.evaluation.evaluator import evaluator_of
from gui.evaluation.fold_dialog import FoldDialog
from gui.window.actions import Area
from tests.gui import driving
from tests.gui.driving import LEFT, answer
from tests.tables import project_of

PANELS = ("matrix", "metrics", "roc", "curves", "folds")
SMALL = {"prune": Prune.NONE, "max_depth": 3, "min_leaf": 5}


def loans(count=600, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(count, 2)).round(3), columns=["debt", "age"])
    return frame.assign(y=np.where(frame.debt + random.normal(size=count) > 0.8, "bad", "good"))


@pytest.fixture
def show(window, settle):
    def shown(name, project=None):
        if project is not None:
            window.document.open(project, "Open")
        panel = window.show_panel(name)
        settle()
        return panel

    return shown


@pytest.fixture
def pick(qtbot, settle):
    """Choose the entry of a list whose text has these words."""

    def picked(box, words):
        driving.pick(qtbot, box, words)
        settle()

    return picked


def click_cell(qtbot, matrix, row, column):
    qtbot.mouseClick(matrix, LEFT, pos=QPointF(*matrix.cell_box(row, column).centre).toPoint())


def export_by_menu(qtbot, panel, text):
    """Two clicks: Export, then the entry."""
    menu = panel.side.export_menu

    def click_entry():
        entry = next(each for each in menu.actions() if each.text().startswith(text))
        qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(entry).center())

    QTimer.singleShot(50, click_entry)
    with qtbot.waitSignal(menu.triggered):
        qtbot.mouseClick(panel.side.export, LEFT)


def test_the_matrix_shows_held_out_counts_shares_and_the_baseline(show, pick):
    project = project_of(loans(), "y", **SMALL)
    panel, rows = show("matrix", project), project.partition.test
    actual = project.problem.target.values[rows]
    predicted = project.model.predict(project.table, rows).predicted
    missed = np.sum((actual == 0) & (predicted == 1))
    assert panel.side.rows.currentText() == "200 held-out rows"
    assert panel.side.positive.currentText() == "bad"
    assert panel.matrix.figure.cell_text(0, 1) == str(missed)
    assert panel.headline.figure.text() == f"{np.mean(actual == predicted):.1%}"
    assert panel.headline.baseline.text() == f"Majority baseline {actual.mean():.1%}"
    pick(panel.mode, "each row")
    assert panel.matrix.figure.cell_text(0, 1) == f"{missed / np.sum(actual == 0):.1%}"
    pick(panel.mode, "each column")
    assert panel.matrix.figure.cell_text(0, 1) == f"{missed / np.sum(predicted == 1):.1%}"


def test_a_click_or_a_key_on_a_cell_shows_its_rows(qtbot, window, show, settle):
    project = project_of(loans(), "y", **SMALL)
    matrix, rows = show("matrix", project).matrix, project.partition.test
    actual = project.problem.target.values[rows]
    predicted = project.model.predict(project.table, rows).predicted
    click_cell(qtbot, matrix, 0, 1)
    settle()
    assert list(window.document.row_selection.rows) == list(rows[(actual == 0) & (predicted == 1)])
    assert window.panel("data").isVisible()
    qtbot.keyClick(matrix, Qt.Key.Key_Down)
    qtbot.keyClick(matrix, Qt.Key.Key_Return)
    settle()
    assert list(window.document.row_selection.rows) == list(rows[(actual == 1) & (predicted == 1)])


def test_a_small_table_is_cross_validated_and_says_so(show):
    panel = show("matrix", project_of(loans(100), "y", **SMALL))
    assert panel.headline.name.text() == "cross-validated accuracy"
    assert "No rows are held out" in panel.side.notes.text()
    assert panel.matrix.confusion.total == 100


def test_a_useless_model_is_called_out_and_undefined_is_not_zero(window, show, settle):
    project = project_of(loans(), "y", **SMALL)
    panel = show("matrix", project)
    stump = prune_below(project.tree, int(project.tree.structure.ids[0]))
    window.document.run("Prune", lambda now, _: now.with_model(stump))
    settle()
    assert panel.headline.baseline.text().endswith("not beaten")
    assert [each.text() for each in panel.headline.details[0]] == ["Precision", "undefined", ""]


def test_all_panels_share_one_choice_and_one_computation(window, show, pick, monkeypatch):
    refits, refit = [], Tree.refit
    monkeypatch.setattr(Tree, "refit", lambda *given: refits.append(1) or refit(*given))
    side = show("matrix", project_of(loans(), "y", **SMALL)).side
    pick(side.rows, "10-fold")
    pick(side.positive, "good")
    for name in PANELS:
        panel = show(name)
        assert panel.side.rows.currentText() == "10-fold cross-validation"
        assert (panel.made.on, panel.positive) == (On.FOLDS, 1)
    assert len(refits) == 10
    assert window.document.project.positive_class == "good"


def test_old_figures_go_while_folds_run_and_cancel_offers_another_try(
    qtbot, window, show, settle, monkeypatch
):
    release, refit = threading.Event(), Tree.refit
    monkeypatch.setattr(Tree, "refit", lambda *given: release.wait(30) and refit(*given))
    panel = show("matrix", project_of(loans(), "y", **SMALL))
    evaluator_of(window).choose(On.FOLDS)
    assert panel.made is None
    qtbot.waitUntil(lambda: not panel.matrix.isVisible() and window.statusBar().cancel.isVisible())
    qtbot.mouseClick(window.statusBar().cancel, LEFT)
    release.set()
    assert panel.pages.hint.text() == "Cancelled."
    qtbot.mouseClick(panel.pages.button, LEFT)
    settle()
    assert panel.matrix.confusion.total == 600


def test_dragging_the_operating_point_and_adopting_it(qtbot, window, show, settle):
    project = project_of(loans(), "y", **SMALL)
    panel = show("roc", project)
    before, plot = panel.matrix.confusion.counts, panel.plot

    def at(x, y):
        return plot.mapFromScene(plot.box.mapViewToScene(QPointF(x, y)))

    assert not panel.adopt.isEnabled()
    qtbot.mousePress(plot.viewport(), LEFT, pos=at(0.1, 0.5))
    qtbot.mouseMove(plot.viewport(), at(0.6, 0.95))
    qtbot.mouseRelease(plot.viewport(), LEFT, pos=at(0.6, 0.95))
    settle()
    tried, cutoff = panel.matrix.confusion.counts, float(panel.cutoff.text())
    assert tried[0, 0] > before[0, 0]
    assert window.document.project is project
    assert "spoils" in panel.side.cautions.text()
    qtbot.mouseClick(panel.adopt, LEFT)
    settle()
    prediction = window.document.project.model.predict(project.table)
    assert ((prediction.predicted == 0) == (prediction.scores[:, 0] >= cutoff)).all()
    assert (show("matrix").matrix.confusion.counts == tried).all()
    assert "picked on these rows" in show("matrix").side.cautions.text()
    qtbot.mouseClick(show("roc").reset, LEFT)
    settle()
    assert (panel.matrix.confusion.counts == before).all()
    window.action("undo").trigger()
    settle()
    assert float(panel.cutoff.text()) == cutoff


def test_a_cutoff_can_be_typed_or_stepped(qtbot, show, settle):
    panel = show("roc", project_of(loans(), "y", **SMALL))
    for typed, expected in (("0,25", 0.25), ("7", None), ("nan", None), ("30%", 0.3)):
        panel.cutoff.selectAll()
        qtbot.keyClicks(panel.cutoff, typed)
        qtbot.keyClick(panel.cutoff, Qt.Key.Key_Return)
        assert panel.trial == expected
    settle()
    called = panel.matrix.confusion.called[0]
    qtbot.keyClick(panel.plot, Qt.Key.Key_Right)
    settle()
    assert panel.matrix.confusion.called[0] > called


def test_fold_settings_give_a_row_for_each_fold_and_are_saved(
    qtbot, window, show, settle, tmp_path
):
    panel = show("folds", project_of(loans(), "y", **SMALL))
    assert panel.pages.button.text() == "Cross-validate"
    window.action("fold_settings").trigger()
    dialog = window.findChild(FoldDialog)
    dialog.form.controls["folds"].setValue(3)
    dialog.form.controls["repeats"].setValue(2)
    qtbot.mouseClick(dialog.run, LEFT)
    settle()
    names, _, accuracy = (each.values for each in panel.table.columns[:3])
    assert names == ["1.1", "1.2", "1.3", "2.1", "2.2", "2.3", "Mean", "SD"]
    assert accuracy[6:] == pytest.approx([np.mean(accuracy[:6]), np.std(accuracy[:6], ddof=1)])
    path = tmp_path / "saved.treewright"
    save_project(path, window.document.project, window.document.view, Progress())
    project, view = load_project(path, Progress())
    window.document.open(project, "Open", path, view)
    assert show("folds").side.rows.currentText() == "2 × 3 folds"


def test_a_hand_edited_tree_keeps_its_held_out_headline(show, pick):
    project = project_of(loans(), "y", **SMALL)
    root, rows = int(project.tree.structure.ids[0]), project.partition.training
    edited = set_split(project.tree, project.problem, rows, root, Cuts(0, (0.5,), 0))
    panel = show("matrix", project.with_model(edited))
    held_out = panel.headline.figure.text()
    pick(panel.side.rows, "10-fold")
    assert panel.matrix.confusion.total == 600
    assert (panel.headline.figure.text(), panel.headline.name.text()) == (
        held_out,
        "accuracy after edits",
    )
    assert "You edited the tree" in panel.side.cautions.text()


def test_a_test_file_and_the_rows_of_its_cells(
    qtbot, window, show, pick, settle, choose_path, tmp_path
):
    panel = show("matrix", project_of(loans(), "y", **SMALL))
    choose_path(tmp_path / "later.csv")
    loans(90, seed=1)[["debt", "age"]].to_csv(tmp_path / "later.csv", index=False)
    pick(panel.side.rows, "Test on a file")
    assert "does not have" in window.banner.message.text()
    assert panel.side.rows.currentText() == "200 held-out rows"
    loans(90, seed=1).to_csv(tmp_path / "later.csv", index=False)
    pick(panel.side.rows, "Test on a file")
    assert (panel.side.rows.currentText(), panel.matrix.confusion.total) == ("later.csv", 90)
    click_cell(qtbot, panel.matrix, 1, 1)
    settle()
    rows, leaves = window.findChild(FileRows).table.columns[:2]
    assert len(leaves.values) == panel.matrix.confusion.counts[1, 1]
    assert set(loans(90, seed=1).y[rows.values - 1]) == {"good"}
    assert window.document.row_selection is None


def test_sealing_and_revealing(qtbot, window, show, pick, settle):
    panel = show("matrix", project_of(loans(), "y", **SMALL))
    pick(panel.side.rows, "Seal a final set")
    answer(qtbot, window, "Seal 10%")
    settle()
    assert window.document.project.partition.sizes[Part.SEALED] == 60
    assert panel.side.rows.findData("sealed") < 0
    pick(panel.side.rows, "Reveal")
    answer(qtbot, window, "Reveal")
    settle()
    assert (panel.side.rows.currentText(), panel.matrix.confusion.total) == ("60 sealed rows", 60)
    window.action("undo").trigger()
    settle()
    assert panel.made.on is On.TEST


def many_classes(count):
    codes = np.arange(1200) % count
    names = [f"<b>=A very long class name & number {code}</b>" for code in codes]
    return {"x": codes + np.random.default_rng(0).normal(size=1200), "y": names}


@pytest.mark.parametrize(
    "frame",
    [loans(), many_classes(50), many_classes(80), loans().assign(y=lambda each: each.debt**2)],
    ids=["two classes", "50 classes", "80 classes", "numeric"],
)
def test_every_panel_fits_and_exports(window, show, tmp_path, choose_path, settle, frame):
    show("matrix", project_of(frame, "y", prune=Prune.NONE, max_depth=6))
    window.action("cross_validate").trigger()
    tabs = window.workbench.tabs[Area.RESULTS]
    for name in PANELS:
        if not tabs.isTabVisible(tabs.indexOf(window.workbench.pages[name])):
            continue
        panel = show(name)
        assert panel.body.isVisible()
        assert panel.side.geometry().right() < panel.width() <= tabs.width()
        panel.side.export_menu.aboutToShow.emit()
        for entry in panel.side.export_menu.actions():
            if "labels and size" in entry.text():  # a dialog, with tests of its own
                continue
            QGuiApplication.clipboard().clear()
            formats = (each for each in ("SVG", "PNG", "PDF") if each in entry.text())
            suffix = f".{next(formats, 'CSV').lower()}"
            choose_path(path := tmp_path / f"{name}{suffix}")
            entry.trigger()
            settle()
            if entry.text().startswith("Export"):
                assert path.stat().st_size > 40
            if "SVG" in entry.text():
                assert "10-fold" in " ".join(ElementTree.parse(path).getroot().itertext())
            if entry.text().startswith("Copy the"):
                assert "\t" in QGuiApplication.clipboard().text()
    QGuiApplication.clipboard().clear()
    assert (window.width(), window.height()) == (1366, 768)


def test_each_curve_has_its_table(show, pick):
    panel = show("curves", project_of(loans(), "y", **SMALL))
    for kind, column in (("Gains", "Captured"), ("Lift", "Lift"), ("Calibration", "Observed")):
        pick(panel.kind, kind)
        assert panel.plot.chart.title == f"{kind} of bad: 200 held-out rows"
        assert column in [each.title for each in panel.table.columns]


def test_from_a_csv_to_a_tree_folds_roc_and_an_svg_in_nine_actions(
    qtbot, window, settle, choose_path, tmp_path
):
    loans().to_csv(tmp_path / "loans.csv", index=False)
    actions = []

    def click(widget, at=None):
        assert widget.isVisible()
        actions.append("click")
        qtbot.mouseClick(widget, LEFT, pos=at or widget.rect().center())
        settle()

    def click_tab(title):
        bar = window.workbench.tabs[Area.RESULTS].tabBar()
        click(
            bar, bar.tabRect([bar.tabText(at) for at in range(bar.count())].index(title)).center()
        )

    def enter_file(name):
        actions.append("file name")
        choose_path(tmp_path / name)

    enter_file("loans.csv")
    qtbot.waitUntil(window.isActiveWindow)
    actions.append("keys")
    qtbot.keyClick(window, Qt.Key.Key_O, Qt.KeyboardModifier.ControlModifier)
    settle()
    assert window.document.tree.structure.leaf_count > 1
    click(window.toolbar.widgetForAction(window.action("cross_validate")))
    click_tab("Matrix")
    assert len(window.panel("matrix").made.validation.results) == 10
    assert window.panel("matrix").matrix.isVisible()
    click_tab("ROC")
    enter_file("roc.svg")
    actions += ["click", "click"]
    export_by_menu(qtbot, window.panel("roc"), "Export as SVG")
    assert "ROC curve of bad" in (tmp_path / "roc.svg").read_text(encoding="utf-8")
    assert len(actions) == 8


def test_metrics_lead_with_auc_for_a_rare_class(show):
    frame = loans()
    assert next(iter(show("metrics", project_of(frame, "y", **SMALL)).tiles)) == "accuracy"
    frame["y"] = np.where(frame.debt > 1.5, "bad", "good")
    assert list(show("metrics", project_of(frame, "y", **SMALL)).tiles)[:2] == ["auc", "lift"]
