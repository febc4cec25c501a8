import re
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from engine.data.core.dealing import Dealing
from engine.data.core.memory import memory_budget
from engine.data.core.partition import Part, PartitionSettings
from engine.data.core.roles import Role
from engine.data.formulas.parsing import parse
from engine.errors import Cancelled, UserError
from engine.evaluation.choice import Choice, On
from engine.evaluation.evaluation import evaluate
from engine.evaluation.policy.gains import gains_of
from engine.evaluation.policy.tables import gains_table
from engine.export.formats import SqlOptions, model_text
from engine.model.decision import Decision
from engine.model.payoffs import Payoff
from engine.progress import Progress
from engine.project import growing, labelling, preparation, sealing
from engine.project.columns import with_role
from engine.project.file import load_project, save_project
from engine.project.losses import losses
from engine.streaming.counting import count_on_all_rows
from engine.trees.core.settings import Balance, Prune
from engine.trees.core.splits import Cuts, Levels
from engine.trees.diagram.cards import Cards
from engine.trees.editing import edits
from engine.trees.editing.assigning import set_action
from tests.exported import assert_scores_alike, typed_cells
from tests.sampled_tables import TINY_BUDGET, held_whole, sampled_project, write_sales

AGE, INCOME, REGION = range(3)


@pytest.fixture(scope="module", params=["csv", "parquet"])
def either(request, tmp_path_factory):
    return write_sales(tmp_path_factory.mktemp("sales") / f"sales.{request.param}")


@pytest.fixture
def path(tmp_path):
    return write_sales(tmp_path / "sales.csv")


def counted(project):
    with memory_budget(TINY_BUDGET):
        return count_on_all_rows(project, Progress())


def with_split(project, node, split):
    tree, rows = project.tree, project.partition.training
    node_id = int(tree.structure.ids[node])
    return project.with_model(edits.set_split(tree, project.problem, rows, node_id, split))


def assert_as_in_memory(project, parts=(On.TRAINING, On.TEST), but=()):
    whole = held_whole(project)
    assert project.tree.all_rows.left_out == np.sum(whole.partition.own.parts > Part.SEALED) > 0
    assert np.array_equal(project.tree.shown_tally.counts, whole.tree.tally.counts)
    assert project.tree.node_scores == pytest.approx(whole.tree.node_scores, rel=1e-9)
    for on in parts:
        ours, theirs = (evaluate(each, Choice(on), Progress()) for each in (project, whole))
        assert ours.description == f"all {theirs.description}"
        for key, value in theirs.summary.figures(project.positive).items():
            if key in but:
                continue
            figure = ours.summary.figures(project.positive)[key]
            assert figure == pytest.approx(value, rel=1e-8, abs=1e-9), key
            span, wanted = (each.summary.interval(key, project.positive) for each in (ours, theirs))
            if not project.problem.dealing.is_random:
                assert span is None
            elif not but:
                assert tuple(span or ()) == pytest.approx(tuple(wanted or ()), rel=1e-6), key
        if theirs.summary.confusion:
            assert ours.summary.confusion.counts == pytest.approx(theirs.summary.confusion.counts)
    whole = replace(whole, positive_class=(project.problem.classes or [None])[project.positive])
    for ours, theirs in zip(*(gains_of(x, x.tree) for x in (project, whole)), strict=True):
        assert gains_table(ours).shown() == gains_table(theirs).shown()
        assert ours.notes == theirs.notes


@pytest.mark.parametrize("target", ["bought", "spent"])
@pytest.mark.parametrize(
    "how",
    [
        {},
        {"weight": "weight"},
        {"count": "cases"},
        {"count": "cases", "weight": "weight"},
        {"dealing": Dealing(group="shop")},
        {"dealing": Dealing(by="day")},
    ],
)
def test_the_figures_are_those_of_the_table_held_whole(either, target, how):
    project = counted(sampled_project(either, target, **how))
    assert project.tree.structure.leaf_count > 2
    assert_as_in_memory(project)


def test_a_rule_for_rows_and_a_computed_column_are_repeated(either):
    project = sampled_project(either)
    formula = parse("income / age", project.table.specs).formula
    project = preparation.with_formula(project, "ratio", formula, Progress())
    rule = parse("age >= 30", project.table.specs).formula
    project = preparation.with_scope(project, rule, Progress())
    project = counted(with_split(project, 0, Cuts(project.table.position("ratio"), (1.0,), 0)))
    assert project.tree.all_counts.size(Part.TRAINING) < 3400
    assert_as_in_memory(project)


def test_hand_work_a_cut_off_money_and_the_sealed_set_are_followed(path):
    project = sampled_project(path, partition=PartitionSettings(sealed=0.1), weight="weight")
    project = with_split(project, 0, Cuts(AGE, (30.0, 55.0), 0))
    payoffs = (Payoff("Call", "yes", -2, "income", 0.5), Payoff("Call", "no", -2))
    tree = set_action(project.tree, [int(project.tree.structure.ids[0])], "Call")
    leaf = np.flatnonzero(tree.structure.is_leaf)[0]
    tree = replace(tree, structure=tree.structure.with_field("fixed_class", leaf, 1))
    project = counted(replace(project.with_model(tree), payoffs=payoffs))
    with pytest.raises(UserError, match="not been revealed"):
        evaluate(project, Choice(On.SEALED), Progress())
    project = project.with_model(project.tree.deciding(Decision(positive=1, cutoff=0.2)))
    assert_as_in_memory(sealing.revealed(project), (On.TEST, On.SEALED))
    dearer = replace(project, payoffs=(Payoff("Call", "yes", 0, "age"),))
    gains = gains_of(dearer, dearer.tree)[0]
    assert np.isnan(gains.profit).all() and "Count on all rows again" in gains.notes[0]


def test_balancing_follows_the_classes_of_all_rows(path):
    project = sampled_project(path)
    settings = structs.replace(project.tree.recipe, balance=Balance.WEIGHTS)
    tree = counted(growing.with_tree_settings(settings, project, Progress())).tree
    no, yes = tree.decision.weighted(tree.shown_tally.totals[0])
    assert no == pytest.approx(yes)


@pytest.mark.parametrize("target", ["bought", "spent"])
def test_pruning_keeps_the_counts_of_all_rows(path, target):
    project = counted(sampled_project(path, target))
    node = np.flatnonzero(~project.tree.structure.is_leaf)[1]
    pruned = project.with_model(edits.prune_below(project.tree, project.tree.structure.ids[node]))
    assert pruned.tree.counted_on == "all rows" and not losses(project, pruned)
    assert_as_in_memory(pruned, but=("mae",))
    if target == "spent":
        made = evaluate(pruned, Choice(), Progress())
        assert np.isnan(made.summary.overall["mae"]) and "MAE" in made.notes[0]


def test_splitting_a_leaf_keeps_the_other_estimates_and_shows_the_sample(path):
    before = counted(sampled_project(path))
    leaf = np.flatnonzero(before.tree.structure.is_leaf)[-1]
    # No row is that old, so the second new leaf has its parent's estimate from all rows.
    after = with_split(before, leaf, Cuts(AGE, (200.0,), 0))
    old, new = before.tree, after.tree
    assert np.array_equal(new.node_scores[:-2], old.node_scores)
    assert new.node_scores[-1] == pytest.approx(old.node_scores[-1])
    assert new.shown_tally.rows[0] == len(after.partition.training) and not losses(before, after)
    assert "except in 2 leaves" in Cards(new).key()
    assert Cards(new).card(0).lines[0].right == "100% of sample"
    assert Cards(old).card(0).lines[0].right == "100% of all rows"
    assert evaluate(after, Choice(), Progress()).description.endswith("held-out sample rows")
    back = edits.prune_below(new, int(new.structure.ids[leaf]))
    assert np.array_equal(back.shown_tally.counts, old.shown_tally.counts)


def test_new_leaves_differ_from_their_counted_parent_as_in_the_sample(path):
    before = counted(sampled_project(path, "spent"))
    leaf = np.flatnonzero(before.tree.structure.is_leaf)[len(before.tree.structure) // 4]
    tree = with_split(before, leaf, Levels(REGION, ((0, 1), (2, 3)), 0)).tree
    ours, alone = (
        x.node_predictions[leaf : leaf + 3] for x in (tree, replace(tree, all_rows=None))
    )
    assert ours[0] == before.tree.node_predictions[leaf] != alone[0]
    assert np.diff(ours) == pytest.approx(np.diff(alone)) and np.diff(ours).all()


def test_moving_a_cut_asks_once_and_spares_the_other_branches(path):
    before = counted(sampled_project(path))
    structure = before.tree.structure
    node = next(at for at in range(1, len(structure)) if isinstance(structure.split(at), Cuts))
    split = structure.split(node)
    after = with_split(before, node, structs.replace(split, cuts=(split.cuts[0] + 3,)))
    below = np.arange(node + 1, structure.end[node])
    assert np.array_equal(np.flatnonzero(after.tree.counted_places < 0), below)
    assert "estimates from the sample" in losses(before, after)
    assert not losses(
        after, with_split(after, node, structs.replace(split, cuts=(split.cuts[0] + 4,)))
    )
    assert with_split(after, node, split).tree.counted_on == "all rows"


def test_a_change_of_data_keeps_the_counts_only_if_a_pass_would_give_the_same(path):
    project, progress = counted(sampled_project(path)), Progress()
    specs = project.table.specs
    unpruned = structs.replace(project.tree.recipe, prune=Prune.NONE)
    for same in (
        with_role(project, ["day"], Role.INPUT, progress),
        labelling.renamed(project, "age", "years", progress),
        preparation.with_formula(project, "twice", parse("2 * age", specs).formula, progress),
        growing.with_changed_settings(unpruned, project, progress),
    ):
        assert np.array_equal(same.tree.node_scores, project.tree.node_scores)
        assert same.tree.counted_on == "all rows" and not losses(project, same)
    for other in (
        with_role(project, ["weight"], Role.WEIGHT, progress),
        growing.with_partition({"seed": 2}, project, progress),
        # True of every row of the sample, but perhaps not of the source.
        preparation.with_scope(project, parse("age < 200", specs).formula, progress),
        growing.regrown(project, progress),
    ):
        assert other.tree.all_rows is None and other.tree.counted_on == "sample"
        assert "lose its counts of all rows" in losses(project, other)


@pytest.mark.parametrize("target", ["bought", "spent"])
def test_the_counts_are_saved_and_open_without_the_source(path, tmp_path, target):
    whole = counted(sampled_project(path, target, weight="weight"))
    leaf = np.flatnonzero(whole.tree.structure.is_leaf)[0]
    path.unlink()
    for project in (whole, with_split(whole, leaf, Cuts(INCOME, (40.0,), 0))):
        save_project(tmp_path / "saved.treewright", project, {}, Progress())
        opened = load_project(tmp_path / "saved.treewright", Progress())[0]
        assert np.array_equal(opened.tree.node_scores, project.tree.node_scores)
        assert opened.tree.sampling_note == project.tree.sampling_note
        ours, theirs = (evaluate(each, Choice(), Progress()) for each in (opened, project))
        assert ours.summary.overall == theirs.summary.overall


@pytest.mark.parametrize("engine", ["sqlite", "python", "pmml"])
def test_exports_decide_by_the_estimates_of_all_rows(path, engine):
    sample = sampled_project(path)
    whole = counted(sample)
    assert not np.allclose(whole.tree.node_scores, sample.tree.node_scores)
    leaf = np.flatnonzero(whole.tree.structure.is_leaf)[0]
    for project in (whole, with_split(whole, leaf, Cuts(INCOME, (40.0,), 0))):
        assert_scores_alike(engine, project.tree, typed_cells(project.table), project.table)


def test_the_rules_say_which_rows_they_count(path):
    sample = sampled_project(path)
    whole = counted(sample)
    before, after = (model_text(x, ".txt", SqlOptions(), Progress()) for x in (sample, whole))
    assert "from the sample" in before and "sample rows" in before
    assert "from all rows" in after and "sample" not in after
    sizes = re.findall(r"Training: support ([\d,]+)", after)
    assert sum(int(x.replace(",", "")) for x in sizes) == len(held_whole(whole).partition.training)


def test_a_changed_source_or_cancel_stops_the_pass(path):
    project, progress = sampled_project(path), Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        count_on_all_rows(project, progress)
    write_sales(path, 6001)
    with pytest.raises(UserError, match="has changed"):
        counted(project)


def test_a_bad_weight_outside_the_sample_is_named(path):
    project = sampled_project(path, weight="weight")
    row = np.setdiff1d(np.arange(6000), project.sampled.rows)[-1]
    lines = path.read_text().splitlines()
    cells = lines[row + 1].split(",")
    lines[row + 1] = ",".join([*cells[:3], "-1", *cells[4:]])
    path.write_text("\n".join(lines))
    with pytest.raises(UserError, match="weight column 'weight' must be"):
        counted(sampled_project(path, weight="weight"))


@pytest.mark.parametrize("target", ["bought", "spent"])
def test_the_commands_measure_the_saved_tree_on_all_rows(path, tmp_path, cli, target):
    project, saved = sampled_project(path, target), tmp_path / "sales.treewright"
    save_project(saved, project, {}, Progress())
    whole = held_whole(project).with_model(project.tree)
    wanted = evaluate(whole, Choice(), Progress()).summary

    def printed(command):
        return cli(command, saved, "--json").json

    figures = printed("evaluate")
    assert (figures["rows"], figures["sample"]) == (wanted.rows, False)
    assert {key: figures[key] for key in wanted.overall} == pytest.approx(wanted.overall)
    assert (printed("leaves")["rows"], printed("leaves")["sample"]) == (wanted.rows, False)
    path.unlink()
    for figures in map(printed, ("evaluate", "leaves")):
        assert (figures["rows"], figures["sample"]) == (len(project.partition.test), True)
        assert any("no longer in" in x and "random sample" in x for x in figures["notes"])
