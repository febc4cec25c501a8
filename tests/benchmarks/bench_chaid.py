"""CHAID's speed, and the speed and quality of monotone trees beside scikit-learn's."""

from functools import partial

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from engine.progress import Progress
from engine.trees.core.presets import PRESETS
from engine.trees.core.settings import TreeSettings
from engine.trees.growing.candidates import candidates
from tests.benchmarks.harness import Figure, as_numbers, best_time, synthetic
from tests.tables import all_rows, problem_of, real_frame

# With the way in which the rate of the last class goes.
MONOTONE = (
    ("modeldata", "credit_data", "Status", {"Seniority": 1, "Income": 1, "Amount": -1}),
    ("modeldata", "wa_churn", "churn", {"tenure": -1, "monthly_charges": 1}),
    ("modeldata", "lending_club", "Class", {"int_rate": -1, "annual_inc": 1}),
    ("ISLR", "Default", "default", {"balance": 1}),
    ("AER", "HMDA", "deny", {"pirat": 1, "lvrat": 1, "chist": 1}),
)


def _monotone(directions):
    ways = tuple((name, "up" if way > 0 else "down") for name, way in directions.items())
    return TreeSettings(monotone=ways)


def _peer(names, directions, leaves):
    constraints = [directions.get(name, 0) for name in names]
    return DecisionTreeClassifier(
        criterion="entropy", monotonic_cst=constraints, max_leaf_nodes=leaves, random_state=0
    )


def held_out_aucs():
    """Of our monotone tree, our free one, and scikit-learn's monotone one of our size."""
    for package, name, target, directions in MONOTONE:
        frame = real_frame(package, name).dropna()
        problem, (inputs, labels) = problem_of(frame, target), as_numbers(frame, target)
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        for training, test in folds.split(inputs, labels):
            recipes = _monotone(directions), TreeSettings()
            trees = [each.fit(problem, training.astype(np.int32), Progress()) for each in recipes]
            leaves = max(trees[0].structure.leaf_count, 2)
            peer = _peer(frame.columns.drop(target), directions, leaves)
            scores = [each.scores(problem.table, test) for each in trees]
            scores.append(peer.fit(inputs[training], labels[training]).predict_proba(inputs[test]))
            yield [roc_auc_score(labels[test], each[:, 1]) for each in scores]


def measure():
    problem = problem_of(synthetic(1_000_000), "y")
    grow = partial(PRESETS["chaid"].fit, problem, all_rows(problem), Progress())
    yield Figure("CHAID, 1,000,000 by 20", best_time(grow), "budget", 1.0)
    listing = partial(candidates, grow(), problem, all_rows(problem), 0, Progress())
    yield Figure("CHAID's candidates at that root", best_time(listing), "budget", 0.15)
    frame, directions = synthetic(), {"x0": 1, "x1": 1}
    problem = problem_of(frame, "y")
    grow = partial(_monotone(directions).fit, problem, all_rows(problem), Progress())
    peer = partial(_peer(frame.columns[:-1], directions, 50).fit, *as_numbers(frame))
    name = "default monotone tree, 200,000 by 20"
    yield Figure(name, best_time(grow, 2), "scikit-learn, 50 leaves", best_time(peer, 1))
    ours, free, theirs = np.mean(list(held_out_aucs()), axis=0)
    yield Figure("monotone tree, five tables: AUC", ours, "scikit-learn", theirs, "")
    yield Figure("monotone tree, five tables: AUC", ours, "the default tree", free, "")
