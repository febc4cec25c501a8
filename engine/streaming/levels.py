"""Finding the levels that formulas give only to rows beyond the sample."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from engine.data.core.naming import listed, quoted
from engine.data.core.pieces import in_pieces
from engine.data.core.table import Table
from engine.data.formulas.columns import MOST_LEVELS, may_lack_levels, with_levels
from engine.data.reading.scanning import Fragment, Scan
from engine.errors import UserError
from engine.progress import Progress
from engine.project.project import Project
from engine.project.targets import unnarrowed, with_classes_in_scope
from engine.threads import parallel_map


def with_all_levels(project: Project, inputs: Collection[int], progress: Progress) -> Project:
    """With every level that rows in scope have in the target and these inputs.

    It takes a pass only if a formula can give a level that it has not given in the sample.
    """
    table, problem = project.table, project.problem.own
    target = unnarrowed(table, problem.roles.target)
    specs = (table[target].spec, *(table.specs[at] for at in inputs))
    names = {spec.name for spec in specs if may_lack_levels(spec, table)}
    names |= {target} - {problem.roles.target}
    if not names or project.sampled is None:
        return project
    found, roles, notes = _levels_in_scope(project, names, progress), problem.roles, []
    for name in sorted(names):
        own = roles.target if name == target else name
        if not (new := found[name].difference(project.table[own].spec.as_read.levels)):
            continue
        table = with_levels(table, name, new) if table[name].spec.formula else table
        levels = listed([quoted(each) for each in sorted(new)])
        notes.append(f"{quoted(name)} also has {levels}, which no row of the sample gave it.")
        if own != name:
            table, roles = with_classes_in_scope(table, roles, found[name])
    if not notes:
        return project
    table = Table(table.columns, (*table.notes, *notes))
    problem = replace(problem, table=table, roles=roles)
    problem, partition = in_pieces(problem, project.partition.own)
    if not project.models:
        return replace(project, problem=problem, partition=partition)
    return project.with_rows(problem, partition, progress, np.arange(table.row_count))


def _levels_in_scope(project: Project, names: set[str], progress: Progress) -> dict[str, set[str]]:
    table, sampled, read = project.table, project.sampled, []
    assert sampled is not None
    scan = Scan.of(sampled, table.specs, [*map(table.position, names)], project.read_options)
    found: dict[str, set[str]] = {name: set() for name in names}

    def collect(fragment: Fragment) -> None:
        for batch in scan.batches(fragment, progress):
            rows = slice(None) if batch.table.in_scope is None else batch.table.in_scope
            for name, levels in found.items():
                column = batch.computed.get(name) or batch.table[name]
                texts = column.spec.as_read.levels
                levels.update([texts[at] for at in np.unique(column.present(rows))])
                if len(levels) > MOST_LEVELS:
                    raise UserError(
                        f"On all rows, {quoted(name)} has over {MOST_LEVELS:,} levels, which is the"
                        " limit for a computed column. Ignore it, or make it continuous."
                    )
            read.append(batch.table.row_count)
            progress.report(sum(read) / sampled.total_rows, "Finding the levels of all rows")

    parallel_map(collect, scan.fragments)
    return found
