"""Starting and ending the program's window."""

import gc
import logging
import signal
import sys
from logging.handlers import RotatingFileHandler
from pathlib import Path

import platformdirs
from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from gui.desktop.appearance import restore_appearance
from gui.warm_up import warm_up
from gui.window import Window, log
from resources import FOLDER


def log_path() -> Path:
    return platformdirs.user_log_path("treewright", False) / "treewright.log"


def _start_log() -> None:
    try:
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=1 << 20, backupCount=1, encoding="utf-8")
    except OSError:
        return  # Errors then go to standard error.
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.addHandler(handler)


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
    _start_log()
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
