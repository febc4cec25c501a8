"""treewright predict: score a data file with a project's model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine.commands.project_flags import add_project_arguments, chosen_project
from engine.commands.reading_flags import add_reading_flags, reading_options
from engine.commands.running import Outcome
from engine.data.writing.tables import check_table_path
from engine.export.scoring import score_file


def add_arguments(parser: ArgumentParser) -> None:
    add_project_arguments(parser, "a .csv, .xlsx or .parquet file")
    parser.add_argument("data", type=Path, metavar="DATA", help="the table to score")
    add_reading_flags(parser)


def run(arguments: Namespace) -> Outcome:
    check_table_path(arguments.output)
    options = reading_options(arguments)
    project, _ = chosen_project(arguments)
    model = project.models[project.active]
    scored = score_file(
        model,
        arguments.data,
        arguments.output,
        options,
        training=project.table,
        byte_order_mark=False,
    )
    data = {
        "output": str(arguments.output),
        "rows": scored.rows,
        "predicted": scored.predicted,
        "unseen": scored.unseen,
        "missing": scored.missing,
        "notes": scored.notes,
    }
    return Outcome(data, scored.summary(arguments.output), scored.notes)
