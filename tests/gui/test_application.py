import subprocess
import sys

import platformdirs

from gui.log import log_path
from gui.projects.autosave import autosave_of
from gui.theme import _icon_font, icon
from resources import FOLDER
from tests import ROOT

# In a process of its own, since the tests' application is not the program's.
OPEN_AS_MACOS_DOES = """
import os, sys
from PySide6.QtGui import QFileOpenEvent
from gui import application

def opened(self, path, target=None):
    print(path.name, flush=True)
    os._exit(0)

def send(window):
    program = application.QApplication.instance()
    program.sendEvent(program, QFileOpenEvent(sys.argv[1]))

application.Window.open_path, application.warm_up = opened, send
application.run_window(None, None)
"""


def test_a_file_named_in_an_event_is_opened():
    command = [sys.executable, "-c", OPEN_AS_MACOS_DOES, FOLDER / "samples" / "iris.csv"]
    assert subprocess.check_output(command, cwd=ROOT, timeout=120).strip() == b"iris.csv"


def test_the_tests_keep_out_of_the_real_folders(window, tmp_path_factory):
    for path in (autosave_of(window).root, log_path(), platformdirs.user_config_path()):
        assert path.is_relative_to(tmp_path_factory.getbasetemp())


def test_icons_install_no_fonts(window, monkeypatch):
    monkeypatch.setattr("qtawesome.IconicFont._install_fonts", None)
    _icon_font.cache_clear()
    assert not icon("mdi6.undo").pixmap(16).isNull()
    assert list(_icon_font().fontname) == ["mdi6"]
