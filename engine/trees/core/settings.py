"""How a tree is grown and pruned, the presets, and which settings exclude each other."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import msgspec

from engine.arrays import Ints
from engine.data.core.partition import DEFAULT_SEED
from engine.data.core.problem import Problem
from engine.model.protocol import Recipe
from engine.progress import Progress
from engine.trees.core.criteria import Criterion
from engine.trees.kernels.precompile import wait_for_kernels

if TYPE_CHECKING:
    from engine.trees.core.tree import Tree

Count = Annotated[int, msgspec.Meta(ge=1, le=1_000_000_000)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e100)]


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
    # C4.5's rules against chance tests. They act only under the gain ratio.
    guards: bool = False

    max_depth: Annotated[int, msgspec.Meta(ge=0, le=1_000_000_000)] | None = None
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
        from engine.trees.fitting.fit import fit_tree

        wait_for_kernels(progress)
        return fit_tree(self, problem, rows, progress)

    def without_class_values(self) -> TreeSettings:
        return msgspec.structs.replace(self, class_weights=(), costs=())

    def without_chosen_size(self) -> TreeSettings:
        return msgspec.structs.replace(self, chosen_leaves=None)

    def suited_to(self, problem: Problem) -> TreeSettings:
        """These settings, less those that make no sense for this target."""
        changes: dict[str, Any] = {"criterion": self.criterion.or_default(problem.has_classes)}
        if len(self.class_weights) != len(problem.classes):
            changes["class_weights"] = ()
        if len(self.costs) != len(problem.classes):
            changes["costs"] = ()
        if not problem.has_classes:
            changes["balance"] = Balance.NONE
            if self.prune is Prune.PESSIMISTIC:
                changes["prune"] = Prune.AUTO
        return msgspec.structs.replace(self, **changes)


PRESETS = {
    "hunt": TreeSettings(splits=Splits.MULTIWAY, prune=Prune.NONE, min_leaf=1),
    "id3": TreeSettings(
        criterion=Criterion.ENTROPY, splits=Splits.MULTIWAY, prune=Prune.NONE, min_leaf=1
    ),
    "c4.5": TreeSettings(
        guards=True,
        criterion=Criterion.GAIN_RATIO,
        splits=Splits.MULTIWAY,
        prune=Prune.PESSIMISTIC,
        min_leaf=2,
    ),
    "cart": TreeSettings(
        prune=Prune.COST_COMPLEXITY, min_leaf=7, min_split=20, max_depth=30, complexity=0.01
    ),
}


class Conflict(NamedTuple):
    names: tuple[str, ...]
    reason: str


def conflict(settings: TreeSettings, has_classes: bool) -> Conflict | None:
    """The first settings that cannot go together or with the target, if there are any."""
    criterion, intervals = settings.criterion, settings.intervals
    balanced, multiway = settings.balance is not Balance.NONE, intervals is not Intervals.BINARY
    needed = "a numeric target" if has_classes else "a target with classes"
    checks = (
        (
            not criterion.suits(has_classes),
            Conflict(("criterion",), f"The {criterion} criterion needs {needed}."),
        ),
        (
            not has_classes and settings.prune is Prune.PESSIMISTIC,
            Conflict(("prune",), "Pessimistic pruning needs a target with classes."),
        ),
        (
            not has_classes and (balanced or settings.class_weights or settings.costs),
            Conflict(("balance",), "Balance, class weights and costs need a target with classes."),
        ),
        (
            balanced and settings.class_weights,
            Conflict(("balance", "class_weight"), "Balancing sets the class weights itself."),
        ),
        (
            settings.class_weights and not min(settings.class_weights) > 0,
            Conflict(("class_weight",), "Class weights must be above 0."),
        ),
        (
            multiway and settings.oblique,
            Conflict(("oblique", "intervals"), "Oblique tests need two-way cuts on numbers."),
        ),
        (
            multiway and settings.lookahead,
            Conflict(("lookahead", "intervals"), "Look-ahead needs two-way cuts on numbers."),
        ),
    )
    return next((found for applies, found in checks if applies), None)


def unused(settings: TreeSettings) -> dict[str, str]:
    """The settings that have no effect alongside the others, each with the reason."""
    reasons = {}
    if settings.intervals is Intervals.BINARY:
        reasons["bins"] = "Numbers are cut in two unless a kind of intervals is chosen."
    if not settings.criterion.definition.by_ratio:
        reasons["guards"] = "The guards belong to the gain-ratio criterion."
    if settings.prune is not Prune.COST_COMPLEXITY:
        for name in ("complexity", "one_standard_error"):
            reasons[name] = "This belongs to cost-complexity pruning."
    if settings.prune is not Prune.PESSIMISTIC:
        reasons["confidence"] = "This belongs to pessimistic pruning."
    return reasons
