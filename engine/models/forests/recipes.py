"""The settings of a forest."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING, Annotated

import msgspec

from engine.arrays import Ints
from engine.data.partition import DEFAULT_SEED
from engine.data.problem import Problem
from engine.errors import UserError
from engine.models.protocol import Recipe
from engine.progress import Progress
from engine.trees.settings import Count

if TYPE_CHECKING:
    from engine.models.forests.forest import Forest

MOST_TREES = 5000


class ForestSettings(Recipe, frozen=True, kw_only=True):
    trees: Count = 100
    # Extremely randomised trees: each drawn column offers one random cut.
    extra: bool = False
    seed: Annotated[int, msgspec.Meta(ge=0)] = DEFAULT_SEED
    # None is a size that suits the target and the number of rows.
    min_leaf: Count | None = None
    max_depth: Annotated[int, msgspec.Meta(ge=0)] | None = None
    stop_when_stable: bool = False

    def fit(self, problem: Problem, rows: Ints, progress: Progress) -> Forest:
        from engine.models.forests.planting import plant_forest

        if not 1 <= self.trees <= MOST_TREES:
            raise UserError(f"A forest has from 1 to {MOST_TREES:,} trees.")
        return plant_forest(self, problem, rows, progress)


def recipe_from_flags(method: str, arguments: Namespace, problem: Problem) -> ForestSettings:
    return ForestSettings(
        trees=arguments.trees or 100,
        extra=method == "extra-trees",
        seed=arguments.seed,
        min_leaf=arguments.min_leaf,
        max_depth=arguments.max_depth,
        stop_when_stable=arguments.stop_when_stable,
    )
