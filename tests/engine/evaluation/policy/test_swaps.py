from dataclasses import replace

import numpy as np
import pytest

from engine.evaluation.choice import On
from engine.evaluation.policy.gains import gains_of
from engine.evaluation.policy.profit import profit_chart
from engine.evaluation.policy.samples import samples_of
from engine.evaluation.policy.swaps import swap_set, two_trees_table
from engine.trees.core.marks import set_class
from engine.trees.editing.assigning import set_action
from tests.policies import PAYOFFS, banded, book, policy


@pytest.mark.parametrize("counts", [False, True])
def test_the_swap_set_of_the_worked_book(counts):
    short = book().value_counts().rename("n").astype(float).reset_index()
    project = policy(short, count="n") if counts else policy()
    old = set_action(project.tree, [4], "Decline")
    trees = {"Old": old, "New": set_action(set_action(old, [4], "Approve"), [5], "Decline")}
    swaps = swap_set(trees, samples_of(project)[0], 0, PAYOFFS)
    # Leaf 4 earns 170 × 200 − 30 × 1,050.
    assert [[*row[:6], row[-1]] for row in swaps.table.shown()[: swaps.changed]] == [
        ["Approve", "Decline", "300", "30.0%", "24", "8.0%", "-45,600"],
        ["Decline", "Approve", "200", "20.0%", "30", "15.0%", "2,500"],
    ]
    assert "500 of 1,000" in swaps.verdict and "New earns 43,100 less" in swaps.verdict
    assert set(project.table["score"].values[swaps.rows_of(1)]) == {2}
    figures = two_trees_table({name: gains_of(project, each)[0] for name, each in trees.items()})
    assert figures.shown()[0] == ["Profit", "190,900", "147,800"]


@pytest.mark.parametrize("counts", [False, True])
def test_a_change_in_held_out_profit_has_a_margin(counts):
    frame = book()
    short = frame.value_counts().rename("n").astype(float).reset_index()
    project = policy(short, count="n") if counts else policy()
    trees = {name: set_action(project.tree, [4], name) for name in ("Decline", "Approve")}
    verdict = swap_set(trees, replace(samples_of(project)[0], on=On.TEST), 0, PAYOFFS).verdict
    gains = np.where(frame.status == "bad", -1050, 200) * (frame.score == 2)
    margin = 1.959964 * gains.std(ddof=0) * 1000**0.5
    assert verdict.endswith(f"2,500 more (± {margin:,.0f} at 95%), which chance may explain.")


def test_without_actions_classes_are_swapped_and_numbers_are_not():
    project = banded()
    trees = {"Old": project.tree, "New": set_class(project.tree, 3, 0)}
    swaps = swap_set(trees, samples_of(project)[0], 0)
    assert swaps.table.shown()[0][:3] == ["good", "bad", "100"]
    numeric = banded(book().drop(columns="status"), target="balance")
    assert swap_set({"a": numeric.tree, "b": numeric.tree}, samples_of(numeric)[0], 0) is None


def test_the_profit_curve_peaks_at_the_best_cut_off():
    project = policy()
    chart = profit_chart(gains_of(project, project.tree))
    mark, curve = chart.series[:2]
    assert "given Decline" in chart.x.label and mark.x == pytest.approx([0.1])
    assert curve.y == pytest.approx(np.array([177_400, 193_400, 190_900, 145_300, 0]) / 1000)
