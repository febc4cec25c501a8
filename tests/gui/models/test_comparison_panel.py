import pytest
from PySide6.QtWidgets import QMessageBox
from sklearn.metrics import roc_auc_score

from engine.evaluation import comparison
from engine.trees.editing.edits import prune_below
from tests.gui.frontier.test_frontier_panel import LEFT, corner_frame, pick
from tests.tables import project_of

THREE_FOLDS = {"evaluation": {"plan": {"folds": 3}}}
RIVALS = ["Random forest", "Boosting", "Logistic regression", "Majority"]


@pytest.fixture
def opened(window, settle):
    window.document.open(project_of(corner_frame(160), "y"), "Open", view=dict(THREE_FOLDS))
    settle()


def cells(panel, title):
    column = next(each for each in panel.table.columns if each.title == title)
    return [column.shown(row) for row in range(len(column.values))]


def test_one_click_compares_and_any_model_can_be_kept(qtbot, window, settle, opened):
    qtbot.mouseClick(window.toolbar.widgetForAction(window.action("compare_models")), LEFT)
    settle()
    panel, document = window.panel("comparison"), window.document
    assert cells(panel, "Model") == ["Tree", *RIVALS]
    assert cells(panel, "AUC")[-1] == "0.500"
    assert cells(panel, "Difference")[-1].startswith("−0.4")
    assert panel.about.text().startswith("3-fold cross-validation of 160 rows")
    project, rows = document.project, document.project.partition.test
    actual, scores = project.problem.target.values[rows], project.tree.scores(project.table, rows)
    assert cells(panel, "Held out")[0] == f"{roc_auc_score(actual, scores[:, 1]):.3f}"
    assert cells(panel, "Leaves")[0] == str(project.tree.structure.leaf_count)
    assert "compare procedures" in panel.method.text()
    assert len(panel.curves.chart.series) == 5
    assert [name for name, plot in panel.frontiers.plots.items() if plot.picture] == [
        *("Tree", *RIVALS[:3])
    ]
    pick(qtbot, panel.reference, "Majority")
    settle()
    assert cells(panel, "Folds won") == ["3", "3", "3", "3", ""]

    results = panel.comparer.results()
    cell = panel.table.visualRect(panel.table.model().index(2, 0)).center()
    qtbot.mouseClick(panel.table.viewport(), LEFT, pos=cell)
    qtbot.mouseClick(panel.keep_button, LEFT)
    settle()
    assert document.project.model is results["Boosting"].model
    assert cells(panel, "Model")[1] == "Boosting"
    assert not panel.keep_button.isEnabled()

    document.run("Prune", lambda now, _: now.with_model(prune_below(now.models["Tree"], 0), "Tree"))
    settle()
    assert "Tree" not in cells(panel, "Model")
    qtbot.mouseClick(panel.update_button, LEFT)
    settle()
    assert cells(panel, "AUC")[0] == "0.500"
    assert panel.comparer.results()["Random forest"] is results["Random forest"]


def test_a_long_comparison_says_so_first_and_can_be_cancelled(window, settle, opened, monkeypatch):
    monkeypatch.setattr(comparison, "_LONG_WORK", 100)
    window.action("compare_models").trigger()
    panel, box = window.panel("comparison"), window.findChild(QMessageBox)
    assert "may take" in box.text()
    assert not panel.comparer.running
    panel.comparer.changed.connect(
        lambda: panel.comparer.results() and window.jobs.cancel_labelled()
    )
    box.defaultButton().click()
    settle()
    assert cells(panel, "Model") == ["Tree"]
    assert panel.update_button.isVisible()


def test_closing_the_window_ends_a_comparison_for_good(qtbot, window, opened):
    comparer = window.panel("comparison").comparer
    comparer.changed.connect(lambda: comparer.comparison and window.close_now())
    window.action("compare_models").trigger()
    qtbot.waitUntil(window.isHidden, timeout=60_000)
    assert comparer.waiting()
    qtbot.wait(200)
    with qtbot.assertNotEmitted(comparer.changed, wait=400):
        pass
