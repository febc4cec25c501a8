"""The whole procedure that makes a tree: growing, then pruning."""

from engine.arrays import Ints
from engine.data.problem import Problem
from engine.progress import Progress
from engine.trees.settings import TreeSettings
from engine.trees.structure import Structure
from engine.trees.tree import Tree


def fit_tree(settings: TreeSettings, problem: Problem, rows: Ints, progress: Progress) -> Tree:
    return Tree.counted(Structure.lone_root(), settings, problem, rows)


def refit_tree(tree: Tree, problem: Problem, rows: Ints, progress: Progress) -> Tree:
    return tree.recounted(tree.structure, problem, rows)
