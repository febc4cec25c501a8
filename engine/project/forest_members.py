"""A forest's members as ordinary trees."""

from dataclasses import replace

import numpy as np

from engine.arrays import Ints
from engine.data.core.formatting import counted
from engine.data.core.naming import quoted
from engine.data.core.problem import Problem
from engine.errors import UserError
from engine.models.forests.fitting import bootstrap, member_settings
from engine.models.forests.forest import Forest
from engine.project.models import LONGEST_NAME
from engine.project.project import Project
from engine.trees.core.tree import Tree
from engine.trees.core.wording import describe_split


def member_tree(forest: Forest, index: int, problem: Problem, rows: Ints) -> Tree:
    """A forest's member as a tree, counted on its bootstrap sample of the training `rows`."""
    draws = bootstrap(forest.recipe.seed, index, rows, problem)
    if problem.counts is not None:
        return _counted(forest, index, problem.with_counts(draws), rows[draws[rows] > 0])
    return _counted(forest, index, problem, np.repeat(rows, draws[rows]))


def member_text(forest: Forest, index: int) -> str:
    structure = forest.members[index].structure
    size = f"{counted(structure.leaf_count, 'leaf', 'leaves')}, depth {structure.depth.max()}"
    split = structure.split(0)
    return (
        size if split is None else f"{size}. First test: {describe_split(split, forest.schema, 2)}"
    )


def with_member_copy(project: Project, name: str, index: int) -> Project:
    """Add a member's tests as the active tree, counted on all the training rows."""
    forest = project.models.get(name)
    if not isinstance(forest, Forest) or index >= len(forest.members):
        raise UserError(f"The project has no forest {quoted(name)} with a tree {index + 1}.")
    tree = _counted(forest, index, project.problem, project.partition.training)
    stem = f"Tree {index + 1} of {name}"[: LONGEST_NAME - 5].strip()
    return project.with_model(replace(tree, edited=True), project.free_name(stem))


def _counted(forest: Forest, index: int, problem: Problem, rows: Ints) -> Tree:
    settings = member_settings(forest.recipe, problem, problem.cases(rows))
    return Tree.counted(forest.members[index].structure, settings, problem, rows)
