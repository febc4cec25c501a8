"""Which columns a forest uses beneath which, and how far their effects depend on each other.

Any two useful columns are often tested on one path, whether they interact or not. So a pair is
weighed by Liu and Owen's superset importance, which is 0 where two effects merely add up.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.core.naming import XML_FORBIDDEN
from engine.data.core.partition import Partition
from engine.data.core.problem import Problem
from engine.files import replacing
from engine.models.forests.forest import Forest, Member
from engine.models.forests.permutation_scorer import PermutationScorer
from engine.progress import Progress
from engine.threads import parallel_map

MOST_COLUMNS = 10
_ENTRIES, _MEMBERS_READ = 1_000, 100
_MOST_LINKS = 12
# Chance alone gives a little strength, so a clear link has this much, and this share of the most.
_CLEAR, _CLEAR_SHARE = 0.01, 0.1


class Link(NamedTuple):
    """An edge between two columns. `lower` is the one more often tested below the other."""

    upper: int
    lower: int
    strength: float
    clear: bool


@dataclass(frozen=True, eq=False)
class ColumnGraph:
    """Which columns a forest tests below which, indexed by their places in `names`."""

    names: list[str]
    importance: list[float]
    # [a, b]: the share of rows, in the mean tree, that meet their first test on b beneath one on a.
    beneath: Floats
    # [a, b]: the share of the variance of the predictions that needs both a and b.
    strength: Floats
    # The links worth drawing, strongest first, and each column's place on the unit circle.
    links: list[Link]
    places: list[tuple[float, float]]


def used_beneath(member: Member, columns: Sequence[int]) -> Floats:
    structure = member.structure
    tested = structure.nodes["column"][:, None] == np.array(columns)
    met = structure.path_sums(tested)
    firsts = np.flatnonzero((tested & (met == 1)).any(axis=1))
    above = (met[firsts] > 0) & ~tested[firsts]
    shares = member.weights[firsts].astype(np.float64) / member.weights[0]
    return np.asarray(above.T @ (tested[firsts] * shares[:, None]))


def _on_one_path(beneath: Floats) -> list[tuple[int, int]]:
    return [
        (a, b) for a, b in combinations(range(len(beneath)), 2) if beneath[a, b] + beneath[b, a]
    ]


def _strengths(
    scorer: PermutationScorer, columns: Sequence[int], beneath: Floats, progress: Progress
) -> Floats:
    """Interaction strengths, as far as two halves of the forest agree on them."""
    halves = (slice(0, None, 2), slice(1 % len(scorer.forest.members), None, 2))

    def scores(*shuffled: int) -> Floats:
        return np.array([scorer.scores(shuffled, progress, half) for half in halves])

    whole, plain, alone = scorer.scores((), progress), scores(), parallel_map(scores, columns)
    centred = whole - np.average(whole, axis=0, weights=scorer.weights)
    variance = scorer.mean((centred**2).sum(axis=1))
    strength, pairs = np.zeros_like(beneath), _on_one_path(beneath)

    def measure(at: int) -> None:
        progress.report(at / len(pairs))
        a, b = pairs[at]
        first, second = scores(columns[a], columns[b]) - alone[a] - alone[b] + plain
        share = scorer.mean((first * second).sum(axis=1)) / (4 * variance)
        strength[a, b] = strength[b, a] = np.clip(share, 0, 1)

    if np.ptp(whole, axis=0).any():
        parallel_map(measure, range(len(pairs)))
    return strength


def _links(beneath: Floats, strength: Floats) -> list[Link]:
    bar = max(_CLEAR, _CLEAR_SHARE * float(strength.max(initial=0)))
    pairs = [(a, b) if beneath[a, b] >= beneath[b, a] else (b, a) for a, b in _on_one_path(beneath)]
    links = [Link(*pair, float(strength[pair]), bool(strength[pair] >= bar)) for pair in pairs]
    return sorted(links, key=lambda link: -link.strength)[:_MOST_LINKS]


def _places(count: int, links: list[Link]) -> list[tuple[float, float]]:
    """A ring, where no name hides another, with linked columns near each other."""
    import networkx

    graph = networkx.empty_graph(count)
    graph.add_weighted_edges_from(link[:3] for link in links)
    backbone = networkx.maximum_spanning_tree(graph)
    ring = networkx.circular_layout(list(networkx.dfs_preorder_nodes(backbone)))
    return [(float(ring[at][0]), float(ring[at][1])) for at in range(count)]


def column_graph(
    forest: Forest,
    problem: Problem,
    partition: Partition,
    ranked: Sequence[int],
    progress: Progress,
) -> ColumnGraph:
    """The graph of the highest `ranked` columns that the forest uses."""
    shares = forest.importance()
    columns = [at for at in ranked if at in shares][:MOST_COLUMNS]

    def read(member: Member) -> Floats:
        progress.check()
        return used_beneath(member, columns)

    beneath = np.mean(parallel_map(read, forest.members[:_MEMBERS_READ]), axis=0)
    scorer = PermutationScorer(forest, problem, partition, _ENTRIES, progress)
    strength = _strengths(scorer, columns, beneath, progress)
    links = _links(beneath, strength)
    return ColumnGraph(
        [forest.schema.specs[at].name for at in columns],
        [shares[at] for at in columns],
        beneath,
        strength,
        links,
        _places(len(columns), links),
    )


def write_graphml(graph: ColumnGraph, path: Path) -> None:
    """With an edge from a to b wherever b is used beneath a, drawn or not."""
    import networkx

    made = networkx.DiGraph()
    for at, (name, (x, y)) in enumerate(zip(graph.names, graph.places, strict=True)):
        label = XML_FORBIDDEN.sub("\ufffd", name)
        made.add_node(at, label=label, importance=graph.importance[at], x=x, y=y)
    for a, b in permutations(range(len(graph.names)), 2):
        if share := float(graph.beneath[a, b]):
            made.add_edge(a, b, beneath=share, weight=float(graph.strength[a, b]))
    with replacing(path) as draft:
        networkx.write_graphml_xml(made, draft)
