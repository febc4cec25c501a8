"""Runs a comparison one model at a time, and remembers the results that still hold."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from engine.errors import Cancelled, UserError
from engine.evaluation.choice import saved_choice
from engine.evaluation.comparison import Contest, Entrant, Result, line_up
from engine.evaluation.folds import FoldPlan
from engine.project.project import Project

if TYPE_CHECKING:
    from gui.window import Window


class Comparer(QObject):
    changed = Signal()

    def __init__(self, window: Window, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._jobs = window.document, window.jobs
        self._contest: Contest | None = None
        # A result, or why the model cannot be fitted.
        self._known: dict[Hashable, Result | str] = {}
        self._document.opened.connect(self._forget)
        self._document.changed.connect(self._drop_outdated)

    @property
    def running(self) -> bool:
        return self._jobs.running(self)

    @property
    def contest(self) -> Contest | None:
        """None if there was none, or if the data or the folds have changed since."""
        project, contest = self._document.project, self._contest
        return (
            contest if project and contest and contest.suits(project, self.plan(project)) else None
        )

    def plan(self, project: Project) -> FoldPlan:
        return saved_choice(project, self._document.view).plan

    def results(self) -> dict[str, Result]:
        return {each.name: known for each, known in self._states() if isinstance(known, Result)}

    def failures(self) -> dict[str, str]:
        return {each.name: known for each, known in self._states() if isinstance(known, str)}

    def waiting(self) -> list[Entrant]:
        return [each for each, known in self._states() if known is None]

    def start(self, sample: bool = False) -> None:
        project, contest = self._document.project, self.contest
        if project is None:
            return
        if contest is not None and contest.sampled == sample:
            self._run_next()
            return
        self._forget()
        plan = self.plan(project)
        self._jobs.start(
            self, lambda _: Contest.deal(project, plan, sample), self._begin, failed=self._stop
        )
        self.changed.emit()

    def _states(self) -> list[tuple[Entrant, Result | str | None]]:
        project, known = self._document.project, self._known if self.contest else {}
        return [(each, known.get(each.key)) for each in line_up(project)[0]] if project else []

    def _forget(self) -> None:
        self._jobs.drop(self)
        self._contest, self._known = None, {}

    def _drop_outdated(self) -> None:
        if self.running and self._contest is not None and self.contest is None:
            self._jobs.drop(self)
            self.changed.emit()

    def _begin(self, contest: Contest) -> None:
        self._contest = contest
        self._run_next()

    def _run_next(self) -> None:
        contest = self.contest
        if contest is not None and not self.running:
            self._known = {each.key: known for each, known in self._states() if known is not None}
            for entrant in self.waiting()[:1]:
                self._jobs.start(
                    self,
                    partial(contest.run, entrant),
                    partial(self._record, entrant),
                    label=f"Comparing {entrant.name}",
                    failed=partial(self._fail, entrant),
                )
        self.changed.emit()

    def _record(self, entrant: Entrant, known: Result | str) -> None:
        self._known[entrant.key] = known
        self._run_next()

    def _fail(self, entrant: Entrant, error: Exception) -> None:
        if isinstance(error, UserError):
            self._record(entrant, str(error))
        else:
            self._stop(error)

    def _stop(self, error: Exception) -> None:
        if not isinstance(error, Cancelled):
            self._jobs.failed.emit(error)
        self.changed.emit()
