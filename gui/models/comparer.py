"""Runs a comparison one model at a time, and remembers the results that still hold."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from engine.errors import Cancelled, UserError
from engine.evaluation.choice import saved_choice
from engine.evaluation.comparison import ComparedModel, Comparison, Result, line_up
from engine.evaluation.folds import FoldPlan
from engine.project.project import Project

if TYPE_CHECKING:
    from gui.window.main_window import Window


class Comparer(QObject):
    changed = Signal()

    def __init__(self, window: Window, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._jobs = window.document, window.jobs
        self._comparison: Comparison | None = None
        # A result, or why the model cannot be fitted.
        self._known: dict[Hashable, Result | str] = {}
        self._document.opened.connect(self._forget)
        self._document.changed.connect(self._drop_outdated)

    @property
    def running(self) -> bool:
        return self._jobs.running(self)

    @property
    def comparison(self) -> Comparison | None:
        """None if there was none, or if the data or the folds have changed since."""
        project, comparison = self._document.project, self._comparison
        return (
            comparison
            if project and comparison and comparison.suits(project, self.plan(project))
            else None
        )

    def plan(self, project: Project) -> FoldPlan:
        return saved_choice(project, self._document.view).plan

    def results(self) -> dict[str, Result]:
        return {each.name: known for each, known in self._states() if isinstance(known, Result)}

    def failures(self) -> dict[str, str]:
        return {each.name: known for each, known in self._states() if isinstance(known, str)}

    def waiting(self) -> list[ComparedModel]:
        return [each for each, known in self._states() if known is None]

    def start(self, sample: bool = False) -> None:
        project, comparison = self._document.project, self.comparison
        if project is None:
            return
        if comparison is not None and comparison.sampled == sample:
            self._run_next()
            return
        self._forget()
        plan = self.plan(project)
        self._jobs.start(
            self, lambda _: Comparison.deal(project, plan, sample), self._begin, failed=self._stop
        )
        self.changed.emit()

    def _states(self) -> list[tuple[ComparedModel, Result | str | None]]:
        project, known = self._document.project, self._known if self.comparison else {}
        return [(each, known.get(each.key)) for each in line_up(project)[0]] if project else []

    def _forget(self) -> None:
        self._jobs.drop(self)
        self._comparison, self._known = None, {}

    def _drop_outdated(self) -> None:
        if self.running and self._comparison is not None and self.comparison is None:
            self._jobs.drop(self)
            self.changed.emit()

    def _begin(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._run_next()

    def _run_next(self) -> None:
        comparison = self.comparison
        if comparison is not None and not self.running:
            self._known = {each.key: known for each, known in self._states() if known is not None}
            for compared in self.waiting()[:1]:
                self._jobs.start(
                    self,
                    partial(comparison.run, compared),
                    partial(self._record, compared),
                    label=f"Comparing {compared.name}",
                    failed=partial(self._fail, compared),
                )
        self.changed.emit()

    def _record(self, compared: ComparedModel, known: Result | str) -> None:
        self._known[compared.key] = known
        self._run_next()

    def _fail(self, compared: ComparedModel, error: Exception) -> None:
        if isinstance(error, UserError):
            self._record(compared, str(error))
        else:
            self._stop(error)

    def _stop(self, error: Exception) -> None:
        if not isinstance(error, Cancelled):
            self._jobs.failed.emit(error)
        self.changed.emit()
