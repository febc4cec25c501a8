"""The settings of a forest."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import msgspec

from engine.arrays import Ints
from engine.data.core.partition import DEFAULT_SEED
from engine.data.core.problem import Problem
from engine.errors import UserError
from engine.model.protocol import Recipe
from engine.progress import Progress
from engine.trees.core.settings import Count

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
        from engine.models.forests.fitting import fit_forest

        if not 1 <= self.trees <= MOST_TREES:
            raise UserError(f"A forest has from 1 to {MOST_TREES:,} trees.")
        return fit_forest(self, problem, rows, progress)
