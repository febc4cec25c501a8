"""What is particular to the SQL: its shape, its names, and the traps of each database."""

import re
from datetime import date

import numpy as np
import pytest

from engine.data.core.table import NumberForm, TextFormat
from engine.errors import UserError
from engine.export.outputs import Stored
from engine.export.sql import tree_sql
from engine.export.sql_dialects import DIALECTS
from engine.progress import Progress
from engine.trees.core.settings import Prune
from engine.trees.core.splits import Cuts, Levels
from tests.exported import (
    DATABASES,
    assert_scores_alike,
    by_hand,
    fetched,
    load,
    typed_cells,
    with_text,
)
from tests.tables import grown, problem_of, real_frame


@pytest.fixture(params=DATABASES)
def database(request):
    return request.param


@pytest.mark.parametrize("dialect", DIALECTS)
def test_six_leaves_on_plain_columns_are_short(dialect):
    problem = problem_of(real_frame("modeldata", "credit_data"), "Status")
    tree = grown(problem, prune=Prune.NONE, max_leaves=6)
    text = tree_sql(tree, dialect, "loans", Progress())
    assert tree.structure.leaf_count == 6
    assert text.count("\n") <= 33
    assert text.count("WHEN") == 5


def test_the_whole_query():
    problem = problem_of({"age": [20, 30, 40, 50], "y": ["a", "b", "a", "a"]}, "y")
    tree = by_hand(problem, Cuts(0, (25.0,), 0), Cuts(0, (35.5,), 1))
    assert tree_sql(tree, "postgresql", "shop.orders", Progress()).splitlines()[6:] == [
        "SELECT source.*, leaves.*",
        'FROM "shop"."orders" AS source',
        'LEFT JOIN leaves ON leaves."leaf" = CASE',
        '  WHEN source."age" <= 25 OR source."age" IS NULL THEN 1',
        '  WHEN source."age" <= 35.5 THEN 3',
        "  ELSE 4",
        "END;",
    ]


def test_typed_columns_need_no_conversion(database):
    problem = problem_of({"x": [1.5, 2000], "y": ["a", "b"]}, "y")
    kronor = TextFormat(",", forms=(NumberForm(suffix=" kr", decimal=","),))
    tree = by_hand(with_text(problem, kronor), Cuts(0, (1.5,), 1))
    assert "kr" not in tree_sql(tree, database, "data", Progress(), Stored.TYPED)
    assert_scores_alike(database, tree, {"x": [1.5, 2000.0]}, problem.table, stored=Stored.TYPED)


def test_the_table_and_then_the_models_columns(database):
    problem = problem_of({"x": ["p", "q"], "value": [3, 4], "y": ["a", "b"]}, "y")
    tree = by_hand(problem, Levels(0, ((0,), (1,)), 0))
    rows = DATABASES[database](tree, {"source": ["r", "s"], "leaves": [9, 9], "x": ["q", "p"]})
    assert list(rows[0].items()) == [
        *{"source": "r", "leaves": 9, "x": "q"}.items(),
        *{"predicted": "b", "p(a)": 0, "p(b)": 1, "leaf": 2}.items(),
    ]
    assert isinstance(rows[0]["p(a)"], float)
    with pytest.raises(Exception, match="x"):
        DATABASES[database](tree, {"other": [1]})


def test_a_lone_root(database):
    problem = problem_of({"x": [1, 2], "y": [3.5, 4.5]}, "y")
    assert_scores_alike(database, by_hand(problem), {"x": [1, 2]}, problem.table)


def test_names_that_differ_only_in_case_or_past_the_limit(database):
    classes = ["é" * 70 + "one", "é" * 70 + "two", "Aa", "aa"]
    problem = problem_of({"Leaf": [1, 2, 3, 4], "y": classes}, "y")
    (row,) = DATABASES[database](by_hand(problem, Cuts(0, (1.5,), 0)), {"Leaf": [1]})
    assert len({name.lower() for name in row}) == 7
    assert (row["Leaf"], row["leaf (2)"], row["predicted"]) == (1, 1, classes[0])
    assert list(row.values())[2:6] == [name == classes[0] for name in problem.table["y"].levels]


def test_inputs_that_a_database_cannot_tell_apart_are_refused():
    problem = problem_of({"age": [1, 2], "Age": [3, 4], "y": ["a", "b"]}, "y")
    tree = by_hand(problem, Cuts(0, (1.5,), 0), Cuts(1, (3.5,), 0))
    assert '"Age"' in tree_sql(tree, "postgresql", "data", Progress())
    with pytest.raises(UserError, match=r"SQLite cannot tell.*age.*Age"):
        tree_sql(tree, "sqlite", "data", Progress())


def test_a_day_that_does_not_exist_is_missing(database):
    days = np.array(["2023-01-05", "2023-02-28", "NaT", "NaT"], "M8[s]")
    problem = problem_of({"day": days, "y": ["a", "b"] * 2}, "y")
    tree = by_hand(problem, Cuts(0, (float(problem.table["day"].values[0]), np.inf), 2))
    text = ["2023-01-05", "2023-02-28", "2023-02-30", "soon"]
    assert_scores_alike(database, tree, {"day": text}, problem.table)
    typed = [date(2023, 1, 5), date(2023, 2, 28), None, None]
    assert_scores_alike(database, tree, {"day": typed}, problem.table)


@pytest.mark.parametrize(
    ("server", "settings", "undoing"),
    [
        ("postgresql", "SET client_encoding = WIN1252", "RESET client_encoding"),
        (
            "postgresql",
            "SET standard_conforming_strings = off",
            "RESET standard_conforming_strings",
        ),
        ("mariadb", "SET NAMES latin1", "SET NAMES utf8mb4"),
        ("mariadb", "SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI'", "SET sql_mode = DEFAULT"),
    ],
)
def test_the_settings_of_a_client_change_nothing(server, settings, undoing):
    cities = ["Zürich", "Zurich", "a\\b"]
    problem = problem_of({"city": cities, "Größe": ["a", "b", "a"]}, "Größe")
    tree = by_hand(problem, Levels(0, ((0,), (1,), (2,), ()), 3))
    query = tree_sql(tree, server, "data", Progress()).replace("source.*", "source._row")
    cursor = load(server, {"city": cities})
    cursor.execute(settings)
    try:
        # As the bytes of the file, which is in UTF-8.
        cursor.execute(query)
        leaves = [row["leaf"] for row in sorted(fetched(cursor), key=lambda row: row["_row"])]
    finally:
        cursor.execute(undoing)
    assert leaves == tree.predict(problem.table).leaves.tolist()
    assert server == "mariadb" or query.isascii()


def test_a_tree_too_bushy_to_nest(database):
    bits = np.arange(2048)[:, None] >> np.arange(11) & 1
    labels = np.array(["even", "odd"])[bits.sum(axis=1) % 2]
    problem = problem_of({f"b{at}": bits[:, at] for at in range(11)} | {"y": labels}, "y")
    tree = grown(problem, prune=Prune.NONE, min_leaf=1)
    assert tree.structure.leaf_count == 2048
    assert_scores_alike(database, tree, typed_cells(problem.table), problem.table)
    if database == "sqlite":
        words = re.findall(r"\b(?:CASE|END)\b", tree_sql(tree, "sqlserver", "data", Progress()))
        assert np.cumsum([1 if word == "CASE" else -1 for word in words]).max() <= 10
