"""Arranging the levels of a nominal column so that a cut in the list is a split into subsets."""

from engine.trees.kernels.compiler import inner
from engine.trees.kernels.memory import Record, float64s, int64s, lowest_bit
from engine.trees.kernels.purity import (
    add_entries,
    clear,
    in_steps,
    load_of,
    scrambled,
    two_way_gain,
)
from engine.trees.kernels.records import (
    AMOUNT,
    COUNT,
    RANK_SHIFT,
    ROW_BITS,
    ROW_MASK,
    WEIGHT,
)
from engine.trees.kernels.scan import scan_cuts
from engine.trees.kernels.sorting import shell_sort

_STARTS, _REFINEMENTS = 3, 2


@inner
def find_runs(work: Record, size: int) -> tuple[int, float]:
    """Note where each level's cells start. Returns (levels, the rows of the smallest)."""
    cells, runs, loads = int64s(work["cells"]), int64s(work["runs"]), float64s(work["cell_loads"])
    levels, rows, smallest = 0, 0.0, 1e300
    runs[0] = 0
    for at in range(size):
        rows += loads[3 * at]
        if at + 1 == size or (cells[at] ^ cells[at + 1]) >> RANK_SHIFT:
            levels += 1
            runs[levels] = at + 1
            smallest, rows = min(smallest, rows), 0.0
    return levels, smallest


@inner
def arrange(work: Record, levels: int) -> int:
    """Copy the levels' cells to work.arranged by the keys in work.order, which are below 2**37.

    Returns how many cells have the key 0.
    """
    cells, arranged = int64s(work["cells"]), int64s(work["arranged"])
    runs, order = int64s(work["runs"]), int64s(work["order"])
    for level in range(levels):
        order[level] = order[level] << ROW_BITS | level
    shell_sort(order, 0, levels)
    filled = leading = 0
    for place in range(levels):
        level = order[place] & ROW_MASK
        for at in range(runs[level], runs[level + 1]):
            arranged[filled] = cells[at]
            filled += 1
        leading = filled if order[place] == level else leading
    return leading


@inner
def _key_by_direction(work: Record, levels: int) -> None:
    """Each level's mean, along the direction in work.direction."""
    cells, runs, direction = (
        int64s(work["cells"]),
        int64s(work["runs"]),
        float64s(work["direction"]),
    )
    means, order = float64s(work["order"]), int64s(work["order"])
    low, high = 1e308, -1e308
    for level in range(levels):
        along = all_weight = 0.0
        for at in range(runs[level], runs[level + 1]):
            _, weight, slot, amount = load_of(cells[at], work["cell_loads"], work["slots"])
            along += direction[slot] * amount
            all_weight += weight
        means[level] = along / all_weight
        low, high = min(low, means[level]), max(high, means[level])
    for level in range(levels):
        order[level] = int((means[level] - low) / (high - low + 1e-300) * 2.0**36)


@inner
def _try_every_subset(work: Record, bud: Record, levels: int) -> int:
    """In Gray code order, so that each step moves one level. Keys the levels by their side."""
    cells, runs, left = int64s(work["cells"]), int64s(work["runs"]), float64s(work["left"])
    least = work["min_leaf"]
    most = float64s(bud["totals"])[COUNT] - least
    clear(left, work["slots"])
    best, best_subset, subset = -1, 0, 0
    for step in range(1, 1 << levels - 1):
        level = lowest_bit(step)
        subset ^= 1 << level
        sign = 1.0 if subset >> level & 1 else -1.0
        add_entries(
            left, cells, runs[level], runs[level + 1], work["cell_loads"], work["slots"], sign
        )
        if least <= left[COUNT] <= most:
            steps = in_steps(two_way_gain(work, bud, left), bud["scale"])
            if steps > best:
                best, best_subset = steps, subset
    for level in range(levels):
        int64s(work["order"])[level] = 1 - (best_subset >> level & 1)
    return best


@inner
def best_subsets(work: Record, bud: Record, size: int, luck: int) -> tuple[int, int]:
    """(gain in steps or -1, the cut in work.arranged). Missing values count as a level.

    With one slot, the best split is a cut in the levels sorted by their means. With more, that
    is tried for the largest classes, and again along the difference between the sides found.
    """
    levels, smallest = find_runs(work, size)
    slots, order, least = work["slots"], int64s(work["order"]), work["min_leaf"]
    arranged, left, loads = int64s(work["arranged"]), float64s(work["left"]), work["cell_loads"]
    if work["random_cuts"]:
        for level in range(levels):
            order[level] = scrambled(luck + level) & 1
        order[luck % levels] = 1 - order[(luck + 1) % levels]
        cut = arrange(work, levels)
        clear(left, slots)
        return scan_cuts(work, bud, arranged, cut, cut, loads, least)[0], cut
    if levels <= work["exact_levels"] and (slots > 1 or smallest < least):
        return _try_every_subset(work, bud, levels), arrange(work, levels)
    totals, direction = float64s(bud["totals"]), float64s(work["direction"])
    kept = int64s(work["spare"])
    best, best_cut, last_start = -1, 0, 1e308
    for _ in range(min(slots, _STARTS)):
        start, start_size = 0, -1e308
        for slot in range(slots):
            direction[slot] = 0.0
            class_size = totals[AMOUNT + slot] * (1 - 1e-12 * slot)
            if start_size < class_size < last_start:
                start, start_size = slot, class_size
        direction[start], last_start, reached = 1.0, start_size, -1
        for _ in range(1 + _REFINEMENTS):
            _key_by_direction(work, levels)
            arrange(work, levels)
            clear(left, slots)
            steps, cut, _ = scan_cuts(work, bud, arranged, 0, size - 1, loads, least)
            if slots == 1:
                return steps, cut
            if steps <= reached:
                break
            reached = steps
            if steps > best:
                best, best_cut = steps, cut
                for at in range(size):
                    kept[at] = arranged[at]
            clear(left, slots)
            add_entries(left, arranged, 0, cut, loads, slots, 1.0)
            for slot in range(slots):
                share = totals[AMOUNT + slot] / totals[WEIGHT]
                direction[slot] = left[AMOUNT + slot] / left[WEIGHT] - share
    for at in range(size):
        arranged[at] = kept[at]
    return best, best_cut
