"""The one choice of rows and the one evaluation that all result panels show."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from PySide6.QtCore import QObject, Signal

from engine.data.core.partition import Partition
from engine.errors import Cancelled, UserError
from engine.evaluation.choice import VIEW_KEY, Choice, On, saved_choice
from engine.evaluation.evaluation import Evaluation, evaluate
from engine.evaluation.folds import FoldPlan
from engine.evaluation.separate_file import SeparateFile
from engine.model.protocol import Model
from engine.progress import Progress

if TYPE_CHECKING:
    from gui.window.main_window import Window

_REMEMBERED = 4
# With more scores than this, an evaluation takes too much memory to be kept for an undo.
_MOST_SCORES_REMEMBERED = 1_000_000
# Rows times inputs. Beyond this, folds after every edit would keep the cores busy for many seconds.
_MOST_VALUES_UNASKED = 2_000_000
_LABELS = {On.FOLDS: "Cross-validating", On.FILE: "Testing on the file"}


class _Key(NamedTuple):
    """All that an evaluation depends on. Models and partitions compare by identity."""

    model: Model
    partition: Partition
    on: On
    plan: FoldPlan | None
    file: SeparateFile | None


class Evaluator(QObject):
    """Computes only what a visible panel asks for, and each thing once."""

    changed = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._document, self._jobs = window.document, window.jobs
        self._wanted = Choice()
        self.file: SeparateFile | None = None
        self._results: dict[_Key, Evaluation] = {}
        self._running: _Key | None = None
        self._failure: tuple[_Key, str] | None = None
        self._document.opened.connect(self._restore)
        self._document.changed.connect(self._drop_outdated)
        self._restore()

    @property
    def choice(self) -> Choice:
        project = self._document.project
        return self._wanted.suited_to(project, self.file is not None) if project else self._wanted

    @property
    def current(self) -> Evaluation | None:
        """That of the project as it is now, or None."""
        key = self._key()
        return self._results.get(key) if key else None

    @property
    def failure(self) -> str:
        """Why there is no evaluation, if it failed or was cancelled."""
        return self._failure[1] if self._failure and self._failure[0] == self._key() else ""

    @property
    def waits_to_be_asked(self) -> bool:
        """Whether folds are only the default here, and too slow to start by themselves."""
        project, choice = self._document.project, self.choice
        if project is None or choice.on is not None or choice.on_for(project) is not On.FOLDS:
            return False
        return project.partition.unsealed_count * len(project.problem.inputs) > _MOST_VALUES_UNASKED

    def choose(self, on: On | None, plan: FoldPlan | None = None) -> None:
        self._wanted = Choice(on, self._wanted.plan if plan is None else plan)
        self._document.view[VIEW_KEY] = msgspec.to_builtins(self._wanted)
        self._drop_outdated()
        self.retry()

    def use_file(self, file: SeparateFile) -> None:
        self.file = file
        self.choose(On.FILE)

    def retry(self) -> None:
        self._failure = None
        self.changed.emit()

    def work(self) -> Callable[[Progress], Evaluation]:
        """A function for any thread that gives the evaluation of the project as it is now."""
        project, choice, file, known = self._document.project, self.choice, self.file, self.current
        assert project is not None
        return lambda progress: known or evaluate(project, choice, progress, file)

    def request(self) -> None:
        """Start on the current evaluation, unless it is known, under way or has failed."""
        key = self._key()
        if key is None or key == self._running or key in self._results or self.failure:
            return
        self._running = key
        self._jobs.start(
            self,
            self.work(),
            lambda made: self._keep(key, made),
            label=_LABELS.get(key.on, ""),
            failed=lambda error: self._fail(key, error),
        )

    def _key(self) -> _Key | None:
        project, choice = self._document.project, self.choice
        if project is None or project.model is None:
            return None
        on = choice.on_for(project)
        plan, file = choice.plan if on is On.FOLDS else None, self.file if on is On.FILE else None
        return _Key(project.model, project.partition, on, plan, file)

    def _keep(self, key: _Key, made: Evaluation) -> None:
        self._running = None
        count = _REMEMBERED if made.outcomes.scores.size <= _MOST_SCORES_REMEMBERED else 1
        self._results = dict([*self._results.items(), (key, made)][-count:])
        self.changed.emit()

    def _fail(self, key: _Key, error: Exception) -> None:
        self._running = None
        if isinstance(error, Cancelled):
            reason = "Cancelled."
        elif isinstance(error, UserError):
            reason = str(error)
        else:
            reason = "The model could not be measured."
            self._jobs.failed.emit(error)
        self._failure = key, reason
        self.changed.emit()

    def _drop_outdated(self) -> None:
        if self._running not in (None, self._key()):
            self._running = None
            self._jobs.drop(self)

    def _restore(self) -> None:
        project = self._document.project
        self._wanted = saved_choice(project, self._document.view) if project else Choice()
        self.file = None
        self._results, self._failure = {}, None


def evaluator_of(window: Window) -> Evaluator:
    return window.findChild(Evaluator) or Evaluator(window)
