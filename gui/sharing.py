"""How the GUI thread keeps its share of the interpreter while workers run."""

import builtins
import gc
import sys
from typing import Any

from PySide6.QtCore import QObject, QTimer

from engine.pausing import give_way

_MODULES_WORTH_FREEZING = 20


def favour_window() -> None:
    """For the whole process, so only for the real program. Garbage then needs a `Collector`."""
    gc.disable()
    # Qt gives up the GIL at many calls, and waits this long for it while a worker runs Python.
    sys.setswitchinterval(0.0005)
    # PySide's own hook reads the source of every module, for options that are not used here.
    plain = getattr(builtins, "__orig_import__", builtins.__import__)

    def pausing(*arguments: Any, **named: Any) -> Any:
        # At once: an import holds the GIL, so it would halve the speed of the window.
        give_way(grace=0)
        return plain(*arguments, **named)

    builtins.__import__ = pausing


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
