"""Arranging the levels of a nominal column so that a cut in the list is a split into subsets."""

from engine.trees.kernels.compiler import inline, inner
from engine.trees.kernels.criteria import in_steps, two_way_gain
from engine.trees.kernels.memory import float64s, int64s, lowest_bit
from engine.trees.kernels.records import (
    AMOUNT,
    COUNT,
    RANK_SHIFT,
    ROW_BITS,
    ROW_MASK,
    WEIGHT,
    OpenNode,
    Splitter,
)
from engine.trees.kernels.routines import routine
from engine.trees.kernels.scan import scan_cuts
from engine.trees.kernels.sorting import shell_sort
from engine.trees.kernels.totals import add_entries, clear, stats_of

_STARTS, _REFINEMENTS = 3, 2


@inline
def scrambled(value: int) -> int:
    """31 bits that look random, so that a draw depends on its node and not on any thread."""
    value = (value ^ value >> 31) * 0x5851F42D4C957F2D
    value = (value ^ (value >> 29 & 0x7FFFFFFFF)) * 0x2545F4914F6CDD1D
    return value >> 33 & 0x7FFFFFFF


@inner
def find_runs(splitter: Splitter, size: int) -> tuple[int, float]:
    """Note where each level's cells start. Returns (levels, the rows of the smallest)."""
    cells, runs = int64s(splitter["cells"]), int64s(splitter["runs"])
    row_stats = float64s(splitter["stats_by_cell"])
    levels, rows, smallest = 0, 0.0, 1e300
    runs[0] = 0
    for at in range(size):
        rows += row_stats[3 * at]
        if at + 1 == size or (cells[at] ^ cells[at + 1]) >> RANK_SHIFT:
            levels += 1
            runs[levels] = at + 1
            smallest, rows = min(smallest, rows), 0.0
    return levels, smallest


@routine
def arrange(splitter: Splitter, levels: int) -> int:
    """Copy the levels' cells to splitter.arranged, sorted by splitter.order (keys below 2**37).

    Returns how many cells have the key 0.
    """
    cells, arranged = int64s(splitter["cells"]), int64s(splitter["arranged"])
    runs, order = int64s(splitter["runs"]), int64s(splitter["order"])
    for level in range(levels):
        order[level] = order[level] << ROW_BITS | level
    if levels <= 128:
        # Counting the smaller keys has no branch to mispredict.
        for level in range(levels):
            key, place = order[level], 0
            for other in range(levels):
                place += order[other] < key
            arranged[place] = key
        for place in range(levels):
            order[place] = arranged[place]
    else:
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
def _key_by_direction(splitter: Splitter, levels: int) -> None:
    """Each level's mean, along the direction in splitter.direction."""
    cells, runs = int64s(splitter["cells"]), int64s(splitter["runs"])
    direction = float64s(splitter["direction"])
    means, order = float64s(splitter["order"]), int64s(splitter["order"])
    low, high = 1e308, -1e308
    for level in range(levels):
        along = all_weight = 0.0
        for at in range(runs[level], runs[level + 1]):
            _, weight, output, amount = stats_of(
                cells[at], splitter["stats_by_cell"], splitter["n_outputs"]
            )
            along += direction[output] * amount
            all_weight += weight
        means[level] = along / all_weight
        low, high = min(low, means[level]), max(high, means[level])
    for level in range(levels):
        order[level] = int((means[level] - low) / (high - low + 1e-300) * 2.0**36)


@inner
def _try_every_subset(splitter: Splitter, open_node: OpenNode, levels: int) -> int:
    """In Gray code order, so that each step moves one level. Keys the levels by their side."""
    cells, runs = int64s(splitter["cells"]), int64s(splitter["runs"])
    left = float64s(splitter["left"])
    least = splitter["min_leaf"]
    most = float64s(open_node["totals"])[COUNT] - least
    clear(left, splitter["n_outputs"])
    best, best_subset, subset = -1, 0, 0
    for step in range(1, 1 << levels - 1):
        level = lowest_bit(step)
        subset ^= 1 << level
        sign = 1.0 if subset >> level & 1 else -1.0
        add_entries(
            left,
            cells,
            runs[level],
            runs[level + 1],
            splitter["stats_by_cell"],
            splitter["n_outputs"],
            sign,
        )
        if least <= left[COUNT] <= most:
            steps = in_steps(two_way_gain(splitter, open_node, left), open_node["scale"])
            if steps > best:
                best, best_subset = steps, subset
    for level in range(levels):
        int64s(splitter["order"])[level] = 1 - (best_subset >> level & 1)
    return best


@routine
def best_subsets(splitter: Splitter, open_node: OpenNode, size: int, random_bits: int) -> int:
    """The gain in steps or -1, of splitter.cut in splitter.arranged. Missing is one more level.

    With one output, the best split is a cut in the levels sorted by their means. With more, that
    is tried for the largest classes, and again along the difference between the sides found.
    """
    levels, smallest = find_runs(splitter, size)
    n_outputs, order, least = splitter["n_outputs"], int64s(splitter["order"]), splitter["min_leaf"]
    arranged, left = int64s(splitter["arranged"]), float64s(splitter["left"])
    row_stats = splitter["stats_by_cell"]
    if splitter["random_cuts"]:
        for level in range(levels):
            order[level] = scrambled(random_bits + level) & 1
        order[random_bits % levels] = 1 - order[(random_bits + 1) % levels]
        cut = arrange(splitter, levels)
        clear(left, n_outputs)
        return scan_cuts(splitter, open_node, arranged, cut, cut, row_stats, least)
    if levels <= splitter["exact_levels"] and (n_outputs > 1 or smallest < least):
        best = _try_every_subset(splitter, open_node, levels)
        splitter["cut"] = arrange(splitter, levels)
        return best
    totals, direction = float64s(open_node["totals"]), float64s(splitter["direction"])
    kept = int64s(splitter["buffer"])
    best, best_cut, last_start = -1, 0, 1e308
    for _ in range(min(n_outputs, _STARTS)):
        start, start_size = 0, -1e308
        for output in range(n_outputs):
            direction[output] = 0.0
            class_size = totals[AMOUNT + output] * (1 - 1e-12 * output)
            if start_size < class_size < last_start:
                start, start_size = output, class_size
        direction[start], last_start, reached = 1.0, start_size, -1
        for _ in range(1 + _REFINEMENTS):
            _key_by_direction(splitter, levels)
            arrange(splitter, levels)
            clear(left, n_outputs)
            steps = scan_cuts(splitter, open_node, arranged, 0, size - 1, row_stats, least)
            cut = splitter["cut"]
            if n_outputs == 1:
                return steps
            if steps <= reached:
                break
            reached = steps
            if steps > best:
                best, best_cut = steps, cut
                for at in range(size):
                    kept[at] = arranged[at]
            clear(left, n_outputs)
            add_entries(left, arranged, 0, cut, row_stats, n_outputs, 1.0)
            for output in range(n_outputs):
                share = totals[AMOUNT + output] / totals[WEIGHT]
                direction[output] = left[AMOUNT + output] / left[WEIGHT] - share
    for at in range(size):
        arranged[at] = kept[at]
    splitter["cut"] = best_cut
    return best
