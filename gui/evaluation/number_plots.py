"""The charts of a numeric target."""

import numpy as np

from engine.charts import Axis, Chart, bars, guide, points, reference
from engine.evaluation.evaluation import Evaluation
from engine.evaluation.outcomes import Outcomes
from engine.evaluation.residuals import ResidualHistogram


def sample_notes(made: Evaluation, shown: Outcomes) -> list[str]:
    sampled = len(shown.rows) < len(made.outcomes.rows) or made.sample
    return [f"A sample of {len(shown.rows):,} rows is drawn; figures use all."] if sampled else []


def fit_chart(made: Evaluation, shown: Outcomes) -> Chart:
    schema, x, y = made.model.schema, shown.actual, shown.predicted
    if shown.events is None:
        series = [reference([x.min(), x.max()], [x.min(), x.max()]), points(x, y)]
    else:
        series = [
            points(x[~shown.events], y[~shown.events], "muted", len(x), name="Censored"),
            points(x[shown.events], y[shown.events], "accent", len(x), name="Event"),
        ]
    target = schema.specs[schema.target].name
    title = f"Predicted against actual {target}: {made.sample or made.description}"
    return Chart(title, Axis(f"Actual {target}"), Axis("Predicted"), series)


def residual_chart(made: Evaluation, shown: Outcomes) -> Chart:
    series = [guide(y=0), points(shown.predicted, shown.actual - shown.predicted)]
    title = f"Residuals: {made.sample or made.description}"
    return Chart(title, Axis("Predicted"), Axis("Actual − predicted"), series)


def histogram_chart(made: Evaluation, histogram: ResidualHistogram) -> Chart:
    edges, gap = histogram.edges, np.diff(histogram.edges) * 0.06
    series = [bars(edges[:-1] + gap, edges[1:] - gap, 0, histogram.shares, opacity=0.75), guide(0)]
    title = f"The spread of the residuals: {made.sample or made.description}"
    return Chart(title, Axis("Actual − predicted"), Axis("Rows", percent=True), series)
