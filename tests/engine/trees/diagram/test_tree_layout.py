import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.trees.diagram.card_folds import folds_showing, folds_within, revealing, shown_nodes
from engine.trees.diagram.layout import SIBLING_GAP, SPINE_LEVELS, place, squeezed, tidy_positions
from tests.diagrams import shaped_project

trees = st.builds(
    lambda *shape: shaped_project(*shape).tree,
    st.integers(1, 60),
    st.integers(0, 1000),
    st.sampled_from([2, 3, 12]),
)


def widths(count, seed=0):
    return np.random.default_rng(seed).uniform(10, 150, count)


@settings(max_examples=60)
@given(trees)
def test_levels_keep_their_order_without_overlap_and_parents_are_centred(tree):
    structure, breadth = tree.structure, widths(len(tree.structure))
    across = tidy_positions(structure.parent, breadth)
    assert (across - breadth / 2).min() == pytest.approx(0)
    for depth in np.unique(structure.depth):
        row = np.flatnonzero(structure.depth == depth)
        gaps = (across - breadth / 2)[row[1:]] - (across + breadth / 2)[row[:-1]]
        assert (gaps > SIBLING_GAP - 1e-6).all()
    for node in np.flatnonzero(~structure.is_leaf):
        children = structure.children(node)
        heights = np.array([structure.depth[at : structure.end[at]].max() for at in children])
        spine = np.diff(np.sort(heights))[-1] >= SPINE_LEVELS
        below = children[heights.argmax()] if spine else children[[0, -1]]
        assert across[node] == pytest.approx(across[below].mean())


@settings(max_examples=60)
@given(trees, st.floats(0.3, 1))
def test_a_squeezed_tree_is_no_wider_than_it_must_be_and_nothing_overlaps(tree, share):
    structure, breadth = tree.structure, widths(len(tree.structure))
    tidy = tidy_positions(structure.parent, breadth)
    most = share * (tidy + breadth / 2).max()
    across = squeezed(tidy, structure.parent, structure.depth, breadth, most)
    fullest = np.bincount(structure.depth, breadth + SIBLING_GAP).max()
    assert (across + breadth / 2).max() <= max(most, fullest) + 1e-6
    for depth in np.unique(structure.depth):
        row = np.flatnonzero(structure.depth == depth)
        assert ((across - breadth / 2)[row[1:]] > (across + breadth / 2)[row[:-1]]).all()


def test_a_leaf_tucks_in_above_its_siblings_children():
    across = tidy_positions(np.array([-1, 0, 0, 2, 2]), np.full(5, 92.0))
    assert across.tolist() == [96, 46, 146, 96, 196]


def test_a_small_middle_subtree_stands_in_the_middle():
    parent = np.array([-1, 0, 1, 1, 1, 1, 0, 0, 7, 7, 7, 7])
    across = tidy_positions(parent, np.full(len(parent), 50.0))
    assert across[6] == pytest.approx(across[0])


def test_a_chain_deeper_than_the_recursion_limit_runs_straight_down():
    structure = shaped_project(3000, chain=True).tree.structure
    size = np.full(len(structure), 40.0)
    placed = place(structure.parent, structure.depth, size, size / 2, size)
    assert len(placed.card_start) == 3000 and placed.breadth < 400
    assert (placed.label_start[1:] > placed.card_stop[:-1]).all()


@settings(max_examples=40)
@given(trees, st.integers(0, 1000))
def test_folds_hide_just_the_nodes_below_them_and_any_node_can_be_revealed(tree, seed):
    structure, random = tree.structure, np.random.default_rng(seed)
    folded = (random.random(len(structure)) < 0.3) & ~structure.is_leaf
    shown = shown_nodes(structure, folded)
    walked = [at for at in range(len(structure)) if not folded[structure.path(at)[:-1]].any()]
    assert shown.tolist() == walked
    assert shown_nodes(structure, folds_showing(structure, shown)).tolist() == walked
    node = int(random.integers(len(structure)))
    added = set(shown_nodes(structure, revealing(structure, folded, node))) - set(walked)
    assert node in added or node in walked
    assert {structure.parent[each] for each in added} <= set(structure.path(node))


def test_folding_to_a_budget_keeps_the_fullest_nodes_open():
    tree = shaped_project(200).tree
    folded = folds_within(tree, np.arange(len(tree.structure)), 20)
    shown = shown_nodes(tree.structure, folded)
    assert len(shown) == 21
    assert tree.tally.rows[folded].max() <= tree.tally.rows[tree.structure.parent[shown[1:]]].min()
