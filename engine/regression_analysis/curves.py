"""The data of the plot of a model: points with fitted lines, or Kaplan–Meier curves."""

import numpy as np

from engine.arrays import Array, Floats, Ints, sample_of
from engine.charts import Axis, Chart, Series, line, points, steps
from engine.data.core.formatting import value_text
from engine.data.core.kaplan_meier import KaplanMeier, log_rank
from engine.data.core.table import Column, Kind, Table
from engine.models.regressions.regression import Regression
from engine.models.regressions.settings import Method
from engine.palette import class_colour
from engine.regression_analysis.figures import number_text, p_phrase
from engine.regression_analysis.residuals import MOST_LINES, MOST_POINTS, binned, sampling_note
from engine.regression_analysis.results import Analysis

_MOST_LEVELS_ACROSS = 12
_MOST_STEPS = 300


def _groups(column: Column | None, rows: Ints, most: int) -> tuple[Ints, dict[int, str], str]:
    """A code for each row, the names of the largest groups, and a note if there are more.

    A number with many values is cut into thirds.
    """
    if column is None:
        return np.zeros(len(rows), np.int32), {0: ""}, ""
    values = column.values[rows]
    if column.kind.has_levels:
        codes, names = values, list(column.levels)
    elif len(distinct := np.unique(values)) <= 5:
        codes = np.searchsorted(distinct, values)
        names = [value_text(column.spec, value) for value in distinct]
    else:
        edges = np.unique(np.quantile(values, [1 / 3, 2 / 3], method="lower"))
        codes, ends = np.searchsorted(edges, values), [_edge(column, edge) for edge in edges]
        between = [f"over {ends[0]} to {ends[1]}"] if len(ends) == 2 else []
        names = [f"up to {ends[0]}", *between, f"over {ends[-1]}"]
    sizes = np.bincount(codes)
    largest = [int(code) for code in np.argsort(-sizes, kind="stable")[:most] if sizes[code]]
    more = np.count_nonzero(sizes) > most
    note = f" Only the {most} commonest levels of {column.name} are drawn." if more else ""
    return codes, {code: names[code] for code in sorted(largest)}, note


def _edge(column: Column, value: float) -> str:
    exact = value_text(column.spec, value)
    return exact if column.kind is Kind.DATE or len(exact) <= 6 else number_text(value, 4)


def _otherwise_average(table: Table, given: dict[int, Array], count: int) -> Table:
    """Rows with these values and the rest blank, which the model takes as their means."""
    blank = {True: np.full(count, -1, np.int32), False: np.full(count, np.nan)}
    return Table(
        tuple(
            Column(column.spec, given.get(at, blank[column.kind.has_levels]))
            for at, column in enumerate(table.columns)
        )
    )


def _observed(analysis: Analysis, model: Regression, outcome: int) -> tuple[Floats, str]:
    target = analysis.problem.target
    values = target.values[analysis.rows]
    if target.kind.has_levels:
        return (values == outcome).astype(
            float
        ), f"Share with {target.name} “{target.levels[outcome]}”"
    if model.layout.exposure is None:
        return values, target.name
    exposure = analysis.problem.table.columns[model.layout.exposure[0]]
    return values / exposure.values[analysis.rows], f"{target.name} / {exposure.name}"


def fitted_lines(analysis: Analysis, across: int, by: int | None, outcome: int) -> Chart:
    """The outcome against one predictor, with a line for each level of another.

    `outcome` is the class whose probability is drawn. Where there is no ordinary fit, the lines
    are those of the model that predicts.
    """
    model, table, rows = analysis.model or analysis.trained, analysis.problem.table, analysis.rows
    column, classes = table.columns[across], analysis.problem.has_classes
    codes, names, note = _groups(None if by is None else table.columns[by], rows, MOST_LINES)
    x, (y, y_label) = column.values[rows].astype(float), _observed(analysis, model, outcome)
    weights = analysis.problem.weights
    weights = np.ones(len(rows)) if weights is None else weights[rows]
    x_names: dict[float, str] = {}
    if column.kind.has_levels:
        levels, kept, more = _groups(column, rows, _MOST_LEVELS_ACROSS)
        grid: Array = np.array(list(kept), np.int32)
        places, note = np.arange(len(grid), dtype=float), note + more
        x = np.where(np.isin(levels, grid), np.searchsorted(grid, levels), np.nan)
        x_names = dict(zip(places.tolist(), kept.values(), strict=True))
    else:
        grid = places = np.linspace(x.min(), x.max(), 80)
        if column.kind is Kind.DATE:
            days = np.linspace(x.min(), x.max(), 5).round().tolist()
            x_names = {day: value_text(column.spec, day)[:16] for day in days}
    shown = np.zeros(len(rows), bool)
    shown[sample_of(np.arange(len(rows)), MOST_POINTS)] = True
    spread = np.random.default_rng(0).uniform(-0.15, 0.15, len(rows)) * column.kind.has_levels
    dots, lines = [], []
    for code, name in names.items():
        given = {across: grid} | ({} if by is None else {by: np.full(len(grid), code, np.int32)})
        if model.layout.exposure is not None:
            given[model.layout.exposure[0]] = np.ones(len(grid))
        scores = model.scores(_otherwise_average(table, given, len(grid)))
        colour = class_colour(code)
        lines.append(line(places, scores[:, outcome if classes else 0], colour, name=name))
        own = (codes == code) & ~np.isnan(x)
        if classes and own.any():
            bins = 200 if column.kind.has_levels else int(np.clip(own.sum() // 15, 4, 15))
            dots.append((*binned(x[own], y[own], weights[own], bins), colour))
        else:
            dots.append(((x + spread)[own & shown], y[own & shown], colour))
    caption = "Each point is the observed share in a group of rows." if classes else ""
    if set(model.used_columns()) - {across, by, (model.layout.exposure or [None])[0]}:
        caption = (
            f"Lines hold the other predictors at their means; points are as observed. {caption}"
        )
    if analysis.model is None:
        caption = f"There is no ordinary fit: lines are those used for predictions. {caption}"
    caption = (caption.rstrip() + note + ("" if classes else sampling_note(len(rows)))).strip()
    title = f"{y_label} by {column.name}"
    crowd = sum(len(each[0]) for each in dots)
    series = [*(points(*each, crowd=crowd) for each in dots), *lines]
    up = _share_axis(y_label, series) if classes else Axis(y_label)
    return Chart(title, Axis(column.name, names=x_names or None), up, series, caption)


def _share_axis(label: str, series: list[Series]) -> Axis:
    """A rare outcome's lines would lie flat on an axis that ran to 100%."""
    highest = max((np.nanmax(each.y, initial=0) for each in series), default=0)
    return Axis(label, (0, min(1.15 * highest, 1) or 1), percent=True)


def survival_curves(analysis: Analysis, by: int | None) -> Chart:
    """Kaplan–Meier curves of the rows analysed, with medians and the log-rank test."""
    assert analysis.settings.method is Method.COX
    problem, rows = analysis.problem, analysis.rows
    column = None if by is None else problem.table.columns[by]
    codes, names, note = _groups(column, rows, MOST_LINES)
    times, events = problem.target.values[rows], analysis.trained.events(problem.table, rows)[0]
    series, medians = [], []
    for code, name in names.items():
        own = codes == code
        weights = None if problem.weights is None else problem.weights[rows[own]]
        curve = KaplanMeier.of(times[own], events[own], weights, problem.counts_of(rows[own]))
        at, alive = np.append(0.0, curve.times), np.append(1.0, curve.survival)
        kept = np.unique(np.linspace(0, len(at) - 1, _MOST_STEPS).round().astype(int))
        x, colour = np.append(at[kept], times[own].max()), class_colour(code)
        label = f"{name or f'All {problem.noun}s'} (n = {problem.cases(rows[own]):,})"
        series.append(steps(x, alive[kept], colour, name=label))
        censored = times[own & ~events]
        if len(rows) <= MOST_POINTS:
            heights = alive[np.searchsorted(at, censored, "right") - 1]
            series.append(Series("ticks", censored, heights, colour))
        median = "not reached" if np.isnan(curve.median) else f"{curve.median:,.5g}"
        medians.append(median + (f" ({name})" if name else ""))
    caption = f"Median survival: {', '.join(medians)}."
    if len(names) > 1 and problem.roles.weight is None and events.any():
        compared = np.isin(codes, list(names))
        counts = problem.counts_of(rows[compared])
        if test := log_rank(times[compared], events[compared], codes[compared], counts):
            caption += f" Log-rank {test}, {p_phrase(test.p_value)}."
        else:
            caption += " These groups allow no log-rank test."
    caption += f" The curves are not adjusted for other predictors.{note}"
    title = "Kaplan–Meier curves" + (f" by {column.name}" if column else "")
    up = _share_axis("Share without the event", series)
    return Chart(title, Axis(problem.target.name), up, series, caption)
