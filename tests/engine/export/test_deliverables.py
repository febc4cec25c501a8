"""The workbook and the report on a policy, against figures worked by hand."""

from dataclasses import replace

import pytest
from openpyxl import load_workbook

from engine.data.core.roles import Roles
from engine.errors import UserError
from engine.export.formats import DEFAULT_SQL, write_model
from engine.export.rules import rules_table
from engine.progress import Progress
from engine.project.project import Project
from engine.report.composing import compose_report
from engine.trees.editing.assigning import set_action
from tests.policies import banded, policy
from tests.tables import grown, real_frame, table_of

# Leaves 5 and 6 are approved: good loans earn a tenth, and bad ones lose half and 50.
PROFIT = 276 * 300 - 24 * 1_550 + 394 * 400 - 6 * 2_050


def workbook(project, folder):
    write_model(project, folder / "rules.xlsx", DEFAULT_SQL, Progress())
    return load_workbook(folder / "rules.xlsx")


def report(project):
    def evaluate(_):
        raise UserError("Not measured.")

    return compose_report(project, {}, "", evaluate, [], Progress())


def test_the_rules_stay_first_and_the_summary_holds_numbers(tmp_path):
    project = policy()
    book = workbook(project, tmp_path)
    header, *rules = book.active.values
    assert list(header) == rules_table(project, project.tree, Progress()).header and len(rules) == 4
    actions = {row[0]: row[1:] for row in book["Training actions"].values}
    assert actions["Approve"][:6] == (2, 700, 0.7, 30, 30 / 700, PROFIT)
    assert [row[-1] for row in book["Training gains"].values][1] == "score ≤ 1.5"
    assert ("Approve", "bad", "-50 - 0.5 × balance") in book["Money"].values
    assert any("too hopeful" in meaning for _, meaning in book["About"].values)


def test_every_number_has_a_format(tmp_path):
    book = workbook(policy(holdout=0.3), tmp_path)
    assert book.sheetnames[:4] == [
        "Rules",
        "Held-out actions",
        "Training actions",
        "Held-out gains",
    ]
    cells = [cell for sheet in book for row in sheet for cell in row]
    formats = {cell.number_format for cell in cells if isinstance(cell.value, int | float)}
    assert "0.00%" in formats and "General" not in formats


def test_the_report_leads_with_the_policy_if_there_is_one():
    made = report(policy())
    assert made.sections[0].title == "Policy" and report(banded()).sections[0].title == "Data"
    figures = {tile.title: tile.figure for tile in made.tiles}
    shares = {"Approve": "70.0%", "Refer": "20.0%", "Decline": "10.0%"}
    assert figures == shares | {"Profit": f"{PROFIT:,}"}
    assert all("300 held-out rows" in tile.remark for tile in report(policy(holdout=0.3)).tiles)


def test_risk_groups_of_a_survival_tree(tmp_path):
    project = Project.start(
        table_of(real_frame("survival", "veteran")), Roles("time", event="status")
    )
    tree = set_action(grown(project.problem, project.partition.training), [1], "High risk")
    project = project.with_model(tree)
    assert all("relative hazard" in tile.remark for tile in report(project).tiles)
    assert "Median" in next(workbook(project, tmp_path)["Training actions"].values)


@pytest.mark.parametrize("source", [r"C:\Users\ann\loans.csv", "/home/ann/loans.csv"])
def test_no_deliverable_names_the_folders_of_any_system(source, tmp_path):
    project = replace(policy(), source=source)
    assert " · loans.csv · " in report(project).subtitle
    assert ("Data", "loans.csv") in workbook(project, tmp_path)["About"].values
