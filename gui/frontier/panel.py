"""The Frontier tab: the active model's regions over two columns."""

from functools import partial
from typing import Any

import msgspec
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QFormLayout,
    QPushButton,
    QSlider,
    QToolButton,
    QWidget,
)

from engine.frontier import edits as edits
from engine.frontier.scene import (
    VIEW_KEY,
    Choices,
    Scene,
    Shown,
    build_scene,
    named_values,
    saved_choices,
)
from engine.project.project import as_tree
from engine.trees.core.splits import Split
from gui.frontier.gestures import EditablePlot
from gui.frontier.slice_values import SliceValues
from gui.frontier.widgets import ColumnPair
from gui.widgets.choices import ListBox, fill
from gui.widgets.layout import BodyOrHint, hbox, vbox
from gui.widgets.panel import Panel
from gui.widgets.text import ElidedLabel, label, tooltip
from gui.window.main_window import Window

_SIDE_WIDTH = 218
_ROW_CHOICES = {
    Shown.TRAINING: "Training",
    Shown.TEST: "Test",
    Shown.BOTH: "Training and test",
    Shown.WRONG: "Misclassified",
    Shown.NONE: "None",
}


class FrontierPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.scene: Scene | None = None
        self._built = self.background(self._inputs)
        self.plot = EditablePlot(self.jobs)
        self.columns = ColumnPair(self)
        self.shown = ListBox("Rows shown", 4)
        self.depth_slider = QSlider(Qt.Orientation.Horizontal)
        self.depth_slider.setPageStep(1)
        self.depth_slider.setAccessibleName("Depth")
        self.values = SliceValues()
        self.caption, self.slice_note = ElidedLabel(tone="muted"), ElidedLabel(tone="muted")
        self.draw_button = QPushButton("Draw a split")
        self.draw_button.setCheckable(True)
        self.draw_button.setToolTip(tooltip("Drag a line across a leaf to split it (Shift+drag)"))
        self.grow_button = QPushButton("Tree on these two")
        self.grow_button.setToolTip(window.action("grow_on_two").toolTip())
        self.reach_button, self.reset_button = QToolButton(), QToolButton()
        self.reset_button.setText("Reset")
        self.reset_button.setToolTip(tooltip("Back to typical values"))
        self._depth_text, self._held_title = label(), label("Slice at", "heading")
        self.pages = BodyOrHint(self)
        self._lay_out()
        self._connect()

    @property
    def choices(self) -> Choices:
        return saved_choices(self.document.view)

    def refresh(self) -> None:
        project, model = self.document.project, self.document.model
        self.plot.editable = False
        if project is None or model is None:
            self._say("Grow a tree or add a model to see its frontier.")
            return
        work = partial(build_scene, project, model, self.choices, self.scene)
        if (scene := self._built.get(work, "Drawing the frontier")) is not None:
            self._show(scene)
        elif self._built.failure or self.scene is None or self.scene.model is not model:
            # The same model's picture stays, so that a slider can be dragged over it.
            self.pages.wait_for(self._built, "Drawing the frontier…")

    def _inputs(self) -> object:
        return self.document.project, self.document.model, self.choices

    def choose(self, **changes: Any) -> None:
        self._remember(**changes)
        self.refresh()

    def grow_on_two(self) -> None:
        """Add a tree on the two columns shown, or on the two that would be shown."""
        self._remember()
        names = self.choices.columns
        self.document.run(
            "Grow a tree on two columns",
            lambda project, progress: edits.with_two_column_tree(project, names, progress),
        )

    def _remember(self, **changes: Any) -> None:
        """The columns are fixed too, so that edits which change their importance leave them."""
        changes = {"columns": self.columns.names if self.scene else self.choices.columns, **changes}
        changed = msgspec.structs.replace(self.choices, **changes)
        self.document.view[VIEW_KEY] = msgspec.to_builtins(changed)

    def _lay_out(self) -> None:
        self._depth_row = QWidget()
        hbox((self.depth_slider, 1), self._depth_text, on=self._depth_row, margins=(0, 2, 0, 2))
        self._depth_text.setMinimumWidth(self.fontMetrics().horizontalAdvance("000"))
        self._form = form = QFormLayout()
        form.setVerticalSpacing(4)
        form.addRow(label("Across", "muted"), self.columns.across)
        form.addRow(label("Up", "muted"), self.columns.up)
        form.addRow(label("Rows", "muted"), self.shown)
        form.addRow(label("Depth", "muted"), self._depth_row)
        heading = hbox((self._held_title, 1), self.reset_button)
        side = QWidget()
        side.setFixedWidth(_SIDE_WIDTH)
        vbox(
            form,
            self.draw_button,
            self.grow_button,
            heading,
            (self.values, 1),
            on=side,
            margins=0,
            spacing=4,
        )
        notes = hbox((self.slice_note, 1), self.reach_button)
        self.reach_button.setStyleSheet("padding: 0; color: palette(link)")
        self.slice_note.setFixedHeight(self.fontMetrics().height() + 4)
        self.reach_button.setFixedHeight(self.slice_note.height())
        picture = vbox((self.plot, 1), self.caption, notes, spacing=0)
        hbox((picture, 1), side, on=self.pages.body, margins=(6, 4, 6, 2))

    def _connect(self) -> None:
        self.columns.chosen.connect(lambda names: self.choose(columns=names))
        self.shown.activated.connect(lambda: self.choose(shown=Shown(self.shown.currentData())))
        self.depth_slider.valueChanged.connect(
            lambda depth: self.choose(depth=depth if depth < self.depth_slider.maximum() else None)
        )
        self.values.chosen.connect(lambda column, value: self._hold({column: value}))
        self.values.refused.connect(self.main.show_error)
        self.reset_button.clicked.connect(lambda: self.choose(held={}))
        self.reach_button.clicked.connect(self._reach_node)
        self.draw_button.toggled.connect(lambda on: setattr(self.plot, "drawing", on))
        self.grow_button.clicked.connect(self.main.action("grow_on_two").trigger)
        self.plot.drawn.connect(self._describe)
        self.plot.pointed.connect(self._describe)
        self.plot.node_clicked.connect(self.document.select_node)
        self.plot.border_moved.connect(self._move_border)
        self.plot.line_drawn.connect(self._draw_split)
        self.document.node_selected.connect(self._follow_selection)
        self.document.opened.connect(lambda: self._say(""))

    def _say(self, text: str) -> None:
        self.scene = None
        self.pages.say(text)

    def _show(self, scene: Scene) -> None:
        self.scene = scene = scene.holding(self.choices.held)
        project, tree = scene.project, as_tree(scene.model)
        self.pages.show_body()
        self.columns.show_columns(project.problem, scene.typical.columns)
        absent = {Shown.TEST, Shown.BOTH} if not len(project.partition.test) else set()
        absent |= set() if project.problem.has_classes else {Shown.WRONG}
        offered = {each: text for each, text in _ROW_CHOICES.items() if each not in absent}
        shown = scene.choices.shown if scene.choices.shown in offered else Shown.TRAINING
        fill(self.shown, [(text, each.value) for each, text in offered.items()], shown.value)
        self._show_depth(tree.facts()["depth"] if tree else 0, scene.choices.depth)
        self._form.setRowVisible(self._depth_row, tree is not None)
        self.plot.editable = self.document.editable
        self.draw_button.setVisible(tree is not None)
        self.draw_button.setEnabled(self.plot.editable)
        self._show_slice(scene)

    def _show_depth(self, deepest: int, chosen: int | None) -> None:
        with QSignalBlocker(self.depth_slider):
            self.depth_slider.setMaximum(deepest)
            self.depth_slider.setValue(deepest if chosen is None else chosen)
        self._depth_text.setText("all" if self.depth_slider.value() == deepest else str(chosen))

    def _show_slice(self, scene: Scene) -> None:
        self.values.show_scene(scene)
        self._held_title.setVisible(bool(scene.held_columns))
        self.reset_button.setVisible(bool(scene.held_columns))
        self.reset_button.setEnabled(bool(scene.choices.held))
        self.plot.show_frontier(scene.frontier)
        self.plot.title = scene.title
        self._follow_selection()

    def _hold(self, values: dict[int, float]) -> None:
        if self.scene is not None:
            self._remember(held=self.choices.held | named_values(values, self.scene.project.table))
            self.scene = self.scene.holding(self.choices.held)
            self._show_slice(self.scene)

    def _follow_selection(self) -> None:
        if self.scene is None:
            return
        node_id = self.document.selected_id
        self.plot.select(node_id)
        outside = node_id is not None and self.scene.passes_by(node_id)
        self.reach_button.setText(f"Slice through node {node_id}")
        self.reach_button.setToolTip(tooltip("The selected node lies outside this slice"))
        self.reach_button.setVisible(outside)
        self.slice_note.setText(self.scene.slice_note)

    def _reach_node(self) -> None:
        project, tree, node_id = (
            self.document.project,
            self.document.tree,
            self.document.selected_id,
        )
        if project is not None and tree is not None and node_id is not None:
            self.jobs.start(
                self, lambda _: edits.values_at_node(project, tree, node_id), self._hold
            )

    def _describe(self, pointed: str = "") -> None:
        scene, picture = self.scene, self.plot.picture
        if scene is None or picture is None:
            return
        hidden = scene.choices.shown is Shown.NONE
        rows = "" if hidden else picture.inputs.frontier.rows_text(picture.marks, scene.adjective)
        self.caption.setText(pointed or self.plot.gesture_text or rows)

    def _move_border(self, node_id: int, split: Split) -> None:
        self._remember()
        self.document.select_node(node_id)
        self.document.run(
            f"Move the cut of node {node_id}",
            lambda project, _: edits.with_split(project, node_id, split),
        )

    def _draw_split(self, node_id: int, split: Split) -> None:
        self._remember()
        self.draw_button.setChecked(False)
        self.document.select_node(node_id)
        self.document.run(
            f"Draw a split in node {node_id}",
            lambda project, _: edits.with_drawn_split(project, node_id, split),
        )
