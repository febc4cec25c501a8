"""What holds for the whole window, whichever features it has."""

import re
from collections import Counter

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAction
from PySide6.QtWidgets import QApplication, QComboBox, QDialog, QFileDialog, QMenu, QTabBar

from gui.desktop.shortcuts import actions_in
from gui.widgets.tab_order import tab_stops
from gui.window.actions import Area
from tests.tables import project_of, real_frame

# The part of a 1366x768 screen that a title bar and a task bar leave.
ROOM = (1366, 700)


@pytest.fixture
def credit(window, settle):
    window.findChild(QAction, "sample_credit").trigger()
    settle()
    window.document.select_node(0)
    settle()
    return window


def repeated(items):
    return [item for item, count in Counter(items).items() if count > 1]


def mnemonics(actions):
    texts = (action.text().replace("&&", "").lower() for action in actions)
    return [letter for text in texts for letter in re.findall("&(.)", text)]


def unnamed(root):
    def name(widget):
        # On Linux a combo box without a name reports its value as one.
        if widget.accessibleName() or isinstance(widget, QComboBox):
            buddies = QAccessible.queryAccessibleInterface(widget).relations()
            return widget.accessibleName() or buddies
        return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)

    stops = (stop for stop in tab_stops(root) if stop is not root)
    return [stop for stop in stops if not isinstance(stop, QTabBar) and not name(stop)]


def test_no_two_commands_share_a_key(window):
    actions = [action for menu in window.menus.values() for action in actions_in(menu)]
    keys = [key.toString() for action in actions for key in action.shortcuts() if not key.isEmpty()]
    keys += [f"Alt+{letter.upper()}" for letter in mnemonics(window.menuBar().actions())]
    assert len(keys) > 50
    assert repeated(keys) == []


def test_every_command_is_in_a_menu(window):
    listed = {action.objectName() for menu in window.menus.values() for action in actions_in(menu)}
    assert set(window.commands) <= listed


def test_no_menu_repeats_a_mnemonic_or_outgrows_the_screen(credit):
    for menu in credit.findChildren(QMenu):
        assert repeated(mnemonics(menu.actions())) == [], menu.title()
    for menu in credit.menus.values():
        assert menu.sizeHint().height() <= ROOM[1], menu.title()


def test_every_panel_fits_and_names_its_controls(credit, settle):
    credit.resize(*ROOM)
    for name, page in credit.workbench.pages.items():
        panel = credit.show_panel(name)
        settle()
        least = panel.minimumSizeHint()
        assert least.boundedTo(page.size()) == least, name
        assert unnamed(page) == [], name
    assert credit.size().toTuple() == ROOM


def test_every_dialog_fits_and_names_its_controls(credit, settle, monkeypatch):
    for chooser in ("getOpenFileName", "getSaveFileName"):
        monkeypatch.setattr(QFileDialog, chooser, lambda *_, **__: ("", ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_, **__: "")
    seen = {}

    def inspect():
        for dialog in filter(QDialog.isVisible, credit.findChildren(QDialog)):
            seen[name] = (unnamed(dialog), dialog.width() <= ROOM[0], dialog.height() <= ROOM[1])
            dialog.reject()

    for name, command in credit.commands.items():
        if command.text.endswith("…") and credit.action(name).isEnabled():
            credit.action(name).trigger()
            settle()
            inspect()
    assert len(seen) > 15
    assert {name: found for name, found in seen.items() if found != ([], True, True)} == {}


def test_tab_goes_through_the_groups_in_reading_order(credit, qtbot, settle):
    for name in ("what_if", "roc", "columns", "frontier"):
        credit.show_panel(name)
        settle()
    tabs = credit.workbench.tabs
    tabs[Area.LEFT].tabBar().setFocus()
    visited = []
    while (focused := QApplication.focusWidget()) not in visited:
        visited.append(focused)
        qtbot.keyClick(focused, Qt.Key.Key_Tab)
    assert focused is visited[0], "the focus is trapped"
    areas = [area for each in visited for area in Area if tabs[area].isAncestorOf(each)]
    assert areas == sorted(areas, key=list(Area).index)
    assert set(tab_stops(credit.workbench)) <= set(visited)


def test_tabs_renamed_while_hidden_fit_their_titles(credit, settle):
    credit.show_panel("regression")
    credit.document.open(project_of(real_frame("datasets", "iris"), "Petal.Width"), "Open")
    credit.show_panel("canvas")
    settle()
    bar = credit.workbench.tabs[Area.RESULTS].tabBar()
    at = [bar.tabText(each) for each in range(bar.count())].index("Residuals")
    assert bar.tabRect(at).width() >= bar.tabSizeHint(at).width()


def test_a_letter_typed_in_a_menu_is_its_mnemonic_and_not_a_node_key(credit, qtbot, settle):
    tree, screen = credit.document.tree, credit.windowHandle()
    credit.panel("canvas").canvas.view.setFocus()
    qtbot.keyClick(screen, Qt.Key.Key_V, Qt.KeyboardModifier.AltModifier)
    qtbot.keyClick(screen, Qt.Key.Key_L)
    settle()
    assert credit.document.tree is tree
    assert credit.action("left_to_right").isChecked()
    qtbot.keyClick(screen, Qt.Key.Key_L)
    settle()
    assert credit.action("lock_node").isChecked()
