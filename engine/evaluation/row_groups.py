"""Rows put into a few named groups, to draw a line for each."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.arrays import Ints
from engine.data.core.formatting import rounded_number, value_text
from engine.data.core.table import Column, Kind, Table
from engine.palette import action_shades

# The trees are imported on use, so that showing a first result does not wait for numba.
if TYPE_CHECKING:
    from engine.trees.core.tree import Tree

_MOST_DISTINCT = 5
_LEVELS_NAMED = 4


class Group(NamedTuple):
    name: str
    # A position for `class_colour`.
    shade: int
    # A leaf's rule.
    about: str = ""


class RowGroups(NamedTuple):
    # What they are by, such as "leaf" or a column's name.
    by: str
    # One for each row.
    codes: Ints
    # By code: the groups that are drawn.
    shown: dict[int, Group]
    # Says so if there are more.
    note: str = ""


def _largest(codes: Ints, most: int, what: str) -> tuple[list[int], str]:
    found, sizes = np.unique(codes, return_counts=True)
    kept = np.sort(found[np.argsort(-sizes, kind="stable")[:most]]).tolist()
    return kept, f"Only the {most} largest of {len(found):,} {what} are drawn." * (
        len(found) > most
    )


def by_column(column: Column | None, rows: Ints, most: int) -> RowGroups:
    """A number with many values is cut into thirds. Blanks are a group of their own."""
    if column is None:
        return RowGroups("", np.zeros(len(rows), np.int32), {0: Group("", 0)})
    values, missing = column.values[rows], column.missing()[rows]
    if column.kind.has_levels:
        codes, names = values, list(column.levels)
    elif len(distinct := np.unique(values[~missing])) <= _MOST_DISTINCT:
        codes = np.searchsorted(distinct, values)
        names = [value_text(column.spec, value) for value in distinct]
    else:
        edges = np.unique(np.quantile(values[~missing], [1 / 3, 2 / 3], method="lower"))
        codes, ends = np.searchsorted(edges, values), [_edge(column, edge) for edge in edges]
        between = [f"over {ends[0]} to {ends[1]}"] if len(ends) == 2 else []
        names = [f"up to {ends[0]}", *between, f"over {ends[-1]}"]
    codes = np.where(missing, len(names), codes)
    kept, note = _largest(codes, most, f"groups of {column.name}")
    shown = {at: Group(names[at], at) if at < len(names) else Group("missing", -1) for at in kept}
    return RowGroups(column.name, codes, shown, note)


def _edge(column: Column, value: float) -> str:
    exact = value_text(column.spec, value)
    return exact if column.kind is Kind.DATE or len(exact) <= 6 else rounded_number(value, 4)


def by_leaf(tree: Tree, table: Table, rows: Ints, most: int) -> RowGroups:
    from engine.trees.core.routing import leaves_reached
    from engine.trees.core.wording import rule_text

    structure = tree.structure
    codes = leaves_reached(structure, table, rows)
    kept, note = _largest(codes, most, "leaves")
    # By place among all leaves, so that a leaf has one colour on any rows.
    places = structure.is_leaf.cumsum() - 1
    shown = {}
    for count, node in enumerate(kept):
        name = tree.annotation_at(node).name or f"Leaf {structure.ids[node]}"
        rule = rule_text(structure, node, tree.schema, _LEVELS_NAMED)
        shade = int(places[node]) if structure.leaf_count <= most else count
        shown[node] = Group(name, shade, rule)
    return RowGroups("leaf", codes, shown, note)


def by_risk_group(tree: Tree, table: Table, rows: Ints, most: int) -> RowGroups:
    """A survival tree's risk groups are its actions."""
    from engine.trees.core.actions import NONE
    from engine.trees.core.routing import leaves_reached

    codes = tree.node_actions[leaves_reached(tree.structure, table, rows)]
    kept, note = _largest(codes, most, "risk groups")
    names = tree.actions.names
    shades = action_shades(names)
    shown = {
        at: Group("No group", -1) if at == NONE else Group(names[at], shades[at]) for at in kept
    }
    return RowGroups("risk group", codes, shown, note)
