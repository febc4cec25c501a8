"""scikit-learn's histogram gradient boosting, with its trees copied into our own tree type."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import ThreadpoolController

from engine.arrays import Floats, Ints
from engine.data.core.table import Kind
from engine.models.baselines.coding import as_numbers, commonest_levels, level_places
from engine.models.baselines.forms import Boosted
from engine.models.baselines.training_data import TrainingData
from engine.threads import thread_count
from engine.trees.core.structure import Structure, new_leaves
from engine.trees.kernels.nodes import CUTS, LEVELS, ORDER

MOST_CATEGORIES = 255
_FEWEST_ROWS_FOR_THREADS = 50_000
_OPENMP = ThreadpoolController().select(user_api="openmp")


class Features:
    """The inputs that vary. Nominal ones come first, because scikit-learn would move them there."""

    def __init__(self, training: TrainingData) -> None:
        self.table, rows = training.problem.table, training.rows
        self.levels: dict[int, Ints] = {}
        others = []
        for at in training.problem.inputs:
            column = self.table.columns[at]
            if column.missing()[rows].all():
                continue
            if column.kind is Kind.NOMINAL:
                codes = column.values[rows]
                self.levels[at] = np.sort(commonest_levels(codes[codes >= 0], MOST_CATEGORIES))
            else:
                others.append(at)
        self.columns = np.array([*self.levels, *others], np.int64)

    def matrix(self, rows: Ints) -> Floats:
        matrix = np.empty((len(rows), len(self.columns)), order="F")
        for place, at in enumerate(self.columns.tolist()):
            column = self.table.columns[at]
            if at in self.levels:
                places = level_places(column, self.levels[at], rows)
                matrix[:, place] = np.where(places < 0, np.nan, places)
            else:
                matrix[:, place] = as_numbers(column, rows)
        return matrix


def fit_estimator(training: TrainingData, features: Features) -> Any:
    settings = training.settings
    rounds = iter(range(settings.rounds + 1))

    def report(*_: object, **__: object) -> float:
        training.progress.report(next(rounds) / settings.rounds)
        return 0.0

    kind = HistGradientBoostingClassifier if training.classes else HistGradientBoostingRegressor
    estimator = kind(
        max_iter=settings.rounds,
        learning_rate=settings.learning_rate,
        # Large trees overfit small tables, which would make boosting too easy a rival.
        max_leaf_nodes=settings.leaves or min(max(len(training) // 150, 4), 31),
        min_samples_leaf=min(max(len(training) // 10, 1), 20),
        l2_regularization=1.0,
        categorical_features=np.arange(len(features.columns)) < len(features.levels),
        random_state=training.seed,
        # The scorer of early stopping is the only hook between rounds. It never stops the fit.
        early_stopping=True,
        scoring=report,
        validation_fraction=None,
        n_iter_no_change=settings.rounds + 1,
    )
    weights = None if training.problem.weights is None else training.weights
    threads = thread_count() if len(training) >= _FEWEST_ROWS_FOR_THREADS else 1
    with _OPENMP.limit(limits=threads):
        return estimator.fit(
            features.matrix(training.rows), training.targets, sample_weight=weights
        )


def fit_boosting(training: TrainingData) -> Boosted:
    features = Features(training)
    estimator = fit_estimator(training, features)
    trees, values, gains = [], [], np.zeros(len(features.table.columns))
    # scikit-learn has no public view of these trees; a test holds our copy to its predictions.
    for predictor in (each for one_round in estimator._predictors for each in one_round):
        training.progress.check()
        tree, origins = _copy_tree(predictor, features)
        trees.append(tree)
        values.append(predictor.nodes["value"][origins] * training.std)
        inner = predictor.nodes[predictor.nodes["is_leaf"] == 0]
        np.add.at(gains, features.columns[inner["feature_idx"]], inner["gain"])
    start = estimator._baseline_prediction[0] * training.std + training.centre
    return Boosted(start, tuple(trees), tuple(values), gains)


def _copy_tree(predictor: Any, features: Features) -> tuple[Structure, Ints]:
    source = predictor.nodes
    inner = np.flatnonzero(source["is_leaf"] == 0)
    splits, nodes = source[inner], new_leaves(len(source))
    columns = features.columns[splits["feature_idx"]]
    for branch, side in enumerate(("left", "right")):
        nodes["parent"][splits[side]], nodes["branch"][splits[side]] = inner, branch
    keys, numbers, kinds = [np.empty(0, np.int64)], [np.empty(0)], []
    for column, split in zip(columns.tolist(), splits, strict=True):
        if column in features.levels:
            words = predictor.raw_left_cat_bitsets[split["bitset_idx"]]
            places = np.arange(len(features.levels[column]))
            kinds.append(LEVELS)
            keys.append(features.levels[column])
            numbers.append(1.0 - (words[places // 32] >> places % 32 & 1))
        else:
            kinds.append(ORDER if features.table.columns[column].kind.has_levels else CUTS)
            keys.append(np.zeros(1, np.int64))
            numbers.append(np.array([split["num_threshold"]]))
    ends = np.cumsum([len(each) for each in keys])
    nodes["column"][inner], nodes["kind"][inner], nodes["branches"][inner] = columns, kinds, 2
    nodes["missing"][inner] = 1 - splits["missing_go_to_left"]
    nodes["start"][inner], nodes["stop"][inner] = ends[:-1], ends[1:]
    return Structure.assemble(nodes, np.concatenate(keys).astype(np.int32), np.concatenate(numbers))
