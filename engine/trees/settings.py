"""How a tree is grown and pruned, the presets, and which settings exclude each other."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from engine.arrays import Ints
from engine.data.partition import DEFAULT_SEED
from engine.data.problem import Problem
from engine.models.protocol import Recipe
from engine.progress import Progress

if TYPE_CHECKING:
    from engine.trees.tree import Tree

Count = Annotated[int, msgspec.Meta(ge=1)]
Amount = Annotated[float, msgspec.Meta(ge=0)]


class Criterion(StrEnum):
    GINI = "gini"
    ENTROPY = "entropy"
    GAIN_RATIO = "gain-ratio"
    ERROR = "error"
    VARIANCE = "variance"


class Splits(StrEnum):
    """For nominal and ordinal columns."""

    BINARY = "binary"
    MULTIWAY = "multiway"


class Intervals(StrEnum):
    """For continuous columns and dates."""

    BINARY = "binary"
    EQUAL_WIDTH = "equal-width"
    EQUAL_FREQUENCY = "equal-frequency"
    SUPERVISED = "supervised"
    DYNAMIC = "dynamic"


class Prune(StrEnum):
    AUTO = "auto"
    NONE = "none"
    COST_COMPLEXITY = "cost-complexity"
    PESSIMISTIC = "pessimistic"
    REDUCED_ERROR = "reduced-error"


class Balance(StrEnum):
    NONE = "none"
    WEIGHTS = "weights"
    BOOTSTRAP = "bootstrap"


class TreeSettings(Recipe, frozen=True, kw_only=True):
    criterion: Criterion = Criterion.GINI
    splits: Splits = Splits.BINARY
    intervals: Intervals = Intervals.BINARY
    bins: Annotated[int, msgspec.Meta(ge=2, le=32)] = 4
    oblique: bool = False
    lookahead: bool = False

    max_depth: Annotated[int, msgspec.Meta(ge=0)] | None = None
    # None lets the pruning method choose.
    min_leaf: Count | None = None
    min_split: Count = 2
    min_gain: Amount = 0.0
    max_leaves: Count | None = None

    prune: Prune = Prune.AUTO
    one_standard_error: bool = True
    # Cost-complexity: splits that save less than this share of the root's error are dropped.
    complexity: Amount = 0.0
    confidence: Annotated[float, msgspec.Meta(gt=0, le=0.5)] = 0.25
    # A size picked on the pruning curve, in place of the one that validation would pick.
    chosen_leaves: Count | None = None

    balance: Balance = Balance.NONE
    # Both in the order of the target's classes; costs are [actual][predicted].
    class_weights: tuple[Amount, ...] = ()
    costs: tuple[tuple[Amount, ...], ...] = ()
    seed: Annotated[int, msgspec.Meta(ge=0)] = DEFAULT_SEED
    # The names of the only inputs that automatic steps may split on. Empty for all of them.
    only_columns: tuple[str, ...] = ()

    def inputs(self, problem: Problem) -> tuple[int, ...]:
        """The positions of the columns that automatic steps may split on."""
        names, specs = self.only_columns, problem.table.specs
        return tuple(at for at in problem.inputs if not names or specs[at].name in names)

    def fit(self, problem: Problem, rows: Ints, progress: Progress) -> Tree:
        from engine.trees.fitting import fit_tree

        return fit_tree(self, problem, rows, progress)

    def suited_to(self, problem: Problem) -> TreeSettings:
        """These settings, less those that make no sense for this target."""
        changes: dict[str, Any] = {}
        if len(self.class_weights) != len(problem.classes):
            changes["class_weights"] = ()
        if len(self.costs) != len(problem.classes):
            changes["costs"] = ()
        if not problem.classes:
            changes |= {"criterion": Criterion.VARIANCE, "balance": Balance.NONE}
            if self.prune is Prune.PESSIMISTIC:
                changes["prune"] = Prune.AUTO
        elif self.criterion is Criterion.VARIANCE:
            changes["criterion"] = Criterion.GINI
        return msgspec.structs.replace(self, **changes)


PRESETS = {
    "hunt": TreeSettings(splits=Splits.MULTIWAY, prune=Prune.NONE, min_leaf=1),
    "id3": TreeSettings(
        criterion=Criterion.ENTROPY, splits=Splits.MULTIWAY, prune=Prune.NONE, min_leaf=1
    ),
    "c4.5": TreeSettings(
        criterion=Criterion.GAIN_RATIO, splits=Splits.MULTIWAY, prune=Prune.PESSIMISTIC, min_leaf=2
    ),
    "cart": TreeSettings(
        prune=Prune.COST_COMPLEXITY, min_leaf=7, min_split=20, max_depth=30, complexity=0.01
    ),
}


def conflict(settings: TreeSettings, has_classes: bool) -> str | None:
    """Why these settings cannot go together, or None if they can."""
    if has_classes and settings.criterion is Criterion.VARIANCE:
        return "The variance criterion needs a numeric target."
    if not has_classes:
        if settings.criterion is not Criterion.VARIANCE:
            return f"The {settings.criterion} criterion needs a target with classes."
        if settings.prune is Prune.PESSIMISTIC:
            return "Pessimistic pruning counts errors, so it needs a target with classes."
        if settings.balance is not Balance.NONE or settings.class_weights or settings.costs:
            return "Balance, class weights and costs need a target with classes."
    if settings.balance is not Balance.NONE and settings.class_weights:
        return "Balance sets the class weights itself, so it cannot go with class weights."
    if settings.intervals is not Intervals.BINARY:
        if settings.oblique:
            return f"Oblique tests use raw numbers, not {settings.intervals} intervals."
        if settings.lookahead:
            return f"Lookahead searches two-way cuts, not {settings.intervals} intervals."
    return None
