"""Checks of a model's assumptions.

With many rows every test rejects, so a finding also needs a departure of some size.
"""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from engine.arrays import Floats, Ints, Mask
from engine.data.core.cases import case_quantiles
from engine.data.core.formatting import p_phrase
from engine.data.core.naming import listed, quoted
from engine.models.regressions.algebra import cross_products
from engine.models.regressions.estimates import fitted_means
from engine.models.regressions.sample import Fit, Sample
from engine.models.regressions.settings import Method
from engine.models.regressions.significance import JointTest, chi_square_test
from engine.models.regressions.solving import inverse
from engine.models.regressions.terms import (
    MOST_CELLS,
    MOST_COEFFICIENTS,
    Effect,
    effect_name,
    effect_of,
)
from engine.regression_analysis.results import Finding, Remedy, Severity

_HIGH_INFLATION = 5.0
_NOTABLE_RATIO = 1.2
# Roughly the share of the variation that a departure must explain.
_NOTABLE_SHARE = 0.001


def _members(sample: Sample, terms: Ints) -> dict[Effect, list[int]]:
    """The places in `terms` that each effect has."""
    members: dict[Effect, list[int]] = {}
    for place, at in enumerate(terms.tolist()):
        if effect := effect_of(sample.coding.terms[at]):
            members.setdefault(effect, []).append(place)
    return members


def _score_test(score: Floats, information: Floats) -> JointTest:
    return chi_square_test(float(score @ inverse(information) @ score), len(score))


def variance_inflation(sample: Sample, fit: Fit) -> dict[Effect, float]:
    """Fox and Monette's generalised factor to the power 1/df, among the main effects."""
    terms = fit.terms[[len(sample.coding.terms[at]) == 1 for at in fit.terms]]
    members = _members(sample, terms)
    if len(members) < 2 or sample.settings.through_origin:
        return {}
    correlation = sample.gram[np.ix_(terms, terms)] / sample.response.weights.sum()
    both = (correlation, inverse(correlation))
    return {
        effect: float(
            np.exp(sum(np.linalg.slogdet(each[np.ix_(own, own)])[1] for each in both) / len(own))
        )
        for effect, own in members.items()
    }


def collinearity(sample: Sample, inflation: dict[Effect, float]) -> Iterator[Finding]:
    specs = sample.problem.table.specs
    high = sorted(
        (each for each in inflation if inflation[each] > _HIGH_INFLATION), key=inflation.__getitem__
    )
    if high:
        named = [f"{quoted(effect_name(specs, each))} ({inflation[each]:,.1f})" for each in high]
        yield Finding(
            Severity.CAUTION,
            "Collinearity",
            f"The variance inflation factor is above {_HIGH_INFLATION:g} for {listed(named[::-1])}."
            " Such predictors overlap so much with others that their separate effects are"
            " uncertain. Predictions do not suffer.",
        )
    elif inflation:
        text = f"The largest variance inflation factor is {max(inflation.values()):.1f}."
        yield Finding(Severity.FINE, "No marked collinearity", text)


def _with_robust_errors(sample: Sample, severity: Severity, title: str, text: str) -> Finding:
    if sample.settings.uses_robust_errors:
        return Finding(Severity.FINE, title, f"{text} The robust errors in use allow for that.")
    remedy = Remedy("Use robust errors", replace(sample.settings, robust=True))
    ending = "Ordinary intervals and p-values cannot be trusted; robust errors allow for it."
    return Finding(severity, title, f"{text} {ending}", remedy)


def residual_shape(sample: Sample, fit: Fit) -> Iterator[Finding]:
    """For a linear model: Koenker's Breusch–Pagan test on the fitted values, and Jarque–Bera."""
    fitted, alpha, counts = fitted_means(sample, fit), sample.settings.alpha, sample.response.counts

    # statsmodels' forms of the two tests take no counts.
    def mean(values: Floats, among: Mask | slice = slice(None)) -> float:
        return float(np.average(values[among], weights=counts[among]))

    def standardised(values: Floats) -> Floats:
        centred = (values - mean(values)) / (np.ptp(values) or 1.0)
        return np.asarray(centred / (np.sqrt(mean(centred**2)) or 1.0))

    residuals = (sample.response.values - fitted) * np.sqrt(sample.response.case_weights)
    residuals /= np.sqrt(fit.deviance / sample.row_count)
    squares = residuals**2
    if len(fit.terms) > sample.settings.has_constant and np.ptp(squares) and np.ptp(fitted):
        correlation = mean(standardised(squares) * standardised(fitted))
        p_value = chi_square_test(sample.row_count * correlation**2, 1).p_value
        edges = case_quantiles(fitted, counts, [1 / 3, 2 / 3])
        low, high = mean(squares, fitted <= edges[0]), mean(squares, fitted >= edges[1])
        shown = f"(Breusch–Pagan {p_phrase(p_value)})"
        if p_value < alpha and max(low, high) > _NOTABLE_RATIO**2 * min(low, high):
            way = "more" if high > low else "less"
            text = f"The residuals spread {way} widely as the fitted value rises {shown}."
            yield _with_robust_errors(sample, Severity.CAUTION, "A funnel shape", text)
        else:
            yield Finding(Severity.FINE, "No funnel shape", f"The spread is about even {shown}.")
    standard = standardised(residuals)
    skew, kurtosis = mean(standard**2 * standard), mean((standard**2) ** 2)
    p_value = chi_square_test(sample.row_count * (skew**2 + (kurtosis - 3) ** 2 / 4) / 6, 2).p_value
    if p_value < alpha and (abs(skew) > 0.75 or kurtosis > 5):
        side = "right" if skew > 0 else "left"
        shape = f"are skewed to the {side}" if abs(skew) > 0.75 else "have heavy tails"
        text = (
            f"The residuals {shape}, as the Q-Q plot shows. Look for outliers;"
            " with few rows, the intervals are only approximate."
        )
        yield Finding(Severity.CAUTION, "Residuals far from normal", text)
    else:
        yield Finding(Severity.FINE, "Residuals near normal", "No marked skew or heavy tails.")


def pearson_statistic(sample: Sample, fit: Fit) -> tuple[float, int]:
    """For a Poisson model, with its degrees of freedom."""
    means, response = fitted_means(sample, fit), sample.response
    total = float(response.weights @ ((response.values - means) ** 2 / means))
    return total, round(sample.case_count) - len(fit.terms)


def overdispersion(sample: Sample, fit: Fit) -> Iterator[Finding]:
    total, freedom = pearson_statistic(sample, fit)
    if freedom < 1:
        return
    p_value = chi_square_test(total, freedom).p_value
    text = (
        f"The counts vary {total / freedom:,.2f} times as much as a Poisson model expects"
        f" ({p_phrase(p_value)})."
    )
    if p_value < sample.settings.alpha and total / freedom > _NOTABLE_RATIO:
        yield _with_robust_errors(sample, Severity.PROBLEM, "Overdispersion", text)
    else:
        yield Finding(Severity.FINE, "No overdispersion", text)


def curvature_tests(sample: Sample, fit: Fit) -> dict[int, JointTest]:
    """For each numeric column, a score test of adding its square."""
    numeric = {
        term[0].column: at
        for at in fit.terms.tolist()
        if len(term := sample.coding.terms[at]) == 1 and term[0].level < 0
    }
    own, total = len(fit.terms), len(fit.terms) + len(numeric)
    too_large = total * len(sample.rows) > MOST_CELLS or total * fit.equations > MOST_COEFFICIENTS
    if not numeric or too_large or sample.row_count < own + 5:
        return {}
    design = sample.design[[*fit.terms, *numeric.values()]]
    np.square(design[own:], out=design[own:])
    if sample.settings.method is Method.LINEAR:
        weights = sample.response.weights * (sample.row_count - own) / fit.deviance
        score = design @ (weights * (sample.response.values - fitted_means(sample, fit)))
        information = cross_products(design, weights, sample.progress)
    else:
        padded = np.append(np.pad(fit.slopes, ((0, 0), (0, len(numeric)))), fit.cuts)
        model = sample.likelihood(design)
        with np.errstate(all="ignore"):
            score, information = model.score(padded), -model.hessian(padded)
    places = np.arange(fit.equations * total).reshape(fit.equations, total)
    fitted = np.setdiff1d(np.arange(len(score)), places[:, own:])
    bread, tests = inverse(information[np.ix_(fitted, fitted)]), {}
    for column, added in zip(numeric, places[:, own:].T, strict=True):
        across, alone = information[np.ix_(added, fitted)], information[np.ix_(added, added)]
        left = alone - across @ bread @ across.T
        # A square adds nothing to a column with two values, or if it is a term already.
        if left.trace() > 1e-7 * alone.trace():
            tests[column] = _score_test(score[added], left)
    return tests


def curvature(sample: Sample, fit: Fit) -> Iterator[Finding]:
    settings, specs = sample.settings, sample.problem.table.specs
    tests = curvature_tests(sample, fit)
    scale = 1.0
    if settings.method is Method.POISSON:
        total, freedom = pearson_statistic(sample, fit)
        scale = max(total / max(freedom, 1), 1.0)
    tests = {
        at: chi_square_test(each.statistic / scale, each.freedom) for at, each in tests.items()
    }
    bent = [
        at
        for at in sorted(tests, key=lambda at: -tests[at].statistic)
        if tests[at].p_value < settings.alpha / len(tests)
        and tests[at].statistic > _NOTABLE_SHARE * sample.row_count
    ]
    if bent:
        name = specs[bent[0]].name
        squared = replace(settings, interactions=(*settings.interactions, (name, name)))
        named = [f"{quoted(specs[at].name)} ({p_phrase(tests[at].p_value)})" for at in bent]
        yield Finding(
            Severity.CAUTION,
            "Curvature",
            f"A straight line misses a bend in {listed(named)}."
            " A squared term lets the line curve.",
            Remedy(f"Add the square of {quoted(name, 24)}", squared),
        )
    elif tests:
        yield Finding(Severity.FINE, "No curvature", "Straight lines suit the numeric predictors.")


def hazard_drift(sample: Sample, fit: Fit) -> dict[Effect, JointTest]:
    """Grambsch and Therneau's score tests on the Kaplan–Meier scale of time.

    The empty effect stands for all of them together.
    """
    likelihood = sample.likelihood(sample.lines(fit.terms))
    time = likelihood.failed_before()
    if not len(fit.terms) or not np.ptp(time):
        return {}
    time -= time.mean()
    across, alone = (-likelihood.hessian(fit.parameters, scale) for scale in (time, time**2))
    left = alone - across @ inverse(fit.information) @ across
    score = likelihood.score(fit.parameters, time)
    groups = {**_members(sample, fit.terms), (): list(range(len(score)))}
    return {each: _score_test(score[own], left[np.ix_(own, own)]) for each, own in groups.items()}


def proportional_hazards(sample: Sample, drift: dict[Effect, JointTest]) -> Iterator[Finding]:
    if not drift:
        return
    specs, alpha = sample.problem.table.specs, sample.settings.alpha
    overall = f"overall {p_phrase(drift[()].p_value)}"
    assert sample.response.events is not None
    least = _NOTABLE_SHARE * sample.response.counts[sample.response.events].sum()
    # Unless the overall test rejects, allow for having looked at every effect.
    limit = alpha if drift[()].p_value < alpha else alpha / (len(drift) - 1)
    drifting = [
        f"{quoted(effect_name(specs, effect))} ({p_phrase(test.p_value)})"
        for effect, test in drift.items()
        if effect and test.p_value < limit and test.statistic > least
    ]
    if drifting:
        yield Finding(
            Severity.CAUTION,
            "Hazards not proportional",
            f"The effect changes with time for {listed(drifting)}; {overall}."
            " Read such a hazard ratio as an average over the follow-up.",
        )
    else:
        text = f"No single effect changes markedly with time ({overall})."
        if any(limit <= test.p_value < alpha for effect, test in drift.items() if effect):
            text += f" Among {len(drift) - 1} tests, a p-value below {alpha:g} may be chance."
        yield Finding(Severity.FINE, "Proportional hazards", text)
