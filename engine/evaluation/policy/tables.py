"""The gains table, the summary by action and the figures of separation, as result tables."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.formatting import counted, percent, rounded_number
from engine.data.core.kaplan_meier import KaplanMeier
from engine.evaluation.choice import On
from engine.evaluation.policy.gains import Gains
from engine.model.survival import median_text, survival_name
from engine.results import ResultColumn, ResultTable
from engine.trees.core.actions import NO_ACTION, NONE
from engine.trees.core.tree import Tree
from engine.trees.core.wording import rule_text

ORDER_WORDS = np.array(["", "too low", "too high"], object)
_SIDE_BY_SIDE = ("rate", "order", "survival", "rows", "events", "share", "lift", "profit", "woe")
_SIZES = ("rows", "cases", "events", "profit")
ORDER_TIP = (
    "Marks the leaves whose rate here is too high or too low for the place that training gave\n"
    "them, by more than their 95% interval allows."
)
RANK_TIP = (
    "From the model's highest score down. Smoothing moves a small leaf's score toward its"
    " parent's, so even the training rates may not fall steadily"
)
SEPARATION_TIPS = {
    "KS": "The widest gap between the cumulative shares of events and of other rows",
    "Gini": "2 × AUC − 1",
    "Information value": "The sum over leaves of (share of others − share of events) × WoE",
}
_WOE_TIP = (
    "Weight of evidence: ln(share of the other rows / share of the events)."
    " A leaf that lacks either gets half a row of each"
)
_HAZARD_TIP = "Relative hazard: events ÷ those expected at the hazard of all the training rows"


def money_text(amount: float, decimals: int = 0) -> str:
    return "–" if amount != amount else f"{amount:z,.{decimals}f}"


def money_form(amounts: Floats) -> Callable[[float], str]:
    """Whole units, unless all the amounts are small."""
    decimals = 0 if np.nanmax(np.abs(amounts), initial=0) >= 1000 else 2
    return lambda amount: money_text(amount, decimals)


def figure_column(
    title: str, values: Array, form: str | Callable[[float], str], tip: str = ""
) -> ResultColumn:
    return ResultColumn(title, values, form, tip, "–")


def money_column(title: str, amounts: Floats, tip: str = "") -> ResultColumn:
    return figure_column(title, amounts, money_form(amounts), tip)


def rate_column(tree: Tree, positive: int, rates: Floats, before: str = "") -> ResultColumn:
    """The positive class's rate, or the mean. `before` starts the title."""
    schema = tree.schema
    title = f"{before} {tree.mean_name.split()[-1]}".strip().capitalize()
    if tree.scale:
        return figure_column(title, rates, ".2f", _HAZARD_TIP)
    if schema.has_classes:
        return figure_column(title, rates, percent, f"The share of {schema.classes[positive]}")
    return figure_column(title, rates, rounded_number, f"Of {schema.specs[schema.target].name}")


def action_names(tree: Tree, positions: Ints, none: str = NO_ACTION) -> Array:
    names: Array = np.array([*tree.actions.names, none], object)[positions]
    return names


def titled(columns: Sequence[ResultColumn], before: str) -> list[ResultColumn]:
    """Such as "Held-out rate"."""
    return [
        replace(
            each, title=f"{before} {each.title.lower() if each.title[1:].islower() else each.title}"
        )
        for each in columns
    ]


def survival_columns(tree: Tree, curves: Sequence[KaplanMeier]) -> dict[str, ResultColumn]:
    time, tip = tree.survival_time, "By Kaplan–Meier. Blank if the follow-up ends too soon"
    survival = np.array([curve.at(time) for curve in curves])
    medians = np.array([curve.median for curve in curves])
    return {
        "survival": figure_column(survival_name(time).capitalize(), survival, percent, tip),
        "median": figure_column("Median", medians, median_text, tip),
    }


def gains_columns(gains: Gains) -> dict[str, ResultColumn]:
    """The figures of one sample, by key, with an entry for each of `gains.leaves`."""
    tree, problem, classes = gains.tree, gains.sample.problem, gains.has_classes
    weighted = f", weighted by {problem.roles.weight}" if problem.roles.weight else ""
    nouns, down = f"{problem.noun}s", "in this leaf and those that score higher"
    rate = rate_column(tree, gains.positive, gains.rate)
    interval = (
        f"end of the 95% interval ({'Wilson' if classes else 'Byar' if tree.scale else 'Student'})"
    )
    if gains.sample.on is On.TRAINING:
        interval += ". Too hopeful on training rows, which chose the leaf"
    columns = {
        "rows": ResultColumn(nouns.capitalize(), gains.rows),
        "share": figure_column("Share", gains.share, percent, f"Of all these {nouns}{weighted}"),
    }
    if classes:
        tip = f"The {nouns} of {tree.schema.classes[gains.positive]}"
        columns["events"] = ResultColumn("Events", gains.events, tip=tip)
    elif curves := gains.seen.curves:
        columns["events"] = ResultColumn("Events", gains.events, tip="The rest are censored")
        columns |= survival_columns(tree, [curves[leaf] for leaf in gains.leaves.tolist()])
    summed = "all events" if "events" in columns else "the sum of the target"
    columns |= {
        "rate": replace(rate, tip=rate.tip + weighted),
        "low": figure_column("Low", gains.bounds[0], rate.form, f"The low {interval}"),
        "high": figure_column("High", gains.bounds[1], rate.form, f"The high {interval}"),
        "lift": figure_column("Lift", gains.lift, ".2f", f"Over the figure of all these {nouns}"),
        "cumulative_share": figure_column(
            "Cum. share", gains.cumulative_share, percent, f"The share of all {nouns} {down}"
        ),
        "cumulative_events": figure_column(
            "Cum. events" if "events" in columns else "Cum. total",
            gains.cumulative_events,
            percent,
            f"The share of {summed} {down}",
        ),
        "cumulative_rate": replace(
            rate_column(tree, gains.positive, gains.cumulative_rate, "Cum."),
            tip=f"{rate.tip} {down}",
        ),
    }
    if tree.scale:
        del columns["lift"]
    if classes:
        columns["woe"] = figure_column("WoE", gains.weight_of_evidence, "z.3f", _WOE_TIP)
    if gains.sample.on is not On.TRAINING:
        words = ORDER_WORDS[gains.order]
        columns["order"] = ResultColumn("Order", words, tip=ORDER_TIP, order=-gains.order)
    if not np.isnan(gains.profit).all():
        columns["profit"] = money_column("Profit", gains.profit, "Under the leaf's action")
        running = np.nancumsum(gains.profit)
        columns["cumulative_profit"] = money_column("Cum. profit", running, f"The profit {down}")
    return columns


def side_by_side(measured: Sequence[Gains]) -> list[ResultColumn]:
    """The main figures of several samples, with like ones next to each other."""
    by_sample = [(each.sample.title, gains_columns(each)) for each in measured]
    return [
        column
        for key in _SIDE_BY_SIDE
        for title, columns in by_sample
        if key in columns
        for column in titled([columns[key]], title)
    ]


def gains_table(*measured: Gains, worded: Mapping[int, str] | None = None) -> ResultTable:
    """A row per leaf, from the highest score down: one sample in full, or several side by side.

    `worded` has the rules by leaf id, if they are at hand.
    """
    tree, leaves = measured[0].tree, measured[0].leaves
    ids = tree.structure.ids[leaves]
    columns = [ResultColumn("Leaf", ids, "d", RANK_TIP)]
    names = [tree.annotation_at(at).name for at in leaves.tolist()] if tree.annotations else []
    if any(names):
        columns.append(ResultColumn("Name", names))
    if tree.actions:
        columns.append(ResultColumn("Action", action_names(tree, measured[0].actions)))
    columns += side_by_side(measured) if measured[1:] else gains_columns(measured[0]).values()
    if worded:
        rules = [worded[each] for each in ids.tolist()]
    else:
        rules = [rule_text(tree.structure, at, tree.schema) or "All rows" for at in leaves.tolist()]
    title = "Gains" if measured[1:] else f"{measured[0].sample.title} gains"
    return ResultTable(title, [*columns, ResultColumn("Rule", rules)])


def separation_table(*measured: Gains) -> ResultTable:
    """KS, Gini and information value, with a row for each sample. Empty for a numeric target."""
    rated = [each for each in measured if each.has_classes]
    figures = np.array([(x.ks, x.gini, x.information_value) for x in rated]).reshape(-1, 3).T
    return ResultTable(
        "Separation",
        [
            ResultColumn("Measured on", [each.sample.description for each in rated]),
            *(
                figure_column(title, values, "z.3f", tip)
                for (title, tip), values in zip(SEPARATION_TIPS.items(), figures, strict=True)
            ),
        ],
    )


def action_columns(gains: Gains) -> list[ResultColumn]:
    """The figures of one sample for each of the tree's `used_actions`, and then for all."""
    listed, noun = gains.tree.used_actions, gains.sample.problem.noun
    members = np.vstack([gains.actions == listed[:, None], np.ones(len(gains.leaves), bool)])
    weight = members @ gains.weight
    rates = members @ gains.total / np.where(weight > 0, members @ gains.base, np.nan)
    curves = gains.seen.curves
    columns = [
        ResultColumn(f"{noun}s".capitalize(), members @ gains.rows),
        figure_column("Share", weight / weight[-1], percent),
        *([ResultColumn("Events", members @ gains.events)] if gains.has_classes or curves else []),
        rate_column(gains.tree, gains.positive, rates),
    ]
    if curves:
        pooled = [curves.pooled(gains.leaves[among]) for among in members]
        columns += survival_columns(gains.tree, pooled).values()
    if gains.profits.by_action:
        profit = members @ np.nan_to_num(gains.profit)
        profit[members @ ~np.isnan(gains.profit) == 0] = np.nan
        each = profit / np.where(weight > 0, weight, np.nan)
        columns += [money_column("Profit", profit), money_column(f"Profit per {noun}", each)]
    return columns


def action_summary(*measured: Gains) -> ResultTable:
    """A row per action and one for all, with the figures of each sample."""
    tree = measured[0].tree
    listed = tree.used_actions
    leaves = (measured[0].actions == listed[:, None]).sum(axis=1)
    columns = [
        ResultColumn("Action", [*action_names(tree, listed), "All"]),
        ResultColumn("Leaves", np.append(leaves, leaves.sum())),
    ]
    if measured[1:]:
        by_sample = (titled(action_columns(each), each.sample.title) for each in measured)
        # Like figures stand next to each other.
        figures = list(zip(*by_sample, strict=True))
        # Sizes differ by sample, so rates and shares come first: they are what can be compared.
        figures.sort(key=lambda alike: alike[0].title.split(" ", 1)[1] in _SIZES)
        columns += (each for alike in figures for each in alike)
    else:
        columns += action_columns(measured[0])
    title = "Actions" if measured[1:] else f"{measured[0].sample.title} actions"
    return ResultTable(title, columns, footer=1)


def policy_notes(*measured: Gains) -> list[str]:
    """What the figures leave out."""
    tree, valued = measured[0].tree, measured[0].profits.by_action
    notes = [note for each in measured for note in each.notes]
    if any(each.sample.is_sample for each in measured):
        notes.append("The training and held-out figures are from the sample, not from all rows.")
    if tree.saw_held_out and any(each.sample.on is On.TEST for each in measured):
        notes.append("The held-out figures flatter the tree, which learned from some of the rows.")
    if not tree.actions:
        return notes
    if lacking := int((measured[0].actions == NONE).sum()):
        notes.append(
            f"{counted(lacking, 'leaf has', 'leaves have')} no action, which is blank in exports"
            + (" and left out of the profit." if valued else ".")
        )
    unvalued = [x for x in action_names(tree, tree.used_actions, "") if x and x not in valued]
    if valued and unvalued:
        notes.append(f"The profit leaves out what has no values of money: {', '.join(unvalued)}.")
    return notes
