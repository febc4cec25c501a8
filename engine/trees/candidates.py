"""What the analyst may choose from at a node. `rows` are the training rows."""

from dataclasses import replace

import msgspec

from engine.arrays import Ints
from engine.data.problem import Problem
from engine.progress import Progress
from engine.trees.column_tests import Candidate, column_candidates
from engine.trees.lessons import lesson_for
from engine.trees.routing import rows_at
from engine.trees.tree import Tree
from engine.trees.workspace import Lesson


def hand_lesson(tree: Tree, problem: Problem, rows: Ints, node: int, progress: Progress) -> Lesson:
    """The tree's settings, less the rules that would stop a split that the analyst asks for."""
    lesson = lesson_for(tree.recipe, problem, rows, progress)
    least = lesson.settings.min_leaf or 1
    if tree.tally.counts[node].sum() < 2 * least:
        least = 1
    settings = msgspec.structs.replace(lesson.settings, min_leaf=least, min_split=2, min_gain=0.0)
    return replace(lesson, settings=settings, chance_charge=0.0)


def candidates(
    tree: Tree, problem: Problem, rows: Ints, node: int, progress: Progress
) -> list[Candidate]:
    """Best first, one for each column that can split the node."""
    lesson = hand_lesson(tree, problem, rows, node, progress)
    return column_candidates(lesson, rows_at(tree.structure, node, problem.table, rows), progress)
