"""What a report is made of. All text is plain, and sizes are in CSS pixels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

MOST_ROWS = 150
_MOST_COLUMNS = 12
_WIDEST_MATRIX = 30
_LONGEST_HEADER = 70
_FIGURE = re.compile(r"[-−<>(]?[\d,.]*\d[\d,.e+−%() -]*(?:to .*|%\))?|undefined|–|")


class Picture(NamedTuple):
    """An <svg> element with a viewBox, in which users' text is already escaped."""

    svg: str
    width: float
    height: float

    @staticmethod
    def of(svg: str) -> "Picture":
        box = re.search(r'viewBox="([^"]+)"', svg)
        assert box is not None
        width, height = map(float, box[1].split()[2:])
        return Picture(svg, width, height)

    @staticmethod
    def drawn(width: float, height: float, shapes: str) -> "Picture":
        start = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"'
        return Picture(f'{start} font-family="sans-serif">{shapes}</svg>', width, height)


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


@dataclass(frozen=True)
class Grid:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    # For one more column: a small picture for each row.
    pictures: Sequence[Picture] = ()

    @cached_property
    def numeric(self) -> list[bool]:
        """Which columns hold figures, and so are set flush right. The first names the rows."""
        return [
            at > 0 and all(len(row[at]) < 40 and _FIGURE.fullmatch(row[at]) for row in self.rows)
            for at in range(len(self.header))
        ]


Block: TypeAlias = Paragraph | Facts | Figure | Grid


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


def table_blocks(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Block]:
    """A titled table, without empty columns, and in parts if it is too wide for a page."""
    filled = [at for at in range(1, len(header)) if any(row[at] for row in rows)]
    blocks: list[Block] = [Paragraph(title, "heading")]
    for start in range(0, max(len(filled), 1), _MOST_COLUMNS):
        kept = [0, *filled[start : start + _MOST_COLUMNS]]
        cells = [[row[at] for at in kept] for row in rows[:MOST_ROWS]]
        blocks.append(Grid([header[at] for at in kept], cells))
    return blocks + left_out(len(rows), "rows")


def matrix_blocks(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Block]:
    """A table with the same classes down and across. Long names head their columns by number."""
    if len(rows) > _WIDEST_MATRIX:
        return [Paragraph(f"{title}: too large for a page, with {len(rows):,} classes.", "muted")]
    if sum(map(len, header[1:])) > _LONGEST_HEADER:
        header = [header[0], *(f"({at})" for at in range(1, len(header)))]
        rows = [[f"({at}) {row[0]}", *row[1:]] for at, row in enumerate(rows, 1)]
    return table_blocks(title, header, rows)


def left_out(count: int, what: str) -> list[Block]:
    remark = Paragraph(f"The first {MOST_ROWS} of {count:,} {what} are shown.", "muted")
    return [remark] if count > MOST_ROWS else []
