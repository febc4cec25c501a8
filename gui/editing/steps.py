"""Turning an edit of the selected node into a step of the history."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from engine.arrays import Ints
from engine.data.core.problem import Problem
from engine.errors import UserError
from engine.progress import Progress
from engine.project.project import Project, as_tree
from engine.trees.core.conditions import rule_conditions
from engine.trees.core.splits import Split
from engine.trees.core.tree import Tree
from engine.trees.core.wording import describe_split
from engine.trees.editing import edits, growth_edits
from gui.document import Document

Edit = Callable[[Tree, Problem, Ints, int, Progress], Tree]
LEVELS_NAMED = 4


class Selection(NamedTuple):
    project: Project
    tree: Tree
    node: int

    @property
    def node_id(self) -> int:
        return int(self.tree.structure.ids[self.node])

    @property
    def is_leaf(self) -> bool:
        return bool(self.tree.structure.is_leaf[self.node])

    @property
    def name(self) -> str:
        annotation = self.tree.annotations.get(self.node_id)
        return annotation.name if annotation else ""

    @property
    def way(self) -> object:
        """The splits and branches from the root to the node, which identify its rows."""
        structure = self.tree.structure
        path = structure.path(self.node)
        return [structure.split(each) for each in path[:-1]], structure.nodes["branch"][
            path
        ].tolist()

    @property
    def title(self) -> str:
        """Such as "node 3" or "node 3 (Young renters)"."""
        return f"node {self.node_id}" + (f" ({self.name})" if self.name else "")


def selection(document: Document) -> Selection | None:
    project, tree, node = document.project, document.tree, document.node
    if project is None or tree is None or node is None:
        return None
    return Selection(project, tree, node)


def run_edit(document: Document, chosen: Selection, label: str, edit: Edit) -> None:
    """Queue an edit of the selected node, checking when it runs that the node is the same."""
    name, meant = chosen.project.active, (chosen.tree.schema.specs, chosen.way)

    def change(project: Project, progress: Progress) -> Project:
        tree = as_tree(project.models.get(name))
        node = tree.structure.find(chosen.node_id) if tree else None
        if (
            not tree
            or node is None
            or (tree.schema.specs, Selection(project, tree, node).way) != meant
        ):
            raise UserError("The tree changed before that edit could be made. Make it again.")
        edited = edit(tree, project.problem, project.partition.training, chosen.node_id, progress)
        return project if edited is tree else project.with_model(edited, name)

    document.run(label, change)


def split_edit(split: Split, regrow: bool) -> Edit:
    def edit(tree: Tree, problem: Problem, rows: Ints, node_id: int, progress: Progress) -> Tree:
        if regrow:
            return growth_edits.set_split_and_regrow(tree, problem, rows, node_id, split, progress)
        return edits.set_split(tree, problem, rows, node_id, split)

    return edit


def apply_split(document: Document, chosen: Selection, split: Split, regrow: bool) -> None:
    edit = split_edit(split, regrow)
    start = f"Split {chosen.title} on" if chosen.is_leaf else f"Change {chosen.title} to"
    above = rule_conditions(chosen.tree.structure, chosen.node, chosen.tree.schema)
    text = describe_split(split, chosen.tree.schema, LEVELS_NAMED, above)
    run_edit(document, chosen, f"{start} {text}{', and regrow below' if regrow else ''}", edit)
