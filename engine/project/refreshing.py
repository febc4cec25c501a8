"""Carrying a project on to a later file. Its roles, steps and trees stay, and are recounted."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from msgspec import structs

from engine.arrays import Ints, Mask
from engine.data.core.kept_parts import keeping_parts
from engine.data.core.memory import OverBudget
from engine.data.core.naming import listed, quoted
from engine.data.core.options import GUESS_ALL, AmbiguousFile, ReadOptions
from engine.data.core.partition import Partition, draw_partition
from engine.data.core.pieces import in_pieces
from engine.data.core.problem import Problem
from engine.data.core.roles import Roles
from engine.data.core.sampled import Sampled
from engine.data.core.table import Column, Table
from engine.data.core.versions import conformed, earlier_rows
from engine.data.formulas.columns import as_read, file_columns
from engine.data.reading.conversion import with_kind
from engine.data.reading.formats.opening import open_source, plain_errors
from engine.data.reading.later_file import read_later
from engine.data.reading.proposals import is_identifier, settle_target
from engine.data.reading.sampling import open_table
from engine.errors import UserError
from engine.progress import Progress
from engine.project.preparation import replayed
from engine.project.project import Project, as_tree


@dataclass(frozen=True, eq=False)
class LaterData:
    # The file's own columns, under their own names.
    table: Table
    source: str
    options: ReadOptions
    sampled: Sampled | None = None


@dataclass(frozen=True, eq=False)
class Refreshed:
    before: Project
    after: Project
    # For each row of the new table, the old row that it is, or -1.
    origins: Ints
    # How many of the rows that were added had been in the project already.
    repeated: int = 0


def read_for_refresh(
    project: Project, path: Path, options: ReadOptions, progress: Progress
) -> LaterData:
    """With `options` where they say something, and otherwise as the project's own file was read."""
    earlier, required, used = as_read(project.table), _essential(project), _used(project)
    given = {key: x for key, x in structs.asdict(options).items() if x != getattr(GUESS_ALL, key)}
    same = structs.replace(project.read_options, **given)
    layout = dict.fromkeys(("sheet", "encoding", "delimiter", "quote", "header_row"))
    guessed = structs.replace(project.read_options, **(layout | given))

    def read(chosen: ReadOptions) -> LaterData:
        try:
            table = read_later(path, earlier, required, used, chosen, progress)
        except OverBudget:
            return _sample_for_refresh(project, path, chosen, progress)
        orders = {name: table[name].levels for name in chosen.orders if name in table}
        kept = structs.replace(chosen, orders=orders).only_for([x.name for x in table.specs])
        return LaterData(table, str(path.absolute()), kept)

    if same != guessed and Path(project.source).suffix.lower() == path.suffix.lower():
        try:
            return read(same)
        except AmbiguousFile:
            raise
        except UserError:
            pass  # This file is laid out in another way.
    return read(guessed)


def _sample_for_refresh(
    project: Project, path: Path, options: ReadOptions, progress: Progress
) -> LaterData:
    """Read afresh, except that the columns keep their kinds."""
    with plain_errors(path):
        names = open_source(path, options, progress).names
    filled = [column.spec for column in as_read(project.table).columns if len(column.present())]
    kinds = {spec.name: spec.kind for spec in filled if spec.kind.has_levels}
    options = structs.replace(options, kinds=kinds | options.kinds).only_for(names)
    table, sampled = open_table(path, options, progress)
    for spec in filled:
        if spec.name in table and table[spec.name].kind is not spec.kind:
            table = with_kind(table, spec.name, spec.kind)
    return LaterData(table, str(path.absolute()), options, sampled)


def reread(
    project: Project, table: Table, options: ReadOptions, sampled: Sampled | None = None
) -> LaterData:
    """The project's own file, read afresh. Numbers that were the target's classes are so again."""
    name = project.problem.target.spec.as_read.name
    if project.problem.has_classes and name in table:
        table = settle_target(table, name, options.kind_of(name) is not None)
    return LaterData(table, project.source, options, sampled)


def columns_lacking(project: Project, table: Table) -> list[str]:
    """The columns without which a project cannot be carried on to a file's table."""
    return [name for name in _essential(project) if name not in table]


def refreshed(
    project: Project, later: LaterData, progress: Progress, *, append: bool = False
) -> Refreshed:
    """Replace the rows with the later ones, or `append` those. Trees are only recounted.

    A forest or a regression cannot be recounted, so it is fitted again.
    """
    old, roles = project.table, project.problem.roles
    if append and (project.sampled or later.sampled):
        raise UserError(
            "Rows cannot be added where either table is held only as a sample. Put the files in one"
            " folder, and replace the rows with that."
        )
    needed = dict.fromkeys(_essential(project) + _used(project) * append)
    if lacking := [quoted(name) for name in needed if name not in later.table]:
        raise UserError(f"The project needs {listed(lacking, 10)}, which the file does not have.")
    table = replayed(old, _stacked(as_read(old), later.table) if append else later.table)
    same_file = later.source == project.source and not append
    roles = _roles_for(table, old, roles, new_inputs=same_file)
    progress.report(None, "Matching the rows")
    was = conformed(old, table.specs)
    added = rows_of(table, slice(old.row_count if append else 0, None))
    twins = origins = _origins(project, later, was, added, roles, same_file)
    if append:
        origins = np.concatenate([np.arange(old.row_count), np.full(len(twins), -1)])
    problem = Problem(table, roles, project.problem.dealing.suited_to(table))
    problem.check()
    problem, partition = _dealt(problem, project, origins, twins)
    source = project.source if append else later.source
    sources = dict.fromkeys((*project.other_sources, project.source, later.source))
    after = replace(
        _with_source(project, later, origins).with_rows(
            *in_pieces(problem, partition), progress, origins
        ),
        source=source,
        other_sources=tuple(each for each in sources if each not in ("", source)),
        read_options=project.read_options if append else later.options,
    )
    if project.problem.has_classes and after.problem.has_classes:
        positive = project.problem.classes[project.positive]
        if after.problem.classes[after.positive] != positive:
            # Another class is now the rarest, but the figures must go on meaning the same.
            after = replace(after, positive_class=positive)
    repeated = np.count_nonzero(_same_values(was, added, twins)) if append else 0
    return Refreshed(project, after, origins, int(repeated))


def _origins(
    project: Project, later: LaterData, old: Table, new: Table, roles: Roles, same_file: bool
) -> Ints:
    """A sample's rows are matched by their place in the source only if that kept its length."""
    if project.sampled is None and later.sampled is None:
        return earlier_rows(old, new, roles, same_file)
    (was, length), (now, later_length) = (
        (x.rows, x.total_rows) if x else (np.arange(table.row_count), table.row_count)
        for x, table in ((project.sampled, old), (later.sampled, new))
    )
    unchanged = same_file and not (project.sampled and project.sampled.trouble())
    if not (unchanged and length == later_length and project.sampled):
        return earlier_rows(old, new, roles)
    places = np.minimum(np.searchsorted(was, now), len(was) - 1)
    return np.where(was[places] == now, places, -1)


def _with_source(project: Project, later: LaterData, origins: Ints) -> Project:
    """Rows new to the sample are dealt afresh, though a tree may have learned from them."""
    models = dict(project.models)
    if project.sampled is not None and origins.min() < 0 <= origins.max():
        for name, model in project.models.items():
            if (tree := as_tree(model)) is not None and tree.grown_on_all:
                models[name] = replace(tree, saw_held_out=True)
    return replace(project, models=models, sampled=later.sampled)


def refitted(project: Project, progress: Progress) -> Project:
    """Every tree regrown on the present rows, around its hand work."""
    from engine.trees.fitting.fit import regrow_tree

    problem, rows, models = project.problem, project.partition.training, dict(project.models)
    for name, model in project.models.items():
        if (tree := as_tree(model)) is not None:
            settings = tree.recipe.without_chosen_size()
            models[name] = regrow_tree(tree, settings, problem, rows, progress)
    return replace(project, models=models)


def rows_of(table: Table, rows: Ints | slice) -> Table:
    return Table(tuple(Column(each.spec, each.values[rows]) for each in table.columns))


def _in_file(table: Table, columns: list[int]) -> list[str]:
    return [table.specs[at].as_read.name for at in file_columns(table.specs, columns)]


def _essential(project: Project) -> list[str]:
    """The file's columns for the outcome, the weights and the rule for rows."""
    table, roles = project.table, project.problem.roles
    names = (roles.target, roles.weight, roles.count, roles.event, table.scope and table.scope.name)
    return _in_file(table, [table.position(name) for name in names if name])


def _used(project: Project) -> list[str]:
    models = project.models.values()
    return _in_file(project.table, [at for model in models for at in model.used_columns()])


def _stacked(old: Table, new: Table) -> Table:
    specs = {spec.name: spec for spec in (*old.specs, *new.specs)}
    parts = [conformed(each, list(specs.values())).columns for each in (old, new)]
    columns = [
        Column(first.spec, np.concatenate([first.values, second.values]))
        for first, second in zip(*parts, strict=True)
    ]
    absent = [quoted(spec.name) for spec in old.specs if spec.name not in new]
    notes = [f"The added rows have no {listed(absent)}."] if absent else []
    return Table(tuple(columns), tuple(dict.fromkeys((*old.notes, *new.notes, *notes))))


def _roles_for(table: Table, old: Table, roles: Roles, new_inputs: bool) -> Roles:
    """A column that only a later file has is ignored: it may have been filled in afterwards."""
    added = [column for column in table.columns if column.name not in old]
    ids = {column.name for column in added if is_identifier(column)}
    ignored = set() if new_inputs else {column.name for column in added} - ids
    names = {spec.name for spec in table.specs}
    return structs.replace(
        roles,
        identifiers=(roles.identifiers | ids) & names,
        ignored=(roles.ignored | ignored) & names,
    )


def _dealt(
    problem: Problem, project: Project, origins: Ints, twins: Ints
) -> tuple[Problem, Partition]:
    """`twins` gives, for the last rows, the old row whose part each must share."""
    like = np.concatenate([origins[: len(origins) - len(twins)], twins])
    old = project.partition.own
    excluded = (origins >= 0) & old.excluded[origins]
    dealing = problem.dealing
    if dealing.start and not problem.table[dealing.by or ""].kind.has_levels:
        marked = dealing.marked(problem.table)
        if marked is not None and marked[problem.usable].all():
            # The whole file lies after the date, so its latest rows are held out instead.
            problem = replace(problem, dealing=structs.replace(dealing, start=""))
    drawn = draw_partition(problem, old.settings, excluded)
    return problem, keeping_parts(problem, drawn, project.problem.own, old, like)


def _same_values(old: Table, new: Table, twins: Ints) -> Mask:
    rows = np.flatnonzero(twins >= 0)
    same = np.ones(len(rows), np.bool_)
    for was, now in zip(old.columns, new.columns, strict=True):
        first, second = was.values[twins[rows]], now.values[rows]
        same &= (first == second) | was.missing()[twins[rows]] | now.missing()[rows]
    return same
