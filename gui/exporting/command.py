"""treewright export: write a diagram, slides, rules, code or a report. Only drawing needs Qt."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine.commands.project_flags import add_project_arguments, chosen_project
from engine.commands.running import Outcome
from engine.data.core.limits import MAX_ROWS
from engine.errors import UserError
from engine.export.formats import (
    DEFAULT_SQL,
    RULE_TABLE_FORMATS,
    TEXT_FORMATS,
    SqlOptions,
    single_tree,
    write_model,
)
from engine.export.outputs import Stored
from engine.export.sql_dialects import DIALECTS, dialect_name
from engine.progress import Progress
from engine.project.project import Project

_SUFFIXES = (".svg", ".png", ".pdf", ".pptx", *TEXT_FORMATS, *RULE_TABLE_FORMATS, ".html")


def add_arguments(parser: ArgumentParser) -> None:
    add_project_arguments(parser, f"its suffix names the format: {' '.join(_SUFFIXES)}")
    add = parser.add_argument
    add("--report", action="store_true", help="make a .pdf the report, and not the diagram")
    dialect_help = f"of the SQL (default: {DEFAULT_SQL.dialect})"
    add("--dialect", type=dialect_name, choices=DIALECTS, help=dialect_help)
    add("--table", metavar="NAME", help=f"that the SQL scores (default: {DEFAULT_SQL.table})")
    stored_help = f"how that table holds numbers and dates (default: {DEFAULT_SQL.stored})"
    add("--stored", choices=[each.value for each in Stored], help=stored_help)
    add("--title", metavar="TEXT", help="of a diagram, slides or a report")
    add("--depth", type=int, metavar="N", help="draw only this many levels below the root")


def run(arguments: Namespace) -> Outcome:
    path: Path = arguments.output
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise UserError(f"Cannot export to {path.name}: use one of {' '.join(_SUFFIXES)}.")
    if arguments.report and suffix not in (".html", ".pdf"):
        raise UserError(f"A report is saved as .html or .pdf, not as {path.name}.")
    if not 0 <= (arguments.depth or 0) <= MAX_ROWS:
        raise UserError(f"--depth must be from 0 to {MAX_ROWS:,}.")
    project, view = chosen_project(arguments)
    is_text = suffix in TEXT_FORMATS or suffix in RULE_TABLE_FORMATS
    is_report = suffix == ".html" or arguments.report or (suffix == ".pdf" and project.tree is None)
    for name, applies in (
        ("dialect", suffix == ".sql"),
        ("table", suffix == ".sql"),
        ("stored", suffix == ".sql"),
        ("title", not is_text),
        ("depth", not is_text and not is_report),
    ):
        if getattr(arguments, name) is not None and not applies:
            raise UserError(f"--{name} does not apply to {'a report' if is_report else path.name}.")
    if is_text:
        table = DEFAULT_SQL.table if arguments.table is None else arguments.table
        stored = Stored(arguments.stored or DEFAULT_SQL.stored)
        sql = SqlOptions(arguments.dialect or DEFAULT_SQL.dialect, table, stored)
        write_model(project, path, sql, Progress())
    elif is_report:
        from gui.rendering.report_files import write_saved_report

        write_saved_report(project, view, path, arguments.title or "")
    else:
        _write_diagram(project, path, arguments)
    return Outcome({"output": str(path), "bytes": path.stat().st_size}, f"Wrote {path}.")


def _write_diagram(project: Project, path: Path, arguments: Namespace) -> None:
    tree = single_tree(project, "A diagram")
    from gui.rendering.diagram_files import Pages
    from gui.rendering.options import DiagramOptions

    title, rated_class = arguments.title or "", project.rated_class
    options = DiagramOptions(title=title, depth=arguments.depth, rated_class=rated_class)
    if path.suffix.lower() == ".pptx":
        from gui.rendering.slides import Slides

        Slides(tree, options, Progress()).save(path)
    else:
        Pages(tree, options).save(path)
