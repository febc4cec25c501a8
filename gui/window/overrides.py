"""Keeps an error in a method that Qt calls, such as paintEvent, from ending the program.

PySide crashes when one leaves such a method: on Python 3.11 if C code raised it, as with an
IndexError, and on any version if its traceback keeps a QPainter open.
"""

import sys
import traceback
from collections.abc import Callable
from functools import cache, wraps
from types import FunctionType
from typing import Any

from PySide6.QtCore import QObject, QRectF, QSize, Qt, QTimer

from engine.pausing import long_task

# What Qt is told when a method fails, if None will not do.
_ANSWERS = {
    "boundingRect": QRectF(),
    "columnCount": 0,
    "event": False,
    "eventFilter": False,
    "flags": Qt.ItemFlag.NoItemFlags,
    "focusNextPrevChild": False,
    "minimumSizeHint": QSize(),
    "rowCount": 0,
    "setData": False,
    "sizeHint": QSize(),
}


@cache
def guard_overrides() -> None:
    """Send such errors to sys.excepthook, for every subclass of QObject, present or future."""
    QObject.__init_subclass__ = classmethod(_guard_class)  # type: ignore[assignment]
    waiting = [QObject]
    while waiting:
        _guard_class(kind := waiting.pop())
        waiting += kind.__subclasses__()


def _guard_class(kind: type[QObject]) -> None:
    qt_bases = [base for base in kind.__mro__ if base.__module__.startswith("PySide6.")]
    for name, method in list(vars(kind).items()):
        if not isinstance(method, FunctionType) or name.startswith("_"):
            continue
        # pyqtgraph also reuses Qt's names, such as setData, for methods that Qt never calls.
        if kind.__module__.startswith("pyqtgraph.") and not name.endswith(("Event", "paint")):
            continue
        if name == "paintEvent":
            # Window.event does not see a window's first painting, or a dialog's.
            method = long_task(may_continue=True)(method)
        if any(name in vars(base) for base in qt_bases):
            setattr(kind, name, _guarded(method, _ANSWERS.get(name)))


def _guarded(method: Callable[..., Any], answer: object) -> Callable[..., Any]:
    @wraps(method)
    def guarded(*arguments: Any, **named: Any) -> Any:
        try:
            return method(*arguments, **named)
        except Exception as error:
            _report(error)
            return answer

    return guarded


def _report(error: Exception) -> None:
    traceback.clear_frames(error.__traceback__)
    # Later, because showing a message in the middle of a paint or a layout is not safe.
    QTimer.singleShot(0, lambda: sys.excepthook(type(error), error, error.__traceback__))
