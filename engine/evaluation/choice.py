"""Which rows are measured."""

from contextlib import suppress
from enum import StrEnum
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec

from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.partition import Part
from engine.evaluation.folds import FoldPlan
from engine.project.project import Project, View, saved_in

VIEW_KEY = "evaluation"
TEST_FILE_KEY = "test_file"
LATER_FILE_KEY = "later_file"


class On(StrEnum):
    TEST = "test"
    FOLDS = "folds"
    FILE = "file"
    TRAINING = "training"
    SEALED = "sealed"

    @property
    def adjective(self) -> str:
        words = {"test": "held-out", "folds": "cross-validated", "file": "test-file"}
        return words.get(self.value, self.value)


class Choice(msgspec.Struct, frozen=True, omit_defaults=True):
    # None is the held-out rows or, if there are none, folds.
    on: On | None = None
    plan: FoldPlan = FoldPlan()

    def on_for(self, project: Project) -> On:
        return self.on or (On.TEST if project.partition.sizes[Part.TEST] else On.FOLDS)

    def suited_to(self, project: Project, has_file: bool = False) -> "Choice":
        """This choice, without any part that the project lacks, as after an undo."""
        partition, plan = project.partition, self.plan
        lacking = {
            On.TEST: not partition.sizes[Part.TEST],
            On.SEALED: not (partition.sizes[Part.SEALED] and partition.settings.revealed),
            On.FILE: not has_file,
        }
        if plan.group is not None and plan.group not in project.table:
            plan = msgspec.structs.replace(plan, group=None)
        return Choice(None if self.on is None or lacking.get(self.on) else self.on, plan)


class SavedTestFile(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where a project's test file or later file was, and how it is read."""

    path: str = ""
    options: ReadOptions = GUESS_ALL

    @staticmethod
    def entry(path: Path, options: ReadOptions) -> Any:
        """For a project's view."""
        text = str(path.absolute()).encode(errors="replace").decode()
        return msgspec.to_builtins(SavedTestFile(text, options))

    @property
    def name(self) -> str:
        return PureWindowsPath(self.path).name

    def find(self, project_path: Path | None) -> Path | None:
        """Where it was, or else beside the project. A network path is not followed unasked."""
        on_server = self.path.replace("\\", "/").startswith(("//", "/?"))
        places = [] if on_server else [Path(self.path)]
        places += [project_path.parent / self.name] if project_path else []
        for place in places if self.path else ():
            with suppress(OSError):
                if place.is_file():
                    return place
        return None


def saved_test_file(view: View) -> SavedTestFile:
    return saved_in(view, TEST_FILE_KEY, SavedTestFile())


def saved_later_file(view: View) -> SavedTestFile:
    return saved_in(view, LATER_FILE_KEY, SavedTestFile())


def saved_choice(project: Project, view: View, has_file: bool = False) -> Choice:
    """The choice that a project file holds."""
    return saved_in(view, VIEW_KEY, Choice()).suited_to(project, has_file)
