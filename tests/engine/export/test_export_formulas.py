"""Exported code against `predict`, for random formulas on a raw file."""

import re

import numpy as np
import pandas as pd
import pytest
import sqlglot

from engine.data.core.partition import PartitionSettings
from engine.data.core.roles import Roles
from engine.data.core.table import Kind
from engine.data.formulas.parsing import parse
from engine.data.reading.conversion import with_kind
from engine.data.reading.read import read_table
from engine.export.scoring import score_file
from engine.export.sql import tree_sql
from engine.export.sql_dialects import DIALECTS
from engine.progress import Progress
from engine.project import labelling
from engine.project.preparation import formula_spec, with_computed, with_rule
from engine.project.project import Project
from tests.exported import ENGINES, write_csv
from tests.tables import FULL, grown

# N is a number, B a test, T text and D a date. The first list of each has no further parts.
GRAMMAR = {
    "N": (
        ["a", "b", "n", "n", "0", "2", "-1.5", "grade"],
        [
            *("(N + N)", "(N - N)", "(N * N)", "(N / N)", "(N / n)", "(-(N))", "ABS(N)", "(N / 4)"),
            *("MIN(N, N)", "MAX(N, N, N)", "ROUND(N)", "ROUND(N, 1)", "ROUND(N, -1)", "FLOOR(N)"),
            *("ROUND(LN(N), 6)", "ROUND(LOG(N), 6)", "SQRT(N)", "ROUND((N) ^ 2, 6)"),
            *("ROUND((N) ^ -0.5, 6)", "IF(B, N + 0, N)", "IF(B, N + 0)", "IFMISSING(N + 0, N)"),
            *("YEAR(D)", "MONTH(D)", "DAY(D)", "QUARTER(D)", "WEEKDAY(D)", "HOUR(D)", "((B) * 2)"),
            *("DAYS(D, D)", "(D - D)"),
        ],
    ),
    "B": (
        ["a > 0", "n = 0", "kind = 'card'", "kind = 'new'", "n", "grade >= 2", "size < 'L'"],
        [
            *("N < N", "N >= N", "N + 0 = N", "N + 0 <> N", "N IN (0, 1, 2)", "N BETWEEN N AND N"),
            *("(B AND B)", "(B OR B)", "NOT (B)", "ISMISSING(N)", "ISMISSING(T)", "ISMISSING(B)"),
            *("T = T", "T <> 'loan'", "T NOT IN ('card', 'it''s')", "D > '2001-03-01'"),
            *("IF(B, a > 0, a < 2)", "IFMISSING(a > 0, b > 0)"),
        ],
    ),
    "T": (
        ["kind", "other", "'card'", "'x'"],
        ["IF(B, T, T)", "IF(B, T, B, T)", "IFMISSING(T, T)"],
    ),
    "D": (["opened", "seen"], ["(D + n)", "MAX(D, D)", "IFMISSING(D, D)"]),
}


def formula(random, kind, depth):
    choices = GRAMMAR[kind][int(depth > 0)]
    pieces = re.split(r"\b([NBTD])\b", choices[random.integers(len(choices))])
    inner = (
        formula(random, x, depth - random.integers(1, 3)) if x in GRAMMAR else x for x in pieces
    )
    return "".join(inner)


def raw_cells(random, count, later):
    def some(values, gaps=0.12):
        return [None if random.random() < gaps else each for each in np.asarray(values).tolist()]

    kinds = ["card", "loan", "it's", *(["new", "CARD", "other"] if later else [])]
    days = np.datetime64("1960-01-01") + random.integers(0, 30_000, count)
    moments = np.datetime64("2000-02-27T00:00:00") + random.integers(0, 4e7, count)
    return {
        "a": some(random.integers(-40, 40, count) / 8),
        "b": some(np.round(random.normal(0, 30, count), 3)),
        "n": some(random.integers(-2, 4, count)),
        "grade": some(random.integers(1, 4 + later, count)),
        "kind": some(random.choice(kinds, count)),
        "other": some(random.choice(kinds, count)),
        "size": some(random.choice(["S", "M", "L", *["XL"] * later], count)),
        "opened": some(days),
        "seen": some(moments),
    }


def prepared(seed, folder):
    """A fully grown tree on computed columns alone, so that it cuts between all their values."""

    random = np.random.default_rng(seed)
    cells = raw_cells(random, 120, False) | {"y": random.choice(["p", "q"], 120).tolist()}
    table = with_kind(read_table(write_csv(folder / "raw.csv", cells)), "grade", Kind.NOMINAL)
    table = with_kind(table, "size", Kind.ORDINAL, ["S", "M", "L"])
    own = frozenset(cells) - {"y"}
    texts = [formula(random, kind, 3) for kind in "NNNBTD"]
    for at, text in enumerate([*texts, "IF(f3, f0, f1 / f2)"]):
        table = with_computed(
            table, formula_spec(f"f{at}", parse(text, table.specs).formula, table)
        )
    rule = f"ISMISSING(b) OR b > -15 OR {formula(random, 'B', 2)}"
    table = with_rule(table, parse(rule, table.specs).formula)
    roles = Roles("y", ignored=own | {"in scope"})
    project = Project.start(table, roles, partition=PartitionSettings(0))
    project = project.with_model(grown(project.problem, project.partition.training, **FULL))
    project = labelling.renamed(project, "kind", "Kind of loan", Progress())
    project = labelling.labelled(project, "Kind of loan", {"card": "loan", "loan": "L"}, Progress())
    project = labelling.labelled(project, "y", {"p": "paid"}, Progress())
    return project.tree, raw_cells(random, 150, True), texts


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("seed", range(6))
def test_exports_score_a_raw_file_as_predict_does(engine, seed, tmp_path):
    tree, cells, texts = prepared(seed, tmp_path)
    score_file(tree, write_csv(tmp_path / "later.csv", cells), tmp_path / "scored.csv")
    expected, rows = pd.read_csv(tmp_path / "scored.csv"), ENGINES[engine](tree, cells)
    assert [int(row["leaf"]) for row in rows] == expected["leaf"].tolist(), texts
    for name in ("predicted", "in scope"):
        assert [row[name] for row in rows] == expected[name].tolist(), texts


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_writes_formulas_that_parse(dialect, tmp_path):
    for seed in range(3):
        text = tree_sql(prepared(seed, tmp_path)[0], dialect, "data", Progress())
        assert sqlglot.parse_one(text, DIALECTS[dialect].grammar).find(sqlglot.exp.Case)
