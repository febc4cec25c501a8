import numpy as np
import pytest

from engine.frontier.edits import dragged_split, line_split
from engine.frontier.plane import Plane, telling_slice
from engine.frontier.regions import tile
from engine.trees.core.checking import check_split
from engine.trees.core.settings import TreeSettings
from engine.trees.core.splits import Cuts, Levels, Oblique
from engine.trees.core.structure import Structure
from engine.trees.core.tree import Tree
from tests.engine.frontier.test_frontier import mixed_problem
from tests.tables import all_rows, problem_of

PROBLEM = mixed_problem()
DAY = 86_400.0


def plane_of(*columns):
    plane = Plane.through(PROBLEM, all_rows(PROBLEM), columns)
    return plane, (plane.whole.x.length / 500, plane.whole.y.length / 300)


@pytest.mark.parametrize(
    ("split", "columns", "to", "expected"),
    [
        (Cuts(0, (0.0, 1.0), 0), (0, 2), (0.5012, 0), Cuts(0, (0.5, 1.0), 0)),
        (Cuts(0, (0.0, 1.0), 0), (2, 0), (0, 2.5), Cuts(0, (0.96, 1.0), 0)),
        (Cuts(4, (0.0, 3.0), 0), (4, 0), (9, 0), Cuts(4, (2.0, 3.0), 0)),
        (Cuts(5, (18_500 * DAY,), 0), (5, 0), (18_600.2 * DAY, 0), Cuts(5, (18_600 * DAY,), 0)),
        (
            Levels(3, ((0, 1), (2, 3, 4, 5)), 0),
            (3, 0),
            (3.4, 0),
            Levels(3, ((0, 1, 2, 3), (4, 5)), 0),
        ),
        (
            Levels(3, ((0, 1), (2, 3, 4, 5)), 0),
            (3, 0),
            (-4, 0),
            Levels(3, ((0,), (1, 2, 3, 4, 5)), 0),
        ),
        (
            Oblique((0, 2), (1.0, 2.0), 0.0, 0),
            (0, 2),
            (1, 0.25),
            Oblique((0, 2), (1.0, 2.0), 1.5, 0),
        ),
    ],
)
def test_a_dragged_border_gives_a_short_valid_test(split, columns, to, expected):
    structure = Structure.lone_root().with_split(0, split, PROBLEM.table.specs)
    tree = Tree.counted(structure, TreeSettings(), PROBLEM, all_rows(PROBLEM))
    plane, pixel = plane_of(*columns)
    border = tile(structure, plane, plane.whole, 100).borders[0]
    moved = dragged_split(tree, plane, border, to, pixel)
    assert moved == expected
    check_split(moved, PROBLEM.schema)


@pytest.mark.parametrize("columns", [(0, 2), (5, 0), (0, 5)])
def test_a_drawn_line_passes_within_two_pixels_of_its_ends(columns):
    (plane, pixel), random = plane_of(*columns), np.random.default_rng(0)
    for _ in range(100):
        ends = np.array([random.uniform(*span, 2) for span in plane.whole]).T
        split = line_split(plane, *map(tuple, ends.tolist()), pixel)
        check_split(split, PROBLEM.schema)
        if isinstance(split, Oblique):
            off = abs(ends @ split.weights - split.cut) / np.hypot(
                *np.multiply(split.weights, pixel)
            )
            assert off.max() < 2


def test_a_straight_line_or_one_among_levels_is_an_ordinary_test():
    plane, pixel = plane_of(0, 2)
    assert line_split(plane, (1.0, -1), (1.01, 1), pixel) == Cuts(0, (1.0,), 0)
    plane, pixel = plane_of(3, 0)
    assert line_split(plane, (1.3, -2), (1.6, 2), pixel) == Levels(3, ((0, 1), (2, 3, 4, 5)), 0)


def test_the_first_slice_leaves_the_commonest_level_where_that_shows_more():
    random = np.random.default_rng(0)
    a, b = random.random((2, 600))
    island = np.where(a > 0.6, "small", random.choice(["large", "small"], 600, p=[0.95, 0.05]))
    problem = problem_of({"a": a, "b": b, "island": island, "y": (a > 0.6) & (b > 0.5)}, "y")
    structure = Structure.lone_root()
    for split in (Levels(2, ((0,), (1,)), 0), Cuts(0, (0.6,), 0), Cuts(1, (0.5,), 0)):
        structure = structure.with_split(len(structure) - 1, split, problem.table.specs)
    rows = all_rows(problem)
    tree = Tree.counted(structure, TreeSettings(), problem, rows)
    typical = Plane.through(problem, rows, (0, 1))
    assert typical.slice_text([2]) == "island = large"
    assert telling_slice(tree, problem, rows, typical).slice_text([2]) == "island = small"
