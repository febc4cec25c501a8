"""The arguments that commands share: a project, one of its models and an output."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine.commands.reading_flags import reading_options
from engine.data.core.naming import listed, quoted
from engine.data.core.options import GUESS_ALL
from engine.errors import UserError
from engine.evaluation.choice import saved_later_file, saved_test_file
from engine.evaluation.separate_file import SeparateFile
from engine.progress import Progress
from engine.project.file import load_project
from engine.project.overwriting import check_output
from engine.project.project import Project, View

if TYPE_CHECKING:
    from engine.trees.core.all_rows import AllRows


def add_project_arguments(parser: ArgumentParser, output: str = "") -> None:
    parser.add_argument("project", type=Path, metavar="PROJECT", help="a .treewright file")
    if output:
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help=output)
    parser.add_argument("--model", metavar="NAME", help="one of its models; the active by default")


def chosen_project(arguments: Namespace) -> tuple[Project, View]:
    """The project, with the chosen model active. No output may replace it or its data."""
    project, view = load_project(arguments.project, Progress())
    if output := getattr(arguments, "output", None):
        protect_inputs(output, project, view, arguments.project)
    if not project.models:
        raise UserError(f"{arguments.project.name} has no model.")
    name = arguments.model or project.active
    if name not in project.models:
        names = listed([quoted(each) for each in project.models], 10)
        raise UserError(f"The project has no model named {quoted(name)}. It has {names}.")
    return replace(project, active=name), view


def counts_of_all_rows(project: Project, progress: Progress) -> tuple[AllRows | None, list[str]]:
    """The active tree's, as saved or else from a pass. For a sample without them, a note on why."""
    if project.sampled is None:
        return None, []
    from engine.streaming.counting import count_tree, why_not_counted

    tree, trouble = project.tree, why_not_counted(project) or project.sampled.trouble()
    if tree is not None and (saved := tree.all_counts) is not None:
        priced = {each.column for each in project.payoffs} <= {None, *saved.money_columns}
        if trouble or (priced and saved.has_errors_of(tree.node_predictions)):
            stale = [f"{trouble} These are the saved counts of all its rows."] * bool(trouble)
            return saved, saved.notes() + stale
    if tree is None or trouble:
        return None, [f"{trouble} These figures are from {project.sampled.label}."]
    counts = count_tree(project, tree, progress)
    return counts, counts.notes()


def protect_inputs(output: Path, project: Project, view: View, project_path: Path) -> None:
    """As `check_output`, with the test file and the later file that the project remembers."""
    found = (saved(view).find(project_path) for saved in (saved_test_file, saved_later_file))
    check_output(output, project, project_path, filter(None, found))


def separate_file(arguments: Namespace) -> SeparateFile | None:
    """That of --data, to be read as the flags say."""
    options = reading_options(arguments)
    if options != GUESS_ALL and not arguments.data:
        raise UserError("The flags for reading a file apply only with --data.")
    return SeparateFile(arguments.data, options) if arguments.data else None


def add_positive_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--positive", metavar="CLASS", help="by default the rarest class")


def with_positive(project: Project, name: str | None) -> Project:
    if name is not None and name not in project.problem.classes:
        classes = listed([quoted(each) for each in project.problem.classes], 12) or "none"
        raise UserError(f"The project has no class {quoted(name)}. It has {classes}.")
    return project if name is None else replace(project, positive_class=name)
