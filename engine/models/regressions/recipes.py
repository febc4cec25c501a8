"""Regression settings from the command line, or proposed from the outcome."""

from argparse import ArgumentParser, Namespace

import numpy as np

from engine.data.naming import listed, quoted
from engine.data.problem import Problem
from engine.data.roles import Role
from engine.data.table import Kind
from engine.errors import UserError
from engine.models.regressions.flags import add_flags
from engine.models.regressions.outcomes import check_outcome, holds_counts
from engine.models.regressions.settings import Elimination, Method, RegressionSettings


def plain_recipe(problem: Problem) -> RegressionSettings:
    """Linear, logistic or multinomial regression on every input, to compare other models with."""
    if not problem.classes:
        return RegressionSettings(method=Method.LINEAR)
    two = len(problem.classes) <= 2
    return RegressionSettings(method=Method.LOGISTIC if two else Method.MULTINOMIAL)


def proposed_method(problem: Problem) -> Method:
    target = problem.target
    if problem.roles.event is not None and not problem.classes:
        return Method.COX
    if target.kind is Kind.ORDINAL and len(problem.classes) > 2:
        return Method.ORDINAL
    if not problem.classes and holds_counts(target):
        # Whole numbers far from 0, such as ages or pressures, are measurements.
        values = target.values[problem.usable]
        if len(values) and values.min() <= 1 and np.median(values) <= 20:
            return Method.POISSON
    return plain_recipe(problem).method


def recipe_from_flags(method: str, arguments: Namespace, problem: Problem) -> RegressionSettings:
    defaults = ArgumentParser()
    add_flags(defaults)
    flags = Namespace(**{"reference": [], **vars(defaults.parse_args([])), **vars(arguments)})
    chosen = Method(method)
    for flag, given, fits in (
        ("--exposure", flags.exposure, chosen is Method.POISSON),
        ("--event-value", flags.event_value, chosen is Method.COX),
        ("--no-intercept", flags.no_intercept, chosen is Method.LINEAR),
        ("--robust", flags.robust, chosen.has_robust_errors),
    ):
        if given and not fits:
            raise UserError(f"{flag} does not apply to --model {method}.")
    for flag, level in (("--alpha", flags.alpha), ("--screen", flags.screen)):
        if level is not None and not 0 < level < 1:
            raise UserError(f"{flag} must be above 0 and below 1.")
    for name in (*flags.keep, *(name for pair in flags.interaction for name in pair)):
        problem.table.position(name)
        if problem.roles.of(name) is not Role.INPUT or name == flags.exposure:
            raise UserError(f"{quoted(name)} is not a predictor.")
    for first, second in flags.interaction:
        if first == second and problem.table[first].kind.has_levels:
            raise UserError(f"{quoted(first)} has levels, so it cannot interact with itself.")
    settings = RegressionSettings(
        method=chosen,
        references=tuple(_reference(text, problem) for text in flags.reference or ()),
        interactions=tuple((first, second) for first, second in flags.interaction),
        intercept=not flags.no_intercept,
        exposure=flags.exposure,
        event_value=flags.event_value,
        robust=flags.robust,
        alpha=flags.alpha,
        screen=flags.screen,
        elimination=Elimination(flags.backward or "none"),
        always_kept=tuple(flags.keep),
    )
    check_outcome(settings, problem)
    return settings


def _reference(text: str, problem: Problem) -> tuple[str, str]:
    """From COL=LEVEL, where either may hold an equals sign."""
    named = [column for column in problem.table.columns if text.startswith(f"{column.name}=")]
    if not named:
        raise UserError(f"--reference needs COL=LEVEL with a column of the table: {quoted(text)}.")
    column = max(named, key=lambda column: len(column.name))
    level = text[len(column.name) + 1 :]
    level = dict(column.spec.text.spellings).get(level, level)
    if not column.kind.has_levels:
        raise UserError(
            f"{quoted(column.name)} is {column.kind.value}, so it has no reference level."
            " Make it nominal first (--kind)."
        )
    if level not in column.levels:
        levels = listed([quoted(each) for each in column.levels[:1000]])
        raise UserError(f"{quoted(column.name)} has no level {quoted(level)}: it has {levels}.")
    return column.name, level
