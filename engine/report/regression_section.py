"""A regression as a section of the report, and as a web page or a workbook of its own."""

from collections.abc import Callable
from pathlib import Path

from engine.errors import UserError
from engine.export.formats import write_text
from engine.progress import Progress
from engine.regression_analysis import tables
from engine.regression_analysis.forest_plot import forest_plot_of
from engine.regression_analysis.results import Analysis
from engine.report.blocks import (
    MOST_ROWS,
    Block,
    Figure,
    ForestPart,
    Paragraph,
    Picture,
    Report,
    Section,
    left_out,
    table_blocks,
)
from engine.report.web_page import report_html
from engine.results import ResultColumn, ResultTable, write_results

_LINES_A_PAGE = 40


def regression_section(analysis: Analysis) -> Section:
    blocks: list[Block] = [Paragraph(f"{analysis.title}. {analysis.rows_text}")]
    blocks += [Paragraph(f"{each.title}. {each.text}", "caution") for each in analysis.concerns]
    forest = forest_plot_of(analysis)
    blocks += [Paragraph("Effects", "heading")] if (rows := range(len(forest.lines))) else []
    for at in rows[::_LINES_A_PAGE]:
        blocks.append(Figure(ForestPart(forest, rows[at : at + _LINES_A_PAGE]), ""))
    blocks += [Figure([chart], chart.caption) for chart in analysis.curves.values()]
    if sentences := tables.sentences(analysis):
        blocks += [Paragraph("In words", "heading"), *map(Paragraph, sentences[:MOST_ROWS])]
        blocks += left_out(len(sentences), "sentences")
    for table in tables.all_tables(analysis):
        blocks += table_blocks(table)
    blocks += [Paragraph(tables.SELECTION_PROVISO, "caution")] if analysis.steps else []
    for heading, lines in tables.equations(analysis).items():
        blocks += [Paragraph(heading, "heading"), *map(Paragraph, lines)]
    return Section("Regression", blocks)


def write_analysis(path: Path, analysis: Analysis, draw: Callable[[Picture], str]) -> None:
    """`draw` gives a picture's SVG."""
    if path.suffix.lower() == ".html":
        report = Report(analysis.title, "", [], [], [regression_section(analysis)])
        write_text(path, report_html(report, draw), Progress())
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
