"""The whole procedure that makes a tree: growing, then pruning. `rows` are the training rows."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from engine.arrays import Ints
from engine.data.core.folding import deal
from engine.data.core.naming import quoted
from engine.data.core.problem import Problem, TargetKind
from engine.errors import UserError
from engine.progress import Progress
from engine.trees.core.actions import Actions
from engine.trees.core.carrying import same_target
from engine.trees.core.losses import Loss, node_losses
from engine.trees.core.routing import leaves_reached
from engine.trees.core.settings import Prune, TreeSettings
from engine.trees.core.structure import Mark
from engine.trees.core.tally import Tally, tally_nodes
from engine.trees.core.tree import Tree
from engine.trees.fitting.monotone import keeps_order, without_reversals
from engine.trees.fitting.pruning import PruningPath, pessimistically_pruned
from engine.trees.fitting.sizing import path_of, validate
from engine.trees.growing.builder import FixedSubtree, grow_on
from engine.trees.growing.fixed_subtree import fixed_subtree_of, may_grow
from engine.trees.growing.one_level import grow_one_level


def fit_tree(settings: TreeSettings, problem: Problem, rows: Ints, progress: Progress) -> Tree:
    return _fit_on(FixedSubtree.bare(), settings, problem, rows, progress)


def refit_tree(tree: Tree, problem: Problem, rows: Ints, progress: Progress) -> Tree:
    """On other rows or columns, with the same settings and hand work.

    A tree that the analyst shaped gets no more leaves than it has now.
    """
    fixed_subtree = fixed_subtree_of(tree, problem, keep_ungrown=True)
    settings = tree.recipe
    if not same_target(tree.schema, problem.schema):
        settings = settings.without_chosen_size().without_monotone()
    elif tree.edited or tree.structure.pinned.any():
        settings = structs.replace(settings, chosen_leaves=tree.structure.leaf_count)
    if problem.classes != tree.schema.classes:
        settings = settings.without_class_values()
    return inheriting(
        _fit_on(fixed_subtree, settings.suited_to(problem), problem, rows, progress), tree
    )


def regrow_tree(
    tree: Tree, settings: TreeSettings, problem: Problem, rows: Ints, progress: Progress
) -> Tree:
    """With other settings, keeping the hand work and growing below it."""
    fixed_subtree = fixed_subtree_of(tree, problem, keep_ungrown=False)
    return inheriting(_fit_on(fixed_subtree, settings, problem, rows, progress), tree)


def grow_below(
    tree: Tree,
    problem: Problem,
    rows: Ints,
    node: int,
    progress: Progress,
    one_level: bool = False,
) -> Tree:
    """Split the leaves under `node` once, or else regrow and prune its automatic parts."""
    structure = tree.structure
    if not one_level:
        below = np.arange(node, structure.end[node])
        structure = structure.snipped(below[~structure.pinned[below]])
    if structure.is_leaf[node]:
        marks = int(structure.nodes["marks"][node]) & ~int(Mark.HAND)
        structure = structure.with_field("marks", node, marks).with_field("fixed_class", node, -1)
    index = np.arange(len(structure))
    fixed_subtree = FixedSubtree(
        structure, may_grow(structure) & (index >= node) & (index < structure.end[node])
    )
    grow = grow_one_level if one_level else _fit_on
    grown = grow(fixed_subtree, tree.recipe.without_chosen_size(), problem, rows, progress)
    tree = replace(tree, actions=tree.actions.carried(tree.structure, grown.structure))
    if tree.has_rebalanced_tally:
        return tree.recounted(grown.structure, problem, rows)
    tree = replace(tree, structure=grown.structure, tally=grown.tally)
    return tree if keeps_order(tree, tree.shrinkage) else replace(tree, shrinkage=0.0)


def inheriting(tree: Tree, earlier: Tree) -> Tree:
    """With the earlier tree's names, notes, actions and cut-off."""
    if tree.schema.classes != earlier.schema.classes:
        return tree
    # A cut-off on weighted probabilities would mean something else on true ones.
    rescaled = earlier.has_rebalanced_tally
    alike = (tree.schema.specs, tree.schema.target) == (earlier.schema.specs, earlier.schema.target)
    noted = set(tree.structure.ids[tree.structure.marked(Mark.NOTED)].tolist())
    decision = tree.decision if rescaled else tree.decision.with_cutoff_of(earlier.decision)
    if not same_target(earlier.schema, tree.schema):
        decision = structs.replace(decision, time=None)
    return replace(
        tree,
        saw_held_out=earlier.saw_held_out and bool(tree.structure.pinned.any()),
        annotations={at: each for at, each in earlier.annotations.items() if at in noted},
        actions=earlier.actions.carried(earlier.structure, tree.structure) if alike else Actions(),
        decision=decision,
    )


def numbered_after(fixed_subtree: FixedSubtree, tree: Tree) -> Tree:
    """With consecutive ids for the nodes that are not the fixed subtree's."""
    first, structure = fixed_subtree.structure.next_id, tree.structure
    if structure.next_id == len(structure) and (structure.ids == np.arange(len(structure))).all():
        return tree
    new = np.flatnonzero(structure.ids >= first)
    structure = structure.with_field("id", new, first + np.arange(len(new)))
    return replace(tree, structure=replace(structure, next_id=first + len(new)))


def _fit_on(
    fixed_subtree: FixedSubtree,
    settings: TreeSettings,
    problem: Problem,
    rows: Ints,
    progress: Progress,
) -> Tree:
    if clash := settings.conflict(problem):
        raise UserError(clash.reason)
    survival = settings.kind_for(problem.target_kind) is TargetKind.SURVIVAL
    if survival and not problem.events[rows].any():
        value, name = quoted(problem.event[1]), quoted(str(problem.roles.event))
        raise UserError(f"No training row has an event: {value} in {name}.")
    tree = _grown_and_pruned(fixed_subtree, settings, problem, rows, progress)
    return numbered_after(fixed_subtree, without_reversals(tree, fixed_subtree))


def _grown_and_pruned(
    fixed_subtree: FixedSubtree,
    settings: TreeSettings,
    problem: Problem,
    rows: Ints,
    progress: Progress,
) -> Tree:
    task = (fixed_subtree, settings, problem, rows, progress)
    if settings.is_smoothed(problem.cases(rows)):
        validation = validate(*task)
        if settings.chosen_leaves is None:
            return validation.default_tree()
        return validation.smoothed(validation.path.place_within(settings.chosen_leaves))
    if settings.chosen_leaves is not None:
        path = path_of(grow_on(*task), fixed_subtree)
        return path.at(path.ccp_alphas()[path.place_within(settings.chosen_leaves)])
    if settings.prune is Prune.COST_COMPLEXITY and problem.cases(rows) > 1:
        return validate(*task).by_cost_complexity()
    if settings.prune is Prune.REDUCED_ERROR and problem.cases(rows) > 2:
        return _on_two_thirds(*task)
    tree = grow_on(*task)
    if settings.prune is Prune.PESSIMISTIC:
        fixed = fixed_subtree.fixed_in(tree.structure)
        pruned = pessimistically_pruned(tree, fixed, problem, rows, progress)
        why = (
            f"pessimistic pruning: at a confidence of {settings.confidence:g}, no subtree has a"
            " clearly lower upper limit on its errors"
        )
        return _explained(tree.recounted(pruned, problem, rows), tree, why)
    return tree


def _explained(pruned: Tree, grown: Tree, rule: str) -> Tree:
    emptied = len(pruned.structure) == 1 < len(grown.structure)
    return replace(pruned, pruned_by=f"Pruned to one leaf by {rule}.") if emptied else pruned


def _on_two_thirds(
    fixed_subtree: FixedSubtree,
    settings: TreeSettings,
    problem: Problem,
    rows: Ints,
    progress: Progress,
) -> Tree:
    """Grow on two thirds of the rows, and keep the splits that help on the rest."""
    dealt = deal(problem, rows, 3, settings.seed)
    training, (tested, aside) = dealt.split(problem, rows, dealt.count - 1)
    tree = grow_on(fixed_subtree, settings, *training, progress)
    structure = tree.structure
    reached = leaves_reached(structure, problem.table, aside)
    held_out = tally_nodes(
        structure, reached, tree.target_in(problem), aside, tested.weights, cases=tested.counts
    )
    pruned = by_reduced_error(tree, fixed_subtree, held_out)
    return pruned.recounted(pruned.structure, problem, rows)


def by_reduced_error(tree: Tree, fixed_subtree: FixedSubtree, held_out: Tally) -> Tree:
    losses = node_losses(tree.node_scores, held_out, Loss.ERROR, tree.decision)
    pruned = PruningPath.of(tree, fixed_subtree.fixed_in(tree.structure), losses).at(0.0)
    why = "reduced-error pruning: no subtree lowers the error on the third of the rows set aside"
    return _explained(pruned, tree, why)
