"""What the regrown tests at each node add up to, in figures and in words."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.core.formatting import value_text
from engine.data.core.problem import Schema
from engine.data.core.table import ColumnSpec
from engine.progress import Progress
from engine.trees.analysis.stability import Stability
from engine.trees.core.splits import Cuts, Levels, Split, columns_of
from engine.trees.core.wording import describe_split

NO_SPLIT = "(no split)"
_LEVELS_NAMED = 6


@dataclass(frozen=True, eq=False)
class NodeFigures:
    """Shares are of all samples for columns, and of those that kept the column for the rest."""

    node_id: int
    split: str
    column: str
    spec: ColumnSpec
    chosen: float
    # The share of samples that keep the column at this node and at every node above it.
    whole_path: float
    # Each column chosen in any sample, with its share, the commonest first.
    choices: list[tuple[str, float]]
    # For cuts: the tree's own, a column of regrown ones for each, and the node's own values.
    own_cuts: Floats
    cuts: Floats
    values: Floats
    # For levels: the share with the tree's grouping, and all groupings found, that one first.
    same_grouping: float
    groupings: list[tuple[str, float]]

    @property
    def cut_ranges(self) -> list[tuple[str, str]]:
        """For each own cut, the bounds of the middle nine tenths of the regrown ones."""
        if not self.cuts.size:
            return []
        low = np.quantile(self.cuts, 0.05, axis=0, method="lower")
        high = np.quantile(self.cuts, 0.95, axis=0, method="higher")
        return [
            (value_text(self.spec, a), value_text(self.spec, b))
            for a, b in zip(low, high, strict=True)
        ]

    @property
    def rows_moved(self) -> float:
        """The mean share of the node's values that lie between a cut and its regrown one."""
        if not self.cuts.size or not len(self.values):
            return math.nan
        own, regrown = (
            np.searchsorted(self.values, at, "right") for at in (self.own_cuts, self.cuts)
        )
        return min(float(np.abs(regrown - own).sum(axis=1).mean()) / len(self.values), 1.0)

    @property
    def brief(self) -> str:
        if self.groupings:
            return f"{self.same_grouping:.0%} alike"
        return "" if math.isnan(self.rows_moved) else f"moves {self.rows_moved:.0%}"

    @property
    def sentence(self) -> str:
        if not self.chosen:
            return "No sample chose it, so there is nothing to compare its test with."
        if self.groupings:
            return (
                f"When it is chosen, {self.same_grouping:.0%} group its levels as your tree does."
            )
        if not self.cuts.size:
            return "This kind of test has no single cut to compare."
        if (self.cuts == self.own_cuts).all():
            return "When it is chosen, it is always cut exactly where your tree cuts it."
        ranges = self.cut_ranges
        where = [f"at {a}" if a == b else f"from {a} to {b}" for a, b in ranges[:2]]
        return (
            f"When it is chosen, nine in ten cuts lie {' and '.join(where)}"
            f"{', …' if ranges[2:] else '.'} On average {self.rows_moved:.1%} of the rows change"
            " branch."
        )


def _shared_levels(first: Levels, second: Levels) -> dict[int, tuple[int, int]]:
    """The levels that both list, with the branch that each gives them."""
    branch_of = {level: branch for branch, group in enumerate(first.groups) for level in group}
    return {
        level: (branch_of[level], branch)
        for branch, group in enumerate(second.groups)
        for level in group
        if level in branch_of
    }


def same_grouping(first: Levels, second: Levels) -> bool:
    """Whether they part the levels that both list in the same way, in any order of branches."""
    pairs = set(_shared_levels(first, second).values())
    one_to_one = len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})
    return one_to_one and (len(pairs) > 1 or (not all(first.groups) and not all(second.groups)))


def _difference(own: Levels, other: Levels, schema: Schema) -> str:
    """The fewest levels that must change sides, or else the other test in full."""
    shared = _shared_levels(own, other)
    sides = [[at for at, (a, b) in shared.items() if (a == b) is same] for same in (False, True)]
    moved = sorted(sides[len(sides[1]) < len(sides[0])])
    if max(own.branches, other.branches) > 2 or not moved:
        return describe_split(other, schema, _LEVELS_NAMED)
    names = [f"“{schema.specs[own.column].levels[at]}”" for at in moved[:_LEVELS_NAMED]]
    return f"Moves {', '.join(names)}{', …' * (len(moved) > len(names))}"


def _subject(split: Split | None) -> tuple[int, ...]:
    return () if split is None else tuple(sorted(columns_of(split)))


def _name(columns: tuple[int, ...], schema: Schema) -> str:
    return " + ".join(schema.specs[at].name for at in columns) or NO_SPLIT


def _finite_cuts(split: Split) -> list[float]:
    """A split's cuts without the infinite one, which only sets missing values apart."""
    return [cut for cut in split.cuts if math.isfinite(cut)] if isinstance(split, Cuts) else []


def _nearest_cuts(own: list[float], splits: list[Split]) -> Floats:
    found = [
        [min(cuts, key=lambda cut: abs(cut - mine)) for mine in own]
        for cuts in map(_finite_cuts, splits)
        if cuts
    ]
    return np.array(found, np.float64).reshape(len(found), len(own))


def _groupings(own: Split, splits: list[Split], schema: Schema) -> list[tuple[str, float]]:
    if not isinstance(own, Levels) or not splits:
        return []
    counts = Counter({own: 0})
    for split, count in Counter(each for each in splits if isinstance(each, Levels)).most_common():
        counts[next((seen for seen in counts if same_grouping(seen, split)), split)] += count
    others = [split for split, _ in counts.most_common() if split is not own]
    return [
        ("As in your tree", counts[own] / len(splits)),
        *((_difference(own, split, schema), counts[split] / len(splits)) for split in others),
    ]


def node_figures(stability: Stability, progress: Progress) -> list[NodeFigures]:
    """One for each regrown node. There must be at least one sample."""
    structure, schema = stability.tree.structure, stability.tree.schema
    kept_down_to = {-1: np.ones(len(stability.samples), np.bool_)}
    figures = []
    for place, node in enumerate(stability.nodes.tolist()):
        progress.check()
        own, splits = structure.split(node), [sample[place] for sample in stability.samples]
        assert own is not None
        subject, subjects = _subject(own), [_subject(split) for split in splits]
        kept = np.array([each == subject for each in subjects])
        kept_down_to[node] = kept & kept_down_to[int(structure.parent[node])]
        alike = [
            split for split, same in zip(splits, kept, strict=True) if same and split is not None
        ]
        own_cuts, groupings = _finite_cuts(own), _groupings(own, alike, schema)
        figures.append(
            NodeFigures(
                node_id=int(structure.ids[node]),
                split=describe_split(own, schema, 3),
                column=_name(subject, schema),
                spec=schema.specs[subject[0]],
                chosen=float(kept.mean()),
                whole_path=float(kept_down_to[node].mean()),
                choices=[
                    (_name(columns, schema), count / len(splits))
                    for columns, count in Counter(subjects).most_common()
                ],
                own_cuts=np.array(own_cuts),
                cuts=_nearest_cuts(own_cuts, alike),
                values=stability.values[place],
                same_grouping=groupings[0][1] if groupings else math.nan,
                groupings=groupings,
            )
        )
    return figures
