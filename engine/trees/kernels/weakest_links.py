"""The whole cost-complexity sequence of a tree, in one pass."""

from engine.arrays import Floats, Ints
from engine.trees.kernels.compiler import inner, kernel


@inner
def _merge(worth: Floats, links: Ints, first: int, second: int) -> int:
    """Of two skew heaps with the highest worth on top. Row n of `links` is node n's children."""
    if first < 0 or (second >= 0 and worth[second] > worth[first]):
        first, second = second, first
    top = first
    while second >= 0:
        below = links[first, 1]
        links[first, 1] = links[first, 0]
        if below < 0 or worth[second] > worth[below]:
            below, second = second, below
        links[first, 0] = below
        first = below
    return top


@kernel
def find_worth(parent: Ints, gain: Floats, added: Floats, worth: Floats, links: Ints) -> None:
    """Set `worth` to the price per leaf at which each node's split is pruned.

    A split gains `gain` for `added` more leaves; both are overwritten. Bottom up, a split takes
    in the splits below it that are worth more than itself, since they stand or fall with it.
    `links` starts at -1, and its third column holds the heap of splits waiting below a node.
    """
    for node in range(len(parent) - 1, -1, -1):
        worth[node] = -1e308
        if added[node] == 0:
            continue
        waiting = links[node, 2]
        worth[node] = gain[node] / added[node]
        while waiting >= 0 and worth[waiting] > worth[node]:
            gain[node] += gain[waiting]
            added[node] += added[waiting]
            worth[node] = gain[node] / added[node]
            waiting = _merge(worth, links, links[waiting, 0], links[waiting, 1])
        if node:
            links[node, 0] = waiting
            links[parent[node], 2] = _merge(worth, links, links[parent[node], 2], node)
    for node in range(1, len(parent)):
        worth[node] = min(worth[node], worth[parent[node]])
