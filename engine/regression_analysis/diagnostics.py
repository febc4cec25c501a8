"""Naming what stands in the way of ordinary estimates."""

from collections.abc import Iterable, Iterator

import numpy as np

from engine.data.core.formatting import counted
from engine.data.core.naming import listed, quoted
from engine.models.regressions.estimates import fits_exactly
from engine.models.regressions.sample import Fit, Sample
from engine.models.regressions.settings import Method
from engine.models.regressions.solving import Ending
from engine.models.regressions.terms import Effect, effect_name, effect_of, term_name
from engine.regression_analysis.coefficients import is_wholly_separated
from engine.regression_analysis.results import Coefficient, Finding, Severity

_CASES_A_TERM = 10
_MOST_NAMED = 3


def names_of(names: Iterable[str]) -> str:
    return listed([quoted(name) for name in dict.fromkeys(names)])


def troubles(
    sample: Sample, fit: Fit, table: list[Coefficient], crude: dict[Effect, Fit]
) -> Iterator[Finding]:
    if fit.ending is Ending.TOO_FEW_ROWS:
        yield _too_few_rows(sample)
        return
    if fit.ending is Ending.NOT_CONVERGED:
        yield Finding(
            Severity.PROBLEM,
            "The fit did not converge",
            "No estimates are shown. Look for extreme values or a predictor that gives the"
            " outcome away, or try fewer predictors.",
        )
    if fit.ending is Ending.SEPARATED:
        yield _separation(sample, fit, table, crude)
    yield from _redundancies(sample, fit)
    if fits_exactly(sample, fit):
        yield Finding(
            Severity.PROBLEM,
            "An exact fit",
            "The predictors give the outcome without any error, so there are no standard errors"
            " or tests. The outcome may have been calculated from them.",
        )
    elif fit.ending is Ending.CONVERGED:
        yield from _thin_data(sample, fit)


def _too_few_rows(sample: Sample) -> Finding:
    rows = counted(sample.row_count, f"complete {sample.problem.noun}")
    if sample.has_variation:
        wanted = counted(len(sample.design), "term")
        text = f"{rows} cannot support {wanted}. Use fewer predictors, or merge rare levels."
    else:
        lacking = "event" if sample.settings.method is Method.COX else "variation in the outcome"
        text = f"There is no {lacking} in the {rows}."
    return Finding(Severity.PROBLEM, "Too few rows", text)


def _separation(
    sample: Sample, fit: Fit, table: list[Coefficient], crude: dict[Effect, Fit]
) -> Finding:
    specs, method = sample.problem.table.specs, sample.settings.method
    if is_wholly_separated(sample, fit):
        alone = [each for each, one in crude.items() if is_wholly_separated(sample, one)]
        names = names_of(effect_name(specs, each) for each in alone or fit.effects)
        how = " together" if not alone and len(fit.effects) > 1 else ""
        what = "The classes are" if method.for_classes else "Earlier and later events are"
        text = (
            f"{what} perfectly separated by {names}{how}. The estimates would be infinite,"
            " so none are shown. Check whether the outcome is given away."
        )
    else:
        lost = [each for each in table if each.remark == "perfect separation"]
        names = names_of(each.name for each in [one for one in lost if one.term] or lost)
        what = "some class" if method.for_classes else "an event"
        text = (
            f"There is no finite estimate for {names or 'some terms'}: in part of the data,"
            f" {what} never occurs or always does. Merge rare levels or leave the predictor out."
        )
    return Finding(Severity.PROBLEM, "Perfect separation", text)


def _redundancies(sample: Sample, fit: Fit) -> Iterator[Finding]:
    specs, terms, gram = sample.problem.table.specs, sample.coding.terms, sample.gram
    coded = {effect_of(term) for term in terms}
    constant = [effect_name(specs, each) for each in fit.effects if each not in coded]
    dropped = np.setdiff1d(np.arange(len(terms)), fit.terms).tolist()
    constant += [term_name(specs, terms[at]) for at in dropped if not gram[at, at]]
    copies = [at for at in dropped if gram[at, at]]
    sentences = []
    for at in copies[:_MOST_NAMED]:
        before = fit.terms[fit.terms < at]
        shares = np.linalg.solve(gram[np.ix_(before, before)], gram[before, at])
        sources = (effect_of(terms[each]) for each in before[np.abs(shares) > 1e-5])
        named = names_of(effect_name(specs, each) for each in sources if each)
        sentences.append(f"{quoted(term_name(specs, terms[at]))} follows exactly from {named}.")
    if rest := copies[_MOST_NAMED:]:
        sentences.append(f"So too for {names_of(term_name(specs, terms[at]) for at in rest)}.")
    if constant:
        verb = "has" if len(constant) == 1 else "each have"
        sentences.append(f"{names_of(constant)} {verb} the same value in every row used.")
    if sentences:
        one = len(copies) + len(constant) == 1
        ending = f"{'It is' if one else 'They are'} left out, which changes no fitted value."
        title = "A redundant column" if one else "Redundant columns"
        yield Finding(Severity.PROBLEM, title, " ".join([*sentences, ending]))


def _thin_data(sample: Sample, fit: Fit) -> Iterator[Finding]:
    response, method = sample.response, sample.settings.method
    terms = len(fit.terms) - sample.settings.has_constant
    cases, noun = sample.case_count, f"{sample.problem.noun}s"
    counts = response.weights * sample.case_count / response.weights.sum()
    if response.events is not None:
        cases, noun = counts[response.events].sum(), "events"
    elif method is Method.POISSON:
        cases, noun = counts @ response.values, "events"
    elif method in (Method.LOGISTIC, Method.MULTINOMIAL):
        cases, noun = np.bincount(response.values, counts).min(), f"{noun} in the rarest class"
    if cases < (_CASES_A_TERM / 2 if method is Method.LINEAR else _CASES_A_TERM) * terms:
        yield Finding(
            Severity.CAUTION,
            "Few rows for this many terms",
            f"There are {cases:,.0f} {noun} for {counted(terms, 'term')}. About {_CASES_A_TERM}"
            " for each term is the usual advice; with fewer, effects tend to be exaggerated.",
        )
