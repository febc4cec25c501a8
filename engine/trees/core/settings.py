"""How a tree is grown and pruned."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import msgspec

from engine.arrays import Ints
from engine.data.core.naming import quoted
from engine.data.core.partition import DEFAULT_SEED, SEED
from engine.data.core.problem import Problem, Schema, TargetKind
from engine.data.core.table import Kind
from engine.model.protocol import Conflict, Recipe
from engine.progress import Progress
from engine.settings import Choice, Option, Setting
from engine.trees.core.criteria import Criterion
from engine.trees.core.setting_parsers import (
    parse_class_weights,
    parse_costs,
    parse_directions,
    parse_steps,
)
from engine.trees.kernels.precompile import wait_for_kernels

if TYPE_CHECKING:
    from engine.trees.core.tree import Tree

# With fewer rows validation says too little to size a tree, so the default one stays whole.
_FEWEST_ROWS_TO_VALIDATE = 20


class Splits(Choice):
    BINARY = "binary", "Two groups", "The best two subsets; ordinals keep order"
    MULTIWAY = "multiway", "A branch each", "Levels under the leaf size are pooled"


class Intervals(Choice):
    BINARY = "binary", "One best cut"
    EQUAL_WIDTH = "equal-width", "Equal widths", "Intervals made once"
    EQUAL_FREQUENCY = "equal-frequency", "Equal counts", "Intervals made once"
    SUPERVISED = "supervised", "Supervised", "Made once, to suit the target"
    DYNAMIC = "dynamic", "At each node", "Equal counts of the node's own rows"


class Prune(Choice):
    AUTO = "auto", "Automatic", "Size and smoothing chosen by cross-validation"
    NONE = "none", "None", "Keep every split that the stopping rules allow"
    COST_COMPLEXITY = "cost-complexity", "Cost-complexity", "CART: error + price × leaves"
    PESSIMISTIC = "pessimistic", "Pessimistic", "C4.5: an upper limit on each leaf's error"
    REDUCED_ERROR = "reduced-error", "Reduced-error", "Prune on a third of the training rows"


class Balance(Choice):
    NONE = "none", "As they are"
    WEIGHTS = "weights", "By weights", "Each class gets the same total weight"
    BOOTSTRAP = "bootstrap", "By bootstrap", "Equally many draws from each class"


DIRECTIONS = (
    Option("up", "Rises", "The rate or mean never falls as the column rises"),
    Option("down", "Falls", "The rate or mean never rises as the column rises"),
)


_Main = partial(Setting, always_reported=True)
_Testing = partial(Setting, section="Kinds of test")
_Stopping = partial(Setting, section="Stopping and pruning")
_Amount = partial(_Stopping, high=1e100, step=0.005)
_ByClass = partial(Setting, high=1e100, section=None)
_Limit = partial(Setting, flag=None, section=None)
_Constraint = partial(Setting, section="Constraints")
_CRITERIA = [Option(each, each.definition.label, each.definition.formula) for each in Criterion]
_CART = (
    lambda tree: tree.prune is Prune.COST_COMPLEXITY,
    "This belongs to cost-complexity pruning.",
)
_PESSIMISTIC = (
    lambda tree: tree.prune is Prune.PESSIMISTIC,
    "This belongs to pessimistic pruning.",
)
_RATIO = (
    lambda tree: tree.criterion and tree.criterion.definition.by_ratio and not tree.monotone,
    "This belongs to the gain-ratio criterion, without monotone columns.",
)
_CHAID = (lambda tree: tree.is_chaid, "This belongs to CHAID's criteria.")
_NOT_CHAID = (lambda tree: not tree.is_chaid, "CHAID makes its branches by merging.")
_BINNED = (
    lambda tree: tree.intervals is not Intervals.BINARY and not tree.is_chaid,
    "Numbers are cut in two unless a kind of intervals is chosen.",
)

Depth = Annotated[
    int | None, Setting("Depth", "The most tests from the root to a leaf", unset="Any")
]
LeafSize = Annotated[
    int | float | None,
    Setting(
        "Leaf size", "The fewest training rows in a leaf, or a share such as 3%", 1, unset="Auto"
    ),
]


class TreeSettings(Recipe, frozen=True, kw_only=True):
    criterion: Annotated[
        Criterion | None,
        _Main(
            "Criterion",
            "The test that leaves least impurity wins. Unless one is chosen, it is entropy with"
            " automatic pruning, otherwise Gini; variance for a number; deviance for survival",
            options=_CRITERIA,
            unset="Auto",
        ),
    ] = None
    prune: Annotated[
        Prune, _Main("Pruning", "How the grown tree is cut back, never using held-out rows")
    ] = Prune.AUTO
    max_depth: Depth = None
    # None lets the pruning method choose.
    min_leaf: LeafSize = None

    splits: Annotated[
        Splits,
        _Testing(
            "Levels",
            "How nominal and ordinal columns split",
            always_reported=True,
            needs=_NOT_CHAID,
        ),
    ] = Splits.BINARY
    intervals: Annotated[
        Intervals,
        _Testing("Numbers", "How numbers and dates split", always_reported=True, needs=_NOT_CHAID),
    ] = Intervals.BINARY
    bins: Annotated[
        int, _Testing("Intervals", "The most branches of a test on a number", 2, 32, needs=_BINNED)
    ] = 4
    oblique: Annotated[
        bool, _Testing("Oblique tests", "Allow x + y ≤ 20 where it clearly beats one column")
    ] = False
    lookahead: Annotated[
        bool, _Testing("Look ahead", "Search two levels, to find columns that interact")
    ] = False
    guards: Annotated[
        bool,
        _Testing(
            "C4.5's guards",
            "Take the best ratio only among tests of average gain or more, and charge a number"
            " for its many cuts",
            needs=_RATIO,
        ),
    ] = False
    alpha: Annotated[
        float,
        _Testing(
            "Significance",
            "CHAID merges branches whose p-value is above this, and makes a split only if its"
            " adjusted p-value is not",
            0,
            1,
            above=True,
            below=True,
            step=0.01,
            metavar="P",
            needs=_CHAID,
            always_reported=True,
        ),
    ] = 0.05
    bands: Annotated[
        int,
        _Testing(
            "Bands", "CHAID starts a number from so many bands of equal counts", 2, 60, needs=_CHAID
        ),
    ] = 10

    min_split: Annotated[int, _Stopping("Split size", "The fewest rows to split a node", 1)] = 2
    min_gain: Annotated[float, _Amount("Least gain", "The least fall in a node's impurity")] = 0.0
    max_leaves: Annotated[
        int | None, _Stopping("Most leaves", "The best splits go first", 1, unset="Any")
    ] = None
    complexity: Annotated[
        float,
        _Amount(
            "Least price", "Of a leaf, as a share of the root's error (rpart's cp)", needs=_CART
        ),
    ] = 0.0
    one_standard_error: Annotated[
        bool,
        _Stopping(
            "One-standard-error rule",
            "Take the smallest tree that validates within one standard error of the best",
            needs=_CART,
        ),
    ] = True
    confidence: Annotated[
        float,
        _Stopping(
            "Confidence", "Lower prunes more", 0, 0.5, above=True, step=0.05, needs=_PESSIMISTIC
        ),
    ] = 0.25
    # A size picked on the pruning curve, in place of the one that validation would pick.
    chosen_leaves: Annotated[int | None, _Limit("Size chosen by hand", low=1)] = None

    balance: Annotated[
        Balance,
        Setting(
            "Balance",
            "Make the classes count equally in training",
            section="Rare classes and costs",
        ),
    ] = Balance.NONE
    # Both in the order of the target's classes; costs are [actual][predicted].
    class_weights: Annotated[
        tuple[float, ...],
        _ByClass(
            "Class weights", flag="class-weight", metavar="CLASS=X", collect=parse_class_weights
        ),
    ] = ()
    costs: Annotated[
        tuple[tuple[float, ...], ...],
        _ByClass(
            "Costs of mistakes", flag="cost", metavar="ACTUAL PREDICTED X", collect=parse_costs
        ),
    ] = ()
    monotone: Annotated[
        tuple[tuple[str, Literal["up", "down"]], ...],
        _Constraint(
            "Monotone",
            "The positive rate, or the mean, only rises or only falls as a column rises, over the"
            " whole tree",
            metavar="COL=up|down",
            collect=parse_directions,
        ),
    ] = ()
    # Empty for the last class, and for a numeric target.
    monotone_class: Annotated[
        str,
        _Limit(
            "Rate of",
            "The class whose rate is monotone",
            needs=(lambda tree: tree.monotone, "No column is monotone."),
        ),
    ] = ""
    round_cuts: Annotated[
        tuple[tuple[str, float], ...],
        _Constraint(
            "Round cuts",
            "Cut a number only at multiples of a step, such as 1000",
            1e-9,
            10**15,
            metavar="COL=STEP",
            collect=parse_steps,
        ),
    ] = ()
    seed: Annotated[int, msgspec.structs.replace(SEED, section=None)] = DEFAULT_SEED
    # The names of the only inputs that automatic steps may split on. Empty for all of them.
    only_columns: Annotated[tuple[str, ...], _Limit("Only columns")] = ()
    # Until it is regrown, a tree from a version 1 file takes survival times as plain numbers.
    ignores_censoring: Annotated[bool, _Limit("Censored times taken as they are")] = False

    @property
    def target_kind(self) -> TargetKind | None:
        kind = self.criterion and self.criterion.definition.target_kind
        return kind if isinstance(kind, TargetKind) and kind is not TargetKind.CLASSES else None

    @property
    def allows_for_censoring(self) -> bool:
        return not self.ignores_censoring

    def kind_for(self, kind: TargetKind) -> TargetKind:
        """How it takes a target of this kind."""
        return TargetKind.NUMBER if self.ignores_censoring and kind is TargetKind.SURVIVAL else kind

    @property
    def is_chaid(self) -> bool:
        return self.criterion is not None and self.criterion.definition.by_significance

    def directions(self, schema: Schema) -> dict[int, int]:
        """1 or -1 by the position of each monotone column."""
        given = {name: 1 if way == "up" else -1 for name, way in self.monotone}
        specs = enumerate(schema.specs if given else ())
        return {at: given[x.name] for at, x in specs if x.name in given and x.kind != Kind.NOMINAL}

    def steps(self, schema: Schema) -> dict[int, float]:
        """By the position of each column with round cuts."""
        given = dict(self.round_cuts)
        specs = enumerate(schema.specs if given else ())
        return {
            at: given[x.name] for at, x in specs if x.name in given and x.kind == Kind.CONTINUOUS
        }

    def rated_output(self, schema: Schema) -> int:
        """The column of a tree's scores that is monotone."""
        if self.monotone_class in schema.classes:
            return schema.classes.index(self.monotone_class)
        return max(len(schema.classes) - 1, 0)

    def is_smoothed(self, row_count: int) -> bool:
        """Whether this is the default procedure, with enough training rows to validate."""
        return self.prune is Prune.AUTO and row_count >= _FEWEST_ROWS_TO_VALIDATE

    def criterion_for(self, kind: TargetKind, row_count: int) -> Criterion:
        """The chosen one. Failing that, the default tree splits by the measure that sizes it."""
        usual = Criterion.ENTROPY if self.is_smoothed(row_count) else Criterion.GINI
        return (self.criterion or usual).or_default(self.kind_for(kind))

    def inputs(self, problem: Problem) -> tuple[int, ...]:
        """The positions of the columns that automatic steps may split on."""
        names, specs = self.only_columns, problem.table.specs
        return tuple(at for at in problem.inputs if not names or specs[at].name in names)

    def fit(self, problem: Problem, rows: Ints, progress: Progress) -> "Tree":
        from engine.trees.fitting.fit import fit_tree

        wait_for_kernels(progress)
        return fit_tree(self, problem, rows, progress)

    def with_positive(self, name: str) -> Self:
        return msgspec.structs.replace(self, monotone_class=name) if self.monotone else self

    def notes(self) -> list[str]:
        rated = self.monotone_class
        return [f"The monotone rate is that of {quoted(rated)}."] if rated else []

    def without_class_values(self) -> Self:
        return msgspec.structs.replace(self, class_weights=(), costs=())

    def without_monotone(self) -> Self:
        return msgspec.structs.replace(self, monotone=(), monotone_class="")

    def without_chosen_size(self) -> Self:
        return msgspec.structs.replace(self, chosen_leaves=None)

    def suited_to(self, problem: Problem) -> Self:
        changes: dict[str, Any] = {}
        if self.criterion is not None:
            changes["criterion"] = self.criterion.or_default(self.kind_for(problem.target_kind))
        if problem.target_kind is not TargetKind.SURVIVAL:
            changes["ignores_censoring"] = False
        if len(self.class_weights) != len(problem.classes):
            changes["class_weights"] = ()
        if len(self.costs) != len(problem.classes):
            changes["costs"] = ()
        if not problem.has_classes:
            changes["balance"] = Balance.NONE
            if self.prune is Prune.PESSIMISTIC:
                changes["prune"] = Prune.AUTO
        changes |= self._constraints_for(problem)
        return msgspec.structs.replace(self, **changes)

    def _constraints_for(self, problem: Problem) -> dict[str, Any]:
        """Those that its columns and its target can still have."""
        specs, schema = problem.table.specs, problem.schema
        ordered = {specs[at].name for at in self.directions(schema)}
        numeric = {specs[at].name for at in self.steps(schema)}
        censored = self.kind_for(problem.target_kind) is TargetKind.SURVIVAL
        if censored or self.monotone_class not in ("", *problem.classes):
            ordered = set()
        return {
            "monotone": tuple(each for each in self.monotone if each[0] in ordered),
            "monotone_class": self.monotone_class if ordered else "",
            "round_cuts": tuple(each for each in self.round_cuts if each[0] in numeric),
        }

    def conflict(self, problem: Problem) -> Conflict | None:
        from engine.trees.core.conflicts import first_conflict

        return first_conflict(self, self.kind_for(problem.target_kind))
