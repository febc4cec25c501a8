"""The report's Kaplan–Meier curves, calibration and comparison, from the window."""

from engine.progress import Progress
from engine.project.models import with_fitted
from engine.trees.core.settings import TreeSettings
from tests.gui.driving import pick
from tests.regression_cases import fitted, simulated


def exported(window, settle, choose_path, path):
    choose_path(path)
    window.action("export_report").trigger()
    settle()
    return path.read_text(encoding="utf-8")


def test_a_survival_trees_report_has_the_chosen_curves_and_cox_beside_it(
    window, settle, choose_path, tmp_path, qtbot
):
    project = fitted(simulated("cox"), "y", "cox", event="event", holdout=0.3)
    window.start_project(with_fitted(project, TreeSettings(), "Tree", Progress()))
    window.show_panel("matrix")
    settle()
    panel = window.panel("matrix")
    assert panel.by.currentText() == "By leaf"
    pick(qtbot, panel.by, "By group")
    settle()
    assert [row.name for row in panel.plot.chart.table.rows] == ["a", "b", "c"]
    page = exported(window, settle, choose_path, tmp_path / "report.html")
    wanted = ("curves by leaf", "curves by group", "Number at risk", "Log-rank", "Calibration at")
    assert all(text in page for text in (*wanted, "Concordance in each fold"))


def test_the_report_has_the_compare_tabs_rivals_once_they_are_run(
    window, settle, choose_path, tmp_path
):
    window.start_project(fitted(simulated("logistic", 80), "y", "logistic", holdout=0.3))
    settle()
    page = exported(window, settle, choose_path, tmp_path / "alone.html")
    assert "Brier score" in page and "Means over the folds" not in page
    window.action("compare_models").trigger()
    settle()
    page = exported(window, settle, choose_path, tmp_path / "compared.html")
    assert "Means over the folds" in page and "Majority" in page
