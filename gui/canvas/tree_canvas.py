"""The diagram with its tools, following the selection, the search and the record."""

from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from engine.arrays import Ints
from engine.project.growing import grown_anyway
from engine.trees.core.tree import Tree
from engine.trees.diagram.card_search import find_nodes
from engine.trees.diagram.cards import Checks, check_nodes
from gui.canvas.arranger import Arranger
from gui.canvas.bar import FOLD_ACTIONS, LOOK_ACTIONS, Bar, Notice
from gui.canvas.view import TreeView
from gui.document import Document
from gui.rendering.diagram import READABLE
from gui.widgets.dialogs import passing_menu
from gui.widgets.layout import vbox
from gui.window.actions import Menu
from gui.window.main_window import Window

# A record's path lights up at this many milliseconds a test, and faster if it is long.
_STEP_TIME = 110
_MOST_STEPS = 8
_NODE_MENU = (("fold_node", "unfold_below"),)
_BACKGROUND_MENU = (
    ("fit_tree", "actual_size"),
    FOLD_ACTIONS,
    LOOK_ACTIONS,
    ("export_diagram", "copy_diagram"),
)


class TreeCanvas(QWidget):
    """The diagram with its tools, for as long as the document has a tree."""

    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window, self._document = window, window.document
        self.view, self.bar = TreeView(), Bar(window)
        self.arranger = Arranger(window.document, self.view)
        self.preview_notice = Notice("leave_preview", "Close the preview")
        self.path_notice = Notice("clear_path", "Clear")
        self.pattern_notice = Notice("grow_anyway", "Grow anyway")
        self.pattern_notice.message.setWordWrap(True)
        self.late_notice = Notice("change_dealing", "Hold out other rows…")
        self.late_notice.button.clicked.connect(lambda: window.action("deal_rows").trigger())
        self.checks: Checks | None = None
        self._checked: tuple[Tree, object] | None = None
        self._found: Ints = np.empty(0, np.int64)
        self._path: list[int] = []
        self._lit_count = 0
        # The selection that the view last went to. A project opens where it was left instead.
        self._followed_id: int | None = None
        self._lighting = QTimer(self, interval=_STEP_TIME)
        vbox(
            self.bar,
            self.pattern_notice,
            self.late_notice,
            (self.view, 1),
            self.preview_notice,
            self.path_notice,
            on=self,
            margins=0,
            spacing=2,
        )
        self.setFocusProxy(self.view)
        self._connect(window.document)

    def refresh(self) -> None:
        project, tree = self._document.project, self._document.tree
        if project is None or tree is None:
            self.arranger.clear()
            return
        if self._followed_id is None:
            self._followed_id = self._document.selected_id
        partition = project.partition
        compared = self.arranger.settings.held_out and len(partition.test) > 0
        if self._checked != (wanted := (tree, partition) if compared else None):
            self._checked, self.checks = wanted, None
            self._document.jobs.drop(self)
            if compared:
                self._document.jobs.start(
                    self, lambda _: check_nodes(tree, project.problem, partition), self._show_checks
                )
        preview = f"Preview of a tree with {tree.summary()}. The project is unchanged."
        self.preview_notice.say(preview if self._document.preview else "")
        unsplit = tree.why_one_leaf and not self._document.preview
        late = project.late_class_note if unsplit else ""
        self.pattern_notice.say(tree.why_one_leaf if unsplit and not late else "")
        self.late_notice.say(late)
        self._found = find_nodes(tree, self.bar.search.text())
        self.view.wants_overview = self.arranger.settings.overview
        self.arranger.show_tree(tree, compared, self.checks)

    def change(self, **changes: Any) -> None:
        self.arranger.change(**changes)
        self.refresh()

    def fold_selected(self, wholly: bool) -> None:
        self.arranger.toggle_fold(self._document.node or 0, wholly)

    def start_search(self) -> None:
        self.bar.search.setFocus()
        self.bar.search.selectAll()

    def catch_up(self) -> None:
        """Go to what was picked in other tabs while this one was hidden."""
        self._show_selection()
        self._light_path()

    def _connect(self, document: Document) -> None:
        view, search = self.view, self.bar.search
        document.opened.connect(self._reopen)
        document.node_selected.connect(self._show_selection)
        document.record_changed.connect(self._light_path)
        self.arranger.arranged.connect(self._show_arrangement)
        view.resized.connect(self._offer_folds)
        view.picked.connect(self._pick)
        view.toggled.connect(self._toggle)
        view.activated.connect(self._activate)
        view.fold_toggled.connect(self.arranger.toggle_fold)
        view.menu_wanted.connect(self._show_menu)
        view.escaped.connect(self._escape)
        self.preview_notice.button.clicked.connect(lambda: document.show_preview(None))
        self.path_notice.button.clicked.connect(lambda: document.light_path_to(None))
        self.pattern_notice.button.clicked.connect(
            lambda: document.run("Grow anyway", grown_anyway)
        )
        self._lighting.timeout.connect(self._light_next)
        self.bar.levels.valueChanged.connect(
            lambda depth: self.arranger.limit_depth(int(depth) or None)
        )
        search.textChanged.connect(self._search)
        search.returnPressed.connect(lambda: self._next_found(1))
        for keys, call in (
            ("Shift+Return", lambda: self._next_found(-1)),
            ("Esc", self._end_search),
        ):
            QShortcut(QKeySequence(keys), search, call).setContext(
                Qt.ShortcutContext.WidgetShortcut
            )

    @property
    def _current(self) -> Tree | None:
        """The document's tree, if it is also the one in sight."""
        diagram = self.view.diagram
        showing = self.isVisible() and diagram is not None and diagram.tree is self._document.tree
        return self._document.tree if showing else None

    def _reopen(self) -> None:
        self._followed_id = None
        self.arranger.reopen()
        self.bar.search.clear()

    def _show_checks(self, checks: Checks) -> None:
        self.checks = checks
        if self._current is not None:
            self.refresh()

    def _offer_folds(self) -> None:
        if (diagram := self.view.diagram) is not None:
            crowded = self.view.camera.fitting_zoom < READABLE
            self.bar.show_diagram(diagram, self.arranger.settings.depth_limit, crowded)

    def _show_arrangement(self) -> None:
        if (diagram := self.view.diagram) is None:
            return
        self._offer_folds()
        self.bar.legend.show_tree(diagram.drafts, self.view.diagram_palette)
        self._trace_record()
        self._highlight()

    def _highlight(self) -> None:
        diagram, highlights = self.view.diagram, self.view.highlights
        if diagram is None or diagram.tree is not self._document.tree:
            return
        node = self._document.node
        highlights.selected = None if node is None else diagram.standing_for(node)
        ids = self._document.selected_ids
        several = np.flatnonzero(np.isin(diagram.tree.structure.ids, ids if ids[1:] else ()))
        highlights.among_selected, highlights.found = (
            np.unique(np.searchsorted(diagram.nodes, each, "right") - 1)
            for each in (several, self._found)
        )
        lit = self._path[: self._lit_count] if self._lighting.isActive() else self._path
        highlights.lit = diagram.lineage(diagram.standing_for(lit[-1])) if lit else []
        rank = np.flatnonzero(self._found == node)
        total = f"{len(self._found):,}"
        self.bar.found.setText(f"{rank[0] + 1:,} of {total}" if len(rank) else f"{total} found")
        self.bar.found.setVisible(bool(self.bar.search.text().strip()))
        if node is not None:
            self.view.setAccessibleDescription(diagram.drafts.cards.description(node))
        self.view.redraw()

    def _show_selection(self) -> None:
        node, node_id = self._document.node, self._document.selected_id
        if self._current is not None and node is not None and node_id != self._followed_id:
            self._followed_id = node_id
            self.arranger.show_node(node)
        self._highlight()

    def _pick(self, node: int) -> None:
        if (tree := self._current) is not None:
            self._document.select_node(int(tree.structure.ids[node]))
            self.arranger.show_node(node)

    def _toggle(self, node: int) -> None:
        """A node takes the place of any selected one above it, such as the root at the start."""
        if (tree := self._current) is not None:
            ids, path = self._document.selected_ids, tree.structure.ids[tree.structure.path(node)]
            node_id, others = int(path[-1]), np.setdiff1d(ids, path).tolist()
            self._document.select_nodes(others if others and node_id in ids else [*others, node_id])

    def _activate(self, node: int) -> None:
        diagram = self.view.diagram
        if diagram is not None and diagram.is_folded[diagram.standing_for(node)]:
            self.arranger.toggle_fold(node)
        else:
            self._window.action("edit_split").trigger()

    def _escape(self) -> None:
        if self._document.preview is not None:
            self._document.show_preview(None)
        elif self._path:
            self._document.light_path_to(None)
        else:
            self.bar.search.clear()

    def _show_menu(self, where: QPoint, for_node: bool) -> None:
        menu = passing_menu(self)
        if for_node:
            menu.addActions(self._window.menus[Menu.NODE].actions())
        for names in _NODE_MENU if for_node else _BACKGROUND_MENU:
            menu.addSeparator()
            menu.addActions([self._window.action(name) for name in names])
        menu.popup(where)

    def _trace_record(self) -> None:
        document, tree = self._document, self._document.tree
        leaf = None
        if tree is not None and document.preview is None and document.record_leaf_id is not None:
            leaf = tree.structure.find(document.record_leaf_id)
        self._path = [] if tree is None or leaf is None else tree.structure.path(leaf)
        text = ""
        if leaf is not None and self.arranger.drafts is not None:
            answer = self.arranger.drafts.cards.content.answer(leaf)
            if tree is not None and (action := tree.action_at(leaf)):
                answer += f". Action: {action}"
            text = (
                f"The record's path ends at node {document.record_leaf_id}, which predicts {answer}"
            )
        self.path_notice.say(text)

    def _light_path(self) -> None:
        if self._current is None:
            return
        before = set(self._path)
        self._trace_record()
        if self._path:
            # The part shared with the last record's path stays lit.
            self._lit_count = max(len(before.intersection(self._path)), 1)
            self._lighting.start()
            self.arranger.show_path(self._path[-1])
        self._highlight()

    def _light_next(self) -> None:
        self._lit_count += 1 + len(self._path) // _MOST_STEPS
        if self._lit_count >= len(self._path):
            self._lighting.stop()
        self._highlight()

    def _search(self, text: str) -> None:
        if (tree := self._document.tree) is not None:
            self._found = find_nodes(tree, text)
            self._highlight()

    def _next_found(self, step: int) -> None:
        if not len(self._found):
            return
        at = np.searchsorted(self._found, self._document.node or 0, "right" if step > 0 else "left")
        node = int(self._found[(at - (step < 0)) % len(self._found)])
        self._pick(node)
        self.arranger.show_node(node, readable=True)

    def _end_search(self) -> None:
        self.bar.search.clear()
        self.view.setFocus()
