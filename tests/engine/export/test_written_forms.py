"""Every export reads a column as `predict` does, in every form that the reader accepts."""

import os
import zlib
from functools import cache

import numpy as np
import pytest
import sqlglot

from engine.data.core.options import ReadOptions
from engine.data.core.problem import Problem
from engine.data.core.roles import Roles
from engine.data.core.table import Kind, TextFormat
from engine.data.reading.conversion import with_kind
from engine.data.reading.matching import read_like
from engine.data.reading.read import read_table
from engine.export.outputs import Stored
from engine.export.sql import tree_sql
from engine.export.sql_dialects import DIALECTS
from engine.progress import Progress
from engine.trees.core.splits import Cuts, Levels
from tests.exported import ENGINES, assert_scores_alike, by_hand, stored_cells, with_text, write_csv
from tests.written_tables import FORMS, ROWS, written_column

SEED = int(os.environ.get("TREEWRIGHT_TEST_SEED", 0))
READ_BY_VERSION_1 = (
    "exponents", "swiss", "french", "kronor", "accounts", "true minus", "percent comma", "bounds",
    "full width", "zones", "month first", "mixed", "sas", "long", "portuguese", "packed",
    "amount levels",
)  # fmt: skip


def revealing_tree(problem):
    """A leaf for each value of the first column, and one for missing values."""
    column = problem.table.columns[0]
    if column.kind.has_levels:
        groups = (*((at,) for at in range(len(column.levels))), ())
        return by_hand(problem, Levels(0, groups, len(groups) - 1))
    values = np.unique(column.present())
    # Numbers must be the very same floats. Times may be off by less than a millisecond.
    is_time = column.spec.has_time or column.kind is Kind.DATE
    ends = [values - 1e-3, values + 1e-4] if is_time else [np.nextafter(values, -np.inf), values]
    cuts = (
        *np.unique(np.where(np.abs(ends) < 1e-300, np.sign(ends) * 1e-300, ends)).tolist(),
        np.inf,
    )
    return by_hand(problem, Cuts(0, cuts, len(cuts)))


@cache
def scored(form, folder, version=2):
    """A tree, the training file's own cells, and what `predict` makes of them."""
    _, found, chosen = FORMS[form]
    random = np.random.default_rng([SEED, zlib.crc32(form.encode())])
    cells = {"x": written_column(form, random), "y": ["a", "b"] * (ROWS // 2)}
    path = write_csv(folder / "forms.csv", cells)
    options = ReadOptions(header_row=1, keep_footer=True, percent_points=version == 1)
    table = read_table(path, options, Progress())
    for kind in filter(None, (found, chosen)):
        table = with_kind(table, "x", kind)
    problem = Problem(table, Roles("y"))
    if version == 1:
        new = table.specs[0].text
        old = TextFormat(new.decimal, new.date_format, new.missing, new.spellings, unrecorded=True)
        problem = with_text(problem, old)
    matched = read_like(path, problem.table.specs, [0], options)
    if version == 2:
        np.testing.assert_array_equal(matched.table["x"].values, table["x"].values)
    return revealing_tree(Problem(matched.table, Roles("y"))), cells, matched.table


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("form", FORMS)
def test_as_text_and_as_typed_columns(form, engine, tmp_path_factory):
    tree, cells, table = scored(form, tmp_path_factory.getbasetemp())
    spec, options = table.specs[0], {}
    # A database with types must be told that it holds plain numbers as text.
    is_plain = spec.kind is Kind.CONTINUOUS and spec.text.is_plain and not spec.text.missing
    if is_plain and engine in ("duckdb", "postgresql", "mariadb"):
        options = {"stored": Stored.TEXT}
    assert_scores_alike(engine, tree, cells, table, **options)
    # A PMML field has one type, which is text if the file had more than plain numbers.
    if engine != "pmml" or not spec.text.forms:
        assert_scores_alike(engine, tree, stored_cells(table), table)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("form", READ_BY_VERSION_1)
def test_without_a_recorded_format(form, engine, tmp_path_factory):
    assert_scores_alike(engine, *scored(form, tmp_path_factory.getbasetemp(), version=1))


@pytest.mark.parametrize("dialect", ["sqlserver", "oracle", "snowflake", "bigquery", "spark"])
def test_the_other_dialects_parse(dialect, tmp_path_factory):
    for form in ("accounts", "flags", "iso", "mixed", "mail", "am and pm", "accents", "full width"):
        tree = scored(form, tmp_path_factory.getbasetemp())[0]
        sqlglot.parse_one(tree_sql(tree, dialect, "t", Progress()), DIALECTS[dialect].grammar)
