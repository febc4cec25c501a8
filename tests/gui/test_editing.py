import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QDialog, QMenu, QMessageBox

from engine.trees.node_tests import Cuts, Levels, Oblique
from engine.trees.settings import Prune, Splits
from engine.trees.wording import rule_text
from gui.editing.note_dialog import NoteDialog
from gui.editing.split_editor import SplitEditor
from gui.projects.files import save_to
from tests.editing_tables import AGE, DAY, JOINED, REGION, SIZE, SPEND, mixed_frame
from tests.tables import project_of

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier
Key = Qt.Key


class Analyst:
    """Works the window with the mouse and the keyboard."""

    def __init__(self, qtbot, window, settle):
        self.bot, self.window, self.document, self.settle = qtbot, window, window.document, settle

    @property
    def tree(self):
        return self.document.tree

    @property
    def panel(self):
        return self.window.show_panel("node")

    def open(self, frame, **settings):
        self.document.open(project_of(frame, "y", **settings), "Open")
        self.settle()

    def click(self, widget, point=None):
        self.bot.mouseClick(widget, LEFT, pos=point or widget.rect().center())
        self.settle()

    def press(self, key, modifier=PLAIN):
        self.window.activateWindow()
        view = self.window.show_panel("canvas").canvas.view
        view.setFocus()
        self.bot.waitUntil(view.hasFocus)
        self.bot.keyClick(view, key, modifier)
        self.settle()

    def click_card(self, node_id):
        view = self.window.show_panel("canvas").canvas.view
        self.window.action("fit_tree").trigger()
        self.settle()
        place = view.diagram.place_of(self.tree.structure.find(node_id))
        self.click(view, view.card_rect(place).center().toPoint())
        assert self.document.selected_id == node_id

    def candidate_box(self, column):
        listed = self.panel.candidates
        row = [each.column for each in listed.found].index(column)
        return listed.visualRect(listed.model().index(row))

    def click_candidate(self, column):
        self.click(self.panel.candidates.viewport(), self.candidate_box(column).center())

    def shown(self, kind):
        return next(each for each in self.window.findChildren(kind) if each.isVisible())

    def editor(self, column=None):
        self.click(self.panel.buttons["edit_test"])
        editor = self.shown(SplitEditor)
        if column is not None:
            self.choose(editor.column, column)
        return editor

    def choose(self, box, text):
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(box.findText(text), 0))
        self.bot.keyClick(box.view(), Key.Key_Return)
        self.settle()
        assert box.currentText() == text

    def type(self, field, text):
        field.selectAll()
        self.bot.keyClicks(field, text)
        self.settle()

    def pick_from_menu(self, words):
        menu = self.shown(QMenu)
        action = next(each for each in menu.actions() if words in each.text())
        self.click(menu, menu.actionGeometry(action).center())

    def answer(self, text):
        box = self.shown(QMessageBox)
        self.click(next(each for each in box.buttons() if text in each.text()))

    def click_level(self, editor, name):
        lists = [group.list for group in editor.groups.groups if group.isVisible()]
        for each in lists:
            for index in map(each.model().index, range(len(each.levels))):
                if index.data() == name:
                    self.click(each.viewport(), each.visualRect(index).center())
                    return each
        raise AssertionError(name)

    def drag_level(self, editor, name, group):
        # Qt's own drag loop needs a window system, so the drop is delivered directly.
        data = self.click_level(editor, name).dragged_data()
        move, where = Qt.DropAction.MoveAction, QPointF(20, 20)
        QApplication.sendEvent(
            group.list.viewport(), QDragEnterEvent(where, move, data, LEFT, PLAIN)
        )
        drop = QDropEvent(where, move, data, LEFT, PLAIN)
        QApplication.sendEvent(group.list.viewport(), drop)


@pytest.fixture
def analyst(qtbot, window, settle):
    return Analyst(qtbot, window, settle)


@pytest.fixture
def at_root(analyst):
    analyst.open(mixed_frame(), max_depth=1, prune=Prune.NONE)
    analyst.window.action("lone_root").trigger()
    analyst.settle()
    return analyst


def leaf_rules(tree):
    structure = tree.structure
    return {
        rule_text(structure, leaf, tree.schema): tree.tally.counts[leaf].tolist()
        for leaf in np.flatnonzero(structure.is_leaf)
    }


def column_of(table, title):
    return next(each for each in table.columns if each.title == title).values


def test_the_textbook_tree_is_built_by_clicks_saved_and_reopened(analyst, data, tmp_path):
    from engine.data.matching import record_table

    window = analyst.window
    window.open_path(data / "examples/borrowers.csv", "Defaulted")
    analyst.settle()
    analyst.press(
        Key.Key_N, Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
    )
    assert len(analyst.tree.structure) == 1

    def click_the_mixed_leaf():
        mixed = analyst.tree.structure.is_leaf & analyst.tree.tally.counts.all(axis=1)
        analyst.click_card(int(analyst.tree.structure.ids[mixed][0]))

    analyst.click_candidate(0)
    click_the_mixed_leaf()
    analyst.click_candidate(1)
    click_the_mixed_leaf()
    editor = analyst.editor("Annual Income")
    analyst.type(editor.cuts.field, "80")
    analyst.click(editor.apply)
    built, table = analyst.tree, analyst.document.project.table
    unmarried = "Home Owner = No and Marital Status in {Divorced, Single} and Annual Income"
    assert leaf_rules(built) == {
        "Home Owner = Yes": [3, 0],
        "Home Owner = No and Marital Status = Married": [3, 0],
        f"{unmarried} ≤ 80": [1, 0],
        f"{unmarried} > 80": [0, 3],
    }

    save_to(window, tmp_path / "borrowers.treewright")
    analyst.settle()
    analyst.open(mixed_frame(40))
    window.open_path(tmp_path / "borrowers.treewright")
    analyst.settle()
    opened = analyst.tree
    assert opened is not built and leaf_rules(opened) == leaf_rules(built)
    assert opened.structure.nodes.tolist() == built.structure.nodes.tolist()
    assert opened.predict(table).predicted.tolist() == table["Defaulted"].values.tolist()
    assert opened.scores(table).tolist() == built.scores(table).tolist()
    record = {"Home Owner": "No", "Marital Status": "Married", "Annual Income": "80"}
    answer = opened.predict(record_table(table.specs, record))
    assert opened.schema.classes[answer.predicted[0]] == "No"
    assert opened.structure.depth[opened.structure.find(answer.leaves[0])] == 2


def test_keys_split_grow_prune_and_lock(at_root):
    analyst, steps = at_root, at_root.document.history.steps
    analyst.press(Key.Key_B)
    assert analyst.tree.structure.test(0) == analyst.panel.candidates.found[0].test
    analyst.press(Key.Key_G)
    assert analyst.tree.structure.leaf_count == 4
    analyst.press(Key.Key_W)
    assert analyst.tree.structure.leaf_count == 3
    analyst.press(Key.Key_L)
    assert analyst.panel.summary.state.text() == "Hand-made · Locked"
    analyst.press(Key.Key_Delete)
    analyst.click_candidate(REGION)
    assert steps[-1].label == "Lock node 0"
    analyst.press(Key.Key_L)
    analyst.press(Key.Key_Delete)
    assert len(analyst.tree.structure) == 1
    analyst.press(Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert analyst.tree.structure.leaf_count == 3


def test_plain_keys_edit_nothing_from_other_panels(at_root):
    history = at_root.window.show_panel("history")
    history.setFocus()
    at_root.bot.keyClick(history, Key.Key_B)
    at_root.settle()
    assert len(at_root.tree.structure) == 1


def test_discarding_hand_work_asks_first(at_root):
    analyst = at_root
    analyst.click_candidate(AGE)
    analyst.click_card(1)
    analyst.click_candidate(SPEND)
    analyst.click_card(0)
    analyst.click(analyst.panel.buttons["prune_below"])
    analyst.answer("Cancel")
    assert len(analyst.tree.structure) == 5
    analyst.click(analyst.panel.buttons["prune_below"])
    analyst.answer("Discard")
    assert len(analyst.tree.structure) == 1


def test_an_inner_test_is_changed_keeping_or_regrowing_what_is_below(analyst):
    analyst.open(mixed_frame(), max_depth=2, prune=Prune.NONE)

    def below():
        structure = analyst.tree.structure
        return {structure.test(child) for child in structure.children(0)}

    before = below()
    analyst.click_candidate(JOINED)
    assert analyst.tree.structure.test(0).column == JOINED and below() == before
    analyst.choose(analyst.panel.below, "Regrow below")
    analyst.click_candidate(SIZE)
    assert analyst.tree.structure.test(0).column == SIZE and below() != before


def test_the_candidates_of_another_node_cannot_be_clicked(at_root):
    at_root.click_candidate(AGE)
    point = at_root.candidate_box(SPEND).center()
    at_root.document.select_node(1)
    at_root.click(at_root.panel.candidates.viewport(), point)
    assert len(at_root.tree.structure) == 3


def test_merge_class_name_and_rows(analyst):
    analyst.open(mixed_frame()[["region", "y"]], splits=Splits.MULTIWAY, prune=Prune.NONE)
    first = int(analyst.tree.structure.ids[1])
    analyst.click_card(first)
    analyst.press(Key.Key_M)
    analyst.pick_from_menu("west")
    assert analyst.tree.structure.test(0).groups[0] == (0, 4)
    other = analyst.tree.schema.classes[1 - analyst.tree.node_predictions[1]]
    analyst.press(Key.Key_C)
    analyst.pick_from_menu(other)
    assert analyst.panel.summary.verdict.text().startswith(f"Predicts {other}, set by hand")
    analyst.press(Key.Key_N)
    dialog = analyst.shown(NoteDialog)
    analyst.type(dialog.name, "<b>{Edges}")
    analyst.bot.keyClick(dialog.name, Key.Key_Return)
    analyst.settle()
    assert analyst.panel.summary.title.lines == [f"Leaf {first} · <b>{{Edges}}"]
    analyst.press(Key.Key_R)
    assert len(analyst.document.row_selection.rows) == analyst.tree.tally.rows[1]


def test_cuts_are_dragged_added_typed_and_removed(at_root):
    analyst, bot = at_root, at_root.bot
    editor = analyst.editor("age")
    chart, project = editor.cuts.chart, analyst.document.project
    ages = project.table["age"].values[project.partition.training]

    def at(value):
        return QPoint(round(chart.frame.x(value)), chart.height() // 2)

    bot.mousePress(chart, LEFT, pos=at(editor.test.cuts[0]))
    for value in (25.5, 30.5):
        bot.mouseMove(chart, at(value))
        assert (ages <= editor.test.cuts[0]).sum() == (ages <= value).sum()
        assert editor.branches.children_tally.rows.sum() == len(ages)
    bot.mouseRelease(chart, LEFT, pos=at(30.5))
    assert editor.verdict.loss.lines[0].startswith("Loses")
    bot.keyClick(chart, Key.Key_Right)
    assert (ages <= editor.test.cuts[0]).sum() == (ages <= ages[ages > 30.5].min()).sum()
    whole, point = chart.frame, QPointF(at(50))
    turn = QPoint(), QPoint(0, 120), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(chart, QWheelEvent(point, point, *turn, False))
    assert whole.low < chart.frame.low and chart.frame.high < whole.high
    bot.mouseDClick(chart, LEFT, pos=at(60.5))
    assert editor.test.branches == 3
    analyst.type(editor.cuts.field, "fifty")
    assert "not a number" in editor.problem.text() and not editor.apply.isEnabled()
    analyst.type(editor.cuts.field, "50")
    analyst.choose(editor.cuts.which, "1 of 2")
    analyst.click(editor.cuts.remove)
    analyst.choose(editor.missing, "Their own branch")
    live = editor.branches.children_tally
    assert live.rows.tolist() == [(ages <= 50).sum(), (ages > 50).sum(), np.isnan(ages).sum()]
    analyst.click(editor.apply)
    assert analyst.tree.structure.test(0) == Cuts(AGE, (50.0, np.inf), 2)
    assert analyst.tree.tally.counts[1:].tolist() == live.counts.tolist()


def test_levels_are_searched_and_dragged(at_root):
    analyst = at_root
    editor = analyst.editor("region")
    page = editor.groups
    analyst.type(page.search, "TH")
    assert sum(len(group.list.levels) for group in page.groups) == 2
    analyst.drag_level(editor, "north", page.spare)
    assert editor.test.groups[2] == (2,)
    analyst.drag_level(editor, "south", page.groups[2])
    page.search.clear()
    assert (2, 3) in editor.test.groups
    analyst.bot.keyClick(analyst.click_level(editor, "south"), Key.Key_Right)
    drafted = editor.test
    analyst.click(editor.apply)
    assert isinstance(drafted, Levels) and drafted.groups[-2:] == ((2,), (3,))
    assert analyst.tree.structure.test(0) == drafted


def test_weights_dates_and_ordinal_cuts_on_a_numeric_target(analyst):
    analyst.open(mixed_frame(numeric=True), max_depth=1, prune=Prune.NONE)
    editor = analyst.editor("joined")
    analyst.type(editor.cuts.field, "2019-10-01")
    assert editor.test.cuts == (18_170 * DAY,)
    analyst.choose(editor.column, "size")
    analyst.choose(editor.cuts.level, "M")
    assert editor.branches.cells(0)[0].startswith("size ≤ M")
    analyst.choose(editor.column, "joined")
    assert editor.test.cuts == (18_170 * DAY,)
    analyst.choose(editor.column, "Weighted sum of columns")
    analyst.type(editor.weights.fields[SPEND], "0.8x")
    assert not editor.apply.isEnabled()
    analyst.type(editor.weights.fields[SPEND], "0.8")
    analyst.type(editor.cuts.field, "85")
    analyst.click(editor.apply)
    test = analyst.tree.structure.test(0)
    assert isinstance(test, Oblique) and test.cut == 85
    assert dict(zip(test.columns, test.weights, strict=True)) == {AGE: 1, SPEND: 0.8}


def test_the_pencil_opens_a_candidate_and_cancel_changes_nothing(at_root):
    listed = at_root.panel.candidates
    at_root.click(listed.viewport(), listed.pencil_box(at_root.candidate_box(SIZE)).center())
    editor = at_root.shown(QDialog)
    assert editor.test.column == SIZE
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


def test_the_leaves_table_follows_edits_and_is_linked_to_the_canvas(at_root):
    analyst, project = at_root, at_root.document.project
    leaves = analyst.window.show_panel("leaves")
    analyst.click_candidate(SPEND)
    analyst.choose(leaves.averaged, "age")
    analyst.choose(leaves.part, "Held-out rows")
    held = mixed_frame().iloc[project.partition.test]
    high = held[held.spend > analyst.tree.structure.test(0).cuts[0]]
    rate = (high.y == leaves.rated.currentText()).mean()
    table = leaves.table
    found = [column_of(table, title)[1] for title in ("Rows", "Rate", "Lift", "Mean age")]
    lift = rate / (held.y == leaves.rated.currentText()).mean()
    assert found == pytest.approx([len(high), rate, lift, high.age.mean()])
    table.sortByColumn(0, Qt.SortOrder.DescendingOrder)
    analyst.click(table.viewport(), table.visualRect(table.model().index(0, 1)).center())
    assert analyst.document.selected_id == 2
    analyst.click_card(1)
    assert table.currentIndex().row() == 1
    table.copy()
    assert "spend > " in QApplication.clipboard().text()


def test_new_data_with_and_without_the_target(at_root, tmp_path, choose_path):
    analyst = at_root
    analyst.click_candidate(SPEND)
    panel, new = analyst.window.show_panel("drift"), mixed_frame(900, seed=1, shift=20)

    def load(frame):
        frame.to_csv(tmp_path / "next.csv", index=False)
        choose_path(tmp_path / "next.csv")
        analyst.click(panel.choose)

    load(new)
    low = new.spend <= analyst.tree.structure.test(0).cuts[0]
    nodes = np.argsort(column_of(panel.table, "Node"))
    assert column_of(panel.table, "New rows")[nodes].tolist() == [900, low.sum(), (~low).sum()]
    rate = (new.y[low] == panel.rated.currentText()).mean()
    assert column_of(panel.table, "New rate")[nodes[1]] == pytest.approx(rate)
    load(new[["spend"]])
    assert column_of(panel.table, "Moved").tolist() == ["share", "share", ""]
    assert "shares only" in panel.summary.lines[0]
    analyst.click_candidate(AGE)
    assert "“age”" in panel.empty.text() and not panel.table.isVisible()
    analyst.window.action("undo").trigger()
    analyst.settle()
    assert panel.table.isVisible()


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
    assert "least cost" in said and "weighted by class" in said
