"""How well a regression fits the rows that it was estimated on."""

from collections.abc import Iterator

import numpy as np
from statsmodels.genmod.families import Poisson
from statsmodels.tools import eval_measures

from engine.data.core.formatting import p_phrase
from engine.evaluation.survival import concordance
from engine.models.regressions.estimates import fits_exactly, fitted_means, results_of
from engine.models.regressions.sample import Fit, Sample
from engine.models.regressions.settings import Method
from engine.models.regressions.significance import aic, compare, log_likelihood, parameter_count
from engine.regression_analysis.checks import pearson_statistic
from engine.regression_analysis.figures import number_text
from engine.regression_analysis.results import Measure


def _share(title: str, value: float, tip: str) -> Measure:
    return Measure(title, value, f"{value:z.3f}" if value == value else "undefined", tip)


def _amount(title: str, value: float, tip: str) -> Measure:
    return Measure(title, value, f"{value:,.1f}".replace("-", "−"), tip)


def fit_measures(sample: Sample, fit: Fit) -> Iterator[Measure]:
    null, method, response = sample.fit([]), sample.settings.method, sample.response
    cases = sample.case_count
    if method is Method.LINEAR:
        yield from _linear_measures(sample, fit)
    elif method is Method.POISSON:
        deviance = Poisson().deviance(response.values, fitted_means(sample, fit), response.weights)
        yield _amount(
            "Deviance", float(deviance), "The misfit: about its degrees of freedom if good."
        )
        total, freedom = pearson_statistic(sample, fit)
        if freedom > 0:
            yield _share("Dispersion", total / freedom, "Pearson χ² / df: 1 for Poisson counts.")
    elif response.events is not None:
        cases = int(response.counts[response.events].sum())
        risks = fit.slopes[0] @ sample.lines(fit.terms)
        yield _share(
            "Concordance",
            concordance(response.values, response.events, risks, response.weights),
            "Harrell's C: how often the row at higher risk has its event first. 0.5 is chance.",
        )
    else:
        yield from _class_measures(sample, fit, null)
    if fits_exactly(sample, fit):
        return
    if test := compare(sample, fit, null):
        text = f"{test}, {p_phrase(test.p_value)}"
        tip = "The test of this model against one without predictors."
        yield Measure("Overall test", test.p_value, text, tip)
    likelihood = log_likelihood(sample, fit)
    yield _amount("AIC", aic(sample, fit), "−2 ln L + 2k: lower is better, on the same rows.")
    bic = eval_measures.bic(likelihood, cases, parameter_count(sample, fit))
    yield _amount("BIC", float(bic), "−2 ln L + k ln n: like the AIC, but harder on extra terms.")
    yield _amount("Log-likelihood", likelihood, "ln L; for a Cox model, the partial likelihood's.")


def _linear_measures(sample: Sample, fit: Fit) -> Iterator[Measure]:
    results = results_of(sample, fit)
    about = "0, since there is no intercept" if sample.settings.through_origin else "its mean"
    yield _share(
        "R²", float(results.rsquared), f"The explained share of the outcome's spread about {about}."
    )
    freedom = sample.row_count - sample.settings.has_constant
    adjusted = float(1 - (1 - results.rsquared) * freedom / results.df_resid)
    yield _share("Adjusted R²", adjusted, "R², less what this many terms would explain by chance.")
    std = 0.0 if fits_exactly(sample, fit) else float(np.sqrt(results.scale))
    yield Measure("Residual SD", std, number_text(std, 4), "The typical size of a miss.")


def _class_measures(sample: Sample, fit: Fit, null: Fit) -> Iterator[Measure]:
    response = sample.response
    if sample.settings.method is Method.LOGISTIC:
        risks, events = fit.slopes[0] @ sample.lines(fit.terms), response.values == 1
        area = concordance(1.0 - events, events, risks, response.weights)
        yield _share("AUC", area, "The c statistic: the area under the ROC curve of these rows.")
    total = response.weights.sum()
    rescaled = np.expm1((fit.deviance - null.deviance) / total) / np.expm1(-null.deviance / total)
    yield _share("Nagelkerke R²", float(rescaled), "Cox and Snell's R², rescaled to reach 1.")
    yield _share("McFadden R²", 1 - fit.deviance / null.deviance, "1 − ln L / ln L₀.")
