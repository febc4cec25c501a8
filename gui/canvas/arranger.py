"""What is folded and where the view is, as the tree, the selection and the settings change."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

import msgspec
import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from engine.arrays import Ints, Mask
from engine.trees.core.tree import Tree
from engine.trees.diagram.card_folds import folds_showing, folds_within, revealing, shown_nodes
from engine.trees.diagram.cards import Cards, Checks
from gui.canvas.camera import FAR, GLANCE
from gui.canvas.draft_choices import DraftChoices
from gui.canvas.settings import CanvasSettings, read_settings, write_settings
from gui.canvas.view import TreeView
from gui.document import Document
from gui.rendering.diagram import AIR, COMFORTABLE, READABLE, Diagram
from gui.rendering.drafting import Drafts
from gui.rendering.fonts import Fonts
from gui.rendering.options import Direction
from gui.rendering.surfaces import Box

_MOST_LEVELS = 8
# Larger diagrams are laid out in the background.
_MOST_AT_ONCE = 12_000
# How many branches one unfolding or one edit brings into sight.
_MOST_NEW_BRANCHES = 24
_TAG_MARGIN = 12


class Arranger(QObject):
    """Keeps the folds and the view in step with the tree. A preview has its own."""

    # The view has another diagram.
    arranged = Signal()

    def __init__(self, document: Document, view: TreeView) -> None:
        super().__init__(view)
        self._document, self._view, self._camera = document, view, view.camera
        self._fonts = Fonts()
        self.settings = read_settings(document.view)
        self.drafts: Drafts | None = None
        self._choices: DraftChoices | None = None
        self._before_preview: CanvasSettings | None = None
        # The project's tree as last shown, after what it was grown from.
        self._known: tuple[object, Tree] | None = None
        self._known_folds: Mask = np.zeros(0, bool)
        self._folds: Mask = np.zeros(0, bool)
        view.moved.connect(self._keep_camera)
        # One change of tab resizes the view several times.
        self._resizing = QTimer(self, singleShot=True, interval=0)
        self._resizing.timeout.connect(self._fold_to_size)
        view.resized.connect(self._resized)

    def reopen(self) -> None:
        """Start again, because another project was opened."""
        self.settings = read_settings(self._document.view)
        self._known = self._before_preview = None
        self.clear()

    def clear(self) -> None:
        self._document.jobs.drop(self)
        self.drafts = None
        self._view.clear()

    def show_tree(self, tree: Tree, compared: bool, checks: Checks | None) -> None:
        document, was = self._document, self.drafts
        rated_class = document.project.rated_class if document.project else None
        cards = Cards(
            tree, self.settings.full_cards, compared, checks, rated_class, self.settings.impurity
        )
        self.drafts = Drafts(cards, self._fonts, _MOST_LEVELS)
        if was is not None and was.tree is tree:
            self._arrange(self._steady())
        elif document.preview is not None:
            self._before_preview = self._before_preview or self.settings
            self._start_afresh()
        else:
            self._show_project_tree(tree, returning=was is None or bool(self._before_preview))

    def change(self, **changes: Any) -> None:
        self.settings = saved = msgspec.structs.replace(self.settings, **changes)
        if (before := self._before_preview) is not None:
            saved = msgspec.structs.replace(
                saved, folded=before.folded, zoom=before.zoom, centre=before.centre
            )
        write_settings(self._document.view, saved)

    def folded_ids(self) -> tuple[int, ...]:
        tree = self._tree()
        return tuple(tree.structure.ids[self._folds].tolist()) if tree else ()

    def turn(self) -> None:
        downward = self.settings.direction is Direction.DOWN
        self.change(direction=Direction.RIGHT if downward else Direction.DOWN, zoom=None)
        self._arrange()

    def limit_depth(self, depth: int | None) -> None:
        """Show all levels down to a depth, or with None as much as can be read."""
        self.change(depth_limit=depth, folded=() if depth else None, everything=False, zoom=None)
        self._arrange()

    def unfold_all(self) -> None:
        self.change(depth_limit=None, folded=(), everything=True, zoom=None)
        self._arrange()

    def fit(self) -> None:
        self._camera.fit()
        if self._camera.zoom < READABLE:
            self._keep_folds(self._folds)
        self.change(zoom=None)
        self._view.redraw()

    def toggle_fold(self, node: int, wholly: bool = False) -> None:
        """`wholly` unfolds all that is below the node."""
        tree = self._tree()
        if tree is None or self._document.jobs.running(self) or tree.structure.is_leaf[node]:
            return
        structure, folds = tree.structure, self._folds.copy()
        folds[node] = not folds[node]
        if wholly:
            folds[node : structure.end[node]] = False
        elif not folds[node]:
            folds |= folds_within(tree, shown_nodes(structure, folds, node), _MOST_NEW_BRANCHES)
        selected = self._document.node
        if selected is not None and node < selected < structure.end[node]:
            self._document.select_node(int(structure.ids[node]))
        self._refold(folds, node, family=True)

    def show_node(self, node: int, readable: bool = False) -> None:
        """Unfold and pan as little as brings a node into view."""
        if (tree := self._tree()) is None or self._document.jobs.running(self):
            return
        if (folds := revealing(tree.structure, self._folds, node)) is not self._folds:
            self._refold(folds, node)
        if self._document.jobs.running(self):
            return
        before = self._camera.zoom, self._camera.centre
        if readable and self._camera.zoom < READABLE:
            self._camera.zoom = COMFORTABLE
            self._look_at(node)
        self._bring_in(node)
        if (self._camera.zoom, self._camera.centre) != before:
            self._keep_camera()
        self._view.redraw()

    def show_path(self, leaf: int) -> None:
        """As `show_node`, with as much of the way from the root as can still be read."""
        self.show_node(leaf)
        camera, diagram = self._camera, self._view.diagram
        if diagram is None:
            return
        whole = reduce(
            Box.united, map(diagram.node_box, diagram.lineage(diagram.standing_for(leaf)))
        )
        if not camera.area.holds(whole):
            fitting = min(camera.room[0] / whole.width, camera.room[1] / whole.height)
            camera.zoom = min(camera.zoom, fitting) if fitting > GLANCE else camera.zoom
            camera.bring_in(whole)
            self._bring_in(leaf)
            self._keep_camera()
            self._view.redraw()

    def _tree(self) -> Tree | None:
        return self.drafts.tree if self.drafts else None

    def _start_afresh(self) -> None:
        """Reset the folds and view for an unrelated tree, keeping only "show all levels"."""
        everything = self.settings.everything or self.settings.depth_limit is not None
        self.change(folded=() if everything else None, zoom=None)
        self._arrange()

    def _show_project_tree(self, tree: Tree, returning: bool) -> None:
        project, before = self._document.project, self._before_preview
        origin = project and (project.active, project.partition, tree.recipe, tree.schema)
        known, self._known = self._known, (origin, tree)
        if before is not None:
            self._before_preview = None
            self.change(folded=before.folded, zoom=before.zoom, centre=before.centre)
        if known is None or known[1] is tree:
            self._arrange(self._restore_camera)
            return
        if known[0] != origin:
            self._start_afresh()
            return
        node = self._document.node or 0
        if self.settings.folded is not None or node:
            self._keep_folds(self._folds_after_edit(known[1], tree, node))
        steady = self._restore_camera if returning else self._steady()

        def follow() -> None:
            steady()
            if self.settings.zoom is None and self._camera.zoom < READABLE <= was_zoom:
                self._camera.zoom = COMFORTABLE
                self._look_at(node)
                self._camera.use_room()
                self._keep_camera()
            if self.settings.zoom is not None:
                self._bring_in(node, family=True)
                self._keep_camera()

        was_zoom = self._camera.zoom
        self._arrange(follow)

    def _folds_after_edit(self, old: Tree, tree: Tree, node: int) -> Mask:
        """The same folds, but with the edited node open and not too much that is new in sight."""
        structure = tree.structure
        folds = np.isin(structure.ids, old.structure.ids[self._known_folds]) & ~structure.is_leaf
        was = old.structure.find(int(structure.ids[node]))
        if was is not None and old.structure.end[was] - was != structure.end[node] - node:
            folds[node] = False
        shown = shown_nodes(structure, folds)
        settled = old.structure.ids[~old.structure.is_leaf]
        new = shown[np.isin(structure.ids[shown], settled, invert=True)]
        if not self.settings.everything:
            folds |= folds_within(tree, new, _MOST_NEW_BRANCHES)
        return revealing(structure, folds, node)

    def _keep_folds(self, folds: Mask) -> None:
        """Make these the user's own. A depth limit stays only if they obey it."""
        if (tree := self._tree()) is None:
            return
        structure, limit = tree.structure, self.settings.depth_limit
        if limit is not None:
            if structure.depth[shown_nodes(structure, folds)].max() > limit:
                limit = None
            else:
                folds = folds & (structure.depth != limit)
        self.change(folded=tuple(structure.ids[folds].tolist()), depth_limit=limit)

    def _refold(self, folds: Mask, node: int, family: bool = False) -> None:
        steady = self._steady(node, following=False)

        def follow() -> None:
            steady()
            if self._camera.zoom < self._camera.fitting_zoom and self._camera.zoom < FAR:
                self._camera.fit()
            self._bring_in(node, family)
            self._keep_camera()

        self._keep_folds(folds)
        self._arrange(follow)

    def _steady(self, node: int | None = None, following: bool = True) -> Callable[[], None]:
        """A function that keeps a node, by default the selected one, in place on the screen."""
        old, camera, tree = self._view.diagram, self._camera, self._tree()
        if old is None or tree is None:
            return self._restore_camera
        node = (self._document.node or 0) if node is None else node
        at = old.standing_for(old.tree.structure.find(int(tree.structure.ids[node])) or 0)
        anchor_id = int(old.tree.structure.ids[old.nodes[at]])
        zoom, was = camera.zoom, camera.to_screen(_top_of(old, at))

        def steady() -> None:
            if (diagram := self._view.diagram) is None or (
                following and self.settings.zoom is None
            ):
                return
            now = _top_of(diagram, diagram.standing_for(tree.structure.find(anchor_id) or 0))
            camera.zoom = zoom
            camera.pin((now.x, now.y), (was.x, was.y))
            self._keep_camera()

        return steady

    def _arrange(self, then: Callable[[], None] | None = None) -> None:
        """Lay the tree out by the settings, fit the view to it, and then move the view."""
        if self.drafts is None:
            return
        drafts = self._suited_to_room(self.drafts)
        structure, settings, jobs = drafts.tree.structure, self.settings, self._document.jobs
        downward = settings.direction is Direction.DOWN
        if settings.folded is None:
            folds = folds_showing(structure, Diagram.fitting(drafts, self._camera.room, downward))
        else:
            folds = np.isin(structure.ids, settings.folded)
        if settings.depth_limit is not None:
            folds |= structure.depth == settings.depth_limit
        self._folds = folds = folds & ~structure.is_leaf
        if self._before_preview is None:
            self._known_folds = folds
        nodes: Ints = shown_nodes(structure, folds)
        exact = len(nodes) <= drafts.most_measured
        sizes = drafts.measured(nodes) if exact else drafts.estimated(nodes)

        def show(diagram: Diagram) -> None:
            self._view.show_diagram(diagram)
            self._camera.fit()
            if settings.folded is None and self._camera.zoom < READABLE:
                self._camera.zoom = COMFORTABLE
                self._look_at(0)
                self._camera.use_room()
            if then is not None:
                then()
            self.arranged.emit()
            self._view.redraw()

        jobs.drop(self)
        if exact:
            show(Diagram(drafts, nodes, sizes, downward).aired(*self._camera.room))
        elif len(nodes) <= _MOST_AT_ONCE:
            show(Diagram(drafts, nodes, sizes, downward, AIR))
        else:
            jobs.start(self, lambda _: Diagram(drafts, nodes, sizes, downward, AIR), show)

    def _suited_to_room(self, usual: Drafts) -> Drafts:
        if self.settings.direction is not Direction.DOWN:
            return usual
        if self._choices is None or self._choices.usual is not usual:
            self._choices = DraftChoices(usual, _MOST_LEVELS)
        return self._choices.suited_to(self._camera.room)

    def _look_at(self, node: int) -> None:
        if (diagram := self._view.diagram) is not None:
            self._camera.look_at(*_top_of(diagram, diagram.standing_for(node))[:2])

    def _bring_in(self, node: int, family: bool = False) -> None:
        if (diagram := self._view.diagram) is None:
            return
        at = diagram.standing_for(node)
        children = np.flatnonzero(diagram.parent[1:] == at) + 1 if family else ()
        for each in (*children[-1:], *children[:1], at):
            box = diagram.node_box(int(each))
            if not self._camera.area.holds(box):
                self._camera.bring_in(box.grown(_TAG_MARGIN))

    def _keep_camera(self) -> None:
        if self.settings.folded is None:
            self._keep_folds(self._folds)
        self.change(zoom=float(self._camera.zoom), centre=self._camera.centre)

    def _restore_camera(self) -> None:
        if self.settings.zoom is not None:
            self._camera.zoom = max(self.settings.zoom, min(self._camera.fitting_zoom, FAR))
            self._camera.look_at(*self.settings.centre)

    def _resized(self) -> None:
        self._resizing.start()
        if self.settings.zoom is None:
            self._camera.fit()
        self._view.redraw()

    def _fold_to_size(self) -> None:
        drafts, shown = self.drafts, self._view.diagram
        if self.settings.folded is None:
            self._arrange()
        elif drafts and shown and not self._suited_to_room(drafts).draws_like(shown.drafts):
            self._arrange(self._steady())


def _top_of(diagram: Diagram, at: int) -> Box:
    return diagram.box(diagram.across.item(at), diagram.along.item(at), 0, 0)
