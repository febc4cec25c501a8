"""The samples of a forest's trees, and their out-of-bag votes."""

from engine.arrays import Floats, Ints
from engine.trees.kernels.compiler import kernel
from engine.trees.kernels.memory import int32s
from engine.trees.kernels.records import CLASS_BITS, RANK_SHIFT


@kernel
def count_draws(picks: Ints, rows: Ints, counts: Ints, draws: Ints) -> None:
    """Set each of `rows` in `draws` to how often its place was picked. `counts` start at zero."""
    for at in range(len(picks)):
        counts[picks[at]] += 1
    for at in range(len(rows)):
        draws[rows[at]] = counts[at]


@kernel
def list_drawn(rows: Ints, draws: Ints, labels: int, entries: Ints) -> int:
    """List those of `rows` that were drawn, as `fill_rows` does. Returns how many there are."""
    size = 0
    for at in range(len(rows)):
        row = rows[at] + 0
        label = int32s(labels)[row] + 0 if labels else 0
        entries[size] = draws[row] << RANK_SHIFT | row << CLASS_BITS | label
        size += draws[row] > 0
    return size


@kernel
def add_votes(unseen: Ints, votes: Floats, sums: Floats, voters: Floats, predicted: Floats) -> None:
    """Add a tree's votes for the `unseen` rows, and predict them anew: a mean, or a class."""
    for at in range(len(unseen)):
        row, likeliest, most = unseen[at], 0, -1.0
        voters[row] += 1
        for output in range(sums.shape[1]):
            total = sums[row, output] = sums[row, output] + votes[at, output]
            likeliest, most = output if total > most else likeliest, max(total, most)
        predicted[row] = likeliest if sums.shape[1] > 1 else sums[row, 0] / voters[row]
