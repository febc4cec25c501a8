"""An analysis as tables, the same in the window, in exports and on the command line."""

from collections.abc import Callable
from functools import partial
from math import nan

from engine.data.core.formatting import p_text
from engine.models.regressions.settings import Method
from engine.models.regressions.terms import effect_name
from engine.regression_analysis.figures import number_text, ratio, ratio_text
from engine.regression_analysis.results import Analysis, Estimate
from engine.regression_analysis.wording import equation_lines
from engine.results import ResultColumn, ResultTable

NO_CAUSES = (
    "These are associations: a regression alone does not show that one thing causes another."
)
SELECTION_PROVISO = (
    "The same rows chose these predictors and estimated their effects, so p-values and intervals"
    " are too optimistic. Validation repeats the selection inside each fold."
)


def _figure(value: float) -> str:
    return number_text(value, 4)


# A figure that a term lacks is left empty.
_column = partial(ResultColumn, blank="")


def _effect_columns(
    analysis: Analysis, estimates: list[Estimate], prefix: str
) -> list[ResultColumn]:
    method, level = analysis.settings.method, analysis.interval_name
    scale: Callable[[float], float] = ratio if method.gives_ratios else float
    name = f"{prefix} {method.effect}".strip().capitalize()
    lower, upper = (f"{prefix} {end}".strip().capitalize() for end in ("lower", "upper"))
    form = ratio_text if method.gives_ratios else _figure
    percent = level.removesuffix(" CI")
    return [
        _column(name, [scale(each.value) for each in estimates], form, "For one unit of the term."),
        _column(
            f"{lower} {percent}", [scale(each.low) for each in estimates], form, f"Wald {level}"
        ),
        _column(
            f"{upper} {percent}", [scale(each.high) for each in estimates], form, f"Wald {level}"
        ),
    ]


def coefficient_table(analysis: Analysis, with_crude: bool = False) -> ResultTable:
    rows, settings = analysis.reported, analysis.settings
    found, ratios = [each.adjusted for each in rows], settings.method.gives_ratios
    # An intercept's or a cut-point's exponential is no ratio.
    effects = [each.adjusted if each.term or not ratios else Estimate() for each in rows]
    error = "Robust SE" if settings.uses_robust_errors else "Std. error"
    columns = [
        _column("Term", [each.name for each in rows]),
        _column("Estimate", [each.value for each in found], _figure),
        _column(error, [each.error for each in found], _figure),
        _column(
            "t" if settings.method is Method.LINEAR else "z",
            [each.statistic for each in found],
            lambda value: f"{value:z,.2f}".replace("-", "−"),
            "The estimate divided by its standard error.",
        ),
        _column("p", [each.p_value for each in found], p_text, "Two-sided."),
        *_effect_columns(analysis, effects, "")[0 if ratios else 1 :],
    ]
    if with_crude and analysis.has_crude:
        columns += _effect_columns(analysis, [each.crude for each in rows], "crude")
        columns.append(_column("Crude p", [each.crude.p_value for each in rows], p_text))
    if any(each.remark for each in rows):
        columns.append(_column("Remark", [each.remark for each in rows]))
    return ResultTable("Coefficients", columns)


def raw_table(analysis: Analysis) -> ResultTable:
    """The coefficients that are reported at stated values, as the equation has them."""
    rows = [each for each in analysis.coefficients if each.conditional]
    columns = [
        _column("Term", [each.name for each in rows]),
        _column("In the equation", [each.adjusted.value for each in rows], _figure),
        _column("Std. error", [each.adjusted.error for each in rows], _figure),
    ]
    return ResultTable("Raw coefficients", columns)


def joint_table(analysis: Analysis) -> ResultTable:
    specs, tests = analysis.problem.table.specs, analysis.joint_tests.values()
    columns = [
        _column("Joint test of", [effect_name(specs, effect) for effect in analysis.joint_tests]),
        _column(
            "F" if analysis.settings.method is Method.LINEAR else "χ²",
            [test.statistic for test in tests],
            _figure,
            "The model against one without this predictor: an F or likelihood-ratio test,"
            " or with robust errors a Wald test.",
        ),
        _column("df", [test.freedom for test in tests], str),
        _column("p", [test.p_value for test in tests], p_text),
    ]
    return ResultTable("Joint tests", columns)


def measure_table(analysis: Analysis) -> ResultTable:
    titles = _column("Measure", [each.title for each in analysis.measures])
    return ResultTable(
        "Fit", [titles, _column("Value", [each.text for each in analysis.measures], ">")]
    )


def step_table(analysis: Analysis) -> ResultTable:
    steps, specs = analysis.steps, analysis.problem.table.specs
    columns = [
        _column("Stage", [step.stage for step in steps]),
        _column("Predictor", [effect_name(specs, step.effect) for step in steps]),
        _column("Decision", [step.decision for step in steps]),
        _column("Test", [str(step.test or "") for step in steps]),
        _column("p", [step.test.p_value if step.test else nan for step in steps], p_text),
    ]
    if any(step.aic is not None for step in steps):
        scores = [nan if step.aic is None else step.aic for step in steps]
        columns.append(_column("AIC", scores, ",.1f", "Of the model without the predictor."))
    return ResultTable(
        "Selection",
        [
            *columns,
            _column(f"{analysis.problem.noun}s".capitalize(), [step.rows for step in steps], ","),
        ],
    )


def predictor_check_table(analysis: Analysis) -> ResultTable:
    specs, inflation, drift = analysis.problem.table.specs, analysis.inflation, analysis.drift
    effects = list(dict.fromkeys([*inflation, *drift]))
    columns = [
        _column("Predictor", [effect_name(specs, each) or "All together" for each in effects])
    ]
    if inflation:
        tip = "Variance inflation factor, for each degree of freedom: 1 is no overlap with others."
        columns.append(_column("VIF", [inflation.get(each, nan) for each in effects], ",.2f", tip))
    if drift:
        p_values = [drift[each].p_value if each in drift else nan for each in effects]
        tip = "Proportional hazards: a small p-value means that the effect changes with time."
        columns.append(_column("Drift p", p_values, p_text, tip))
    return ResultTable("Checks by predictor", columns)


def finding_table(analysis: Analysis) -> ResultTable:
    findings = analysis.findings
    columns = [
        _column("Verdict", [each.severity.value for each in findings]),
        _column("Check", [each.title for each in findings]),
        _column("Finding", [each.text for each in findings]),
    ]
    return ResultTable("Checks", columns)


def sentences(analysis: Analysis) -> list[str]:
    """One for each term, with the intercepts and cut-points last."""
    ordered = sorted(analysis.reported, key=lambda each: not each.term)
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
        size = f"{layout.rows:,} training {analysis.problem.noun}s"
        found[f"Equation used for predictions, {how} {size}"] = trained
    return found


def all_tables(analysis: Analysis, with_crude: bool = False) -> list[ResultTable]:
    made = (
        coefficient_table(analysis, with_crude),
        raw_table(analysis),
        joint_table(analysis),
        measure_table(analysis),
        finding_table(analysis),
        predictor_check_table(analysis),
        step_table(analysis),
    )
    return [table for table in made if table]
