"""The open project, its history and the selection: all the state that panels share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from engine.arrays import Ints
from engine.data.core.options import ReadOptions
from engine.data.core.table import Table
from engine.evaluation.choice import LATER_FILE_KEY, SavedTestFile, saved_later_file
from engine.progress import Progress
from engine.project.history import History
from engine.project.losses import losses
from engine.project.project import Project, View
from gui.jobs import Jobs

if TYPE_CHECKING:
    from engine.model.protocol import Model
    from engine.trees.core.tree import Tree

Change = Callable[[Project, Progress], Project]


@dataclass(frozen=True)
class _Request:
    label: str
    change: Change
    key: str
    undoable: bool
    then: Callable[[], object] | None


@dataclass(frozen=True, eq=False)
class RowSelection:
    """Table rows picked in some panel, such as a cell of the confusion matrix."""

    label: str
    rows: Ints


class Document(QObject):
    """The open project, its history and the selection. Lives on the GUI thread."""

    # Another project was opened; `changed` follows.
    opened = Signal()
    # The project or the previewed tree is another object; also sent when a step is abandoned.
    changed = Signal()
    saved_changed = Signal()
    node_selected = Signal()
    rows_selected = Signal()
    record_changed = Signal()
    later_file_changed = Signal()
    # (question, what to call on yes, what to call on no)
    confirmation_needed = Signal(object)

    def __init__(self, jobs: Jobs, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = jobs
        self.history: History | None = None
        self.path: Path | None = None
        # Fingerprints of that file as this window read or wrote it, the latest last.
        self.file_versions: list[str] = []
        # Other tables chosen since the project was opened, such as a test file.
        self.files_read: set[Path] = set()
        self.view: View = {}
        self.preview: Tree | None = None
        # The node that edits apply to, and any that are selected along with it.
        self.selected_id: int | None = None
        self._also_selected: tuple[int, ...] = ()
        # The file that the Leaves and New data tabs apply the tree to.
        self.later_file: tuple[Path, ReadOptions] | None = None
        # The name of the one that the project was saved with, if it cannot be found.
        self.lost_later_file = ""
        self.row_selection: RowSelection | None = None
        # The id of the leaf that the what-if record or the current data row ends in.
        self.record_leaf_id: int | None = None
        self.record_row: int | None = None
        self._saved: Project | None = None
        self._requests: list[_Request] = []
        self._table: Table | None = None

    @property
    def project(self) -> Project | None:
        return self.history.project if self.history else None

    @property
    def tree(self) -> Tree | None:
        """The tree on the canvas: a preview if there is one, or else the active tree."""
        return self.preview or (self.project.tree if self.project else None)

    @property
    def model(self) -> Model | None:
        """The previewed tree, or else the active model."""
        return self.preview or (self.project.model if self.project else None)

    @property
    def editable(self) -> bool:
        return self.tree is not None and self.preview is None

    @property
    def node(self) -> int | None:
        """The index of the selected node in `tree`."""
        if self.tree is None or self.selected_id is None:
            return None
        return self.tree.structure.find(self.selected_id)

    @property
    def selected_ids(self) -> tuple[int, ...]:
        """With `selected_id` last."""
        return () if self.selected_id is None else (*self._also_selected, self.selected_id)

    @property
    def modified(self) -> bool:
        return self.project is not self._saved

    @property
    def busy(self) -> bool:
        return bool(self._requests)

    def open(
        self, project: Project, label: str, path: Path | None = None, view: View | None = None
    ) -> None:
        """Replace the project and its history. Ask about unsaved work before calling this."""
        self.jobs.drop(self)
        self._requests.clear()
        self.history = History(label, project)
        self.path, self.view, self._saved = path, view or {}, project
        self.selected_id = self.record_leaf_id = self.row_selection = self.preview = None
        self.record_row, self.file_versions, self.files_read = None, [], set()
        self._also_selected, self.later_file = (), None
        self._find_later_file()
        self.opened.emit()
        self._announce(None)

    def mark_saved(self, project: Project | None, path: Path | None) -> None:
        self._saved, self.path = project, path
        self.saved_changed.emit()

    def run(
        self,
        label: str,
        change: Change,
        *,
        key: str = "",
        undoable: bool = True,
        then: Callable[[], object] | None = None,
    ) -> None:
        """Make one step, in the background, after those already asked for.

        `change` gets the project as it is by then, so it should name nodes by id. It supersedes
        the last request if that has the same `key`, as when a control is changed twice.
        A step that discards hand work is confirmed first. `then` is called once it is made.
        """
        if key and self._requests and self._requests[-1].key == key:
            self._requests.pop()
        self._requests.append(_Request(label, change, key, undoable, then))
        if len(self._requests) == 1:
            self._start_next()

    def go_to(self, position: int) -> None:
        """Undo or redo to a step of the history."""
        if self.history is not None:
            self.jobs.drop(self)
            self._requests.clear()
            before = self.tree
            self.history.go_to(position)
            self._announce(before)

    def show_preview(self, tree: Tree | None) -> None:
        """Put a tree on the canvas, read-only, until the next step or a call with None."""
        if tree is not self.preview:
            self.preview = tree
            self.changed.emit()

    def select_node(self, node_id: int | None) -> None:
        self.select_nodes([] if node_id is None else [int(node_id)])

    def select_nodes(self, node_ids: Sequence[int]) -> None:
        """The last becomes `selected_id`."""
        if tuple(node_ids) != self.selected_ids:
            self.selected_id = node_ids[-1] if node_ids else None
            self._also_selected = tuple(node_ids[:-1])
            self.node_selected.emit()

    def use_later_file(self, path: Path, options: ReadOptions) -> None:
        if self.later_file != (path, options):
            self.later_file, self.lost_later_file = (path, options), ""
            self.view[LATER_FILE_KEY] = SavedTestFile.entry(path, options)
            self.mark_saved(None, self.path)
            self.later_file_changed.emit()

    def forget_later_file(self) -> None:
        self.later_file = None
        self.view.pop(LATER_FILE_KEY, None)
        self.later_file_changed.emit()

    def _find_later_file(self) -> None:
        saved = saved_later_file(self.view)
        if path := saved.find(self.path):
            self.later_file = path, saved.options
            self.files_read.add(path)
        self.lost_later_file = "" if path else saved.name

    def select_rows(self, selection: RowSelection | None) -> None:
        self.row_selection = selection
        self.rows_selected.emit()

    def light_path_to(self, leaf_id: int | None, row: int | None = None) -> None:
        """Highlight a record's path. `row` is its table row, if it is one."""
        self.record_row = row
        self.record_leaf_id = None if leaf_id is None else int(leaf_id)
        self.record_changed.emit()

    def _start_next(self) -> None:
        project = self.project
        if project is None or not self._requests:
            self._requests.clear()
            return
        request = self._requests[0]

        def work(progress: Progress) -> tuple[Project, str]:
            changed = request.change(project, progress).with_caches_filled()
            return changed, losses(project, changed)

        self.jobs.start(
            self,
            work,
            lambda result: self._confirm(request, *result),
            label=request.label,
            failed=self._abandon,
        )

    def _confirm(self, request: _Request, project: Project, lost: str) -> None:
        if not lost:
            self._apply(request, project)
            return
        question = f"{lost} You can undo it."
        self.confirmation_needed.emit(
            (question, lambda: self._apply(request, project), lambda: self._abandon(None))
        )

    def _apply(self, request: _Request, project: Project) -> None:
        if self.history is None or not self._requests or self._requests[0] is not request:
            return
        before = self.tree
        if request.undoable and project is not self.project:
            self.history.push(request.label, project)
        elif not request.undoable:
            self._saved = self._saved if self.modified else project
            self.history.amend(project)
        del self._requests[0]
        self._start_next()
        self._announce(before)
        if request.then is not None:
            request.then()

    def _abandon(self, error: Exception | None) -> None:
        self._requests.clear()
        self._announce(self.tree)
        if error is not None:
            self.jobs.failed.emit(error)

    def _announce(self, before: Tree | None) -> None:
        """Tell the panels, after moving the selection to its nearest ancestor that still exists."""
        self.preview = None
        self._forget_other_rows()
        tree, previous = self.tree, self.selected_id
        if tree is None:
            self.selected_id = None
        elif self.node is None:
            old = before.structure.find(previous) if before and previous is not None else None
            lineage: list[int] = []
            if before and old:
                lineage = before.structure.ids[before.structure.path(old)].tolist()
            surviving = (at for at in lineage[::-1] if tree.structure.find(at) is not None)
            self.selected_id = next(surviving, int(tree.structure.ids[0]))
        also = self._also_selected
        if also:
            kept = set(tree.structure.ids.tolist() if tree else ()) - {self.selected_id}
            self._also_selected = tuple(each for each in also if each in kept)
        self.changed.emit()
        if (self.selected_id, self._also_selected) != (previous, also):
            self.node_selected.emit()

    def _forget_other_rows(self) -> None:
        """Row numbers mean nothing in a table that was read anew, which shares no column."""
        old, self._table = self._table, self.project.table if self.project else None
        if old is None or self._table is None or old is self._table:
            return
        shared = {id(column.values) for column in old.columns}
        if not any(id(column.values) in shared for column in self._table.columns):
            self.row_selection = self.record_row = self.record_leaf_id = None
