"""Exporting the report and the workbook from the window."""

from engine.evaluation.separate_file import SeparateFile
from engine.progress import Progress
from engine.report.comparison_section import Compared
from gui.evaluation.evaluator import evaluator_of
from gui.exporting.naming import data_stem
from gui.models.comparer import Comparer
from gui.widgets.dialogs import choose_file_to_save
from gui.widgets.owner import save_in_background
from gui.window.main_window import Window

_FORMATS = {".html": "Web page", ".pdf": "PDF document"}


def _compared(window: Window) -> Compared | None:
    """What the Compare tab has, if it is up to date."""
    comparer = window.document.findChild(Comparer)
    if comparer is None or comparer.comparison is None or comparer.waiting():
        return None
    return Compared(comparer.comparison, comparer.results())


def export_report(window: Window) -> None:
    project = window.document.project
    assert project is not None
    # Taken together, because a step may finish while the file is being chosen.
    measure, view = evaluator_of(window).work(), dict(window.document.view)
    compared = _compared(window)
    path = choose_file_to_save(
        window, "Export the report", f"{data_stem(project)}_report", _FORMATS
    )
    if path is None:
        return

    def work(progress: Progress) -> None:
        from gui.rendering.report_files import write_report

        write_report(project, view, path, measure, progress, compared=compared)

    save_in_background(window, path, work, "Writing the report")


def export_workbook(window: Window) -> None:
    project = window.document.project
    assert project is not None and project.tree is not None
    tree, formats = project.tree, {".xlsx": "Excel workbook"}
    later = window.document.later_file and SeparateFile(*window.document.later_file)
    stem = f"{data_stem(project)}_{'policy' if tree.actions else 'tree'}"
    path = choose_file_to_save(window, "Export the workbook", stem, formats)
    if path is None:
        return

    def work(progress: Progress) -> None:
        from engine.export.workbook import write_tree_workbook

        write_tree_workbook(project, tree, path, progress, rules_first=False, later=later)

    save_in_background(window, path, work, "Writing the workbook")
