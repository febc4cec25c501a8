"""Each column's best split on some rows, and what any split makes of them."""

from dataclasses import dataclass

import msgspec
import numpy as np

from engine.arrays import Ints
from engine.progress import Progress
from engine.threads import map_columns
from engine.trees.core.criteria import split_figures
from engine.trees.core.routing import branches_taken
from engine.trees.core.splits import Split, columns_of
from engine.trees.core.structure import new_leaves
from engine.trees.core.tally import Tally, tally_groups
from engine.trees.growing.grower import Level, root_level, search_each_column, write_splits
from engine.trees.growing.significance import Significance
from engine.trees.growing.workspace import GrowthInputs, Workspace


@dataclass(frozen=True, eq=False)
class Candidate:
    split: Split
    # A row per branch.
    children: Tally
    impurity: float
    gain: float
    gain_ratio: float
    # Under CHAID's criteria, with Bonferroni's adjustment.
    significance: Significance | None = None

    @property
    def column(self) -> int:
        return columns_of(self.split)[0]


def assessed(growth: GrowthInputs, rows: Ints, split: Split) -> Candidate:
    """A split with its figures. If its `missing` is -1, the largest branch takes that."""
    return with_figures(growth, [_tallied(growth, rows, split)])[0]


def _tallied(growth: GrowthInputs, rows: Ints, split: Split) -> tuple[Split, Tally]:
    settled = msgspec.structs.replace(split, missing=max(split.missing, 0))
    branches = branches_taken(settled, growth.problem.table, rows)
    target, cases = growth.target, growth.problem.counts
    children = tally_groups(branches, split.branches, target, rows, growth.weights, cases=cases)
    if split.missing < 0:
        settled = msgspec.structs.replace(split, missing=int(children.rows.argmax()))
    return settled, children


def with_figures(growth: GrowthInputs, tallied: list[tuple[Split, Tally]]) -> list[Candidate]:
    """The splits as candidates, worked out together where they have as many branches."""
    branches = np.array([split.branches for split, _ in tallied])
    figures = np.empty((len(tallied), 3))
    for count in set(branches.tolist()):
        alike = np.flatnonzero(branches == count)
        totals = np.stack([tallied[at][1].totals for at in alike])
        figures[alike] = np.transpose(split_figures(totals, growth.criterion))
    return [
        Candidate(*each, after, gain, ratio)
        for each, (after, gain, ratio) in zip(tallied, figures.tolist(), strict=True)
    ]


def column_tests(growth: GrowthInputs, rows: Ints, progress: Progress) -> list[Split]:
    """Each column's best split, best first. `missing` is -1 where no row decides it."""
    rows = growth.weighted_rows(rows)
    if not len(rows) or not growth.inputs:
        return []
    workspace = Workspace(growth, rows, progress)
    root, count = root_level(workspace), len(workspace.columns)
    open_nodes, found = search_each_column(workspace, root.open_nodes[0])
    level = Level(open_nodes, root.totals, new_leaves(count), root.keys, root.numbers)
    write_splits(workspace, level, found)
    ranked = np.argsort(-found["score"][:count], kind="stable").tolist()
    return [split for at in ranked if (split := level.split(at)) is not None]


def as_candidates(
    growth: GrowthInputs, rows: Ints, splits: list[Split], progress: Progress
) -> list[Candidate]:
    def tally(split: Split) -> tuple[Split, Tally]:
        progress.check()
        return _tallied(growth, rows, split)

    return with_figures(growth, map_columns(tally, splits, len(rows)))


def column_candidates(growth: GrowthInputs, rows: Ints, progress: Progress) -> list[Candidate]:
    return as_candidates(growth, rows, column_tests(growth, rows, progress), progress)
