"""A result that is computed in the background, and that goes stale when its inputs change."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from engine.errors import Cancelled, UserError
from engine.progress import Progress
from gui.document import Document

Result = TypeVar("Result")

_PATIENCE_MS = 150


class Background(QObject, Generic[Result]):
    """Gives only the result that belongs to the inputs as they are now. For the GUI thread.

    `inputs` returns all that the result depends on, to be compared with ==, or None if there is
    nothing to compute. Work on other inputs is stopped. The last `keep` results are remembered,
    until another project is opened.
    """

    # Work has ended, in any way, or has become overdue.
    changed = Signal()
    # Sent after `changed`, with a UserError or Cancelled. The window reports any other error.
    failed = Signal(object)

    def __init__(self, document: Document, inputs: Callable[[], object], keep: int = 1) -> None:
        super().__init__(document)
        self._jobs, self._inputs, self.keep = document.jobs, inputs, keep
        self._known: list[tuple[object, Result]] = []
        # The inputs last started on, and why that work gave nothing.
        self._started: object = None
        self._failure = ""
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self.changed)
        document.opened.connect(self.forget)
        document.changed.connect(self.stop_if_outdated)

    @property
    def result(self) -> Result | None:
        inputs = self._inputs() if self._known else None
        return next((result for key, result in self._known if key == inputs), None)

    @property
    def running(self) -> bool:
        return self._jobs.running(self) and self._started == self._inputs()

    @property
    def overdue(self) -> bool:
        """Whether to say so. A quick result replaces the old picture without a blank between."""
        return self.running and not self._patience.isActive()

    @property
    def failure(self) -> str:
        """Why the work failed or stopped. It stands until a retry or a change of inputs."""
        return self._failure if self._failure and self._started == self._inputs() else ""

    def get(self, work: Callable[[Progress], Result], label: str = "") -> Result | None:
        """The result if it is known. Otherwise start `work`, unless it is running or has failed."""
        self.stop_if_outdated()
        if (result := self.result) is None and not self.running and not self.failure:
            self.start(work, label)
        return result

    def start(self, work: Callable[[Progress], Result], label: str = "") -> None:
        """Run `work` even if a result is known, to repeat or extend it. See Jobs for `label`."""
        # Once the window has closed, a listener would start it again each time it is overdue.
        if (inputs := self._inputs()) is not None and not self._jobs.closed:
            self._started, self._failure = inputs, ""
            if not self._patience.isActive():
                self._patience.start()
            self._jobs.start(self, work, self._finish, label=label, failed=self._fail)

    def cancel(self) -> None:
        """As the Cancel button does."""
        self._jobs.cancel(self)

    def retry(self) -> None:
        self._failure = ""
        self.changed.emit()

    def stop_if_outdated(self) -> None:
        """Needed only after a change to inputs outside the document that no `get` follows."""
        if self._started is not None and self._started != self._inputs():
            self.stop()

    def stop(self) -> None:
        """Without a failure, so that the next `get` starts again."""
        self._started, self._failure = None, ""
        self._jobs.drop(self)

    def forget(self) -> None:
        self.stop()
        self._known = []

    def _finish(self, result: Result) -> None:
        self._patience.stop()
        others = [each for each in self._known if each[0] != self._started]
        self._known = [*others, (self._started, result)][-self.keep :]
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self._patience.stop()
        if isinstance(error, Cancelled | UserError):
            self._failure = str(error) or "Cancelled."
            self.changed.emit()
            self.failed.emit(error)
        else:
            self._failure = "This could not be computed."
            self._jobs.failed.emit(error)
            self.changed.emit()
