"""A tree's nodes in flat arrays: their order and their totals."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.trees.kernels.compiler import kernel
from engine.trees.kernels.memory import float64s, int32s, int64s

LEAF, CUTS, ORDER, LEVELS, OBLIQUE = range(5)

# A split owns keys[start:stop] and numbers[start:stop].
#   CUTS, and ORDER for an ordinal column: numbers are the cuts.
#   LEVELS: keys are ascending level positions, numbers are their branches.
#   OBLIQUE: keys are columns, numbers are their weights, and one more number is the cut.
NODE = np.dtype(
    [
        ("column", np.int32),
        ("start", np.int32),
        ("stop", np.int32),
        ("missing", np.int32),
        ("branches", np.int32),
        ("parent", np.int32),
        ("branch", np.int32),
        ("id", np.int32),
        ("fixed_class", np.int16),
        ("kind", np.int8),
        ("marks", np.uint8),
    ],
    align=True,
)
Node: TypeAlias = Annotated[Any, NODE]


@kernel
def list_children(nodes: Array, first_child: Ints, children: Ints) -> None:
    """See Structure.links. A node on a branch that its parent does not have is left out."""
    for index in range(len(nodes)):
        parent, branch = nodes[index]["parent"], nodes[index]["branch"]
        if 0 <= parent < len(nodes) and 0 <= branch < nodes[parent]["branches"]:
            children[first_child[parent] + branch] = index


@kernel
def walk_preorder(
    nodes: Array, first_child: Ints, children: Ints, stack: Ints, order: Ints, depth: Ints
) -> int:
    """List the nodes that can be reached from node 0, parents first. Returns their count."""
    stack[0] = 0
    depth[0] = 0
    height, count = 1, 0
    while height:
        height -= 1
        index = stack[height]
        order[count] = index
        count += 1
        for branch in range(nodes[index]["branches"] - 1, -1, -1):
            child = children[first_child[index] + branch]
            depth[child] = depth[index] + 1
            stack[height] = child
            height += 1
    return count


@kernel
def copy_nodes(
    nodes: Array, order: Ints, places: Ints, next_id: int, stored: int, kept: Array
) -> tuple[int, int]:
    """Copy the nodes in preorder, giving ids to those without. `places` is room by node.

    Returns the next id and how many keys they own, which is -1 if any lies outside the `stored`.
    """
    owned = 0
    for at in range(len(order)):
        kept[at], places[order[at]] = nodes[order[at]], at
        node = kept[at]
        if at:
            node["parent"] = places[node["parent"]]
        if node["id"] < 0:
            node["id"] = next_id
            next_id += 1
        if node["kind"] == LEAF:
            node["start"] = node["stop"] = 0
        if not 0 <= node["start"] <= node["stop"] <= stored:
            return next_id, -1
        owned += node["stop"] - node["start"]
    return next_id, owned


@kernel
def copy_splits(
    nodes: Array, keys: Ints, numbers: Floats, new_keys: Ints, new_numbers: Floats
) -> None:
    """Copy the nodes' keys and numbers end to end, and point the nodes at the copies."""
    filled = 0
    for index in range(len(nodes)):
        node, start = nodes[index], filled
        for at in range(node["start"], node["stop"]):
            new_keys[filled], new_numbers[filled] = keys[at], numbers[at]
            filled += 1
        node["start"], node["stop"] = start, filled


@kernel
def mark_cut_columns(nodes: Array, is_cut: Mask) -> None:
    for index in range(len(nodes)):
        is_cut[max(nodes[index]["column"], 0)] |= nodes[index]["kind"] == CUTS


@kernel
def floor_cuts(nodes: Array, chosen: Ints, is_whole: Mask, numbers: Floats) -> None:
    """At the chosen nodes, on the columns that are whole."""
    for index in range(len(chosen)):
        node = nodes[chosen[index]]
        if (node["kind"] == CUTS) & is_whole[max(node["column"], 0)]:
            for at in range(node["start"], node["stop"]):
                numbers[at] = np.floor(numbers[at]) + 0.0


@kernel
def add_up(parent: Ints, values: Floats) -> None:
    """Add each row of `values` to all of its ancestors' rows."""
    for index in range(len(parent) - 1, 0, -1):
        for column in range(values.shape[1]):
            values[parent[index], column] += values[index, column]


@kernel
def add_down(parent: Ints, values: Floats) -> None:
    """Add each row of `values` to all of its descendants' rows."""
    for index in range(1, len(parent)):
        for column in range(values.shape[1]):
            values[index, column] += values[parent[index], column]


@kernel
def add_rows(
    groups: Ints,
    rows: Ints,
    target: int,
    weights: int,
    cases: int,
    classes: int,
    centre: float,
    counts: Ints,
    totals: Floats,
) -> None:
    """See Tally. The totals of classes are left alone without `weights`."""
    for at in range(len(rows)):
        row, group = rows[at], groups[at]
        weight = float64s(weights)[row] if weights else 1.0
        count = int64s(cases)[row] if cases else 1
        if classes:
            label = int32s(target)[row]
            if label >= 0:
                counts[group, label] += count
                if weights:
                    totals[group, label] += weight
        else:
            offset = float64s(target)[row] - centre
            if offset == offset:
                counts[group, 0] += count
                totals[group, 0] += weight
                totals[group, 1] += weight * offset
                totals[group, 2] += weight * offset * offset
