"""Preparation steps in a project: what they change, what they leave alone, and their replay."""

import html
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from engine.data.core.partition import Part
from engine.data.core.roles import Role, Roles
from engine.data.core.table import Kind
from engine.data.formulas.parsing import parse
from engine.data.formulas.recoding import Banding, Grouping, band_names
from engine.data.reading.read import read_table
from engine.errors import UserError
from engine.export.scoring import score_file
from engine.export.what_if import answer, form_columns, typical_record
from engine.models.families import model_kinds
from engine.progress import Progress
from engine.project import columns, labelling, preparation
from engine.project.data_view import visible_table
from engine.project.file import load_project, save_project
from engine.project.models import with_fitted
from engine.project.preparation import StepKind, steps_of
from engine.project.project import Project
from engine.project.sealing import sealed
from engine.trees.core.structure import Mark
from engine.trees.core.wording import branch_text

GO = Progress()
BAD = "bad=IF(days_late > 90, 'yes', 'no')"


def loans(seed, count=900):
    random = np.random.default_rng(seed)
    debt, income = random.integers(0, 90, count), random.integers(0, 100, count)
    owner = random.integers(0, 2, count)
    risk = 0.05 + 0.6 * (debt > 0.6 * income) + 0.3 * (owner == 0)
    late = np.where(random.random(count) < risk, random.integers(91, 200, count), 0)
    status = np.where(late > 150, "CO", np.where(late > 0, "D", "P"))
    return pd.DataFrame(
        {
            "age": random.integers(18, 70, count),
            "debt": debt,
            "income": income,
            "owner": owner,
            "region": random.choice(["north", "south", "west"], count),
            "days_late": late,
            "status": np.where(random.random(count) < 0.1, "open", status),
        }
    )


@pytest.fixture
def file(tmp_path):
    loans(1).to_csv(tmp_path / "loans.csv", index=False)
    return tmp_path / "loans.csv"


@pytest.fixture
def project(file):
    roles = Roles("status", ignored=frozenset(["days_late"]))
    return Project.start(read_table(file), roles, str(file)).with_default_tree(GO)


def with_formula(project, name, text, **options):
    formula = parse(text, project.table.specs).formula
    return preparation.with_formula(project, name, formula, GO, **options)


def with_scope(project, text):
    return preparation.with_scope(project, parse(text, project.table.specs).formula, GO)


def scored(project, frame, tmp_path):
    frame.to_csv(tmp_path / "new.csv", index=False)
    found = score_file(project.model, tmp_path / "new.csv", tmp_path / "out.csv")
    return pd.read_csv(tmp_path / "out.csv"), found


def test_flags_give_what_preparing_the_file_beforehand_gives(cli, file, tmp_path):
    def by_hand(frame, name):
        frame = frame.assign(ratio=frame.debt / frame.income.where(frame.income != 0))
        frame = frame.assign(bad=np.where(frame.days_late > 90, "yes", "no"))
        frame.drop(columns="days_late").to_csv(tmp_path / name, index=False)
        return tmp_path / name

    raw, ready, later = tmp_path / "raw.treewright", tmp_path / "ready.treewright", loans(2)
    common = ("--target", "bad", "--ignore", "status", "--json", "-o")
    steps = ("--formula", "ratio=debt / income", "--formula", BAD, "--where", "age >= 21")
    fitted = cli("fit", file, *steps, *common, raw).json
    cli("fit", by_hand(loans(1).query("age >= 21"), "a.csv"), *common, ready)
    notes = " ".join(fitted["notes"])
    assert f"{(loans(1).age < 21).sum()} rows left out of modelling as out of scope" in notes
    assert "“days_late”" in notes

    later.to_csv(tmp_path / "later.csv", index=False)
    judged = cli("evaluate", raw, "--data", tmp_path / "later.csv", "--json").json
    truth = cli("evaluate", ready, "--data", by_hand(later.query("age >= 21"), "b.csv"), "--json")
    assert (judged["rows"], judged["accuracy"]) == (truth.json["rows"], truth.json["accuracy"])
    assert f"{(later.age < 21).sum()} rows out of scope: left out." in judged["notes"]

    later.drop(columns=["days_late", "status"]).to_csv(tmp_path / "later.csv", index=False)
    cli("predict", raw, tmp_path / "later.csv", "-o", tmp_path / "got.csv")
    cli("predict", ready, by_hand(later, "c.csv"), "-o", tmp_path / "true.csv")
    got, true = (pd.read_csv(tmp_path / name) for name in ("got.csv", "true.csv"))
    assert got["p(yes)"].tolist() == true["p(yes)"].tolist()
    assert got["in scope"].tolist() == np.where(later.age >= 21, "yes", "no").tolist()


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--formula", "r=dept / income"), "at character 1: There is no column named “dept”"),
        (("--formula", "debt / income"), "NAME=EXPR"),
        (("--formula", "age=1"), "already"),
        (("--where", "age + 1"), "must be a test"),
        (("--where", "age > 200"), "No row meets"),
    ],
)
def test_a_slip_in_a_flag_is_named(cli, file, tmp_path, flags, said):
    result = cli("fit", file, "--target", "status", *flags, "-o", tmp_path / "p.treewright")
    assert result.status == 2 and said in result.err


def test_all_that_a_formula_ties_to_the_target_stops_being_an_input(project):
    project = columns.with_role(project, ["days_late"], Role.INPUT, GO)
    project = with_formula(project, "months", "days_late / 30")
    project = with_formula(project, "weeks", "days_late / 7")
    project = with_formula(project, "bad", "months > 3 OR status = 'CO'", as_target=True)
    project = with_formula(project, "later", "weeks + age")
    inputs = {project.table.specs[at].name for at in project.problem.inputs}
    assert inputs == {"age", "debt", "income", "owner", "region"}
    hidden = visible_table(closed := sealed(project, 0.2, GO))
    assert hidden["days_late"].missing()[closed.partition.rows(Part.SEALED)].all()


def test_names_and_labels_change_no_decision(project, tmp_path):
    before = with_formula(project, "bad", "status IN ('CO', 'D')", as_target=True)
    before = with_scope(with_formula(before, "ratio", "debt / income"), "region <> 'west'")
    for method in ("logistic", "forest"):
        before = with_fitted(before, model_kinds()[method].recipe, method, GO)
    tree = before.models["Tree"]
    assert before.table.position("owner") in tree.used_columns()
    locked = tree.structure.with_field("marks", 0, Mark.LOCKED)
    before = before.with_model(
        tree.recounted(locked, before.problem, before.partition.training), "Tree"
    )

    after = labelling.renamed(before, "owner", "Owns a home", GO)
    after = labelling.renamed(after, "income", "Income (k)", GO)
    after = labelling.renamed(after, "bad", "Outcome", GO)
    after = labelling.labelled(after, "Owns a home", {"0": "no", "1": "yes"}, GO)
    after = labelling.labelled(after, "region", {"north": "west", "west": "north"}, GO)
    after = labelling.labelled(after, "Outcome", {"no": "good", "yes": "bad"}, GO)
    save_project(tmp_path / "p.treewright", after, {}, GO)
    after = load_project(tmp_path / "p.treewright", GO)[0]

    assert np.array_equal(after.partition.parts, before.partition.parts)
    for field in ("id", "marks", "parent", "missing"):
        assert np.array_equal(after.tree.structure.nodes[field], locked.nodes[field])
    for name in ("Tree", "logistic"):
        old, new = (each.models[name].scores(each.table) for each in (before, after))
        np.testing.assert_allclose(new, old, atol=1e-6)
    texts = {branch_text(after.tree.structure, at, after.tree.schema) for at in range(len(locked))}
    assert {"Owns a home = no", "Owns a home = yes"} <= texts
    steps = {step.text for step in steps_of(after.table.specs)}
    assert {"ratio = debt / [Income (k)]", "region <> 'north'"} <= steps
    old, new = (scored(each, loans(2), tmp_path)[0] for each in (before, after))
    assert new["p(bad)"].equals(old["p(yes)"]) and new["in scope"].equals(old["in scope"])
    record = typical_record(after) | {"debt": "80", "Income (k)": "10", "Owns a home": "no"}
    assert answer(after.tree, record).predicted == "bad"
    assert "out of scope" in answer(after.tree, record | {"region": "north"}).notes[0]
    assert all(after.table.specs[at].formula is None for at in form_columns(after.tree))


def test_a_formula_tells_a_new_level_from_a_missing_one(project, tmp_path):
    project = with_scope(project, "region <> 'west'")
    later = loans(2, 4).assign(region=["east", None, "WEST", "north"])
    assert scored(project, later, tmp_path)[0]["in scope"].tolist() == ["yes", "no", "no", "yes"]


def test_only_the_steps_that_the_model_needs_require_their_columns(project, tmp_path):
    project = with_formula(project, "bad", "days_late > 90", as_target=True)
    project = columns.with_role(project, ["status"], Role.IGNORED, GO)
    project = with_scope(with_formula(project, "ratio", "debt / income"), "status <> 'open'")
    frame, found = scored(project, loans(2).drop(columns=["status", "days_late"]), tmp_path)
    assert len(frame) == 900 and frame["in scope"].isna().all()
    assert "not applied: the file lacks “status”" in " ".join(found.notes)
    with pytest.raises(UserError, match="needs “income”"):
        scored(project, loans(2).drop(columns="income"), tmp_path)


def test_a_class_that_is_out_of_scope_is_no_class(project):
    ruled = with_scope(project, "status <> 'open'")
    assert ruled.problem.classes == ("CO", "D", "P")
    assert ruled.problem.roles.of("status") is Role.IGNORED
    assert ruled.partition.sizes[Part.OUT_OF_SCOPE] == (loans(1).status == "open").sum()
    (step,) = (each for each in steps_of(ruled.table.specs) if each.kind is StepKind.SCOPE)
    back = preparation.without_step(ruled, step, GO)
    assert back.table.specs == project.table.specs
    assert back.problem.roles == project.problem.roles


def test_steps_are_edited_and_removed(project):
    bands = Banding("age", (30.0, 50.0, 99.0), band_names((30, 50, 99), False))
    groups = Grouping("status", {"bad": ("CO", "D"), "good": ("P",)}, "")
    project = preparation.with_formula(project, "ages", bands.formula, GO, ordinal=True)
    project = preparation.with_formula(project, "outcome", groups.formula, GO, as_target=True)
    project = with_formula(with_formula(project, "a", "debt + 1"), "b", "a * 2")
    assert project.table["ages"].levels == bands.names
    assert project.problem.classes == ("bad", "good")
    steps = steps_of(project.table.specs)
    assert [each.kind for each in steps] == ["Bands", "Groups", "Formula", "Formula"]

    edited = with_formula(project, "first", "debt + 2", editing="a")
    assert np.array_equal(edited.table["b"].values, 2 * loans(1).debt + 4)
    coded = columns.with_missing_codes(edited, "debt", ["0"], GO)
    assert coded.table["b"].missing().sum() == (loans(1).debt == 0).sum() > 0
    for change, said in (
        (lambda: with_formula(project, "a", "b + 1", editing="a"), "from itself"),
        (lambda: with_formula(project, "a", "region", editing="a"), "would no longer work"),
        (lambda: preparation.without_step(project, steps[2], GO), "needed for “b”"),
        (lambda: preparation.without_step(project, steps[1], GO), "is the target"),
        (lambda: columns.with_kind(project, "a", Kind.DATE, GO), "date|formula"),
        (lambda: labelling.labelled(project, "region", {"north": "south"}, GO), "group them"),
    ):
        with pytest.raises(UserError, match=said):
            change()
    fewer = preparation.without_step(project, steps[0], GO)
    assert "ages" not in fewer.table
    assert np.array_equal(fewer.partition.parts, project.partition.parts)


def test_the_steps_are_repeated_on_a_table_read_anew(project, file):
    project = labelling.labelled(project, "owner", {"0": "no", "1": "yes"}, GO)
    project = labelling.renamed(with_formula(project, "r", "debt * owner"), "debt", "Debt", GO)
    project = with_scope(project, "r < 80")
    again = preparation.replayed(project.table, read_table(file))
    assert again.specs == project.table.specs
    assert np.array_equal(again["r"].values, loans(1).debt * loans(1).owner)


@pytest.mark.parametrize("formula", [{"op": "exec"}, {"op": "column", "value": "r"}, {"op": "abs"}])
def test_a_project_with_a_damaged_formula_is_refused(project, tmp_path, formula):
    save_project(tmp_path / "p", with_formula(project, "r", "debt + 1"), {}, GO)
    with zipfile.ZipFile(tmp_path / "p") as old, zipfile.ZipFile(tmp_path / "q", "w") as new:
        manifest = json.loads(old.read("project.json"))
        manifest["columns"][-1]["formula"] = formula
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "project.json" else old.read(name))
    with pytest.raises(UserError, match="a formula is invalid"):
        load_project(tmp_path / "q", GO)


def test_a_new_rule_moves_no_row_under_an_edited_tree(project):
    project = with_formula(project, "bad", "days_late > 90", as_target=True)
    locked = project.tree.structure.with_field("marks", 0, Mark.LOCKED)
    tree = project.tree.recounted(locked, project.problem, project.partition.training)
    ruled = with_scope(project.with_model(tree), "age >= 30")
    inside = ruled.table.in_scope
    assert np.array_equal(ruled.partition.parts[inside], project.partition.parts[inside])
    assert np.array_equal(ruled.tree.structure.ids, locked.ids)


def test_the_report_lists_the_steps(cli, file, tmp_path):
    flags = ("--formula", BAD, "--where", "age >= 21", "--target", "bad", "--ignore", "status")
    cli("fit", file, *flags, "-o", tmp_path / "p.treewright")
    assert cli("export", tmp_path / "p.treewright", "-o", tmp_path / "r.html").status == 0
    page = html.unescape((tmp_path / "r.html").read_text(encoding="utf-8"))
    for text in ("bad = IF(days_late > 90, 'yes', 'no')", "age >= 21", "out of scope"):
        assert text in page


@pytest.mark.parametrize("model", ["cox", "tree"])
def test_labels_do_not_change_which_value_is_the_event(cli, file, tmp_path, model):
    flags = ("--model", model, "--target", "age", "--event", "owner")
    cli("fit", file, *flags, "-o", tmp_path / "p.treewright")
    before = load_project(tmp_path / "p.treewright", GO)[0]
    after = labelling.labelled(before, "owner", {"0": "dead", "1": "alive"}, GO)
    after = labelling.renamed(after, "owner", "censored", GO)
    assert after.model.event == after.problem.event == (3, "alive")
    assert np.array_equal(after.problem.events, before.problem.events)
    np.testing.assert_allclose(after.model.scores(after.table), before.model.scores(before.table))


def test_a_number_is_a_number_again_without_its_labels(project):
    before = with_formula(project, "bad", "status IN ('CO', 'D')", as_target=True)
    assert before.table.position("owner") in before.tree.used_columns()
    after = labelling.labelled(before, "owner", {"0": "no", "1": "yes"}, GO)
    after = labelling.labelled(after, "owner", {}, GO)
    assert after.table.specs == before.table.specs
    assert np.array_equal(after.table["owner"].values, before.table["owner"].values)
    assert np.array_equal(after.tree.scores(after.table), before.tree.scores(before.table))

    chosen = columns.with_kind(before, "owner", Kind.ORDINAL, GO)
    chosen = labelling.labelled(chosen, "owner", {"0": "no"}, GO)
    assert labelling.labelled(chosen, "owner", {}, GO).table["owner"].kind is Kind.ORDINAL


def test_exports_define_what_they_name_and_say_what_they_leave_out(cli, file, tmp_path):
    path, rule = tmp_path / "p.treewright", "status <> 'open'"
    formulas = ["bad=status IN ('CO', 'D')", "ratio=debt / income", "unused=age * 0"]
    flags = [part for each in formulas for part in ("--formula", each)]
    flags += ["--where", rule, "--ignore", "days_late"]
    assert cli("fit", file, "--target", "bad", *flags, "-o", path).status == 0
    for suffix in ("txt", "dot", "graphml", "sql", "py", "pmml", "sas"):
        assert cli("export", path, "-o", tmp_path / f"out.{suffix}").status == 0
        text = html.unescape((tmp_path / f"out.{suffix}").read_text(encoding="utf-8"))
        if suffix in ("txt", "dot", "graphml"):
            assert "ratio = debt / income" in text and f"Rows in scope: {rule}" in text
            assert "bad = status IN" in text and "unused" not in text
        else:
            assert "rows in scope is not applied" in text
