"""The commands and panels of hand editing."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt

from gui.document import Document
from gui.window.actions import Area, Command, Feature, Menu, PanelSpec, has_tree, late

if TYPE_CHECKING:
    from gui.editing.drift import DriftPanel
    from gui.editing.node_panel import NodePanel
    from gui.window.main_window import Window

NODE: PanelSpec[NodePanel] = PanelSpec(
    "node", "Node", Area.RIGHT, late("gui.editing.node_panel:NodePanel"), 10
)
DRIFT: PanelSpec[DriftPanel] = PanelSpec(
    "drift", "New data", Area.RESULTS, late("gui.editing.drift:DriftPanel"), 70
)
POLICY_COMMANDS = ("set_action", "actions_by_rule", "risk_groups", "edit_money", "best_actions")
# The Node menu's plain keys act only where a node is in view, and never while typing elsewhere.
_KEYED_PANELS = ("canvas", "node", "leaves", "drift")


def _run(name: str) -> Callable[[Window], object]:
    package = "gui.editing.policy" if name in POLICY_COMMANDS else "gui.editing"
    return late(f"{package}.commands:{name}")


def _editable(document: Document) -> bool:
    return document.editable


def _selected(document: Document) -> bool:
    return document.node is not None


def _changeable(document: Document) -> bool:
    return document.editable and document.node is not None


def _locked(document: Document) -> bool:
    if document.tree is None or (node := document.node) is None:
        return False
    from engine.trees.core.marks import is_locked

    return is_locked(document.tree, node)


def _open(document: Document) -> bool:
    return _changeable(document) and not _locked(document)


def _is_leaf(document: Document) -> bool:
    return document.tree is not None and bool(document.tree.structure.is_leaf[document.node])


def _open_inner(document: Document) -> bool:
    return _open(document) and not _is_leaf(document)


def _open_branch(document: Document) -> bool:
    return _open(document) and document.node != 0


def _open_class_leaf(document: Document) -> bool:
    tree = document.tree
    return tree is not None and tree.schema.has_classes and _open(document) and _is_leaf(document)


def _has_risks(document: Document) -> bool:
    tree = document.tree
    return document.editable and bool(tree and tree.scale and len(tree.structure) > 1)


def _open_hand_made(document: Document) -> bool:
    if document.tree is None or (node := document.node) is None or not _open(document):
        return False
    from engine.trees.core.marks import is_hand_made

    return is_hand_made(document.tree, node)


def _node(
    order: int,
    name: str,
    text: str,
    keys: str,
    icon: str,
    enabled: Callable[[Document], bool],
    tip: str,
    checked: Callable[[Window], bool] | None = None,
) -> Command:
    return Command(
        name,
        text,
        Menu.NODE,
        _run(name),
        enabled,
        shortcut=keys,
        icon=f"mdi6.{icon}",
        order=order,
        tip=tip,
        checked=checked,
    )


# fmt: off
_NODE_COMMANDS = (
    _node(10, "split_best", "Split &best", "B", "source-fork", _open,
          "Apply the first candidate"),
    _node(11, "show_candidates", "Choose a c&andidate", "A", "format-list-numbered", _selected,
          "Go to the table of each column's best test"),
    _node(12, "edit_split", "&Edit test…", "E", "pencil-outline", _open,
          "Choose the column, cuts or groups yourself"),
    _node(20, "grow_level", "&Grow one level", "G", "arrow-expand-down", _open,
          "Grow one level: split each leaf at or below this node once"),
    _node(21, "grow_subtree", "Grow &subtree", "Shift+G", "file-tree-outline", _open,
          "Grow the subtree by the Grow settings, keeping hand work"),
    _node(30, "prune_below", "&Prune below", "Del; Backspace", "content-cut", _open_inner,
          "Make this node a leaf"),
    _node(31, "prune_weakest", "Prune &weakest split", "W", "minus-circle-outline", _open_inner,
          "Prune the weakest automatic split at or below this node"),
    _node(32, "merge_branches", "&Merge with sibling…", "M", "call-merge", _open_branch,
          "Merge this branch with a sibling"),
    _node(40, "set_action", "Set ac&tion…", "T", "gavel", _changeable,
          "Give the selected leaves an action, such as Approve. Ctrl+click selects several"),
    _node(40, "set_class", "Set &class…", "C", "tag-outline", _open_class_leaf,
          "Set the class that this leaf predicts"),
    _node(41, "annotate_node", "&Name and note…", "N; F2", "note-edit-outline", _changeable,
          "Give this node a name and a note"),
    _node(42, "lock_node", "&Lock", "L", "lock-outline", _changeable,
          "Lock this node against every change, by hand or automatic",
          lambda window: _locked(window.document)),
    _node(43, "release_node", "Make a&utomatic", "U", "autorenew", _open_hand_made,
          "Make it automatic: let regrowing and pruning change this node again"),
    _node(50, "show_node_rows", "Show &rows", "R", "table-eye", _selected,
          "Show all the rows of the selected nodes in the Data tab"),
    _node(51, "export_node_rows", "E&xport rows…", "", "table-arrow-right", _selected,
          "Save all the rows of the selected nodes"),
    Command("show_working", "Show the wor&king…", Menu.NODE,
            late("gui.editing.working:show_working"), has_tree, order=60,
            tip="Impurity curves, split information, and every cut of a number"),
)
# fmt: on

_POLICY = "&Actions and money"
_TREE_COMMANDS = (
    Command(
        "lone_root",
        "New tree from a &lone root",
        Menu.TREE,
        _run("lone_root"),
        shortcut="Ctrl+Shift+N",
        icon="mdi6.seed-outline",
        order=20,
        tip="Add a tree of one node, to build by hand",
    ),
    Command(
        "grow_tree_level",
        "Grow every leaf &one level",
        Menu.TREE,
        _run("grow_tree_level"),
        _editable,
        shortcut="Ctrl+]",
        order=21,
    ),
    Command(
        "prune_tree_weakest",
        "Prune the tree's &weakest split",
        Menu.TREE,
        _run("prune_tree_weakest"),
        _editable,
        shortcut="Ctrl+[",
        order=22,
    ),
    *(
        Command(name, text, Menu.TREE, _run(name), _editable, order=order, tip=tip, submenu=_POLICY)
        for order, name, text, tip in (
            (40, "actions_by_rule", "Actions &by rule…", "Such as Decline for rates above 8%"),
            (41, "edit_money", "Mone&y…", "What each action earns or loses"),
            (42, "best_actions", "Most pro&fitable actions", "Chosen on the training rows"),
        )
    ),
    Command(
        "risk_groups",
        "Join into ris&k groups…",
        Menu.TREE,
        _run("risk_groups"),
        _has_risks,
        order=43,
        tip="For a survival tree: join leaves of like hazard, by the training rows",
        contextual=True,
    ),
    Command(
        "check_new_data",
        "Apply to &new data…",
        Menu.TREE,
        lambda window: DRIFT.show(window).choose_file(),
        has_tree,
        icon="mdi6.file-compare",
        order=30,
        tip="See which nodes' shares and rates moved in another file with the same columns",
    ),
)


def _confine_keys(window: Window) -> None:
    pages = [page for name, page in window.workbench.pages.items() if name in _KEYED_PANELS]
    for command in _NODE_COMMANDS:
        action = window.action(command.name)
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        action.setShortcutVisibleInContextMenu(True)
        for page in pages:
            page.addAction(action)


FEATURE = Feature(
    commands=(*_NODE_COMMANDS, *_TREE_COMMANDS),
    panels=(
        NODE,
        PanelSpec("leaves", "Leaves", Area.RESULTS, late("gui.editing.leaves:LeavesPanel"), 50),
        DRIFT,
    ),
    install=_confine_keys,
)
