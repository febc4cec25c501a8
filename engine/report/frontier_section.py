"""The report's picture of the frontier."""

from engine.arrays import sample_of
from engine.frontier.frontier import Frontier, FrontierView
from engine.frontier.scene import Choices
from engine.progress import Progress
from engine.project.project import Project, View, saved_in
from engine.report.blocks import Figure, Section

_CELLS = (210, 125)
_MOST_DOTS = 1500


def frontier_section(project: Project, view: View, progress: Progress) -> Section:
    """Raises UserError if the table has fewer than two inputs."""
    model, rows = project.models[project.active], project.partition.training
    shown, columns = sample_of(rows, _MOST_DOTS), _frontier_columns(project, view)
    frontier = Frontier.of(model, project.problem, shown, progress, columns)
    box = frontier.plane.whole
    marks = frontier.marks(box, _CELLS)
    caption = f"What the model predicts, under its training rows. {frontier.rows_text(marks)}."
    if len(shown) < len(rows):
        caption += f" They are a random sample of {len(rows):,}."
    if held := frontier.plane.slice_text(frontier.plane.held_columns(model), 20):
        caption += f" The regions are a slice of the model at {held}."
    picture = FrontierView(frontier, frontier.backdrop(box, _CELLS, progress), marks)
    return Section("Frontier", [Figure(picture, caption)])


def _frontier_columns(project: Project, view: View) -> tuple[int, int] | None:
    """The pair that the analyst chose in the window, if it is still a pair of inputs."""
    names = saved_in(view, "frontier", Choices()).columns or ()
    inputs = {project.table.specs[at].name: at for at in project.problem.inputs}
    chosen = [inputs[name] for name in dict.fromkeys(names) if name in inputs]
    return (chosen[0], chosen[1]) if len(chosen) == 2 else None
