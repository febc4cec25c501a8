"""Running exported trees in real engines, and comparing them with the model."""

import csv
import sqlite3

import duckdb
import numpy as np
import pyarrow as pa

from engine.data.core.formatting import value_text
from engine.data.core.table import Kind
from engine.export.outputs import output_names
from engine.export.pmml import tree_pmml
from engine.export.python import tree_python
from engine.export.sql import tree_sql
from engine.progress import Progress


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


def write_csv(path, cells):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([cells, *zip(*cells.values(), strict=True)])
    return path


def records(cells):
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def fetched(cursor):
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def run_sqlite(tree, cells):
    database = sqlite3.connect(":memory:")
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in cells)
    database.execute(f"CREATE TABLE data ({names})")
    marks = ", ".join("?" * len(cells))
    database.executemany(f"INSERT INTO data VALUES ({marks})", zip(*cells.values(), strict=True))
    return fetched(database.execute(tree_sql(tree, "sqlite", "data", Progress())))


_DUCKDB = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


def run_duckdb(tree, cells):
    _DUCKDB.register("data", pa.table(cells))
    return fetched(_DUCKDB.execute(tree_sql(tree, "duckdb", "data", Progress())))


def run_python(tree, cells):
    module = {}
    exec(compile(tree_python(tree, Progress()).encode(), "tree.py", "exec"), module)
    return [module["predict"](row) for row in records(cells)]


def run_pmml(tree, cells):
    """All calls share one JVM."""
    import json

    from pypmml import Model

    model = Model.fromString(tree_pmml(tree, Progress()))
    rows = [list(row) for row in zip(*cells.values(), strict=True)]
    scored = json.loads(model.predict(json.dumps({"columns": list(cells), "data": rows})))
    return [dict(zip(scored["columns"], row, strict=True)) for row in scored["data"]]


ENGINES = {"sqlite": run_sqlite, "duckdb": run_duckdb, "python": run_python, "pmml": run_pmml}


def assert_scores_alike(engine, tree, cells, table):
    """`table` is what Treewright's own reader makes of `cells`."""
    expected, classes = tree.predict(table), tree.schema.classes
    names = output_names(classes, (spec.name for spec in tree.schema.specs))
    rows = ENGINES[engine](tree, cells)
    leaves = [int(row[names.leaf]) for row in rows]
    wrong = np.flatnonzero(leaves != expected.leaves)
    assert not len(wrong), [records(cells)[at] for at in wrong[:3]]
    predicted = [row[names.predicted] for row in rows]
    if classes:
        assert predicted == [classes[at] for at in expected.predicted]
        shares = [[row[name] for name in names.probabilities] for row in rows]
        np.testing.assert_allclose(np.array(shares, float), expected.scores, rtol=1e-14)
    else:
        np.testing.assert_allclose(predicted, expected.predicted, rtol=1e-14)
