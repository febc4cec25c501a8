"""Runs a comparison one model at a time, and remembers the results that still hold."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

from engine.errors import UserError
from engine.evaluation.choice import saved_choice
from engine.evaluation.comparison import ComparedModel, Comparison, Result, line_up
from engine.evaluation.folds import FoldPlan
from engine.progress import Progress
from engine.project.project import Project
from gui.document import Document
from gui.widgets.background import Background


class _Compared(NamedTuple):
    comparison: Comparison
    # By ComparedModel.key: a result, or why the model cannot be fitted.
    known: dict[Hashable, Result | str]

    def including(self, compared: ComparedModel, progress: Progress) -> _Compared:
        result: Result | str
        try:
            result = self.comparison.run(compared, progress)
        except UserError as error:
            result = str(error)
        return _Compared(self.comparison, self.known | {compared.key: result})


class Comparer(Background[_Compared]):
    def __init__(self, document: Document) -> None:
        super().__init__(document, self._key)
        self._document = document
        self.changed.connect(self._run_next)
        self.failed.connect(document.jobs.failed)

    @property
    def comparison(self) -> Comparison | None:
        """None if there was none, or if the data or the folds have changed since."""
        return self.result.comparison if self.result else None

    def plan(self, project: Project) -> FoldPlan:
        return saved_choice(project, self._document.view).plan

    def results(self) -> dict[str, Result]:
        return {each.name: known for each, known in self._states() if isinstance(known, Result)}

    def failures(self) -> dict[str, str]:
        return {each.name: known for each, known in self._states() if isinstance(known, str)}

    def waiting(self) -> list[ComparedModel]:
        return [each for each, known in self._states() if known is None]

    def compare(self, sample: bool = False) -> None:
        project, comparison = self._document.project, self.comparison
        if project is not None and (comparison is None or comparison.sampled != sample):
            self.forget()
            plan = self.plan(project)
            self.start(lambda _: _Compared(Comparison.deal(project, plan, sample), {}))
        self.retry()

    def _key(self) -> object:
        project = self._document.project
        return project and Comparison.inputs(project, self.plan(project))

    def _states(self) -> list[tuple[ComparedModel, Result | str | None]]:
        project, known = self._document.project, self.result.known if self.result else {}
        return [(each, known.get(each.key)) for each in line_up(project)[0]] if project else []

    def _run_next(self) -> None:
        if self.comparison and not self.running and not self.failure and self.waiting():
            known = {each.key: known for each, known in self._states() if known is not None}
            compared = self.waiting()[0]
            work = partial(_Compared(self.comparison, known).including, compared)
            self.start(work, f"Comparing {compared.name}")
