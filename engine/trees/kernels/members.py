"""The samples of a forest's trees."""

from engine.arrays import Ints
from engine.trees.kernels.compiler import kernel


@kernel
def count_draws(picks: Ints, rows: Ints, counts: Ints, draws: Ints) -> None:
    """Set each of `rows` in `draws` to how often its place was picked. `counts` start at zero."""
    for at in range(len(picks)):
        counts[picks[at]] += 1
    for at in range(len(rows)):
        draws[rows[at]] = counts[at]
