"""Progress and cancellation for long work."""

from __future__ import annotations

import threading

from engine.errors import Cancelled
from engine.pausing import give_way


class Progress:
    """Workers write to it and the window polls it, so any thread may call any method."""

    def __init__(self) -> None:
        self.fraction: float | None = None
        self.text = ""
        # A frozen result so far, for a panel that shows it live.
        self.partial: object = None
        self._cancelled = threading.Event()
        self._outer: tuple[Progress, int, int] | None = None

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def check(self) -> None:
        """Raise Cancelled if asked to stop. Call it at least every 0.1 s."""
        give_way()
        if self.cancelled:
            raise Cancelled

    def report(self, fraction: float | None, text: str = "") -> None:
        """Say how far the work is (None if unknown), and stop if asked to."""
        self.fraction = fraction
        self.text = text or self.text
        if self._outer is not None:
            outer, index, count = self._outer
            outer.report((index + (fraction or 0)) / count)
        self.check()

    def silent(self) -> Progress:
        """For an inner step: cancelled along with this one, but its reports go nowhere."""
        inner = Progress()
        inner._cancelled = self._cancelled
        return inner

    def part(self, index: int, count: int) -> Progress:
        """For one of `count` equal steps, whose reports fill its share of this one."""
        inner = self.silent()
        inner._outer = (self, index, count)
        return inner
