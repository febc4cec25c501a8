import pytest
from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QTextBrowser

from engine import __version__
from gui.desktop.appearance import restore_appearance
from gui.log import log_path
from gui.theme import THEME
from gui.widgets.dialogs import choose_file_to_open
from gui.window.actions import Area
from gui.window.main_window import Window
from tests.tables import project_of, real_frame

Key, Modifier = Qt.Key, Qt.KeyboardModifier


@pytest.fixture
def iris(window, settle):
    window.document.open(project_of(real_frame("datasets", "iris"), "Species"), "Open")
    settle()
    return window


@pytest.fixture
def restart(window, qtbot):
    """Close the window and give a new one, showing the same project."""

    def start():
        project, size = window.document.project, window.size()
        window.close_now()
        made.append(Window())
        made[0].show()
        if project is not None:
            made[0].resize(size)
            made[0].document.open(project, "Open")
        qtbot.waitUntil(lambda: made[0].jobs.idle, timeout=60_000)
        return made[0]

    made = []
    yield start
    made[0].close_now()
    made[0].deleteLater()


def drag(qtbot, splitter, by):
    handle, start = splitter.handle(1), QPoint(2, 2)
    qtbot.mousePress(handle, Qt.MouseButton.LeftButton, pos=start)
    qtbot.mouseMove(handle, start + by)
    qtbot.mouseRelease(handle, Qt.MouseButton.LeftButton, pos=start)


def sizes(window):
    return window.workbench.sizes(), window.workbench.middle.sizes()


def focused_area(window):
    groups = window.workbench.tabs.items()
    return next(area for area, tabs in groups if tabs.isAncestorOf(QApplication.focusWidget()))


def test_quit_closes_the_window(window, qtbot):
    qtbot.keyClick(window, Key.Key_Q, Modifier.ControlModifier)
    assert not window.isVisible()


def test_quit_asks_about_unsaved_work(iris, settle):
    iris.action("lone_root").trigger()
    settle()
    iris.action("quit").trigger()
    assert iris.isVisible()
    QApplication.activeModalWidget().reject()


def test_the_appearance_is_remembered(window):
    window.action("dark_appearance").trigger()
    assert THEME.colours.dark
    choices = ("system", "light", "dark")
    assert [window.action(f"{each}_appearance").isChecked() for each in choices] == [0, 0, 1]
    THEME.apply("light")
    restore_appearance()
    assert THEME.colours.dark


def test_damaged_settings_are_passed_over(restart):
    for key in ("appearance", "layout/columns", "layout/rows"):
        QSettings().setValue(key, "nonsense")
    restore_appearance()
    assert THEME.choice == "system"
    assert restart().isVisible()


def test_the_window_size_is_remembered(window, restart):
    window.resize(700, 520)
    assert restart().size().toTuple() == (700, 520)


@pytest.mark.parametrize("last_command", ["fit_tree", "enlarge_tree", "show_regression"])
def test_dragged_panels_are_remembered_whatever_was_in_view(iris, qtbot, restart, last_command):
    first = sizes(iris)
    drag(qtbot, iris.workbench, QPoint(60, 0))
    drag(qtbot, iris.workbench.middle, QPoint(0, -50))
    dragged = sizes(iris)
    assert (dragged[0][0], dragged[1][1]) == (first[0][0] + 60, first[1][1] + 50)
    iris.action(last_command).trigger()
    assert sizes(restart()) == dragged


def test_reset_forgets_the_layout_and_the_folder(iris, qtbot, restart, choose_path, tmp_path):
    first = sizes(iris)
    drag(qtbot, iris.workbench, QPoint(60, 0))
    choose_path(tmp_path / "table.csv")
    choose_file_to_open(iris, "Open", "")
    assert QSettings().value("folder") == str(tmp_path)
    iris.action("reset_layout").trigger()
    assert not QSettings().contains("folder")
    iris.resize(1366, 768)
    assert sizes(restart()) == first


def test_every_panel_is_reached_from_the_view_menu(iris, settle):
    iris.action("enlarge_tree").trigger()
    for name, page in iris.workbench.pages.items():
        iris.findChild(QAction, f"panel_{name}").trigger()
        settle()
        assert not page.visibleRegion().isEmpty(), name
        assert focused_area(iris) is page.spec.area, name


def test_keys_go_round_the_groups_and_their_tabs(iris, qtbot, settle):
    def press(key, modifier=Modifier.NoModifier):
        qtbot.keyClick(QApplication.focusWidget() or iris, key, modifier)
        settle()
        return focused_area(iris)

    press(Key.Key_1, Modifier.AltModifier)
    assert QApplication.focusWidget() is iris.panel("canvas").canvas.view
    assert [press(Key.Key_F6) for _ in Area] == [Area.RESULTS, Area.RIGHT, Area.LEFT, Area.CENTRE]
    assert press(Key.Key_F6, Modifier.ShiftModifier) is Area.LEFT
    press(Key.Key_Tab, Modifier.ControlModifier)
    assert iris.panel("columns").isVisible()
    iris.show_panel("regression")
    assert [press(Key.Key_F6) for _ in range(2)] == [Area.CENTRE, Area.LEFT]


def test_about_gives_the_version_and_the_log(window):
    window.action("about").trigger()
    shown = [each.text() for each in window.findChild(QDialog, "about").findChildren(QLabel)]
    assert {__version__, str(log_path())} <= set(shown)


def test_the_list_of_shortcuts_follows_the_menus(window):
    window.action("shortcuts").trigger()
    listed = " ".join(
        QApplication.activeModalWidget().findChild(QTextBrowser).toPlainText().split()
    )
    for line in ("Regrow Ctrl+R", "Fold or unfold Space", "Data tab Alt+2"):
        assert line in listed
    assert "Import summary" not in listed
