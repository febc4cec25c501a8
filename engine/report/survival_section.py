"""The report's Kaplan–Meier figures."""

from engine.evaluation.evaluation import Evaluation
from engine.evaluation.survival_curves import (
    LEAF,
    RISK_GROUP,
    By,
    choices_for,
    chosen_by,
    measured_curves,
)
from engine.project.project import Project, View
from engine.report.blocks import Block, Figure, Section, table_blocks
from engine.results import ResultTable


def survival_section(project: Project, view: View, made: Evaluation) -> Section:
    """By risk group and by leaf, and as last chosen in the window."""
    wanted: list[By] = [by for _, by in choices_for(made.model) if by in (RISK_GROUP, LEAF)]
    wanted.append(chosen_by(made.model, view))
    blocks: list[Block] = []
    for by in dict.fromkeys(wanted):
        chart, table = measured_curves(made, project.problem, by)
        # The figure has the numbers at risk.
        columns = [each for each in table.columns if not each.title.startswith("At risk")]
        blocks += [Figure([chart], chart.caption), *table_blocks(ResultTable(table.title, columns))]
    return Section("Survival curves", blocks)
