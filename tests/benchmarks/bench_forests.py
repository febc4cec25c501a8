"""100 trees against oneDAL for time and accuracy, and against scikit-learn for memory."""

import time

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree._tree import NODE_DTYPE

from engine.data.core.partition import PartitionSettings, draw_partition
from engine.models.forests.settings import ForestSettings
from engine.progress import Progress
from tests.benchmarks.bench_trees import has_classes, onedal_forest, tables
from tests.benchmarks.harness import Figure, as_numbers
from tests.tables import problem_of

# scikit-learn takes a minute for 100 trees, and its memory is in proportion to their number.
WEIGHED_TREES = 4


def timed(fit, *arguments):
    start = time.perf_counter()
    return fit(*arguments), time.perf_counter() - start


def megabytes(forest):
    return (
        sum(
            array.nbytes
            for each in forest.members
            for array in (
                each.votes,
                each.weights,
                *each.structure.links,
                *(getattr(each.structure, name) for name in ("nodes", "keys", "numbers", "depth")),
            )
        )
        / 1e6
    )


def measure():
    for name, frame in tables():
        problem, (inputs, labels) = problem_of(frame, "y"), as_numbers(frame)
        partition = draw_partition(problem, PartitionSettings())
        training, test = partition.training, partition.test
        ForestSettings(trees=1).fit(problem, training[:1000], Progress())
        ours, our_time = timed(ForestSettings().fit, problem, training, Progress())
        peer = onedal_forest(
            frame, 100, max_features="sqrt", min_samples_leaf=1 if has_classes(frame) else 3
        )
        _, peer_time = timed(peer.fit, inputs[training], labels[training])
        yield Figure(f"{name}, 100 trees", our_time, "oneDAL", peer_time)
        both = ours.predict(problem.table, test).predicted, peer.predict(inputs[test])
        if has_classes(frame):
            unit, errors = "%", [100 * np.mean(each != labels[test]) for each in both]
        else:
            unit, errors = "RMSE", [np.mean((each - labels[test]) ** 2) ** 0.5 for each in both]
        yield Figure(f"{name}, held-out error", errors[0], "oneDAL", errors[1], unit)
        if name not in ("flights", "synthetic"):
            continue
        few = RandomForestClassifier(WEIGHED_TREES, n_jobs=-1).fit(
            inputs[training], labels[training]
        )
        held = sum(
            each.tree_.node_count * NODE_DTYPE.itemsize + each.tree_.value.nbytes
            for each in few.estimators_
        )
        theirs = held * 100 / WEIGHED_TREES / 1e6
        yield Figure(f"{name}, size in memory", megabytes(ours), "scikit-learn", theirs, "MB")
