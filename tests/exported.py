"""Running exported trees in real engines, and comparing them with the model."""

import csv
import sqlite3

import duckdb
import numpy as np
import pyarrow as pa

from engine.data.formatting import value_text
from engine.data.table import Kind
from engine.export.outputs import output_names
from engine.export.pmml import tree_pmml
from engine.export.python import tree_python
from engine.export.sql import tree_sql
from engine.progress import Progress
from engine.trees.node_tests import Cuts, Levels, Oblique
from engine.trees.settings import TreeSettings
from engine.trees.structure import Structure
from engine.trees.tree import Tree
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


def random_test(problem, random):
    """Any kind of test that a hand can make, with cuts that fall exactly on values."""
    columns = problem.table.columns
    position = int(random.choice(problem.inputs))
    column = columns[position]
    if column.kind is Kind.NOMINAL:
        count = int(random.integers(2, 5))
        # Levels dealt to the group past the last are left in none.
        dealt = random.integers(0, count + 1, len(column.levels))
        dealt[random.integers(len(dealt))] = 0
        groups = tuple(tuple(np.flatnonzero(dealt == at).tolist()) for at in range(count))
        return Levels(position, groups, int(random.integers(count)))
    numeric = [at for at in problem.inputs if columns[at].kind is Kind.CONTINUOUS]
    if column.kind is Kind.CONTINUOUS and len(numeric) > 1 and random.random() < 0.4:
        terms = random.choice(numeric, min(len(numeric), 3), replace=False).tolist()
        weights = np.round(random.normal(size=len(terms)), 2).tolist()
        sums = sum(by * columns[at].values for by, at in zip(weights, terms, strict=True))
        cut = round(float(random.choice(sums[~np.isnan(sums)])), 4)
        return Oblique(tuple(terms), tuple(weights), cut, int(random.integers(2)))
    values = random.choice(column.values[~column.missing()], random.integers(0, 4))
    cuts = np.unique(values).astype(float).tolist()
    if not cuts or random.random() < 0.15:
        return Cuts(position, (*cuts, np.inf), len(cuts) + int(random.random() < 0.8))
    return Cuts(position, tuple(cuts), int(random.integers(len(cuts) + 1)))


def random_tree(problem, random, splits):
    structure, rows = Structure.lone_root(), all_rows(problem)
    settings = TreeSettings().suited_to(problem)
    for _ in range(splits):
        counts = Tree.counted(structure, settings, problem, rows).tally.rows
        odds = structure.is_leaf * (counts + 1.0)
        leaf = int(random.choice(len(structure), p=odds / odds.sum()))
        structure = structure.with_test(leaf, random_test(problem, random), problem.table.specs)
    return Tree.counted(structure, settings, problem, rows)
