"""100 trees against oneDAL for time and accuracy, and against scikit-learn for memory."""

import time

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree._tree import NODE_DTYPE

from engine.data.core.partition import PartitionSettings, draw_partition
from engine.models.forests.settings import ForestSettings
from engine.progress import Progress
from engine.threads import thread_count
from tests.benchmarks.harness import Figure, as_numbers, flights, synthetic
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
    from sklearnex.ensemble import RandomForestClassifier as OneDal

    for name, frame in (("flights", flights()), ("synthetic", synthetic())):
        problem, (inputs, labels) = problem_of(frame, "y"), as_numbers(frame)
        partition = draw_partition(problem, PartitionSettings())
        training, test = partition.training, partition.test
        ForestSettings(trees=1).fit(problem, training[:1000], Progress())
        ours, our_time = timed(ForestSettings().fit, problem, training, Progress())
        peer = OneDal(100, n_jobs=thread_count(), random_state=0)
        _, peer_time = timed(peer.fit, inputs[training], labels[training])
        yield Figure(f"{name}, 100 trees", our_time, "oneDAL", peer_time)
        ours_wrong, peer_wrong = (
            100 * np.mean(predicted != labels[test])
            for predicted in (
                ours.predict(problem.table, test).predicted,
                peer.predict(inputs[test]),
            )
        )
        yield Figure(f"{name}, held-out error", ours_wrong, "oneDAL", peer_wrong, "%")
        few = RandomForestClassifier(WEIGHED_TREES, n_jobs=-1).fit(
            inputs[training], labels[training]
        )
        held = sum(
            each.tree_.node_count * NODE_DTYPE.itemsize + each.tree_.value.nbytes
            for each in few.estimators_
        )
        theirs = held * 100 / WEIGHED_TREES / 1e6
        yield Figure(f"{name}, size in memory", megabytes(ours), "scikit-learn", theirs, "MB")
