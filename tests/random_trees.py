"""Trees of every kind of test, drawn at random."""

import numpy as np

from engine.data.core.table import Kind
from engine.trees.core.settings import TreeSettings
from engine.trees.core.splits import Cuts, Levels, Oblique
from engine.trees.core.structure import Structure
from engine.trees.core.tree import Tree
from tests.tables import all_rows


def random_test(problem, random):
    """Any kind of test that a hand can make, with cuts that fall exactly on values."""
    columns = problem.table.columns
    position = int(random.choice(problem.inputs))
    column = columns[position]
    if column.kind is Kind.NOMINAL:
        count = int(random.integers(2, 5))
        # Levels dealt to the group past the last are left in none.
        dealt = random.integers(0, count + 1, len(column.levels))
        dealt[random.integers(len(dealt))] = 0
        groups = tuple(tuple(np.flatnonzero(dealt == at).tolist()) for at in range(count))
        return Levels(position, groups, int(random.integers(count)))
    numeric = [at for at in problem.inputs if columns[at].kind is Kind.CONTINUOUS]
    if column.kind is Kind.CONTINUOUS and len(numeric) > 1 and random.random() < 0.4:
        terms = random.choice(numeric, min(len(numeric), 3), replace=False).tolist()
        weights = np.round(random.normal(size=len(terms)), 2).tolist()
        sums = sum(by * columns[at].values for by, at in zip(weights, terms, strict=True))
        cut = round(float(random.choice(sums[~np.isnan(sums)])), 4)
        return Oblique(tuple(terms), tuple(weights), cut, int(random.integers(2)))
    values = random.choice(column.values[~column.missing()], random.integers(0, 4))
    cuts = np.unique(values).astype(float).tolist()
    if not cuts or random.random() < 0.15:
        return Cuts(position, (*cuts, np.inf), len(cuts) + int(random.random() < 0.8))
    return Cuts(position, tuple(cuts), int(random.integers(len(cuts) + 1)))


def random_tree(problem, random, splits=40):
    structure, rows = Structure.lone_root(), all_rows(problem)
    settings = TreeSettings().suited_to(problem)
    for _ in range(splits):
        counts = Tree.counted(structure, settings, problem, rows).tally.rows
        odds = structure.is_leaf * (counts + 1.0)
        leaf = int(random.choice(len(structure), p=odds / odds.sum()))
        structure = structure.with_split(leaf, random_test(problem, random), problem.table.specs)
    return Tree.counted(structure, settings, problem, rows)
