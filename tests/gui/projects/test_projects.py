import errno
import os
import subprocess
import sys
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from engine.progress import Progress
from engine.project import file, recovery  # noqa: F401 (before a test patches what it imports)
from engine.project.file import load_project, save_project
from engine.trees.core import marks
from gui.projects.autosave import autosave_of
from gui.window.main_window import Window
from tests import ROOT
from tests.gui import driving
from tests.gui.driving import questions
from tests.projects import assert_same_project, full_project

CRASHING = """
import sys
from dataclasses import replace
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from gui.window.main_window import Window
from engine.progress import Progress
from engine.project.file import load_project
from gui.projects.autosave import autosave_of

application, path = QApplication([]), Path(sys.argv[1])
window = Window()
window.document.open(load_project(path, Progress())[0], "Open", path)
window.document.run("Edit", lambda project, _: replace(project, active="Root"))
timer = QTimer(interval=20)
root = autosave_of(window).root
timer.timeout.connect(lambda: any(root.glob("*/snapshot.json")) and print(flush=True))
timer.start()
application.exec()
"""


@pytest.fixture
def answer(qtbot, window, settle):
    def click(text):
        driving.answer(qtbot, window, text)
        settle()

    return click


@pytest.fixture
def path(tmp_path):
    save_project(tmp_path / "loans.treewright", full_project(), {}, Progress())
    return tmp_path / "loans.treewright"


@pytest.fixture
def edit(window, settle, path):
    window.open_path(path)
    settle()

    def name_node(name, wait=True):
        window.document.run(
            f"Name the root {name}",
            lambda project, _: project.with_model(marks.annotate(project.tree, 0, name, "")),
        )
        if wait:
            settle()

    return name_node


def root_name(project):
    return project.tree.annotations[0].name if 0 in project.tree.annotations else None


def stored_name(path):
    return root_name(load_project(path, Progress())[0])


def test_save_as_then_open_restores_project_and_view(window, settle, choose_path, tmp_path):
    window.document.open(full_project(), "Open")
    window.document.view["data"] = {"search": "north"}
    window.show_panel("history")
    window.document.select_node(3)
    choose_path(tmp_path / "copy")
    window.action("save").trigger()
    settle()
    window.document.view.clear()
    window.show_panel("node")
    window.open_path(tmp_path / "copy.treewright")
    settle()
    assert_same_project(window.document.project, full_project())
    assert window.panel("history").isVisible()
    assert window.document.selected_id == 3
    assert window.windowTitle().startswith("copy.treewright")
    assert window.show_panel("data").bar.search.text() == "north"


def test_saving_waits_for_the_step_under_way(window, qtbot, settle, edit, path):
    edit("last", wait=False)
    qtbot.keyClick(window, Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    settle()
    assert stored_name(path) == "last"
    assert not window.isWindowModified()


def test_closing_with_unsaved_work_asks(window, edit, answer, path):
    edit("kept")
    window.close()
    answer("Cancel")
    assert window.isVisible()
    window.close()
    answer("Save")
    assert not window.isVisible()
    assert stored_name(path) == "kept"


def test_opening_another_file_asks(window, edit, answer, path):
    edit("dropped")
    window.open_path(path)
    answer("Don't save")
    assert root_name(window.document.project) is None


def test_closing_waits_for_a_save(window, qtbot, edit, path, monkeypatch):
    go = threading.Event()
    monkeypatch.setattr(file, "save_project", lambda *all: (go.wait(), save_project(*all)))
    edit("kept")
    window.action("save").trigger()
    window.close()
    waited = window.isVisible() and not questions(window)
    go.set()
    qtbot.waitUntil(window.isHidden)
    assert waited
    assert stored_name(path) == "kept"


def test_a_full_disk_keeps_the_window_and_the_work(window, edit, answer, path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    edit("kept")
    monkeypatch.setattr(os, "fsync", full)
    window.close()
    answer("Save")
    assert "No space left on device" in window.banner.message.text()
    assert window.isVisible()
    assert window.isWindowModified()
    assert (root_name(window.document.project), stored_name(path)) == ("kept", None)


def test_a_damaged_file_leaves_the_open_project(window, settle, edit, path):
    before = window.document.project
    path.write_bytes(path.read_bytes()[:900])
    window.open_path(path)
    settle()
    assert "loans.treewright is damaged" in window.banner.message.text()
    assert window.document.project is before


def test_undo_redo_and_the_history_panel(window, qtbot, edit):
    document, steps = window.document, window.show_panel("history").list
    assert not window.action("undo").isEnabled()
    for name in ("one", "R&D", "three"):
        edit(name)
    control = Qt.KeyboardModifier.ControlModifier
    qtbot.keyClick(window, Qt.Key.Key_Z, control)
    assert (root_name(document.project), steps.currentIndex().row()) == ("R&D", 2)
    assert window.action("undo").text() == "&Undo: Name the root R&&D"
    qtbot.keyClick(window, Qt.Key.Key_Y, control)
    assert root_name(document.project) == "three"
    first = steps.visualRect(steps.model().index(0)).center()
    qtbot.mouseClick(steps.viewport(), Qt.MouseButton.LeftButton, pos=first)
    assert (root_name(document.project), document.modified) == (None, False)
    edit("other")
    assert steps.model().rowCount() == 2
    edit("hasty", wait=False)
    window.action("undo").trigger()
    assert (root_name(document.project), document.busy) == ("other", False)


def test_work_is_restored_after_a_crash_and_not_before(window, settle, answer, path):
    command, root = [sys.executable, "-c", CRASHING, path], ROOT
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        window.action("restore_work").trigger()
        offered_while_running = questions(window)
        other.kill()
    assert not offered_while_running
    window.action("restore_work").trigger()
    answer("Cancel")
    window.action("restore_work").trigger()
    assert "loans.treewright" in questions(window)[0].text()
    answer("Restore")
    assert_same_project(window.document.project, replace(full_project(), active="Root"))
    assert (window.document.path, window.document.modified) == (path, True)
    assert any(autosave_of(window).root.glob("*/snapshot.json"))
    window.action("save").trigger()
    settle()
    assert not any(autosave_of(window).root.iterdir())


def test_a_second_window_leaves_the_first_ones_copy(window, qtbot, settle, edit):
    edit("kept")
    autosave = autosave_of(window)
    autosave.write()
    settle()
    second = Window()
    qtbot.wait(20)
    assert not questions(second)
    second.close_now()
    second.deleteLater()
    assert len(list(autosave.root.glob("*/snapshot.json"))) == 1
    window.close_now()
    assert not any(autosave.root.iterdir())


def test_a_failing_autosave_says_so(window, settle, edit):
    autosave = autosave_of(window)
    autosave.root.parent.mkdir(parents=True, exist_ok=True)
    autosave.root.write_text("in the way")
    edit("kept")
    autosave.write()
    assert "Autosave failed" in window.banner.message.text()
