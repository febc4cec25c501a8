import numpy as np
import openpyxl
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from engine.data.core.roles import Roles
from engine.models.regressions.settings import Elimination, Method
from engine.project.project import Project
from gui.regression.results import PAGES
from resources import FOLDER
from tests.gui.driving import LEFT
from tests.preparing import pick
from tests.regression_cases import real_tables
from tests.tables import project_of, table_of


@pytest.fixture
def use(window, qtbot, settle):
    """What a user does in the Regression tab."""

    class User:
        def open(self, frame, target, **roles):
            return self.show(Project.start(table_of(frame), Roles(target, **roles), "table.csv"))

        def show(self, project):
            window.document.open(project, "Open")
            window.action("show_regression").trigger()
            settle()
            self.panel = window.panel("regression")
            return self.panel

        def click(self, button):
            assert button.isVisible()
            qtbot.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))
            settle()

        def pick(self, box, start):
            qtbot.mouseClick(box, LEFT)
            at = box.findText(start, Qt.MatchFlag.MatchStartsWith)
            box.view().setCurrentIndex(box.model().index(at, 0))
            qtbot.keyClick(box.view(), Qt.Key.Key_Return)
            settle()

        def click_predictor(self, name, column=0):
            shown = self.panel.form.predictors
            box = shown.visualRect(shown.indexFromItem(shown.items_by_name[name], column))
            qtbot.mouseClick(shown.viewport(), LEFT, pos=QPoint(box.x() + 10, box.center().y()))
            settle()

        def choose(self, menu, text):
            action = next(each for each in menu.actions() if each.text() == text)
            qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
            settle()
            return action

        def page(self, name):
            tabs = self.panel.results.tabs
            qtbot.mouseClick(tabs, LEFT, pos=tabs.tabRect(PAGES.index(name)).center())
            settle()
            return self.panel.results.pages[name]

        def lines(self):
            return {line.full_label: line for line in self.page("Effects").forest.forest.lines}

    return User()


def sample(name):
    return pd.read_csv(FOLDER / "samples" / name)


def test_a_fit_joins_the_project_and_follows_the_form(window, use, qtbot, settle):
    panel = use.show(project_of(real_tables()["titanic"], "survived"))
    assert panel.form.draft.method is Method.LOGISTIC
    use.click(panel.fit_button)
    assert list(window.document.project.models) == ["Tree", "Regression"]
    assert "1,046 complete rows used; 263 left out" in panel.results.rows.text()
    # R: exp(coef(glm(survived ~ ., binomial, TitanicSurvival))) has sexmale 0.0823.
    assert use.lines()["sex, male vs female"].adjusted.startswith("0.082 (")
    use.click_predictor("sex", 1)
    use.choose(panel.form.predictors.findChild(QMenu), "male")
    assert use.lines()["sex, female vs male"].adjusted.startswith("12.2 (")
    use.pick(panel.form.positive, "no")
    assert use.lines()["sex, female vs male"].adjusted.startswith("0.082 (")
    use.click_predictor("age")
    assert "none left out" in panel.results.rows.text()
    window.action("undo").trigger()
    settle()
    assert "age" in panel.form.predictors.chosen()
    effects = use.page("Effects")
    qtbot.keyClick(effects.forest, Qt.Key.Key_Down)
    assert effects.sentence.text().startswith("Each extra unit of age goes with 3.5% higher odds")
    use.click(panel.copy_button)
    use.click_predictor("age")
    models = window.document.project.models
    assert [len(models[name].used_columns()) for name in ("Regression", "Regression 2")] == [3, 2]


def test_interactions_are_added_and_removed_by_clicking(use, settle):
    panel = use.open(real_tables()["penguins"], "body_mass_g")
    use.click(panel.fit_button)
    use.click(panel.form.add_interaction)
    pick("sex")
    pick("flipper")
    settle()
    assert "flipper_length_mm × sex" in use.lines()
    chart = use.page("Plot").view.plot.chart
    assert [one.name for one in chart.series if one.name] == ["Adelie", "Chinstrap", "Gentoo"]
    use.click(panel.form.interaction_boxes[0])
    assert "flipper_length_mm × sex" not in use.lines()


def test_cox_asks_for_an_event_that_is_not_plain(window, use):
    panel = use.show(project_of(real_tables()["pbc"], "time"))
    use.pick(panel.form.method, "Cox")
    assert panel.form.event_source.currentText() == "status"
    assert panel.message.text() == "Choose the value that marks an event."
    assert not panel.fit_button.isEnabled()
    use.pick(panel.form.event_value, "2")
    use.click(panel.fit_button)
    assert window.document.project.problem.roles.event == "status"
    assert panel.results.title.text() == "Cox regression of time until status = 2"
    assert "Log-rank" in use.page("Plot").view.plot.chart.note


def test_counts_read_as_classes_take_poisson_with_their_exposure(window, use):
    falls = sample("falls.csv").query("Falls < 9").astype({"Falls": str})
    panel = use.show(project_of(falls, "Falls"))
    use.pick(panel.form.method, "Poisson")
    use.click(panel.fit_button)
    assert not window.document.project.problem.classes
    assert panel.results.title.text().endswith("Falls per unit of Years at risk")
    assert "Years at risk" not in panel.form.predictors.items_by_name


def test_selection_lists_its_steps_and_spares_what_is_always_kept(use):
    panel = use.open(sample("survival.csv"), "Months", event="Status")
    use.click(panel.fit_button)
    options = panel.form.options
    use.click(options.fold)
    use.pick(options.controls["elimination"], "By AIC")
    assert panel.model.recipe.elimination is Elimination.AIC
    assert "BMI" in use.page("Selection").table.columns[1].values
    assert "BMI" not in use.lines()
    options.kept.menu().popup(panel.mapToGlobal(QPoint(0, 0)))
    use.choose(options.kept.menu(), "BMI")
    use.click(options.screens)
    assert "always kept" in use.page("Selection").table.columns[2].values
    assert "BMI" in use.lines()


def test_a_funnel_offers_robust_errors(use):
    random = np.random.default_rng(0)
    x = random.uniform(1, 10, 300)
    panel = use.open({"x": x, "y": x + x * random.normal(size=300) / 3}, "y")
    use.click(panel.fit_button)
    use.click(use.page("Checks").remedies[0])
    assert use.page("Coefficients").table.columns[2].title == "Robust SE"
    assert panel.form.options.controls["robust"].isChecked()


def test_separation_is_shown_instead_of_estimates(use, data):
    panel = use.open(pd.read_csv(data / "cases" / "perfect-separation" / "train.csv"), "result")
    use.click(panel.fit_button)
    assert panel.results.alert.isVisible()
    assert "perfectly separated" in panel.results.alert.text()
    assert use.lines()["load_kn"].adjusted == "perfect separation"
    for name in PAGES:
        assert use.page(name).isVisible()


def test_a_refused_change_keeps_the_model_and_hides_its_results(window, use):
    frame = sample("survival.csv").assign(Lost=lambda frame: frame.index % 2)
    frame.loc[0, "Months"] = -1
    panel = use.open(frame, "Months")
    use.click(panel.fit_button)
    model = panel.model
    use.pick(panel.form.method, "Cox")
    assert "negative" in window.banner.message.text()
    assert panel.model is model
    assert not panel.results.isVisible()
    use.pick(panel.form.method, "Linear")
    assert panel.results.isVisible()


def test_tables_and_the_forest_plot_export(window, use, choose_path, tmp_path, settle):
    panel = use.open(real_tables()["chile"], "vote")
    assert not window.action("export_regression").isEnabled()
    use.click(panel.fit_button)
    for name in ("tables.xlsx", "tables.html"):
        choose_path(tmp_path / name)
        use.click(panel.results.export)
    assert "Joint tests" in openpyxl.load_workbook(tmp_path / "tables.xlsx").sheetnames
    assert "“N” against “A”" in (tmp_path / "tables.html").read_text(encoding="utf-8")
    choose_path(tmp_path / "forest.svg")
    menu = use.page("Effects").forest.menu()
    next(each for each in menu.actions() if "SVG" in each.text()).trigger()
    assert "statusquo" in (tmp_path / "forest.svg").read_text(encoding="utf-8")
