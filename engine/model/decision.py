"""From class probabilities to a class."""

from typing import Annotated

import msgspec
import numpy as np

from engine.arrays import Floats, Ints


class Decision(msgspec.Struct, frozen=True, omit_defaults=True):
    """By default the likeliest class wins, and the first on a tie.

    With `costs[actual][predicted]`, the class of least expected cost wins. With `weights`, each
    class's probability counts that many times. With a `cutoff`, class `positive` wins exactly
    when its probability is at least the cut-off.
    """

    positive: int = 0
    cutoff: float | None = None
    costs: tuple[tuple[float, ...], ...] = ()
    # The kinds of rows, such as "test", that were in view when a cut-off was picked.
    picked_on: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()
    # For a survival model: the time at which it gives the share still without the event.
    time: Annotated[float, msgspec.Meta(gt=0)] | None = None

    def with_cutoff_of(self, other: "Decision") -> "Decision":
        return msgspec.structs.replace(other, costs=self.costs, weights=self.weights)

    @property
    def basis(self) -> str:
        """What may make it give another class than the likeliest: a word, or nothing."""
        if self.cutoff is not None:
            return "cut-off"
        return "cost" if self.costs else "weight" if self.weights else ""

    def weighted(self, by_class: Floats) -> Floats:
        """Probabilities or totals, with a column per class, times the class weights."""
        return by_class * np.array(self.weights) if self.weights else by_class

    def mistakes(self, class_count: int) -> Floats:
        """What one row loses, by the class given to it and by its own class."""
        return self.weighted(np.array(self.costs).T if self.costs else 1 - np.eye(class_count))

    def classes(self, probabilities: Floats) -> Ints:
        merit = self.weighted(probabilities)
        if self.costs:
            merit = -(merit @ np.array(self.costs))
        if self.weights:
            # Balancing makes ties, which rounding errors should not decide.
            merit = np.round(merit / (np.abs(merit).max(axis=1, keepdims=True) + 1e-300), 12)
        if self.cutoff is not None:
            merit = merit.copy()
            reached = probabilities[:, self.positive] >= self.cutoff
            merit[:, self.positive] = np.where(reached, np.inf, -np.inf)
        chosen: Ints = merit.argmax(axis=1).astype(np.int32)
        return chosen
