"""From class probabilities to a class."""

import msgspec
import numpy as np

from engine.arrays import Floats, Ints


class Decision(msgspec.Struct, frozen=True, omit_defaults=True):
    """By default the likeliest class wins, and the first on a tie.

    With `costs[actual][predicted]`, the class of least expected cost wins. With a `cutoff`,
    class `positive` wins exactly when its probability is at least the cut-off.
    """

    positive: int = 0
    cutoff: float | None = None
    costs: tuple[tuple[float, ...], ...] = ()
    # The kinds of rows, such as "test", that were in view when a cut-off was picked.
    picked_on: tuple[str, ...] = ()

    def with_costs(self, costs: tuple[tuple[float, ...], ...]) -> "Decision":
        return msgspec.structs.replace(self, costs=costs)

    def classes(self, probabilities: Floats) -> Ints:
        merit = -(probabilities @ np.array(self.costs)) if self.costs else probabilities
        if self.cutoff is not None:
            merit = merit.copy()
            reached = probabilities[:, self.positive] >= self.cutoff
            merit[:, self.positive] = np.where(reached, np.inf, -np.inf)
        chosen: Ints = merit.argmax(axis=1).astype(np.int32)
        return chosen
