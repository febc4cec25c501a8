"""The whole procedure that makes a tree: growing, then pruning. `rows` are the training rows."""

from dataclasses import replace

import numpy as np

from engine.arrays import Ints
from engine.data.partition import fold_numbers
from engine.data.problem import Problem
from engine.errors import UserError
from engine.progress import Progress
from engine.trees.candidates import hand_lesson
from engine.trees.lessons import Stock, grow_by, grow_on, is_smoothed
from engine.trees.losses import Loss, node_losses
from engine.trees.pruning import Path, pessimistically_pruned
from engine.trees.routing import leaves_reached
from engine.trees.settings import Prune, TreeSettings, conflict
from engine.trees.sizing import path_of, validate
from engine.trees.stocks import may_grow, stock_of
from engine.trees.structure import Mark
from engine.trees.tally import tally_nodes
from engine.trees.tree import Tree
from engine.trees.weighting import fitting_weights


def fit_tree(settings: TreeSettings, problem: Problem, rows: Ints, progress: Progress) -> Tree:
    return _fit_on(Stock.bare(), settings, problem, rows, progress)


def refit_tree(tree: Tree, problem: Problem, rows: Ints, progress: Progress) -> Tree:
    """On other rows or columns, with the same settings and hand work."""
    stock = stock_of(tree, problem, keep_ungrown=True)
    settings = tree.recipe
    if problem.classes != tree.schema.classes:
        settings = settings.without_class_values()
    return inheriting(_fit_on(stock, settings.suited_to(problem), problem, rows, progress), tree)


def regrow_tree(
    tree: Tree, settings: TreeSettings, problem: Problem, rows: Ints, progress: Progress
) -> Tree:
    """With other settings, keeping the hand work and growing below it."""
    stock = stock_of(tree, problem, keep_ungrown=False)
    return inheriting(_fit_on(stock, settings, problem, rows, progress), tree)


def grow_below(
    tree: Tree,
    problem: Problem,
    rows: Ints,
    node: int,
    progress: Progress,
    levels: int | None = None,
) -> Tree:
    """Add `levels` to the leaves under `node`, or else regrow and prune its automatic parts."""
    structure = tree.structure
    if levels is None:
        below = np.arange(node, structure.end[node])
        structure = structure.snipped(below[~structure.pinned[below]])
    if structure.is_leaf[node]:
        marks = int(structure.nodes["marks"][node]) & ~int(Mark.HAND)
        structure = structure.with_field("marks", node, marks).with_field("fixed_class", node, -1)
    index = np.arange(len(structure))
    stock = Stock(structure, may_grow(structure) & (index >= node) & (index < structure.end[node]))
    if levels is None:
        grown = _fit_on(stock, tree.recipe.without_chosen_size(), problem, rows, progress)
    else:
        lesson = hand_lesson(tree, problem, rows, node, progress)
        grown = grow_by(stock, lesson, tree.recipe, rows, np.full(len(structure), levels), progress)
    return replace(tree, structure=grown.structure, tally=grown.tally)


def inheriting(tree: Tree, earlier: Tree) -> Tree:
    """With the earlier tree's names, notes and cut-off."""
    if tree.schema.classes != earlier.schema.classes:
        return tree
    noted = set(tree.structure.ids[tree.structure.marked(Mark.NOTED)].tolist())
    return replace(
        tree,
        annotations={at: each for at, each in earlier.annotations.items() if at in noted},
        decision=earlier.decision.with_costs(tree.recipe.costs),
    )


def numbered_after(stock: Stock, tree: Tree) -> Tree:
    """With consecutive ids for the nodes that are not the stock's."""
    first, structure = stock.structure.next_id, tree.structure
    new = np.flatnonzero(structure.ids >= first)
    structure = structure.with_field("id", new, first + np.arange(len(new)))
    return replace(tree, structure=replace(structure, next_id=first + len(new)))


def _fit_on(
    stock: Stock, settings: TreeSettings, problem: Problem, rows: Ints, progress: Progress
) -> Tree:
    if clash := conflict(settings, bool(problem.classes)):
        raise UserError(clash.reason)
    return numbered_after(stock, _grown_and_pruned(stock, settings, problem, rows, progress))


def _grown_and_pruned(
    stock: Stock, settings: TreeSettings, problem: Problem, rows: Ints, progress: Progress
) -> Tree:
    task = (stock, settings, problem, rows, progress)
    if is_smoothed(settings, rows):
        validation = validate(*task)
        if settings.chosen_leaves is None:
            return validation.by_smoothed_fit()
        return validation.smoothed(validation.path.place_within(settings.chosen_leaves))
    if settings.chosen_leaves is not None:
        path = path_of(grow_on(*task), stock)
        return path.at(path.prices()[path.place_within(settings.chosen_leaves)])
    if settings.prune is Prune.COST_COMPLEXITY and len(rows) > 1:
        return validate(*task).by_cost_complexity()
    if settings.prune is Prune.REDUCED_ERROR and len(rows) > 2:
        return _by_reduced_error(*task)
    tree = grow_on(*task)
    if settings.prune is Prune.PESSIMISTIC:
        fixed = stock.fixed_in(tree.structure)
        pruned = pessimistically_pruned(tree, fixed, problem, rows, progress)
        return tree.recounted(pruned, problem, rows)
    return tree


def _by_reduced_error(
    stock: Stock, settings: TreeSettings, problem: Problem, rows: Ints, progress: Progress
) -> Tree:
    """Grow on two thirds of the rows, and keep the splits that help on the rest."""
    aside = fold_numbers(problem, rows, 3, settings.seed) == 2
    tree = grow_on(stock, settings, problem, rows[~aside], progress)
    structure, weights = tree.structure, fitting_weights(settings, problem, rows)
    reached = leaves_reached(structure, problem.table, rows[aside])
    held_out = tally_nodes(structure, reached, problem.target, rows[aside], weights)
    losses = node_losses(tree.node_scores, held_out, Loss.ERROR, settings.costs)
    pruned = Path.of(tree, stock.fixed_in(structure), losses).at(0.0)
    return tree.recounted(pruned.structure, problem, rows)
