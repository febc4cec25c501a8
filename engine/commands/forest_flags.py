"""The flags of `fit` that set up a forest."""

from argparse import Namespace

from engine.data.core.problem import Problem
from engine.models.forests.settings import ForestSettings


def recipe_from_flags(method: str, arguments: Namespace, problem: Problem) -> ForestSettings:
    return ForestSettings(
        trees=arguments.trees or 100,
        extra=method == "extra-trees",
        seed=arguments.seed,
        min_leaf=arguments.min_leaf,
        max_depth=arguments.max_depth,
        stop_when_stable=arguments.stop_when_stable,
    )
