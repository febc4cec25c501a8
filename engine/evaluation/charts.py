"""The charts of a ranking: the ROC curve, and others that come with a table of their points."""

from collections.abc import Callable, Sequence

import numpy as np

from engine.charts import Axis, Chart, Series, band, line, points, reference, share_axis, whiskers
from engine.data.core.formatting import exact_number
from engine.evaluation.curves import Curve, Ranking
from engine.evaluation.measures import MEASURES
from engine.evaluation.tabulating import count_text, row_names
from engine.palette import class_colour
from engine.results import ResultColumn, ResultTable

_TENTHS = np.arange(1, 11) / 10
_percent = MEASURES["recall"].text
_TAKEN = share_axis("Rows, highest probability first")
ROC_AXES = share_axis("False positive rate"), share_axis("True positive rate")
# (name, class position, curve, AUC)
ClassCurve = tuple[str, int, Curve, float]


def _filled(curve: Curve, name: str) -> list[Series]:
    return [band(curve.x, 0, curve.y), line(*curve, name=name)]


def roc_chart(title: str, curves: Sequence[ClassCurve], folds: Sequence[Curve] = ()) -> Chart:
    """The first of `curves` is the positive class's."""
    (name, _, first, _), series = curves[0], [reference([0, 1], [0, 1])]
    for at, curve in enumerate(folds):
        series.append(line(*curve, "faint", name="" if at else "Each fold", size=1, opacity=0.6))
    if len(curves) == 1:
        series += [line(*first, name=name)] if folds else _filled(first, name)
    else:
        for at, (name, position, curve, area) in enumerate(curves):
            named, size = f"{name}: {MEASURES['auc'].text(area)}", 1.2 if at else 2.2
            series.append(line(*curve, class_colour(position), name=named, size=size))
        # Again, over the others.
        series.append(series[-len(curves)]._replace(name=""))
    return Chart(title, *ROC_AXES, series, size=(560, 560))


def _precision_recall(ranking: Ranking, name: str) -> tuple[Chart, ResultTable]:
    listed = np.unique(np.searchsorted(ranking.recall, _TENTHS - 1e-12))
    columns = [
        row_names("Cut-off", [exact_number(ranking.cutoff_at(at)) for at in listed.tolist()]),
        ResultColumn("Recall", ranking.recall[listed].tolist(), _percent),
        ResultColumn("Precision", ranking.precision[listed].tolist(), _percent),
    ]
    title, rate = "Precision-recall", ranking.base_rate
    series = [*_filled(ranking.precision_recall(), name), reference([0, 1], [rate, rate], "Chance")]
    note = f"Average precision {ranking.average_precision:.3f}; by chance it would be {rate:.3f}."
    chart = Chart(title, share_axis("Recall"), share_axis("Precision"), series, note)
    return chart, ResultTable(title, columns)


def _gains(ranking: Ranking, name: str) -> tuple[Chart, ResultTable]:
    captured = ranking.captured(_TENTHS)
    columns = [
        row_names("Top rows", [f"{tenth:.0%}" for tenth in _TENTHS]),
        ResultColumn("Captured", captured.tolist(), _percent, "The share of all positive rows"),
        ResultColumn("Lift", (captured / _TENTHS).tolist(), ".2f", "Times better than chance"),
    ]
    perfect = line([0, ranking.base_rate, 1], [0, 1, 1], "muted", name="Perfect", size=1)
    series = [*_filled(ranking.gains(), name), reference([0, 1], [0, 1], "Chance"), perfect]
    note = f"The top 20% of the rows hold {_percent(captured[1])} of the positives."
    chart = Chart("Gains", _TAKEN, share_axis("Positives captured"), series, note)
    return chart, ResultTable("Gains", columns)


def _lift(ranking: Ranking, name: str) -> tuple[Chart, ResultTable]:
    series = [*_filled(ranking.lift(), name), reference([0, 1], [1, 1], "Chance")]
    first = float(ranking.captured(_TENTHS)[0]) * 10
    note = f"The top 10% of the rows hold {first:.2f} times their share of the positives."
    return Chart("Lift", _TAKEN, Axis("Lift"), series, note), _gains(ranking, name)[1]


def _calibration(ranking: Ranking, name: str) -> tuple[Chart, ResultTable]:
    bins = ranking.calibration()
    columns = [
        row_names("Predicted", [_percent(each) for each in bins.predicted]),
        ResultColumn("Observed", bins.observed.tolist(), _percent),
        ResultColumn(f"{ranking.noun}s".capitalize(), bins.weight.tolist(), count_text),
    ]
    series = [
        line(bins.predicted, bins.observed, name=name),
        reference([0, 1], [0, 1], "Calibrated"),
        whiskers(bins.predicted, bins.low, bins.high, size=1.2, opacity=0.5),
        points(bins.predicted, bins.observed, size=7),
    ]
    axes = share_axis("Predicted probability"), share_axis("Observed share")
    note = f"Brier score {ranking.brier:.3f}. Bars are 95% intervals."
    return Chart("Calibration", *axes, series, note), ResultTable("Calibration", columns)


# Each needs a ranking with at least one positive row, and the name of the positive class.
CHARTS: dict[str, Callable[[Ranking, str], tuple[Chart, ResultTable]]] = {
    "Precision-recall": _precision_recall,
    "Gains": _gains,
    "Lift": _lift,
    "Calibration": _calibration,
}
