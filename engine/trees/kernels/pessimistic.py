"""C4.5's error-based pruning, with subtree raising."""

import math

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels.compiler import inner, kernel
from engine.trees.kernels.memory import float64s, int32s, int64s
from engine.trees.kernels.nodes import LEAF
from engine.trees.kernels.records import CLASS_MASK, RANK_SHIFT
from engine.trees.kernels.routing import SPARE_WORDS, descend, group_by_branch, mark_branches

# A node's range of the rows, whether its children are done, whether it must keep its split, and
# the errors expected of it as a leaf and as it stands.
VISIT = [
    *((name, "i8") for name in ("start", "stop", "expanded", "pinned")),
    *((name, "f8") for name in ("weight", "as_leaf", "errors")),
]
# A simpler tree wins unless it expects this many more errors.
_ALLOWANCE = 0.1 + 1e-6


@inner
def _expected_errors(counts: Floats, node: int, confidence: float, z: float) -> float:
    """The upper confidence limit of a leaf's errors. Clears the node's counts."""
    size = most = 0.0
    for label in range(counts.shape[1]):
        size += counts[node, label]
        most = max(most, counts[node, label])
        counts[node, label] = 0.0
    if size <= 0:
        return 0.0
    errors = size - most
    rate = (max(errors, 1.0) + 0.5) / size
    limit = size
    if rate < 1:
        half_width = z * math.sqrt(rate * (1 - rate) / size + z * z / (4 * size * size))
        limit = size * (rate + z * z / (2 * size) + half_width) / (1 + z * z / size)
    if errors >= 1:
        return limit
    # The normal approximation fails here: go linearly from the exact limit for no errors.
    exact = size * (1 - math.exp(math.log(confidence) / size))
    return exact + errors * (max(limit, 1.0) - exact)


@kernel
def prune_pessimistically(
    nodes: Array,
    tree: Ints,
    weights: Floats,
    address: int,
    scratch: int,
    reached: int,
    counts: Floats,
    visits: Array,
    stack: Ints,
    height: int,
    confidence: float,
    z: float,
) -> int:
    """Work on the stack for a short while, changing the tree in place. Returns its height.

    The entries at `address` have their rows as ranks. See routing.descend for the other addresses.
    """
    keys, numbers, columns = int32s(tree[0]), float64s(tree[1]), int64s(tree[4])
    first_child, children, entries = int32s(tree[2]), int32s(tree[3]), int64s(address)
    budget = 1_000_000
    while height and budget > 0:
        index = stack[height - 1]
        node, visit, first = nodes[index], visits[index], first_child[index]
        start, stop = visit["start"], visit["stop"]
        budget -= stop - start + 1
        if not visit["expanded"]:
            visit["weight"] = 0.0
            for at in range(start, stop):
                counts[index, entries[at] & CLASS_MASK] += weights[entries[at] >> RANK_SHIFT]
                visit["weight"] += weights[entries[at] >> RANK_SHIFT]
            visit["errors"] = visit["as_leaf"] = _expected_errors(counts, index, confidence, z)
            if node["kind"] == LEAF:
                height -= 1
                continue
            visit["expanded"] = 1
            own, size = int64s(address + 8 * start), stop - start
            rest = scratch + 8 * (size + SPARE_WORDS)
            taken, ends = int32s(rest), int64s(rest + 8 * size)
            mark_branches(node, keys, numbers, columns, own, size, taken, scratch)
            group_by_branch(own, size, taken, node["branches"] + 0, int64s(scratch), ends)
            for branch in range(node["branches"]):
                stack[height] = children[first + branch]
                waiting = visits[stack[height]]
                waiting["start"] = start + (ends[branch - 1] if branch else 0)
                waiting["stop"], waiting["expanded"] = start + ends[branch], 0
                height += 1
            continue
        below, largest = 0.0, children[first]
        for branch in range(node["branches"]):
            child = children[first + branch]
            below += visits[child]["errors"]
            largest = child if visits[child]["weight"] > visits[largest]["weight"] else largest
        raised, leaves = 0.0, int32s(reached)
        descend(nodes, tree, largest + 0, address + 8 * start, stop - start, scratch, leaves)
        for at in range(start, stop):
            row = entries[at] >> RANK_SHIFT
            counts[leaves[row], entries[at] & CLASS_MASK] += weights[row]
        for at in range(start, stop):
            raised += _expected_errors(counts, leaves[entries[at] >> RANK_SHIFT], confidence, z)
        if visit["pinned"]:
            visit["errors"] = below
        elif visit["as_leaf"] <= min(below, raised) + _ALLOWANCE:
            node["kind"], node["branches"] = LEAF, 0
        elif raised <= below + _ALLOWANCE:
            # The largest branch takes this node's place, and is pruned again with all its rows.
            lifted = nodes[largest]
            node["kind"], node["column"] = lifted["kind"], lifted["column"]
            node["start"], node["stop"] = lifted["start"], lifted["stop"]
            node["missing"], node["branches"] = lifted["missing"], lifted["branches"]
            first_child[index], visit["expanded"] = first_child[largest], 0
            continue
        else:
            visit["errors"] = below
        height -= 1
    return height
