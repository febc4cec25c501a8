"""Calibration of a survival model at one time: predicted survival beside Kaplan–Meier's."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.charts import Chart, line, points, reference, share_axis, whiskers
from engine.data.core.formatting import counted, exact_number, percent
from engine.data.core.kaplan_meier import KaplanMeier
from engine.evaluation.outcomes import Outcomes
from engine.results import ResultColumn, ResultTable

_MOST_GROUPS, _CASES_PER_GROUP = 10, 40


def _groups(predicted: Floats, cases: Ints, size: int) -> Ints:
    """Each prediction alone if there are few, as in a small tree; or else quantiles of them."""
    distinct, places = np.unique(predicted, return_inverse=True)
    if len(distinct) <= _MOST_GROUPS:
        return places
    sizes, count = np.bincount(places, cases), np.clip(size // _CASES_PER_GROUP, 2, _MOST_GROUPS)
    quantile = ((sizes.cumsum() - sizes / 2) / sizes.sum() * count).astype(np.int64)
    return np.unique(quantile, return_inverse=True)[1].take(places)


def calibration(outcomes: Outcomes) -> tuple[Chart, ResultTable]:
    survival, events, time = outcomes.survival, outcomes.events, outcomes.time
    assert survival is not None and events is not None
    cases = np.ones(len(events), np.int64) if outcomes.counts is None else outcomes.counts
    weights = cases.astype(np.float64) if outcomes.weights is None else outcomes.weights

    def figures(among: Mask) -> list[float]:
        curve = KaplanMeier.of(outcomes.actual[among], events[among], weights[among], cases[among])
        # Repeated folds measure the same rows again.
        curve = replace(curve, effective=curve.effective / outcomes.repeats)
        observed = curve.at(time), *curve.band_at(time)
        mean = np.average(survival[among], weights=weights[among])
        return [*map(float, (mean, *observed, cases[among].sum() / outcomes.repeats))]

    groups = _groups(survival, cases, outcomes.row_count)
    by_group = np.array([figures(groups == at) for at in np.unique(groups)]).reshape(-1, 5)
    (predicted, observed, low, high, sizes), at = by_group.T, exact_number(time)
    known = ~np.isnan(observed)
    series = [
        reference([0, 1], [0, 1], "Calibrated"),
        line(predicted[known], observed[known], size=1, opacity=0.5),
        whiskers(predicted, low, high, size=1.2, opacity=0.5),
        points(predicted[known], observed[known], size=7),
    ]
    caption = "Bars are 95% intervals."
    if len(groups):
        overall = figures(groups >= 0)
        caption = (
            f"In all, {percent(overall[0])} predicted and {percent(overall[1])} observed. {caption}"
        )
    if unknown := int((~known).sum()):
        caption += f" In {counted(unknown, 'group')}, the follow-up ends before {at}."
    columns = [
        ResultColumn("Predicted", predicted, percent, "The group's mean predicted survival"),
        ResultColumn("Observed", observed, percent, "By Kaplan–Meier", "–"),
        ResultColumn(f"{outcomes.noun}s".capitalize(), sizes, ",.0f"),
    ]
    axes, title = (
        (share_axis(f"Predicted survival at {at}"), share_axis("Observed")),
        f"Calibration at {at}",
    )
    return Chart(title, *axes, series, caption), ResultTable(title, columns)
