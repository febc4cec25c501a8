"""Starting and ending the program's window."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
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
    if isinstance(application, Application):
        application.file_opened.connect(window.open_path)
    if path is not None:
        QTimer.singleShot(0, window, lambda: window.open_path(path, target))
    return application.exec()
