"""What the Node menu's commands and the whole-tree edits do."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtGui import QCursor

from engine.progress import Progress
from engine.project.project import Project
from engine.trees.core import marks
from engine.trees.core.settings import TreeSettings
from engine.trees.core.tree import Tree
from engine.trees.core.wording import branch_text
from engine.trees.editing import edits, growth_edits
from gui.editing.feature import NODE
from gui.editing.note_dialog import NoteDialog
from gui.editing.steps import LEVELS_NAMED, Edit, Selection, run_edit, selection
from gui.widgets.dialogs import choose_file_to_save, passing_menu
from gui.widgets.owner import save_in_background
from gui.widgets.text import menu_text
from gui.window.main_window import Window

_MOST_PARTNERS = 50


def _selected(window: Window) -> Selection:
    chosen = selection(window.document)
    assert chosen is not None
    return chosen


def _edit(window: Window, label: str, edit: Edit) -> None:
    """`label` has braces where the node's title goes."""
    chosen = _selected(window)
    run_edit(window.document, chosen, label.format(chosen.title), edit)


def rowless(edit: Callable[[Tree, int], Tree]) -> Edit:
    return lambda tree, _problem, _rows, node_id, _progress: edit(tree, node_id)


def choose_from(
    window: Window, options: Sequence[tuple[str, Callable[[], None]]], ticked: int
) -> None:
    menu = passing_menu(window)
    menu.setObjectName("node_choices")
    for at, (text, chosen) in enumerate(options):
        action = menu.addAction(menu_text(text), chosen)
        action.setCheckable(at == ticked)
        action.setChecked(at == ticked)
    pointer, frame = QCursor.pos(), window.frameGeometry()
    menu.popup(pointer if frame.contains(pointer) else frame.center())
    menu.setActiveAction(menu.actions()[max(ticked, 0)])


def split_best(window: Window) -> None:
    _edit(window, "Split {} on its best test", growth_edits.split_best)


def show_candidates(window: Window) -> None:
    NODE.show(window).candidates.setFocus()


def edit_split(window: Window) -> None:
    from gui.editing.split_editor import SplitEditor

    SplitEditor(window, _selected(window)).open()


def grow_level(window: Window) -> None:
    _edit(window, "Grow one level below {}", growth_edits.grow_level)


def grow_subtree(window: Window) -> None:
    _edit(window, "Grow the subtree of {}", growth_edits.grow_subtree)


def prune_below(window: Window) -> None:
    _edit(window, "Prune below {}", rowless(edits.prune_below))


def prune_weakest(window: Window) -> None:
    _edit(window, "Prune the weakest split under {}", rowless(edits.prune_weakest))


def merge_branches(window: Window) -> None:
    chosen = _selected(window)
    structure = chosen.tree.structure

    def merge(other: int) -> None:
        other_id = int(structure.ids[other])
        run_edit(
            window.document,
            chosen,
            f"Merge node {other_id} into {chosen.title}",
            lambda tree, problem, rows, node_id, _: edits.merge_branches(
                tree, problem, rows, node_id, other_id
            ),
        )

    def caption(other: int) -> str:
        branch = branch_text(structure, other, chosen.tree.schema, LEVELS_NAMED)
        return f"Merge with node {structure.ids[other]}: {branch}"

    partners = edits.merge_partners(structure, chosen.node)
    if len(partners) > _MOST_PARTNERS:
        # A menu cannot be searched, and the parent's editor can.
        window.document.select_node(int(structure.ids[structure.parent[chosen.node]]))
        window.action("edit_split").trigger()
        return
    choose_from(window, [(caption(other), partial(merge, other)) for other in partners], -1)


def set_class(window: Window) -> None:
    chosen = _selected(window)
    classes = chosen.tree.schema.classes

    def choose(position: int | None) -> None:
        wanted = "by its rows" if position is None else f"as {classes[position]}"
        edit = rowless(lambda tree, node_id: marks.set_class(tree, node_id, position))
        run_edit(window.document, chosen, f"Class {chosen.title} {wanted}", edit)

    options = [(name, partial(choose, at)) for at, name in enumerate(classes)]
    fixed = int(chosen.tree.structure.nodes["fixed_class"][chosen.node])
    choose_from(window, [("As its rows decide", partial(choose, None)), *options], fixed + 1)


def annotate_node(window: Window) -> None:
    chosen = _selected(window)

    def save(name: str, note: str) -> None:
        edit = rowless(lambda tree, node_id: marks.annotate(tree, node_id, name, note))
        label = f"Name node {chosen.node_id} “{name}”"
        if not name or name == chosen.name:
            label = f"Change the name or note of {chosen.title}"
        run_edit(window.document, chosen, label, edit)

    present = chosen.tree.annotation_at(chosen.node)
    NoteDialog(window, f"Node {chosen.node_id}", present, save).open()


def lock_node(window: Window) -> None:
    chosen = _selected(window)
    lock = not marks.is_locked(chosen.tree, chosen.node)
    edit = rowless(lambda tree, node_id: marks.set_locked(tree, node_id, lock))
    _edit(window, "Lock {}" if lock else "Unlock {}", edit)


def release_node(window: Window) -> None:
    _edit(window, "Make {} automatic", rowless(marks.release))


def show_node_rows(window: Window) -> None:
    """The Data tab follows the selected nodes once no other rows are picked."""
    window.document.select_rows(None)
    window.show_panel("data")


def export_node_rows(window: Window) -> None:
    """All of them, whatever the Data tab's filters are."""
    from engine.data.writing.formats import TABLE_FORMATS
    from engine.project.data_view import make_data_view
    from engine.project.data_view_output import export_rows

    (project, tree, _), ids = _selected(window), window.document.selected_ids

    def write(path: Path, progress: Progress) -> None:
        data_view = make_data_view(project, tree, progress)
        export_rows(path, data_view.table.columns, data_view.rows_at(*ids), progress)

    stem = f"node {ids[0]} rows" if len(ids) == 1 else "selected rows"
    if path := choose_file_to_save(window, "Export the rows", stem, TABLE_FORMATS):
        save_in_background(window, path, partial(write, path), "Exporting the rows")


def lone_root(window: Window) -> None:
    def change(project: Project, _: Progress) -> Project:
        project.problem.check()
        settings = project.tree.recipe.without_chosen_size() if project.tree else TreeSettings()
        settings = replace(settings, only_columns=())
        root = edits.lone_root(settings, project.problem, project.partition.training)
        return project.with_model(root, project.free_name("By hand"))

    window.document.run("Start a tree from a lone root", change)
    NODE.show(window)
    window.show_panel("canvas")


def _edit_whole_tree(window: Window, label: str, edit: Edit) -> None:
    project, tree = window.document.project, window.document.tree
    assert project is not None and tree is not None
    run_edit(window.document, Selection(project, tree, 0), label, edit)


def grow_tree_level(window: Window) -> None:
    _edit_whole_tree(window, "Grow every leaf one level", growth_edits.grow_level)


def prune_tree_weakest(window: Window) -> None:
    _edit_whole_tree(window, "Prune the weakest split", rowless(edits.prune_weakest))
