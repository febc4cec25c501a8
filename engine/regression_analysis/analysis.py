"""A regression as a statistics package reports it: on all complete rows, with its checks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Ints
from engine.data.core.formatting import counted, rounded_number
from engine.data.core.naming import listed, quoted
from engine.data.core.partition import Part
from engine.model.protocol import Model
from engine.models.regressions.estimates import fits_exactly
from engine.models.regressions.fitting import model_of
from engine.models.regressions.outcomes import exposure_column, rows_with_outcome
from engine.models.regressions.regression import Regression
from engine.models.regressions.sample import Fit, Sample
from engine.models.regressions.selection import select
from engine.models.regressions.settings import Method
from engine.models.regressions.significance import JointTest, effect_test
from engine.models.regressions.solving import Ending
from engine.models.regressions.terms import Effect, candidate_effects, complete_rows
from engine.progress import Progress
from engine.project.project import Project
from engine.regression_analysis import checks
from engine.regression_analysis.coefficients import (
    coefficient_table,
    crude_fits,
    is_wholly_separated,
)
from engine.regression_analysis.contrasts import Contrasts
from engine.regression_analysis.curved_effects import effect_curves
from engine.regression_analysis.diagnostics import troubles
from engine.regression_analysis.measures import fit_measures
from engine.regression_analysis.residuals import residual_charts
from engine.regression_analysis.results import Analysis, Finding, Severity
from engine.regression_analysis.wording import event_name


def analyse(project: Project, trained: Model, progress: Progress) -> Analysis:
    """Repeat a regression's procedure on the rows that are neither excluded nor sealed."""
    assert isinstance(trained, Regression)
    settings, problem = trained.recipe, project.problem
    progress.report(None, "Estimating the coefficients")
    rows = rows_with_outcome(settings, problem, project.partition.unsealed)

    def sampler(chosen: Sequence[Effect]) -> Sample | None:
        complete = complete_rows(problem.table, chosen, rows)
        return Sample(settings, problem, chosen, complete, progress) if len(complete) else None

    candidates, notes = candidate_effects(settings, problem, rows)
    effects, steps = select(settings, problem, candidates, sampler, progress)
    complete = complete_rows(problem.table, effects, rows)
    sizes = project.partition.sizes
    left_out = sizes[Part.TRAINING] + sizes[Part.TEST] + sizes[Part.UNUSABLE]
    left_out -= problem.cases(complete)
    analysis = Analysis(
        settings=settings,
        problem=problem,
        rows=complete,
        left_out=left_out,
        rows_text=_rows_text(project, trained, effects, complete, left_out),
        title=_title(trained),
        effects=effects,
        steps=steps,
        findings=[Finding(Severity.CAUTION, "Not every input is used", note) for note in notes],
        trained=trained,
    )
    if (sample := sampler(effects)) is None:
        text = "No row has a value for every predictor. Leave out those that are often missing."
        analysis.findings.append(Finding(Severity.PROBLEM, "Too few rows", text))
    else:
        analysis = _estimated(analysis, sample)
    analysis.findings.sort(key=lambda finding: list(Severity).index(finding.severity))
    return analysis


def _estimated(analysis: Analysis, sample: Sample) -> Analysis:
    fit, crude = sample.fit(), crude_fits(sample)
    model = model_of(sample, fit)
    contrasts = Contrasts(sample, fit)
    table = coefficient_table(contrasts, model, crude)
    findings = [*troubles(sample, fit, table, crude), *analysis.findings, *_provisos(analysis)]
    analysis = replace(
        analysis,
        title=_title(model),
        classes=model.class_names,
        references=model.references,
        coefficients=table,
        findings=findings,
    )
    if not fit.is_usable or is_wholly_separated(sample, fit):
        return analysis
    joint_tests, inflation = _joint_tests(sample, fit), checks.variance_inflation(sample, fit)
    sample.progress.report(None, "Checking the model")
    method, charts = sample.settings.method, []
    drift: dict[Effect, JointTest] = {}
    if not fits_exactly(sample, fit):
        if method is Method.LINEAR:
            findings += checks.residual_shape(sample, fit)
        if method is Method.POISSON:
            findings += checks.overdispersion(sample, fit)
        if method is Method.COX and fit.ending is Ending.CONVERGED:
            drift = checks.hazard_drift(sample, fit)
            findings += checks.proportional_hazards(sample, drift)
        findings += checks.curvature(sample, fit)
        charts = residual_charts(sample, fit, model, drift)
    findings += checks.collinearity(sample, inflation)
    return replace(
        analysis,
        model=model,
        joint_tests=joint_tests,
        measures=list(fit_measures(sample, fit)),
        inflation=inflation,
        drift=drift,
        charts=charts,
        curves=effect_curves(contrasts, model),
    )


def _joint_tests(sample: Sample, fit: Fit) -> dict[Effect, JointTest]:
    specs, tests = sample.problem.table.specs, {}
    for done, effect in enumerate(fit.effects):
        sample.progress.report(done / len(fit.effects), "Testing each predictor")
        several = fit.equations > 1 or any(specs[at].kind.has_levels for at in effect)
        if several and not fits_exactly(sample, fit) and (test := effect_test(sample, fit, effect)):
            tests[effect] = test
    return tests


def _provisos(analysis: Analysis) -> Iterator[Finding]:
    if analysis.left_out > analysis.problem.cases(analysis.rows):
        yield Finding(
            Severity.CAUTION,
            "Most rows are incomplete",
            "The rows that remain may not be typical. Consider leaving out the predictors that"
            " are often missing.",
        )


def _title(model: Regression) -> str:
    method, specs = model.recipe.method, model.schema.specs
    target, classes = specs[model.schema.target].name, model.class_names
    about = target
    if method is Method.LOGISTIC and len(classes) == 2:
        about = f"{target} “{classes[1]}” against “{classes[0]}”"
    elif method is Method.MULTINOMIAL:
        about = f"{target}, against “{classes[0]}”"
    elif method is Method.ORDINAL:
        about = f"{target}, from “{classes[0]}” up to “{classes[-1]}”"
    elif method is Method.COX:
        about = f"{target} until {event_name(model)}"
    elif model.layout.exposure is not None:
        about = f"{target} per unit of {specs[model.layout.exposure[0]].name}"
    return f"{method.caption} of {about}"


def _rows_text(
    project: Project, model: Regression, effects: list[Effect], complete: Ints, left_out: int
) -> str:
    problem, partition = project.problem, project.partition
    text = f"{problem.counted(complete, 'complete')} used"
    if model.layout.event is not None:
        events = problem.cases(complete[model.events(problem.table, complete)[0]])
        text += f", with {counted(events, 'event')}"
    if problem.roles.weight is not None and problem.weights is not None:
        text += f", weighted by {quoted(problem.roles.weight)}"
        if model.recipe.method is not Method.LINEAR:
            text += f" as {rounded_number(problem.weights[complete].sum(), 6)} cases"
    offered = np.isin(partition.parts, (Part.TRAINING, Part.TEST, Part.UNUSABLE))
    needed = [problem.target, *(problem.table.columns[at] for each in effects for at in each)]
    if model.layout.event is not None:
        needed.append(problem.table.columns[model.layout.event[0]])
    lacking = {each.name: each.missing() for each in needed if each.has_missing}
    if (exposure := exposure_column(model.recipe, problem)) is not None:
        lacking[exposure.name] = ~(exposure.values > 0)
    if problem.roles.weight is not None and problem.weights is not None:
        lacking[problem.roles.weight] = ~(problem.table[problem.roles.weight].values > 0)
    counts = {name: problem.cases(np.flatnonzero(mask & offered)) for name, mask in lacking.items()}
    ranked = sorted((name for name in counts if counts[name]), key=lambda name: -counts[name])
    causes = listed([f"{quoted(name)} ({counts[name]:,})" for name in ranked], 3)
    text += f"; {left_out:,} left out for lack of {causes}." if left_out else "; none left out."
    words = {Part.OUT_OF_SCOPE: "out-of-scope", Part.EXCLUDED: "excluded", Part.SEALED: "sealed"}
    for part, word in words.items():
        if size := partition.sizes[part]:
            text += f" Not counting {counted(size, f'{word} {problem.noun}')}."
    return text
