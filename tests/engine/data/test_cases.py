"""Drawing the cases of a table of counts, and dealing them into parts and folds."""

import numpy as np
import pytest
from scipy.stats import chisquare, hypergeom

from engine.data.core.cases import case_quantiles, drawn_cases
from engine.data.core.dealing import Dealing
from engine.data.core.folding import deal
from engine.data.core.partition import Part, PartitionSettings
from engine.data.core.roles import Roles
from engine.data.reading.proposals import propose_roles, role_notes
from engine.errors import UserError
from engine.project.project import Project
from tests.counted_tables import admissions, expanded, mixed
from tests.tables import all_rows, problem_of, real_frame, table_of


@pytest.mark.parametrize("others", [30, 9000])
def test_a_draw_is_hypergeometric(others):
    random, counts, size = np.random.default_rng(0), np.array([4, 0, others]), others // 2
    draws = np.array([drawn_cases(counts, size, random) for _ in range(2000)])
    assert (draws.sum(axis=1) == size).all()
    assert ((draws >= 0) & (draws <= counts)).all()
    expected = 2000 * hypergeom.pmf(range(5), others + 4, 4, size)
    assert chisquare(np.bincount(draws[:, 0]), expected).pvalue > 0.001


def test_quantiles_are_those_of_the_cases():
    frame, shares = mixed("number"), [0, 0.1, 0.5, 0.77, 1]
    found = case_quantiles(frame["y"].to_numpy(), frame["n"].to_numpy(), shares)
    np.testing.assert_allclose(found, np.quantile(expanded(frame)["y"], shares))


@pytest.mark.parametrize("target", ["three", "number"])
def test_each_case_is_tested_once_in_folds_of_the_expanded_sizes(target):
    counted = problem_of(mixed(target), "y", count="n")
    whole = problem_of(expanded(mixed(target)), "y")
    ours, theirs = (deal(each, all_rows(each), 7, 1) for each in (counted, whole))
    tested = 0
    for fold in range(7):
        training, test = ours.split(counted, all_rows(counted), fold)
        np.testing.assert_array_equal(training.problem.counts + test.problem.counts, counted.counts)
        for side in (training, test):
            np.testing.assert_array_equal(side.rows, np.flatnonzero(side.problem.counts))
        tested += test.problem.counts
        rows = theirs.split(whole, all_rows(whole), fold)[1].rows
        assert test.problem.cases(test.rows) == len(rows)
        if counted.has_classes:
            classes = np.bincount(counted.target.values, test.problem.counts)
            np.testing.assert_array_equal(classes, np.bincount(whole.target.values[rows]))
    np.testing.assert_array_equal(tested, counted.counts)


@pytest.mark.parametrize("target", ["three", "number"])
def test_the_parts_share_out_every_rows_cases(target):
    frame, settings = mixed(target), PartitionSettings(sealed=0.2)
    project = Project.start(table_of(frame), Roles("y", count="n"), partition=settings)
    whole = Project.start(
        table_of(expanded(frame)), Roles("y"), partition=settings, dealing=Dealing()
    )
    partition, problem = project.partition, project.problem
    assert partition.sizes == whole.partition.sizes
    assert project.table.row_count == len(frame) < problem.table.row_count
    np.testing.assert_array_equal(np.bincount(partition.origins, problem.counts), frame["n"])
    np.testing.assert_array_equal(problem.table["x"].values, frame["x"][partition.origins])
    np.testing.assert_array_equal(partition.hidden, partition.parts == Part.SEALED)


def test_a_group_keeps_its_cases_together():
    project = Project.start(
        table_of(admissions()), Roles("Admit", count="n"), dealing=Dealing("Dept")
    )
    departments = project.problem.table["Dept"].values
    trained, held = (set(departments[project.partition.rows(part)]) for part in list(Part)[:2])
    assert held
    assert not trained & held
    assert sum(project.partition.sizes.values()) == 4526


@pytest.mark.parametrize(("value", "said"), [(1.5, "whole"), (-1, "whole"), (1e13, "limit")])
def test_other_numbers_are_no_counts(value, said):
    frame = admissions().astype({"n": float})
    frame.loc[3, "n"] = value
    with pytest.raises(UserError, match=said):
        Project.start(table_of(frame), Roles("Admit", count="n"))


@pytest.mark.parametrize(
    ("package", "name", "count"),
    [
        ("datasets", "UCBAdmissions", "Freq"),
        ("datasets", "Titanic", "Freq"),
        ("datasets", "HairEyeColor", "Freq"),
        ("vcd", "Suicide", "Freq"),
        ("vcdExtra", "Alligator", "count"),
        # Outcomes, trials of an experiment, a series in time, and a score.
        ("datasets", "InsectSprays", None),
        ("boot", "fir", None),
        ("MASS", "eagles", None),
        ("aod", "orob2", None),
        ("COUNT", "titanicgrp", None),
        ("dslabs", "us_contagious_diseases", None),
        ("heplots", "Rohwer", None),
    ],
)
def test_the_role_is_proposed_for_frequency_tables_only(package, name, count):
    roles = propose_roles(table_of(real_frame(package, name)))
    assert roles.count == count
    assert roles.target != count


def test_a_count_that_is_asked_for_as_the_target_stays_the_target():
    assert propose_roles(table_of(admissions()), "n").count is None


def test_notes_name_the_cases_and_a_count_used_as_a_weight():
    table = table_of(admissions())
    assert "4,526 cases" in role_notes(table, Roles("Admit", count="n"))[0]
    assert "--count" in role_notes(table, Roles("Admit", weight="n"), name_flags=True)[0]
