"""The whole cost-complexity sequence of a tree, in one pass."""

from engine.arrays import Floats, Ints
from engine.trees.kernels.compiler import inner, kernel


@inner
def _merge(alpha: Floats, links: Ints, first: int, second: int) -> int:
    """Of two skew heaps with the highest alpha on top. Row n of `links` is node n's children."""
    if first < 0 or (second >= 0 and alpha[second] > alpha[first]):
        first, second = second, first
    top = first
    while second >= 0:
        below = links[first, 1]
        links[first, 1] = links[first, 0]
        if below < 0 or alpha[second] > alpha[below]:
            below, second = second, below
        links[first, 0] = below
        first = below
    return top


@kernel
def find_worth(parent: Ints, gain: Floats, added: Floats, alpha: Floats, links: Ints) -> None:
    """Set `alpha` to the ccp_alpha at which each node's split is pruned.

    A split gains `gain` for `added` more leaves; both are overwritten. Bottom up, a split takes
    in the splits below it that have a higher alpha, since they stand or fall with it.
    `links` starts at -1, and its third column holds the heap of splits waiting below a node.
    """
    for node in range(len(parent) - 1, -1, -1):
        alpha[node] = -1e308
        if added[node] == 0:
            continue
        waiting = links[node, 2]
        alpha[node] = gain[node] / added[node]
        while waiting >= 0 and alpha[waiting] > alpha[node]:
            gain[node] += gain[waiting]
            added[node] += added[waiting]
            alpha[node] = gain[node] / added[node]
            waiting = _merge(alpha, links, links[waiting, 0], links[waiting, 1])
        if node:
            links[node, 0] = waiting
            links[parent[node], 2] = _merge(alpha, links, links[parent[node], 2], node)
    for node in range(1, len(parent)):
        alpha[node] = min(alpha[node], alpha[parent[node]])
