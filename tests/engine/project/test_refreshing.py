import numpy as np
import pandas as pd
import pytest
from msgspec import structs

from engine.data.core.options import GUESS_ALL
from engine.data.core.partition import Part
from engine.data.core.roles import Role
from engine.progress import Progress
from engine.project import columns, labelling
from engine.project.file import load_project, save_project
from engine.project.growing import with_tree_settings
from engine.project.refreshing import read_for_refresh, refreshed
from engine.project.sealing import sealed
from engine.trees.core import marks
from engine.trees.editing.assigning import set_action


def loans(count=900, first=0, seed=0, rich_rate=0.1, regions=("north", "south", "west")):
    random = np.random.default_rng(seed)
    income = random.normal(50, 15, count).round(2)
    region = random.choice(regions, count)
    rate = np.where(income > 50, rich_rate, np.where(region == "north", 0.85, 0.35))
    return pd.DataFrame(
        {
            "loan id": [f"L{at:05}" for at in range(first, first + count)],
            "income": income,
            "region": region,
            "debt": random.uniform(1, 30, count).round(2),
            "bad": np.where(random.random(count) < rate, "yes", "no"),
        }
    )


@pytest.fixture
def start(cli, tmp_path):
    def fit(frame, *flags, target="bad"):
        frame.to_csv(tmp_path / "old.csv", index=False)
        path = tmp_path / "old.treewright"
        done = cli("fit", tmp_path / "old.csv", "--target", target, "-o", path, *flags)
        assert not done.status, done.err
        return load_project(path, Progress())[0]

    return fit


@pytest.fixture
def refresh(tmp_path):
    def carry(project, frame, **how):
        frame.to_csv(tmp_path / "new.csv", index=False)
        later = read_for_refresh(project, tmp_path / "new.csv", GUESS_ALL, Progress())
        return refreshed(project, later, Progress(), **how).after

    return carry


@pytest.fixture
def command(cli, tmp_path):
    def run(frame, *flags, output="new.treewright"):
        frame.to_csv(tmp_path / "new.csv", index=False)
        paths = (tmp_path / "old.treewright", tmp_path / "new.csv", "-o", tmp_path / output)
        return cli("refresh", *paths, "--json", *flags)

    return run


def splits(tree):
    return [tree.structure.split(at) for at in range(len(tree.structure))]


def test_the_command_recounts_the_same_tree_and_says_what_moved(start, command, tmp_path):
    old = start(loans(3000))
    later = loans(3000, 3000, 1, 0.4, ("north", "south", "west") * 30 + ("east",))
    done = command(later.drop(columns="debt").assign(channel="web").iloc[:, ::-1])
    assert (done.json["columns_added"], done.json["columns_gone"]) == (["channel"], ["debt"])
    assert done.json["new_levels"] == {"region": ["east"]}
    assert [leaf["rule"][:8] for leaf in done.json["leaves"] if leaf["moved"]] == ["income >"]
    new = load_project(tmp_path / "new.treewright", Progress())[0]
    assert splits(new.tree) == splits(old.tree)
    rich = later[later.income > old.tree.structure.split(0).cuts[0]]
    assert done.json["leaves"][0]["new_rate"] == pytest.approx((rich.bad == "yes").mean())
    trained = rich.loc[rich.index.intersection(new.partition.training)]
    assert new.tree.tally.counts[-1].tolist() == trained.bad.value_counts().sort_index().tolist()
    assert new.problem.roles.of("channel") is Role.IGNORED


def test_the_command_refuses_to_lose_splits_or_files(start, command, tmp_path):
    start(loans())
    for lacking, said in (("region", "splits on “region”"), ("bad", "“bad”")):
        done = command(loans().drop(columns=lacking))
        assert done.status == 2 and said in done.err
    for output in ("old.csv", "new.csv", "old.treewright"):
        assert "would overwrite" in command(loans(), output=output).err
    assert not (tmp_path / "new.treewright").exists()


@pytest.mark.parametrize("key", ["id", "row number", "none"])
def test_rows_keep_their_parts_in_a_file_that_grew_changed_and_was_sorted(
    start, refresh, tmp_path, key
):
    def written(frame, month):
        ids = {"id": frame["loan id"], "row number": np.arange(len(frame)) + 1, "none": 0}
        return frame.assign(**{"loan id": ids[key], "extract": month})

    old = sealed(start(written(loans(), 1)), 0.1, Progress())
    old = columns.with_rows_excluded(old, np.arange(20), True, Progress())
    later = pd.concat([loans(), loans(600, 900, 1)], ignore_index=True).sample(
        frac=1, random_state=0
    )
    later.loc[later.index % 9 == 0, "bad"] = "yes"
    save_project(tmp_path / "p", refresh(old, written(later, 2)), {}, Progress())
    new = load_project(tmp_path / "p", Progress())[0]
    new = columns.with_role(new, ["debt"], Role.IGNORED, Progress())
    parts = new.partition.parts[np.argsort(later.index)]
    assert (parts[:900] == old.partition.parts).all()
    assert (parts[900:] == Part.TEST).mean() == pytest.approx(1 / 3, abs=0.05)
    assert (parts[900:] == Part.SEALED).mean() == pytest.approx(0.1, abs=0.04)


def test_added_rows_follow_their_group(start, refresh):
    old = start(loans().assign(branch=np.arange(900) % 60), "--group", "branch")
    new = refresh(old, loans(300, 900, 1).assign(branch=np.arange(300) % 90), append=True)
    assert (new.partition.parts[:900] == old.partition.parts).all()
    assert (pd.Series(new.partition.parts).groupby(new.table["branch"].values).nunique() == 1).all()
    assert new.source == old.source and new.other_sources[0].endswith("new.csv")


@pytest.mark.parametrize("append", [False, True])
def test_no_later_row_is_trained_on_when_rows_are_held_out_by_time(start, refresh, append):
    days = pd.date_range("2022-01-01", periods=1200)
    old = start(loans().assign(day=days[:900]), "--hold-out-from", "day=2023-09-01")
    new = refresh(old, loans(300, 900, 1).assign(day=days[900:]), append=append)
    day = new.table["day"].values
    assert day[new.partition.training].max() < day[new.partition.test].min()


def test_adding_rows_that_are_there_already_says_so(start, command, tmp_path):
    old = start(loans())
    assert command(loans()[:500], "--append").json["rows_repeated"] == 500
    new = load_project(tmp_path / "new.treewright", Progress())[0]
    assert (new.partition.parts[900:] == old.partition.parts[:500]).all()


def test_names_hand_work_and_costs_survive_a_new_class(start, refresh):
    old = start(loans())
    costs = structs.replace(old.tree.recipe, costs=((0, 1), (2, 0)))
    old = with_tree_settings(costs, old, Progress())
    leaf = int(old.tree.structure.ids[-1])
    old = old.with_model(marks.annotate(marks.set_class(old.tree, leaf, 1), leaf, "Rich", "Note"))
    old = old.with_model(set_action(old.tree, [leaf], "Accept"))
    later = loans(seed=1)
    later.loc[:30, "bad"] = "disputed"
    tree = refresh(old, later).tree
    assert tree.schema.classes == ("no", "yes", "disputed")
    assert tree.decision.costs == ((0, 1, 1), (2, 0, 1), (1, 1, 0))
    assert tree.annotations == old.tree.annotations and tree.node_predictions[-1] == 1
    assert tree.action_at(len(tree.structure) - 1) == "Accept"


@pytest.mark.parametrize("append", [False, True])
def test_preparation_steps_are_replayed(start, refresh, append):
    flags = ("--formula", "ratio=debt / income", "--formula", "flag=IF(bad = 'yes', 'B', 'G')")
    old = start(loans(), *flags, "--where", "debt > 5", target="flag")
    old = labelling.renamed(old, "income", "Yearly income", Progress())
    old = labelling.labelled(old, "region", {"north": "The North"}, Progress())
    later = loans(500, 900, 1)
    new = refresh(old, later, append=append)
    assert new.table.specs[1:] == old.table.specs[1:] and new.problem.roles == old.problem.roles
    assert splits(new.tree) == splits(old.tree)
    np.testing.assert_allclose(new.table["ratio"].values[-500:], later.debt / later.income)
    assert (new.problem.usable[-500:] == (later.debt > 5)).all()


def test_a_table_of_counts_and_other_models_are_carried_on(start, command, tmp_path):
    counts = loans().groupby(["region", "bad"]).size().rename("n").reset_index()
    start(counts, "--count", "n", "--model", "forest", "--trees", "3")
    assert command(counts.assign(n=counts.n * 2)).json["refitted"] == ["Forest"]
    assert load_project(tmp_path / "new.treewright", Progress())[0].partition.unsealed_count == 1800


def test_held_out_cases_stay_held_out(start, refresh, tmp_path):
    counts = loans().groupby(["region", "bad"]).size().rename("n").reset_index()
    old = start(counts, "--count", "n")
    new = refresh(old, counts.assign(n=counts.n + 5), append=True)
    save_project(tmp_path / "p", new, {}, Progress())
    new = load_project(tmp_path / "p", Progress())[0]
    new = columns.with_rows_excluded(new, np.array([7]), True, Progress())
    assert (new.partition.own.dealt[:, :6] == old.partition.own.dealt).all()
    assert not new.tree.saw_held_out


def test_no_change_of_data_moves_rows_under_a_touched_tree(start):
    old = start(loans().assign(w=np.arange(900) % 7))
    old = old.with_model(marks.annotate(old.tree, 0, "All", ""))
    new = columns.with_role(old, ["w"], Role.WEIGHT, Progress())
    usable = new.problem.usable
    assert not usable.all() and (new.partition.parts == old.partition.parts)[usable].all()
    back = columns.with_role(new, ["w"], Role.IGNORED, Progress())
    assert (back.partition.parts == old.partition.parts).all() and not back.tree.saw_held_out


@pytest.mark.parametrize("change", [-7, 1, 40])
def test_cases_stay_sealed_when_their_row_gains_or_loses_some(start, refresh, change):
    counts = loans().groupby(["region", "bad"]).size().rename("n").reset_index()
    old = sealed(start(counts, "--count", "n"), 0.2, Progress())
    new = refresh(old, counts.assign(n=counts.n + change)[::-1])

    def cases(project, sizes):
        dealt = project.partition.own.dealt
        return np.vstack([sizes - dealt.sum(axis=0), dealt])

    moved = cases(new, counts.n.to_numpy()[::-1] + change)[:, ::-1] - cases(old, counts.n)
    assert (moved * change >= 0).all() and (moved.sum(axis=0) == change).all()
    assert not new.tree.saw_held_out
