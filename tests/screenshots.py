"""Makes the manual's pictures from the real window: `uv run python -m tests.screenshots`."""

import os
import tempfile
import time

from PySide6.QtCore import QSettings
from PySide6.QtGui import QAction, QCursor
from PySide6.QtWidgets import QApplication

from gui.desktop.pages import DOCS
from gui.theme import THEME
from gui.window.main_window import Window
from tests import HOME_VARIABLES
from tests.tutorial import follow_tutorial


def main(scratch):
    # The pictures must not show, or change, your own recent files and unsaved work.
    os.environ.update(dict.fromkeys(HOME_VARIABLES, scratch))
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
    application = QApplication([])
    THEME.apply("light")
    window = Window()
    window.resize(1366, 768)
    window.show()
    window.activateWindow()

    def settle():
        """Until jobs and animations have been over for a moment."""
        quiet_since = time.monotonic()
        while time.monotonic() < quiet_since + 0.7:
            application.processEvents()
            time.sleep(0.01)
            if not window.jobs.idle:
                quiet_since = time.monotonic()

    def look(name, widget):
        QCursor.setPos(0, 0)
        settle()
        assert window.banner.isHidden(), window.banner.message.text()
        widget.grab().save(str(DOCS / "images" / f"{name}.png"), quality=0)

    window.findChild(QAction, "sample_penguins").trigger()
    settle()
    window.document.select_node(0)
    look("window", window)
    follow_tutorial(window, settle, look)
    window.close_now()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
