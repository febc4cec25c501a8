"""Several models' frontiers on one slice, with the same rows, to be seen side by side."""

from collections.abc import Mapping

from engine.arrays import sample_of
from engine.frontier.colours import Colouring
from engine.frontier.frontier import Frontier
from engine.frontier.plane import Plane, default_columns, telling_slice
from engine.frontier.rows import Cloud, misclassified
from engine.frontier.scene import Choices, chosen_columns, stored_values
from engine.model.protocol import Model
from engine.progress import Progress
from engine.project.project import Project

_MOST_DOTS = 300


def side_by_side(
    project: Project, models: Mapping[str, Model], choices: Choices, progress: Progress
) -> tuple[dict[str, Frontier], str]:
    """The frontiers, and a caption. The first model picks any columns that were not chosen."""
    problem, training = project.problem, project.partition.training
    first, rows = next(iter(models.values())), sample_of(training, _MOST_DOTS)
    columns = chosen_columns(project, choices.columns)
    columns = columns or default_columns(first, problem, training, progress)
    plane = telling_slice(first, problem, rows, Plane.through(problem, rows, columns))
    plane = plane.holding(stored_values(choices.held, project.table))
    colouring = Colouring.of(problem, training)
    frontiers = {
        name: Frontier(
            model,
            plane,
            Cloud.of(problem, rows, plane, misclassified(model, problem, rows, progress)),
            colouring,
        )
        for name, model in models.items()
        if model.used_columns() or model is first
    }
    caption = f"{len(rows):,} of {len(training):,}" if len(rows) < len(training) else "The"
    caption += " training rows" + " (× misclassified)" * problem.has_classes
    others = dict.fromkeys(at for model in models.values() for at in plane.held_columns(model))
    return (
        frontiers,
        f"{caption}, over a slice at {plane.slice_text([*others], 12)}" if others else caption,
    )
