"""The kinds of model that can be added, and the few settings that each shows."""

from typing import NamedTuple

from gui.growing.catalogue import Number, Switch


class ModelKind(NamedTuple):
    action: str
    noun: str
    icon: str
    about: str
    settings: tuple[Number | Switch, ...]


_SEED = Number("seed", "Seed", "The same seed gives the same model", 0, 2**31 - 1)
_LIMITS = (
    Number("max_depth", "Depth", "The most tests from the root to a leaf", 1, 1000, unset="Any"),
    Number("min_leaf", "Leaf size", "The fewest training rows in a leaf", 1, 10**6, unset="Auto"),
)
_FOREST = (
    Number("trees", "Trees", "More trees are steadier, and slower", 1, 5000),
    *_LIMITS,
    _SEED,
    Switch("stop_when_stable", "Stop once predictions are stable", "Add no needless trees"),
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
            Number("rounds", "Rounds", "How many trees are added, for each class", 1, 10_000),
            Number(
                "learning_rate", "Learning rate", "The share of each correction", 0.001, 1, 0.01, 3
            ),
            Number("leaves", "Leaves", "The most leaves in each tree", 2, 1000, unset="Auto"),
            _SEED,
        ),
    ),
    "svm": ModelKind(
        "new_svm",
        "SVM",
        "mdi6.chart-scatter-plot",
        "A support vector machine with a radial kernel: a smooth, curved frontier.",
        (
            Number(
                "cost", "Cost (C)", "Higher fits the training rows more closely", 0.01, 1000, 0.1, 2
            ),
            Number(
                "sharpness", "Sharpness", "Gamma × the inputs' total variance", 0.01, 1000, 0.1, 2
            ),
            _SEED,
        ),
    ),
    "perceptron": ModelKind(
        "new_perceptron",
        "perceptron",
        "mdi6.slash-forward-box",
        "One weighted sum of the inputs for each class: a straight frontier.",
        (Number("passes", "Passes", "How often it goes through the rows", 1, 1000), _SEED),
    ),
    "neural-net": ModelKind(
        "new_neural_net",
        "neural network",
        "mdi6.graph-outline",
        "A small multilayer perceptron, trained until it stops improving.",
        (
            Number("layers", "Hidden layers", "Layers between the inputs and the answer", 1, 4),
            Number(
                "units", "Units in each", "More units can draw a more intricate frontier", 1, 512
            ),
            _SEED,
        ),
    ),
}
