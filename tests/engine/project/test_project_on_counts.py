"""A project on a table of counts: its figures, its steps, its Data tab and its file."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from engine.data.core.dealing import Dealing
from engine.data.core.partition import Part, PartitionSettings
from engine.data.core.roles import Role, Roles
from engine.data.core.summaries import summarise
from engine.evaluation.choice import Choice, On
from engine.evaluation.comparison import Comparison, line_up
from engine.evaluation.evaluation import evaluate
from engine.evaluation.folds import FoldPlan
from engine.progress import Progress
from engine.project import columns
from engine.project.data_view import Added, Query, make_data_view
from engine.project.file import load_project, save_project
from engine.project.project import Project
from engine.project.sealing import sealed
from tests.counted_tables import admissions, expanded, mixed
from tests.tables import grown, table_of


@pytest.fixture
def project():
    started = Project.start(table_of(admissions()), Roles("Admit", count="n"))
    return started.with_default_tree(Progress())


def cases_in(project, part):
    partition = project.partition
    cases = partition.counts * (partition.parts == part)
    return np.bincount(partition.origins, cases).tolist()


@pytest.mark.parametrize("target", ["three", "number"])
@pytest.mark.parametrize("weight", [None, "w"])
def test_figures_and_intervals_are_those_of_the_expanded_table(target, weight):
    def summary(frame, count):
        roles, whole = Roles("y", weight, count=count), PartitionSettings(0.0)
        project = Project.start(table_of(frame), roles, partition=whole, dealing=Dealing())
        project = project.with_model(grown(project.problem, prune="none", max_depth=2))
        return evaluate(project, Choice(On.TRAINING), Progress()).summary

    ours, theirs = summary(mixed(target), "n"), summary(expanded(mixed(target)), None)
    assert ours.rows == theirs.rows
    assert ours.figures(1) == pytest.approx(theirs.figures(1))
    for key in theirs.figures(1):
        assert list(ours.interval(key, 1) or ()) == pytest.approx(
            list(theirs.interval(key, 1) or ())
        )


def test_validation_deals_cases(project):
    held_out, folds = (evaluate(project, Choice(on), Progress()) for on in (On.TEST, On.FOLDS))
    assert held_out.description == "1,509 held-out cases"
    assert held_out.summary.overall["accuracy"] == pytest.approx(0.706, abs=0.025)
    assert folds.description.endswith("of 4,526 cases")
    assert folds.summary.overall["accuracy"] == pytest.approx(0.706, abs=0.001)
    assert not (*folds.cautions, *folds.notes)
    assert [folds.validation.fold_outcomes(at).row_count for at in (0, 9)] == [453, 452]


def test_compare_deals_cases(project):
    comparison = Comparison.deal(project, FoldPlan(folds=3))
    for each in line_up(project)[0]:
        summary = comparison.run(each, Progress()).validation.summary
        expected = 2771 / 4526 if each.recipe.method == "majority" else 0.706
        assert (summary.rows, summary.overall["accuracy"]) == (
            4526,
            pytest.approx(expected, abs=0.003),
        )


def test_sealed_cases_stay_sealed_and_the_file_keeps_every_part(project, tmp_path):
    before = sealed(project, 0.2, Progress())
    after = before.with_data(Progress(), partition=PartitionSettings(0.5, 0.2, seed=9))
    after = columns.with_target(after, "Gender", Progress())
    assert cases_in(after, Part.SEALED) == cases_in(before, Part.SEALED)
    assert cases_in(after, Part.TEST) != cases_in(before, Part.TEST)
    save_project(tmp_path / "p.treewright", after, {}, Progress())
    opened = load_project(tmp_path / "p.treewright", Progress())[0]
    assert opened.table.row_count == 24
    assert [cases_in(opened, part) for part in Part] == [cases_in(after, part) for part in Part]
    np.testing.assert_array_equal(opened.tree.tally.counts, after.tree.tally.counts)


def test_excluding_a_row_takes_all_of_its_cases_and_moves_no_others(project):
    fewer = columns.with_rows_excluded(project, np.array([0]), True, Progress())
    assert fewer.partition.sizes[Part.EXCLUDED] == 512
    assert cases_in(fewer, Part.TEST) == [0, *cases_in(project, Part.TEST)[1:]]
    assert "1 row (512 cases) left out of modelling by choice." in fewer.notes()


def test_the_role_can_be_taken_away_and_given_back(project):
    plain = columns.with_role(project, ["n"], Role.IGNORED, Progress())
    assert plain.tree.tally.rows[0] == plain.problem.table.row_count == 24
    again = columns.with_role(plain, ["n"], Role.COUNT, Progress())
    assert cases_in(again, Part.TEST) == cases_in(project, Part.TEST)


def test_the_data_tab_has_the_files_own_rows(project):
    view = make_data_view(project, project.model, Progress())
    assert view.table["n"].values.tolist() == admissions()["n"].tolist()
    part = view.column(Added.PART)
    assert part.levels[part.values[0]] == "divided"
    held = view.rows(Query(Part.TEST), None, Progress())
    assert held.tolist() == np.flatnonzero(cases_in(project, Part.TEST)).tolist()
    assert view.rows(Query(), project.partition.test, Progress()).tolist() == held.tolist()
    assert sum(view.part_sizes(np.array([0, 1])).values()) == 512 + 313


@pytest.mark.parametrize("name", ["z", "group"])
def test_a_column_is_summarised_by_case(name):
    frame = mixed("two")
    table, whole = table_of(frame), table_of(expanded(frame))
    ours = summarise(table[name], table["y"], frame["n"].to_numpy())
    theirs = summarise(whole[name], whole["y"])
    assert (ours.missing, ours.figures) == (theirs.missing, theirs.figures)
    assert ours.class_means == theirs.class_means
    np.testing.assert_array_equal(ours.counts, theirs.counts)


def test_commands_count_cases_and_score_the_files_rows(cli, tmp_path):
    data, saved, scored = (tmp_path / name for name in ("a.csv", "a.treewright", "scored.csv"))
    admissions().rename(columns={"n": "applicants"}).to_csv(data, index=False)
    fitted = cli("fit", data, "--target", "Admit", "--count", "applicants", "-o", saved)
    assert "3,017 training cases" in fitted.out
    assert cli("evaluate", saved, "--json").json["rows"] == 1509
    assert cli("evaluate", saved, "--data", data, "--json").json["rows"] == 4526
    assert cli("predict", saved, data, "-o", scored).status == 0
    assert len(pd.read_csv(scored)) == 24
    admissions(3).rename(columns={"n": "applicants"}).to_csv(
        later := tmp_path / "b.csv", index=False
    )
    assert cli("refresh", saved, later, "-o", fresh := tmp_path / "b.treewright").status == 0
    assert cli("evaluate", fresh, "--json").json["rows"] == 4526


@pytest.mark.parametrize(("weights", "role"), [([3, 1, 20], "count"), ([0.5, 1, 2], "weight")])
def test_the_weight_variable_of_spss_counts_cases_if_it_is_whole(cli, tmp_path, weights, role):
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(pd.DataFrame({"x": [1, 2, 3], "ill": [0, 1, 0], "w": weights}), path)
    # The header's fourth integer is the weight variable's place, from 1.
    content = bytearray(path.read_bytes())
    content[76:80] = (3).to_bytes(4, "little")
    path.write_bytes(content)
    found = {each["name"]: each["role"] for each in cli("inspect", path, "--json").json["columns"]}
    assert found["w"] == role
    assert "target" in found.values()


@pytest.mark.parametrize("target", ["two", "three", "number"])
@pytest.mark.parametrize("holdout", ["0", "0.3"])
def test_the_default_tree_is_that_of_the_expanded_table(cli, tmp_path, target, holdout):
    frame, found = mixed(target).drop(columns="w"), []
    for table, flags in ((frame, ("--count", "n")), (expanded(frame), ())):
        data, path = tmp_path / "t.csv", tmp_path / "p.treewright"
        table.to_csv(data, index=False)
        flags += ("--random-rows", "--holdout", holdout, "--json")
        leaves = cli("fit", data, "--target", "y", "-o", path, *flags).json["leaves"]
        figures = cli("evaluate", path, "--json").json
        found.append((leaves, figures["rows"], figures.get("auc") or figures["rmse"]))
    assert found[0] == pytest.approx(found[1])
