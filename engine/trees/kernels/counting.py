"""Count tables: a node's rows by the codes of a column, which then needs no sorted list."""

from engine.trees.kernels.compiler import inner
from engine.trees.kernels.memory import Record, float64s, int32s, int64s, lowest_bit
from engine.trees.kernels.records import (
    CLASS_BITS,
    CLASS_MASK,
    MISSING_RANK,
    RANK_SHIFT,
    ROW_MASK,
)


@inner
def count_cells(work: Record, column: Record, bud: Record) -> int:
    """Fill work.cells with an entry for each occupied (code, slot), in order. Returns how many.

    In the list of rows, an entry's rank is how many times the row was drawn.
    """
    rows, codes, levels = int64s(work["rows"]), int32s(column["codes"]), column["levels"]
    bits, row_loads = work["class_bits"], work["row_loads"]
    slot_mask = (1 << bits) - 1
    wholes, sums, touched = int64s(work["table"]), float64s(work["table"]), int64s(work["touched"])
    size = levels + 1 << bits
    words = size + 63 >> 6
    # A small node marks its cells, so as not to sweep the whole table.
    sparse = bud["stop"] - bud["start"] < 2 * size
    for at in range(bud["start"], bud["stop"]):
        entry = rows[at]
        row, draws = entry >> CLASS_BITS & ROW_MASK, entry >> RANK_SHIFT
        cell = min(codes[row] & MISSING_RANK, levels) << bits | entry & slot_mask
        if row_loads:
            for part in range(3):
                sums[3 * cell + part] += draws * float64s(row_loads)[3 * row + part]
        else:
            # The count in the low half, and the count of class 1 in the high half.
            wholes[cell] += draws + (draws * (entry & 1) << 32)
        if sparse:
            touched[cell >> 6] |= 1 << (cell & 63)
    cells, loads = int64s(work["cells"]), float64s(work["cell_loads"])
    found = 0
    for word in range(words):
        marks = touched[word] if sparse else -1
        touched[word] = 0
        while marks:
            cell = word << 6 | lowest_bit(marks)
            marks &= marks - 1
            if row_loads:
                count, weight, amount = sums[3 * cell], sums[3 * cell + 1], sums[3 * cell + 2]
                sums[3 * cell] = sums[3 * cell + 1] = sums[3 * cell + 2] = 0.0
            else:
                count = weight = float(wholes[cell] & 0xFFFFFFFF)
                amount = count if bits else float(wholes[cell] >> 32)
                wholes[cell] = 0
            rank = cell >> bits if cell >> bits < levels else MISSING_RANK
            cells[found] = rank << RANK_SHIFT | found << CLASS_BITS | cell & slot_mask & CLASS_MASK
            loads[3 * found], loads[3 * found + 1], loads[3 * found + 2] = count, weight, amount
            found += int(count > 0)
    return found
