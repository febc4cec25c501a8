"""A quick look at how a file would be read with some options."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine.data.core.options import GUESS_ALL, AmbiguousFile, ReadOptions
from engine.data.core.table import Table
from engine.data.reading.formats.opening import open_source, plain_errors
from engine.data.reading.formats.source import Block, Source
from engine.data.reading.read import typed_table
from engine.errors import UserError
from engine.progress import Progress

_MOST_CELLS = 200_000


@dataclass(frozen=True)
class Preview:
    table: Table | None = None
    # False if the table holds only the file's first rows.
    whole: bool = True
    # The sheet, encoding, delimiter and header row in use.
    found: ReadOptions = GUESS_ALL
    sheets: tuple[str, ...] = ()
    # The first rows as written, titles included.
    head: Sequence[Sequence[str]] = ()
    # An AmbiguousFile comes with a table, which follows its first choice.
    problem: UserError | None = None


def preview(origin: Path | bytes, options: ReadOptions, progress: Progress) -> Preview:
    """`origin` is a file, or pasted text as UTF-8. Its faults are returned, not raised."""
    shown = Preview()
    try:
        with plain_errors(origin):
            source = open_source(origin, options, progress)
            shown = Preview(found=source.found, sheets=source.sheets, head=source.head)
            cut = _cut_short(source)
            table = typed_table(source, options.only_for(source.names), progress)
            return replace(shown, table=table, whole=not cut)
    except AmbiguousFile as question:
        answered = preview(origin, question.choices[0].options, progress)
        about_sheets = question.choices[0].options.sheet != options.sheet
        return answered if about_sheets else replace(answered, problem=question)
    except UserError as error:
        return replace(shown, problem=error)


def _cut_short(source: Source) -> list[bool]:
    """Make the source end early. The list gets an entry if that leaves rows out."""
    all_blocks, cut = source.blocks, []

    def blocks() -> Iterator[Block]:
        cells = 0
        for block in all_blocks():
            cells += len(block.columns) * len(block.columns[0])
            yield Block(block.columns, 1.0)
            if cells >= _MOST_CELLS and block.done < 1:
                cut.append(True)
                return

    source.blocks, source.is_preview = blocks, True
    return cut
