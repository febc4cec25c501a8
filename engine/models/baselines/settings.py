"""The settings of boosting, the SVM, the perceptron, the neural network and the majority."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from engine.arrays import Ints
from engine.data.core.partition import DEFAULT_SEED, SEED
from engine.data.core.problem import Problem
from engine.model.family import Family, ModelKind
from engine.model.protocol import Recipe
from engine.progress import Progress
from engine.settings import Setting

if TYPE_CHECKING:
    from engine.models.baselines.baseline import Baseline

Method = Literal["boosting", "svm", "perceptron", "neural-net", "majority"]
# The exact SVM takes time in the square of the rows or worse, and cannot be interrupted.
MOST_ROWS_FOR_EXACT_SVM = 3000
LANDMARKS = 500

_Boosting = partial(Setting, methods=["boosting"])
_Svm = partial(Setting, high=1000, above=True, step=0.1, methods=["svm"])
_Perceptron = partial(Setting, methods=["perceptron"])
_Network = partial(Setting, methods=["neural-net"])


class BaselineSettings(Recipe, frozen=True, kw_only=True):
    method: Annotated[Method, Setting("Method", flag=None, section=None, always_reported=True)]
    rounds: Annotated[
        int, _Boosting("Rounds", "Trees added, for each class", 1, 10_000, flag="trees")
    ] = 100
    learning_rate: Annotated[
        float,
        _Boosting("Learning rate", "The share of each correction", 0, 1, above=True, step=0.01),
    ] = 0.1
    # None is from 4 to 31, by the number of rows.
    leaves: Annotated[
        int | None, _Boosting("Leaves", "The most leaves in each tree", 2, 1000, unset="Auto")
    ] = None
    cost: Annotated[
        float, _Svm("Cost (C)", "Higher fits the training rows more closely", flag="svm-cost")
    ] = 1.0
    sharpness: Annotated[float, _Svm("Sharpness", "Gamma × the inputs' total variance")] = 1.0
    passes: Annotated[int, _Perceptron("Passes", "Times through the rows", 1, 1000)] = 10
    layers: Annotated[int, _Network("Hidden layers", "Between the inputs and the answer", 1, 4)] = 1
    units: Annotated[
        int,
        _Network("Units in each", "More can draw a finer frontier", 1, 512, flag="hidden-units"),
    ] = 32
    seed: Annotated[int, SEED] = DEFAULT_SEED

    def fit(self, problem: Problem, rows: Ints, progress: Progress) -> "Baseline":
        from engine.models.baselines.fitting import fit_baseline

        return fit_baseline(self, problem, rows, progress)

    def cautions(self, row_count: int, class_count: int) -> list[str]:
        outputs = class_count if class_count > 2 and self.method != "neural-net" else 1
        long = row_count * outputs > 1_000_000 or outputs > 50
        notes = ["At this size the fit may take minutes. You can cancel it."] * long
        return list(filter(None, [scale_note(self, row_count), *notes]))


def scale_note(settings: BaselineSettings, row_count: int) -> str:
    """What is done differently on this many training rows, if anything."""
    if settings.method != "svm" or row_count <= MOST_ROWS_FOR_EXACT_SVM:
        return ""
    return (
        f"Above {MOST_ROWS_FOR_EXACT_SVM:,} rows the SVM learns from every row, but approximates"
        f" its kernel from {LANDMARKS} of them."
    )


_KINDS = {
    "boosting": ModelKind(
        "Boosting",
        BaselineSettings(method="boosting"),
        "stairs-up",
        "Small trees added one after another, each correcting the errors of those before it.",
    ),
    "svm": ModelKind(
        "SVM",
        BaselineSettings(method="svm"),
        "chart-scatter-plot",
        "A support vector machine with a radial kernel: a smooth, curved frontier.",
    ),
    "perceptron": ModelKind(
        "Perceptron",
        BaselineSettings(method="perceptron"),
        "slash-forward-box",
        "One weighted sum of the inputs for each class: a straight frontier.",
    ),
    "neural-net": ModelKind(
        "Neural network",
        BaselineSettings(method="neural-net"),
        "graph-outline",
        "A small multilayer perceptron, trained until it stops improving.",
    ),
    "majority": ModelKind("Majority", BaselineSettings(method="majority")),
}
FAMILY = Family("engine.models.baselines.baseline:Baseline", _KINDS)
