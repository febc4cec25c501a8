import pandas as pd
import pytest

from engine.data.core.roles import Role
from gui.data.steps import set_role
from gui.importing.dialog import ImportDialog
from gui.importing.refreshing import RefreshDialog
from tests.engine.project.test_refreshing import loans, splits
from tests.gui.driving import questions
from tests.gui.growing.test_touched_trees import name_leaves


@pytest.fixture
def before(analyst, tmp_path):
    loans().to_csv(tmp_path / "may.csv", index=False)
    analyst.window.open_path(tmp_path / "may.csv", "bad")
    analyst.settle()
    set_role(analyst.document, ["debt"], Role.IGNORED)
    name_leaves(analyst)
    return analyst.document.project


@pytest.fixture
def refresh(analyst, choose_path, tmp_path):
    def run(frame, reply):
        frame.to_csv(tmp_path / "june.csv", index=False)
        choose_path(tmp_path / "june.csv")
        analyst.window.action("refresh_data").trigger()
        analyst.settle()
        analyst.answer(reply)

    return run


def press(analyst, text):
    buttons = analyst.shown(RefreshDialog).buttons.buttons()
    analyst.click(next(each for each in buttons if text in each.text()))


def read_again(analyst):
    analyst.window.action("read_again").trigger()
    dialog = analyst.shown(ImportDialog)
    analyst.bot.waitUntil(dialog.import_button.isEnabled)
    analyst.settle()
    analyst.click(dialog.import_button)


def assert_carried_on(after, before, rows):
    assert after.table.row_count == rows and after.problem.roles == before.problem.roles
    assert splits(after.tree) == splits(before.tree)
    assert after.tree.annotations == before.tree.annotations
    assert after.tree.tally.rows[0] == len(after.partition.training)


@pytest.mark.parametrize(("reply", "rows"), [("Replace", 700), ("Add", 1600)])
def test_a_refresh_shows_what_moved_and_can_be_undone(analyst, before, refresh, reply, rows):
    refresh(loans(700, 900, 1, rich_rate=0.5), reply)
    assert_carried_on(analyst.document.project, before, rows)
    table = {each.title: each.values for each in analyst.shown(RefreshDialog).table.columns}
    assert table["Moved"][0] == "rate" and table["New rate"][0] > table["Rate"][0] + 0.2
    assert not table["Moved"][-1] and table["Name"][0].startswith("Segment")
    press(analyst, "Undo")
    assert analyst.document.project is before


def test_regrowing_is_a_separate_step(analyst, before, refresh):
    refresh(loans(2000, 900, 1).assign(bad=lambda x: x.bad.where(x.income < 65, "yes")), "Replace")
    press(analyst, "Regrow")
    assert analyst.tree.structure.leaf_count > before.tree.structure.leaf_count
    analyst.window.action("undo").trigger()
    assert_carried_on(analyst.document.project, before, 2000)


def test_a_file_without_a_tested_column_asks(analyst, before, refresh):
    refresh(loans(700, 900, 1).drop(columns="region"), "Replace")
    assert "splits on “region”" in questions(analyst.window)[0].text()
    analyst.answer("Cancel")
    assert analyst.document.project is before


def test_reading_again_a_source_that_gained_rows_keeps_the_work(analyst, before, tmp_path):
    pd.concat([loans(), loans(300, 900, 1)]).to_csv(tmp_path / "may.csv", index=False)
    read_again(analyst)
    after = analyst.document.project
    assert_carried_on(after, before, 1200)
    assert (after.partition.parts[:900] == before.partition.parts).all()
    assert "300 new" in analyst.shown(RefreshDialog).heading.text()
    press(analyst, "Undo")
    assert analyst.document.project is before


def test_reading_again_a_source_without_the_target_asks(analyst, before, tmp_path):
    loans().drop(columns="bad").to_csv(tmp_path / "may.csv", index=False)
    read_again(analyst)
    assert "new project" in questions(analyst.window)[0].text()
    analyst.answer("Cancel")
    assert analyst.document.project is before


def test_every_tab_follows_to_a_smaller_table_and_back(analyst, before, refresh):
    window = analyst.window

    def visit():
        for name in window.workbench.pages:
            window.show_panel(name)
            analyst.settle()
        assert window.banner.isHidden() or not window.banner.property("problem")

    visit()
    window.document.select_node(0)
    window.action("show_node_rows").trigger()
    window.document.light_path_to(int(before.tree.structure.ids[-1]), 899)
    analyst.settle()
    refresh(loans(200, 900, 1).drop(columns="loan id").assign(channel="web"), "Replace")
    press(analyst, "Keep")
    assert window.document.row_selection is None
    visit()
    window.action("undo").trigger()
    visit()
