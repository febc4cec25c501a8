"""The report's section on a regression."""

from engine.export.report.blocks import (
    MOST_ROWS,
    Block,
    Grid,
    Paragraph,
    Picture,
    Section,
    left_out,
    table_blocks,
)
from engine.export.report.pictures import ACCENT, words
from engine.models.protocol import Model
from engine.models.regressions import sheets
from engine.models.regressions.analysis import analyse
from engine.models.regressions.forest import Forest, Line, forest_of
from engine.progress import Progress
from engine.project.project import Project

_PLOT, _MARGIN, _ROW = 170, 16, 18


def regression_section(project: Project, model: Model, progress: Progress) -> Section:
    analysis = analyse(project, model, progress)
    blocks: list[Block] = [Paragraph(f"{analysis.title}. {analysis.rows_text}")]
    blocks += [Paragraph(f"{each.title}. {each.text}", "caution") for each in analysis.concerns]
    if (forest := forest_of(analysis)).lines:
        blocks += [Paragraph("Effects", "heading"), _effects(forest)]
        blocks += left_out(len(forest.lines), "effects")
    if sentences := sheets.sentences(analysis):
        blocks += [Paragraph("In words", "heading"), *map(Paragraph, sentences[:MOST_ROWS])]
    for sheet in (
        sheets.coefficient_sheet(analysis),
        sheets.joint_sheet(analysis),
        sheets.measure_sheet(analysis),
        sheets.finding_sheet(analysis),
        sheets.predictor_check_sheet(analysis),
        sheets.step_sheet(analysis),
    ):
        if sheet:
            blocks += table_blocks(
                sheet.title, [each.title for each in sheet.fields], sheet.shown()
            )
    blocks += [Paragraph(sheets.SELECTION_PROVISO, "caution")] if analysis.steps else []
    for heading, lines in sheets.equations(analysis).items():
        blocks += [Paragraph(heading, "heading"), *map(Paragraph, lines)]
    return Section("Regression", blocks)


def _x(place: float) -> float:
    return round(_MARGIN + min(max(place, 0), 1) * _PLOT, 1)


def _whisker(forest: Forest, line: Line) -> Picture:
    shapes = f'<path d="M{_x(forest.no_effect)} 0v{_ROW}" stroke="#a5adb8"/>'
    if (whisker := line.whisker) is not None:
        shapes += f'<path d="M{_x(whisker.low)} 9H{_x(whisker.high)}" stroke="{ACCENT}"/>'
        if 0 <= whisker.middle <= 1:
            shapes += f'<circle cx="{_x(whisker.middle)}" cy="9" r="3.5" fill="{ACCENT}"/>'
    return Picture.drawn(_PLOT + 2 * _MARGIN, _ROW, shapes)


def _effects(forest: Forest) -> Grid:
    lines = forest.lines[:MOST_ROWS]
    header = [forest.measure, *(("Crude", "Adjusted") if forest.has_crude else ("Effect",)), "p"]
    rows = [
        [
            "\u2003" * (line.style == "level") + line.label,
            *[line.crude] * forest.has_crude,
            line.adjusted,
            line.p_value,
        ]
        for line in lines
    ]
    ticks = "".join(words(_x(place), 12, text) for place, text in forest.ticks)
    axis = Picture.drawn(_PLOT + 2 * _MARGIN, _ROW, ticks)
    return Grid(
        header, [*rows, [""] * len(header)], [*(_whisker(forest, each) for each in lines), axis]
    )
