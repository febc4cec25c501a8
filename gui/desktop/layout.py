"""The sizes of the window and its panels, kept between runs."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QSplitter

from gui.widgets.dialogs import forget_folder
from gui.window.main_window import Window


def restore_and_remember(window: Window) -> None:
    _restore("window", window.restoreGeometry)
    window.closing.connect(lambda: QSettings().setValue("layout/window", window.saveGeometry()))
    window.workbench.reset_layout()
    for name, splitter in (("columns", window.workbench), ("rows", window.workbench.middle)):
        if _restore(name, splitter.restoreState):
            window.workbench.keep_sizes()
        # Only a drag is remembered. Enlarging the canvas also moves them, but for a moment.
        splitter.splitterMoved.connect(partial(_remember, name, splitter))


def reset(window: Window) -> None:
    QSettings().remove("layout")
    forget_folder()
    window.showNormal()
    window.reset_size()
    window.workbench.enlarge_results.setChecked(False)
    window.workbench.reset_layout()


def _restore(name: str, apply: Callable[[QByteArray], bool]) -> bool:
    saved = QSettings().value(f"layout/{name}")
    return isinstance(saved, QByteArray) and apply(saved)


def _remember(name: str, splitter: QSplitter, *_moved: int) -> None:
    QSettings().setValue(f"layout/{name}", splitter.saveState())
