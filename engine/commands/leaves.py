"""`treewright leaves`: a tree's gains table, and its summary by action."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from engine.commands.project_flags import (
    add_positive_flag,
    add_project_arguments,
    chosen_project,
    counts_of_all_rows,
    separate_file,
    with_positive,
)
from engine.commands.reading_flags import add_reading_flags
from engine.commands.running import Outcome
from engine.data.core.naming import quoted
from engine.errors import UserError
from engine.evaluation.choice import On
from engine.evaluation.policy import tables
from engine.evaluation.policy.gains import Gains
from engine.evaluation.policy.samples import later_sample, samples_of
from engine.progress import Progress
from engine.results import ResultTable

_ONLY_TRAINING = "No rows are held out, so these are the training rows, which flatter the tree."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_project_arguments(parser)
    rows = parser.add_argument_group("which rows", "By default the held-out rows.")
    add = rows.add_mutually_exclusive_group().add_argument
    add("--data", type=Path, metavar="FILE", help="a later file, which has the target")
    add("--training", action="store_true", help="the rows that the tree learned from")
    add_positive_flag(parser)
    add_reading_flags(parser)


def run(arguments: argparse.Namespace) -> Outcome:
    project = with_positive(chosen_project(arguments)[0], arguments.positive)
    file, tree = separate_file(arguments), project.tree
    if tree is None:
        raise UserError(f"Only a single tree has leaves, and {quoted(project.active)} is not one.")
    notes: list[str] = []
    if file is not None:
        sample = later_sample(project, tree, file, Progress())
    else:
        counts, notes = counts_of_all_rows(project, Progress())
        sample = samples_of(project, counts)[0 if arguments.training else -1]
    gains = Gains.of(tree, sample, project.positive, project.payoffs)
    notes += [_ONLY_TRAINING] * (sample.on is On.TRAINING and not arguments.training)
    notes += tables.policy_notes(gains)
    heading = f"{project.active}, measured on {sample.description}"
    if gains.has_classes:
        heading += f"; the positive class is {tree.schema.classes[project.positive]}"
    table = tables.gains_table(gains)
    shown = [table, tables.separation_table(gains)]
    shown += [tables.action_summary(gains)] if tree.actions else []
    blocks = [f"{heading}.", *(f"{each.title}\n{each.text()}" for each in shown if each)]
    data = _data(gains, table)
    data["sample"] |= file is not None and file.is_sample
    return Outcome(data | {"notes": notes}, "\n\n".join(blocks), notes)


def _data(gains: Gains, table: ResultTable) -> dict[str, Any]:
    tree, columns = gains.tree, tables.gains_columns(gains)
    if tree.scale:
        columns = {key.replace("rate", "relative_hazard"): x for key, x in columns.items()}
    elif not gains.has_classes:
        columns = {
            key.replace("rate", "mean").replace("events", "total"): x for key, x in columns.items()
        }
    actions = tables.action_names(tree, gains.actions, "")
    return {
        "on": gains.sample.on.value,
        "sample": gains.sample.is_sample,
        "rows": int(gains.rows.sum()),
        "positive": tree.schema.classes[gains.positive] if gains.has_classes else None,
        "ks": gains.ks,
        "gini": gains.gini,
        "information_value": gains.information_value,
        **({"time": tree.survival_time} if tree.scale else {}),
        "leaves": [
            {
                "leaf": table.columns[0].plain(row),
                "rule": table.columns[-1].plain(row),
                "action": actions[row] or None,
                **{key: column.plain(row) for key, column in columns.items()},
            }
            for row in range(len(table))
        ],
    }
