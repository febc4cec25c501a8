"""How the GUI thread keeps its share of the interpreter and of the cores while workers run."""

import builtins
import gc
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from PySide6.QtCore import QObject, QTimer

_WORKER_NICENESS = 10
# Imports wait no longer than this for the GUI thread, which may itself be waiting for one.
_LONGEST_PAUSE = 0.1
_MODULES_WORTH_FREEZING = 20

_favoured = False
_paused_until = 0.0


def favour_window() -> None:
    """For the whole process, so only for the real program. Garbage then needs a `Collector`."""
    global _favoured
    _favoured = True
    gc.disable()
    # Qt gives up the GIL at many calls, and waits this long for it while a worker runs Python.
    sys.setswitchinterval(0.0005)
    # PySide's own hook reads the source of every module, for options that are not used here.
    plain = getattr(builtins, "__orig_import__", builtins.__import__)
    window_thread = threading.get_ident()

    def pausing(*arguments: Any, **named: Any) -> Any:
        while time.monotonic() < _paused_until and threading.get_ident() != window_thread:
            time.sleep(0.003)
        return plain(*arguments, **named)

    builtins.__import__ = pausing


def begin_worker() -> None:
    """Windows and macOS favour the front window anyway. On Linux, each thread has its niceness."""
    if _favoured and sys.platform == "linux":
        with suppress(OSError):
            os.nice(_WORKER_NICENESS)


@contextmanager
def imports_paused() -> Iterator[None]:
    """For the GUI thread's longer work, which takes twice as long beside a worker's import."""
    global _paused_until
    outer = _paused_until
    _paused_until = outer or time.monotonic() + _LONGEST_PAUSE
    try:
        yield
    finally:
        _paused_until = outer


class Collector(QTimer):
    """Collects garbage on the GUI thread. On a worker, freeing a QObject would crash."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=250)
        self._modules = len(sys.modules)
        gc.freeze()
        self.timeout.connect(self.collect)
        self.start()

    def collect(self) -> None:
        if len(sys.modules) >= self._modules + _MODULES_WORTH_FREEZING:
            # Modules never become garbage, and searching them makes a full collection a stall.
            self._modules = len(sys.modules)
            gc.collect()
            gc.freeze()
            return
        counts = zip(gc.get_count(), (700, 10, 30), strict=True)
        for generation, (count, limit) in enumerate(counts):
            if count <= limit:
                return
            gc.collect(generation)
