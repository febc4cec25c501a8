"""Adding entries to a node's totals."""

from engine.trees.kernels.compiler import inline, inner
from engine.trees.kernels.memory import Pointer, float64s
from engine.trees.kernels.records import AMOUNT, CLASS_BITS, CLASS_MASK, COUNT, ROW_MASK, WEIGHT


@inline
def stats_of(entry: int, row_stats: int, n_outputs: int) -> tuple[float, float, int, float]:
    """(count, weight, output, amount). Without `row_stats`, an entry is one row of weight 1."""
    label = entry & CLASS_MASK
    output = label if n_outputs > 1 else 0
    if row_stats == 0:
        return 1.0, 1.0, output, 1.0 if n_outputs > 1 else float(label)
    if row_stats < 0:
        return 1.0, 1.0, 0, float64s(-row_stats)[entry >> CLASS_BITS & ROW_MASK]
    stats = float64s(row_stats + 24 * (entry >> CLASS_BITS & ROW_MASK))
    return stats[COUNT], stats[WEIGHT], output, stats[AMOUNT]


@inline
def clear(totals: Pointer, n_outputs: int) -> None:
    for at in range(AMOUNT + n_outputs):
        totals[at] = 0.0


@inner
def add_entries(
    totals: Pointer,
    entries: Pointer,
    start: int,
    stop: int,
    row_stats: int,
    n_outputs: int,
    sign: float,
) -> None:
    all_count, all_weight = totals[COUNT], totals[WEIGHT]
    for at in range(start, stop):
        count, weight, output, amount = stats_of(entries[at], row_stats, n_outputs)
        all_count += sign * count
        all_weight += sign * weight
        totals[AMOUNT + output] += sign * amount
    totals[COUNT], totals[WEIGHT] = all_count, all_weight
