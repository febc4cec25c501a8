"""What keeps the window live: imports on workers, warming up, and progress for slow work."""

import re
import threading

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from gui.evaluation import evaluator
from gui.warm_up import warm_up
from gui.window import actions
from tests.tables import project_of, real_frame


def open_iris(window, settle):
    window.document.open(project_of(real_frame("datasets", "iris"), "Species"), "Open")
    settle()


def test_a_tab_is_imported_on_a_worker_and_then_shown(window, settle, monkeypatch):
    open_iris(window, settle)
    page, threads, load = window.workbench.pages["leaves"], [], actions.import_module

    def spy(name):
        threads.append(threading.current_thread())
        return load(name)

    monkeypatch.setattr(actions, "import_module", spy)
    monkeypatch.setattr(page.spec.create, "loaded", False)
    window.workbench.tabs[page.spec.area].setCurrentWidget(page)
    settle()
    assert threads[0] is not threading.main_thread()
    assert window.panel("leaves").isVisible()


def test_panels_made_while_the_start_page_shows_follow_the_first_project(window, settle, qtbot):
    warm_up(window)
    settle()
    qtbot.waitUntil(lambda: window.findChild(QWidget, "node_panel") is not None)
    open_iris(window, settle)
    assert all(window.panel(name).isVisible() for name in ("grow", "canvas", "node", "matrix"))
    assert window.panel("canvas").canvas.view.diagram is not None
    assert window.panel("node").candidates.found


def test_results_that_come_together_leave_the_event_loop_a_turn_between_them(window, settle):
    seen, worked = [], threading.Semaphore(0)

    def done(_):
        seen.append("result")
        QTimer.singleShot(0, window, lambda: seen.append("turn"))

    for channel in range(3):
        window.jobs.start(channel, lambda _: worked.release(), done)
    for _ in range(3):
        worked.acquire()
    settle()
    assert seen == ["result", "turn"] * 3


def test_a_large_table_is_cross_validated_only_when_asked(window, settle, qtbot, monkeypatch):
    monkeypatch.setattr(evaluator, "_MOST_VALUES_UNASKED", 150 * 4 - 1)
    window.document.open(project_of(real_frame("datasets", "iris"), "Species", holdout=0), "Open")
    settle()
    panel = window.panel("matrix")
    assert panel.evaluator.result is None
    assert panel.pages.hint.text().startswith("No rows are held out")
    qtbot.mouseClick(panel.pages.button, Qt.MouseButton.LeftButton)
    settle()
    assert panel.evaluator.result.on == "folds"


def test_a_rule_on_many_levels_is_shown_in_brief_and_copied_in_full(window, settle):
    shops = [f"shop {at}" for at in range(200)] * 5
    columns = {"shop": shops, "y": ["ab"[at % 2] for at in range(len(shops))]}
    window.document.open(project_of(columns, "y", holdout=0, prune="none", min_leaf=1), "Open")
    table = window.show_panel("leaves").table
    settle()
    assert all("… 50 more}" in table.columns[-1].shown(row) for row in range(2))
    table.selectAll()
    table.copy()
    assert len(set(re.findall(r"shop \d+", QGuiApplication.clipboard().text()))) == 200


def test_a_slow_update_shows_progress_but_housekeeping_does_not(window, settle, qtbot):
    status, finish = window.statusBar(), threading.Event()
    window.jobs.start("tidy", lambda _: finish.wait(60), lambda _: None, quiet=True)
    qtbot.wait(500)
    assert not status.bar.isVisible()
    window.jobs.start("panel", lambda _: finish.wait(60), lambda _: None)
    qtbot.waitUntil(status.bar.isVisible)
    assert status.activity.text() == "Updating…"
    assert not status.cancel.isVisible()
    finish.set()
    settle()
    assert not status.bar.isVisible()
