"""Count tables: a node's rows by the codes of a column, which then needs no sorted list."""

from engine.trees.kernels.compiler import inline
from engine.trees.kernels.memory import float64s, int32s, int64s, lowest_bit, uint8s
from engine.trees.kernels.records import (
    CLASS_BITS,
    MISSING_RANK,
    RANK_SHIFT,
    ROW_MASK,
    Column,
    OpenNode,
    Splitter,
)
from engine.trees.kernels.routines import routine


@inline
def _count(
    splitter: Splitter,
    column: Column,
    open_node: OpenNode,
    narrow: bool,
    bits: int,
    stats_by_row: int,
    sparse: bool,
) -> None:
    rows, levels, output_mask = int64s(splitter["rows"]), column["levels"], (1 << bits) - 1
    small, large = uint8s(column["codes"]), int32s(column["codes"])
    wholes, sums = int64s(splitter["table"]), float64s(splitter["table"])
    touched = int64s(splitter["touched"])
    for at in range(open_node["start"], open_node["stop"]):
        entry = rows[at]
        row, draws = entry >> CLASS_BITS & ROW_MASK, entry >> RANK_SHIFT
        code = small[row] + 0 if narrow else large[row] if large[row] >= 0 else levels
        cell = code << bits | entry & output_mask
        if stats_by_row:
            for part in range(3):
                sums[3 * cell + part] += draws * float64s(stats_by_row)[3 * row + part]
        else:
            # The count in the low half, and the count of class 1 in the high half.
            wholes[cell] += draws + (draws << 32 & -(entry & 1))
        if sparse:
            touched[cell >> 6] |= 1 << (cell & 63)


@routine
def count_cells(splitter: Splitter, column: Column, open_node: OpenNode) -> int:
    """List each occupied (code, output) in splitter.cells, in order. Returns how many.

    In the list of rows, an entry's rank is how many times the row was drawn.
    """
    bits, stats_by_row, levels = splitter["class_bits"], splitter["stats_by_row"], column["levels"]
    size, narrow = levels + 1 << bits, column["narrow"] != 0
    # A small node marks its cells, so as not to sweep the whole table.
    sparse = open_node["stop"] - open_node["start"] < 2 * size
    if narrow and bits == 0 and stats_by_row == 0:
        _count(splitter, column, open_node, True, 0, 0, sparse)
    else:
        _count(splitter, column, open_node, narrow, bits, stats_by_row, sparse)
    wholes, sums = int64s(splitter["table"]), float64s(splitter["table"])
    touched = int64s(splitter["touched"])
    cells, row_stats = int64s(splitter["cells"]), float64s(splitter["stats_by_cell"])
    found = 0
    for word in range(size + 63 >> 6):
        marks = (
            touched[word] if sparse else -1 if size - 64 * word >= 64 else (1 << (size & 63)) - 1
        )
        touched[word] = 0
        while marks:
            cell = word << 6 | lowest_bit(marks)
            marks &= marks - 1
            if stats_by_row:
                count, weight, amount = sums[3 * cell], sums[3 * cell + 1], sums[3 * cell + 2]
                sums[3 * cell] = sums[3 * cell + 1] = sums[3 * cell + 2] = 0.0
                occupied = count > 0
            else:
                whole, wholes[cell] = wholes[cell], 0
                count = weight = float(whole & 0xFFFFFFFF)
                amount, occupied = count if bits else float(whole >> 32), whole != 0
            rank = cell >> bits if cell >> bits < levels else MISSING_RANK
            cells[found] = rank << RANK_SHIFT | found << CLASS_BITS | cell & (1 << bits) - 1
            row_stats[3 * found], row_stats[3 * found + 1] = count, weight
            row_stats[3 * found + 2] = amount
            found += occupied
    return found
