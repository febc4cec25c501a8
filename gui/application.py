"""Starting and ending the program's window."""

import signal
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from gui.desktop.appearance import restore_appearance
from gui.log import start_log
from gui.sharing import Collector, favour_window
from gui.warm_up import warm_up
from gui.window.main_window import Window
from resources import FOLDER


class Application(QApplication):
    """macOS names the file to open in an event, at the start or later, not in the arguments."""

    file_opened = Signal(object)

    def event(self, event: QEvent, /) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_opened.emit(Path(event.file()))
            return True
        return super().event(event)


def run_window(path: Path | None, target: str | None) -> int:
    application = QApplication.instance() or Application(sys.argv[:1])
    QApplication.setOrganizationName("treewright")
    QApplication.setApplicationName("treewright")
    QApplication.setDesktopFileName("treewright")
    QApplication.setWindowIcon(QIcon(str(FOLDER / "icons" / "treewright.svg")))
    start_log()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C in the terminal
    favour_window()
    restore_appearance()
    window = Window()
    sys.excepthook = lambda _kind, error, _trace: window.show_error(error)
    Collector(window)
    window.show()
    QTimer.singleShot(30, window, lambda: warm_up(window))
    if isinstance(application, Application):
        application.file_opened.connect(window.open_path)
    if path is not None:
        QTimer.singleShot(0, window, lambda: window.open_path(path, target))
    return application.exec()
