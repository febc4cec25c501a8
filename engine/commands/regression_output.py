"""What `fit` prints for a regression."""

from typing import Any

from engine.commands.running import Outcome
from engine.models.regressions.terms import effect_name
from engine.progress import Progress
from engine.project.project import Project
from engine.regression_analysis import tables
from engine.regression_analysis.analysis import analyse
from engine.regression_analysis.results import Analysis, Coefficient


def _known(value: float) -> float | None:
    return value if value == value else None


def _coefficient(each: Coefficient) -> dict[str, Any]:
    found = each.adjusted
    figures = {
        "estimate": found.value,
        "std_error": found.error,
        "p_value": found.p_value,
        "statistic": found.statistic,
        "low": found.low,
        "high": found.high,
        "crude_estimate": each.crude.value,
    }
    known = {key: _known(value) for key, value in figures.items()}
    entry = {"term": each.name, **known, "remark": each.remark, "sentence": each.sentence}
    conditional = [_coefficient(one) | {"at": one.where} for one in each.conditional]
    return entry | ({"conditional": conditional} if conditional else {})


def _data(analysis: Analysis) -> dict[str, Any]:
    specs = analysis.problem.table.specs
    return {
        "coefficients": [_coefficient(each) for each in analysis.coefficients],
        "rows_used": analysis.problem.cases(analysis.rows),
        "rows_left_out": analysis.left_out,
        "joint_tests": [
            {
                "predictor": effect_name(specs, effect),
                "statistic": test.statistic,
                "df": test.freedom,
                "p_value": test.p_value,
            }
            for effect, test in analysis.joint_tests.items()
        ],
        "measures": {each.title: each.value for each in analysis.measures},
        "steps": [
            {
                "stage": step.stage,
                "predictor": effect_name(specs, step.effect),
                "decision": step.decision,
                "p_value": step.test.p_value if step.test else None,
                "aic": step.aic,
            }
            for step in analysis.steps
        ],
    }


def fit_outcome(project: Project, progress: Progress) -> Outcome:
    """The active regression on all complete rows."""
    assert project.model is not None
    analysis = analyse(project, project.model, progress)
    shown = (
        tables.step_table(analysis),
        tables.coefficient_table(analysis),
        tables.joint_table(analysis),
        tables.measure_table(analysis),
    )
    parts = [
        f"{analysis.title}\n{analysis.rows_text}",
        *(each.text() for each in shown if each),
        "\n".join(tables.sentences(analysis)),
        *("\n".join([f"{name}:", *lines]) for name, lines in tables.equations(analysis).items()),
    ]
    notes = [f"Coefficients: {analysis.rows_text}"] if analysis.left_out else []
    notes += [str(each) for each in analysis.concerns]
    notes += [tables.SELECTION_PROVISO] if analysis.steps else []
    return Outcome(_data(analysis), "\n\n".join(filter(None, parts)), notes)
