"""A regression as a section of the report, and as a web page or a workbook of its own."""

from pathlib import Path

from engine.errors import UserError
from engine.export.formats import write_text
from engine.progress import Progress
from engine.regression_analysis import tables
from engine.regression_analysis.results import Analysis
from engine.report.blocks import (
    MOST_ROWS,
    Block,
    Figure,
    Paragraph,
    Picture,
    Report,
    Section,
    left_out,
    table_blocks,
)
from engine.report.forest_plot_svg import forest_drawings
from engine.report.web_page import report_html
from engine.results import ResultColumn, ResultTable, write_results


def regression_section(analysis: Analysis) -> Section:
    blocks: list[Block] = [Paragraph(f"{analysis.title}. {analysis.rows_text}")]
    blocks += [Paragraph(f"{each.title}. {each.text}", "caution") for each in analysis.concerns]
    if drawings := forest_drawings(analysis):
        blocks += [
            Paragraph("Effects", "heading"),
            *(Figure(Picture.of(svg), "") for svg in drawings),
        ]
    if sentences := tables.sentences(analysis):
        blocks += [Paragraph("In words", "heading"), *map(Paragraph, sentences[:MOST_ROWS])]
        blocks += left_out(len(sentences), "sentences")
    for table in tables.all_tables(analysis):
        blocks += table_blocks(table)
    blocks += [Paragraph(tables.SELECTION_PROVISO, "caution")] if analysis.steps else []
    for heading, lines in tables.equations(analysis).items():
        blocks += [Paragraph(heading, "heading"), *map(Paragraph, lines)]
    return Section("Regression", blocks)


def write_analysis(path: Path, analysis: Analysis) -> None:
    if path.suffix.lower() == ".html":
        report = Report(analysis.title, "", [], [], [regression_section(analysis)])
        write_text(path, report_html(report), Progress())
    elif path.suffix.lower() == ".xlsx":
        words = [analysis.title, analysis.rows_text, *tables.sentences(analysis)]
        words += [tables.SELECTION_PROVISO] if analysis.steps else []
        for heading, lines in tables.equations(analysis).items():
            words += [f"{heading}:", *lines]
        # The most that a cell holds.
        in_words = ResultColumn("In words", [line[:32_767] for line in words])
        write_results(
            path, [*tables.all_tables(analysis, True), ResultTable("In words", [in_words])]
        )
    else:
        raise UserError(f"Cannot write {path.name}: a regression is saved as .xlsx or .html.")
