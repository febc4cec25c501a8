"""A tree's nodes in flat arrays: their order and their totals."""

import numpy as np

from engine.arrays import Array, Floats, Ints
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
