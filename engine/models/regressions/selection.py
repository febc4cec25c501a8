"""Choosing variables: a univariate screen, then backward elimination."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from engine.data.core.problem import Problem
from engine.models.regressions.sample import Sample
from engine.models.regressions.settings import Elimination, RegressionSettings
from engine.models.regressions.significance import (
    JointTest,
    aic,
    compare,
    effect_test,
    is_part_of,
)
from engine.models.regressions.terms import Effect
from engine.progress import Progress

# The sample for some effects; None if it would have no rows.
Sampler = Callable[[Sequence[Effect]], Sample | None]


class Step(NamedTuple):
    stage: str
    # Empty for a step that concerns the whole model.
    effect: Effect
    decision: str
    rows: int = 0
    test: JointTest | None = None
    aic: float | None = None


def select(
    settings: RegressionSettings,
    problem: Problem,
    effects: Sequence[Effect],
    sampler: Sampler,
    progress: Progress,
) -> tuple[list[Effect], list[Step]]:
    """The effects that remain, and the steps taken. An interaction keeps its two predictors."""
    kept = {
        (problem.table.position(name),) for name in settings.always_kept if name in problem.table
    }
    remaining = list(effects)
    steps: list[Step] = []
    if settings.screen is not None:
        remaining, steps = _screen(settings, remaining, kept, sampler, progress)
    if settings.elimination is not Elimination.NONE and (sample := sampler(remaining)):
        remaining, more = _eliminate(sample, kept, progress)
        steps += more
    return remaining, steps


def _screen(
    settings: RegressionSettings,
    effects: list[Effect],
    kept: set[tuple[int]],
    sampler: Sampler,
    progress: Progress,
) -> tuple[list[Effect], list[Step]]:
    """Each effect is tested alone, on all the rows that have it."""
    tests: dict[Effect, JointTest | None] = {}
    rows: dict[Effect, int] = {}
    for done, effect in enumerate(effects):
        progress.report(done / len(effects), "Screening predictors")
        sample = sampler(list(dict.fromkeys([*((at,) for at in effect), effect])))
        tests[effect] = effect_test(sample, sample.fit(), effect) if sample else None
        rows[effect] = sample.row_count if sample else 0
    limit = settings.screen or 1.0
    passed = [effect for effect, test in tests.items() if test and test.p_value < limit]
    remaining, steps = [], []
    for effect, test in tests.items():
        if effect in kept:
            decision = "always kept"
        elif test and effect in passed:
            decision = "passed" if test.p_value < settings.alpha else "passed as a near miss"
        elif any(is_part_of(effect, other) for other in passed):
            decision = "kept for its interaction"
        else:
            decision = "dropped" if test else "dropped: cannot be tested"
        if not decision.startswith("dropped"):
            remaining.append(effect)
        steps.append(Step("Screen", effect, decision, rows[effect], test))
    return remaining, steps


def _eliminate(
    sample: Sample, kept: set[tuple[int]], progress: Progress
) -> tuple[list[Effect], list[Step]]:
    """Every step uses the same rows, so that the models can be compared."""
    settings, count = sample.settings, sample.row_count
    fit = sample.fit()
    if not fit.is_usable:
        decision = "skipped: the full model cannot be estimated"
        return list(fit.effects), [Step("Elimination", (), decision, count)]
    steps = [Step("Start", (), "full model", count, None, aic(sample, fit))]
    while True:
        progress.report(None, f"Eliminating predictors: step {len(steps)}")
        options = []
        # Of two effects that say the same, the later one goes.
        for effect in reversed(fit.effects):
            if effect in kept or any(is_part_of(effect, other) for other in fit.effects):
                continue
            smaller = sample.fit(set(fit.effects) - {effect}, near=fit)
            if smaller.is_usable:
                test = compare(sample, fit, smaller)
                step = Step(f"Step {len(steps)}", effect, "removed", count, test)
                options.append((step._replace(aic=aic(sample, smaller)), smaller))
        sample.forget_fits()
        if not options:
            return list(fit.effects), steps
        if settings.elimination is Elimination.AIC:
            step, smaller = min(options, key=lambda option: round(option[0].aic or 0.0, 6))
            stays = (step.aic or 0.0) > aic(sample, fit) + 1e-6
            reason = "stays: the AIC would rise"
        else:
            step, smaller = max(options, key=lambda option: _p_value(option[0]))
            stays = _p_value(step) < settings.alpha
            reason = f"stays: every p-value is below {settings.alpha:g}"
        if stays:
            return list(fit.effects), [*steps, step._replace(stage="Stop", decision=reason)]
        steps.append(step)
        fit = smaller


def _p_value(step: Step) -> float:
    """An effect's p-value. One without a test adds nothing to the others."""
    return step.test.p_value if step.test else 2.0
