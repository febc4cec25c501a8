"""Cross-validation and metrics beside scikit-learn's."""

import multiprocessing

import numpy as np
from sklearn import metrics, model_selection
from sklearn.tree import DecisionTreeClassifier

from engine.evaluation.folds import FoldPlan, deal_folds
from engine.evaluation.metrics import summarise
from engine.evaluation.outcomes import Outcomes
from engine.evaluation.validation import cross_validate
from engine.progress import Progress
from engine.trees.core.settings import Prune
from tests.benchmarks.harness import Figure, as_numbers, best_time, flights
from tests.tables import project_of


def folds_of_a_tree():
    project = project_of(flights(), "y", holdout=0, prune=Prune.NONE, min_leaf=1, max_depth=8)
    inputs, labels = as_numbers(flights())

    def ours():
        folds = deal_folds(project.problem, project.partition, FoldPlan())
        cross_validate(project.model, project.problem, folds, Progress())

    def theirs():
        folds = model_selection.StratifiedKFold(10, shuffle=True, random_state=0)
        tree = DecisionTreeClassifier(max_depth=8)
        model_selection.cross_validate(tree, inputs, labels, cv=folds, n_jobs=2)

    name = "10 folds of a depth-8 tree, flights"
    figure = Figure(name, best_time(ours), "scikit-learn, two jobs", best_time(theirs, 1))
    # Its idle workers would keep this process alive for five minutes.
    for worker in multiprocessing.active_children():
        worker.terminate()
    return figure


def figures_of_a_million_rows():
    random = np.random.default_rng(0)
    chance = random.random(1_000_000)
    actual = (random.random(len(chance)) < chance).astype(np.int32)
    scores, predicted = np.c_[1 - chance, chance], (chance > 0.5).astype(np.int32)

    def ours():
        summarise(Outcomes(("a", "b"), np.arange(len(actual)), actual, predicted, scores))

    def theirs():
        metrics.confusion_matrix(actual, predicted)
        metrics.precision_recall_fscore_support(actual, predicted)
        metrics.roc_auc_score(actual, chance)
        metrics.log_loss(actual, scores)

    name = "Matrix, AUC and log loss, a million distinct scores"
    return Figure(name, best_time(ours), "scikit-learn", best_time(theirs))


def measure():
    yield folds_of_a_tree()
    yield figures_of_a_million_rows()
