"""What a sample hides: ids and rows that repeat, and levels that only other rows have."""

import numpy as np
import pandas as pd
import pytest

from engine.data.core.dealing import Dealing
from engine.data.core.memory import memory_budget
from engine.data.core.options import GUESS_ALL
from engine.data.core.partition import Part
from engine.data.core.sampled import sampled_share
from engine.data.core.table import Kind
from engine.data.formulas.parsing import parse
from engine.data.reading.proposals import prepared
from engine.data.reading.sampling import open_table
from engine.errors import UserError
from engine.export.scoring import score_file
from engine.progress import Progress
from engine.project.columns import with_kind
from engine.project.dealing import with_dealing
from engine.project.file import load_project, save_project
from engine.project.preparation import with_formula, with_scope
from engine.project.project import Project
from engine.streaming.counting import count_on_all_rows, count_tree
from engine.streaming.growing import grow_on_all_rows
from tests.sampled_tables import source_partition

ROWS = 60_000


def opened(frame, folder, budget="1500KB"):
    frame.to_parquet(path := folder / "table.parquet")
    with memory_budget(budget):
        table, sampled = open_table(path)
    table, roles = prepared(table, GUESS_ALL, "y", sampled_share(sampled))
    assert sampled is None or sampled_share(sampled) < 0.04
    return Project.start(table, roles, str(path), sampled=sampled)


def visits(each=2):
    """Rows of people whose outcome is their own, and the number of each row's person."""
    random, person = np.random.default_rng(3), np.arange(ROWS) // each
    frame = pd.DataFrame({"x": random.normal(size=ROWS).round(5), "z": random.random(ROWS)})
    return frame.assign(y=random.choice(["a", "b"], ROWS)[person]), person


def is_parted(project, keys):
    return pd.Series(source_partition(project, "50MB").parts).groupby(keys).nunique().max() > 1


@pytest.mark.parametrize(
    ("name", "text", "shuffled"),
    [("customer_id", False, True), ("customer_id", True, True), ("patient", False, False),
     ("policy", True, True), ("policy_no", False, False), ("ref", False, False)],
)  # fmt: skip
def test_an_id_that_seldom_repeats_in_the_sample_keeps_its_rows_together(
    tmp_path, name, text, shuffled
):
    frame, person = visits(2 if text or name == "customer_id" else 3)
    frame[name] = [f"C{each}" for each in person] if text else person + 100
    frame = frame.sample(frac=1, random_state=2) if shuffled else frame
    project = opened(frame, tmp_path)
    assert project.problem.dealing.group == name
    assert not is_parted(project, frame[name].to_numpy())


def test_unique_ids_and_amounts_are_no_groups(tmp_path):
    frame, _ = visits(1)
    random = np.random.default_rng(4)
    frame["order_id"], frame["cents"] = random.permutation(ROWS), random.integers(0, 9000, ROWS)
    frame["balance"] = np.sort(random.integers(0, 30_000, ROWS))
    project = opened(frame, tmp_path, "3MB")
    assert project.problem.dealing.is_random
    assert project.problem.roles.identifiers == {"order_id"}


def test_copied_rows_stay_together(tmp_path):
    frame = visits(1)[0][: ROWS // 2]
    frame = pd.concat([frame, frame])
    assert not is_parted(opened(frame, tmp_path), frame["z"].to_numpy())


def test_groups_that_are_no_levels_of_the_sample_stay_together(tmp_path):
    frame, person = visits(3)
    project = opened(frame.assign(flat=person * 7919 % 100_003), tmp_path)
    project = with_kind(project.with_default_tree(Progress()), "flat", Kind.NOMINAL, Progress())
    assert not is_parted(with_dealing(Dealing(group="flat"), project, Progress()), person)


@pytest.fixture
def rare(tmp_path):
    """A project whose sample has none of the 40 rows in which x is 99 and y is "c"."""
    frame, _ = visits(1)
    beyond = np.setdiff1d(np.arange(ROWS), opened(frame, tmp_path).sampled.rows)[::1000][:40]
    frame.loc[beyond, ["x", "y"]] = 99, "c"
    project = opened(frame, tmp_path).with_default_tree(Progress())
    assert project.table["x"].values.max() < 99
    return project, frame


def with_band(project, **how):
    text = "CASE WHEN x > 50 THEN 'far' WHEN x > 0 THEN 'high' ELSE 'low' END"
    return with_formula(project, "band", parse(text, project.table.specs)[0], Progress(), **how)


def class_sizes(project):
    counts = project.tree.all_counts.counts
    return dict(zip(project.problem.classes, counts[:, 0].sum(axis=0).tolist(), strict=True))


@pytest.mark.parametrize("step", [count_on_all_rows, grow_on_all_rows])
def test_a_computed_target_gains_the_classes_of_all_rows(rare, step, tmp_path):
    before, x = with_band(rare[0], as_target=True), rare[1]["x"]
    with pytest.raises(UserError, match="that the sample lacks"):
        count_tree(before, before.tree, Progress())
    save_project(path := tmp_path / "a.treewright", step(before, Progress()), {}, Progress())
    after = load_project(path, Progress())[0]
    assert class_sizes(after) == {"far": 40, "high": (x > 0).sum() - 40, "low": (x <= 0).sum()}
    assert np.array_equal(after.partition.parts, before.partition.parts)


def test_a_tree_can_split_on_a_computed_level_that_the_sample_lacks(rare):
    tree = grow_on_all_rows(with_band(rare[0], instead=True), Progress()).tree
    assert tree.schema.specs[-1].levels == ("far", "high", "low")
    leaves = tree.all_counts.counts[Part.TRAINING][tree.structure.is_leaf]
    assert leaves[leaves[:, 2] > 0, :2].sum() == 0


def test_a_rule_for_rows_drops_no_class_that_only_the_sample_lacks(rare):
    project, frame = rare
    project = with_scope(project, parse("z > 0.5", project.table.specs)[0], Progress())
    assert project.problem.classes == ("a", "b")
    wanted = frame[frame["z"] > 0.5]["y"].value_counts().to_dict()
    assert class_sizes(count_on_all_rows(project, Progress())) == wanted


def test_a_narrow_rule_for_rows_still_holds_out_a_third(rare):
    project = with_scope(rare[0], parse("z < 0.05", rare[0].table.specs)[0], Progress())
    assert project.partition.unsealed_count < 150
    counts = count_on_all_rows(project, Progress()).tree.all_counts
    assert counts.size(Part.TEST) / counts.size(Part.TRAINING) == pytest.approx(0.5, abs=0.07)


def test_the_range_and_the_gaps_of_a_column_are_those_of_all_rows(rare, tmp_path):
    project, frame = rare
    frame.loc[frame["x"] == 99, "z"] = np.nan
    project = opened(frame.assign(y=frame["x"] > 0), tmp_path).with_default_tree(Progress())
    assert not project.table["z"].has_missing and project.tree.schema.incomplete == {1}
    source, scored = tmp_path / "table.parquet", tmp_path / "scored.csv"
    assert not score_file(project.tree, source, scored, training=project.table).notes


def test_the_sample_is_not_the_low_end_of_a_simulated_column(tmp_path):
    frame = pd.DataFrame({f"x{seed}": np.random.default_rng(seed).random(ROWS) for seed in (0, 1)})
    table = opened(frame.assign(y=np.arange(ROWS) % 2), tmp_path).table
    assert all(abs(table[name].values.mean() - 0.5) < 0.05 for name in frame)
