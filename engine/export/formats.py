"""The formats in which a tree is written as text. Their writers are imported on first use."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from engine.errors import UserError
from engine.export.outputs import Stored
from engine.export.sql_dialects import DEFAULT_DIALECT
from engine.files import replacing
from engine.progress import Progress
from engine.results import write_results

if TYPE_CHECKING:
    from engine.project.project import Project
    from engine.trees.core.tree import Tree


class Format(NamedTuple):
    title: str
    about: str


TEXT_FORMATS = {
    ".txt": Format("Rules", "One rule per leaf, with its support and confidence."),
    ".sql": Format("SQL", "One SELECT that adds the predictions to a table in your database."),
    ".py": Format("Python", "A function predict(row) that needs no other package."),
    ".sas": Format("SAS", "A DATA step that scores a data set. It has not been run in SAS itself."),
    ".pmml": Format("PMML", "A PMML 4.4 TreeModel, for scoring engines."),
    ".dot": Format("DOT", "A graph for Graphviz."),
    ".graphml": Format("GraphML", "A graph for Gephi, yEd, Cytoscape or networkx."),
}
RULE_TABLE_FORMATS = {".xlsx": "Excel workbook", ".csv": "CSV text"}


class SqlOptions(msgspec.Struct, frozen=True):
    dialect: str = DEFAULT_DIALECT
    table: str = "data"
    stored: Stored = Stored.AS_TRAINED


DEFAULT_SQL = SqlOptions()


def single_tree(project: Project, what: str) -> Tree:
    if project.tree is None:
        raise UserError(f"{what} needs a single tree, and the model {project.active!r} is not one.")
    return project.tree


def model_text(project: Project, suffix: str, sql: SqlOptions, progress: Progress) -> str:
    """The active tree in one of TEXT_FORMATS."""
    tree = single_tree(project, f"The {TEXT_FORMATS[suffix].title} export")
    if suffix == ".txt":
        from engine.export.rules import rules_text

        return rules_text(project, tree, progress)
    if suffix == ".sql":
        from engine.export.sql import tree_sql

        return tree_sql(tree, sql.dialect, sql.table, progress, sql.stored)
    if suffix == ".py":
        from engine.export.python import tree_python

        return tree_python(tree, progress)
    if suffix == ".sas":
        from engine.export.sas import tree_sas

        return tree_sas(tree, progress)
    if suffix == ".pmml":
        from engine.export.pmml import tree_pmml

        return tree_pmml(tree, progress)
    from engine.export.graphs import tree_dot, tree_graphml

    return (tree_dot if suffix == ".dot" else tree_graphml)(tree, progress, project.rated_class)


def write_model(project: Project, path: Path, sql: SqlOptions, progress: Progress) -> None:
    """In the text format that the suffix names, or as a table of rules, which leads a workbook."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        from engine.export.workbook import write_tree_workbook

        write_tree_workbook(project, single_tree(project, "A table of rules"), path, progress)
    elif suffix in RULE_TABLE_FORMATS:
        from engine.export.rules import rules_table

        tree = single_tree(project, "A table of rules")
        write_results(path, [rules_table(project, tree, progress)], progress)
    else:
        write_text(path, model_text(project, suffix, sql, progress), progress)


def write_text(path: Path, text: str, progress: Progress) -> None:
    with replacing(path) as draft:
        # As bytes, so that a line break inside a quoted level is the same on every system.
        draft.write_bytes(text.encode())
        progress.check()
