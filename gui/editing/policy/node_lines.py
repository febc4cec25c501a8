"""In the Node panel: the action and the profit of the selected leaves, and their rows in all."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Mask
from engine.data.core.formatting import counted, percent, rounded_number
from engine.evaluation.policy.gains import Gains
from engine.evaluation.policy.tables import action_names, money_form
from engine.trees.core.tree import Tree


def policy_lines(tree: Tree, ids: Sequence[int], measured: Sequence[Gains]) -> list[str]:
    """Nothing for one node of a tree without actions. `measured` may still be empty."""
    chosen, lines = tree.leaves_under(ids), []
    if len(ids) > 1:
        lines.append(f"{counted(int(chosen.sum()), 'leaf', 'leaves')} selected")
        lines += [_together(each, chosen[each.leaves]) for each in measured]
    if tree.actions:
        names = action_names(tree, np.unique(tree.node_actions[chosen]), "none")
        lines.append(f"Action{'s' * (len(names) > 1)}: {', '.join(names)}")
    profits = [each.profit[chosen[each.leaves]] for each in measured]
    if profits and not np.isnan(profits[0]).all():
        totals = np.array([np.nansum(each) for each in profits])
        pairs = zip(measured, map(money_form(totals), totals), strict=True)
        lines.append(
            "Profit: " + ", ".join(f"{x} {each.sample.title.lower()}" for each, x in pairs)
        )
    return lines


def _together(gains: Gains, among: Mask) -> str:
    weight, noun = gains.weight[among].sum(), gains.tree.noun
    text = f"{gains.sample.title}: {counted(int(gains.rows[among].sum()), noun)}"
    if not weight:
        return text
    rate = gains.total[among].sum() / gains.base[among].sum()
    text += f" ({percent(gains.share[among].sum())}), "
    if gains.has_classes:
        return f"{text}{percent(rate)} {gains.tree.schema.classes[gains.positive]}"
    return f"{text}{gains.tree.mean_name} {rounded_number(rate, 3 if gains.tree.scale else 4)}"
