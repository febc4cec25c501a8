"""Tidy placement of a tree's nodes, in the manner of Reingold and Tilford.

"Across" runs along a level and "along" from the root to the leaves, whichever way the tree is
drawn. Nodes are in preorder, and `parent` holds their parents' positions.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints

SIBLING_GAP = 8.0
COUSIN_GAP = 12.0
_SQUEEZED_GAP = 5.0
# A child whose subtree is this much deeper than its siblings' stands straight below its parent.
# Otherwise a long chain would run diagonally over a vast, empty page.
SPINE_LEVELS = 8

# A side of a subtree: how far each level reaches, deepest first, and a shift to add to them all.
_Contour = tuple[list[float], float]


@dataclass(frozen=True)
class Placement:
    """A level is a band for branches, then one for labels, then one for cards."""

    # The middle of each node.
    across: Floats
    # Per level.
    label_start: Floats
    card_start: Floats
    card_stop: Floats
    breadth: float

    @property
    def length(self) -> float:
        return float(self.card_stop[-1])


def place(
    parent: Ints,
    level: Ints,
    breadth: Floats,
    label_length: Floats,
    card_length: Floats,
    air: float = 0,
    tight: bool = False,
    most_breadth: float = np.inf,
) -> Placement:
    """Where each card and label goes. `air` is added to the length of every branch."""
    across = squeezed(tidy_positions(parent, breadth), parent, level, breadth, most_breadth)
    labels, cards, sweeps = np.zeros((3, int(level.max()) + 1))
    np.maximum.at(labels, level, label_length)
    np.maximum.at(cards, level, card_length)
    np.maximum.at(sweeps, level[1:], np.abs(across[1:] - across[parent[1:]]))
    # A branch that sweeps far needs more room to turn in.
    branches = np.clip(12 + 0.05 * sweeps, 16, 56) * (0.5 if tight else 1) + air
    branches[0] = 0
    stop = np.cumsum(branches + labels + cards)
    extent = float((across + breadth / 2).max())
    return Placement(across, stop - cards - labels, stop - cards, stop, extent)


def tidy_positions(parent: Ints, breadth: Floats) -> Floats:
    """The middles of nodes, with subtrees packed as closely as their outlines allow."""
    parents, halves = parent.tolist(), (breadth / 2).tolist()
    families: dict[int, list[int]] = {}
    for node in range(1, len(parents)):
        families.setdefault(parents[node], []).append(node)
    across = _packed(parents, halves, families)
    if any(len(children) > 2 for children in families.values()):
        # Packing from one side leaves small middle subtrees clinging to it.
        mirrored = {node: children[::-1] for node, children in families.items()}
        across = (across - _packed(parents, halves, mirrored)) / 2
    shifted: Floats = across - (across - breadth / 2).min()
    return shifted


def squeezed(across: Floats, parent: Ints, level: Ints, breadth: Floats, most: float) -> Floats:
    """Positions within `most`, or within the fullest level. Parents may then stand off centre.

    Each level keeps its order, so no branches cross.
    """
    extent = float((across + breadth / 2).max())
    if extent <= most:
        return across
    width = max(most, float(np.bincount(level, breadth + _SQUEEZED_GAP).max()) - _SQUEEZED_GAP)
    placed = across * min(width / extent, 1)
    for at in range(int(level.max()), -1, -1):
        nodes = np.flatnonzero(level == at)
        below = np.flatnonzero(level == at + 1)
        children = np.bincount(parent[below], minlength=len(across))[nodes]
        middles = np.bincount(parent[below], placed[below], len(across))[nodes]
        wanted = np.where(children > 0, middles / np.maximum(children, 1), placed[nodes])
        ends = np.cumsum(breadth[nodes] + _SQUEEZED_GAP) - _SQUEEZED_GAP
        closest = ends - breadth[nodes] / 2
        # The room to the left of a node can only grow along a level.
        slack = wanted - closest
        slack = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
        placed[nodes] = closest + np.clip(slack, 0, width - ends[-1])
    shifted: Floats = placed - (placed - breadth / 2).min()
    return shifted


def _packed(parents: list[int], halves: list[float], families: dict[int, list[int]]) -> Floats:
    offsets = [0.0] * len(parents)
    outlines: dict[int, tuple[_Contour, _Contour]] = {}

    def outline(node: int) -> tuple[_Contour, _Contour]:
        return outlines.pop(node, None) or (([-halves[node]], 0.0), ([halves[node]], 0.0))

    for node in reversed(families):
        children = families[node]
        left, right = outline(children[0])
        shift, heights = 0.0, [(len(left[0]), children[0])]
        for child in children[1:]:
            near, far = outline(child)
            heights.append((len(near[0]), child))
            shift = offsets[child] = _clearance(right, near)
            left = _covering(left, (near[0], near[1] + shift))
            right = _covering((far[0], far[1] + shift), right)
        heights.sort()
        has_spine = len(heights) > 1 and heights[-1][0] - heights[-2][0] >= SPINE_LEVELS
        middle = offsets[heights[-1][1]] if has_spine else shift / 2
        for child in children:
            offsets[child] -= middle
        left[0].append(middle - halves[node] - left[1])
        right[0].append(middle + halves[node] - right[1])
        outlines[node] = (left[0], left[1] - middle), (right[0], right[1] - middle)
    for node in range(1, len(parents)):
        offsets[node] += offsets[parents[node]]
    return np.array(offsets)


def _clearance(right: _Contour, left: _Contour) -> float:
    """How far a subtree with this `left` side must stand from one with this `right` side."""
    ends, starts = right[0], left[0]
    needed = ends[-1] - starts[-1] + SIBLING_GAP
    for level in range(2, min(len(ends), len(starts)) + 1):
        needed = max(needed, ends[-level] - starts[-level] + COUSIN_GAP)
    return needed + right[1] - left[1]


def _covering(front: _Contour, behind: _Contour) -> _Contour:
    """Merge two contours: `front`, then `behind` below its deepest level."""
    if len(front[0]) >= len(behind[0]):
        return front
    change = front[1] - behind[1]
    behind[0][-len(front[0]) :] = [reach + change for reach in front[0]]
    return behind
