"""The plots of a numeric target."""

import numpy as np

from engine.evaluation.evaluation import Evaluation
from engine.evaluation.outcomes import Outcomes
from engine.evaluation.residuals import ResidualHistogram
from gui.widgets.plots import Plot


def sample_notes(made: Evaluation, points: Outcomes) -> list[str]:
    sampled = len(points.rows) < len(made.outcomes.rows)
    return [f"A sample of {len(points.rows):,} rows is drawn; figures use all."] if sampled else []


def _dots(points: Outcomes) -> dict[str, float]:
    return {"size": 6, "opacity": 0.6} if len(points.rows) < 300 else {"size": 4, "opacity": 0.35}


def draw_fit(plot: Plot, made: Evaluation, points: Outcomes) -> None:
    schema, dots = made.model.schema, _dots(points)
    target = schema.specs[schema.target].name
    title = f"Predicted against actual {target}: {made.description}"
    plot.reset(f"Actual {target}", "Predicted", title=title)
    if points.events is None:
        ends = [points.actual.min(), points.actual.max()]
        plot.line(ends, ends, "faint", width=1, dashed=True)
        plot.points(points.actual, points.predicted, size=dots["size"], opacity=dots["opacity"])
        return
    for name, ink, chosen in (
        ("Censored", "muted", ~points.events),
        ("Event", "accent", points.events),
    ):
        x, y = points.actual[chosen], points.predicted[chosen]
        plot.points(x, y, ink, name=name, size=dots["size"], opacity=dots["opacity"])


def draw_residuals(plot: Plot, made: Evaluation, points: Outcomes) -> None:
    dots = _dots(points)
    plot.reset("Predicted", "Actual − predicted", title=f"Residuals: {made.description}")
    plot.guide(y=0)
    residuals = points.actual - points.predicted
    plot.points(points.predicted, residuals, size=dots["size"], opacity=dots["opacity"])


def draw_histogram(plot: Plot, made: Evaluation, histogram: ResidualHistogram) -> None:
    title = f"The spread of the residuals: {made.description}"
    plot.reset("Actual − predicted", "Rows", title=title, percent="y")
    gap = np.diff(histogram.edges) * 0.06
    plot.bars(
        x0=histogram.edges[:-1] + gap,
        x1=histogram.edges[1:] - gap,
        height=histogram.shares,
        opacity=0.75,
    )
    plot.guide(x=0)
