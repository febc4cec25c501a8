import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QDialog

from engine.trees.core.settings import Prune
from engine.trees.core.splits import Cuts, Levels, Oblique
from gui.editing.split_editor import SplitEditor
from tests.editing_tables import AGE, DAY, SIZE, SPEND, mixed_frame
from tests.gui.driving import LEFT, PLAIN, Key


def test_cuts_are_dragged_added_typed_and_removed(at_root):
    analyst, bot = at_root, at_root.bot
    editor = analyst.editor("age")
    chart, project = editor.cuts.chart, analyst.document.project
    ages = project.table["age"].values[project.partition.training]

    def at(value):
        return QPoint(round(chart.frame.x(value)), chart.height() // 2)

    bot.mousePress(chart, LEFT, pos=at(editor.split.cuts[0]))
    for value in (25.5, 30.5):
        bot.mouseMove(chart, at(value))
        assert (ages <= editor.split.cuts[0]).sum() == (ages <= value).sum()
        assert editor.branches.children_tally.rows.sum() == len(ages)
    bot.mouseRelease(chart, LEFT, pos=at(30.5))
    gain = editor._session.judge(editor.branches.children_tally).gain
    kept = gain / editor._session.found[0].gain
    assert editor.verdict.loss.lines == [f"Has {kept:.0%} of the best test's gain"]
    bot.keyClick(chart, Key.Key_Right)
    assert (ages <= editor.split.cuts[0]).sum() == (ages <= ages[ages > 30.5].min()).sum()
    whole, point = chart.frame, QPointF(at(50))
    turn = QPoint(), QPoint(0, 120), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(chart, QWheelEvent(point, point, *turn, False))
    assert whole.low < chart.frame.low and chart.frame.high < whole.high
    bot.mouseDClick(chart, LEFT, pos=at(60.5))
    assert editor.split.branches == 3
    analyst.type(editor.cuts.field, "fifty")
    assert "not a number" in editor.problem.text() and not editor.apply.isEnabled()
    analyst.type(editor.cuts.field, "50")
    analyst.choose(editor.cuts.which, "1 of 2")
    analyst.click(editor.cuts.remove)
    analyst.choose(editor.missing, "Their own branch")
    live = editor.branches.children_tally
    assert live.rows.tolist() == [(ages <= 50).sum(), (ages > 50).sum(), np.isnan(ages).sum()]
    analyst.click(editor.apply)
    assert analyst.tree.structure.split(0) == Cuts(AGE, (50.0, np.inf), 2)
    assert analyst.tree.tally.counts[1:].tolist() == live.counts.tolist()


def test_levels_are_searched_and_dragged(at_root):
    analyst = at_root
    editor = analyst.editor("region")
    page = editor.groups
    analyst.type(page.search, "TH")
    assert sum(len(group.list.levels) for group in page.groups) == 2
    analyst.drag_level(editor, "north", page.spare)
    assert editor.split.groups[2] == (2,)
    analyst.drag_level(editor, "south", page.groups[2])
    page.search.clear()
    assert (2, 3) in editor.split.groups
    analyst.bot.keyClick(analyst.click_level(editor, "south"), Key.Key_Right)
    drafted = editor.split
    analyst.click(editor.apply)
    assert isinstance(drafted, Levels) and drafted.groups[-2:] == ((2,), (3,))
    assert analyst.tree.structure.split(0) == drafted


def test_weights_dates_and_ordinal_cuts_on_a_numeric_target(analyst):
    analyst.open(mixed_frame(numeric=True), max_depth=1, prune=Prune.NONE)
    editor = analyst.editor("joined")
    analyst.type(editor.cuts.field, "2019-10-01")
    assert editor.split.cuts == (18_170 * DAY,)
    analyst.choose(editor.column, "size")
    analyst.choose(editor.cuts.level, "M")
    assert editor.branches.cells(0)[0].startswith("size ≤ M")
    analyst.choose(editor.column, "joined")
    assert editor.split.cuts == (18_170 * DAY,)
    analyst.choose(editor.column, "Weighted sum of columns")
    analyst.type(editor.weights.fields[SPEND], "0.8x")
    assert not editor.apply.isEnabled()
    analyst.type(editor.weights.fields[SPEND], "0.8")
    analyst.type(editor.cuts.field, "85")
    analyst.click(editor.apply)
    split = analyst.tree.structure.split(0)
    assert isinstance(split, Oblique) and split.cut == 85
    assert dict(zip(split.columns, split.weights, strict=True)) == {AGE: 1, SPEND: 0.8}


def test_the_pencil_opens_a_candidate_and_cancel_changes_nothing(at_root):
    listed = at_root.panel.candidates
    at_root.click(listed.viewport(), listed.pencil_box(at_root.candidate_box(SIZE)).center())
    editor = at_root.shown(QDialog)
    assert editor.split.column == SIZE
    at_root.bot.keyClick(editor, Key.Key_Escape)
    at_root.settle()
    assert len(at_root.tree.structure) == 1


def test_extreme_columns_open_even_at_a_node_without_rows(analyst):
    frame = mixed_frame().assign(same=3.0, blank=np.nan, word="a", none=None)
    frame["vast"] = np.resize([-1.7e308, 0, 5e-324, 1.7e308], len(frame))
    frame["until"] = np.resize(np.array(["0001-01-01", "2020-01-01", "9999-12-31"], "M8[s]"), 300)
    analyst.open(frame, max_depth=1, prune=Prune.NONE)
    editor = analyst.editor("spend")
    analyst.type(editor.cuts.field, "-1000")
    analyst.click(editor.apply)
    for node in (1, 2):
        analyst.document.select_node(int(analyst.tree.structure.ids[node]))
        editor = analyst.editor()
        for at in range(editor.column.count()):
            analyst.choose(editor.column, editor.column.itemText(at))
            chart = editor.cuts.chart
            if chart.isVisible():
                analyst.bot.mousePress(chart, LEFT)
                for x in (0, chart.width() - 1):
                    analyst.bot.mouseMove(chart, QPoint(x, 50))
                    editor.grab()
                analyst.bot.mouseRelease(chart, LEFT)
                analyst.click(editor.cuts.add)
            editor.grab()
            assert editor.branches.children_tally.rows.sum() == analyst.tree.tally.rows[node]
        editor.reject()


def test_the_editor_agrees_with_the_candidates_under_weights_and_costs(analyst):
    analyst.open(mixed_frame(), max_depth=1, costs=((0, 1), (5, 0)), class_weights=(1, 2))
    best = analyst.panel.candidates.found[0]
    analyst.click(
        analyst.panel.candidates.viewport(),
        analyst.panel.candidates.pencil_box(analyst.candidate_box(best.column)).center(),
    )
    verdict = analyst.shown(SplitEditor).verdict
    assert verdict.loss.lines == ["As good as the best test"]
    assert verdict.numbers[1].text() == f"{best.gain:.3f}"
    said = analyst.panel.summary.verdict.text()
    assert "least cost" in said and "once the classes are weighted" in said
