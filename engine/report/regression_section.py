"""The report's section on a regression."""

from engine.model.protocol import Model
from engine.progress import Progress
from engine.project.project import Project
from engine.regression_analysis import tables
from engine.regression_analysis.analysis import analyse
from engine.report.blocks import (
    MOST_ROWS,
    Block,
    Figure,
    Paragraph,
    Picture,
    Section,
    table_blocks,
)
from engine.report.forest_plot_svg import forest_drawings


def regression_section(project: Project, model: Model, progress: Progress) -> Section:
    analysis = analyse(project, model, progress)
    blocks: list[Block] = [Paragraph(f"{analysis.title}. {analysis.rows_text}")]
    blocks += [Paragraph(f"{each.title}. {each.text}", "caution") for each in analysis.concerns]
    if drawings := forest_drawings(analysis):
        blocks += [
            Paragraph("Effects", "heading"),
            *(Figure(Picture.of(svg), "") for svg in drawings),
        ]
    if sentences := tables.sentences(analysis):
        blocks += [Paragraph("In words", "heading"), *map(Paragraph, sentences[:MOST_ROWS])]
    for sheet in tables.all_sheets(analysis):
        blocks += table_blocks(sheet.title, sheet.header, sheet.shown())
    blocks += [Paragraph(tables.SELECTION_PROVISO, "caution")] if analysis.steps else []
    for heading, lines in tables.equations(analysis).items():
        blocks += [Paragraph(heading, "heading"), *map(Paragraph, lines)]
    return Section("Regression", blocks)
