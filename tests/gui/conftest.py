import gc
import logging

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QSettings
from PySide6.QtWidgets import QApplication, QFileDialog

from engine.trees.core.settings import Prune
from gui.theme import THEME
from gui.window.main_window import Window
from tests.editing_tables import mixed_frame
from tests.gui.analyst import Analyst


@pytest.fixture(autouse=True)
def _empty_clipboard():
    """The offscreen clipboard outlives Python, and freeing what was copied would then crash."""
    yield
    if QApplication.instance() is not None:
        QApplication.clipboard().clear()


@pytest.fixture
def window(qtbot, tmp_path_factory, caplog):
    """The main window at 1366x768. The test fails if it logs an unexpected error."""
    QCoreApplication.setOrganizationName("treewright")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    folder = str(tmp_path_factory.mktemp("settings"))
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
    gc.disable()
    THEME.apply("light")
    made = Window()
    made.resize(1366, 768)
    made.show()
    made.activateWindow()
    qtbot.waitExposed(made)
    yield made
    made.close_now()
    made.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    gc.enable()
    assert not [each for each in caplog.get_records("call") if each.levelno >= logging.ERROR]


@pytest.fixture
def settle(qtbot, window):
    """Wait until no job is running."""

    def wait():
        for _ in range(2):
            qtbot.wait(1)
            qtbot.waitUntil(lambda: window.jobs.idle, timeout=180_000)

    return wait


@pytest.fixture
def choose_path(monkeypatch):
    """Say which file the next file choosers return."""

    def choose(path):
        for chooser in ("getOpenFileName", "getSaveFileName"):
            monkeypatch.setattr(QFileDialog, chooser, lambda *_, **__: (str(path), ""))

    return choose


@pytest.fixture
def analyst(qtbot, window, settle):
    return Analyst(qtbot, window, settle)


@pytest.fixture
def at_root(analyst):
    analyst.open(mixed_frame(), max_depth=1, prune=Prune.NONE)
    analyst.window.action("lone_root").trigger()
    analyst.settle()
    return analyst
