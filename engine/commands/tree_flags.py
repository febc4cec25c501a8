"""The flags of `fit` that set up a tree."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from enum import StrEnum
from typing import Any

import msgspec

from engine.data.core.problem import Problem
from engine.errors import UserError
from engine.trees.core.criteria import Criterion
from engine.trees.core.settings import (
    PRESETS,
    Balance,
    Intervals,
    Prune,
    Splits,
    TreeSettings,
    conflict,
    unused,
)

_CHOICES: dict[str, tuple[type[StrEnum], str]] = {
    "criterion": (Criterion, "how tests are compared"),
    "splits": (Splits, "for nominal and ordinal columns"),
    "intervals": (Intervals, "for numbers and dates: two ways, or up to --bins ways"),
    "prune": (Prune, "how the tree is cut back"),
    "balance": (Balance, "make the classes count equally"),
}
_SWITCHES = {
    "oblique": "allow tests on a sum of columns",
    "lookahead": "search two levels at a time",
    "guards": "C4.5's guards on the gain ratio",
    "one_standard_error": "cost-complexity: the smallest tree within one standard error",
}
_NUMBERS = {
    "max_depth": (int, "the most tests on a path"),
    "min_leaf": (int, "the fewest rows in a leaf"),
    "min_split": (int, "the fewest rows in a node that is split"),
    "min_gain": (float, "the least gain of a split"),
    "max_leaves": (int, "the most leaves, taken best first"),
    "bins": (int, "the most intervals of a number"),
    "complexity": (float, "cost-complexity: the least price of a leaf, as rpart's cp"),
    "confidence": (float, "pessimistic: lower prunes more"),
}
SETTING_NAMES = (*_CHOICES, *_SWITCHES, *_NUMBERS)


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def add_tree_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("trees").add_argument
    add("--preset", choices=PRESETS, help="a bundle of the flags below, which override it")
    for name, (kind, text) in _CHOICES.items():
        add(flag(name), choices=[each.value for each in kind], help=text)
    for name, text in _SWITCHES.items():
        add(flag(name), action=BooleanOptionalAction, help=text)
    for name, (number, text) in _NUMBERS.items():
        add(flag(name), type=number, metavar="N" if number is int else "X", help=text)
    add("--class-weight", action="append", metavar="CLASS=X", help="repeatable; others weigh 1")
    add(
        "--cost",
        action="append",
        nargs=3,
        metavar=("ACTUAL", "PREDICTED", "X"),
        help="the cost of one kind of mistake; repeatable; others cost 1",
    )


def tree_settings(arguments: Namespace, problem: Problem) -> TreeSettings:
    base = PRESETS[arguments.preset] if arguments.preset else TreeSettings()
    if not problem.has_classes and arguments.preset in ("id3", "c4.5"):
        raise UserError(f"--preset {arguments.preset} needs a target with classes.")
    fields: dict[str, Any] = msgspec.to_builtins(base.suited_to(problem))
    given = {name: getattr(arguments, name) for name in SETTING_NAMES}
    given = {name: value for name, value in given.items() if value is not None}
    fields |= given | _class_values(arguments, problem) | {"seed": arguments.seed}
    try:
        settings = msgspec.convert(fields, TreeSettings)
    except msgspec.ValidationError as error:
        reason, _, place = str(error).replace("`", "").partition(" - at $.")
        name = {"class_weights": "class_weight", "costs": "cost"}.get(place.split("[")[0], place)
        raise UserError(f"{flag(name)}: {reason.lower()}.") from error
    if clash := conflict(settings, problem.has_classes):
        raise UserError(f"{' with '.join(map(flag, clash.names))}: {clash.reason}")
    for name, reason in unused(settings).items():
        if name in given:
            raise UserError(f"{flag(name)}: {reason}")
    return settings


def _class_values(arguments: Namespace, problem: Problem) -> dict[str, Any]:
    classes = problem.classes
    values: dict[str, Any] = {}

    def position(name: str) -> int:
        if name not in classes:
            raise UserError(f"The target {problem.roles.target!r} has no class {name!r}.")
        return classes.index(name)

    try:
        for setting in arguments.class_weight or ():
            name, _, weight = setting.rpartition("=")
            values.setdefault("class_weights", [1.0] * len(classes))[position(name)] = float(weight)
        for actual, predicted, cost in arguments.cost or ():
            ones = [[float(row != column) for column in classes] for row in classes]
            values.setdefault("costs", ones)[position(actual)][position(predicted)] = float(cost)
    except ValueError as error:
        raise UserError("--class-weight and --cost each end in a number.") from error
    return values
