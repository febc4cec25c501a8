"""Measuring a model on the rows of another file."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from engine.data.core.formatting import counted
from engine.data.core.naming import quoted
from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.problem import Problem, TargetKind
from engine.data.core.table import Table
from engine.data.formulas.columns import scope_notes
from engine.errors import UserError
from engine.evaluation.outcomes import Outcomes, outcomes_of
from engine.model.protocol import Model
from engine.progress import Progress

if TYPE_CHECKING:
    from engine.data.reading.matching import Matched

NEW_CLASS = "(new class)"


@dataclass(frozen=True, eq=False)
class SeparateFile:
    """A test file. It is read once, and again only for a model that needs other columns."""

    path: Path
    options: ReadOptions = GUESS_ALL
    _read: list[tuple[frozenset[int], Matched]] = field(default_factory=list)

    @property
    def is_sample(self) -> bool:
        """Whether it was too large to be read whole."""
        return any(matched.is_sample for _, matched in self._read)

    def outcomes(
        self, model: Model, problem: Problem, progress: Progress
    ) -> tuple[Outcomes, tuple[str, ...], Table]:
        """With notes on the reading and on every row that could not be measured, and the table."""
        roles, table = problem.roles, problem.table
        truth = [
            roles.target,
            *([roles.event or ""] if model.target_kind is TargetKind.SURVIVAL else []),
        ]
        needed = frozenset((*model.used_columns(), *map(table.position, truth)))
        matched = self._matched(problem, needed, progress)
        notes = [note for note in matched.notes if not note.startswith(f"{quoted(roles.target)}:")]
        if roles.weight in matched.absent:
            notes.append(f"The file has no column {roles.weight!r}, so its rows weigh the same.")
            roles = msgspec.structs.replace(roles, weight=None)
        if roles.count in matched.absent:
            notes.append(f"The file has no column {roles.count!r}, so each row is one case.")
            roles = msgspec.structs.replace(roles, count=None)
        tested = Problem(matched.table, roles)
        new = matched.unseen_rows.get(roles.target, np.zeros(tested.table.row_count, bool))
        if tested.weights is not None:
            new = new & (tested.weights > 0)
        scope = tested.table.in_scope
        new = new if scope is None else new & scope
        if scope is not None and not scope.any():
            raise UserError(f"No row of {self.path.name} is in scope.")
        if not tested.usable.any():
            known = "a class that the model knows" if problem.has_classes else "a value"
            raise UserError(f"No row of {self.path.name} has {known} for {roles.target!r}.")
        rows = np.flatnonzero(tested.usable | new).astype(np.int32)
        outcomes = outcomes_of(model, tested, rows)
        notes[:0] = scope_notes(tested.table, "left out")
        offered = tested.table.row_count if scope is None else int(scope.sum())
        if left_out := offered - len(outcomes.rows):
            lacking = tested.needs + ("" if outcomes.events is None else " or a known event")
            notes.insert(0, f"{counted(left_out, 'row')} left out for lack of {lacking}.")
        if new.any():
            count = tested.counted(np.flatnonzero(new))
            notes.insert(0, f"{count} of a class unseen in training, counted as errors.")
            outcomes = replace(
                outcomes,
                classes=(*outcomes.classes, NEW_CLASS),
                actual=np.where(new[rows], len(outcomes.classes), outcomes.actual),
                scores=np.pad(outcomes.scores, ((0, 0), (0, 1))),
            )
        return outcomes, tuple(notes), tested.table

    def _matched(self, problem: Problem, needed: frozenset[int], progress: Progress) -> Matched:
        from engine.data.reading.matching import read_like_or_sample

        for covered, matched in self._read[-1:]:
            if matched.table.specs == problem.table.specs and needed <= covered:
                return matched
        matched = read_like_or_sample(
            self.path, problem.table.specs, needed, self.options, progress, problem.table
        )
        self._read[:] = [(needed, replace(matched, raw=None))]
        return matched
