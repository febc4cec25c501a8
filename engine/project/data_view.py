"""The table as the analyst sees it: with predictions added and sealed outcomes hidden."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

import msgspec
import numpy as np

from engine.arrays import Array, Ints, Mask
from engine.data.core.partition import Part
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.data.formulas.columns import out_of_scope
from engine.data.reading.browsing import Filter, found_in, sorted_by
from engine.model.protocol import Model
from engine.progress import Progress
from engine.project.project import Project, as_tree
from engine.project.targets import outcome_relatives

PART_NAMES = {
    Part.TRAINING: "training",
    Part.TEST: "held out",
    Part.SEALED: "sealed",
    Part.EXCLUDED: "excluded",
    Part.UNUSABLE: "unusable",
    Part.OUT_OF_SCOPE: "out of scope",
}
# What a row of counts shows if its cases are in more than one part.
DIVIDED = "divided"
_SCORES_AT_ONCE = 1 << 19


class Added(StrEnum):
    """The columns that are not the file's."""

    ACTION = "action"
    PREDICTED = "predicted"
    PROBABILITY = "probability"
    LEAF = "leaf"
    PART = "part"


class Query(msgspec.Struct, frozen=True, omit_defaults=True):
    part: Part | None = None
    filters: tuple[Filter, ...] = ()
    search: str = ""
    sort: str | None = None
    descending: bool = False

    def suited_to(self, data_view: DataView) -> Query:
        """Without what refers to columns that are gone or have changed kind."""
        table = data_view.table
        return msgspec.structs.replace(
            self,
            part=self.part if self.part in data_view.parts else None,
            filters=tuple(
                each
                for each in self.filters
                if each.column in table and each.suits(table[each.column].spec)
            ),
            sort=self.sort if self.sort is not None and self.sort in table else None,
        )


@dataclass(frozen=True, eq=False)
class DataView:
    """The table for the Data tab. Sealed cells are missing, so nothing can give them away."""

    project: Project
    model: Model | None
    table: Table
    added: dict[str, Added]
    hidden_rows: Mask | None
    hidden_columns: frozenset[str]

    @property
    def parts(self) -> list[Part]:
        """Those that have any row or case."""
        partition = self.project.partition
        return [part for part in Part if partition.sizes[part] or partition.own.sizes[part]]

    def column(self, added: Added) -> Column | None:
        return next((self.table[name] for name, each in self.added.items() if each is added), None)

    def is_hidden(self, row: int, name: str) -> bool:
        return (
            name in self.hidden_columns and self.hidden_rows is not None and self.hidden_rows[row]
        )

    def leaf_of(self, row: int) -> int | None:
        leaves = self.column(Added.LEAF)
        return None if leaves is None or np.isnan(leaves.values[row]) else int(leaves.values[row])

    def rows_at(self, *node_ids: int) -> Ints:
        tree, leaves = as_tree(self.model), self.column(Added.LEAF)
        if tree is None or leaves is None:
            return np.zeros(0, np.int32)
        below = tree.structure.ids[tree.leaves_under(node_ids)]
        reached = np.nan_to_num(leaves.values, nan=-1).astype(np.int32)
        return np.flatnonzero(np.isin(reached, below)).astype(np.int32)

    def rows(self, query: Query, among: Ints | None, progress: Progress) -> Ints:
        """The table rows that answer a query, in its order."""
        kept, partition = np.full(self.table.row_count, among is None), self.project.partition
        if among is not None:
            kept[partition.own_rows(among)] = True
        if query.part is not None:
            in_part = np.zeros(len(kept), bool)
            in_part[partition.own_rows(partition.rows(query.part))] = True
            kept &= in_part
        for each in query.filters:
            progress.check()
            kept &= each.keeps(self.table[each.column])
            if each.column in self.hidden_columns and self.hidden_rows is not None:
                kept &= ~self.hidden_rows
        if text := query.search.strip():
            kept &= self._found(text, progress)
        rows = np.flatnonzero(kept).astype(np.int32)
        progress.check()
        if query.sort is None:
            return rows
        return sorted_by(self.table[query.sort], rows, query.descending)

    def _found(self, text: str, progress: Progress) -> Mask:
        found = np.zeros(self.table.row_count, bool)
        for at, column in enumerate(self.table.columns):
            progress.report(at / len(self.table.columns))
            cells = None if column.name in self.added else found_in(column, text, progress)
            if cells is not None:
                found |= cells
        return found

    def part_sizes(self, rows: Ints) -> dict[Part, int]:
        """In rows or, in a table of counts, in cases."""
        partition = self.project.partition
        if partition.origins is not None:
            rows = np.flatnonzero(np.isin(partition.origins, rows))
        parts = partition.parts[rows]
        if partition.counts is not None:
            return {part: int(partition.counts[rows[parts == part]].sum()) for part in Part}
        return {part: int(np.count_nonzero(parts == np.int8(part))) for part in Part}


def _outcome_names(project: Project) -> set[str]:
    roles = project.problem.roles
    outcomes = {name for name in (roles.target, roles.event) if name is not None}
    return outcomes | outcome_relatives(project.table, roles)


def _concealed(table: Table, names: set[str], hidden: Mask | None) -> Table:
    def blanked(column: Column) -> Column:
        if hidden is None or column.name not in names:
            return column
        blank = np.int32(-1) if column.kind.has_levels else np.nan
        return Column(column.spec, np.where(hidden, blank, column.values))

    return Table(tuple(map(blanked, table.columns)))


def visible_table(project: Project) -> Table:
    """The project's table with the outcomes of sealed rows missing."""
    return _concealed(project.table, _outcome_names(project), project.partition.own.hidden)


def make_data_view(project: Project, model: Model | None, progress: Progress) -> DataView:
    """The target comes first, then what the model makes of each row, then the file's columns."""
    table, target, hidden = project.table, project.problem.own.target, project.partition.own.hidden
    outputs = _outputs(project, model, progress) if model is not None else {}
    added = {**outputs, Added.PART: _part_column(project)}
    others = (column for column in table.columns if column is not target)
    secret = _outcome_names(project) | {column.name for column in outputs.values()}
    shown = _concealed(Table((target, *added.values(), *others)), secret, hidden)
    names = {column.name: key for key, column in added.items()}
    return DataView(project, model, shown, names, hidden, frozenset(secret))


def _part_column(project: Project) -> Column:
    partition, names = project.partition, tuple(PART_NAMES.values())
    codes = partition.own.parts.astype(np.int32)
    if partition.origins is not None:
        codes[partition.origins[len(codes) :]], names = len(names), (*names, DIVIDED)
    return Column(ColumnSpec(_free(project.table, Added.PART.value), Kind.NOMINAL, names), codes)


def _free(table: Table, name: str) -> str:
    while name in table:
        name += " (added)"
    return name


def _outputs(project: Project, model: Model, progress: Progress) -> dict[Added, Column]:
    table, classes, count = project.table, model.schema.classes, project.table.row_count
    predicted: Array = np.empty(count, np.int32 if classes else np.float64)
    kind = project.problem.target.kind
    spec = ColumnSpec(_free(table, Added.PREDICTED.value), kind, classes)
    outputs = {Added.PREDICTED: Column(spec, predicted)}

    def numbers(key: Added, name: str) -> Array:
        outputs[key] = Column(ColumnSpec(_free(table, name), Kind.CONTINUOUS), np.empty(count))
        return outputs[key].values

    # Of many classes, the one worth a column is whichever was predicted.
    of_class = classes[project.positive] if len(classes) == 2 else "predicted"
    probabilities = numbers(Added.PROBABILITY, f"p({of_class})") if classes else None
    leaves = numbers(Added.LEAF, Added.LEAF.value) if as_tree(model) else None
    step = max(_SCORES_AT_ONCE // max(len(classes), 1) // (1 if as_tree(model) else 32), 256)
    for start in range(0, count, step):
        progress.report(start / count)
        block = slice(start, min(start + step, count))
        result = model.predict(table, np.arange(block.start, block.stop, dtype=np.int32))
        predicted[block] = result.predicted
        if probabilities is not None and len(classes) == 2:
            probabilities[block] = result.scores[:, project.positive]
        elif probabilities is not None:
            probabilities[block] = np.take_along_axis(result.scores, result.predicted[:, None], 1)[
                :, 0
            ]
        if leaves is not None:
            leaves[block] = result.leaves
    if (tree := as_tree(model)) and tree.actions and leaves is not None:
        spec = ColumnSpec(_free(table, Added.ACTION.value), Kind.NOMINAL, tree.actions.names)
        given = tree.actions_of(leaves.astype(np.int32), out_of_scope(table, tree.schema.target))
        return {Added.ACTION: Column(spec, given), **outputs}
    return outputs
