"""treewright export: write a diagram, rules, code or a report. Only drawing imports Qt."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from engine.commands.project_flags import add_project_arguments, chosen_project
from engine.commands.running import Outcome
from engine.errors import UserError
from engine.export.formats import (
    DEFAULT_SQL,
    RULE_TABLE_FORMATS,
    TEXT_FORMATS,
    SqlOptions,
    single_tree,
    write_model,
)
from engine.export.sql_dialects import DIALECTS, dialect_name
from engine.progress import Progress

if TYPE_CHECKING:
    from engine.project.project import Project

_SUFFIXES = (".svg", ".png", ".pdf", *TEXT_FORMATS, *RULE_TABLE_FORMATS, ".html")


def add_arguments(parser: ArgumentParser) -> None:
    add_project_arguments(parser, f"its suffix names the format: {' '.join(_SUFFIXES)}")
    add = parser.add_argument
    add("--report", action="store_true", help="make a .pdf the report, and not the diagram")
    add(
        "--dialect",
        type=dialect_name,
        choices=DIALECTS,
        default=DEFAULT_SQL.dialect,
        help="of the SQL (default: %(default)s)",
    )
    add(
        "--table",
        default=DEFAULT_SQL.table,
        metavar="NAME",
        help="the table that the SQL scores (default: %(default)s)",
    )
    add("--title", default="", metavar="TEXT", help="of a diagram or a report")
    add("--depth", type=int, metavar="N", help="draw only this many levels below the root")


def run(arguments: Namespace) -> Outcome:
    path: Path = arguments.output
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise UserError(f"Cannot export to {path.name}: use one of {' '.join(_SUFFIXES)}.")
    if arguments.report and suffix not in (".html", ".pdf"):
        raise UserError(f"A report is saved as .html or .pdf, not as {path.name}.")
    if arguments.depth is not None and arguments.depth < 0:
        raise UserError("--depth must be 0 or more.")
    project, view = chosen_project(arguments)
    if suffix in TEXT_FORMATS or suffix in RULE_TABLE_FORMATS:
        write_model(project, path, SqlOptions(arguments.dialect, arguments.table), Progress())
    elif suffix == ".html" or arguments.report or (suffix == ".pdf" and project.tree is None):
        from gui.rendering.report_files import write_saved_report

        write_saved_report(project, view, path, arguments.title)
    else:
        _write_diagram(project, path, arguments)
    return Outcome({"output": str(path), "bytes": path.stat().st_size}, f"Wrote {path}.")


def _write_diagram(project: Project, path: Path, arguments: Namespace) -> None:
    tree = single_tree(project, "A diagram")
    from gui.rendering.diagram_files import write_diagram
    from gui.rendering.options import DiagramOptions

    write_diagram(tree, path, DiagramOptions(title=arguments.title, depth=arguments.depth))
