"""Ranking a column's values, and turning the ranks into lists of entries."""

import math

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels.compiler import inline, inner, kernel
from engine.trees.kernels.memory import (
    Pointer,
    bits_of,
    float64s,
    int32s,
    int64s,
    take_next,
    uint8s,
)
from engine.trees.kernels.records import CLASS_BITS, MISSING_RANK, RANK_SHIFT, ROW_BITS, ROW_MASK

# In an order, this bit marks a row whose value differs from the one before.
NEW_VALUE = 1 << 30
_LAST = (1 << 63) - 1


@inner
def shell_sort(keys: Pointer, start: int, stop: int) -> None:
    gap = 1
    while gap * 5 < stop - start:
        gap = gap * 9 // 4 + 2
    while gap:
        for at in range(start + gap, stop):
            key = keys[at]
            while at - gap >= start and keys[at - gap] > key:
                keys[at] = keys[at - gap]
                at -= gap
            keys[at] = key
        gap = ((gap - 2) * 4 + 8) // 9


@inline
def _sortable(value: float) -> int:
    bits = bits_of(value + 0.0)
    return int(bits ^ (bits >> 63 & _LAST)) if value == value else _LAST


@kernel
def pack_keys(values: Floats, keys: Ints) -> None:
    """Integers that sort as the values do, with their last bits replaced by the row."""
    for row in range(len(values)):
        keys[row] = _sortable(values[row]) & ~ROW_MASK | row


@kernel
def finish_order(values_at: int, keys_at: int, size: int, order: Ints) -> int:
    """From sorted keys, settling near ties by the replaced bits. Returns the present count."""
    values, keys = float64s(values_at), int64s(keys_at)
    present = size
    while present and keys[present - 1] | ROW_MASK == _LAST:
        present -= 1
        order[present] = keys[present] & ROW_MASK
    start = 0
    while start < present:
        stop = start + 1
        while stop < present and (keys[stop] ^ keys[start]) >> ROW_BITS == 0:
            stop += 1
        if stop > start + 1:
            ordered = True
            for at in range(start, stop):
                row = keys[at] & ROW_MASK
                keys[at] = (_sortable(values[row]) & ROW_MASK) << ROW_BITS | row
                ordered &= at == start or keys[at] > keys[at - 1]
            if not ordered:
                shell_sort(keys, start, stop)
        for at in range(start, stop):
            new = int(at == start or (keys[at] ^ keys[at - 1]) >> ROW_BITS != 0)
            order[at] = keys[at] & ROW_MASK | new * NEW_VALUE
        start = stop
    return present


@kernel
def code_values(values: Floats, slots: Ints, codes: Ints, distinct: Floats, counts: Ints) -> int:
    """Number the distinct values as they come, and count their rows. Missing is one value.

    Returns how many there are, or -1 if `distinct` cannot hold them. `slots` is a hash table of
    zeros, whose length is a power of two above that of `distinct`, and at most 2**16.
    """
    found, mask = 0, len(slots) - 1
    for row in range(len(values)):
        value = values[row] + 0.0 if values[row] == values[row] else math.nan
        key = bits_of(value)
        slot = (key ^ key >> 32) * 0x5851F42D4C957F2D >> 48 & mask
        while slots[slot] and bits_of(distinct[slots[slot] - 1]) != key:
            slot = slot + 1 & mask
        if not slots[slot]:
            if found == len(distinct):
                return -1
            distinct[found], counts[found] = value, 0
            found += 1
            slots[slot] = found
        code = codes[row] = slots[slot] - 1
        counts[code] += 1
    return found


@kernel
def order_by_codes(codes: Ints, starts: Ints, order: Ints) -> None:
    """List each code's rows from its place in `starts`, which is used up."""
    for row in range(len(codes)):
        start = int32s(starts.ctypes.data + 4 * codes[row])
        place = start[0]
        start[0], int32s(order.ctypes.data)[place] = place + 1, row


@kernel
def code_by_edges(values: Floats, edges: Floats, codes: Ints) -> None:
    """Count the edges below each value. The last edge must be infinity."""
    # Each halving runs over a block of rows, whose steps the processor can then overlap.
    for begin in range(0, len(values), 256):
        end, size = min(begin + 256, len(values)), len(edges)
        for row in range(begin, end):
            codes[row] = 0
        while size > 1:
            half = size >> 1
            for row in range(begin, end):
                codes[row] += half * (edges[codes[row] + half - 1] < values[row])
            size -= half
        for row in range(begin, end):
            codes[row] = codes[row] if values[row] == values[row] else -1


@kernel
def fill_rows(rows: Ints, labels: int, entries: Ints) -> bool:
    """The list of rows. `labels` is an address by row, or 0. False if a label is -1."""
    lowest = 0
    for at in range(len(rows)):
        row = rows[at] + 0
        label = int32s(labels)[row] + 0 if labels else 0
        entries[at], lowest = 1 << RANK_SHIFT | row << CLASS_BITS | label, min(lowest, label)
    return lowest == 0


@kernel
def fill_lists(
    splitters: Array, columns: Array, stop: int, rows: int, by_row: Ints, starts: Ints
) -> None:
    """List the member rows by root, in the sorted columns below `stop` that no other thread takes.

    `by_row` holds addresses of arrays by row: a bit for membership, the classes as bytes or as
    int32 (the other being 0), and the roots, or 0 if there is one. Roots' ranges begin at `starts`.
    """
    splitter, members, roots = splitters[0], int64s(by_row[0]), int32s(by_row[3])
    small, large, cursors = uint8s(by_row[1]), int32s(by_row[2]), int64s(splitter["cursors"])
    while True:
        index = take_next(splitter["next_task"])
        if index >= stop:
            return
        address, order = columns[index]["entries"], int32s(columns[index]["order"])
        present = columns[index]["present"]
        entries, rank, size = int64s(splitter["buffer"] if by_row[3] else address), 0, 0
        for at in range(rows if address else 0):
            rank = rank + (order[at] >> 30) if at < present else MISSING_RANK
            row = order[at] & ROW_MASK
            entries[size] = rank << RANK_SHIFT | row << CLASS_BITS
            size += members[row >> 6] >> (row & 63) & 1
        for at in range(size if by_row[1] else 0):
            entries[at] |= small[entries[at] >> CLASS_BITS & ROW_MASK]
        for at in range(size if by_row[2] else 0):
            entries[at] |= large[entries[at] >> CLASS_BITS & ROW_MASK]
        for root in range(len(starts)):
            cursors[root] = starts[root]
        for at in range(size if by_row[3] else 0):
            root = roots[entries[at] >> CLASS_BITS & ROW_MASK]
            int64s(address)[cursors[root]] = entries[at]
            cursors[root] += 1
