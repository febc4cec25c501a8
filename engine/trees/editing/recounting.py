"""The same tree on other rows, columns or settings. Nothing is grown or pruned."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from engine.arrays import Ints
from engine.data.core.problem import Problem, Schema
from engine.model.decision import Decision
from engine.trees.core.carrying import carried_over, class_positions
from engine.trees.core.settings import TreeSettings
from engine.trees.core.tree import Tree
from engine.trees.core.weighting import decision_for


def recounted(
    tree: Tree, problem: Problem, rows: Ints, settings: TreeSettings | None = None
) -> Tree:
    """For the same target. Splits on a column that is no longer an input go, with all below them.

    Of new `settings`, the costs and class weights apply at once, and the rest at the next Regrow.
    """
    before, after = tree.schema, problem.schema
    structure = carried_over(tree.structure, before, after)
    ids = set(structure.ids.tolist())
    carried = replace(
        tree,
        schema=after,
        recipe=(settings or _for_classes(tree.recipe, before, after)).suited_to(problem),
        annotations={at: each for at, each in tree.annotations.items() if at in ids},
        actions=tree.actions.settled(structure),
        only_recounted=True,
    ).recounted(structure, problem, rows)
    decision = decision_for(carried.recipe, carried.tally.totals[0])
    if carried.has_rebalanced_tally:
        decision = Decision(costs=decision.costs)
    if before.classes and (positive := class_positions(before, after)[tree.decision.positive]) >= 0:
        decision = decision.with_cutoff_of(structs.replace(tree.decision, positive=positive))
    return replace(carried, decision=structs.replace(decision, time=tree.decision.time))


def _for_classes(settings: TreeSettings, before: Schema, after: Schema) -> TreeSettings:
    """Weights and costs follow their classes. A new class gets 1."""
    if before.classes == after.classes:
        return settings
    positions = np.array(class_positions(before, after))
    old, count = np.flatnonzero(positions >= 0), len(after.classes)
    new = positions[old]
    if settings.class_weights:
        weights = np.ones(count)
        weights[new] = np.array(settings.class_weights)[old]
        settings = structs.replace(settings, class_weights=tuple(weights.tolist()))
    if settings.costs:
        costs = 1 - np.eye(count)
        costs[np.ix_(new, new)] = np.array(settings.costs)[np.ix_(old, old)]
        settings = structs.replace(settings, costs=tuple(map(tuple, costs.tolist())))
    return settings
