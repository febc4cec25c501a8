"""Where a tree breaks its own constraints: monotone rates, round cuts and the leaf size."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Array, Floats
from engine.data.core.formatting import counted, exact_number, percent, rounded_number
from engine.data.core.partition import Part
from engine.data.core.problem import MAX_CASES
from engine.settings import rows_meant
from engine.trees.core.regions import Neighbour, Regions
from engine.trees.core.splits import Cuts
from engine.trees.core.tree import Tree

_breaches: WeakKeyDictionary[Tree, dict[int, list[str]]] = WeakKeyDictionary()


def multiples(counts: Array, step: float) -> Floats:
    """So many steps, as the nearest floats to the decimals: 3 × 0.1 is 0.3."""
    places = len(np.format_float_positional(step).partition(".")[2])
    # Numbers too large for their decimals to be rounded have none.
    with np.errstate(over="ignore"):
        products = np.asarray(counts, np.float64) * step
        return np.where(np.abs(products) < 1e16, np.round(products, places), products) + 0.0


def nearest_multiple(value: float, step: float) -> float:
    return float(multiples(np.round(np.array(value) / step), step))


def is_round(cut: float, step: float) -> bool:
    return math.isinf(cut) or math.isclose(cut, nearest_multiple(cut, step), rel_tol=1e-14)


def constrained_rates(tree: Tree, shrinkage: float) -> Floats:
    """By node: the rate of the class that monotone columns are about, or the mean."""
    return tree.estimates(shrinkage)[:, tree.recipe.rated_output(tree.schema)]


def reversals(tree: Tree, shrinkage: float) -> Iterator[tuple[int, Neighbour]]:
    """Each leaf with each other whose smoothed rate is on the wrong side of its own."""
    structure, directions = tree.structure, tree.recipe.directions(tree.schema)
    if directions.keys().isdisjoint(structure.used_columns()):
        return
    rates = constrained_rates(tree, shrinkage)
    slack = 1e-12 * float(np.ptp(rates)) + 1e-14 * float(np.abs(rates).max())
    # By side, then node: the least of side × rate over the leaves below.
    least = {side: np.where(structure.is_leaf, side * rates, np.inf).tolist() for side in (1, -1)}
    regions = Regions(structure, tree.schema, directions)
    for values in least.values():
        for node in range(len(structure) - 1, 0, -1):
            values[regions.parent[node]] = min(values[regions.parent[node]], values[node])
    for leaf in np.flatnonzero(structure.is_leaf).tolist():

        def is_beyond(other: int, side: int, leaf: int = leaf) -> bool:
            return bool(least[side][other] < least[side][leaf] - slack)

        for other in regions.neighbours(leaf, is_beyond):
            if structure.is_leaf[other.node]:
                yield leaf, other


def breaches(tree: Tree) -> dict[int, list[str]]:
    """By node, a sentence for each constraint that it breaks. Growing itself breaks none."""
    if not tree.is_touched:
        return {}
    if tree not in _breaches:
        found = defaultdict(list)
        for node, text in (*_reversed_leaves(tree), *_small_leaves(tree), *_odd_cuts(tree)):
            found[node].append(text)
        _breaches[tree] = dict(found)
    return _breaches[tree]


def _reversed_leaves(tree: Tree) -> Iterator[tuple[int, str]]:
    schema, said = tree.schema, set()
    subject = "The mean"
    if schema.has_classes:
        subject = f"The rate of {schema.classes[tree.recipe.rated_output(schema)]}"
    directions = tree.recipe.directions(schema)
    for shrinkage in sorted({0.0, tree.shrinkage} if directions else ()):
        rates = constrained_rates(tree, shrinkage)
        for leaf, other in reversals(tree, shrinkage):
            if (leaf, other.column) in said:
                continue
            said.add((leaf, other.column))
            direction = directions[other.column]
            text = percent if schema.has_classes else rounded_number
            here, there = text(rates[leaf]), text(rates[other.node])
            name = schema.specs[other.column].name
            yield (
                leaf,
                f"{subject} must not {'fall' if direction > 0 else 'rise'} as"
                f" {name} rises. {'Smoothed, it' if shrinkage else 'It'}"
                f" is {here} here and {there} in leaf {tree.structure.ids[other.node]}, where"
                f" {name} is {'higher' if other.side == direction else 'lower'}.",
            )


def _small_leaves(tree: Tree) -> Iterator[tuple[int, str]]:
    rows, settings = tree.tally.rows, tree.recipe
    # C4.5 asks only that two branches of a test be big enough.
    guarded = settings.guards and tree.criterion.definition.by_ratio and not settings.monotone
    if settings.min_leaf is None or guarded:
        return
    if tree.all_rows is not None:
        # The size of a leaf that was made since the count is not known.
        rows = np.append(tree.all_rows.tally(Part.TRAINING).rows, MAX_CASES)[tree.counted_places]
    least = rows_meant(settings.min_leaf, int(rows[0]))
    for leaf in np.flatnonzero(tree.structure.is_leaf & (rows < least)).tolist():
        if leaf and least > 1:
            size = counted(rows[leaf], f"training {tree.schema.noun}")
            yield leaf, f"It has {size}, and the leaf size is {least:,}."


def _odd_cuts(tree: Tree) -> Iterator[tuple[int, str]]:
    steps, structure = tree.recipe.steps(tree.schema), tree.structure
    for node in np.flatnonzero(np.isin(structure.nodes["column"], list(steps))).tolist():
        if isinstance(split := structure.split(node), Cuts):
            step = steps[split.column]
            if odd := [cut for cut in split.cuts if not is_round(cut, step)]:
                yield (
                    node,
                    f"The cut {exact_number(odd[0])} is no multiple of {exact_number(step)}.",
                )
