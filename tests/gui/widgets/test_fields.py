import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialogButtonBox

from engine.errors import UserError
from engine.trees.core.settings import TreeSettings
from gui.growing.costs_dialog import CostsDialog
from gui.widgets.dialogs import Dialog
from gui.widgets.fields import WholeBox, limited_field, typed_number
from gui.widgets.layout import vbox
from tests.editing_tables import mixed_frame
from tests.gui.driving import LEFT


@pytest.fixture
def enter(analyst):
    analyst.open(mixed_frame())
    controls = analyst.window.show_panel("grow").controls

    def type_in(name, text, select=True):
        box = controls[name]
        box.setFocus()
        box.selectAll() if select else box.lineEdit().deselect()
        analyst.bot.keyClicks(box, text)
        analyst.bot.keyClick(box, Qt.Key.Key_Return)
        analyst.settle()
        return box

    return type_in


@pytest.mark.parametrize(
    ("text", "whole", "number"),
    [
        ("1,000", True, 1000),
        ("0,125", False, 0.125),
        ("2,5", False, 2.5),
        ("1,234.5", False, 1234.5),
        ("1e3", True, 1000),
        *[(text, False, None) for text in ("1,000", "nan", "3%", "", "1.2.3")],
        *[(text, True, None) for text in ("1.000", "2.5")],
    ],
)
def test_a_typed_number_has_one_meaning_or_is_refused(text, whole, number):
    if number is None:
        with pytest.raises(UserError):
            typed_number(text, whole)
    else:
        assert typed_number(text, whole) == number


def test_text_that_cannot_be_used_is_refused_whole(window, enter):
    before = window.document.project
    for name, text in (
        ("max_depth", "3%"),
        ("max_depth", "-1"),
        ("min_leaf", "2.5"),
        ("min_leaf", "0"),
        ("min_leaf", "150%"),
        ("holdout", "100"),
        ("min_gain", "-0.1"),
        ("seed", "99999999999"),
    ):
        box = enter(name, text)
        assert text in window.banner.message.text()
        assert f"It stays {box.text()}." in window.banner.message.text()
        assert window.document.project is before
    enter("seed", "9")
    assert window.banner.isHidden()


def test_nothing_typed_is_rounded(window, enter):
    assert enter("holdout", "12.5%").text() == "12.5%"
    assert enter("min_gain", "0.0000125").text() == "1.25e-05"
    project = window.document.project
    assert (project.partition.settings.holdout, project.tree.recipe.min_gain) == (0.125, 0.0000125)


def test_a_number_is_typed_over_any_without_selecting_it(window, enter):
    assert enter("max_depth", "12", select=False).text() == "12"
    assert window.document.tree.recipe.max_depth == 12
    assert enter("max_depth", "any").text() == "Any"
    assert window.document.tree.recipe.max_depth is None


def test_a_dialog_neither_closes_on_nor_keeps_the_start_of_a_refused_number(qtbot, window):
    dialog, box = Dialog(window, "Export"), WholeBox(36, 1200, suffix=" dpi")
    vbox(box, dialog.cancel_and("Go")[0], on=dialog)
    box.setValue(300)
    dialog.open()
    box.selectAll()
    qtbot.keyClicks(box, "6000")
    qtbot.keyClick(box, Qt.Key.Key_Return)
    assert dialog.isVisible() and box.value() == 300
    assert "“6000” is not from 36 to 1200" in window.banner.message.text()


def test_a_paste_that_is_cut_off_says_so(window):
    field = limited_field("", 5)
    field.setParent(window)
    QApplication.clipboard().setText("far too long")
    field.paste()
    assert "5 characters" in window.banner.message.text()


def test_a_negative_cost_keeps_the_dialog_open_with_the_reason(qtbot, window):
    dialog, chosen = CostsDialog(window, ("bad", "good"), TreeSettings()), []
    dialog.chosen.connect(chosen.append)
    dialog.open()
    cell = dialog.table.visualRect(dialog.table.model().index(0, 1))
    qtbot.mouseClick(dialog.table.viewport(), LEFT, pos=cell.center())
    qtbot.keyClicks(dialog.focusWidget(), "-5")
    qtbot.mouseClick(dialog.buttons.button(QDialogButtonBox.StandardButton.Ok), LEFT)
    assert dialog.isVisible() and not chosen
    assert "cannot be negative" in dialog.problem.text()
