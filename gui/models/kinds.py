"""The kinds of model that can be added, and the few settings that each shows."""

from typing import NamedTuple


class Setting(NamedTuple):
    """A field of the recipe: a switch, a whole number, or with `decimals` a fraction."""

    field: str
    title: str
    tip: str
    least: float = 1
    most: float = 1
    decimals: int = 0
    # What to show for None, which lies one below `least`.
    unset: str = ""


class ModelKind(NamedTuple):
    action: str
    noun: str
    icon: str
    about: str
    settings: tuple[Setting, ...]


_SEED = Setting("seed", "Seed", "The same seed gives the same model", 0, 2**31 - 1)
_LIMITS = (
    Setting("max_depth", "Depth", "The most tests from the root to a leaf", 1, 1000, unset="Any"),
    Setting("min_leaf", "Leaf size", "The fewest training rows in a leaf", 1, 10**6, unset="Auto"),
)
_FOREST = (
    Setting("trees", "Trees", "More trees are steadier, and slower", 1, 5000),
    *_LIMITS,
    _SEED,
    Setting("stop_when_stable", "Stop once predictions are stable", "Add no needless trees"),
)

KINDS = {
    "tree": ModelKind(
        "new_tree",
        "tree",
        "mdi6.file-tree-outline",
        "One tree that you can read and edit. The Grow tab has all of its settings.",
        _LIMITS,
    ),
    "forest": ModelKind(
        "new_forest",
        "random forest",
        "mdi6.forest",
        "Many trees, each grown on a bootstrap sample with some of the columns, that vote.",
        _FOREST,
    ),
    "extra-trees": ModelKind(
        "new_extra_trees",
        "extra trees",
        "mdi6.dice-multiple-outline",
        "A forest whose cuts are drawn at random, which gives smoother frontiers.",
        _FOREST,
    ),
    "boosting": ModelKind(
        "new_boosting",
        "boosting",
        "mdi6.stairs-up",
        "Small trees added one after another, each correcting the errors of those before it.",
        (
            Setting("rounds", "Rounds", "How many trees are added, for each class", 1, 10_000),
            Setting("learning_rate", "Learning rate", "The share of each correction", 0.001, 1, 3),
            Setting("leaves", "Leaves", "The most leaves in each tree", 2, 1000, unset="Auto"),
            _SEED,
        ),
    ),
    "svm": ModelKind(
        "new_svm",
        "SVM",
        "mdi6.chart-scatter-plot",
        "A support vector machine with a radial kernel: a smooth, curved frontier.",
        (
            Setting(
                "cost", "Cost (C)", "Higher fits the training rows more closely", 0.01, 1000, 2
            ),
            Setting("sharpness", "Sharpness", "Gamma × the inputs' total variance", 0.01, 1000, 2),
            _SEED,
        ),
    ),
    "perceptron": ModelKind(
        "new_perceptron",
        "perceptron",
        "mdi6.slash-forward-box",
        "One weighted sum of the inputs for each class: a straight frontier.",
        (Setting("passes", "Passes", "How often it goes through the rows", 1, 1000), _SEED),
    ),
    "neural-net": ModelKind(
        "new_neural_net",
        "neural network",
        "mdi6.graph-outline",
        "A small multilayer perceptron, trained until it stops improving.",
        (
            Setting("layers", "Hidden layers", "Layers between the inputs and the answer", 1, 4),
            Setting(
                "units", "Units in each", "More units can draw a more intricate frontier", 1, 512
            ),
            _SEED,
        ),
    ),
}
