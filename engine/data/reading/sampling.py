"""Opening a table whole or, if it exceeds the memory budget, on a sample."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from engine.arrays import sample_of
from engine.data.core.memory import working_memory
from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.sampled import Sampled, source_files
from engine.data.core.table import Column, Table
from engine.data.reading.read import read_table
from engine.progress import Progress


def open_table(
    path: Path, options: ReadOptions = GUESS_ALL, progress: Progress | None = None
) -> tuple[Table, Sampled | None]:
    table = read_table(path, options, progress)
    most = max(working_memory() // (24 * len(table.columns)), 500)
    if table.row_count <= most:
        return table, None
    rows = sample_of(np.arange(table.row_count), most)
    files = (replace(source_files(path)[0], rows=table.row_count),)
    columns = tuple(Column(each.spec, each.values[rows]) for each in table.columns)
    return Table(columns, table.notes), Sampled(str(path.absolute()), files, rows)
