"""The tree's settings in an analyst's words, as the Grow panel lists them."""

from typing import Any, NamedTuple

from engine.trees.core.criteria import Criterion
from engine.trees.core.settings import Balance, Intervals, Prune, Splits


class Option(NamedTuple):
    value: Any
    text: str
    tip: str = ""


class Choice(NamedTuple):
    name: str
    title: str
    tip: str
    options: tuple[Option, ...]


class Switch(NamedTuple):
    name: str
    title: str
    tip: str


class Number(NamedTuple):
    name: str
    title: str
    tip: str
    lowest: float
    highest: float
    step: float = 1
    decimals: int = 0
    # What None is called. It stands one step below `lowest`.
    unset: str = ""


Setting = Choice | Switch | Number
_MANY = 100_000_000

PRESET_OPTIONS = (
    Option("default", "Default", "A small tree, sized by cross-validation and smoothed"),
    Option("hunt", "Hunt", "Gini, a branch per level, grown until every leaf is pure"),
    Option("id3", "ID3", "Entropy, a branch per level, grown until every leaf is pure"),
    Option("c4.5", "C4.5", "Guarded gain ratio, a branch per level, pessimistic pruning"),
    Option("cart", "CART", "Gini or variance, two-way tests, cost-complexity pruning"),
    Option("custom", "Custom", "The controls match no preset"),
)

MAIN: tuple[Setting, ...] = (
    Choice(
        "criterion",
        "Criterion",
        "How tests are compared: the one that leaves the least impurity wins",
        tuple(Option(each, each.definition.label, each.definition.formula) for each in Criterion),
    ),
    Choice(
        "prune",
        "Pruning",
        "How the grown tree is cut back. Held-out rows are never used for this",
        (
            Option(Prune.AUTO, "Automatic", "Size and smoothing chosen by cross-validation"),
            Option(Prune.NONE, "None", "Keep every split that the stopping rules allow"),
            Option(Prune.COST_COMPLEXITY, "Cost-complexity", "CART: error + price × leaves"),
            Option(Prune.PESSIMISTIC, "Pessimistic", "C4.5: an upper limit on each leaf's error"),
            Option(Prune.REDUCED_ERROR, "Reduced-error", "Prune on a third of the training rows"),
        ),
    ),
    Number("max_depth", "Depth", "The most tests from the root to a leaf", 1, 9999, unset="Any"),
    Number("min_leaf", "Leaf size", "The fewest training rows in a leaf", 1, _MANY, unset="Auto"),
)

SECTIONS: dict[str, tuple[Setting, ...]] = {
    "Kinds of test": (
        Choice(
            "splits",
            "Levels",
            "How nominal and ordinal columns split",
            (
                Option(Splits.BINARY, "Two groups", "The best two subsets; ordinals keep order"),
                Option(Splits.MULTIWAY, "A branch each", "Levels under the leaf size are pooled"),
            ),
        ),
        Choice(
            "intervals",
            "Numbers",
            "How continuous columns and dates split",
            (
                Option(Intervals.BINARY, "One best cut"),
                Option(Intervals.EQUAL_WIDTH, "Equal widths", "Intervals made once"),
                Option(Intervals.EQUAL_FREQUENCY, "Equal counts", "Intervals made once"),
                Option(Intervals.SUPERVISED, "Supervised", "Made once, to suit the target"),
                Option(Intervals.DYNAMIC, "At each node", "Equal counts of the node's own rows"),
            ),
        ),
        Number("bins", "Intervals", "The most branches of a test on a number", 2, 32),
        Switch("oblique", "Oblique tests", "Allow x + y ≤ 20 where it clearly beats one column"),
        Switch("lookahead", "Look ahead", "Search two levels, to find columns that interact"),
        Switch(
            "guards",
            "C4.5's guards",
            "Take the best ratio only among tests of average gain or more, and charge a number"
            " for its many cuts",
        ),
    ),
    "Stopping and pruning": (
        Number("min_split", "Split size", "The fewest rows in a node that is split", 1, _MANY),
        Number("min_gain", "Least gain", "The least fall in a node's impurity", 0, 1e12, 0.005, 4),
        Number("max_leaves", "Most leaves", "The best splits go first", 1, _MANY, unset="Any"),
        Number(
            "complexity",
            "Least price",
            "A leaf must save this share of the root's error (rpart's cp)",
            0,
            1,
            0.005,
            4,
        ),
        Switch(
            "one_standard_error",
            "One-standard-error rule",
            "Take the smallest tree that validates within one standard error of the best",
        ),
        Number("confidence", "Confidence", "Lower values prune more", 0.001, 0.5, 0.05, 3),
    ),
    "Rare classes and costs": (
        Choice(
            "balance",
            "Balance",
            "Make the classes count equally, in the training rows only",
            (
                Option(Balance.NONE, "As they are"),
                Option(Balance.WEIGHTS, "By weights", "Each class gets the same total weight"),
                Option(Balance.BOOTSTRAP, "By bootstrap", "Equally many draws from each class"),
            ),
        ),
    ),
}
