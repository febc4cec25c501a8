"""What the analysis of a regression on all complete rows holds."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from math import nan
from typing import TYPE_CHECKING, NamedTuple

from engine.arrays import Ints
from engine.charts import Chart
from engine.data.core.problem import Problem
from engine.models.regressions.settings import RegressionSettings

if TYPE_CHECKING:
    from engine.models.regressions.regression import Regression
    from engine.models.regressions.selection import Step
    from engine.models.regressions.significance import JointTest
    from engine.models.regressions.terms import Effect, Term


class Estimate(NamedTuple):
    """On the scale of the linear predictor. An exact fit has only `value`."""

    value: float = nan
    error: float = nan
    statistic: float = nan
    p_value: float = nan
    low: float = nan
    high: float = nan

    @property
    def exists(self) -> bool:
        return self.value == self.value

    def times(self, step: float) -> Estimate:
        """For a change of `step` units, which is above 0."""
        return self._replace(
            value=self.value * step,
            error=self.error * step,
            low=self.low * step,
            high=self.high * step,
        )


@dataclass(frozen=True)
class Coefficient:
    name: str
    # Empty for an intercept or a cut-point.
    term: Term
    # The class whose odds it is about, or below a cut-point.
    outcome: str
    adjusted: Estimate
    # With no other predictor in the model, on the same rows.
    crude: Estimate
    # Why there is no estimate, in a word or two.
    remark: str = ""
    # The change in the term that sentences and the forest plot speak of.
    step: float = 1.0
    sentence: str = ""
    # For a term that is part of a square or an interaction: its effect at stated values, which
    # is reported in its place.
    conditional: tuple[Coefficient, ...] = ()
    # Of one of those: the values, such as "age = 53".
    where: str = ""


class Severity(StrEnum):
    PROBLEM = "problem"
    CAUTION = "caution"
    FINE = "fine"


class Remedy(NamedTuple):
    label: str
    settings: RegressionSettings


class Finding(NamedTuple):
    severity: Severity
    title: str
    text: str
    remedy: Remedy | None = None

    def __str__(self) -> str:
        return f"{self.title}. {self.text}"


class Measure(NamedTuple):
    title: str
    value: float
    text: str
    tip: str

    @property
    def is_key(self) -> bool:
        return self.title not in ("McFadden R²", "Residual SD", "BIC", "Log-likelihood")


@dataclass(frozen=True, eq=False)
class Analysis:
    settings: RegressionSettings
    problem: Problem
    # The complete rows, and the number of those neither excluded nor sealed that are not.
    rows: Ints
    left_out: int
    rows_text: str
    title: str
    effects: list[Effect]
    steps: list[Step]
    findings: list[Finding]
    # The model that predicts, which saw only training rows.
    trained: Regression
    # The model of `rows`, if it can be estimated.
    model: Regression | None = None
    # The classes as fitted, and the reference level of each nominal column that has one.
    classes: list[str] = field(default_factory=list)
    references: dict[int, str] = field(default_factory=dict)
    coefficients: list[Coefficient] = field(default_factory=list)
    joint_tests: dict[Effect, JointTest] = field(default_factory=dict)
    measures: list[Measure] = field(default_factory=list)
    # Variance inflation, and the test of proportional hazards.
    inflation: dict[Effect, float] = field(default_factory=dict)
    drift: dict[Effect, JointTest] = field(default_factory=dict)
    charts: list[Chart] = field(default_factory=list)
    # The effect of each number that has a square, by column.
    curves: dict[int, Chart] = field(default_factory=dict)

    @property
    def reported(self) -> list[Coefficient]:
        """What tables, sentences and the forest plot show."""
        return [one for each in self.coefficients for one in each.conditional or (each,)]

    @property
    def has_crude(self) -> bool:
        return any(each.crude.exists for each in self.reported)

    @property
    def interval_name(self) -> str:
        return interval_name(self.settings)

    @property
    def concerns(self) -> list[Finding]:
        return [each for each in self.findings if each.severity is not Severity.FINE]


def interval_name(settings: RegressionSettings) -> str:
    return f"{100 * (1 - settings.alpha):g}% CI"
