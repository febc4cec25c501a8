"""What the window says to someone who has just opened a table."""

import numpy as np

from gui.data.bars import SearchBar
from tests.tables import project_of, real_frame

# A third of the rows above 200 are events.
RARE = {"x": range(300), "y": ["yes" if x > 200 and x % 3 == 0 else "no" for x in range(300)]}


def test_a_new_table_opens_on_the_first_tabs(window, settle, data):
    window.document.open(project_of(RARE, "y"), "Open")
    for name in ("what_if", "regression"):
        window.show_panel(name)
    window.open_path(data / "examples" / "customers.csv")
    settle()
    assert window.panel("canvas").isVisible() and window.panel("node").isVisible()


def test_notes_about_a_target_go_with_it(window, settle):
    window.document.open(project_of(RARE | {"z": ["a", "b"] * 150}, "y"), "Open")
    settle()
    window.notify("“y” is a guess")
    window.panel("grow").controls["target"].picked.emit("z")
    settle()
    assert window.banner.isHidden()


def test_a_class_that_is_never_predicted_comes_with_advice(window, settle):
    window.document.open(project_of(RARE, "y", max_depth=1, prune="none"), "Open")
    settle()
    panel = window.panel("matrix")
    assert "never predicted" in panel.side.notes.text()
    assert "cost" not in panel.headline.name.text()


def test_a_tree_with_costs_is_judged_by_its_cost(window, settle):
    project = project_of(RARE, "y", max_depth=1, prune="none", costs=((0, 1), (9, 0)))
    window.document.open(project, "Open")
    settle()
    headline = window.panel("matrix").headline
    test = project.partition.test
    actual, said = project.problem.target.values[test], project.tree.predict(project.table, test)
    cost = np.array([[0, 1], [9, 0]])[actual, said.predicted].mean()
    assert headline.figure.text() == f"{cost:g}" and "cost per row" in headline.name.text()
    assert headline.baseline.text().startswith(f"Always the cheapest: {1 - actual.mean():g}")
    assert "(set)" in window.panel("grow").costs.text()


def test_the_candidates_say_when_the_default_tree_skipped_the_first(window, settle):
    project = project_of(real_frame("modeldata", "credit_data"), "Status")
    window.document.open(project, "Open")
    panel, structure, said = window.panel("node"), project.tree.structure, []
    for node in np.flatnonzero(~structure.is_leaf):
        window.document.select_node(structure.ids[node])
        settle()
        said.append(panel.passed_over.isVisible())
        assert said[-1] == (panel.candidates.found[0].column != structure.split(node).column)
    assert any(said) and not all(said)


def test_folding_is_offered_when_the_window_gets_too_small_for_the_tree(window, settle):
    frame = real_frame("modeldata", "credit_data")
    window.resize(2400, 1300)
    window.document.open(project_of(frame, "Status", max_depth=4, prune="none"), "Open")
    settle()
    window.action("unfold_all").trigger()
    link = window.panel("canvas").canvas.bar.refold
    assert link.isHidden()
    window.resize(1000, 600)
    settle()
    assert link.isVisible()


def test_the_count_of_rows_is_as_detailed_as_there_is_room(window, settle):
    window.document.open(project_of(RARE, "y"), "Open")
    count = window.show_panel("data").findChild(SearchBar).count
    for width, text in ((1366, "300 rows: 200 training, 100 held out"), (1100, "300 rows")):
        settle()
        window.resize(width, 700)
        settle()
        assert count.text() == text


def test_a_column_stays_chosen(window, settle):
    window.document.open(project_of(RARE, "y"), "Open")
    panel = window.show_panel("columns")
    panel.choose("y")
    panel.list.clearSelection()
    settle()
    assert panel.chosen() == ["y"]
