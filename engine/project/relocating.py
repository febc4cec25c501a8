"""Pointing a sample to the new place of its source."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from engine.data.core.sampled import Sampled, source_files
from engine.data.reading.formats.opening import plain_errors
from engine.data.reading.scanning import Fragment, Scan
from engine.errors import UserError
from engine.progress import Progress
from engine.project.project import Project
from engine.threads import parallel_map


def with_source_at(project: Project, path: Path, progress: Progress) -> Project:
    """A copy has other dates, so it is known by its sizes and by holding the sample's rows."""
    old, table = project.sampled, project.table
    assert old is not None
    differs = UserError(
        f"{path.name} is not the table from which the sample was drawn. To go on with it, use"
        " Refresh with a later file."
    )
    with plain_errors(path):
        files = source_files(path)
    if [(x.name, x.size) for x in files] != [(x.name, x.size) for x in old.files]:
        raise differs
    pairs = zip(files, old.files, strict=True)
    files = tuple(structs.replace(now, rows=then.rows) for now, then in pairs)
    sampled: Sampled = replace(old, path=str(path.absolute()), files=files)
    own = [at for at, spec in enumerate(table.specs) if spec.formula is None]
    scan, read = Scan.of(sampled, table.specs, own, project.read_options), []

    def compare(fragment: Fragment) -> None:
        for first_row, batch, *_ in scan.batches(fragment, progress):
            rows = slice(*np.searchsorted(old.rows, [first_row, first_row + batch.row_count]))
            for at in own:
                found = batch.columns[at].values[old.rows[rows] - first_row]
                if not np.array_equal(found, table.columns[at].values[rows], equal_nan=True):
                    raise differs
            read.append(batch.row_count)
            progress.report(sum(read) / old.total_rows, "Checking that the rows are the same")

    parallel_map(compare, scan.fragments)
    return replace(project, source=sampled.path, sampled=sampled)
