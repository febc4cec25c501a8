"""The tree's presets, and its declaration as a family of models."""

from functools import partial
from typing import cast

from engine.model.family import Family, ModelKind, Preset
from engine.trees.core.criteria import Criterion
from engine.trees.core.settings import Prune, Splits, TreeSettings

_FULL = partial(TreeSettings, splits=Splits.MULTIWAY, prune=Prune.NONE, min_leaf=1)
_PRESETS = {
    "hunt": Preset(
        "Hunt",
        "Gini, a branch per level, grown until every leaf is pure",
        _FULL(criterion=Criterion.GINI),
    ),
    "id3": Preset(
        "ID3",
        "Entropy, a branch per level, grown until every leaf is pure",
        _FULL(criterion=Criterion.ENTROPY),
        needs_classes=True,
    ),
    "c4.5": Preset(
        "C4.5",
        "Guarded gain ratio, a branch per level, pessimistic pruning",
        _FULL(guards=True, criterion=Criterion.GAIN_RATIO, prune=Prune.PESSIMISTIC, min_leaf=2),
        needs_classes=True,
    ),
    "cart": Preset(
        "CART",
        "Gini or variance, two-way tests, cost-complexity pruning",
        TreeSettings(
            criterion=Criterion.GINI,
            prune=Prune.COST_COMPLEXITY,
            min_leaf=7,
            min_split=20,
            max_depth=30,
            complexity=0.01,
        ),
    ),
    "chaid": Preset(
        "CHAID",
        "Chi-square or F tests, like levels merged, three levels deep",
        _FULL(criterion=Criterion.CHI_SQUARE, min_leaf=7, min_split=20, max_depth=3),
        takes_survival=False,
    ),
}
PRESETS = {name: cast(TreeSettings, preset.recipe) for name, preset in _PRESETS.items()}
_TREE = ModelKind(
    "Tree",
    TreeSettings(),
    "file-tree-outline",
    "One tree that you can read and edit. The Grow tab has all of its settings.",
    asks_for=("max_depth", "min_leaf"),
)
FAMILY = Family(
    "engine.trees.core.tree:Tree",
    {"tree": _TREE},
    _PRESETS,
    "engine.trees.fitting.fit",
    uses_kernels=True,
)
