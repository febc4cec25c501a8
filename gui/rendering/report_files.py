"""Writing a project's report as HTML or PDF. No window is needed, and any thread will do."""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

from engine.evaluation.choice import saved_choice
from engine.evaluation.evaluation import Evaluation, evaluate
from engine.export.formats import write_text
from engine.files import replacing
from engine.progress import Progress
from engine.project.project import Project, View
from engine.report.blocks import Figure
from engine.report.comparison_section import Compared
from engine.report.composing import compose_report
from engine.report.web_page import report_html
from engine.trees.core.tree import Tree
from gui.rendering.diagram_files import ensure_application
from gui.rendering.diagram_page import DiagramPage
from gui.rendering.options import DiagramOptions, Direction
from gui.rendering.report_figures import inline_svg
from gui.rendering.report_pdf import report_pdf

# A diagram of up to this size can still be read once it is fitted to a page.
_WIDEST, _TALLEST = 1150, 1500
_LEAVES_TRIED = (20, 14, 10, 7, 5, 3)
_MOST_LEAVES_ON_SCREEN = 200


def _diagrams(
    tree: Tree, rated_class: int | None, for_screen: bool, progress: Progress
) -> list[Figure]:
    """As much of the tree as a page can show, and on a screen more of it to scroll through."""

    def diagram(most_leaves: int, direction: Direction) -> DiagramPage:
        options = DiagramOptions(
            most_leaves=most_leaves, direction=direction, rated_class=rated_class
        )
        return DiagramPage(tree, options, Progress())

    leaves = tree.structure.leaf_count
    counts = dict.fromkeys(min(count, leaves) for count in _LEAVES_TRIED)
    for count, direction in product(counts, Direction):
        progress.report(None, "Drawing the tree")
        picture = diagram(count, direction)
        if picture.width <= _WIDEST and picture.height <= _TALLEST:
            break
    if count == leaves:
        return [Figure(picture, f"The whole tree ({tree.summary()}), with its training rows.")]
    figures = [Figure(picture, f"The tree ({tree.summary()}), with its smaller branches folded.")]
    if for_screen:
        caption = "Show the whole tree" if leaves <= _MOST_LEAVES_ON_SCREEN else "Show more of it"
        figures.append(Figure(diagram(_MOST_LEAVES_ON_SCREEN, Direction.RIGHT), caption, True))
    return figures


def write_report(
    project: Project,
    view: View,
    path: Path,
    measure: Callable[[Progress], Evaluation],
    progress: Progress,
    title: str = "",
    compared: Compared | None = None,
) -> None:
    is_pdf = path.suffix.lower() == ".pdf"
    tree = project.tree
    diagrams = _diagrams(tree, project.rated_class, not is_pdf, progress) if tree else []
    report = compose_report(project, view, title, measure, diagrams, progress, compared)
    if not is_pdf:
        write_text(path, report_html(report, inline_svg), progress)
        return
    with replacing(path) as draft:
        draft.write_bytes(report_pdf(report, progress))


def write_saved_report(project: Project, view: View, path: Path, title: str) -> None:
    """Measured on the rows that were chosen when the project was saved."""
    ensure_application()
    measure = partial(evaluate, project, saved_choice(project, view))
    write_report(project, view, path, measure, Progress(), title)
