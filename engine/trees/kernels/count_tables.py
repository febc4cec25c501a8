"""Count tables that are filled a batch of rows at a time, for rows that stay on disk.

A column's table is floats by node, code, class and part. Missing values have the last code. The
parts are a numeric target's amount, the count and, if rows have weights, the weight. So the tables
of several batches add up.
"""

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels.compiler import inline, inner, kernel
from engine.trees.kernels.criteria import purity, set_gain_limits
from engine.trees.kernels.memory import float64s, int32s, int64s
from engine.trees.kernels.records import (
    CLASS_BITS,
    MISSING_RANK,
    RANK_SHIFT,
    Column,
    OpenNode,
    Splitter,
)


@kernel
def add_to_table(
    codes: Ints, rows: Ints, nodes: Ints, labels: Ints, parts: Floats, table: Floats
) -> None:
    """`codes` are by row, and -1 where missing. The next three go with `rows`."""
    # Indexing the arrays themselves takes three times as long.
    code_of, row_at = int32s(codes.ctypes.data), int32s(rows.ctypes.data)
    node_at, label_at = int32s(nodes.ctypes.data), int32s(labels.ctypes.data)
    added, sums = float64s(parts.ctypes.data), float64s(table.ctypes.data)
    _, size, classes, width = table.shape
    for at in range(len(rows) if width == 1 else 0):
        code = min(code_of[row_at[at]] & MISSING_RANK, size - 1)
        sums[(node_at[at] * size + code) * classes + label_at[at]] += added[at]
    for at in range(len(rows) if width > 1 else 0):
        code = min(code_of[row_at[at]] & MISSING_RANK, size - 1)
        cell = ((node_at[at] * size + code) * classes + label_at[at]) * width
        sums[cell] += added[at * width]
        sums[cell + 1] += added[at * width + 1]
        if width == 3:
            sums[cell + 2] += added[at * width + 2]


@inline
def _list_cell(
    splitter: Splitter, at: int, key: int, count: float, weight: float, amount: float
) -> None:
    stats = float64s(splitter["stats_by_cell"] + 24 * at)
    int64s(splitter["cells"])[at] = key | at << CLASS_BITS
    stats[0], stats[1], stats[2] = count, weight, amount


@inner
def list_table_cells(splitter: Splitter, column: Column, open_node: OpenNode) -> int:
    """As `count_cells`, from the column's table in which the node is number open_node.start."""
    classes, parts, levels = splitter["classes"], splitter["cell_parts"], column["levels"]
    stride, found = max(classes, 1) * parts, 0
    table = int64s(splitter["count_tables"])[column["position"]]
    for code in range(levels + 1):
        cell = float64s(table + 8 * stride * (open_node["start"] * (levels + 1) + code))
        key = (code if code < levels else MISSING_RANK) << RANK_SHIFT
        if classes == 0 and cell[1] > 0:
            _list_cell(splitter, found, key, cell[1], cell[parts - 1], cell[0])
            found += 1
        elif classes == 2 and cell[0] + cell[parts] > 0:
            amount = cell[stride - 1]
            _list_cell(
                splitter, found, key, cell[0] + cell[parts], cell[parts - 1] + amount, amount
            )
            found += 1
        for label in range(classes if classes > 2 else 0):
            count, weight = cell[label * parts], cell[label * parts + parts - 1]
            if count > 0:
                _list_cell(splitter, found, key | label, count, weight, weight)
                found += 1
    return found


@kernel
def set_limits(splitters: Array, open_nodes: Array, sums_of_squares: Floats) -> None:
    """Make the open nodes, whose totals are filled in, ready to be searched."""
    splitter = splitters[0]
    for at in range(len(open_nodes)):
        open_node = open_nodes[at]
        if open_node["open"]:
            totals = float64s(open_node["totals"])
            open_node["purity"] = purity(splitter, totals, totals, 0.0)
            set_gain_limits(splitter, open_node, sums_of_squares[at])
