"""All that is needed to put a test together at one node, and to judge it against the best."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from engine.arrays import Ints, Mask
from engine.data.core.problem import Problem, Schema
from engine.data.core.table import Kind
from engine.progress import Progress
from engine.trees.core.conditions import Condition, OneOf, rule_conditions
from engine.trees.core.criteria import split_figures
from engine.trees.core.splits import Cuts, Levels, Oblique, Split
from engine.trees.core.tally import Tally
from engine.trees.core.tree import Tree
from engine.trees.editing.drafts import first_draft, missing_is_apart
from engine.trees.editing.edits import with_branches_merged
from engine.trees.editing.profiles import CutProfile, LevelProfile, NodeRows, profile_of
from engine.trees.growing.best_splits import Candidate
from engine.trees.growing.candidates import candidates
from engine.trees.growing.significance import alike_branches


class Figures(NamedTuple):
    """`loss` is the best candidate's merit less this test's: negative if this one is better."""

    impurity: float
    gain: float
    gain_ratio: float
    loss: float
    loss_share: float


def with_alike_merged(split: Cuts | Levels, children: Tally, alpha: float) -> Cuts | Levels:
    """With the branches merged that do not differ at this significance, down to two."""
    in_order = split.branches - missing_is_apart(split) if isinstance(split, Cuts) else 0
    for going, staying in reversed(
        list(enumerate(alike_branches(children, in_order, alpha).tolist()))
    ):
        if going != staying:
            split = with_branches_merged(split, staying, going)
    return split


def weighable_columns(schema: Schema) -> list[int]:
    return [at for at in schema.inputs if schema.specs[at].kind is Kind.CONTINUOUS]


@dataclass(frozen=True, eq=False)
class SplitEditSession:
    """The split editor's data at one node. A `subject` is a column, or None for a sum."""

    schema: Schema
    node: NodeRows
    conditions: list[Condition]
    found: list[Candidate]

    @staticmethod
    def at(
        tree: Tree, problem: Problem, rows: Ints, node: int, progress: Progress
    ) -> SplitEditSession:
        return SplitEditSession(
            tree.schema,
            NodeRows.of(tree, problem, rows, node),
            rule_conditions(tree.structure, node, tree.schema),
            candidates(tree, problem, rows, node, progress),
        )

    @property
    def merit(self) -> str:
        """The figure by which the candidates are ranked."""
        return "gain ratio" if self.node.criterion.definition.by_ratio else "gain"

    def ranked_columns(self) -> list[int]:
        ranked = (each.column for each in self.found if not isinstance(each.split, Oblique))
        specs = self.schema.specs
        others = (
            at for at in self.schema.inputs if specs[at].levels or not specs[at].kind.has_levels
        )
        return list(dict.fromkeys((*ranked, *others)))

    def best_on(self, subject: int | None) -> Split | None:
        for split in (each.split for each in self.found):
            if subject == (None if isinstance(split, Oblique) else split.column):
                return split
        return None

    def blank(self, subject: int | None) -> Split:
        """A test of the right kind, for `prepared` to fill in."""
        if subject is None:
            weighable = set(weighable_columns(self.schema))
            columns = tuple(at for at in self.ranked_columns() if at in weighable)[:2]
            return Oblique(columns, (1.0,) * len(columns), 0.0, 0)
        if self.schema.specs[subject].kind is Kind.NOMINAL:
            return Levels(subject, ((), ()), 1)
        return Cuts(subject, (0.0,), 0)

    def prepared(self, split: Split, fresh: bool) -> tuple[Split, CutProfile | LevelProfile]:
        """The test and its profile. A `fresh` one gets its cuts or groups from the rows."""
        profile = profile_of(self.node, split)
        if not fresh:
            return split, profile
        split = first_draft(split, profile)
        if isinstance(split, Oblique) and isinstance(profile, CutProfile):
            split = replace(split, cut=profile.best_cut(split, 0))
        return split, profile

    def possible_levels(self, column: int) -> Mask:
        """The levels that the tests higher up let through."""
        possible = np.ones(len(self.schema.specs[column].levels), bool)
        for condition in self.conditions:
            if isinstance(condition, OneOf) and condition.column == column:
                possible = np.isin(np.arange(len(possible)), list(condition.levels))
        return possible

    def judge(self, children: Tally) -> Figures:
        after, gain, ratio = map(float, split_figures(children.totals, self.node.criterion))
        if not self.found:
            return Figures(after, gain, ratio, 0.0, 0.0)
        by_ratio = self.node.criterion.definition.by_ratio
        best = self.found[0].gain_ratio if by_ratio else self.found[0].gain
        loss = best - (ratio if by_ratio else gain)
        # The search adds the same rows up in another order.
        if abs(loss) <= 1e-9 * (1 if by_ratio else after + gain):
            loss = 0.0
        return Figures(after, gain, ratio, loss, loss / best if best else 0.0)
