"""Finding nodes by what their cards and branches say."""

from contextlib import suppress

import numpy as np

from engine.arrays import Ints, Mask
from engine.trees.core.tree import Tree
from engine.trees.kernels.nodes import CUTS, LEVELS, OBLIQUE, ORDER


def find_nodes(tree: Tree, query: str) -> Ints:
    """The nodes, in preorder, whose card or branch holds the query in any case.

    The column, a level or the cut of the branch into them; their name, note or id; a leaf's class
    or action.
    """
    query = query.strip().casefold()
    structure, schema = tree.structure, tree.schema
    found = np.zeros(len(structure), bool)
    if not query:
        return np.flatnonzero(found)

    def holding(texts: tuple[str, ...]) -> list[int]:
        return [at for at, text in enumerate(texts) if query in text.casefold()]

    nodes, keys = structure.nodes, structure.keys
    first_child, children = structure.links
    owner = np.repeat(np.arange(len(nodes)), nodes["stop"] - nodes["start"])
    kind, column = nodes["kind"][owner], nodes["column"][owner]
    named = holding(tuple(spec.name for spec in schema.specs))
    splits: Mask = np.isin(nodes["column"], named)
    splits[owner[(kind == OBLIQUE) & np.isin(keys, named)]] = True
    with suppress(ValueError):
        splits[owner[(kind == CUTS) & (structure.numbers == float(query))]] = True
    found[1:] = splits[structure.parent[1:]]
    for used in structure.used_columns():
        if levels := holding(schema.specs[used].levels):
            grouped = (kind == LEVELS) & (column == used) & np.isin(keys, levels)
            branches = structure.numbers[grouped].astype(np.int64)
            found[children[first_child[owner[grouped]] + branches]] = True
            cuts = (kind == ORDER) & (column == used)
            for level in levels if cuts.any() else ():
                below = np.bincount(owner[cuts], structure.numbers[cuts] < level).astype(np.int64)
                found[children[first_child[owner[cuts]] + below[owner[cuts]]]] = True
    found |= structure.is_leaf & np.isin(tree.node_predictions, holding(schema.classes))
    found |= structure.is_leaf & np.isin(tree.node_actions, holding(tree.actions.names))
    ids = [at for at, each in tree.annotations.items() if holding((each.name, each.note))]
    number = query.removeprefix("#").removeprefix("node ")
    if number.isdecimal() and len(number) < 10:
        ids.append(int(number))
    return np.flatnonzero(found | np.isin(structure.ids, ids))
