"""The dialogs and the list for preparing the data, and the search in lists of columns."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.data.core.roles import Role
from engine.data.formulas.columns import computed
from engine.data.reading.browsing import Filter
from engine.project.filter_rules import rule_of
from engine.project.preparation import formula_spec
from tests.preparing import LEFT, pick, prepare, retype, select_levels, type_cell
from tests.tables import project_of

Key = Qt.Key


def frame():
    random = np.random.default_rng(3)
    age = random.integers(18, 80, 300).astype(float)
    return pd.DataFrame(
        {
            "age": np.where(random.random(300) < 0.1, np.nan, age),
            "net income": random.integers(0, 50, 300),
            "region": random.choice(["east", "north", "south", None], 300),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 9, 300), "D"),
            **{f"extra {at}": random.random(300) for at in range(60)},
            "y": np.where(age + random.normal(0, 8, 300) > 50, "old", "young"),
        }
    )


@pytest.fixture
def columns(window, settle):
    window.start_project(project_of(frame(), "y", max_depth=2))
    panel = window.show_panel("columns")
    settle()
    return panel


@pytest.fixture
def press(settle):
    def pressed(button):
        QTest.mouseClick(button, LEFT)
        settle()
        return QApplication.activeModalWidget()

    return pressed


def test_a_formula_is_completed_checked_added_edited_and_removed(window, columns, press, qtbot):
    window.action("add_formula").trigger()
    dialog = QApplication.activeModalWidget()
    retype(dialog.field, "age / ne")
    QTest.keyClick(dialog.field.offers, Key.Key_Tab)
    assert dialog.field.toPlainText() == "age / [net income]"
    QTest.keyClicks(dialog.field, " + regoin ")
    qtbot.waitUntil(lambda: "Did you mean “region”" in dialog.problem.text(), timeout=30_000)
    marks = dialog.field.extraSelections()
    assert [each.cursor.selectedText() for each in marks] == ["regoin"]
    assert not dialog.apply.isEnabled()

    retype(dialog.field, "age / [net income]")
    qtbot.waitUntil(lambda: dialog.checked is not None)
    ratio = frame().age / frame()["net income"].replace(0, np.nan)
    assert f"missing in {ratio.isna().sum()} rows" in dialog.status.text()
    retype(dialog.name, "age")
    assert press(dialog.apply) is dialog and "already" in dialog.problem.text()
    retype(dialog.name, "ratio")
    assert press(dialog.apply) is None
    np.testing.assert_array_equal(window.document.project.table["ratio"].values, ratio)
    assert columns.chosen() == ["ratio"]

    dialog = press(columns.steps.edit)
    assert dialog.field.toPlainText() == "age / [net income]"
    retype(dialog.field, "age * 2")
    assert press(dialog.apply) is None
    assert [step.text for step in columns.steps.steps] == ["ratio = age * 2"]
    press(columns.steps.remove)
    assert "ratio" not in window.document.project.table and columns.steps.isHidden()
    window.action("undo").trigger()
    qtbot.waitUntil(columns.steps.isVisible)


def test_bands_replace_their_number_until_they_are_removed(window, columns, press, settle):
    columns.choose("age")
    dialog = prepare(columns, "Band")
    settle()
    retype(dialog.cuts, "60, x")
    settle()
    assert "“x” is not a number" in dialog.problem.text()
    retype(dialog.cuts, "60, 30")
    settle()
    type_cell(dialog.bands, 2, "senior")
    assert press(dialog.apply) is None
    project = window.document.project
    assert project.table["age band"].levels == ("under 30", "30 to under 60", "senior")
    assert (project.table["age band"].values == 2).sum() == (frame().age >= 60).sum()
    assert project.problem.roles.of("age") is Role.IGNORED

    dialog = press(columns.steps.edit)
    assert (dialog.cuts.text(), dialog.bands.typed()[2]) == ("30; 60", "senior")
    dialog.reject()
    press(columns.steps.remove)
    assert window.document.project.problem.roles.of("age") is Role.INPUT


def test_levels_are_grouped_with_the_keyboard(window, columns, press, settle):
    columns.choose("region")
    dialog = prepare(columns, "Group")
    settle()
    select_levels(dialog.loose, ["north", "south"])
    press(dialog.more)
    retype(dialog.groups[-1][0], "meridian")
    settle()
    assert press(dialog.apply) is None
    assert window.document.project.table["region grouped"].levels == ("east", "meridian")
    dialog = press(columns.steps.edit)
    assert set(dialog.groups[0][1].levels()) == {"north", "south"}
    dialog.reject()


def test_a_long_list_of_columns_opens_with_a_search(window, columns, press, settle):
    box = window.show_panel("grow").controls["target"]
    settle()
    press(box)
    assert QApplication.activePopupWidget().height() < 450
    pick("INC net")
    settle()
    assert window.document.project.problem.roles.target == "net income"


@pytest.mark.parametrize(
    "kept",
    [
        Filter("age", 30.0, 50.0),
        Filter("age", None, 50.0, missing=True),
        Filter("age", 40.0, 40.0),
        Filter("age"),
        Filter("age", present=False, missing=True),
        Filter("region", levels=("east", "north")),
        Filter("region", levels=("east",), all_but=False, missing=True),
        Filter("day", 1704240000.0, 1704499200.0),
    ],
)
def test_a_rule_keeps_the_rows_that_its_filter_shows(kept):
    table = project_of(frame(), "y", max_depth=1).table
    rule = rule_of([kept, Filter("leaf", 1.0)], table)
    made = computed(formula_spec("rule", rule, table), table)
    assert np.array_equal(made.values == made.levels.index("yes"), kept.keeps(table[kept.column]))


def test_dates_are_banded_at_typed_days(window, columns, press, settle):
    columns.choose("day")
    dialog = prepare(columns, "Band")
    settle()
    assert dialog.cuts.text().startswith("2024-01-0")
    retype(dialog.cuts, "3 Jan")
    settle()
    assert "2025-04-03" in dialog.problem.text()
    retype(dialog.cuts, "2024-01-06; 2024-01-03")
    assert press(dialog.apply) is None
    bands = window.document.project.table["day band"]
    assert (bands.levels[0], bands.levels[2]) == ("before 2024-01-03", "2024-01-06 or later")
    day = frame().day
    assert bands.values.tolist() == ((day >= "2024-01-03") * 1 + (day >= "2024-01-06")).tolist()
    assert press(columns.steps.edit).cuts.text() == "2024-01-03; 2024-01-06"
    QApplication.activeModalWidget().reject()
