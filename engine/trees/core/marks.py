"""Hand edits that leave the shape of a tree alone: classes, names, notes and locks."""

from dataclasses import replace

from engine.errors import UserError
from engine.trees.core.structure import Mark
from engine.trees.core.tree import Annotation, Tree

_NONE = Mark(0)


def find_node(tree: Tree, node_id: int) -> int:
    node = tree.structure.find(node_id)
    if node is None:
        raise UserError(f"The tree has no node {node_id}.")
    return node


def has_mark(tree: Tree, node: int, marks: Mark) -> bool:
    return bool(int(tree.structure.nodes["marks"][node]) & marks)


def is_hand_made(tree: Tree, node: int) -> bool:
    return has_mark(tree, node, Mark.HAND) or bool(tree.structure.nodes["fixed_class"][node] >= 0)


def is_locked(tree: Tree, node: int) -> bool:
    return has_mark(tree, node, Mark.LOCKED)


def unlocked_node(tree: Tree, node_id: int) -> int:
    """The index of a node that may be edited."""
    node = find_node(tree, node_id)
    if is_locked(tree, node):
        raise UserError(f"Node {node_id} is locked. Unlock it first.")
    return node


def with_marks(tree: Tree, node: int, add: Mark = _NONE, remove: Mark = _NONE) -> Tree:
    marks = int(tree.structure.nodes["marks"][node]) & ~int(remove) | int(add)
    return replace(tree, structure=tree.structure.with_field("marks", node, marks))


def set_class(tree: Tree, node_id: int, position: int | None) -> Tree:
    """Make a leaf predict this class whatever its rows say; None lets them decide again."""
    node = unlocked_node(tree, node_id)
    if not tree.structure.is_leaf[node]:
        raise UserError(f"Only a leaf has a class to set, and node {node_id} has a test.")
    if position is not None and not 0 <= position < len(tree.schema.classes):
        raise UserError("The target has no such class.")
    chosen = -1 if position is None else position
    if tree.structure.nodes["fixed_class"][node] == chosen:
        return tree
    return replace(tree, structure=tree.structure.with_field("fixed_class", node, chosen))


def annotate(tree: Tree, node_id: int, name: str, note: str) -> Tree:
    """Give a node a name and a note. A locked node takes them too."""
    node = find_node(tree, node_id)
    annotation = Annotation(" ".join(name.split()), note.strip())
    if annotation == tree.annotation_at(node):
        return tree
    others = {each: text for each, text in tree.annotations.items() if each != node_id}
    if annotation == Annotation():
        return replace(with_marks(tree, node, remove=Mark.NOTED), annotations=others)
    noted = with_marks(tree, node, add=Mark.NOTED)
    return replace(noted, annotations={**others, node_id: annotation})


def set_locked(tree: Tree, node_id: int, locked: bool) -> Tree:
    node = find_node(tree, node_id)
    return with_marks(tree, node, Mark.LOCKED if locked else _NONE, Mark.LOCKED)


def release(tree: Tree, node_id: int) -> Tree:
    """Let automatic steps change this node again. Nothing changes until one of them runs."""
    node = unlocked_node(tree, node_id)
    released = with_marks(tree, node, remove=Mark.HAND)
    return replace(released, structure=released.structure.with_field("fixed_class", node, -1))
