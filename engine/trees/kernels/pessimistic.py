"""C4.5's error-based pruning, with subtree raising."""

import math

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels.compiler import inner, kernel
from engine.trees.kernels.nodes import LEAF, branch_of

# A node's range of the rows, whether its children are done, whether it must keep its test, and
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
        spread = z * math.sqrt(rate * (1 - rate) / size + z * z / (4 * size * size))
        limit = size * (rate + z * z / (2 * size) + spread) / (1 + z * z / size)
    if errors >= 1:
        return limit
    # The normal approximation fails here: go linearly from the exact limit for no errors.
    exact = size * (1 - math.exp(math.log(confidence) / size))
    return exact + errors * (max(limit, 1.0) - exact)


@kernel
def prune_pessimistically(
    tree: tuple[Array, Ints, Floats, Ints, Ints],
    addresses: Ints,
    labels: Ints,
    weights: Floats,
    rows: Ints,
    spare: Ints,
    counts: Floats,
    visits: Array,
    stack: Ints,
    height: int,
    confidence: float,
    z: float,
) -> int:
    """Work on the stack for a short while, changing `tree` in place. Returns the stack's height."""
    nodes, keys, numbers, first_child, children = tree
    budget = 1_000_000
    while height and budget > 0:
        index = stack[height - 1]
        node, visit, first = nodes[index], visits[index], first_child[index]
        start, stop = visit["start"], visit["stop"]
        budget -= stop - start + 1
        if not visit["expanded"]:
            visit["weight"] = 0.0
            for at in range(start, stop):
                counts[index, labels[rows[at]]] += weights[rows[at]]
                visit["weight"] += weights[rows[at]]
            visit["errors"] = visit["as_leaf"] = _expected_errors(counts, index, confidence, z)
            if node["kind"] == LEAF:
                height -= 1
                continue
            visit["expanded"] = 1
            for branch in range(node["branches"]):
                visits[children[first + branch]]["stop"] = 0
            for at in range(start, stop):
                child = children[first + branch_of(node, keys, numbers, addresses, rows[at])]
                spare[0, at], spare[1, at] = rows[at], child
                visits[child]["stop"] += 1
            for branch in range(node["branches"]):
                child = stack[height] = children[first + branch]
                height += 1
                size = visits[child]["stop"]
                visits[child]["start"] = visits[child]["stop"] = start
                visits[child]["expanded"] = 0
                start += size
            for at in range(visit["start"], stop):
                rows[visits[spare[1, at]]["stop"]] = spare[0, at]
                visits[spare[1, at]]["stop"] += 1
            continue
        below, largest = 0.0, children[first]
        for branch in range(node["branches"]):
            child = children[first + branch]
            below += visits[child]["errors"]
            largest = child if visits[child]["weight"] > visits[largest]["weight"] else largest
        raised = 0.0
        for at in range(start, stop):
            leaf = largest
            while nodes[leaf]["kind"] != LEAF:
                branch = branch_of(nodes[leaf], keys, numbers, addresses, rows[at])
                leaf = children[first_child[leaf] + branch]
            spare[1, at] = leaf
            counts[leaf, labels[rows[at]]] += weights[rows[at]]
        for at in range(start, stop):
            raised += _expected_errors(counts, spare[1, at], confidence, z)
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
