"""`treewright evaluate`: measure a project's model."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from engine.commands import flags
from engine.commands.dealing_flags import dealing_data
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
from engine.evaluation.choice import Choice, On
from engine.evaluation.evaluation import CROSS_VALIDATED, Evaluation, evaluate
from engine.evaluation.folds import FoldPlan
from engine.evaluation.leading import Lead
from engine.evaluation.measures import MEASURES
from engine.evaluation.metrics import Summary
from engine.evaluation.tabulating import all_tables
from engine.evaluation.validation import mean_and_std
from engine.progress import Progress

# Scripts can rely on these keys for every kind of target.
_ALWAYS = ("accuracy", "error_rate", "precision", "recall", "f1", "auc", "positive", "confusion")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_project_arguments(parser)
    rows = parser.add_argument_group(
        "which rows", "By default the held-out rows or, if there are none, 10 folds."
    )
    add = rows.add_mutually_exclusive_group().add_argument
    add("--data", type=Path, metavar="FILE", help="a separate test file")
    add("--training", action="store_true", help="the rows that the model learned from")
    add("--sealed", action="store_true", help="the sealed set, once revealed in the window")
    flags.add_flags(parser, {"folds": FoldPlan})
    add_positive_flag(parser)
    add_reading_flags(parser)


def run(arguments: argparse.Namespace) -> Outcome:
    choice, progress = _choice(arguments), Progress()
    project = with_positive(chosen_project(arguments)[0], arguments.positive)
    file = separate_file(arguments)
    is_part = choice.on_for(project) not in (On.FOLDS, On.FILE)
    counts, sampling = counts_of_all_rows(project, progress) if is_part else (None, [])
    made = evaluate(project, choice, progress, file, counts)
    if made.on is not On.FOLDS:
        flags.refuse_foreign(flags.given_flags(arguments), "the held-out rows")
    heading = f"{project.active}, measured on {made.description}"
    if made.outcomes.classes:
        heading += f"; the positive class is {made.outcomes.classes[project.positive]}"
    dealt = made.on not in (On.FILE, On.TRAINING) and choice.plan.group is None
    heading += f".\n{project.dealing_line}" if dealt else "."
    tables = all_tables(made, Lead.of(project))
    blocks = [heading, *(f"{table.title}\n{table.text()}" for table in tables)]
    notes = [*made.cautions, *made.notes, *sampling]
    if choice.on is None and made.on is On.FOLDS:
        notes.append(CROSS_VALIDATED)
    data = _data(made, project.positive)
    data["sample"] |= file is not None and file.is_sample
    return Outcome(
        data | {"notes": notes, "dealing": dealing_data(project)},
        "\n\n".join(blocks),
        notes,
    )


def _choice(arguments: argparse.Namespace) -> Choice:
    given = flags.given_flags(arguments)
    plan = flags.with_flags(FoldPlan(), given)
    flags.refuse_unused(given, plan)
    for name, on in (("data", On.FILE), ("training", On.TRAINING), ("sealed", On.SEALED)):
        if getattr(arguments, name):
            flags.refuse_foreign(given, f"--{name}")
            return Choice(on, plan)
    # A seed serves the folds that are the default without held-out rows, but asks for none.
    return Choice(On.FOLDS if given.keys() - {"--seed"} else None, plan)


def _figures(summary: Summary, positive: int) -> dict[str, Any]:
    return {"rows": summary.rows, **summary.figures(positive)}


def _data(made: Evaluation, positive: int) -> dict[str, Any]:
    summary, classes = made.summary, made.outcomes.classes
    spans = {key: summary.interval(key, positive) for key in summary.figures(positive)}
    data: dict[str, Any] = {
        "on": made.on.value,
        "after_edits": made.tuned,
        "flattered": made.flattered,
        "sample": made.model.schema.is_sample and not made.sample and made.on is not On.FILE,
        **dict.fromkeys(_ALWAYS),
        **_figures(summary, positive),
        "intervals": {key: list(span) for key, span in spans.items() if span},
        "folds": [],
    }
    if summary.confusion is not None:
        counts = [
            [int(cell) if cell.is_integer() else cell for cell in row]
            for row in summary.confusion.counts.tolist()
        ]
        data |= {
            "positive": classes[positive],
            "cutoff": made.model.decision.cutoff,
            "confusion": {
                actual: dict(zip(classes, row, strict=True))
                for actual, row in zip(classes, counts, strict=True)
            },
            "classes": {
                name: {key: each[at] for key, each in summary.by_class.items()}
                for at, name in enumerate(classes)
            },
            "macro": summary.averages(weighted=False),
            "weighted": summary.averages(weighted=True),
        }
    if made.held_out is not None:
        data["held_out"] = _figures(made.held_out, positive)
    if (validation := made.validation) is not None:
        data["folds"] = [
            {"fold": at + 1, **_figures(result.test, positive)}
            | ({"training": _figures(result.training, positive)} if result.training else {})
            for at, result in enumerate(validation.results)
        ]
        keys = [key for key in MEASURES if key in summary.figures(positive)]
        moments = {key: mean_and_std(validation.per_fold(key, positive)) for key in keys}
        data["fold_mean"] = {key: mean for key, (mean, _) in moments.items()}
        data["fold_sd"] = {key: std for key, (_, std) in moments.items()}
    return data
