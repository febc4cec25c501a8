import pickle

import numpy as np
import pytest
from scipy import stats

from engine.data.core.dealing import Dealing
from engine.data.core.partition import Part, PartitionSettings
from engine.data.reading.read import read_table
from engine.progress import Progress
from engine.project.columns import with_rows_excluded
from engine.streaming.holdout import _binomial
from engine.streaming.passes import Pass
from tests.sampled_tables import sampled_project, source_partition, write_sales

SEALING = PartitionSettings(holdout=0.3, sealed=0.1)
DEALINGS = [
    Dealing(),
    Dealing(group="shop"),
    Dealing(copies=("age", "region")),
    Dealing(by="day"),
    Dealing(by="day", start="200"),
    Dealing(by="batch", start="new"),
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_sales(tmp_path_factory.mktemp("sales") / "sales.parquet")


@pytest.mark.parametrize("dealing", DEALINGS)
def test_the_sample_keeps_its_parts_and_the_shares_hold_in_batches_of_any_size(path, dealing):
    project = sampled_project(path, dealing=dealing, partition=SEALING)
    parts = source_partition(project).parts
    assert np.array_equal(parts[project.sampled.rows], project.partition.parts)
    assert np.array_equal(parts, source_partition(project, "1GB").parts)
    assert np.array_equal(parts == Part.UNUSABLE, read_table(path)["bought"].missing())
    for part in (Part.TRAINING, Part.TEST, Part.SEALED):
        in_sample = np.mean(project.partition.parts == part)
        assert np.mean(parts == part) == pytest.approx(in_sample, abs=0.05)


def test_a_group_lies_in_one_part(path):
    project = sampled_project(path, dealing=Dealing(group="shop"), partition=SEALING)
    parts, shops = source_partition(project).parts, read_table(path)["shop"].values
    known = (parts <= Part.SEALED) & (shops >= 0)
    assert len(set(zip(shops[known], parts[known], strict=True))) == len(set(shops[known]))
    assert set(parts[shops < 0]) >= {Part.TRAINING, Part.TEST}


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_groups_that_the_sample_lacks_stay_together_too(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("engine.data.reading.surveying.MOST_LEVELS_TIDIED", 100)
    path = write_sales(tmp_path / f"sales{suffix}")
    project = sampled_project(path, dealing=Dealing(group="shop"))
    parts, shops = source_partition(project).parts, read_table(path)["shop"].values
    assert "shop" in project.sampled.partial_levels and len(project.table["shop"].levels) < 600
    known = (parts <= Part.SEALED) & (shops >= 0)
    assert len(set(zip(shops[known], parts[known], strict=True))) == len(set(shops[known]))
    assert np.mean(parts[shops < 0] == Part.TEST) == pytest.approx(1 / 3, abs=0.12)


def test_the_parts_follow_each_other_in_time(path):
    project = sampled_project(path, dealing=Dealing(by="day"), partition=SEALING)
    parts, days = source_partition(project).parts, read_table(path)["day"].values
    training, test, sealed = (days[parts == part] for part in range(3))
    assert np.nanmax(training) < test.min() and test.max() < sealed.min()


def test_another_seed_holds_out_other_rows(path):
    first, second = (
        source_partition(sampled_project(path, partition=PartitionSettings(seed=seed))).parts
        for seed in (1, 2)
    )
    assert np.mean((first == Part.TEST) & (second == Part.TEST)) == pytest.approx(1 / 9, abs=0.02)


def test_excluded_rows_stay_out(path):
    project = with_rows_excluded(sampled_project(path), np.arange(10), True, Progress())
    excluded = np.flatnonzero(source_partition(project).parts == Part.EXCLUDED)
    assert np.array_equal(excluded, project.sampled.rows[:10])


def test_a_row_of_counts_has_its_cases_dealt(path):
    project = sampled_project(path, partition=SEALING, count="cases")
    drawn, cases = source_partition(project), read_table(path)["cases"].values
    assert np.array_equal(drawn.dealt[:, project.sampled.rows], project.partition.own.dealt)
    held, sealed = drawn.dealt[:, (cases == 400) & (drawn.parts <= Part.SEALED)]
    assert (held.mean(), sealed.mean()) == pytest.approx((120, 40), rel=0.02)
    assert held.var() == pytest.approx(400 * 0.3 * 0.7, rel=0.2)


@pytest.mark.parametrize("share", [0, 0.01, 1 / 3, 0.5])
def test_cases_are_drawn_at_the_binomial_quantile(share):
    random = np.random.default_rng(1)
    counts, draws = random.integers(0, 90, 2000), random.random(2000)
    assert np.array_equal(_binomial(counts, share, draws), stats.binom.ppf(draws, counts, share))


def test_a_pass_can_be_sent_to_another_process(path):
    source = Pass.of(sampled_project(path, dealing=Dealing(group="shop")), [0])
    here, there = (
        next(each.batches(each.fragments[-1]))
        for each in (source, pickle.loads(pickle.dumps(source)))
    )
    assert np.array_equal(here.test, there.test)
