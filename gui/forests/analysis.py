"""What has been measured of each forest, a stage at a time, in the background."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from engine.models.forests.forest import Forest
from engine.models.forests.interactions import ColumnGraph, column_graph
from engine.models.forests.permutation import Permutation, permutation_importance
from engine.progress import Progress
from engine.project.project import Project


@dataclass(frozen=True)
class Findings:
    # Whether `Forest.importance` now answers at once.
    impurity: bool = False
    permutation: Permutation | None = None
    graph: ColumnGraph | None = None


def next_stage(
    forest: Forest, project: Project, known: Findings
) -> tuple[str, Callable[[Progress], Findings]]:
    """The label and the work of the first stage that `known` lacks."""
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
