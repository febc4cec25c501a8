"""The settings of a forest."""

from typing import TYPE_CHECKING, Annotated

from engine.arrays import Ints
from engine.data.core.partition import DEFAULT_SEED, SEED
from engine.data.core.problem import Problem
from engine.model.family import Family, ModelKind
from engine.model.protocol import Recipe
from engine.progress import Progress
from engine.settings import Setting
from engine.trees.core.settings import Depth, LeafSize

if TYPE_CHECKING:
    from engine.models.forests.forest import Forest


class ForestSettings(Recipe, frozen=True, kw_only=True):
    # Each drawn column offers one random cut.
    extra: Annotated[bool, Setting("Extremely randomised", flag=None, section=None)] = False
    trees: Annotated[
        int, Setting("Trees", "More trees are steadier, and slower", 1, 5000, always_reported=True)
    ] = 100
    max_depth: Depth = None
    # None is a size that suits the target and the number of rows.
    min_leaf: LeafSize = None
    seed: Annotated[int, SEED] = DEFAULT_SEED
    stop_when_stable: Annotated[
        bool, Setting("Stop once predictions are stable", "Add no trees once the votes settle")
    ] = False

    @property
    def method(self) -> str:
        return "extra-trees" if self.extra else "forest"

    def fit(self, problem: Problem, rows: Ints, progress: Progress) -> "Forest":
        from engine.models.forests.fitting import fit_forest

        return fit_forest(self, problem, rows, progress)


_KINDS = {
    "forest": ModelKind(
        "Random forest",
        ForestSettings(),
        "forest",
        "Many trees, each grown on a bootstrap sample with some of the columns, that vote.",
    ),
    "extra-trees": ModelKind(
        "Extra trees",
        ForestSettings(extra=True),
        "dice-multiple-outline",
        "A forest whose cuts are drawn at random, which gives smoother frontiers.",
    ),
}
FAMILY = Family(
    "engine.models.forests.forest:Forest",
    _KINDS,
    fitting="engine.models.forests.fitting",
    uses_kernels=True,
)
