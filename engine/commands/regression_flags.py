"""The flags of `fit` that only regressions have."""

from argparse import ArgumentParser, Namespace

from engine.data.core.naming import listed, quoted
from engine.data.core.problem import Problem
from engine.data.core.roles import Role
from engine.errors import UserError
from engine.models.regressions.outcomes import check_outcome
from engine.models.regressions.settings import Elimination, Method, RegressionSettings


def add_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("regressions")
    add = group.add_argument
    add("--exposure", metavar="COL", help="for poisson: the time or size that each count is over")
    add("--event-value", metavar="VALUE", help="for cox: the value that marks an event")
    add(
        "--interaction",
        nargs=2,
        action="append",
        default=[],
        metavar="COL",
        help="add the product of two predictors; repeatable",
    )
    add("--no-intercept", action="store_true", help="for linear: fit through the origin")
    add("--robust", action="store_true", help="robust errors for linear, logistic and poisson")
    add("--alpha", type=float, default=0.05, metavar="P", help="the significance level (0.05)")
    add("--screen", type=float, metavar="P", help="keep predictors whose univariate p is below P")
    add("--backward", choices=("p-value", "aic"), help="backward elimination")
    add(
        "--keep",
        action="append",
        default=[],
        metavar="COL",
        help="a predictor that stays despite selection or many missing values; repeatable",
    )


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
