"""An analysis as tables, the same in the window, in exports and on the command line."""

from collections.abc import Callable, Sequence
from math import nan
from typing import Any, NamedTuple

from engine.models.regressions.settings import Method
from engine.models.regressions.terms import effect_name
from engine.regression_analysis.figures import number_text, p_text, ratio, ratio_text
from engine.regression_analysis.results import Analysis, Estimate
from engine.regression_analysis.wording import equation_lines

NO_CAUSES = (
    "These are associations: a regression alone does not show that one thing causes another."
)
SELECTION_PROVISO = (
    "The same rows chose these predictors and estimated their effects, so p-values and intervals"
    " are too optimistic. Validation repeats the selection inside each fold."
)


def _figure(value: float) -> str:
    return number_text(value, 4)


class Field(NamedTuple):
    """Texts, or numbers with NaN for a blank."""

    title: str
    values: Sequence[Any]
    form: Callable[[float], str] = _figure
    tip: str = ""

    def shown(self, row: int) -> str:
        value = self.values[row]
        return value if isinstance(value, str) else self.form(value) if value == value else ""


class Sheet(NamedTuple):
    title: str
    fields: list[Field]

    def __bool__(self) -> bool:
        return bool(self.fields[0].values)

    @property
    def header(self) -> list[str]:
        return [field.title for field in self.fields]

    def shown(self) -> list[list[str]]:
        rows = range(len(self.fields[0].values))
        return [[field.shown(row) for field in self.fields] for row in rows]


def _effect_fields(analysis: Analysis, estimates: list[Estimate], prefix: str) -> list[Field]:
    method, level = analysis.settings.method, analysis.interval_name
    scale: Callable[[float], float] = ratio if method.gives_ratios else float
    name = f"{prefix} {method.effect}".strip().capitalize()
    lower, upper = (f"{prefix} {end}".strip().capitalize() for end in ("lower", "upper"))
    form = ratio_text if method.gives_ratios else _figure
    percent = level.removesuffix(" CI")
    return [
        Field(name, [scale(each.value) for each in estimates], form, "For one unit of the term."),
        Field(f"{lower} {percent}", [scale(each.low) for each in estimates], form, f"Wald {level}"),
        Field(
            f"{upper} {percent}", [scale(each.high) for each in estimates], form, f"Wald {level}"
        ),
    ]


def coefficient_sheet(analysis: Analysis, with_crude: bool = False) -> Sheet:
    rows, settings = analysis.coefficients, analysis.settings
    found, ratios = [each.adjusted for each in rows], settings.method.gives_ratios
    # An intercept's or a cut-point's exponential is no ratio.
    effects = [each.adjusted if each.term or not ratios else Estimate() for each in rows]
    error = "Robust SE" if settings.uses_robust_errors else "Std. error"
    fields = [
        Field("Term", [each.name for each in rows]),
        Field("Estimate", [each.value for each in found]),
        Field(error, [each.error for each in found]),
        Field(
            "t" if settings.method is Method.LINEAR else "z",
            [each.statistic for each in found],
            lambda value: f"{value:z,.2f}".replace("-", "−"),
            "The estimate divided by its standard error.",
        ),
        Field("p", [each.p_value for each in found], p_text, "Two-sided."),
        *_effect_fields(analysis, effects, "")[0 if ratios else 1 :],
    ]
    if with_crude and analysis.has_crude:
        fields += _effect_fields(analysis, [each.crude for each in rows], "crude")
        fields.append(Field("Crude p", [each.crude.p_value for each in rows], p_text))
    if any(each.remark for each in rows):
        fields.append(Field("Remark", [each.remark for each in rows]))
    return Sheet("Coefficients", fields)


def joint_sheet(analysis: Analysis) -> Sheet:
    specs, tests = analysis.problem.table.specs, analysis.joint_tests.values()
    fields = [
        Field("Joint test of", [effect_name(specs, effect) for effect in analysis.joint_tests]),
        Field(
            "F" if analysis.settings.method is Method.LINEAR else "χ²",
            [test.statistic for test in tests],
            tip="The model against one without this predictor: an F or likelihood-ratio test,"
            " or with robust errors a Wald test.",
        ),
        Field("df", [test.freedom for test in tests], str),
        Field("p", [test.p_value for test in tests], p_text),
    ]
    return Sheet("Joint tests", fields)


def measure_sheet(analysis: Analysis) -> Sheet:
    titles = Field("Measure", [each.title for each in analysis.measures])
    return Sheet("Fit", [titles, Field("Value", [each.text for each in analysis.measures])])


def step_sheet(analysis: Analysis) -> Sheet:
    steps, specs = analysis.steps, analysis.problem.table.specs
    fields = [
        Field("Stage", [step.stage for step in steps]),
        Field("Predictor", [effect_name(specs, step.effect) for step in steps]),
        Field("Decision", [step.decision for step in steps]),
        Field("Test", [str(step.test or "") for step in steps]),
        Field("p", [step.test.p_value if step.test else nan for step in steps], p_text),
    ]
    if any(step.aic is not None for step in steps):
        scores = [nan if step.aic is None else step.aic for step in steps]
        fields.append(Field("AIC", scores, "{:,.1f}".format, "Of the model without the predictor."))
    return Sheet(
        "Selection", [*fields, Field("Rows", [step.rows for step in steps], "{:,}".format)]
    )


def predictor_check_sheet(analysis: Analysis) -> Sheet:
    specs, inflation, drift = analysis.problem.table.specs, analysis.inflation, analysis.drift
    effects = list(dict.fromkeys([*inflation, *drift]))
    fields = [Field("Predictor", [effect_name(specs, each) or "All together" for each in effects])]
    if inflation:
        tip = "Variance inflation factor, for each degree of freedom: 1 is no overlap with others."
        fields.append(
            Field("VIF", [inflation.get(each, nan) for each in effects], "{:,.2f}".format, tip)
        )
    if drift:
        p_values = [drift[each].p_value if each in drift else nan for each in effects]
        tip = "Proportional hazards: a small p-value means that the effect changes with time."
        fields.append(Field("Drift p", p_values, p_text, tip))
    return Sheet("Checks by predictor", fields)


def finding_sheet(analysis: Analysis) -> Sheet:
    findings = analysis.findings
    fields = [
        Field("Verdict", [each.severity.value for each in findings]),
        Field("Check", [each.title for each in findings]),
        Field("Finding", [each.text for each in findings]),
    ]
    return Sheet("Checks", fields)


def sentences(analysis: Analysis) -> list[str]:
    """One for each term, with the intercepts and cut-points last."""
    ordered = sorted(analysis.coefficients, key=lambda each: not each.term)
    return [each.sentence for each in ordered]


def equations(analysis: Analysis) -> dict[str, list[str]]:
    """By heading: the equation of all complete rows, and the one that predicts if it differs."""
    found: dict[str, list[str]] = {}
    separated = any(each.remark == "perfect separation" for each in analysis.coefficients)
    if analysis.model is not None and not separated:
        found["Fitted equation"] = equation_lines(analysis.model)
    trained, layout = equation_lines(analysis.trained), analysis.trained.layout
    if trained not in found.values():
        how = "a penalised fit to" if layout.penalised else "from"
        found[f"Equation used for predictions, {how} {layout.rows:,} training rows"] = trained
    return found


def all_sheets(analysis: Analysis, with_crude: bool = False) -> list[Sheet]:
    made = (
        coefficient_sheet(analysis, with_crude),
        joint_sheet(analysis),
        measure_sheet(analysis),
        finding_sheet(analysis),
        predictor_check_sheet(analysis),
        step_sheet(analysis),
    )
    return [sheet for sheet in made if sheet]
