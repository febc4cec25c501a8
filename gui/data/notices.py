"""Telling the analyst what a change to the data did."""

from PySide6.QtCore import QObject

from engine.progress import Progress
from engine.project.project import Project
from gui.window.main_window import Window


class Notices(QObject):
    """Reports what a new step did to the data. Silent after undo and redo."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._newest: object = None
        window.document.changed.connect(self._follow)

    def _follow(self) -> None:
        history = self._window.document.history
        if history is None or history.steps[-1] is self._newest:
            return
        self._newest = history.steps[-1]
        if len(history.steps) < 2:
            return
        before, after = (step.project for step in history.steps[-2:])
        if before.problem.roles.target != after.problem.roles.target:
            self._window.banner.hide()  # it spoke of the earlier target
        if before.problem is not after.problem:
            self._tell(before, after)

    def _tell(self, before: Project, after: Project) -> None:
        def work(_: Progress) -> list[str]:
            from engine.project.overview import consequences

            return consequences(before, after)

        def done(notes: list[str]) -> None:
            if notes and self._window.document.project is after:
                self._window.notify(" ".join(notes))

        self._window.jobs.start(self, work, done)
