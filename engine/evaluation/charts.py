"""The curves of a ranking, each with its reference lines and a table of its points."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.core.formatting import exact_number
from engine.evaluation.curves import Curve, Ranking
from engine.evaluation.measures import MEASURES
from engine.evaluation.tabulating import count_text, row_names
from engine.results import ResultColumn, ResultTable

_TENTHS = np.arange(1, 11) / 10
_percent = MEASURES["recall"].text


class Chart(NamedTuple):
    axes: tuple[str, str]
    curve: Curve
    references: dict[str, Curve]
    table: ResultTable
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
        ResultColumn("Recall", ranking.recall[points].tolist(), _percent),
        ResultColumn("Precision", ranking.precision[points].tolist(), _percent),
    ]
    cutoffs = [exact_number(ranking.cutoff_at(point)) for point in points.tolist()]
    rate = ranking.base_rate
    return Chart(
        ("Recall", "Precision"),
        ranking.precision_recall(),
        {"Chance": _straight((0, rate), (1, rate))},
        ResultTable("Precision-recall", [row_names("Cut-off", cutoffs), *columns]),
        f"Average precision {ranking.average_precision:.3f}; by chance it would be {rate:.3f}.",
    )


def _gains(ranking: Ranking) -> Chart:
    captured, rate = ranking.captured(_TENTHS), ranking.base_rate
    columns = [
        ResultColumn("Captured", captured.tolist(), _percent, "The share of all positive rows"),
        ResultColumn("Lift", (captured / _TENTHS).tolist(), ".2f", "Times better than chance"),
    ]
    return Chart(
        ("Rows, highest probability first", "Positives captured"),
        ranking.gains(),
        {"Chance": _straight((0, 0), (1, 1)), "Perfect": _straight((0, 0), (rate, 1), (1, 1))},
        ResultTable(
            "Gains", [row_names("Top rows", [f"{tenth:.0%}" for tenth in _TENTHS]), *columns]
        ),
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
        ResultColumn("Observed", bins.observed.tolist(), _percent),
        ResultColumn("Rows", bins.weight.tolist(), count_text),
    ]
    return Chart(
        ("Predicted probability", "Observed share"),
        Curve(bins.predicted, bins.observed),
        {"Calibrated": _straight((0, 0), (1, 1))},
        ResultTable(
            "Calibration",
            [row_names("Predicted", [_percent(each) for each in bins.predicted]), *columns],
        ),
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
