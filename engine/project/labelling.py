"""Renaming a column and labelling its levels. Neither moves a row or changes a tree's decisions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import numpy as np
from msgspec import structs

from engine.arrays import Array, Floats
from engine.data.core.naming import quoted
from engine.data.core.problem import Problem
from engine.data.core.roles import Role
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.data.formulas.checking import level_numbers
from engine.data.formulas.columns import dependents
from engine.data.reading.conversion import converted
from engine.data.reading.levels import are_plain_numbers
from engine.errors import UserError
from engine.model.protocol import Model
from engine.progress import Progress
from engine.project.all_rows import counted_columns
from engine.project.project import Project, as_tree

if TYPE_CHECKING:
    from engine.trees.core.tree import Tree

LONGEST_NAME = 200
MOST_LABELLED_NUMBERS = 30
# The texts in roles, dealings and recipes that only a coincidence makes a column's name.
_NO_COLUMN_NAMES = ("start", "event_value", "monotone_class", "method")
_Settings = TypeVar("_Settings", bound=msgspec.Struct)


def tidy_name(text: str) -> str:
    name = " ".join(text.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise UserError(f"A column needs a name, of at most {LONGEST_NAME} characters.")
    return name


def free_name(table: Table, text: str, own: str | None = None) -> str:
    """The name, if no other column has it, here or in the file."""
    name = tidy_name(text)
    if any(name in (spec.name, spec.file_name) for spec in table.specs if spec.name != own):
        raise UserError(f"There is a column named {quoted(name)} already.")
    return name


def renamed(project: Project, old: str, text: str, progress: Progress) -> Project:
    if text == old or (new := free_name(project.table, text, old)) == old:
        return project

    def respecified(spec: ColumnSpec) -> ColumnSpec:
        if spec.formula:
            spec = structs.replace(spec, formula=spec.formula.renamed(old, new))
        return spec.named(new) if spec.name == old else spec

    def in_settings(field: str, value: Any) -> Any:
        if field in ("references", "monotone"):
            return tuple((new if name == old else name, level) for name, level in value)
        return value if field in _NO_COLUMN_NAMES else _swapped(value, old, new)

    project.table.position(old)
    changed = _changed(project, lambda x: Column(respecified(x.spec), x.values), in_settings)
    payoffs = (structs.replace(x, column=_swapped(x.column, old, new)) for x in project.payoffs)
    changed = replace(changed, payoffs=tuple(payoffs))
    return _with_models(changed, project, in_settings, progress)


def coded_levels(project: Project, name: str) -> tuple[str, ...]:
    """What can be labelled: the levels as files have them, or a few numbers used as codes."""
    column, problem = project.table[name], project.problem
    if column.kind.has_levels:
        return column.spec.as_read.levels
    is_free = problem.roles.of(name) in (Role.INPUT, Role.IGNORED, Role.IDENTIFIER, Role.EVENT)
    is_free &= problem.dealing.by != name and not column.spec.has_time
    few = (
        is_free
        and column.kind is Kind.CONTINUOUS
        and all(
            len(np.unique(column.present(rows))) <= MOST_LABELLED_NUMBERS
            for rows in (slice(5_000), slice(None))
        )
    )
    return converted(column, Kind.ORDINAL)[0].levels if few else ()


def shown_levels(levels: Sequence[str], labels: Mapping[str, str]) -> list[str]:
    shown = [labels.get(level) or level for level in levels]
    for label, count in Counter(shown).most_common(1):
        if count > 1:
            raise UserError(f"Two levels would be {quoted(label)}. To merge levels, group them.")
    return shown


def labelled(project: Project, name: str, labels: Mapping[str, str], progress: Progress) -> Project:
    """`labels` are by the level as files have it. Numbers are ordinal while they have any."""
    old, roles = project.table[name], project.problem.roles
    labels = {level: " ".join(label.split()) or level for level, label in labels.items()}
    labels = {level: label for level, label in labels.items() if level != label}
    if labels == dict(old.spec.labels):
        return project
    if not (levels := coded_levels(project, name)):
        raise UserError(f"{quoted(name)} is used as a number, so its values cannot have labels.")
    shown = shown_levels(levels, labels)
    users = dependents(project.table.specs, [name])
    is_number_again = not labels and _was_number(project, old)

    def relabelled(column: Column) -> Column:
        if column.name == name and is_number_again:
            numbers = np.array([*level_numbers(column.spec), np.nan])
            text = structs.replace(column.spec.text, spellings=())
            spec = structs.replace(column.spec, levels=(), labels=(), text=text)
            return Column(structs.replace(spec, kind=Kind.CONTINUOUS), numbers[column.values])
        if column.name == name and not column.kind.has_levels:
            column = converted(column, Kind.ORDINAL)[0]
        if column.name == name:
            return Column(column.spec.labelled(labels), column.values)
        if column.name not in users or column.spec.is_scope or not old.kind.has_levels:
            return column
        # Levels that a formula passes on follow, unless they have labels of their own.
        passed = column.spec.formula and name in (each.value for each in column.spec.formula.args)
        own = dict(set(column.spec.labels) - set(old.spec.labels))
        return Column(column.spec.labelled({**labels, **own}), column.values) if passed else column

    now = dict(zip(old.levels or levels, shown, strict=True))

    def in_settings(field: str, value: Any) -> Any:
        if field == "references":
            return tuple((x, now.get(level, level) if x == name else level) for x, level in value)
        owners = {"start": project.problem.dealing.by, "event_value": roles.event}
        owner = {**owners, "monotone_class": roles.target}.get(field)
        return now.get(value, value) if owner == name else value

    changed = _changed(project, relabelled, in_settings)
    if name == roles.target:
        payoffs = (structs.replace(x, outcome=now.get(x.outcome, "")) for x in project.payoffs)
        changed = replace(changed, payoffs=tuple(payoffs))
    if project.positive_class in project.problem.classes:
        changed = replace(changed, positive_class=changed.problem.classes[project.positive])
    return _with_models(changed, project, in_settings, progress)


def _was_number(project: Project, column: Column) -> bool:
    """Whether only its labels made it ordinal, and every tree splits it as it would a number."""
    from engine.trees.core.splits import Levels

    spec, roles = column.spec.as_read, project.problem.roles
    chosen = project.read_options.kind_of(spec.name) is not None or roles.target == column.name
    # A file that declares a column ordinal gives its codes as spellings.
    declared = any("," not in old for old, _ in spec.text.spellings)
    if chosen or declared or spec.kind is not Kind.ORDINAL or not are_plain_numbers(spec.levels):
        return False
    at = project.table.position(column.name)
    trees = (tree.structure for tree in map(as_tree, project.models.values()) if tree is not None)
    splits = (each.split(node) for each in trees for node in range(len(each)))
    grouped = any(isinstance(split, Levels) and split.column == at for split in splits)
    return not grouped and project.problem.dealing.by != column.name


def _swapped(value: Any, old: str, new: str) -> Any:
    if type(value) in (tuple, frozenset):
        return type(value)(_swapped(each, old, new) for each in value)
    if isinstance(value, dict):
        return {_swapped(key, old, new): each for key, each in value.items()}
    return new if type(value) is str and value == old else value


def _mapped(settings: _Settings, change: Callable[[str, Any], Any]) -> _Settings:
    fields = structs.asdict(settings)
    return structs.replace(settings, **{key: change(key, each) for key, each in fields.items()})


def _changed(
    project: Project, change: Callable[[Column], Column], in_settings: Callable[[str, Any], Any]
) -> Project:
    def rebuilt(problem: Problem) -> Problem:
        roles = problem.roles
        # Left unsaid, the value that marks an event would be guessed again from the new words.
        with suppress(UserError):
            event = problem.table.columns[problem.event[0]]
            if change(event).spec != event.spec:
                roles = structs.replace(roles, event_value=problem.event[1])
        return replace(
            problem,
            table=Table(tuple(map(change, problem.table.columns)), problem.table.notes),
            roles=_mapped(roles, in_settings),
            dealing=_mapped(problem.dealing, in_settings),
            divided_from=problem.divided_from and rebuilt(problem.divided_from),
        )

    return replace(project, problem=rebuilt(project.problem))


def _with_models(
    project: Project, before: Project, in_settings: Callable[[str, Any], Any], progress: Progress
) -> Project:
    problem = project.problem
    pairs = enumerate(zip(before.table.specs, problem.table.specs, strict=True))
    recoded = next((at for at, (old, new) in pairs if old.kind is not new.kind), None)

    def carried(model: Model) -> Model:
        model = replace(model, schema=problem.schema, recipe=_mapped(model.recipe, in_settings))
        if (tree := as_tree(model)) is not None and tree.scale is not None:
            model = replace(tree, scale=replace(tree.scale, problem=problem))
        if tree is not None and recoded in counted_columns(tree, before.problem):
            model = replace(tree, all_rows=None, only_recounted=True)
        tree, uses_it = as_tree(model), recoded in model.used_columns()
        if tree is not None and recoded is not None and uses_it:
            if not (spec := problem.table.specs[recoded]).kind.has_levels:
                return _cut_by_numbers(tree, recoded, level_numbers(before.table.specs[recoded]))
            return _cut_by_levels(tree, recoded, np.array(level_numbers(spec)))
        # A regression's terms hold names.
        if uses_it or model.family == "regression":
            return model.refit(problem, project.partition.training, progress)
        return model

    return replace(project, models={name: carried(each) for name, each in project.models.items()})


def _cut_by_numbers(tree: Tree, column: int, values: list[float]) -> Tree:
    """The same tree, with each cut between levels moved to the number of the lower one."""
    from engine.trees.core.splits import Cuts

    structure, specs = tree.structure, tree.schema.specs
    for node in np.flatnonzero(~structure.is_leaf).tolist():
        if isinstance(split := structure.split(node), Cuts) and split.column == column:
            cuts = tuple(cut if np.isinf(cut) else values[int(cut)] for cut in split.cuts)
            children = structure.children(node).tolist()
            structure = structure.with_split(
                node, Cuts(column, cuts, split.missing), specs, children
            )
    return replace(tree, structure=structure)


def _cut_by_levels(tree: Tree, column: int, values: Floats) -> Tree:
    """The same tree, with its cuts on a number moved to the places of that number's levels."""
    from engine.trees.core.splits import Cuts, columns_of

    structure, specs = tree.structure, tree.schema.specs
    for node in np.flatnonzero(~structure.is_leaf).tolist():
        split = structure.split(node)
        if split is None or column not in columns_of(split):
            continue
        places: Array = np.empty(0)
        if isinstance(split, Cuts):
            places = np.searchsorted(values, split.cuts, "right") - 0.5
            places[np.isinf(split.cuts)] = np.inf
        # Each cut must lie between two levels, and no two between the same.
        if not len(places) or (np.diff([-0.5, *places, len(values) - 0.5]) == 0).any():
            raise UserError(
                f"Node {structure.ids[node]} needs {quoted(specs[column].name)} as a number."
                " Change its split first."
            )
        cuts = Cuts(column, tuple(places.tolist()), split.missing)
        structure = structure.with_split(node, cuts, specs, structure.children(node).tolist())
    return replace(tree, structure=structure)
