"""Count tables: a node's rows by the codes of a column, which then needs no sorted list.

A cell is a code and an output. What it holds depends on the rows' stats:

    two classes, unweighted     an int64: the count, and in the high half that of class 1
    more classes, unweighted    an int32 count
    numbers, unweighted         two floats: the count and the amount
    weighted                    three floats, as a row's stats

Whoever reads the table leaves it clear.
"""

from engine.trees.kernels.compiler import inline
from engine.trees.kernels.count_tables import list_table_cells
from engine.trees.kernels.lanes import add_pair, take_marks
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
def _code_of(codes: int, levels: int, narrow: bool, entry: int) -> int:
    row = entry >> CLASS_BITS & ROW_MASK
    if narrow:
        return int(uint8s(codes)[row] + 0)
    return int(int32s(codes)[row] if int32s(codes)[row] >= 0 else levels)


@inline
def _add(table: int, code: int, entry: int, stats: int, at: int, bits: int, row_stats: int) -> int:
    """Add the entry at this place in the list of rows. Returns its cell."""
    cell, draws = code << bits | entry & (1 << bits) - 1, entry >> RANK_SHIFT
    if row_stats > 0:
        for part in range(3):
            float64s(table)[3 * cell + part] += float64s(stats)[3 * at + part]
    elif row_stats < 0:
        add_pair(table + 16 * cell, stats + 16 * at)
    elif bits:
        int32s(table)[cell] += draws
    else:
        int64s(table)[cell] += draws + (draws << 32 & -(entry & 1))
    return cell


@inline
def _count(
    splitter: Splitter,
    column: Column,
    open_node: OpenNode,
    narrow: bool,
    bits: int,
    row_stats: int,
    by_code: int,
) -> None:
    rows, codes, levels = int64s(splitter["rows"]), column["codes"], column["levels"]
    table, marks, stats = splitter["table"], uint8s(splitter["marks"]), splitter["stats_by_place"]
    start, stop, shift = open_node["start"], open_node["stop"], bits if by_code else 0
    # In a large node the cells are marked afterwards, and amounts go to four tables, since adding
    # a float to a cell waits for the one before.
    is_large = narrow and row_stats <= 0 and stop - start > 6 * (levels + 2 << bits)
    apart = 16 * (levels + 1) if row_stats and is_large else 0
    # Rows go four at a time, which lets the processor fetch their codes together.
    while narrow and row_stats <= 0 and start + 4 <= stop and stop - open_node["start"] > 16:
        first, second, third, fourth = (
            rows[start],
            rows[start + 1],
            rows[start + 2],
            rows[start + 3],
        )
        one, two = _code_of(codes, 0, True, first), _code_of(codes, 0, True, second)
        three, four = _code_of(codes, 0, True, third), _code_of(codes, 0, True, fourth)
        one = _add(table, one, first, stats, start, bits, row_stats)
        two = _add(table + apart, two, second, stats, start + 1, bits, row_stats)
        three = _add(table + 2 * apart, three, third, stats, start + 2, bits, row_stats)
        four = _add(table + 3 * apart, four, fourth, stats, start + 3, bits, row_stats)
        if not is_large:
            marks[one >> shift] = marks[two >> shift] = 1
            marks[three >> shift] = marks[four >> shift] = 1
        start += 4
    for cell in range(levels + 1 << bits if is_large else 0):
        for other in range(1, 4 if row_stats else 0):
            add_pair(table + 16 * cell, table + other * apart + 16 * cell)
            read_cell(table + other * apart, cell, 0, -1, True)
        marks[cell >> shift] |= read_cell(table, cell, bits, row_stats, False)[0] > 0
    for at in range(start, stop):
        code = _code_of(codes, levels, narrow, rows[at])
        marks[_add(table, code, rows[at], stats, at, bits, row_stats) >> shift] = 1


@routine
def count_rows(splitter: Splitter, column: Column, open_node: OpenNode, by_code: int) -> int:
    """Fill splitter.table, and mark each cell in use, or each code. Returns the words of marks.

    In the list of rows, an entry's rank is how many times the row was drawn.
    The common cases are passed as constants, to get faster loops.
    """
    bits, row_stats = splitter["class_bits"], splitter["stats_by_row"]
    narrow = column["narrow"] != 0
    if not narrow:
        _count(splitter, column, open_node, False, bits, row_stats, by_code)
    elif row_stats > 0:
        _count(splitter, column, open_node, True, bits, 1, by_code)
    elif row_stats < 0:
        _count(splitter, column, open_node, True, 0, -1, 0)
    elif bits:
        _count(splitter, column, open_node, True, bits, 0, by_code)
    else:
        _count(splitter, column, open_node, True, 0, 0, 0)
    return int((column["levels"] + 1 << (0 if by_code else bits)) + 63 >> 6)


@inline
def read_cell(
    table: int, cell: int, bits: int, row_stats: int, clears: bool
) -> tuple[float, float, float]:
    """Its count, weight and amount."""
    sums, wholes = float64s(table), int64s(table)
    if row_stats > 0:
        count, weight, amount = sums[3 * cell], sums[3 * cell + 1], sums[3 * cell + 2]
        if clears:
            sums[3 * cell] = sums[3 * cell + 1] = sums[3 * cell + 2] = 0.0
        return count, weight, amount
    if row_stats < 0:
        count, amount = sums[2 * cell], sums[2 * cell + 1]
        if clears:
            wholes[2 * cell] = wholes[2 * cell + 1] = 0
    elif bits:
        count = amount = float(int32s(table)[cell] + 0)
        if clears:
            int32s(table)[cell] = 0
    else:
        count, amount = float(wholes[cell] & 0xFFFFFFFF), float(wholes[cell] >> 32)
        if clears:
            wholes[cell] = 0
    return count, count, amount


@routine
def count_cells(splitter: Splitter, column: Column, open_node: OpenNode) -> int:
    """List each occupied (code, output) in splitter.cells, in order. Returns how many."""
    if splitter["count_tables"]:
        return list_table_cells(splitter, column, open_node)
    bits, row_stats, levels = splitter["class_bits"], splitter["stats_by_row"], column["levels"]
    cells, stats = int64s(splitter["cells"]), float64s(splitter["stats_by_cell"])
    table, found = splitter["table"], 0
    for word in range(count_rows(splitter, column, open_node, 0)):
        marks = take_marks(splitter["marks"] + 64 * word)
        while marks:
            cell = word << 6 | lowest_bit(marks)
            marks &= marks - 1
            count, weight, amount = read_cell(table, cell, bits, row_stats, True)
            rank = cell >> bits if cell >> bits < levels else MISSING_RANK
            cells[found] = rank << RANK_SHIFT | found << CLASS_BITS | cell & (1 << bits) - 1
            stats[3 * found], stats[3 * found + 1], stats[3 * found + 2] = count, weight, amount
            found += 1
    return found
