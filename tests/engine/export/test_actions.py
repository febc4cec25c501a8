import csv

import networkx
import pandas as pd
import pytest

from engine.data.formulas.parsing import parse
from engine.export.graphs import tree_dot, tree_graphml
from engine.export.rules import rules_table, rules_text
from engine.export.scoring import score_file
from engine.export.what_if import answer
from engine.export.wording import tree_title
from engine.export.workbook import write_tree_workbook
from engine.palette import action_shades
from engine.progress import Progress
from engine.project.preparation import with_scope
from engine.trees.diagram.cards import Cards
from engine.trees.editing.assigning import set_action
from engine.trees.editing.risk_groups import in_risk_groups
from tests.engine.trees.test_survival_trees import survival
from tests.exported import ENGINES
from tests.policies import banded, policy
from tests.survival_tables import followed
from tests.tables import grown

AWKWARD = 'O\'Neil <says> "no" & =1'
CELLS = {"score": [1.0, 2.0, 3.0, 4.0], "balance": [1.0] * 4}
EXPECTED = ["Decline", None, AWKWARD, "Approve"]


@pytest.fixture(scope="module")
def tree():
    return set_action(set_action(policy().tree, [4], ""), [5], AWKWARD)


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "python", "pmml"])
def test_exported_code_gives_the_action(engine, tree):
    assert [row["action"] for row in ENGINES[engine](tree, CELLS)] == EXPECTED


@pytest.fixture(scope="module")
def scoped():
    project = policy()
    return with_scope(project, parse("balance < 3500", project.table.specs).formula, Progress())


@pytest.mark.parametrize("engine", ENGINES)
def test_a_row_out_of_scope_gets_no_action_from_code(engine, scoped):
    cells = {"score": [1.0, 1.0, 3.0, 3.0], "balance": [1.0, 9000.0, None, 1.0]}
    rows = ENGINES[engine](scoped.tree, cells)
    assert [row["action"] or None for row in rows] == ["Decline", None, None, "Approve"]


def test_nor_in_a_scored_file_or_in_what_if(scoped, tmp_path):
    (tmp_path / "in.csv").write_text("score,balance\n1,1\n1,9000\n")
    scored = score_file(scoped.tree, tmp_path / "in.csv", tmp_path / "out.csv")
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert [(row["action"], row["leaf"]) for row in rows] == [("Decline", "3"), ("", "3")]
    assert scored.notes[-1].endswith("with no action.") and "whose leaf" not in str(scored.notes)
    assert answer(scoped.tree, {"score": "1", "balance": "9000"}).action == "(no action)"


def test_the_workbook_states_the_rule_for_rows(scoped, tmp_path):
    write_tree_workbook(scoped, scoped.tree, tmp_path / "p.xlsx", Progress())
    about = pd.read_excel(tmp_path / "p.xlsx", "About", engine="openpyxl")
    assert "Rows in scope: balance < 3500" in about.Meaning.tolist()


def test_a_tree_without_actions_adds_no_column():
    assert "action" not in ENGINES["python"](banded().tree, CELLS)[0]


def test_a_scored_file_gives_it_beside_a_column_of_that_name(tree, tmp_path):
    (tmp_path / "in.csv").write_text("score,action\n1,a\n2,b\n3,c\n4,d\n")
    scored = score_file(tree, tmp_path / "in.csv", tmp_path / "out.csv", byte_order_mark=False)
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["action (2)"] or None for row in rows] == EXPECTED
    assert "blank in 1 row" in " ".join(scored.notes)
    written = pd.read_csv(tmp_path / "out.csv").iloc[:, -1]
    assert scored.actions == written.value_counts().to_dict()


def test_rules_and_graphs_give_it(tree):
    project = policy().with_model(tree)
    assert "Action: Decline" in rules_text(project, tree, Progress())
    assert rules_table(project, tree, Progress()).frame["action"][0] == "Decline"
    assert '3 [label="Decline' in tree_dot(tree, Progress())
    assert networkx.parse_graphml(tree_graphml(tree, Progress())).nodes["5"]["action"] == AWKWARD


def test_cards_are_coloured_by_action(tree):
    cards = Cards(tree, rated_class=0)
    named, leaves = cards.content.scale.named, tree.structure.is_leaf.nonzero()[0].tolist()
    wanted = [each or "(no action)" for each in EXPECTED]
    assert [named[cards.content.shades[at]] for at in leaves] == wanted
    assert [cards.card(at).face.tag for at in leaves] == wanted
    assert cards.card(leaves[0]).face.heading == "40.0%" and "Refer" not in named.values()
    assert len(set(action_shades(["Accept", "Approve", "Mail", "Call", "Refer"]))) == 5


def test_a_survival_tree_is_titled_by_what_its_actions_are():
    tree = grown(survival(followed(600)))
    assert tree_title(policy().tree) == "Policy for status"
    assert tree_title(in_risk_groups(tree, 2)) == "Risk groups for survival (y)"
    assert tree_title(set_action(tree, [0], "Treat")) == "Policy for survival (y)"
