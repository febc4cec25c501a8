"""Background work: frozen inputs go to a worker thread, and the result comes to the GUI thread."""

import math
import time
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine.errors import Cancelled
from engine.pausing import long_task
from engine.progress import Progress

Result = TypeVar("Result")

_GIVING_WAY_SECONDS = 0.4


@dataclass(eq=False)
class Job:
    channel: Hashable
    label: str
    done: Callable[[Any], object]
    failed: Callable[[Exception], object] | None
    quiet: bool
    progress: Progress = field(default_factory=Progress)
    began: float = field(default_factory=time.monotonic)


_Outcome = tuple[Job, Any, Exception | None]


class Jobs(QObject):
    """Runs work on threads and delivers results. Only `give_way` is for other threads."""

    changed = Signal()
    failed = Signal(object)
    _finished = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._executor = ThreadPoolExecutor(16, "treewright-job")
        self._running: dict[Hashable, Job] = {}
        self.closed = False
        self._last_awaited = -math.inf
        self._outcomes: deque[_Outcome] = deque()
        # Results that come together are delivered apart, with painting and input between them.
        self._turn = QTimer(self, singleShot=True, interval=1)
        self._turn.timeout.connect(self._deliver_next)
        self._finished.connect(self._receive, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        channel: Hashable,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        *,
        label: str = "",
        failed: Callable[[Exception], object] | None = None,
        quiet: bool = False,
    ) -> None:
        """Run `work` on a worker, which must touch no Qt widget, then `done` on the GUI thread.

        It supersedes the channel's earlier job, of which nothing more is heard. A job with a
        `label` shows progress and can be cancelled. `failed` gets any exception, Cancelled
        included; without it, errors are shown in the window. Any other job shows progress once
        it is slow, unless it is `quiet`: housekeeping that nobody waits for.
        """
        if self.closed:
            return
        self.drop(channel)
        job = self._running[channel] = Job(channel, label, done, failed, quiet)
        if not quiet:
            self._last_awaited = job.began
        self._executor.submit(self._work, job, work)
        self.changed.emit()

    def drop(self, channel: Hashable) -> None:
        """Stop the channel's job without telling it."""
        if (job := self._running.pop(channel, None)) is not None:
            job.progress.cancel()
            self.changed.emit()

    def cancel(self, channel: Hashable) -> None:
        """Stop the channel's job as the Cancel button does: at once, and telling its `failed`."""
        job = self._running.get(channel)
        self.drop(channel)
        if job is not None and job.failed is not None:
            job.failed(Cancelled())

    def cancel_labelled(self) -> None:
        for job in self.labelled:
            self.cancel(job.channel)

    def running(self, channel: Hashable) -> bool:
        return channel in self._running

    @property
    def labelled(self) -> list[Job]:
        return [job for job in self._running.values() if job.label]

    @property
    def awaited(self) -> list[Job]:
        return [job for job in self._running.values() if not job.quiet]

    @property
    def idle(self) -> bool:
        return not self._running

    def give_way(self, progress: Progress) -> None:
        """For the worker of a quiet job: sleep if a job that the user awaits has just begun.

        Sharing the GIL would double a quick job's time. A long one mostly runs without it.
        """
        while time.monotonic() - self._last_awaited < _GIVING_WAY_SECONDS:
            progress.check()
            time.sleep(0.02)

    def close(self) -> None:
        """Stop everything and wait for the workers."""
        self.closed = True
        for channel in list(self._running):
            self.drop(channel)
        self._executor.shutdown(cancel_futures=True)

    def _work(self, job: Job, work: Callable[[Progress], Any]) -> None:
        try:
            job.progress.check()
            self._finished.emit((job, work(job.progress), None))
        except Exception as error:
            self._finished.emit((job, None, error))

    def _receive(self, outcome: _Outcome) -> None:
        self._outcomes.append(outcome)
        if not self._turn.isActive():
            self._turn.start()

    def _deliver_next(self) -> None:
        job, result, error = self._outcomes.popleft()
        if self._outcomes:
            self._turn.start()
        if self._running.get(job.channel) is not job:
            return
        del self._running[job.channel]
        try:
            with long_task():
                if error is None:
                    job.done(result)
                else:
                    (job.failed or self.failed.emit)(error)
        finally:
            self.changed.emit()
