"""Which regression is fitted, on which terms, and how its variables are chosen."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from engine.arrays import Ints
from engine.data.core.naming import listed, quoted
from engine.data.core.problem import Problem, TargetKind
from engine.data.core.roles import Role
from engine.errors import UserError
from engine.model.family import Family, ModelKind
from engine.model.protocol import Conflict, Recipe
from engine.progress import Progress
from engine.settings import Choice, Setting

if TYPE_CHECKING:
    from engine.models.regressions.regression import Regression


class Method(Choice):
    """Each with its caption, and what its coefficients are reported as."""

    LINEAR = "linear", "Linear regression", "mean change"
    LOGISTIC = "logistic", "Logistic regression", "odds ratio"
    MULTINOMIAL = "multinomial", "Multinomial logistic regression", "odds ratio"
    ORDINAL = "ordinal", "Ordinal logistic regression", "cumulative odds ratio"
    POISSON = "poisson", "Poisson regression", "rate ratio"
    COX = "cox", "Cox regression", "hazard ratio"

    @property
    def caption(self) -> str:
        return self.option.text

    @property
    def effect(self) -> str:
        return self.option.tip

    @property
    def for_classes(self) -> bool:
        return self in (Method.LOGISTIC, Method.MULTINOMIAL, Method.ORDINAL)

    @property
    def gives_ratios(self) -> bool:
        return self is not Method.LINEAR


class Elimination(Choice):
    NONE = "none", "No"
    P_VALUE = "p-value", "By p-value"
    AIC = "aic", "By AIC"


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


_WITH_ROBUST_ERRORS = (Method.LINEAR, Method.LOGISTIC, Method.POISSON)
_Level = partial(Setting, high=1, above=True, below=True, step=0.01, metavar="P")
# The form has controls of its own for those that name columns and levels.
_Named = partial(Setting, metavar="COL", section=None)


class RegressionSettings(Recipe, frozen=True, kw_only=True, omit_defaults=True):
    """Columns and levels go by name. Those that the table no longer has are passed over."""

    method: Annotated[Method, _Named("Method", flag=None, always_reported=True)]
    # None is every input that can be estimated.
    predictors: Annotated[tuple[str, ...] | None, _Named("Predictors", flag=None)] = None
    references: Annotated[
        tuple[tuple[str, str], ...],
        _Named(
            "References",
            "The level, or the target's class, that the others are compared with",
            flag="reference",
            metavar="COL=LEVEL",
            collect=lambda texts, problem: tuple(_reference(text, problem) for text in texts),
        ),
    ] = ()
    interactions: Annotated[
        tuple[tuple[str, str], ...],
        _Named(
            "Interactions",
            "Add the product of two predictors",
            flag="interaction",
            metavar="COL COL",
            collect=lambda pairs, _: tuple(map(tuple, pairs)),
        ),
    ] = ()
    exposure: Annotated[
        str | None, _Named("Exposure", "The time or size that counts are over", methods=["poisson"])
    ] = None
    # In place of the value that the roles give.
    event_value: Annotated[
        str | None, _Named("Event value", "What marks an event", flag=None, methods=["cox"])
    ] = None
    screen: Annotated[
        float | None,
        _Level("Screen", "Keep predictors whose p alone is below this", step=0.05, section=None),
    ] = None
    elimination: Annotated[
        Elimination,
        Setting(
            "Backward", "Remove the weakest predictor until all earn their place", flag="backward"
        ),
    ] = Elimination.NONE
    always_kept: Annotated[
        tuple[str, ...],
        _Named(
            "Always keep",
            "A predictor that stays despite selection or many missing values",
            flag="keep",
            collect=lambda names, _: tuple(names),
        ),
    ] = ()
    alpha: Annotated[float, _Level("Alpha", "The significance level, also of the intervals")] = 0.05
    robust: Annotated[
        bool,
        Setting(
            "Robust standard errors",
            "Sandwich errors: HC3 if linear, or else HC0",
            methods=_WITH_ROBUST_ERRORS,
        ),
    ] = False
    intercept: Annotated[
        bool, Setting("Intercept", "Without it, the line meets the origin", methods=["linear"])
    ] = True

    @property
    def target_kind(self) -> TargetKind | None:
        if self.method is Method.COX:
            return TargetKind.SURVIVAL
        return None if self.method.for_classes else TargetKind.NUMBER

    @property
    def uses_robust_errors(self) -> bool:
        return self.robust and self.method in _WITH_ROBUST_ERRORS

    @property
    def selects(self) -> bool:
        return self.screen is not None or self.elimination is not Elimination.NONE

    @property
    def has_constant(self) -> bool:
        """Whether the terms include a constant. Cut-points or a baseline hazard can replace it."""
        if self.method is Method.LINEAR:
            return self.intercept
        return self.method not in (Method.ORDINAL, Method.COX)

    @property
    def through_origin(self) -> bool:
        return self.method is Method.LINEAR and not self.intercept

    def conflict(self, problem: Problem) -> Conflict | None:
        paired = [name for pair in self.interactions for name in pair]
        for field, names in (("always_kept", self.always_kept), ("interactions", paired)):
            for name in names:
                problem.table.position(name)
                if problem.roles.of(name) is not Role.INPUT or name == self.exposure:
                    return Conflict((field,), f"{quoted(name)} is not a predictor.")
        for first, second in self.interactions:
            if first == second and problem.table[first].kind.has_levels:
                reason = f"{quoted(first)} has levels, so it cannot interact with itself."
                return Conflict(("interactions",), reason)
        return None

    def fit(self, problem: Problem, rows: Ints, progress: Progress) -> "Regression":
        from engine.models.regressions.fitting import fit_regression

        return fit_regression(self, problem, rows, progress)


FAMILY = Family(
    "engine.models.regressions.regression:Regression",
    {
        each.value: ModelKind(
            f"{each.capitalize()} regression", RegressionSettings(method=each), "function-variant"
        )
        for each in Method
    },
    fitting="engine.models.regressions.fitting",
    fit_output="engine.commands.regression_output:fit_outcome",
)
