"""Arranging the levels of a nominal column so that a cut in the list is a split into subsets."""

from engine.trees.kernels import lanes
from engine.trees.kernels.compiler import inline, inner
from engine.trees.kernels.criteria import SQUARES, in_steps, two_way_gain
from engine.trees.kernels.lanes import LANES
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


@inline
def _key_by_means(order: int, levels: int, low: float, high: float) -> None:
    """Turn the means at this address into keys."""
    for level in range(levels):
        int64s(order)[level] = int((float64s(order)[level] - low) / (high - low + 1e-300) * 2.0**36)


@inline
def _arrange_by_means(splitter: Splitter, levels: int) -> None:
    """With one output, when a level is one cell."""
    cells, arranged = int64s(splitter["cells"]), int64s(splitter["arranged"])
    stats, means = float64s(splitter["stats_by_cell"]), float64s(splitter["order"])
    if levels == 2:
        swapped = int(stats[3 + AMOUNT] / stats[3 + WEIGHT] < stats[AMOUNT] / stats[WEIGHT])
        arranged[swapped], arranged[1 - swapped] = cells[0], cells[1]
        return
    low, high = 1e308, -1e308
    for level in range(levels):
        mean = means[level] = stats[3 * level + AMOUNT] / stats[3 * level + WEIGHT]
        low, high = low if low < mean else mean, high if high > mean else mean
    _key_by_means(splitter["order"], levels, low, high)
    arrange(splitter, levels)


@inner
def _key_by_direction(splitter: Splitter, levels: int) -> None:
    """Each level's mean, along the direction in splitter.direction."""
    cells, runs = int64s(splitter["cells"]), int64s(splitter["runs"])
    direction = float64s(splitter["direction"])
    means = float64s(splitter["order"])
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
    _key_by_means(splitter["order"], levels, low, high)


@inner
def _try_every_subset(splitter: Splitter, open_node: OpenNode, levels: int) -> int:
    """In Gray code order, so that each step moves one level. Keys the levels by their side."""
    cells, runs = int64s(splitter["cells"]), int64s(splitter["runs"])
    n_outputs, by_level, totals = (
        splitter["n_outputs"],
        splitter["level_totals"],
        open_node["totals"],
    )
    rows, whole, least = float64s(totals)[COUNT], float64s(totals)[WEIGHT], splitter["min_leaf"]
    # Each level's totals, padded as a node's are, and then the left side's.
    size = AMOUNT + (n_outputs + LANES - 1 & -LANES)
    clear(float64s(by_level), levels * size - AMOUNT)
    for level in range(levels - 1):
        for at in range(runs[level], runs[level + 1]):
            cases, weight, output, amount = stats_of(
                cells[at], splitter["stats_by_cell"], n_outputs
            )
            sums = float64s(by_level + 8 * size * level)
            sums[COUNT] += cases
            sums[WEIGHT] += weight
            sums[AMOUNT + output] = amount
    left, is_squares = by_level + 8 * size * (levels - 1), splitter["criterion"] == SQUARES
    factor, base, scale = splitter["square_factor"], open_node["purity"], open_node["scale"]
    best, subset, count, weight, amount = -1, 0, 0.0, 0.0, 0.0
    for step in range(1, 1 << levels - 1):
        level = lowest_bit(step)
        subset ^= 1 << level
        sign, moved = float(2 * (subset >> level & 1) - 1), by_level + 8 * size * level
        count += sign * float64s(moved)[COUNT]
        weight += sign * float64s(moved)[WEIGHT]
        if n_outputs == 1:
            amount = float64s(left)[AMOUNT] = amount + sign * float64s(moved)[AMOUNT]
            other = float64s(totals)[AMOUNT] - amount
            left_terms, right_terms = amount * amount * factor, other * other * factor
        else:
            squares, others, at = lanes.filled(0.0), lanes.filled(0.0), 8 * AMOUNT
            while at < 8 * size:
                here = lanes.load(left + at) + lanes.filled(sign) * lanes.load(moved + at)
                there = lanes.load(totals + at) - lanes.store(left + at, here)
                squares, others, at = squares + here * here, others + there * there, at + 8 * LANES
            left_terms, right_terms = lanes.total(squares), lanes.total(others)
        if is_squares and weight > 0 and whole - weight > 1e-13 * whole:
            gain = left_terms / weight + right_terms / (whole - weight) - base
        else:
            float64s(left)[WEIGHT] = weight
            gain = two_way_gain(splitter, open_node, float64s(left))
        valid = int((count >= least) & (count <= rows - least))
        best = max(best, in_steps(gain, scale) << ROW_BITS | ROW_MASK - step | valid - 1)
    step = ~best & ROW_MASK
    best, best_subset = best >> ROW_BITS, step ^ step >> 1
    for level in range(levels):
        int64s(splitter["order"])[level] = 1 - (best_subset >> level & 1)
    return best


@routine
def best_subsets(splitter: Splitter, open_node: OpenNode, size: int, random_bits: int) -> int:
    """The gain in steps or -1, of splitter.cut in splitter.arranged. Missing is one more level.

    With one output, or two classes in the node, the best split is a cut in the levels sorted by
    their means. With more, that is tried for the largest classes, and again along the difference
    between the sides found.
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
    if n_outputs == 1:
        _arrange_by_means(splitter, levels)
        left[COUNT] = left[WEIGHT] = left[AMOUNT] = 0.0
        return scan_cuts(splitter, open_node, arranged, 0, size - 1, row_stats, least)
    totals, direction = float64s(open_node["totals"]), float64s(splitter["direction"])
    kept = int64s(splitter["buffer"])
    best, best_cut, last_start, present = -1, 0, 1e308, 0
    for output in range(n_outputs):
        present += totals[AMOUNT + output] > 0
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
            if present == 2 and smallest >= least:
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
