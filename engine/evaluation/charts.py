"""The curves of a ranking, each with its reference lines and a table of its points."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.core.formatting import exact_number
from engine.evaluation.curves import Curve, Ranking
from engine.evaluation.measures import MEASURES
from engine.evaluation.tabulating import Figures, Sheet

_TENTHS = np.arange(1, 11) / 10
_percent = MEASURES["recall"].text


class Chart(NamedTuple):
    axes: tuple[str, str]
    curve: Curve
    references: dict[str, Curve]
    sheet: Sheet
    note: str
    # The top of the upright axis, if it does not show shares.
    top: float | None = None
    # The 95% interval of each point.
    bounds: tuple[Floats, Floats] | None = None


def _straight(*points: tuple[float, float]) -> Curve:
    return Curve(*np.array(points, float).T)


def _precision_recall(ranking: Ranking) -> Chart:
    points = np.unique(np.searchsorted(ranking.recall, _TENTHS - 1e-12))
    columns = [
        Figures("Recall", ranking.recall[points].tolist(), _percent),
        Figures("Precision", ranking.precision[points].tolist(), _percent),
    ]
    cutoffs = [exact_number(ranking.cutoff_at(point)) for point in points.tolist()]
    rate = ranking.base_rate
    return Chart(
        ("Recall", "Precision"),
        ranking.precision_recall(),
        {"Chance": _straight((0, rate), (1, rate))},
        Sheet("Precision-recall", "Cut-off", cutoffs, columns),
        f"Average precision {ranking.average_precision:.3f}; by chance it would be {rate:.3f}.",
    )


def _gains(ranking: Ranking) -> Chart:
    captured, rate = ranking.captured(_TENTHS), ranking.base_rate
    columns = [
        Figures("Captured", captured.tolist(), _percent, "The share of all positive rows"),
        Figures("Lift", (captured / _TENTHS).tolist(), "{:.2f}".format, "Times better than chance"),
    ]
    return Chart(
        ("Rows, highest probability first", "Positives captured"),
        ranking.gains(),
        {"Chance": _straight((0, 0), (1, 1)), "Perfect": _straight((0, 0), (rate, 1), (1, 1))},
        Sheet("Gains", "Top rows", [f"{tenth:.0%}" for tenth in _TENTHS], columns),
        f"The top 20% of the rows hold {_percent(captured[1])} of the positives.",
    )


def _lift(ranking: Ranking) -> Chart:
    curve, first = ranking.lift(), float(ranking.captured(_TENTHS)[0]) * 10
    return _gains(ranking)._replace(
        axes=("Rows, highest probability first", "Lift"),
        curve=curve,
        references={"Chance": _straight((0, 1), (1, 1))},
        note=f"The top 10% of the rows hold {first:.2f} times their share of the positives.",
        top=float(curve.y.max()) * 1.05,
    )


def _calibration(ranking: Ranking) -> Chart:
    bins = ranking.calibration()
    columns = [
        Figures("Observed", bins.observed.tolist(), _percent),
        Figures("Rows", bins.weight.tolist()),
    ]
    return Chart(
        ("Predicted probability", "Observed share"),
        Curve(bins.predicted, bins.observed),
        {"Calibrated": _straight((0, 0), (1, 1))},
        Sheet("Calibration", "Predicted", [_percent(each) for each in bins.predicted], columns),
        f"Brier score {ranking.brier:.3f}. Bars are 95% intervals.",
        bounds=(bins.low, bins.high),
    )


# Each needs a ranking with at least one positive row.
CHARTS: dict[str, Callable[[Ranking], Chart]] = {
    "Precision-recall": _precision_recall,
    "Gains": _gains,
    "Lift": _lift,
    "Calibration": _calibration,
}
