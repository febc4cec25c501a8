"""The data of the plot of a model: points with fitted lines, or Kaplan–Meier curves."""

import numpy as np

from engine.arrays import Array, Floats, sample_of
from engine.charts import Axis, Chart, Series, line, points
from engine.data.core.formatting import value_text
from engine.data.core.table import Column, Kind, Table
from engine.evaluation.row_groups import by_column
from engine.evaluation.survival_curves import MOST_CURVES, Times, kaplan_meier
from engine.models.regressions.regression import Regression
from engine.palette import class_colour
from engine.regression_analysis.residuals import MOST_LINES, MOST_POINTS, binned, sampling_note
from engine.regression_analysis.results import Analysis

_MOST_LEVELS_ACROSS = 12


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
    _, codes, groups, note = by_column(None if by is None else table.columns[by], rows, MOST_LINES)
    x, (y, y_label) = column.values[rows].astype(float), _observed(analysis, model, outcome)
    weights = analysis.problem.weights_of(rows)
    x_names: dict[float, str] = {}
    if column.kind.has_levels:
        _, levels, kept, more = by_column(column, rows, _MOST_LEVELS_ACROSS)
        grid: Array = np.array(list(kept), np.int32)
        places, note = np.arange(len(grid), dtype=float), f"{note} {more}".strip()
        x = np.where(np.isin(levels, grid), np.searchsorted(grid, levels), np.nan)
        x_names = dict(zip(places.tolist(), (each.name for each in kept.values()), strict=True))
    else:
        grid = places = np.linspace(x.min(), x.max(), 80)
        if column.kind is Kind.DATE:
            days = np.linspace(x.min(), x.max(), 5).round().tolist()
            x_names = {day: value_text(column.spec, day)[:16] for day in days}
    shown = np.zeros(len(rows), bool)
    shown[sample_of(np.arange(len(rows)), MOST_POINTS)] = True
    spread = np.random.default_rng(0).uniform(-0.15, 0.15, len(rows)) * column.kind.has_levels
    dots, lines = [], []
    for code, (name, *_) in groups.items():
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
    caption = (
        f"{caption.rstrip()} {note}".rstrip() + ("" if classes else sampling_note(len(rows)))
    ).strip()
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
    """Kaplan–Meier curves of the rows that a Cox model was estimated from."""
    problem, rows = analysis.problem, analysis.rows
    times = Times.of(problem, rows, analysis.trained.events(problem.table, rows)[0])
    column = None if by is None else problem.table.columns[by]
    return kaplan_meier(times, by_column(column, rows, MOST_CURVES))[0]
