"""The one choice of rows and the one evaluation that all result panels show."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from engine.data.core.partition import Partition
from engine.evaluation.choice import (
    TEST_FILE_KEY,
    VIEW_KEY,
    Choice,
    On,
    SavedTestFile,
    saved_choice,
    saved_test_file,
)
from engine.evaluation.evaluation import Evaluation, evaluate
from engine.evaluation.folds import FoldPlan
from engine.evaluation.separate_file import SeparateFile
from engine.model.protocol import Model
from engine.progress import Progress
from gui.widgets.background import Background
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


class Evaluator(Background[Evaluation]):
    """Computes only what a visible panel asks for, and each thing once."""

    def __init__(self, window: Window) -> None:
        super().__init__(window.document, self._key)
        self._window, self._document = window, window.document
        self._wanted = Choice()
        self.file: SeparateFile | None = None
        self._document.opened.connect(self._restore)
        self._restore()

    @property
    def choice(self) -> Choice:
        project = self._document.project
        return self._wanted.suited_to(project, self.file is not None) if project else self._wanted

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
        self.stop_if_outdated()
        self.retry()

    def use_file(self, file: SeparateFile) -> None:
        document, self.file = self._document, file
        document.view[TEST_FILE_KEY] = SavedTestFile.entry(file.path, file.options)
        document.mark_saved(None, document.path)
        self.choose(On.FILE)

    def work(self) -> Callable[[Progress], Evaluation]:
        """A function for any thread that gives the evaluation of the project as it is now."""
        project, choice, file, known = self._document.project, self.choice, self.file, self.result
        assert project is not None
        return lambda progress: known or evaluate(project, choice, progress, file)

    def request(self) -> None:
        if (key := self._key()) is not None:
            self.get(self.work(), _LABELS.get(key.on, ""))

    def _key(self) -> _Key | None:
        project, choice = self._document.project, self.choice
        if project is None or project.model is None:
            return None
        on = choice.on_for(project)
        plan, file = choice.plan if on is On.FOLDS else None, self.file if on is On.FILE else None
        return _Key(project.model, project.partition, on, plan, file)

    def _finish(self, result: Evaluation) -> None:
        self.keep = _REMEMBERED if result.outcomes.scores.size <= _MOST_SCORES_REMEMBERED else 1
        super()._finish(result)

    def _restore(self) -> None:
        document, saved = self._document, saved_test_file(self._document.view)
        project, path = document.project, saved.find(document.path)
        self.file = SeparateFile(path, saved.options) if path else None
        self._wanted = saved_choice(project, document.view, bool(path)) if project else Choice()
        if path:
            document.files_read.add(path)
        elif saved.path:
            self._window.notify(
                f"The test file {saved.name} is not beside the project or where it was on this"
                " computer. Choose it again to see its figures."
            )


def evaluator_of(window: Window) -> Evaluator:
    return window.findChild(Evaluator) or Evaluator(window)
