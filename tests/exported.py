"""Running exported trees in real engines, and comparing them with the model."""

import csv
import os
import shutil
import sqlite3
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache, partial

import duckdb
import msgspec
import numpy as np
import pg8000.dbapi
import pyarrow as pa
import pymysql
import pytest

from engine.data.core.formatting import value_text
from engine.data.core.problem import Problem
from engine.data.core.table import Column, Kind, Table
from engine.export.outputs import Outputs, output_names
from engine.export.pmml import tree_pmml
from engine.export.program import Program
from engine.export.python import tree_python
from engine.export.sas import tree_sas
from engine.export.sql import tree_sql
from engine.progress import Progress
from engine.trees.core.settings import TreeSettings
from engine.trees.core.structure import Structure
from engine.trees.core.tree import Tree
from tests.sas import DataStep
from tests.tables import all_rows


def typed_cells(table):
    """Columns as a database would hold them: floats, levels, ISO dates and None."""
    cells = {}
    for column in table.columns:
        values, spec = column.values.tolist(), column.spec
        if spec.kind is Kind.CONTINUOUS:
            cells[spec.name] = [None if value != value else value for value in values]
        else:
            cells[spec.name] = [value_text(spec, value) or None for value in values]
    return cells


def stored_cells(table):
    """The same, with dates in the database's own types."""
    cells = typed_cells(table)
    for spec in table.specs:
        if spec.kind is Kind.DATE:
            parse = datetime.fromisoformat if spec.has_time else date.fromisoformat
            cells[spec.name] = [cell and parse(cell) for cell in cells[spec.name]]
    return cells


def by_hand(problem, *splits):
    """Each split goes on the last leaf."""
    structure = Structure.lone_root()
    for split in splits:
        structure = structure.with_split(len(structure) - 1, split, problem.table.specs)
    return Tree.counted(structure, TreeSettings().suited_to(problem), problem, all_rows(problem))


def with_text(problem, text):
    """With another recorded format for the first column."""
    first, *others = problem.table.columns
    first = Column(msgspec.structs.replace(first.spec, text=text), first.values)
    return Problem(Table((first, *others)), problem.roles)


def write_csv(path, cells):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([cells, *zip(*cells.values(), strict=True)])
    return path


def records(cells):
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def fetched(cursor):
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def _quoted(name, quote='"'):
    return quote + name.replace(quote, quote * 2) + quote


def run_sqlite(tree, cells, **options):
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE data ({', '.join(map(_quoted, cells))})")
    rows = [
        [str(cell) if isinstance(cell, date | time) else cell for cell in row]
        for row in zip(*cells.values(), strict=True)
    ]
    database.executemany(f"INSERT INTO data VALUES ({', '.join('?' * len(cells))})", rows)
    return fetched(database.execute(tree_sql(tree, "sqlite", "data", Progress(), **options)))


_DUCKDB = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


def run_duckdb(tree, cells, **options):
    _DUCKDB.register("data", pa.table(cells))
    return fetched(_DUCKDB.execute(tree_sql(tree, "duckdb", "data", Progress(), **options)))


@cache
def server(name):
    """A connection to a server that .ci/databases has started. Without one the test is skipped."""
    if not (folder := os.environ.get("TREEWRIGHT_TEST_DATABASES")):
        pytest.skip(f"no {name} server: see .ci/databases")
    if name == "postgresql":
        connection = pg8000.dbapi.connect("postgres", unix_sock=f"{folder}/.s.PGSQL.5432")
        connection.autocommit = True
    else:
        connection = pymysql.connect(user="root", unix_socket=f"{folder}/mariadb.sock")
        connection.query("CREATE DATABASE IF NOT EXISTS tests CHARACTER SET utf8mb4")
        connection.select_db("tests")
    return connection


_COLUMN_TYPES = {
    bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE PRECISION", date: "DATE", time: "TIME(6)",
    Decimal: "DECIMAL(20, 4)", str: "TEXT",
}  # fmt: skip


def load(name, cells):
    """Makes the temporary table `data`, with the rows' positions in `_row`. Gives a cursor."""
    cursor, is_postgresql = server(name).cursor(), name == "postgresql"
    if not is_postgresql and max(map(len, cells)) > 64:
        pytest.skip("MariaDB cannot hold a column with such a long name")
    types = _COLUMN_TYPES | {datetime: "TIMESTAMP" if is_postgresql else "DATETIME(6)"}
    cells = cells | {"_row": range(len(next(iter(cells.values()))))}
    columns = [
        f"{_quoted(column, chr(34) if is_postgresql else '`')} "
        + types[next((type(cell) for cell in values if cell is not None), str)]
        for column, values in cells.items()
    ]
    cursor.execute("DROP TABLE IF EXISTS data")
    cursor.execute(f"CREATE TEMPORARY TABLE data ({', '.join(columns)})")
    rows, marks = list(zip(*cells.values(), strict=True)), f"({', '.join(['%s'] * len(cells))})"
    for some in (rows[at : at + 200] for at in range(0, len(rows), 200)):
        flat = [cell for row in some for cell in row]
        cursor.execute(f"INSERT INTO data VALUES {', '.join([marks] * len(some))}", flat)
    return cursor


def run_on_server(name, tree, cells, **options):
    cursor = load(name, cells)
    cursor.execute(tree_sql(tree, name, "data", Progress(), **options))
    return sorted(fetched(cursor), key=lambda row: row.pop("_row"))


def run_python(tree, cells):
    module = {}
    exec(compile(tree_python(tree, Progress()).encode(), "tree.py", "exec"), module)
    return [module["predict"](row) for row in records(cells)]


def run_sas(tree, cells):
    """Not in SAS, but in an interpreter of the statements that the export writes."""
    names, step = (
        [each.name for each in Program(tree).outputs],
        DataStep(tree_sas(tree, Progress())),
    )
    return [dict(zip(names, row.values(), strict=True)) for row in step.run(cells)]


def run_pmml(tree, cells):
    """All calls share one JVM."""
    import json

    from pypmml import Model

    if not shutil.which("java"):
        pytest.skip("needs Java")
    model = Model.fromString(tree_pmml(tree, Progress()))
    rows = [list(row) for row in zip(*cells.values(), strict=True)]
    scored = json.loads(
        model.predict(json.dumps({"columns": list(cells), "data": rows}, default=str))
    )
    return [dict(zip(scored["columns"], row, strict=True)) for row in scored["data"]]


DATABASES = {
    "sqlite": run_sqlite,
    "duckdb": run_duckdb,
    "postgresql": partial(run_on_server, "postgresql"),
    "mariadb": partial(run_on_server, "mariadb"),
}
ENGINES = DATABASES | {"python": run_python, "pmml": run_pmml, "sas": run_sas}


def assert_scores_alike(engine, tree, cells, table, **options):
    """`table` is what Treewright's own reader makes of `cells`."""
    expected, classes = tree.predict(table), tree.schema.classes
    names = output_names(classes, (spec.name for spec in tree.schema.specs))
    rows = ENGINES[engine](tree, cells, **options)
    if engine in DATABASES:
        # A database may need other names.
        predicted, *probabilities, leaf = list(rows[0])[len(cells) :]
        names = Outputs(predicted, probabilities, leaf)
    leaves = [int(row[names.leaf]) for row in rows]
    wrong = np.flatnonzero(leaves != expected.leaves)
    assert not len(wrong), [
        (records(cells)[at], leaves[at], expected.leaves[at]) for at in wrong[:3]
    ]
    predicted = [row[names.predicted] for row in rows]
    if classes:
        assert predicted == [classes[at] for at in expected.predicted]
        shares = [[row[name] for name in names.probabilities] for row in rows]
        np.testing.assert_allclose(np.array(shares, float), expected.scores, rtol=1e-14)
    else:
        np.testing.assert_allclose(predicted, expected.predicted, rtol=1e-14)
