"""Where the money is: each leaf's profit under each action, and the profit at each cut-off."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.charts import Axis, Chart, Series, guide, line, points, share_axis
from engine.errors import UserError
from engine.evaluation.policy.choosing import most_profitable
from engine.evaluation.policy.gains import Gains
from engine.evaluation.policy.tables import action_names, money_column, money_text
from engine.palette import class_colour
from engine.results import ResultColumn

_MOST_POINTS = 400
_MOST_DOTS = 60


def best_columns(training: Gains, shown: Gains) -> list[ResultColumn]:
    """Each leaf's best action, and what each would earn in `shown`. Empty without money."""
    columns = [
        money_column(f"If {action}", shown.profit_if(action), "The leaf's profit under that action")
        for action, profits in shown.profits.by_action.items()
        if profits.any()
    ]
    try:
        best = most_profitable(training)
    except UserError:
        return columns
    tip = "The action that earns most on the training rows"
    names = action_names(best, best.node_actions[shown.leaves])
    return [ResultColumn("Best", names, tip=tip), *columns]


def profit_chart(measured: Sequence[Gains]) -> Chart:
    """The profit per row if the leaves down to a cut-off get one action, and the rest another.

    The two are those that give the highest peak on the training rows, which come first.
    """
    training = measured[0]
    actions = [x for x, each in training.profits.by_action.items() if not np.isnan(each).any()]
    if len(actions) < 2:
        raise UserError("Give values to two actions, under Money, to see the profit of a cut-off.")
    pairs = [(first, rest) for first in actions for rest in actions if first != rest]
    first, rest = max(pairs, key=lambda pair: _inner_peak(_curve(training, *pair)))
    peak = int(_curve(training, first, rest).argmax())
    noun, cut = training.sample.problem.noun, np.r_[0, training.cumulative_share][peak]
    series: list[Series] = [guide(x=cut, name="Best in training")]
    for at, each in enumerate(measured):
        x, y = np.r_[0, each.cumulative_share], _curve(each, first, rest)
        name = f"{each.sample.title}: {money_text(y[peak], 2)} there"
        kept = np.union1d(np.linspace(0, len(x) - 1, _MOST_POINTS).astype(int), [peak])
        series.append(line(x[kept], y[kept], class_colour(at), name=name))
        if len(x) <= _MOST_DOTS:
            series.append(points(x, y, class_colour(at), size=5))
    across = f"Share of {noun}s given {first}, from the highest score down; the rest get {rest}"
    return Chart("Profit by cut-off", share_axis(across), Axis(f"Profit per {noun}"), series)


def _curve(gains: Gains, first: str, rest: str) -> Floats:
    gained = np.r_[0, np.cumsum(gains.profit_if(first) - gains.profit_if(rest))]
    curve: Floats = (gains.profit_if(rest).sum() + gained) / gains.weight.sum()
    return curve


def _inner_peak(curve: Floats) -> float:
    """Without the ends, which a pair of actions shares with its reverse."""
    return float(curve[1:-1].max(initial=-np.inf))
