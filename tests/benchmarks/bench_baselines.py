"""The scalable SVM against the exact one, and boosting against scikit-learn's own calls."""

import time

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from engine.models.baselines.settings import BaselineSettings
from engine.progress import Progress
from tests.benchmarks.harness import LARGE, Figure, as_numbers, synthetic
from tests.tables import problem_of

SVM_ROWS = 40_000 if LARGE else 20_000


def timed(work, *arguments):
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def measure():
    frame = synthetic()
    problem, (inputs, labels) = problem_of(frame, "y"), as_numbers(frame)
    test = np.arange(len(frame) - 10_000, len(frame), dtype=np.int32)
    for method, count, peer_name, peer in (
        (
            "svm",
            SVM_ROWS,
            "scikit-learn SVC",
            make_pipeline(StandardScaler(), SVC()),
        ),
        ("boosting", 190_000, "scikit-learn", HistGradientBoostingClassifier(early_stopping=False)),
    ):
        rows, recipe = np.arange(count, dtype=np.int32), BaselineSettings(method=method)
        model, ours = timed(recipe.fit, problem, rows, Progress())
        name = f"{method} on {count:,} rows"
        yield Figure(
            f"{name}, fit", ours, peer_name, timed(peer.fit, inputs[rows], labels[rows])[1]
        )
        answer, ours = timed(model.predict, problem.table, test)
        predicted, theirs = timed(peer.predict, inputs[test])
        yield Figure(f"{name}, scoring 10,000", ours, peer_name, theirs)
        errors = [100 * np.mean(each != labels[test]) for each in (answer.predicted, predicted)]
        yield Figure(f"{name}, held-out error", errors[0], peer_name, errors[1], "%")
