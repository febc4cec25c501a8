"""What a report is made of. Text is plain, and pictures are described for its writer to draw."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol, TypeAlias

from engine.charts import Chart, ShareBar
from engine.frontier.frontier import FrontierView
from engine.regression_analysis.forest_plot import ForestPlot
from engine.results import ResultTable

MOST_ROWS = 150
_MOST_COLUMNS = 12
_WIDEST_MATRIX = 30
_LONGEST_HEADER = 70


class Diagram(Protocol):
    """A tree, laid out by the report's writer, because measuring its text needs Qt."""

    width: float
    height: float


class ForestPart(NamedTuple):
    forest: ForestPlot
    shown: range


# Charts in a list stand side by side.
Picture: TypeAlias = Diagram | list[Chart] | ForestPart | FrontierView | ShareBar


class Paragraph(NamedTuple):
    text: str
    # "plain", "muted", "caution", or "heading" for a part of a section.
    tone: str = "plain"


class Facts(NamedTuple):
    pairs: Sequence[tuple[str, str]]


class Figure(NamedTuple):
    picture: Picture
    caption: str
    # On a screen only: it is folded away under its caption, and scrolls.
    is_extra: bool = False


# In a report, a table's last column may hold a ShareBar for each row.
Block: TypeAlias = Paragraph | Facts | Figure | ResultTable


class Section(NamedTuple):
    title: str
    blocks: list[Block]


class Tile(NamedTuple):
    title: str
    figure: str
    remark: str


class Report(NamedTuple):
    title: str
    subtitle: str
    tiles: list[Tile]
    cautions: list[str]
    sections: list[Section]


def table_blocks(table: ResultTable) -> list[Block]:
    """A titled table, without empty columns, and in parts if it is too wide for a page."""
    rows = range(min(len(table), MOST_ROWS))
    names, *others = table.take(rows).columns
    filled = [column for column in others if any(map(column.shown, rows))]
    footer = table.footer * (len(rows) == len(table))
    parts = [
        ResultTable(table.title, [names, *filled[start : start + _MOST_COLUMNS]], footer)
        for start in range(0, max(len(filled), 1), _MOST_COLUMNS)
    ]
    return [Paragraph(table.title, "heading"), *parts, *left_out(len(table), "rows")]


def matrix_blocks(table: ResultTable) -> list[Block]:
    """A table with the same classes down and across. Long names head their columns by number."""
    if len(table) > _WIDEST_MATRIX:
        remark = f"{table.title}: too large for a page, with {len(table):,} classes."
        return [Paragraph(remark, "muted")]
    names, *others = table.columns
    if sum(map(len, names.values)) > _LONGEST_HEADER:
        names = replace(names, values=[f"({at}) {name}" for at, name in enumerate(names.values, 1)])
        others = [replace(column, title=f"({at})") for at, column in enumerate(others, 1)]
    return table_blocks(ResultTable(table.title, [names, *others]))


def left_out(count: int, what: str) -> list[Block]:
    remark = Paragraph(f"The first {MOST_ROWS} of {count:,} {what} are shown.", "muted")
    return [remark] if count > MOST_ROWS else []
