import pytest

from engine.progress import Progress
from engine.project.file import load_project
from resources import FOLDER

CREDIT = (FOLDER / "samples" / "credit.csv", "--target", "Risk")


@pytest.fixture
def output(tmp_path):
    return tmp_path / "fitted.treewright"


def saved(path):
    return load_project(path, Progress())[0]


def test_the_default_tree_holds_out_a_third(cli, output):
    result = cli("fit", *CREDIT, "-o", output, "--json").json
    project = saved(output)
    assert result["model"] == "tree"
    assert set(result["seconds"]) == {"read", "fit"}
    assert result["leaves"] == project.tree.structure.leaf_count > 1
    assert result["depth"] == project.tree.structure.depth.max()
    assert (len(project.partition.training), len(project.partition.test)) == (667, 333)


def test_flags_override_a_preset(cli, output):
    flags = "--preset c4.5 --criterion gini --max-depth 2 --holdout 1/4 --ignore Age"
    assert cli("fit", *CREDIT, "-o", output, *flags.split(), "--cost", "bad", "good", 5).status == 0
    project = saved(output)
    settings = project.tree.recipe
    assert (settings.criterion, settings.splits, settings.prune) == (
        "gini",
        "multiway",
        "pessimistic",
    )
    assert settings.costs == ((0, 5), (1, 0))
    assert len(project.partition.test) == 250
    assert project.problem.roles.ignored == {"Age"}


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--criterion variance", ["--criterion"]),
        ("--oblique --intervals dynamic", ["--oblique", "--intervals"]),
        ("--balance weights --class-weight bad=2", ["--balance", "--class-weight"]),
        ("--confidence 0.1", ["--confidence"]),
        ("--min-leaf 0", ["--min-leaf"]),
        ("--model forest --prune none", ["--prune", "forest"]),
        ("--trees 5", ["--trees"]),
        ("--holdout 1", ["--holdout"]),
        ("--ignore Nothing", ["Nothing"]),
        ("--class-weight fair=2", ["fair"]),
        ("--target Age --prune pessimistic", ["--prune"]),
    ],
)
def test_settings_that_cannot_go_together_are_refused_by_name(cli, output, flags, named):
    result = cli("fit", *CREDIT, "-o", output, *flags.split())
    assert result.status == 2
    assert len(result.err.splitlines()) == 1
    assert all(name in result.err for name in named)
    assert not output.exists()


def test_a_one_class_target_and_a_missing_folder_get_plain_messages(cli, tmp_path, output):
    table = tmp_path / "same.csv"
    table.write_text("x,y\n1,a\n2,a\n3,a\n")
    assert "only one value" in cli("fit", table, "--target", "y", "-o", output).err
    assert "Cannot write" in cli("fit", *CREDIT, "-o", tmp_path / "none" / output.name).err
