"""How good the default tree and forest are on real tables, by stratified 5-fold validation."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from engine.models.forests.settings import ForestSettings
from engine.progress import Progress
from engine.trees.core.settings import TreeSettings
from tests.benchmarks.harness import Figure, as_numbers
from tests.tables import problem_of, real_frame

EIGHT_TABLES = (
    ("modeldata", "credit_data", "Status"),
    ("modeldata", "mlc_churn", "churn"),
    ("modeldata", "attrition", "Attrition"),
    ("modeldata", "hpc_data", "class"),
    ("palmerpenguins", "penguins", "species"),
    ("ISLR", "OJ", "Purchase"),
    ("MASS", "biopsy", "class"),
    ("carData", "TitanicSurvival", "survived"),
)
RARE_OUTCOMES = (
    ("modeldata", "lending_club", "Class"),
    ("ISLR", "Caravan", "Purchase"),
    ("ISLR", "Default", "default"),
)
# None of these had any part in choosing the default tree's constants.
KEPT_ASIDE = (
    ("AER", "HMDA", "deny"),
    ("AER", "SwissLabor", "participation"),
    ("ISLR", "College", "Private"),
    ("DAAG", "spam7", "yesno"),
    ("modeldata", "wa_churn", "churn"),
    ("modeldata", "stackoverflow", "Remote"),
    ("carData", "Chile", "vote"),
    ("carData", "Arrests", "released"),
)
TABLES = {"eight tables": EIGHT_TABLES, "rare outcomes": RARE_OUTCOMES, "kept aside": KEPT_ASIDE}


def judged(labels, probabilities, size):
    auc = np.mean([roc_auc_score(labels == at, each) for at, each in enumerate(probabilities.T)])
    return auc, np.mean(probabilities.argmax(axis=1) == labels), size


def validated(recipe, peer, repeats, tables=EIGHT_TABLES):
    """Mean (AUC, accuracy, leaves) of ours and of the peer, on the same folds."""
    results = []
    for package, name, target in tables:
        frame = real_frame(package, name).drop(columns="ID", errors="ignore").dropna(subset=target)
        problem, (inputs, labels) = problem_of(frame, target), as_numbers(frame, target)
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0)
        for training, test in folds.split(inputs, labels):
            model = recipe.fit(problem, training.astype(np.int32), Progress())
            peer.fit(inputs[training], labels[training])
            leaves = peer.get_n_leaves() if hasattr(peer, "get_n_leaves") else 0
            ours = model.scores(problem.table, test), model.facts().get("leaves", 0)
            theirs = peer.predict_proba(inputs[test]), leaves
            results.append([judged(labels[test], *each) for each in (ours, theirs)])
    return np.mean(results, axis=0)


def measure():
    for title, tables in TABLES.items():
        ours, theirs = validated(TreeSettings(), DecisionTreeClassifier(random_state=0), 3, tables)
        for at, name in enumerate(("AUC", "accuracy", "leaves")):
            yield Figure(f"default tree, {title}: {name}", ours[at], "scikit-learn", theirs[at], "")
    peer = RandomForestClassifier(random_state=0, n_jobs=-1)
    ours, theirs = validated(ForestSettings(), peer, repeats=1)
    for at, name in enumerate(("AUC", "accuracy")):
        yield Figure(
            f"default forest, eight tables: {name}", ours[at], "scikit-learn", theirs[at], ""
        )
