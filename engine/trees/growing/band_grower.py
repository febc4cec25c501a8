"""Growing a CHAID or a monotone tree, a node at a time, so that each sees the splits before it."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.progress import Progress
from engine.trees.core.constraints import constrained_rates
from engine.trees.core.regions import Regions
from engine.trees.core.routing import leaves_reached
from engine.trees.core.splits import Cuts, Levels
from engine.trees.core.structure import Structure, new_leaves, store_split
from engine.trees.core.tally import Tally
from engine.trees.core.tree import Tree
from engine.trees.growing.band_search import BandSearch, Found
from engine.trees.growing.best_splits import Candidate, as_candidates, with_figures
from engine.trees.growing.workspace import GrowthInputs
from engine.trees.kernels.records import COUNT
from engine.trees.kernels.significance import RATE_AMOUNT, RATE_WEIGHT

# The default tree keeps only leaves that earn nearly twice this share of what the whole tree gains.
# So it is no use splitting a node that has less than this left to gain.
_LEAST_SHARE_LEFT = 0.002


class _Limits:
    """The rates that a monotone tree leaves open to the branches of a node.

    A branch must be in order with the grown inner nodes beside it as well as with the leaves,
    so that the tree is monotone however it is pruned.
    """

    def __init__(self, search: BandSearch, base: Tree) -> None:
        self._search = search
        self.regions = Regions(base.structure, base.schema, base.recipe.directions(base.schema))
        rates = constrained_rates(base, 0.0) - search.centre
        self._rates: list[float] = np.where(base.structure.is_leaf, rates, np.nan).tolist()
        # By node, a bit for each band that its region touches.
        self._bands = {0: (1 << search.size) - 1}

    def add(self, children: Floats) -> None:
        """The count table of the nodes that `regions` was last given."""
        self._rates += (children[:, RATE_AMOUNT] / children[:, RATE_WEIGHT]).tolist()

    def at(self, node: int) -> Floats:
        """The lowest and the highest rate, by band."""
        size, spans, own = self._search.size, self._search.spans, self._bands_of(node)
        limits, unset = np.tile([-np.inf, np.inf], (size, 1)), {-1: own, 1: own}
        beside = [
            (side * self._rates[other], side, column, other)
            for other, column, side in self.regions.neighbours(node)
            if not math.isnan(self._rates[other])
        ]
        for rate, side, column, other in sorted(beside):
            touched = self._bands_of(other)
            if span := spans.get(column):
                # They are in order with every value of the monotone column, but not with none.
                touched = (touched | _bits(span)) & ~(1 << span.stop - 1)
            if touched := touched & unset[side]:
                unset[side] ^= touched
                packed = np.frombuffer(touched.to_bytes(size // 8 + 1, "little"), np.uint8)
                where = np.unpackbits(packed, count=size, bitorder="little").view(np.bool_)
                np.copyto(limits[:, int(side > 0)], side * rate, where=where)
        return limits

    def _bands_of(self, node: int) -> int:
        path, regions = [node], self.regions
        while path[-1] not in self._bands:
            path.append(regions.parent[path[-1]])
        for child in reversed(path[:-1]):
            parent = regions.parent[child]
            bands, split = self._bands[parent], regions.splits[parent]
            if isinstance(split, Cuts | Levels) and (span := self._search.spans.get(split.column)):
                within = self._search.bands_within(regions.conditions[child][split.column])
                kept = int.from_bytes(np.packbits(within, bitorder="little").tobytes(), "little")
                bands &= ~_bits(span) | kept << span.start
            self._bands[child] = bands
        return self._bands[node]


def _bits(span: slice) -> int:
    return int((1 << span.stop) - (1 << span.start))


def _limits_for(search: BandSearch, base: Structure, rows: Ints) -> _Limits | None:
    settings, problem = search.growth.settings, search.growth.problem
    if not settings.directions(problem.schema):
        return None
    return _Limits(search, Tree.counted(base, settings, problem, rows))


def candidates_at(
    growth: GrowthInputs,
    structure: Structure,
    node: int,
    rows: Ints,
    here: Ints,
    progress: Progress,
) -> list[Candidate]:
    """Each column's split at a node, best first, in order with the leaves that are not below it.

    `here` are those of the training `rows` that reach it.
    """
    weighed = _with_weight(growth, here)
    if not len(weighed) or not growth.inputs:
        return []
    search = BandSearch(growth, weighed)
    limits = _limits_for(search, structure.snipped([node]), rows)
    found = list(search.splits(weighed, limits.at(node) if limits else None))
    if growth.weights is None:
        made = with_figures(growth, [(each.split, search.tally(each)) for each in found])
    else:
        made = as_candidates(growth, here, [each.split for each in found], progress)
    pairs = zip(made, found, strict=True)
    return [replace(each, significance=tested.significance) for each, tested in pairs]


def _losses(branches: Tally) -> tuple[float, list[float]]:
    """The entropy or the squared error of all the rows of a node, and of each of its branches."""
    losses = []
    # Plain numbers are quicker than numpy's on so few.
    for totals in [branches.totals.sum(axis=0).tolist(), *branches.totals.tolist()]:
        if branches.centre is None:
            weight = sum(totals)
            losses.append(sum(each * math.log(weight / each) for each in totals if each > 0))
        else:
            weight, amount, squares = totals
            losses.append(squares - amount * amount / weight if weight else 0.0)
    return losses[0], losses[1:]


def _with_weight(growth: GrowthInputs, rows: Ints) -> Ints:
    """A row that a bootstrap did not draw still counts in the rates."""
    weights = growth.problem.weights
    return rows if weights is None else rows[weights[rows] > 0]


def _is_mixed(values: Array) -> bool:
    return bool(len(values) and values.min() < values.max())


def grow_from_bands(
    growth: GrowthInputs,
    base: Structure,
    leaves: Ints,
    rows: Ints,
    depths: Ints,
    progress: Progress,
) -> Structure:
    """Grow each of `leaves` by at most its number in `depths`, which is by node."""
    problem, settings = growth.problem, growth.settings
    search = BandSearch(growth, rows)
    limits = _limits_for(search, base, rows)
    rows, fewest = _with_weight(growth, rows), max(settings.min_split, 2 * (settings.min_leaf or 1))
    by_leaf = [rows]
    if len(base) > 1:
        reached = leaves_reached(base, problem.table, rows)
        ends = np.cumsum(np.bincount(reached, minlength=len(base)))
        by_leaf = np.split(rows[np.argsort(reached, kind="stable")], ends[:-1])
    waiting = deque((leaf, by_leaf[leaf], int(depths[leaf]), math.inf) for leaf in leaves.tolist())
    grown: list[tuple[int, Found]] = []
    count, done, gained = len(base), 0, 0.0
    is_default = growth.chance_charge > 0 and not settings.is_chaid
    while waiting:
        node, here, depth, loss = waiting.popleft()
        done += len(here)
        progress.report(done / (done + 3 * len(rows) + 1))
        if loss < _LEAST_SHARE_LEFT * gained or depth < 1:
            continue
        if problem.cases(here) < fewest or not _is_mixed(problem.target.values[here]):
            continue
        options = search.splits(here, limits.at(node) if limits else None)
        best = next((each for each in options if each.gain >= settings.min_gain * (1 - 1e-9)), None)
        if best is None or (best.significance and best.significance.log_p > growth.log_alpha):
            continue
        grown.append((node, best))
        if limits:
            limits.regions.divide(node, best.split)
            limits.add(best.children)
        if depth > 1:
            parts = search.divided(here, best)
            losses = [0.0] * len(parts)
            if is_default:
                before, losses = _losses(search.tally(best))
                gained += before - sum(losses)
            # The larger child gets the first claim on the room between limits.
            for at in np.argsort(-best.children[:, COUNT], kind="stable").tolist():
                waiting.append((count + at, parts[at], depth - 1, losses[at]))
        count += best.split.branches
    nodes = np.concatenate([base.nodes, new_leaves(count - len(base))])
    keys, numbers, first, stored = [base.keys], [base.numbers], len(base), len(base.keys)
    for node, (split, *_) in grown:
        own_keys, own_numbers = store_split(nodes[node], split, problem.table.specs, stored)
        keys.append(own_keys)
        numbers.append(own_numbers)
        children = nodes[first : first + split.branches]
        children["parent"], children["branch"] = node, np.arange(split.branches)
        first, stored = first + split.branches, stored + len(own_keys)
    return Structure.assemble(nodes, np.concatenate(keys), np.concatenate(numbers), base.next_id)[0]
