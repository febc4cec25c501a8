"""Scoring against scikit-learn, writing tables against pandas, and each export of a large tree."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.tree import DecisionTreeClassifier, export_graphviz, export_text

from engine.data.writing.tables import write_table
from engine.export.formats import DEFAULT_SQL, TEXT_FORMATS, model_text
from engine.export.scoring import score_file
from engine.progress import Progress
from engine.trees.core.settings import TreeSettings
from engine.trees.core.splits import Cuts
from engine.trees.core.structure import Structure, new_leaves, store_split
from engine.trees.core.tree import Tree
from tests.benchmarks.harness import Figure, as_numbers, best_time, synthetic
from tests.tables import all_rows, problem_of, project_of, table_of


def equal_tree(peer, problem):
    """scikit-learn's own nodes and cuts, as a Treewright tree."""
    theirs = peer.tree_
    nodes, keys, cuts = new_leaves(theirs.node_count), [], []
    for node in np.flatnonzero(theirs.children_left >= 0):
        test = Cuts(int(theirs.feature[node]), (float(theirs.threshold[node]),), 0)
        key, cut = store_split(nodes[node], test, problem.table.specs, len(keys))
        keys.extend(key)
        cuts.extend(cut)
        for branch, child in enumerate((theirs.children_left[node], theirs.children_right[node])):
            nodes["parent"][child], nodes["branch"][child] = node, branch
    structure, _ = Structure.assemble(nodes, np.array(keys, np.int32), np.array(cuts))
    return Tree.counted(structure, TreeSettings(), problem, all_rows(problem))


def measure():
    training = synthetic().head(50_000)
    # scikit-learn rounds its inputs to 32 bits, so only such values give both the same paths.
    training = training.astype({name: np.float32 for name in training if name != "y"})
    million = pd.concat([training] * 20, ignore_index=True)
    inputs, labels = as_numbers(training)
    problem, table, rows = problem_of(training, "y"), table_of(million), as_numbers(million)[0]
    rows = np.ascontiguousarray(rows)
    for title, depth in (("depth 8", 8), ("fully grown", None)):
        peer = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(inputs, labels)
        tree = equal_tree(peer, problem)
        assert np.array_equal(tree.predict(table).predicted, peer.predict(rows))
        ours, theirs = (
            best_time(partial(tree.predict, table)),
            best_time(partial(peer.predict, rows)),
        )
        yield Figure(f"Score a million rows in memory, {title}", ours, "scikit-learn", theirs)

    project = project_of(training, "y", holdout=0, max_depth=1).with_model(tree)
    peers = {
        ".txt": ("scikit-learn export_text", partial(export_text, peer, max_depth=1000)),
        ".dot": ("scikit-learn export_graphviz", partial(export_graphviz, peer)),
    }
    for suffix, form in TEXT_FORMATS.items():
        ours = best_time(partial(model_text, project, suffix, DEFAULT_SQL, Progress()), 2)
        name, work = peers.get(suffix, ("budget", None))
        title = f"Export {tree.structure.leaf_count:,} leaves as {form.title}"
        yield Figure(title, ours, name, best_time(work, 2) if work else 2.0)

    with tempfile.TemporaryDirectory() as name:
        yield from _files(Path(name), project, peer, million)


def _files(folder, project, peer, million):
    source, result = folder / "rows.csv", folder / "scored.csv"
    write_table(source, pa.table(million.head(200_000).round(4)))

    def with_pandas():
        frame = pd.read_csv(source)
        shares = peer.predict_proba(frame.drop(columns="y").to_numpy())
        frame.assign(predicted=shares.argmax(axis=1), a=shares[:, 0], b=shares[:, 1]).to_csv(result)

    ours = best_time(partial(score_file, project.tree, source, result), 2)
    peer_time = best_time(with_pandas, 1)
    yield Figure("Score a CSV file of 200,000 rows", ours, "pandas and scikit-learn", peer_time)

    sheet, path = million.iloc[:30_000, -10:], folder / "rows.xlsx"
    ours = best_time(partial(write_table, path, pa.table(sheet)), 2)
    theirs = best_time(partial(sheet.to_excel, path, engine="xlsxwriter"), 1)
    yield Figure("Write 300,000 cells to Excel", ours, "pandas with XlsxWriter", theirs)

    from gui.rendering.report_files import write_saved_report

    held_out = project_of(synthetic(), "y", prune="none", max_depth=10)
    for suffix in ("html", "pdf"):
        ours = best_time(partial(write_saved_report, held_out, {}, folder / f"r.{suffix}", ""), 1)
        yield Figure(f"Report on 200,000 rows as {suffix.upper()}", ours, "budget", 5.0)
