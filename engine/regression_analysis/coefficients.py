"""The coefficient table: adjusted and crude estimates, with their tests and sentences."""

from dataclasses import replace

import numpy as np

from engine.models.regressions.estimates import Estimates, estimates_of
from engine.models.regressions.regression import Regression
from engine.models.regressions.sample import Fit, Sample
from engine.models.regressions.settings import Method
from engine.models.regressions.solving import Ending
from engine.models.regressions.terms import Effect, effect_of
from engine.regression_analysis.contrasts import Contrasts
from engine.regression_analysis.results import Coefficient, Estimate
from engine.regression_analysis.wording import Wording, context_label

_WITHHELD = {Ending.NOT_CONVERGED: "did not converge", Ending.TOO_FEW_ROWS: "too few rows"}


def crude_fits(sample: Sample) -> dict[Effect, Fit]:
    """A fit of each predictor alone. None are made without an intercept."""
    if len(sample.effects) < 2 or sample.settings.through_origin:
        return {}
    fits: dict[Effect, Fit] = {}
    for done, effect in enumerate(sample.effects):
        sample.progress.report(done / len(sample.effects), "Estimating crude effects")
        if len(effect) == 1:
            fits[effect] = sample.fit([effect])
    return fits


def is_wholly_separated(sample: Sample, fit: Fit) -> bool:
    """Every row is predicted with certainty."""
    certain = fit.deviance < 1e-4 * sample.response.mean_weight
    separated = fit.ending is Ending.SEPARATED
    return separated and sample.settings.method is not Method.POISSON and bool(certain)


def _entry(sample: Sample, fit: Fit, estimates: Estimates, at: int) -> tuple[Estimate, str]:
    if fit.ending in _WITHHELD:
        return Estimate(), _WITHHELD[fit.ending]
    if not estimates.fitted[at]:
        return Estimate(), "redundant"
    if estimates.boundless[at] or is_wholly_separated(sample, fit):
        return Estimate(), "perfect separation"
    value = float(estimates.values[at])
    if not estimates.errors[at] > 0:
        return Estimate(value), "exact fit"
    return Estimate(value, *estimates.tests[:, at].tolist()), ""


def coefficient_table(
    contrasts: Contrasts, model: Regression, crude: dict[Effect, Fit]
) -> list[Coefficient]:
    sample, fit = contrasts.sample, contrasts.fit
    estimates = estimates_of(sample, fit)
    alone = {effect: estimates_of(sample, each) for effect, each in crude.items()}
    wording = Wording(model, sample.problem, sample.rows)
    terms, classes = sample.coding.terms, model.class_names
    table = []
    for at, name in enumerate(model.coefficient_names()):
        adjusted, remark = _entry(sample, fit, estimates, at)
        if (cut := at - model.slopes.size) >= 0:
            table.append(Coefficient(name, (), classes[cut], adjusted, Estimate(), remark))
            continue
        equation, position = divmod(at, len(terms))
        term, effect = terms[position], effect_of(terms[position])
        paired = classes and sample.settings.method is not Method.ORDINAL
        outcome = classes[equation + 1] if paired else ""
        plain = _entry(sample, crude[effect], alone[effect], at)[0] if effect in crude else None
        step = wording.step(term)
        table.append(Coefficient(name, term, outcome, adjusted, plain or Estimate(), remark, step))
    for at, found in _conditional(contrasts, wording, table).items():
        said = " ".join(each.sentence for each in found)
        table[at] = replace(table[at], conditional=tuple(found), sentence=said)
    return [replace(each, sentence=each.sentence or wording.sentence(each)) for each in table]


def _conditional(
    contrasts: Contrasts, wording: Wording, table: list[Coefficient]
) -> dict[int, list[Coefficient]]:
    """By place in the table. They have no crude effect: one for all rows is not comparable."""
    sample, count = contrasts.sample, len(contrasts.terms)
    if not contrasts.fit.is_usable or is_wholly_separated(sample, contrasts.fit):
        return {}
    wanted = [
        (at, context)
        for at, each in enumerate(table)
        if len(each.term) == 1
        and each.term[0].column in contrasts.partners
        and each.remark != "redundant"
        and not wording.is_own_intercept(each.term[0])
        for context in contrasts.contexts(each.term[0].column)
        if context
    ]
    if not wanted:
        return {}
    weights = np.array([contrasts.slope(at % count, context) for at, context in wanted])
    entries = contrasts.estimates(weights, [at // count for at, _ in wanted])
    found: dict[int, list[Coefficient]] = {}
    for (at, context), (estimate, remark) in zip(wanted, entries, strict=True):
        where = context_label(sample.problem.table.specs, context)
        one = replace(table[at], adjusted=estimate, crude=Estimate(), remark=remark, where=where)
        one = replace(one, name=f"{one.name}, at {where}")
        found.setdefault(at, []).append(replace(one, sentence=wording.sentence(one, context)))
    return found
