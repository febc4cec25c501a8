"""What has been measured of each forest, a stage at a time, in the background."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from engine.errors import Cancelled, UserError
from engine.models.forests.forest import Forest
from engine.models.forests.interactions import ColumnGraph, column_graph
from engine.models.forests.permutation import Permutation, permutation_importance
from engine.progress import Progress
from engine.project.project import Project
from gui.jobs import Jobs


@dataclass(frozen=True)
class Findings:
    # Whether `Forest.importance` now answers at once.
    impurity: bool = False
    permutation: Permutation | None = None
    graph: ColumnGraph | None = None
    # Why measuring stopped short.
    failure: str = ""


def _next_stage(
    forest: Forest, project: Project, known: Findings
) -> tuple[str, Callable[[Progress], Findings]]:
    subject, permutation = (forest, project.problem, project.partition), known.permutation

    def weigh_splits(_: Progress) -> Findings:
        forest.importance()
        return replace(known, impurity=True)

    if not known.impurity:
        return "", weigh_splits
    if permutation is None:
        return "Shuffling each column", lambda progress: replace(
            known, permutation=permutation_importance(*subject, progress)
        )
    return "Looking for interactions", lambda progress: replace(
        known, graph=column_graph(*subject, permutation.ranked(), progress)
    )


class ForestAnalysis(QObject):
    changed = Signal()

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self._findings: WeakKeyDictionary[Forest, Findings] = WeakKeyDictionary()
        self._running: Forest | None = None

    def of(self, forest: Forest) -> Findings:
        return self._findings.get(forest, Findings())

    def start(self, forest: Forest, project: Project) -> None:
        """Start the next stage, unless it is under way, or the last one failed or was the last."""
        if forest is self._running:
            return
        self.stop()
        known = self.of(forest)
        if known.graph is None and not known.failure:
            self._running = forest
            label, work = _next_stage(forest, project, known)
            self._jobs.start(
                self,
                work,
                lambda found: self._keep(forest, found),
                label=label,
                failed=lambda error: self._fail(forest, error),
            )

    def keep_to(self, project: Project | None) -> None:
        """Stop measuring a forest that the project no longer has."""
        if project is None or self._running not in project.models.values():
            self.stop()

    def stop(self) -> None:
        self._running = None
        self._jobs.drop(self)

    def retry(self, forest: Forest) -> None:
        self._keep(forest, replace(self.of(forest), failure=""))

    def _keep(self, forest: Forest, found: Findings) -> None:
        self._running, self._findings[forest] = None, found
        self.changed.emit()

    def _fail(self, forest: Forest, error: Exception) -> None:
        if not isinstance(error, Cancelled | UserError):
            self._jobs.failed.emit(error)
        reason = str(error) if isinstance(error, UserError) else "Measuring stopped before the end."
        self._keep(forest, replace(self.of(forest), failure=reason))
