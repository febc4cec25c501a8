"""The effect of a number that has a square, against its median, with a confidence band."""

from itertools import product

import numpy as np

from engine.charts import Axis, Chart, Series, Ticks, band, guide, line
from engine.data.core.formatting import DAY, value_text
from engine.data.core.table import Kind
from engine.models.regressions.regression import Regression
from engine.models.regressions.settings import Method
from engine.models.regressions.terms import effect_of
from engine.palette import class_colour
from engine.regression_analysis.contrasts import Contrasts
from engine.regression_analysis.forest_plot import effect_ticks
from engine.regression_analysis.residuals import MOST_LINES
from engine.regression_analysis.results import interval_name
from engine.regression_analysis.wording import context_label

_POINTS = 60


def _ratio_ticks(low: float, high: float, most: int) -> Ticks:
    ticks = effect_ticks(low, high, True)[:most]
    return [(low + place * (high - low), text) for place, text in ticks]


def effect_curves(contrasts: Contrasts, model: Regression) -> dict[int, Chart]:
    """By column."""
    effects = [effect_of(term) for term in contrasts.terms]
    return {
        column: _curve(contrasts, model, column, effects.index((column,)))
        for column in contrasts.partners
        if contrasts.is_curved(column) and (column,) in effects
    }


def _curve(contrasts: Contrasts, model: Regression, column: int, position: int) -> Chart:
    specs, method = model.schema.specs, model.recipe.method
    spec, median = specs[column], contrasts.values(column)[0]
    low, high = contrasts.quantiles(column, [0.01, 0.99])
    grid = np.unique([*np.linspace(low, high, _POINTS), median.value])
    drawn = list(product(range(model.equations), contrasts.contexts(column)))
    series: list[Series] = []
    for count, (equation, context) in enumerate(drawn[:MOST_LINES]):
        others = tuple(each for each in context if each.column != column)
        # A parabola rises between two places by its slope midway, times their distance.
        weights = [
            (at - median.value)
            * contrasts.slope(position, (*others, median._replace(value=(at + median.value) / 2)))
            for at in grid
        ]
        found = [each for each, _ in contrasts.estimates(np.array(weights), [equation] * len(grid))]
        middle, lower, upper = np.array([(each.value, each.low, each.high) for each in found]).T
        lower[grid == median.value] = upper[grid == median.value] = 0
        name = context_label(specs, others)
        if method is Method.MULTINOMIAL:
            name = f"{model.class_names[equation + 1]}{', ' * bool(name)}{name}"
        colour = class_colour(count) if len(drawn) > 1 else "accent"
        series += [band(grid, lower, upper, colour, 0.16), line(grid, middle, colour, name=name)]
    across = Axis(spec.name)
    if spec.kind is Kind.DATE:
        days = np.linspace(low, high, 5).round().tolist()
        across = Axis(spec.name, names={at: value_text(spec, at * DAY) for at in days})
    up = Axis(method.effect.capitalize(), names=_ratio_ticks if method.gives_ratios else None)
    caption = (
        f"Against the median, {median.text}, other things equal. The band is a pointwise"
        f" {interval_name(model.recipe)}, over the middle 98% of the values."
    )
    if len(drawn) > MOST_LINES:
        caption += f" The first {MOST_LINES} of {len(drawn)} curves are drawn."
    title = f"The curved effect of {spec.name}, against {median.text}"
    return Chart(title, across, up, [guide(y=0), *series], caption)
