"""The settings of boosting, the SVM, the perceptron, the neural network and the majority."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from engine.arrays import Ints
from engine.data.core.partition import DEFAULT_SEED
from engine.data.core.problem import Problem
from engine.model.protocol import Recipe
from engine.progress import Progress

if TYPE_CHECKING:
    from engine.models.baselines.baseline import Baseline

Method = Literal["boosting", "svm", "perceptron", "neural-net", "majority"]
# The exact SVM takes time in the square of the rows or worse, and cannot be interrupted.
MOST_ROWS_FOR_EXACT_SVM = 3000
LANDMARKS = 500


class BaselineSettings(Recipe, frozen=True, kw_only=True):
    method: Method
    seed: Annotated[int, msgspec.Meta(ge=0)] = DEFAULT_SEED
    # Boosting.
    rounds: Annotated[int, msgspec.Meta(ge=1, le=10_000)] = 100
    learning_rate: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.1
    # None is from 4 to 31, by the number of rows.
    leaves: Annotated[int, msgspec.Meta(ge=2, le=1000)] | None = None
    # The SVM. Its kernel's gamma is `sharpness` over the total variance of the coded inputs.
    cost: Annotated[float, msgspec.Meta(gt=0, le=1000)] = 1.0
    sharpness: Annotated[float, msgspec.Meta(gt=0, le=1000)] = 1.0
    # The perceptron.
    passes: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 10
    # The neural network.
    units: Annotated[int, msgspec.Meta(ge=1, le=512)] = 32
    layers: Annotated[int, msgspec.Meta(ge=1, le=4)] = 1

    def fit(self, problem: Problem, rows: Ints, progress: Progress) -> Baseline:
        from engine.models.baselines.fitting import fit_baseline

        return fit_baseline(self, problem, rows, progress)


def scale_note(settings: BaselineSettings, row_count: int) -> str:
    """What is done differently on this many training rows, if anything."""
    if settings.method != "svm" or row_count <= MOST_ROWS_FOR_EXACT_SVM:
        return ""
    return (
        f"Above {MOST_ROWS_FOR_EXACT_SVM:,} rows the SVM learns from every row, but approximates"
        f" its kernel from {LANDMARKS} of them."
    )


def length_note(settings: BaselineSettings, row_count: int, class_count: int) -> str:
    """What to say before a fit that may be long."""
    outputs = class_count if class_count > 2 and settings.method != "neural-net" else 1
    long = row_count * outputs > 1_000_000 or outputs > 50
    return "At this size the fit may take minutes. You can cancel it." if long else ""
