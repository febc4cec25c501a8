"""The flags of `fit` that belong to these models."""

from argparse import ArgumentParser, Namespace

import msgspec

from engine.data.core.problem import Problem
from engine.errors import UserError
from engine.models.baselines.settings import BaselineSettings


def add_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("boosting, svm, perceptron and neural-net")
    group.add_argument("--learning-rate", type=float, metavar="X", help="boosting (default 0.1)")
    group.add_argument("--svm-cost", type=float, metavar="C", help="the SVM's C (default 1)")
    group.add_argument("--passes", type=int, metavar="N", help="the perceptron (default 10)")
    group.add_argument("--hidden-units", type=int, metavar="N", help="the network (default 32)")


def recipe_from_flags(method: str, arguments: Namespace, problem: Problem) -> BaselineSettings:
    flags = {"trees": "rounds", "svm_cost": "cost", "hidden_units": "units"}
    given = {
        flags.get(flag, flag): value
        for flag in ("seed", "learning_rate", "passes", *flags)
        if (value := getattr(arguments, flag, None)) is not None
    }
    try:
        return msgspec.convert({"method": method, **given}, BaselineSettings)
    except msgspec.ValidationError as error:
        limit, _, field = str(error).partition(" - at `$.")
        flag = {name: flag for flag, name in flags.items()}.get(field[:-1], field[:-1])
        bound = limit.rpartition("` ")[2]
        raise UserError(f"--{flag.replace('_', '-')} must be {bound}.") from error
