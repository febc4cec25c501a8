import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QMessageBox

from engine.project.models import method_of
from engine.trees.editing.edits import prune_below
from gui.models.commands import adding_actions
from gui.models.settings_dialog import SettingsDialog
from tests.gui.frontier.test_frontier_panel import LEFT, corner_frame
from tests.tables import project_of


@pytest.fixture
def panel(window, settle):
    window.document.open(project_of(corner_frame(200), "y"), "Open")
    made = window.show_panel("models")
    settle()
    return made


def names(panel):
    return [panel.list.item(at).text() for at in range(panel.list.count())]


def rename(qtbot, panel, text):
    qtbot.mouseClick(panel.buttons["rename_model"], LEFT)
    editor = [each for each in panel.list.findChildren(QLineEdit) if each.isVisible()][-1]
    qtbot.keyClicks(editor, text)
    qtbot.keyClick(editor, Qt.Key.Key_Return)


def test_duplicate_rename_activate_delete_and_undo(qtbot, window, panel, settle):
    document, first = window.document, window.document.project
    assert not window.action("delete_model").isEnabled()
    qtbot.mouseClick(panel.buttons["duplicate_model"], LEFT)
    settle()
    assert (names(panel), document.project.active) == (["Tree", "Tree copy"], "Tree copy")
    assert document.tree is not first.tree
    rename(qtbot, panel, "<b>Idea</b>")
    settle()
    assert list(document.project.models) == names(panel) == ["Tree", "<b>Idea</b>"]
    top = panel.list.visualItemRect(panel.list.item(0)).center()
    qtbot.mouseClick(panel.list.viewport(), LEFT, pos=top)
    settle()
    assert document.tree is first.tree
    qtbot.keyClick(panel.list, Qt.Key.Key_Delete)
    settle()
    assert names(panel) == [document.project.active] == ["<b>Idea</b>"]
    for _ in range(4):
        window.action("undo").trigger()
    settle()
    assert document.project is first
    assert names(panel) == ["Tree"]


def test_a_name_that_is_taken_is_refused(qtbot, window, panel, settle):
    window.action("duplicate_model").trigger()
    settle()
    rename(qtbot, panel, "Tree")
    settle()
    assert names(panel) == ["Tree", "Tree copy"]
    assert "already" in window.banner.message.text()


def test_deleting_the_copy_of_an_edited_tree_asks_first(window, panel, settle):
    window.document.run("Prune", lambda now, _: now.with_model(prune_below(now.tree, 0)))
    for action in ("duplicate_model", "delete_model"):
        settle()
        window.action(action).trigger()
    settle()
    window.findChild(QMessageBox).reject()
    settle()
    assert names(panel) == ["Tree", "Tree copy"]


@pytest.mark.parametrize("method", adding_actions())
def test_each_kind_is_added_with_its_settings(qtbot, window, panel, settle, method):
    window.action(adding_actions()[method]).trigger()
    dialog = window.findChild(SettingsDialog)
    field, editor = next(iter(dialog.editors.items()))
    editor.selectAll()
    qtbot.keyClicks(editor, "2")
    qtbot.mouseClick(dialog.fit_button, LEFT)
    settle()
    project = window.document.project
    assert method_of(project.model) == method
    assert getattr(project.model.recipe, field) == 2
    assert panel.current_name == project.active != "Tree"


def test_settings_can_be_changed_later(qtbot, window, panel, settle):
    for action, passes in (("new_perceptron", 3), ("model_settings", 5)):
        window.action(action).trigger()
        dialog = window.findChildren(SettingsDialog)[-1]
        dialog.editors["passes"].setValue(passes)
        qtbot.mouseClick(dialog.fit_button, LEFT)
        settle()
    assert names(panel) == ["Tree", "Perceptron"]
    assert window.document.project.model.recipe.passes == 5
