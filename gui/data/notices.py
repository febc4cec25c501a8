"""Telling the analyst what a change to the data did."""

from functools import partial

from PySide6.QtCore import QObject

from engine.data.reading.suspects import FAR_OFF
from engine.progress import Progress
from engine.project.project import Project
from gui.data.steps import declare_suspected_codes
from gui.window.main_window import Window


class Notices(QObject):
    """Reports what a new step did to the data. Silent after undo and redo.

    Any change, those too, withdraws the notes on the banner that it makes untrue.
    """

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._newest: object = None
        # The project that the banner's notes were last checked against.
        self._checked: Project | None = None
        window.document.opened.connect(self._restart)
        window.document.changed.connect(self._check_banner)
        window.document.changed.connect(self._follow)
        remedy = partial(declare_suspected_codes, window.document)
        window.banner.offer(FAR_OFF, "Count as missing", remedy)

    def _restart(self) -> None:
        self._window.jobs.drop((self, "banner"))
        self._checked = self._window.document.project

    def _check_banner(self) -> None:
        before, now, banner = self._checked, self._window.document.project, self._window.banner
        if before is None or now is None or before is now or banner.isHidden():
            self._restart()
            return

        def work(_: Progress) -> set[str]:
            from engine.project.overview import standing_notes

            notes = Project.notes if before.problem is now.problem else standing_notes
            return set(notes(before)) - set(notes(now))

        def done(untrue: set[str]) -> None:
            self._checked = now
            banner.withdraw(untrue)

        self._window.jobs.start((self, "banner"), work, done, quiet=True)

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
            from engine.trees.core.tree import NO_PATTERN

            # The canvas has a line of its own for that.
            return [note for note in consequences(before, after) if NO_PATTERN not in note]

        def done(notes: list[str]) -> None:
            if notes and self._window.document.project is after:
                self._window.notify(" ".join(notes))

        self._window.jobs.start(self, work, done)
