"""Starting and ending the program's window."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from gui.desktop.appearance import restore_appearance
from gui.log import start_log
from gui.warm_up import warm_up
from gui.window.main_window import Window
from resources import FOLDER


def _collect_garbage() -> None:
    """Collect the generations that are due. On a worker thread, freeing a QObject would crash."""
    for generation, (count, limit) in enumerate(zip(gc.get_count(), (700, 10, 30), strict=True)):
        if count <= limit:
            return
        gc.collect(generation)


def run_window(path: Path | None, target: str | None) -> int:
    application = QApplication.instance() or QApplication(sys.argv[:1])
    QApplication.setOrganizationName("treewright")
    QApplication.setApplicationName("treewright")
    QApplication.setDesktopFileName("treewright")
    QApplication.setWindowIcon(QIcon(str(FOLDER / "icons" / "treewright.svg")))
    start_log()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C in the terminal
    gc.disable()
    # Qt gives up the GIL at most calls, and waits this long for it while a worker runs Python.
    sys.setswitchinterval(0.0005)
    restore_appearance()
    window = Window()
    sys.excepthook = lambda _kind, error, _trace: window.show_error(error)
    collector = QTimer(window, interval=250)
    collector.timeout.connect(_collect_garbage)
    collector.start()
    window.show()
    QTimer.singleShot(30, window, lambda: warm_up(window))
    if path is not None:
        QTimer.singleShot(0, window, lambda: window.open_path(path, target))
    return application.exec()
