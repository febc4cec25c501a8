import errno
import tempfile
from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd
import pytest

from engine.data.core.dealing import Dealing
from engine.data.core.memory import memory_budget
from engine.data.core.partition import Part, PartitionSettings
from engine.errors import Cancelled, UserError
from engine.progress import Progress
from engine.project.file import load_project, save_project
from engine.project.growing import with_tree_settings
from engine.streaming import grow_coding, grow_levels, growing
from engine.streaming.grow_folds import FoldRule
from engine.streaming.grow_storing import _BlockFile
from engine.streaming.growing import grow_on_all_rows
from engine.streaming.passes import Pass
from engine.trees.core.settings import TreeSettings
from engine.trees.core.splits import Cuts
from engine.trees.editing.edits import set_split
from tests.engine.trees.growing.brute_force import random_frame
from tests.sampled_tables import held_whole, sampled_project, write_sales


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    return write_sales(tmp_path_factory.mktemp("sales") / "sales.parquet")


@pytest.fixture
def by_tables(monkeypatch):
    """No node is gathered, as if every one had very many rows."""
    monkeypatch.setattr(grow_levels, "_ROW_BYTES", 10**15)


def settings_of(**settings):
    return msgspec.convert(settings, TreeSettings)


def grown_on_all(project, budget="200KB", **settings):
    with memory_budget(budget):
        return grow_on_all_rows(project, Progress(), settings_of(**settings))


def assert_as_in_memory(project, budget="200KB", **settings):
    tree = grown_on_all(project, budget, **settings).tree
    whole = with_tree_settings(settings_of(**settings), held_whole(project), Progress())
    expected, ours = whole.tree.structure, tree.structure
    assert list(map(ours.split, range(len(ours)))) == list(
        map(expected.split, range(len(expected)))
    )
    assert ours.nodes[["id", "marks"]].tolist() == expected.nodes[["id", "marks"]].tolist()
    assert np.array_equal(tree.shown_tally.counts, whole.tree.tally.counts)
    assert tree.scores(whole.table) == pytest.approx(whole.tree.scores(whole.table))
    return tree


VARIANTS = [
    {"max_depth": 5},
    {"min_leaf": 25},
    {"min_split": 90, "min_leaf": 3, "max_depth": 7},
    {"splits": "multiway", "intervals": "dynamic", "max_depth": 3, "min_leaf": 4},
    {"min_leaf": 0.02, "min_gain": 0.002},
    {"max_leaves": 9},
]
TARGETS = [(x, count) for x in ("gini", "entropy", "gain-ratio", "error") for count in (2, 5)]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("criterion", "classes"), [*TARGETS, ("variance", 0)])
def test_the_tree_is_the_one_grown_in_memory(criterion, classes, seed, tmp_path, monkeypatch):
    weighted = (seed + classes) % 2
    frame = random_frame(seed, 2500, classes, weighted)
    # A copy makes ties, and most of a rare column's values are not in the sample.
    frame["copy"] = frame["halves"]
    frame["rare"] = np.where(np.arange(len(frame)) % 37, 0, np.arange(len(frame)))
    frame["y"] = "class " + frame["y"] if classes else frame["y"] + 1e6
    frame.to_parquet(path := tmp_path / "rows.parquet", row_group_size=600)
    project = sampled_project(path, "y", weight="w" if weighted else None)
    # Either count tables throughout, or until the nodes are small.
    monkeypatch.setattr(grow_levels, "_ROW_BYTES", 10**15 if seed % 3 else 3000)
    guards = criterion == "gain-ratio" and seed < 3
    settings = {"criterion": criterion, "prune": "none", "guards": guards, **VARIANTS[seed]}
    assert_as_in_memory(project, **settings)


@pytest.mark.parametrize(
    ("target", "roles", "settings"),
    [
        ("bought", {}, {"balance": "weights"}),
        ("bought", {"weight": "weight"}, {"class_weights": [1, 3.5]}),
        ("bought", {}, {"costs": [[0, 1], [4, 0]]}),
        ("bought", {"count": "cases"}, {"min_leaf": 900}),
        ("spent", {"count": "cases", "weight": "weight"}, {"min_leaf": 0.03}),
        ("spent", {}, {"only_columns": ["age"]}),
        ("spent", {}, {"only_columns": ["no such column"]}),
        ("spent", {}, {"max_depth": 0}),
    ],
)
@pytest.mark.parametrize("row_bytes", [200, 10**15])
def test_weights_counts_and_costs(sales, target, roles, settings, row_bytes, monkeypatch):
    monkeypatch.setattr(grow_levels, "_ROW_BYTES", row_bytes)
    project = sampled_project(sales, target, **roles)
    assert_as_in_memory(project, **{"prune": "none", "max_depth": 5, **settings})


def test_a_constant_target_is_not_split_on_rounding_errors(tmp_path, by_tables):
    x = np.random.default_rng(0).integers(0, 40, 9000)
    pd.DataFrame({"x": x, "y": (x // 10) * 0.1 + 1e5 / 3}).to_parquet(
        path := tmp_path / "a.parquet"
    )
    tree = assert_as_in_memory(sampled_project(path, "y"), prune="none")
    assert tree.structure.leaf_count == 4


def test_no_pass_exceeds_its_share_of_the_budget(sales, monkeypatch):
    sizes, run = [], _BlockFile.run

    def measured(self, job, progress):
        result = run(self, job, progress)
        sizes.append((type(job).__name__, sum(each.nbytes for each in result)))
        return result

    monkeypatch.setattr(_BlockFile, "run", measured)
    monkeypatch.setattr(growing, "_LEAST_PASS_BYTES", 0)
    tree = assert_as_in_memory(sampled_project(sales), "1MB", prune="none", min_leaf=2)
    assert tree.structure.leaf_count > 500
    for kind in ("CountTables", "Gathered"):
        own = [size for name, size in sizes if name == kind]
        assert len(own) > 3 and max(own) < 2**20 / 12


@pytest.mark.parametrize("row_bytes", [200, 10**15])
def test_hand_work_is_kept(sales, row_bytes, monkeypatch):
    monkeypatch.setattr(grow_levels, "_ROW_BYTES", row_bytes)
    # Few quantiles, so that the hand's cuts fall inside bins.
    monkeypatch.setattr(grow_coding, "MOST_VALUES", 70)
    project = sampled_project(sales)
    problem, rows, income = project.problem, project.partition.training, 1
    tree = set_split(project.tree.snipped([0]), problem, rows, 0, Cuts(income, (41.03, 60.77), 1))
    last = int(tree.structure.ids[-1])
    project = project.with_model(set_split(tree, problem, rows, last, Cuts(0, (33.5,), 0)))
    settings = {"prune": "none", "max_depth": 4, "only_columns": ["age", "region"]}
    tree = assert_as_in_memory(project, **settings)
    assert tree.structure.split(0) == Cuts(income, (41.03, 60.77), 1)
    assert tree.structure.split(tree.structure.find(last)) == Cuts(0, (33.5,), 0)


@pytest.mark.parametrize("most", [40, 450])
@pytest.mark.parametrize("row_bytes", [200, 10**15])
def test_a_column_with_many_values_is_cut_at_quantiles(sales, most, row_bytes, monkeypatch):
    """With 450, the sample has few enough values, and all the rows have too many."""
    monkeypatch.setattr(grow_levels, "_ROW_BYTES", row_bytes)
    project = sampled_project(sales, "spent")
    settings = {"prune": "none", "max_depth": 6, "min_leaf": 30}
    exact = grown_on_all(project, **settings).tree
    monkeypatch.setattr(grow_coding, "MOST_VALUES", most)
    rough = grown_on_all(project, **settings).tree
    assert "income" in rough.grown_on_all and "quantiles" not in exact.grown_on_all
    # The counts are those of the cuts as they are written, on the values as they are read.
    assert rough.shown_tally.rows.min() >= 30
    errors = [
        (x.shown_tally.totals[:, 2] - x.shown_tally.totals[:, 1] ** 2 / x.shown_tally.weight)
        @ x.structure.is_leaf
        for x in (rough, exact)
    ]
    assert errors[0] == pytest.approx(errors[1], rel=0.05)


def test_round_cuts_are_kept(sales, by_tables):
    steps = [["age", 5], ["income", 10]]
    tree = grown_on_all(sampled_project(sales), prune="none", max_depth=4, round_cuts=steps).tree
    cuts = [x for x in map(tree.structure.split, range(len(tree.structure))) if isinstance(x, Cuts)]
    assert cuts and all(x.cuts[0] % (5, 10)[x.column] == 0 for x in cuts if x.cuts[0] < np.inf)
    assert "found in the sample" in tree.grown_on_all


@pytest.mark.parametrize("prune", ["auto", "cost-complexity", "reduced-error"])
@pytest.mark.parametrize("target", ["bought", "spent"])
def test_pruned_trees_predict_as_well_as_those_from_memory(sales, target, prune):
    project = sampled_project(sales, target)
    tree = grown_on_all(project, prune=prune, min_leaf=10).tree
    whole = held_whole(project)
    peer = with_tree_settings(settings_of(prune=prune, min_leaf=10), whole, Progress()).tree
    test = whole.partition.test
    truth = whole.problem.target.values[test]
    errors = [np.mean((x.scores(whole.table, test)[:, -1] - truth) ** 2) for x in (tree, peer)]
    assert errors[0] == pytest.approx(errors[1], rel=0.08)
    assert 1 / 3 < tree.structure.leaf_count / peer.structure.leaf_count < 3
    assert (tree.shrinkage > 0) == (prune == "auto")


def test_a_least_price_stops_growing_without_changing_the_tree(sales, by_tables, monkeypatch):
    project = sampled_project(sales)
    settings = {"prune": "cost-complexity", "complexity": 0.02, "min_leaf": 60, "max_depth": 5}
    stopped = grown_on_all(project, **settings).tree.structure
    monkeypatch.setattr(grow_levels, "node_losses", lambda scores, *_: np.ones(len(scores)))
    full = grown_on_all(project, **settings).tree.structure
    assert len(stopped) > 3 and np.array_equal(stopped.numbers, full.numbers)


def test_held_out_rows_have_no_say(sales, tmp_path):
    project = sampled_project(sales, "spent")
    frame = pd.read_parquet(sales)
    held = held_whole(project).partition.parts == Part.TEST
    held[project.sampled.rows] = False
    frame.loc[held, "spent"] = frame.loc[held, "spent"].to_numpy()[::-1] * 3
    frame.loc[held, "income"] += 0.013
    frame.to_parquet(other := tmp_path / "other.parquet", row_group_size=700)
    first, second = (grown_on_all(x).tree for x in (project, sampled_project(other, "spent")))
    assert np.array_equal(first.structure.numbers, second.structure.numbers)
    assert first.node_scores == pytest.approx(second.node_scores)


def test_noise_that_is_alike_within_groups_gives_no_pattern(tmp_path):
    random = np.random.default_rng(0)
    shops = random.integers(0, 60, 9000)
    frame = pd.DataFrame({"shop": [f"s{x}" for x in shops], "x": random.normal(size=60)[shops]})
    frame["y"] = random.normal(size=60)[shops] + random.normal(0, 0.3, len(shops))
    frame.to_parquet(path := tmp_path / "shops.parquet")
    grouped, singly = (sampled_project(path, "y", x) for x in (Dealing(group="shop"), Dealing()))
    assert grown_on_all(grouped).tree.found_no_pattern
    assert grown_on_all(singly).tree.structure.leaf_count > 10


def folds_beside(project, name):
    """Each training row's fold, and its value in this column."""
    source = Pass.of(project, ())
    rule = FoldRule.of(project.problem, project.partition.training, 10, 0, source.rule)
    batches = [batch for each in source.fragments for batch in source.batches(each)]
    folds = np.hstack([rule.folds(each, each.training) for each in batches])
    return folds, np.hstack([x.problem.table[name].values[x.training] for x in batches])


def test_folds_in_time_follow_each_other(sales):
    project = sampled_project(sales, dealing=Dealing(by="day"))
    folds, times = folds_beside(project, "day")
    in_order = folds[np.argsort(np.nan_to_num(times, nan=-1))]
    assert (np.diff(in_order) >= 0).all() and (in_order[0], in_order[-1]) == (-1, 9)
    assert grown_on_all(project).tree.structure.leaf_count > 3


@pytest.mark.parametrize(("group", "count"), [("shop", 10), ("batch", 3)])
def test_groups_stay_in_one_fold_and_leave_none_empty(sales, group, count):
    project = sampled_project(sales, "bought", Dealing(group=group), PartitionSettings(0.0))
    folds, groups = folds_beside(project, group)
    assert set(folds) == set(range(count))
    assert pd.Series(folds).groupby(groups).nunique().drop(-1, errors="ignore").max() == 1


def test_the_tree_and_its_note_are_saved(sales, tmp_path):
    project = grown_on_all(sampled_project(sales))
    save_project(tmp_path / "p.treewright", project, {}, Progress())
    opened = load_project(tmp_path / "p.treewright", Progress())[0]
    size = project.tree.shown_tally.rows[0]
    assert f"The tree was grown on all {size:,} training rows." in opened.notes()
    assert np.array_equal(opened.tree.node_scores, project.tree.node_scores)
    assert not any("grown on all" in note for note in replace(opened.tree, edited=True).notes())


@pytest.mark.parametrize(
    "settings",
    [
        {"criterion": "chi-square"},
        {"monotone": [["age", "up"]]},
        {"oblique": True},
        {"lookahead": True},
        {"prune": "pessimistic"},
        {"balance": "bootstrap"},
    ],
)
def test_settings_that_need_rows_in_memory_are_refused(sales, settings):
    with pytest.raises(UserError, match="uses only the sample"):
        grown_on_all(sampled_project(sales), **settings)


def test_a_full_disk_is_named(sales, monkeypatch):
    project = sampled_project(sales)

    def full(**options):
        def write(_):
            raise OSError(errno.ENOSPC, "No space left on device")

        file = tempfile.SpooledTemporaryFile()  # noqa: SIM115 - closed by the caller
        file.write = write
        return file

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    with pytest.raises(UserError, match=r"No space left on device.*TMPDIR"):
        grown_on_all(project)


def test_cancelling_leaves_no_file(sales, tmp_path, monkeypatch, by_tables):
    class Impatient(Progress):
        def report(self, fraction, text=""):
            if "level 2" in text:
                self.cancel()
            super().report(fraction, text)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(Cancelled):
        grow_on_all_rows(sampled_project(sales), Impatient())
    assert not list(tmp_path.iterdir())


def test_what_the_budget_cannot_hold_is_refused(sales, monkeypatch):
    project = sampled_project(sales)
    monkeypatch.setattr(growing, "_LEAST_PASS_BYTES", 0)
    monkeypatch.setattr(grow_levels, "_SMALL_TREE_BYTES", 0)
    with pytest.raises(UserError, match="One node's count tables"):
        grown_on_all(project, "20KB")
    with pytest.raises(UserError, match="Limit its depth"):
        grown_on_all(project, "200KB", prune="none")
