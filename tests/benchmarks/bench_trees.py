"""One exact tree against the peers, from a table in memory: encoding and sorting included."""

import os
from functools import partial
from unittest import mock

import lightgbm
import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from engine.data.core.problem import Problem
from engine.data.core.roles import Roles
from engine.data.core.table import Column, Table
from engine.threads import thread_count
from tests.benchmarks.harness import Figure, as_numbers, best_time, flights, synthetic
from tests.tables import grown, real_frame, table_of

FULL = {"prune": "none", "min_leaf": 1}


def real_table(package, name, target):
    return real_frame(package, name).rename(columns={"y": "y0", target: "y"}).dropna()


def tables():
    """By name, with the target "y": two classes, more classes, and numbers."""
    yield "flights", flights()
    yield "synthetic", synthetic()
    yield "Fertility", real_table("AER", "Fertility", "morekids")
    yield "diamonds, 5 classes", real_table("ggplot2", "diamonds", "cut")
    inputs, labels = make_classification(
        150_000, 25, n_informative=12, n_classes=7, flip_y=0.05, random_state=0
    )
    yield "synthetic, 7 classes", pd.DataFrame(inputs).add_prefix("x").assign(y=labels.astype(str))
    yield "military, 4 classes", real_table("openintro", "military", "branch")
    yield "diamonds, price", real_table("ggplot2", "diamonds", "price")
    known_before = ["month", "day", "sched_dep_time", "distance", "carrier", "origin", "dest"]
    yield "flights, delay", flights()[known_before].assign(y=flights()["dep_delay"])


def has_classes(frame):
    return not pd.api.types.is_numeric_dtype(frame["y"])


def onedal_forest(frame, trees, **settings):
    from sklearnex.ensemble import RandomForestClassifier, RandomForestRegressor

    kind = RandomForestClassifier if has_classes(frame) else RandomForestRegressor
    return kind(trees, n_jobs=thread_count(), random_state=0, **settings)


def our_time(frame, repeats=3, weight=None, **settings):
    columns = table_of(frame).columns

    def fit():
        # New columns, so that no sort is reused.
        table = Table(tuple(Column(each.spec, each.values) for each in columns))
        grown(Problem(table, Roles("y", weight=weight)), **settings)

    return best_time(fit, repeats)


def time_on_one_thread(frame, **settings):
    with mock.patch.dict(os.environ, TREEWRIGHT_THREADS="1"):
        return our_time(frame, 2, **FULL, **settings)


def scikit_learn_time(frame, depth):
    return best_time(partial(DecisionTreeClassifier(max_depth=depth).fit, *as_numbers(frame)), 1)


def fastest_binning_peer(frame, depth):
    inputs, labels = as_numbers(frame)
    forest = onedal_forest(frame, 1, max_depth=depth, bootstrap=False, max_features=None)
    times = {"oneDAL": best_time(partial(forest.fit, inputs, labels))}
    # LightGBM has no single tree for more classes.
    if depth is not None and (labels.max() == 1 or not has_classes(frame)):
        settings = {"objective": "binary" if labels.max() == 1 else "regression", "verbose": -1}
        settings |= {"max_depth": depth, "num_leaves": 2**depth, "min_data_in_leaf": 1}
        times["LightGBM"] = best_time(
            lambda: lightgbm.train(settings, lightgbm.Dataset(inputs, labels), 1)
        )
    return min(times.items(), key=lambda each: each[1])


def odd_shapes():
    random = np.random.default_rng(0)
    base = synthetic().head(50_000)
    inputs = base.drop(columns="y")
    wide = pd.DataFrame(random.normal(size=(1000, 5000))).add_prefix("x")
    yield "5,000 columns", wide.assign(y=wide["x0"] + wide["x1"] > 0)
    yield "50 classes", base.assign(y=pd.qcut(inputs.sum(axis=1), 50, labels=False).astype(str))
    yield "10,000 levels", base.assign(x0=random.integers(10_000, size=len(base)).astype(str))
    yield "mostly missing", inputs.mask(random.random(inputs.shape) < 0.8).assign(y=base["y"])
    yield "mostly tied", inputs.where(random.random(inputs.shape) < 0.1, 0).assign(y=base["y"])


def against_peers():
    for name, frame in tables():
        for depth in (8, None):
            title = f"{name}, {'fully grown' if depth is None else f'depth {depth}'}"
            ours = our_time(frame, **FULL, max_depth=depth)
            yield Figure(title, ours, *fastest_binning_peer(frame, depth))
            if name in ("flights", "synthetic"):
                exact = scikit_learn_time(frame, depth)
                yield Figure(title, ours, "scikit-learn", exact)
                if depth:
                    yield Figure(
                        f"{name}, default tree", our_time(frame), "scikit-learn, depth 8", exact
                    )


def against_ourselves():
    for name, frame in (("flights", flights()), ("synthetic", synthetic())):
        plain = our_time(frame, **FULL)
        for criterion in ("entropy", "gain-ratio"):
            for depth in (8, None):
                ours, gini = (
                    our_time(frame, 2, **FULL, criterion=each, max_depth=depth)
                    for each in (criterion, "gini")
                )
                yield Figure(f"{name}, depth {depth or 'any'}, {criterion}", ours, "Gini", gini)
        alone = time_on_one_thread(frame)
        yield Figure(f"{name}, fully grown, all threads", plain, "one thread", alone)
    counts = np.random.default_rng(0).integers(1, 8, len(synthetic()))
    counted, expanded = (
        synthetic().assign(n=counts),
        synthetic().loc[synthetic().index.repeat(counts)],
    )
    ours, rows = (
        our_time(counted, 2, "n", **FULL, max_depth=8),
        our_time(expanded, 2, **FULL, max_depth=8),
    )
    yield Figure("synthetic, depth 8, weights of 1 to 7", ours, "its rows repeated", rows)
    small, large = (
        our_time(synthetic(rows), 2, **FULL, max_depth=8) for rows in (200_000, 2_000_000)
    )
    yield Figure("2,000,000 rows, depth 8", large, "13 times 200,000 rows", 13 * small)
    alone = time_on_one_thread(synthetic(2_000_000), max_depth=8)
    yield Figure("2,000,000 rows, depth 8, all threads", large, "one thread", alone)


def every_setting():
    frame = flights()
    peer = ("scikit-learn, depth 8", scikit_learn_time(frame, 8))
    for settings in (
        {"criterion": "error"},
        {"splits": "multiway"},
        *(
            {"intervals": each}
            for each in ("equal-width", "equal-frequency", "supervised", "dynamic")
        ),
        {"oblique": True},
        {"lookahead": True},
        *({"prune": each} for each in ("cost-complexity", "pessimistic", "reduced-error")),
    ):
        ((name, value),) = settings.items()
        ours = our_time(frame, 1, **FULL | settings, max_depth=8)
        yield Figure(f"flights, depth 8, {name} {value}", ours, *peer)
    weighted = frame.assign(w=np.random.default_rng(0).uniform(0.5, 2, len(frame)))
    yield Figure(
        "flights, depth 8, weighted", our_time(weighted, 1, "w", **FULL, max_depth=8), *peer
    )
    numeric = frame.assign(y=frame["dep_delay"]).drop(columns="dep_delay")
    yield Figure(
        "flights, depth 8, numeric target", our_time(numeric, 1, **FULL, max_depth=8), *peer
    )
    for name, shape in odd_shapes():
        ours = our_time(shape, 2, **FULL, max_depth=8)
        yield Figure(f"{name}, depth 8", ours, "scikit-learn", scikit_learn_time(shape, 8))
    chain = pd.DataFrame({"x": np.arange(3000.0), "y": ["a", "b"] * 1500})
    yield Figure(
        "depth 2,999", our_time(chain, 1, **FULL), "scikit-learn", scikit_learn_time(chain, None)
    )


def measure():
    our_time(synthetic().head(1000), 1, prune="pessimistic", intervals="equal-width")
    yield from against_peers()
    yield from against_ourselves()
    yield from every_setting()
