from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.data.core.roles import Roles
from engine.errors import UserError
from engine.frontier.axes import Box, Span, short_number
from engine.frontier.frontier import Frontier
from engine.frontier.plane import Plane
from engine.frontier.region_grid import sample_grid
from engine.frontier.regions import tile
from engine.palette import colour_text
from engine.progress import Progress
from engine.trees.core.settings import TreeSettings
from engine.trees.core.splits import Cuts, Levels
from engine.trees.core.structure import Structure
from engine.trees.core.tree import Tree
from tests.random_trees import random_tree
from tests.survival_tables import followed
from tests.tables import all_rows, grown, problem_of


def mixed_problem(seed=0, rows=400):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "a": random.normal(size=rows),
            "b": random.normal(size=rows),
            "c": random.normal(size=rows),
            "colour": random.choice(list("pqrstu"), rows),
            "grade": pd.Categorical(random.choice(list("12345"), rows), ordered=True),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
        }
    )
    frame["y"] = np.where(frame.a + frame.b > 0, "up", np.where(frame.colour < "r", "p", "q"))
    for name in ("b", "colour", "grade"):
        frame.loc[random.random(rows) < 0.1, name] = np.nan
    return problem_of(frame, "y")


def area(corners):
    x, y = (np.array(corners) - corners[0]).T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


@pytest.mark.parametrize("seed", range(40))
def test_random_points_in_a_region_get_its_leaf_and_class_from_the_model(seed):
    problem, random = mixed_problem(), np.random.default_rng(seed)
    tree, rows = random_tree(problem, random), all_rows(problem)
    record = random.choice(rows)
    held = {at: float(problem.table.columns[at].values[record]) for at in problem.inputs}
    held = {at: np.nan if at in (3, 4) and value < 0 else value for at, value in held.items()}
    columns = (0, 1) if seed < 8 else tuple(random.permutation(6)[:2].tolist())
    plane = Plane.through(problem, rows, columns).holding(held)
    regions = tile(tree.structure, plane, plane.whole, 10_000).regions
    for node, corners in regions:
        points = random.dirichlet(np.ones(len(corners)), 30) @ np.array(corners)
        answer = plane.predict(tree, *points.T)
        assert set(answer.leaves) == {tree.structure.ids[node]}
        assert set(answer.predicted) == {tree.node_predictions[node]}
    whole = plane.whole.x.length * plane.whole.y.length
    assert sum(area(each.corners) for each in regions) == pytest.approx(whole)
    child = int(tree.structure.children(0)[0])
    below = [each for each in regions if child <= each.node < tree.structure.end[child]]
    outline = tile(tree.structure, plane, plane.whole, 10_000, only=child).regions
    assert sum(area(each.corners) for each in outline) == pytest.approx(
        sum(area(each.corners) for each in below)
    )


def test_each_grid_cell_holds_the_models_answer_at_its_middle():
    problem = mixed_problem()
    specs = problem.table.specs
    structure = Structure.lone_root().with_split(0, Cuts(1, (0.1,), 1), specs)
    structure = structure.with_split(1, Levels(3, ((0, 1), (2, 3, 4, 5)), 0), specs)
    tree = Tree.counted(structure, TreeSettings(), problem, all_rows(problem))
    plane = Plane.through(problem, all_rows(problem), (3, 1))
    grid = sample_grid(tree, plane, plane.whole, (31, 17), Progress())
    xs, ys = np.meshgrid(plane.whole.x.centres(31), plane.whole.y.centres(17))
    expected = plane.predict(tree, xs.ravel(), ys.ravel()).predicted
    assert len(set(expected)) > 1
    assert grid.predicted.ravel().tolist() == expected.tolist()


def test_every_row_is_drawn_at_a_place_that_stands_for_its_values():
    problem = mixed_problem()
    tree, rows = random_tree(problem, np.random.default_rng(1)), all_rows(problem)
    frontier = Frontier.of(tree, problem, rows, Progress(), (3, 1))
    marks = frontier.marks(frontier.plane.whole, (50, 50))
    dots = marks.dots
    assert sorted(dots.rows) == rows.tolist()
    for axis, places in ((frontier.plane.x, dots.xs), (frontier.plane.y, dots.ys)):
        actual = problem.table.columns[axis.column].values[dots.rows]
        np.testing.assert_array_equal(axis.values(places), actual)
    wrong = tree.predict(problem.table, dots.rows).predicted != dots.targets
    assert dots.wrong.tolist() == wrong.tolist()


@pytest.mark.parametrize("rows", [300, 5000])
def test_a_censored_time_is_not_coloured_as_a_time(rows):
    frame = followed(rows)
    problem = replace(problem_of(frame, "y"), roles=Roles("y", event="event"))
    tree = TreeSettings(max_depth=1).fit(problem, all_rows(problem), Progress())
    frontier = Frontier.of(tree, problem, all_rows(problem), Progress(), (1, 2))
    grey = dict(frontier.colouring.legend())["censored"]
    inks = frontier.colouring.inks(frontier.cloud.targets)
    assert [colour_text(ink) == grey for ink in inks] == (frame["event"] == 0).tolist()
    density = frontier.marks(frontier.plane.whole, (200, 200)).density
    assert density is None or grey in map(colour_text, density[..., :3].reshape(-1, 3))


def test_many_rows_become_density():
    problem = mixed_problem(rows=9000)
    tree = random_tree(problem, np.random.default_rng(1))
    frontier = Frontier.of(tree, problem, all_rows(problem), Progress(), (0, 2))
    box, cloud = frontier.plane.whole, frontier.cloud
    marks = frontier.marks(box, (40, 30))
    counts = np.histogram2d(cloud.ys, cloud.xs, (30, 40), (box.y, box.x))[0]
    assert ((marks.density[..., 3] > 0) == (counts > 0)).all()
    assert marks.density[..., 3].argmax() == counts.argmax()
    assert marks.dots.wrong.all()
    assert frontier.rows_text(marks).startswith("9,000 rows as density")


def test_ticks_are_round_numbers_levels_and_dates():
    problem = mixed_problem()
    plane = Plane.through(problem, all_rows(problem), (0, 5))
    assert [text for _, text in plane.x.ticks(-0.11, 0.31, 10)] == [
        *("-0.1", "0.0", "0.1", "0.2", "0.3")
    ]
    assert [text for _, text in plane.y.ticks(*plane.y.whole, 6)] == ["2020", "2021", "2022"]
    colour = Plane.through(problem, all_rows(problem), (3, 0)).x
    assert [text for _, text in colour.ticks(*colour.whole, 9)] == ["missing", *"pqrstu"]
    assert short_number(2.4371, 0.01) == 2.44


def test_one_input_is_refused_plainly():
    problem = problem_of({"x": [1, 2, 3, 4], "y": list("abab")}, "y")
    tree = Tree.counted(Structure.lone_root(), TreeSettings(), problem, all_rows(problem))
    with pytest.raises(UserError, match="two input columns"):
        Frontier.of(tree, problem, all_rows(problem), Progress())


def test_a_tree_with_too_many_regions_in_view_is_a_grid_until_zoomed():
    random = np.random.default_rng(0)
    a, b = random.random((2, 12_000))
    problem = problem_of({"a": a, "b": b, "y": random.choice(list("pq"), 12_000)}, "y")
    tree = grown(problem, prune="none", min_leaf=1)
    frontier = Frontier.of(tree, problem, all_rows(problem), Progress())
    whole = frontier.backdrop(frontier.plane.whole, (20, 10), Progress())
    assert (whole.tiling, whole.predicted.shape) == (None, (10, 20))
    near = frontier.backdrop(Box(Span(0.4, 0.5), Span(0.4, 0.5)), (20, 10), Progress())
    assert sum(area(each.corners) for each in near.tiling.regions) == pytest.approx(0.01)
