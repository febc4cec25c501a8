"""The report's comparison of models."""

from contextlib import suppress
from typing import NamedTuple

from engine.errors import UserError
from engine.evaluation.choice import saved_choice
from engine.evaluation.comparison import Comparison, Result, length_warning, line_up
from engine.evaluation.comparison_figures import Standings, measures_for
from engine.evaluation.comparison_table import curves_chart, table_columns
from engine.evaluation.measures import MEASURES
from engine.progress import Progress
from engine.project.project import Project, View
from engine.report.blocks import Block, Figure, Paragraph, Section, table_blocks
from engine.results import ResultTable

# A report gives the same figures each time, and keeps to what fits a page.
_LEFT_OUT = ("Fit (s)", "Fold leaves", "SD")


class Compared(NamedTuple):
    comparison: Comparison
    # By the models' names.
    results: dict[str, Result]


def own_models_compared(project: Project, view: View, progress: Progress) -> Compared | None:
    """None for a project of one model, or if it would take minutes."""
    plan = saved_choice(project, view).plan
    if len(project.models) < 2 or length_warning(project, plan):
        return None
    try:
        comparison, results = Comparison.deal(project, plan), {}
    except UserError:
        return None
    for each in line_up(project)[0]:
        if each.model is not None:
            progress.report(None, f"Comparing {each.name}")
            with suppress(UserError):
                results[each.name] = comparison.run(each, progress.silent())
    return Compared(comparison, results)


def comparison_sections(project: Project, compared: Compared | None) -> list[Section]:
    """One, unless the active model has nothing to be compared with."""
    if compared is None or project.active not in compared.results or len(compared.results) < 2:
        return []
    results = compared.results
    measure = measures_for(project, results)[0]
    standings = Standings.of(results, project, measure, project.active)
    said = (
        f"{standings.verdict} Measured by {compared.comparison.description}, which repeats each"
        f" model's procedure. “Held out” and the differences from {project.active} are in"
        f" {MEASURES[measure].title}."
    )
    blocks: list[Block] = [Paragraph(said)]
    notes = [*standings.cautions, *line_up(project)[1]]
    if absent := [name for name in project.models if name not in results]:
        notes.append(f"Not compared: {', '.join(absent)}.")
    blocks += [Paragraph(each, "caution") for each in notes]
    columns = [each for each in table_columns(standings) if each.title not in _LEFT_OUT]
    blocks += table_blocks(ResultTable("Means over the folds", columns))
    blocks.append(Figure([curves_chart(standings, project, project.active)], ""))
    return [Section("Comparison", blocks)]
