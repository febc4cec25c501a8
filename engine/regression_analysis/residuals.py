"""The data of the residual and Q-Q plots."""

import numpy as np
from scipy import special
from statsmodels.genmod.families import Poisson

from engine.arrays import Floats, Ints, sample_of
from engine.charts import Axis, Chart, Series, line, points, reference
from engine.data.core.cases import case_quantiles, ranked_values
from engine.models.regressions.estimates import fitted_means
from engine.models.regressions.regression import Regression
from engine.models.regressions.sample import Fit, Sample
from engine.models.regressions.settings import Method
from engine.models.regressions.significance import JointTest
from engine.models.regressions.solving import inverse
from engine.models.regressions.terms import Effect, effect_of, term_name
from engine.palette import class_colour

MOST_POINTS = 1_500
MOST_LINES = 8


def sampling_note(count: int) -> str:
    return (
        f" The points are {MOST_POINTS:,} of {count:,}, at random." if count > MOST_POINTS else ""
    )


def binned(x: Floats, y: Floats, weights: Floats, bins: int) -> tuple[Floats, Floats]:
    """The means of x and y within groups of about equal size along x."""
    edges = np.unique(np.quantile(x, np.arange(1, bins) / bins))
    groups = np.searchsorted(edges, x)
    totals = np.bincount(groups, weights)
    across, up = (
        np.bincount(groups, weights * each)[totals > 0] / totals[totals > 0] for each in (x, y)
    )
    return across, up


def _scatter(x: Floats, y: Floats, weights: Floats, level: float = 0.0) -> list[Series]:
    shown, bins = sample_of(np.arange(len(x)), MOST_POINTS), int(np.clip(len(x) // 25, 3, 20))
    return [
        points(x[shown], y[shown]),
        reference([x.min(), x.max()], [level, level]),
        line(*binned(x, y, weights, bins), class_colour(1), name="Local mean"),
    ]


def _quantile_chart(residuals: Floats, counts: Ints, name: str) -> Chart:
    count = int(counts.sum())
    shift = 0.375 if count <= 10 else 0.5
    # Evenly along the axis rather than the ranks, which keeps the tails.
    even = special.ndtr(np.linspace(1, -1, 600) * special.ndtri(0.5 / count)) * count
    ranks = np.unique(even.astype(np.int64)) if count > MOST_POINTS else np.arange(count)
    normal = special.ndtri((ranks + 1 - shift) / (count + 1 - 2 * shift))
    low, high = case_quantiles(residuals, counts, [0.25, 0.75])
    ends = normal[[0, -1]]
    fitted = (low + high) / 2 + ends * (high - low) / (2 * special.ndtri(0.75))
    series = [points(normal, ranked_values(residuals, counts, ranks)), reference(ends, fitted)]
    caption = "Q-Q plot: normal residuals follow the line."
    return Chart("Q-Q plot", Axis("Normal quantile"), Axis(name), series, caption)


def residual_charts(
    sample: Sample, fit: Fit, model: Regression, drift: dict[Effect, JointTest]
) -> list[Chart]:
    method, response = sample.settings.method, sample.response
    if method.for_classes:
        return _class_charts(sample, model)
    if method is Method.COX:
        return _hazard_charts(sample, fit, drift)
    fitted, values = fitted_means(sample, fit), response.values
    if method is Method.LINEAR:
        residuals, name = (values - fitted) * np.sqrt(response.case_weights), "Residual"
    else:
        residuals, name = Poisson().resid_dev(values, fitted), "Deviance residual"
    series = _scatter(fitted, residuals, response.weights)
    caption = f"Look for an even band without a bend.{sampling_note(len(fitted))}"
    against = Chart("Residuals", Axis("Fitted value"), Axis(name), series, caption)
    return [against, _quantile_chart(residuals, response.counts, name)]


def _class_charts(sample: Sample, model: Regression) -> list[Chart]:
    response, specs = sample.response, sample.problem.target.levels
    scores = model.scores(sample.problem.table, sample.rows)
    bins = int(np.clip(np.sqrt(sample.row_count) / 1.5, 3, 40))
    residuals, shares = [], []
    for place, code in list(enumerate(response.classes))[len(response.classes) == 2 : MOST_LINES]:
        sample.progress.check()
        expected, observed = binned(
            scores[:, code], response.values == place, response.weights, bins
        )
        residuals.append(
            points(expected, observed - expected, class_colour(code), name=specs[code])
        )
        shares.append(points(expected, observed, class_colour(code), name=specs[code]))
    largest = max((float(each.x.max()) for each in shares), default=1.0)
    unit, across = np.array([0.0, largest]), Axis("Fitted probability")
    return [
        Chart(
            "Binned residuals",
            across,
            Axis("Observed − fitted"),
            [reference(unit, unit * 0), *residuals],
            "Each point is a group of rows. Look for a band without a bend.",
        ),
        Chart(
            "Calibration",
            across,
            Axis("Observed share"),
            [reference(unit, unit), *shares],
            "Well-fitted probabilities follow the line.",
        ),
    ]


def _hazard_charts(sample: Sample, fit: Fit, drift: dict[Effect, JointTest]) -> list[Chart]:
    design, response = sample.lines(fit.terms), sample.response
    likelihood = sample.likelihood(design)
    sets = likelihood.risk_sets(fit.parameters)
    martingale = -likelihood.expected(sets) / response.weights
    martingale[likelihood.events] += 1
    series = _scatter(sets.linear + sets.shift, martingale, response.weights)
    caption = f"Look for a level local mean.{sampling_note(len(sample.rows))}"
    charts = [
        Chart(
            "Residuals", Axis("Log relative hazard"), Axis("Martingale residual"), series, caption
        )
    ]
    if not drift:
        return charts
    worst = min(filter(None, drift), key=lambda effect: drift[effect].p_value)
    terms = [sample.coding.terms[at] for at in fit.terms]
    place = [effect_of(term) for term in terms].index(worst)
    weights = response.weights[likelihood.events]
    residuals = design[:, likelihood.events] - likelihood.means(sets)
    scaled = fit.parameters[place] + weights.sum() * inverse(fit.information)[place] @ residuals
    scale = sample.scales[fit.terms[place]]
    series = _scatter(likelihood.times, scaled / scale, weights, fit.parameters[place] / scale)
    name = term_name(sample.problem.table.specs, terms[place])
    caption = (
        f"Scaled Schoenfeld residuals for {name}, the least steady effect. Look for a level mean."
    )
    time = Axis(sample.problem.roles.target)
    return [
        *charts,
        Chart(f"Effect of {name} over time", time, Axis("Log hazard ratio"), series, caption),
    ]
