"""The report's Kaplan–Meier figures."""

from engine.evaluation.evaluation import Evaluation
from engine.evaluation.survival_curves import (
    LEAF,
    RISK_GROUP,
    VIEW_KEY,
    By,
    choices_for,
    measured_curves,
)
from engine.project.project import Project, View, saved_in
from engine.report.blocks import Block, Figure, Section, table_blocks
from engine.results import ResultTable


def survival_section(project: Project, view: View, made: Evaluation) -> Section:
    """By risk group and by leaf, and as last chosen in the window."""
    choices = dict(choices_for(made.model))
    wanted: list[By] = [by for by in choices.values() if by in (RISK_GROUP, LEAF)]
    wanted.append(choices.get(saved_in(view, VIEW_KEY, ""), next(iter(choices.values()))))
    blocks: list[Block] = []
    for by in dict.fromkeys(wanted):
        chart, table = measured_curves(made, project.problem, by)
        # The figure has the numbers at risk.
        columns = [each for each in table.columns if not each.title.startswith("At risk")]
        blocks += [Figure([chart], chart.caption), *table_blocks(ResultTable(table.title, columns))]
    return Section("Survival curves", blocks)
