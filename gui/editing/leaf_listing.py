"""What the Leaves tab shows, worked out away from the window."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from engine.arrays import Ints
from engine.charts import Chart
from engine.data.core.formatting import counted, rounded_number
from engine.data.core.table import Kind
from engine.evaluation.choice import On
from engine.evaluation.policy import tables
from engine.evaluation.policy.gains import Gains
from engine.evaluation.policy.profit import best_columns, profit_chart
from engine.project.project import Project
from engine.results import ResultColumn, ResultTable
from engine.trees.analysis.observed import observe
from gui.editing.bars import Bars, mean_date


class Show(StrEnum):
    RULES = "Rules"
    GAINS = "Gains"
    ACTIONS = "By action"
    PROFIT = "Profit curve"


_KEYS = {
    Show.RULES: (
        "rows", "share", "survival", "median", "rate", "low", "high", "lift", "order", "profit",
    ),
    Show.GAINS: (
        "rows", "share", "events", "survival", "median", "rate", "order", "lift", "profit",
        "cumulative_share", "cumulative_events", "cumulative_rate", "cumulative_profit", "woe",
    ),
}  # fmt: skip


@dataclass(frozen=True)
class LeafRows:
    nodes: Ints
    columns: list[ResultColumn]
    bold: list[int]


def listing(
    project: Project, measured: list[Gains], show: Show, on: On | None, other: str | None
) -> LeafRows | ResultTable | Chart:
    """`on` is the sample to show, or None for all. `other` is a column to average."""
    shown = [each for each in measured if on in (None, each.sample.on)]
    if show is Show.PROFIT:
        return profit_chart(measured)
    if show is Show.ACTIONS:
        return tables.action_summary(*shown)
    first, tree = shown[0], shown[0].tree
    form, classes = Bars.of(project, tree).rate_text, tree.schema.classes
    predicted, columns = tree.node_predictions[first.leaves], []
    if tree.actions:
        columns.append(ResultColumn("Action", tables.action_names(tree, first.actions, "")))
    if show is Show.RULES and not tree.scale:
        answers = np.array(classes, object)[predicted] if classes else predicted
        columns.append(ResultColumn("Predicts", answers, form))
    best = best_columns(measured[0], first) if show is Show.GAINS else []
    given = [list(each.values) for each in columns]
    columns += [each for each in best if not each.numeric and list(each.values) not in given]
    if len(shown) > 1:
        columns += tables.side_by_side(shown)
    else:
        figures = tables.gains_columns(first)
        if show is Show.GAINS and on is On.TRAINING and len(measured) > 1:
            order = tables.gains_columns(measured[1])["order"]
            figures["order"] = tables.titled([order], measured[1].sample.title)[0]
        rate = figures["rate"]
        figures["rate"] = replace(rate, tip=f"{rate.tip}.\n{tables.RANK_TIP}")
        keys = _KEYS[show]
        keys = ("rows", "events", *keys[1:]) if tree.scale and "events" not in keys else keys
        columns += [figures[key] for key in keys if key in figures]
        columns += [each for each in best if each.numeric]
    columns = [each for each in columns if each.tip != tables.ORDER_TIP or any(each.values)]
    if other is not None:
        means = [_mean_column(each, other) for each in shown]
        titled = (
            tables.titled([x], each.sample.title)[0] for x, each in zip(means, shown, strict=True)
        )
        columns += titled if len(shown) > 1 else means
    # Means may need more digits than usual to be told apart.
    columns = [replace(x, form=form) if x.form is rounded_number else x for x in columns]
    judged = [each for each in shown if each.sample.on is not On.TRAINING]
    fails = np.any([each.order for each in judged], axis=0)
    return LeafRows(first.leaves, columns, np.flatnonzero(fails).tolist())


def _mean_column(gains: Gains, name: str) -> ResultColumn:
    problem, rows = gains.sample.problem, gains.sample.rows
    column, weight = problem.table[name], problem.roles.weight
    means = observe(gains.tree.structure, problem, column, rows).rate()[gains.leaves]
    title = f"Mean {name}" + " (sample)" * (gains.sample.all_rows is not None)
    tip = "Over the rows that have a value" + f", weighted by {weight}" * (weight is not None)
    if column.kind is Kind.DATE:
        dates = [mean_date(column.spec, mean) for mean in means]
        return ResultColumn(title, dates, tip=tip, order=means)
    return ResultColumn(title, means, tip=tip, blank="–")


def summary_lines(measured: list[Gains], show: Show, on: On | None = None) -> list[str]:
    """Short lines for above the table: separation, then the actions.

    The order and the actions are judged on the rows that are shown, but if possible never on the
    training rows.
    """
    lines, tree = [], measured[0].tree
    judged = next((x for x in measured[1:] if x.sample.on is on), measured[:2][-1])
    if show is Show.GAINS and (figures := tables.separation_table(*measured)):
        samples = ", ".join(each.sample.title for each in measured).capitalize()
        by_figure = list(zip(*figures.shown(), strict=True))[1:]
        named = zip(("KS", "Gini", "IV"), by_figure, strict=True)
        said = [f"{name} {', '.join(values)}" for name, values in named]
        said += [_order_text(judged)] if measured[1:] else []
        lines.append(f"{samples}: {' · '.join(said)}")
    if tree.actions and show is not Show.ACTIONS:
        columns = {each.title: each for each in tables.action_columns(judged)}
        share, rate = columns["Share"], columns[tree.mean_name.split()[-1].capitalize()]
        parts = [
            f"{name} {share.shown(at)} ({rate.title.lower()} {rate.shown(at)})"
            for at, name in enumerate(tables.action_names(tree, tree.used_actions))
        ]
        parts += [f"profit {columns['Profit'].shown(-1)}"] if "Profit" in columns else []
        lines.append(f"{judged.sample.title}: {', '.join(parts)}")
    return lines


def _order_text(gains: Gains) -> str:
    if fails := int(np.count_nonzero(gains.order)):
        return f"{gains.sample.title} order: {counted(fails, 'leaf fails', 'leaves fail')}"
    return f"{gains.sample.title} order holds within chance"
