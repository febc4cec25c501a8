"""Progress and cancellation for long work."""

from __future__ import annotations

import threading

from engine.errors import Cancelled


class Progress:
    """Workers write to it and the window polls it, so any thread may call any method."""

    def __init__(self) -> None:
        self.fraction: float | None = None
        self.text = ""
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def check(self) -> None:
        """Raise Cancelled if asked to stop. Call it at least every 0.1 s."""
        if self.cancelled:
            raise Cancelled

    def report(self, fraction: float | None, text: str = "") -> None:
        """Say how far the work is (None if unknown), and stop if asked to."""
        self.fraction = fraction
        self.text = text or self.text
        self.check()

    def silent(self) -> Progress:
        """For an inner step: cancelled along with this one, but its reports go nowhere."""
        inner = Progress()
        inner._cancelled = self._cancelled
        return inner
