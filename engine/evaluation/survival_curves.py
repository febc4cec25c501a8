"""The Kaplan–Meier figure: curves with bands and censoring marks, numbers at risk, and a test."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.charts import Axis, AxisTable, Chart, Series, TableRow, share_axis, step_band, steps
from engine.data.core.formatting import p_phrase
from engine.data.core.kaplan_meier import KaplanMeier, log_rank
from engine.data.core.problem import Problem
from engine.data.core.table import Table
from engine.data.core.ticks import number_ticks
from engine.evaluation.choice import On
from engine.evaluation.evaluation import Evaluation
from engine.evaluation.row_groups import RowGroups, by_column, by_leaf, by_risk_group
from engine.model.protocol import Model
from engine.palette import class_colour
from engine.project.project import View, as_tree, saved_in
from engine.results import ResultColumn, ResultTable

MOST_CURVES = 10
LEAF, RISK_GROUP, TOGETHER = "leaf", "risk group", "together"
# One of those three, or a column's position.
By = str | int
# In a project's view: the title of what the curves were last chosen to be by.
VIEW_KEY = "survival curves"
_MOST_STEPS, _MOST_MARKS = 600, 300


class Times(NamedTuple):
    """An entry for each row. `weights` are for the curves, and include any `counts`."""

    name: str
    times: Floats
    events: Mask
    weights: Floats | None
    counts: Ints | None

    @staticmethod
    def of(problem: Problem, rows: Ints, events: Mask) -> "Times":
        weighted = problem.roles.weight is not None
        weights = problem.weights[rows] if weighted and problem.weights is not None else None
        target = problem.target
        return Times(target.name, target.values[rows], events, weights, problem.counts_of(rows))

    def curve(self, own: Mask) -> KaplanMeier:
        weights = None if self.weights is None else self.weights[own]
        counts = None if self.counts is None else self.counts[own]
        return KaplanMeier.of(self.times[own], self.events[own], weights, counts)


def choices_for(model: Model) -> list[tuple[str, By]]:
    """What the curves can be by, with a title for each. The first is the usual one."""
    tree, schema = as_tree(model), model.schema
    found: list[tuple[str, By]] = []
    if tree is not None:
        found += [("By risk group", RISK_GROUP)] * bool(tree.actions) + [("By leaf", LEAF)]
    outcome = (schema.target, schema.event)
    columns = [(f"By {spec.name}", at) for at, spec in enumerate(schema.specs) if at not in outcome]
    return [*found, ("All together", TOGETHER), *columns]


def chosen_by(model: Model, view: View) -> By:
    """What the curves were last chosen to be by, or else the usual choice."""
    choices = dict(choices_for(model))
    return choices.get(saved_in(view, VIEW_KEY, ""), next(iter(choices.values())))


def measured_curves(made: Evaluation, problem: Problem, by: By) -> tuple[Chart, ResultTable]:
    """Of the rows that a survival model was measured on. Under folds, leaves are its own."""
    outcomes, tree = made.outcomes, as_tree(made.model)
    assert outcomes.events is not None
    table: Table = made.file_table or problem.table
    rows, events = outcomes.rows, outcomes.events
    if made.on is On.FOLDS:
        # Repeats list a row several times, and folds may divide its cases.
        rows, first = np.unique(rows, return_index=True)
        times = Times.of(problem, rows, events[first])
    else:
        weights = None if problem.roles.weight is None else outcomes.weights
        times = Times(problem.target.name, outcomes.actual, events, weights, outcomes.counts)
    if tree is not None and by in (LEAF, RISK_GROUP):
        groups = (by_leaf if by == LEAF else by_risk_group)(tree, table, rows, MOST_CURVES)
    else:
        groups = by_column(table.columns[by] if isinstance(by, int) else None, rows, MOST_CURVES)
    chosen_here = by in (LEAF, RISK_GROUP) and made.on in (On.FOLDS, On.TRAINING)
    chart, figures = kaplan_meier(times, groups, chosen_here)
    which = problem.counted(rows) if made.on is On.FOLDS else made.description
    return chart._replace(title=f"{chart.title}: {which}"), figures


def kaplan_meier(
    times: Times, groups: RowGroups, chosen_here: bool = False
) -> tuple[Chart, ResultTable]:
    """`chosen_here` says that the groups were made to differ in these very rows."""
    curves = [times.curve(groups.codes == code) for code in groups.shown]
    names = [group.name or "All" for group in groups.shown.values()]
    bands, lines, at_risk = [], [], []
    for curve, name, group in zip(curves, names, groups.shown.values(), strict=True):
        colour = class_colour(group.shade)
        x, survival, low, high = _steps(curve)
        bands.append(step_band(x, low, high, colour, 0.16 if len(curves) < 4 else 0.08))
        marked = _thinned(curve.times[curve.censored > 0], _MOST_MARKS)
        lines += [
            steps(x, survival, colour, name=group.name, about=group.about, size=1.7),
            Series("ticks", marked, curve.at(marked), colour),
        ]
        at_risk.append(TableRow(name, colour, curve.at_risk_at))
    medians = [
        _time_text(curve.median) + f" ({name})" * bool(groups.by)
        for curve, name in zip(curves, names, strict=True)
    ]
    caption = (
        f"Median survival: {', '.join(medians)}. Bands are pointwise 95% intervals, and marks are"
        " censored times. The curves are not adjusted for other columns."
    )
    chart = Chart(
        "Kaplan–Meier curves" + f" by {groups.by}" * bool(groups.by),
        Axis(times.name, (0, max(curve.last for curve in curves))),
        share_axis("Event-free"),
        [*bands, *lines],
        caption,
        size=(720, 430 + 17 * len(curves) * (1 + (groups.by == LEAF))),
        note=f"{_test_text(times, groups, chosen_here)} {groups.note}".strip(),
        table=AxisTable("Number at risk", at_risk),
    )
    return chart, _figures(names, curves)


def _thinned(times: Floats, most: int) -> Floats:
    """If there are over `most`, the last in each of that many equal stretches, and the first."""
    if len(times) <= most:
        return times
    places = np.searchsorted(times, np.linspace(times[0], times[-1], most), "right") - 1
    return np.asarray(times[np.unique(places)])


def _steps(curve: KaplanMeier) -> tuple[Floats, Floats, Floats, Floats]:
    """(edges, and between them the survival and its limits)."""
    drops = _thinned(curve.times[curve.events > 0], _MOST_STEPS)
    survival = np.append(1.0, curve.at(drops))
    low, high = (np.append(1.0, np.nan_to_num(each)) for each in curve.band_at(drops))
    return np.r_[0, drops, curve.last], survival, low, high


def _test_text(times: Times, groups: RowGroups, chosen_here: bool) -> str:
    """The test is of every group, drawn or not."""
    count = len(np.unique(groups.codes))
    if count < 2:
        return ""
    if times.weights is not None:
        return "The curves are weighted, so there is no log-rank test."
    test = log_rank(times.times, times.events, groups.codes, times.counts) if count <= 200 else None
    if test is None:
        return "These groups allow no log-rank test."
    proviso = " (optimistic: these rows chose the groups)" * chosen_here
    return f"Log-rank {test}, {p_phrase(test.p_value)}{proviso}."


def _time_text(time: float) -> str:
    return "not reached" if np.isnan(time) else f"{time:,.5g}" if time < 1e5 else f"{time:,.0f}"


def _figures(names: list[str], curves: list[KaplanMeier]) -> ResultTable:
    def times(title: str, values: list[float]) -> ResultColumn:
        return ResultColumn(title, values, _time_text, blank="not reached")

    columns = [
        ResultColumn("Group", names),
        ResultColumn("Events", [int(curve.events.sum()) for curve in curves]),
        times("Median", [curve.median for curve in curves]),
        times("95% from", [curve.median_interval[0] for curve in curves]),
        times("95% to", [curve.median_interval[1] for curve in curves]),
    ]
    for at, text in number_ticks(0, max(curve.last for curve in curves) or 1, 6):
        counts = [int(curve.at_risk_at(at)) for curve in curves]
        columns.append(ResultColumn(f"At risk at {text}", counts))
    return ResultTable("Survival by group", columns)
