"""The whole procedure that gives a model to predict with, from training rows alone."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Ints
from engine.data.core.events import events_in
from engine.data.core.formatting import counted
from engine.data.core.naming import listed, quoted
from engine.data.core.problem import Problem
from engine.errors import UserError
from engine.models.regressions.estimates import errors_of, own_units
from engine.models.regressions.outcomes import (
    check_outcome,
    event_coding,
    exposure_column,
    rows_with_outcome,
)
from engine.models.regressions.regression import Layout, Regression
from engine.models.regressions.sample import Fit, Sample
from engine.models.regressions.settings import Method, RegressionSettings
from engine.models.regressions.solving import Ending
from engine.models.regressions.terms import Effect, candidate_effects, complete_rows, term_name
from engine.progress import Progress

_ROWS_A_TERM = 10
_DIAGNOSES = {
    Ending.SEPARATED: "the training rows show perfect separation",
    Ending.NOT_CONVERGED: "the ordinary fit to the training rows did not converge",
    Ending.TOO_FEW_ROWS: "there are too few training rows for an ordinary fit",
}


def fit_regression(
    settings: RegressionSettings, problem: Problem, rows: Ints, progress: Progress
) -> Regression:
    progress.report(None, f"Fitting the {settings.method.value} model")
    check_outcome(settings, problem)
    rows = rows_with_outcome(settings, problem, rows)
    if settings.method is Method.COX:
        column, value = event_coding(settings, problem)
        if not events_in(column, value, rows).any():
            raise UserError(
                f"No training row has an event: {quoted(value)} in {quoted(column.name)}."
            )
    effects, notes = candidate_effects(settings, problem, rows)

    def sampler(chosen: Sequence[Effect]) -> Sample:
        return Sample(
            settings, problem, chosen, _rows_for(settings, problem, chosen, rows), progress
        )

    if settings.selects:
        from engine.models.regressions.selection import select

        effects, _ = select(settings, problem, effects, sampler, progress)
    sample = sampler(effects)
    offered = problem.cases(rows)
    if incomplete := offered - problem.cases(complete_rows(problem.table, effects, rows)):
        some = counted(incomplete, f"training {problem.noun}")
        notes.append(
            f"Predictions come from a fit without the {some} with a missing predictor."
            if sample.row_count < offered
            else f"Too few rows are complete, so predictions come from a fit in which {some}"
            " had their blanks filled with the training means."
        )
    fit = sample.fit()
    if fit.ending is not Ending.CONVERGED:
        notes.append(f"Predictions come from a penalised fit, because {_DIAGNOSES[fit.ending]}.")
        return model_of(sample, sample.penalised_fit(), notes, penalised=True)
    specs, fitted = problem.table.specs, set(fit.terms.tolist())
    terms = sample.coding.terms
    if idle := [
        quoted(term_name(specs, term)) for at, term in enumerate(terms) if at not in fitted
    ]:
        notes.append(f"Predictions do without what is redundant: {listed(idle)}.")
    return model_of(sample, fit, notes)


def _rows_for(
    settings: RegressionSettings, problem: Problem, effects: Sequence[Effect], rows: Ints
) -> Ints:
    """The complete rows, unless they are too few or lack a class or every event."""
    complete = complete_rows(problem.table, effects, rows)
    if len(complete) == len(rows):
        return rows
    columns = problem.table.columns
    terms = sum(max(len(columns[effect[0]].levels) - 1, 1) for effect in effects)
    size = problem.cases(complete)
    if size < min(problem.cases(rows) / 2, _ROWS_A_TERM * terms) or size <= terms + 1:
        return rows
    values = problem.target.values
    if settings.method is Method.COX:
        enough = bool(events_in(*event_coding(settings, problem), complete).any())
    elif problem.has_classes:
        enough = len(np.unique(values[complete])) == len(np.unique(values[rows]))
    else:
        enough = np.ptp(values[complete]) > 0
    return complete if enough else rows


def model_of(
    sample: Sample, fit: Fit, notes: Sequence[str] = (), penalised: bool = False
) -> Regression:
    settings, problem, response = sample.settings, sample.problem, sample.response
    values = own_units(sample, fit) @ fit.parameters
    exposure, baseline, event, centre = None, np.zeros((2, 0)), None, 0.0
    if (column := exposure_column(settings, problem)) is not None:
        mean = float(np.average(column.values[sample.rows], weights=response.weights))
        exposure = (problem.table.position(column.name), mean)
    if settings.method is Method.COX:
        column, value = event_coding(settings, problem)
        event = (problem.table.position(column.name), value)
        centre = float(values @ sample.centres)
        baseline = sample.likelihood(sample.lines(fit.terms)).baseline(fit.parameters)
        # The last entry carries the curve on to the longest follow-up.
        last = [[response.values.max()], [baseline[1].max(initial=0)]]
        baseline = np.hstack([baseline, last])
    linear = settings.method is Method.LINEAR
    layout = Layout(
        coding=sample.coding,
        classes=response.classes,
        exposure=exposure,
        event=event,
        centre=centre,
        freedom=max(sample.row_count - len(fit.terms), 1) if linear else None,
        rows=sample.row_count,
        penalised=penalised,
        notes=tuple(notes),
    )
    return Regression(
        schema=problem.schema,
        recipe=settings,
        layout=layout,
        values=values,
        errors=np.full(len(values), np.nan) if penalised else errors_of(sample, fit),
        baseline=baseline,
    )
