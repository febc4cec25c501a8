"""What the kernels would read or write out of bounds is refused before they see it."""

import mmap
import sys

import numpy as np
import pytest

from engine.data.core.problem import Problem
from engine.data.core.roles import Roles
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.errors import UserError
from engine.model.protocol import Packed
from engine.models.forests.forest import Forest
from engine.models.forests.settings import ForestSettings
from engine.progress import Progress
from engine.trees.core.packing import pack_structure, unpack_structure
from engine.trees.core.routing import leaves_reached
from engine.trees.core.settings import TreeSettings
from engine.trees.core.splits import Cuts, Levels, Oblique
from engine.trees.core.structure import Structure
from engine.trees.core.tally import tally_groups
from engine.trees.kernels import records
from tests.tables import FULL, all_rows, grown, problem_of, table_of

PROBLEM = problem_of({"x": range(6), "level": list("abcabc"), "y": list("nnnyyy")}, "y")
TABLE = PROBLEM.table


@pytest.mark.parametrize("rows", [[-1], [6], [0, 2**32 + 1], [0.5], [True] * 6])
def test_rows_outside_the_table_are_refused(rows):
    tree, groups = grown(PROBLEM, **FULL), np.zeros(len(rows), np.int32)
    forest = ForestSettings(trees=1).fit(PROBLEM, all_rows(PROBLEM), Progress())
    for use in (tree.predict, tree.scores, forest.scores):
        with pytest.raises(IndexError):
            use(TABLE, rows)
    with pytest.raises(IndexError):
        tally_groups(groups, 1, PROBLEM.target, np.array(rows))
    with pytest.raises(IndexError):
        TreeSettings().fit(PROBLEM, np.array(rows), Progress())


def test_groups_and_weights_must_fit_the_rows():
    rows = np.arange(6)
    with pytest.raises(IndexError):
        tally_groups(rows, 5, PROBLEM.target, rows)
    for groups, weights in ((rows[:5], None), (rows, np.ones(5))):
        with pytest.raises(ValueError, match="must match"):
            tally_groups(groups, 6, PROBLEM.target, rows, weights)


@pytest.mark.parametrize(
    "split", [Cuts(0, (2.5,), 0), Levels(1, ((0,), (1, 2)), 0), Oblique((0, 3), (1.0, 1.0), 2.0, 0)]
)
def test_a_table_with_other_columns_is_refused(split):
    own = Table((*TABLE.columns, table_of({"z": range(6)})["z"]))
    structure = Structure.stump(split, own.specs)
    leaves_reached(structure, own)
    for other in (Table(()), table_of({"x": list("ab"), "level": [1, 2]})):
        with pytest.raises(ValueError, match="kinds"):
            leaves_reached(structure, other)


@pytest.mark.parametrize(
    "values",
    [np.zeros(6), np.zeros(5, "i4"), np.zeros(12, "i4")[::2], np.full(6, 3, "i4")],
    ids=["floats", "short", "strided", "beyond the levels"],
)
def test_a_malformed_column_is_refused(values):
    table = Table((TABLE["x"], Column(TABLE["level"].spec, values), TABLE["y"]))
    with pytest.raises((TypeError, ValueError)):
        grown(PROBLEM).predict(table)
    with pytest.raises((TypeError, ValueError)):
        grown(Problem(table, Roles("y")))


@pytest.mark.parametrize(
    ("split", "name", "values"),
    [
        (Levels(1, ((0,), (1, 2)), 0), "keys", [2, 1, 0]),
        (Levels(1, ((0,), (1, 2)), 0), "keys", [0, 1, 1]),
        (Levels(1, ((0,), (1, 2)), 0), "numbers", [0, 0.5, 1]),
        (Cuts(0, (1.0, 2.0), 0), "numbers", [2.0, 1.0]),
        (Oblique((0,), (1.0,), 2.0, 0), "stop", [1, 0, 0]),
    ],
)
def test_a_stored_tree_with_a_malformed_split_is_refused(split, name, values):
    arrays = pack_structure(Structure.stump(split, TABLE.specs))
    assert unpack_structure(arrays, PROBLEM.schema, 9).split(0) == split
    with pytest.raises(ValueError, match="invalid"):
        unpack_structure({**arrays, name: np.array(values)}, PROBLEM.schema, 9)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("votes", [-1, 2]),
        ("votes", 0),
        ("votes", 9),
        ("weights", -1),
        ("weights", np.nan),
        ("out_of_bag", -1),
    ],
)
def test_a_stored_forest_with_impossible_figures_is_refused(name, value):
    rows = all_rows(PROBLEM)
    packed = ForestSettings(trees=2).fit(PROBLEM, rows, Progress()).pack()
    arrays = {**packed.arrays, name: packed.arrays[name].copy()}
    Forest.unpack(Packed(packed.fields, arrays), PROBLEM, rows, Progress())
    arrays[name][-1] = value
    with pytest.raises(ValueError, match="a forest has"):
        Forest.unpack(Packed(packed.fields, arrays), PROBLEM, rows, Progress())


@pytest.mark.skipif(sys.platform == "win32", reason="needs memory that is free until written")
def test_rows_beyond_the_bits_of_an_entry_are_scored_by_their_own_values():
    page = 1 << records.ROW_BITS
    count = 2 * page + 3
    rows = np.array([2 * page + 1, 1, page, page - 1, 0, page + 1, 2 * page])
    expected = np.array([1, 0, 1, 0, 0, 0, 1])
    for spec, dtype, split in (
        (ColumnSpec("x", Kind.CONTINUOUS), "f8", Cuts(0, (0.5,), 0)),
        (ColumnSpec("x", Kind.NOMINAL, ("a", "b")), "i4", Levels(0, ((0,), (1,)), 0)),
    ):
        values = np.ndarray(count, dtype, mmap.mmap(-1, 8 * count, mmap.MAP_PRIVATE))
        values[rows] = expected
        reached = leaves_reached(
            Structure.stump(split, [spec]), Table((Column(spec, values),)), rows
        )
        assert (reached - 1).tolist() == expected.tolist()


@pytest.mark.parametrize("settings", [TreeSettings(), ForestSettings(trees=1)])
def test_growing_on_too_many_rows_is_refused(monkeypatch, settings):
    monkeypatch.setattr(records, "ROW_MASK", 5)
    with pytest.raises(UserError, match="at most 5 rows"):
        settings.fit(PROBLEM, all_rows(PROBLEM), Progress())
