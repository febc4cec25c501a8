"""Each node's own impurity, and where a node and its children lie on the impurity curves."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.charts import Axis, Chart, Series, line, points, share_axis
from engine.data.core.formatting import rounded_number
from engine.palette import class_colour
from engine.trees.core.criteria import Criterion, impurity
from engine.trees.core.tree import Tree

_CURVES = {Criterion.ENTROPY: 0, Criterion.GINI: 1, Criterion.ERROR: 2}


def impurity_text(value: float) -> str:
    return f"{value:.3f}" if value == 0 or 0.001 <= value < 10 else rounded_number(value, 4)


def measure_of(criterion: Criterion) -> Criterion:
    """The criterion that is named after this one's impurity: entropy for the gain ratio."""
    function = criterion.definition.impurity
    return next(each for each in Criterion if each.definition.impurity is function)


class NodeImpurities(NamedTuple):
    """Classes are weighted as in the split search, so that these agree with the gains."""

    measure: Criterion
    totals: Floats
    is_weighted: bool

    @staticmethod
    def of(tree: Tree) -> "NodeImpurities":
        totals, stakes = (
            tree.decision.weighted(tree.shown_tally.totals),
            np.sum(tree.recipe.costs, -1),
        )
        totals = totals * stakes if np.any(stakes) else totals
        weighted = bool(tree.decision.weights) or bool(np.ptp(stakes))
        return NodeImpurities(measure_of(tree.criterion), totals, weighted)

    @property
    def name(self) -> str:
        # Such as "Error", of "Classification error".
        label = self.measure.definition.label.split()[-1].capitalize()
        return label + " (weighted)" * self.is_weighted

    def text(self, node: int, measure: Criterion | None = None) -> str:
        return impurity_text(float(impurity(self.totals[node], measure or self.measure)))

    def all_three(self, node: int) -> str:
        """For a tree of classes."""
        return (
            f"Gini {self.text(node, Criterion.GINI)}, entropy {self.text(node, Criterion.ENTROPY)}"
            f" bits, error {self.text(node, Criterion.ERROR)}"
        )


def impurity_curves(tree: Tree, node: int, position: int) -> Chart:
    """Against the share of the class at `position`, with all other classes as one."""
    own, structure, name = NodeImpurities.of(tree), tree.structure, tree.schema.classes[position]
    nodes = [node] + ([] if structure.is_leaf[node] else structure.children(node).tolist())
    totals = own.totals[nodes]
    totals = totals[totals.sum(axis=1) > 0]
    sizes = totals.sum(axis=1)
    shares, grid = totals[:, position] / sizes, np.linspace(0, 1, 201)

    def heights(at: Floats, measure: Criterion) -> Floats:
        return impurity(np.c_[at, 1 - at], measure)

    series: list[Series] = []
    for measure, shade in _CURVES.items():
        label, size = measure.definition.label, 2.6 if measure is own.measure else 1.4
        series.append(
            line(grid, heights(grid, measure), class_colour(shade), name=label, size=size)
        )
    caption = "Each node is marked on all three curves."
    if len(shares) > 1:
        after = heights(shares[1:], own.measure) @ sizes[1:] / sizes[0]
        before = heights(shares[:1], own.measure)[0]
        if len(shares) == 3:
            chord = shares[1:], heights(shares[1:], own.measure)
            series.append(line(*chord, "muted", size=1, dashed=True))
        series.append(line([shares[0]] * 2, [after, before], "text", name="Gain", size=2))
        caption += (
            f" The gain is the drop from the node's {impurity_text(before)} to its children's"
            f" weighted mean of {impurity_text(after)}."
        )
    node_name = f"Node {structure.ids[node]}"
    for part, label, ink, size in (
        (shares[:1], node_name, "text", 10),
        (shares[1:], "Its children", "faint", 8),
    ):
        if len(part):
            y = np.concatenate([heights(part, measure) for measure in _CURVES])
            series.append(points(np.tile(part, 3), y, ink, name=label, size=size))
    if len(tree.schema.classes) > 2:
        caption += f" The other classes count as one here, so these are figures of {name} alone."
    across = share_axis(f"{'Weighted share' if own.is_weighted else 'Share'} of {name}")
    title = f"Impurity at {node_name.lower()}"
    return Chart(title, across, Axis("Impurity", (0, 1)), series, caption)
