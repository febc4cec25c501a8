"""A comparison's table and its chart."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from engine.charts import Axis, Chart, line
from engine.evaluation.charts import ROC_AXES
from engine.evaluation.comparison_figures import Standings, gap_text
from engine.evaluation.measures import MEASURES
from engine.palette import class_colour
from engine.project.project import Project
from engine.results import EXCEL_PERCENT, ResultColumn

# Past the colours of the first classes, which the frontiers beside these curves use.
_FIRST_COLOURS = (5, 9, 8, 3, 4, 6, 7, 10)
_INTERVAL_TIP = (
    "The 95% interval of the difference, widened because folds share their training rows"
    " (Nadeau and Bengio). If it spans 0, the difference may be chance."
)


def _std_text(key: str, std: float) -> str:
    return f"± {gap_text(key, std, signed=False)}"


def _gap_column(
    key: str,
    title: str,
    gaps: Sequence[float | None],
    tip: str,
    text: Callable[[str, float], str] = gap_text,
) -> ResultColumn:
    """Differences, which for a percentage are shown in points."""
    excel = EXCEL_PERCENT if "%" in MEASURES[key].form else ""
    return ResultColumn(title, gaps, partial(text, key), tip, blank="", excel=excel)


def table_columns(standings: Standings) -> list[ResultColumn]:
    rows, chosen = standings.rows, standings.measure
    leaves = [row.leaves for row in rows]
    columns = [
        ResultColumn("Model", [row.name for row in rows]),
        ResultColumn("Leaves", [row.own_leaves for row in rows], tip="Of the tree on screen"),
    ]
    if any(row.held_out is not None for row in rows):
        tip = f"The {MEASURES[chosen].title} of each model as it stands, on the held-out rows"
        figures = [row.held_out for row in rows]
        columns.append(ResultColumn("Held out", figures, MEASURES[chosen].text, tip))
    tip = "The mean number of leaves of the trees that were regrown in the folds"
    columns.append(ResultColumn("Fold leaves", leaves, ",.0f", tip))
    for key in rows[0].figures:
        measure = MEASURES[key]
        means, stds = zip(*(row.figures[key] for row in rows), strict=True)
        about = f"The standard deviation of {measure.title} over the folds"
        columns += [
            ResultColumn(measure.title, means, measure.text, f"{measure.tip}. The folds' mean."),
            _gap_column(key, "SD", stds, about, _std_text),
        ]
    gaps = [row.difference for row in rows]
    title, other = MEASURES[chosen].title, standings.reference
    return [
        *columns,
        _gap_column(
            chosen,
            "Difference",
            [gap and gap.mean for gap in gaps],
            f"This model's {title} less that of {other} in the same fold, averaged over the folds",
        ),
        _gap_column(chosen, "95% from", [gap and gap.low for gap in gaps], _INTERVAL_TIP),
        _gap_column(chosen, "95% to", [gap and gap.high for gap in gaps], _INTERVAL_TIP),
        ResultColumn(
            "Folds won",
            [gap and gap.wins for gap in gaps],
            tip=f"The number of folds in which its {title} is better than that of {other}",
        ),
        ResultColumn(
            "Fit (s)", [row.seconds for row in rows], ".2f", "The seconds that a fold took"
        ),
    ]


def curves_chart(standings: Standings, project: Project, stressed: str) -> Chart:
    """ROC curves or, for a numeric target, the chosen measure fold by fold."""
    classes, measure, series = project.problem.classes, MEASURES[standings.measure], []
    for at, row in enumerate(standings.rows):
        trivial = not row.result.model.used_columns()
        own = class_colour(_FIRST_COLOURS[at] if at < len(_FIRST_COLOURS) else at + 3)
        ink = "faint" if trivial else own
        values = row.by_fold[standings.measure]
        curve = row.roc if classes else (np.arange(1.0, len(values) + 1), values)
        if curve is not None:
            width = 3.2 if row.name == stressed else 1.7
            series.append(line(curve[0], curve[1], ink, name=row.name, size=width, dashed=trivial))
    if classes:
        title = f"ROC curves for {classes[project.positive]}, pooled over the folds"
        return Chart(title, *ROC_AXES, series)
    folds = Axis("Fold", names={at + 1: str(at + 1) for at in range(len(values))})
    return Chart(f"{measure.title} in each fold", folds, Axis(measure.title), series)
