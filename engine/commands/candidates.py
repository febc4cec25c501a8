"""Each column's best test at a node of a project's tree."""

import math
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from engine.commands.running import Outcome
from engine.data.core.formatting import counted
from engine.errors import UserError
from engine.progress import Progress
from engine.project.file import load_project
from engine.results import ResultColumn, ResultTable
from engine.trees.core.conditions import rule_conditions
from engine.trees.core.marks import find_node
from engine.trees.core.wording import describe_split, rule_text
from engine.trees.growing.candidates import candidates
from engine.trees.growing.significance import Significance

_FIGURES = ("impurity", "gain", "gain_ratio")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("project", type=Path, help="a .treewright file")
    parser.add_argument(
        "--node", type=int, metavar="ID", help="a node's number; the root if absent"
    )


def _test_data(test: Significance | None) -> dict[str, Any]:
    if test is None:
        return {}
    figures = test.statistic, test.freedom, math.exp(test.log_p), test.log10_p
    return dict(zip(("statistic", "df", "p_value", "log10_p_value"), figures, strict=True))


def run(arguments: Namespace) -> Outcome:
    progress = Progress()
    project, _ = load_project(arguments.project, progress)
    tree = project.tree
    if tree is None:
        raise UserError("Candidates need a single tree, and the project's active model is not one.")
    node = 0 if arguments.node is None else find_node(tree, arguments.node)
    listed = candidates(tree, project.problem, project.partition.training, node, progress)
    above = rule_conditions(tree.structure, node, tree.schema)
    found = [
        {
            "column": tree.schema.specs[each.column].name,
            "test": describe_split(each.split, tree.schema, above=above),
            **{name: getattr(each, name) for name in _FIGURES},
            **_test_data(each.significance),
        }
        for each in listed
    ]
    node_id, rows = int(tree.structure.ids[node]), int(tree.tally.rows[node])
    rule = rule_text(tree.structure, node, tree.schema) or "the root"
    size = counted(rows, f"training {'sample ' * tree.schema.is_sample}{tree.schema.noun}")
    heading = f"Node {node_id} ({rule}): {size}, {tree.criterion}"
    columns = [
        ResultColumn(key.replace("_", " ").capitalize(), [each[key] for each in found])
        for key in ("column", *_FIGURES, "test")
    ]
    if tests := [each.significance for each in listed if each.significance]:
        columns[1:-1] = [
            ResultColumn(
                "Chi-square" if tree.schema.has_classes else "F", [x.statistic for x in tests]
            ),
            ResultColumn("df", [each.freedom for each in tests]),
            ResultColumn("Adjusted p", [each.p_text for each in tests]),
        ]
    body = ResultTable("Candidates", columns).text() if found else "No column can split these rows."
    return Outcome({"node": node_id, "rows": rows, "candidates": found}, f"{heading}\n\n{body}")
