"""treewright refresh PROJECT DATA -o NEW.treewright"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from engine.commands.project_flags import protect_inputs
from engine.commands.reading_flags import add_reading_flags, reading_options
from engine.commands.running import Outcome
from engine.errors import UserError
from engine.evaluation.choice import LATER_FILE_KEY, saved_later_file
from engine.files import refuse_to_replace
from engine.progress import Progress
from engine.project.file import load_project, save_project
from engine.project.losses import splits_lost
from engine.project.refreshing import read_for_refresh, refitted, refreshed
from engine.report.refresh_summary import summarise_refresh


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("project", type=Path, metavar="PROJECT", help="a .treewright file")
    add("data", type=Path, metavar="DATA", help="a later file with the same columns")
    add("-o", "--output", type=Path, required=True, metavar="NEW.treewright")
    add("--append", action="store_true", help="add its rows to the project's, which stay")
    add("--regrow", action="store_true", help="then regrow the trees around their hand work")
    add_reading_flags(parser)


def run(arguments: Namespace) -> Outcome:
    output, options, progress = arguments.output, reading_options(arguments), Progress()
    refuse_to_replace(output, arguments.data, "the data file")
    project, view = load_project(arguments.project, progress)
    protect_inputs(output, project, view, arguments.project)
    later = read_for_refresh(project, arguments.data, options, progress)
    made = refreshed(project, later, progress, append=arguments.append)
    if lost := splits_lost(project, made.after):
        raise UserError(f"{' '.join(lost)} Nothing was saved.")
    summary = summarise_refresh(made)
    after = refitted(made.after, progress) if arguments.regrow else made.after
    if saved_later_file(view).name == arguments.data.name:
        # Its rows are now the project's own, and no test of the tree.
        del view[LATER_FILE_KEY]
    save_project(output, after, view, progress)
    known = set(project.notes())
    notes = [note for note in replace(after, models={}).notes() if note not in known]
    table = summary.leaves.text() if summary.leaves else ""
    trees = "regrown" if arguments.regrow else "recounted"
    blocks = ("\n".join(summary.lines), table, f"Saved as {output}, with the trees {trees}.")
    data = {"output": str(output), **summary.facts, "notes": notes}
    return Outcome(data, "\n\n".join(filter(None, blocks)), notes)
