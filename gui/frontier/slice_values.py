"""The controls for the values at which the other columns are held."""

from __future__ import annotations

import math

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QGridLayout,
    QLineEdit,
    QPushButton,
    QSlider,
    QWidget,
)

from engine.arrays import Ints
from engine.data.core.formatting import value_text
from engine.data.core.table import Column
from engine.errors import UserError
from engine.frontier.plane import value_steps
from engine.frontier.scene import Scene
from engine.trees.editing.drafts import typed_value
from gui.widgets.choices import ListBox
from gui.widgets.layout import Scroller, Stretch, vbox
from gui.widgets.text import ElidedLabel

_AT_A_TIME = 12
_EDITOR_WIDTH = 96


class ValueRow(QWidget):
    """A list of levels, or a box to type in above a slider over the column's values."""

    chosen = Signal(float)
    refused = Signal(object)

    def __init__(self, column: Column, sample: Ints) -> None:
        super().__init__()
        self._spec, self._value = column.spec, math.nan
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(1)
        grid.addWidget(ElidedLabel(column.name), 0, 0)
        self.editor: QComboBox | QLineEdit
        if column.kind.has_levels:
            self.editor = ListBox(column.name, 4)
            self.editor.addItems(["(missing)", *column.levels])
            self.editor.activated.connect(lambda at: self.chosen.emit(at - 1 if at else math.nan))
        else:
            self.editor = QLineEdit(placeholderText="missing")
            self.editor.setAccessibleName(column.name)
            self.editor.editingFinished.connect(self._typed)
            self._steps = value_steps(column, sample)
            self.slider = QSlider(Qt.Orientation.Horizontal)
            self.slider.setMaximum(max(len(self._steps) - 1, 0))
            self.slider.setAccessibleName(f"{column.name} slider")
            self.slider.valueChanged.connect(lambda at: self.chosen.emit(self._steps[at]))
            grid.addWidget(self.slider, 1, 0, 1, 2)
        self.editor.setFixedWidth(_EDITOR_WIDTH)
        grid.addWidget(self.editor, 0, 1)

    def show_value(self, value: float) -> None:
        self._value = value
        if isinstance(self.editor, QComboBox):
            self.editor.setCurrentIndex(0 if math.isnan(value) else int(value) + 1)
            return
        self.editor.setText(value_text(self._spec, value))
        self.editor.setCursorPosition(0)
        with QSignalBlocker(self.slider):
            self.slider.setValue(
                0 if math.isnan(value) else int(np.searchsorted(self._steps, value))
            )

    def _typed(self) -> None:
        assert isinstance(self.editor, QLineEdit)
        text = self.editor.text().strip()
        if text == value_text(self._spec, self._value):
            return
        try:
            self.chosen.emit(typed_value(text, self._spec) if text else math.nan)
        except UserError as error:
            self.show_value(self._value)
            self.refused.emit(error)


class SliceValues(Scroller):
    # A column's position and its new value.
    chosen = Signal(int, float)
    refused = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Values of the other columns")
        self.rows: dict[int, ValueRow] = {}
        self._scene: Scene | None = None
        self._most = _AT_A_TIME
        self._more = QPushButton()
        self._more.clicked.connect(self._show_more)
        body = QWidget()
        self._column = vbox(self._more, Stretch(), on=body, margins=(0, 0, 2, 0), spacing=4)
        self.setWidget(body)

    def show_scene(self, scene: Scene) -> None:
        before, self._scene = self._scene, scene
        wanted = scene.held_columns[: self._most]
        if before is None or before.sample is not scene.sample or wanted != list(self.rows):
            self._rebuild(scene, wanted)
        for at, row in self.rows.items():
            row.show_value(scene.frontier.plane.value(at))
        hidden = len(scene.held_columns) - len(wanted)
        self._more.setText(f"{hidden:,} more…")
        self._more.setVisible(hidden > 0)

    def _rebuild(self, scene: Scene, wanted: list[int]) -> None:
        for row in self.rows.values():
            row.blockSignals(True)
            row.hide()
            row.deleteLater()
        self.rows = {
            at: ValueRow(scene.project.problem.table.columns[at], scene.sample) for at in wanted
        }
        for place, (at, row) in enumerate(self.rows.items()):
            row.chosen.connect(lambda value, at=at: self.chosen.emit(at, value))
            row.refused.connect(self.refused)
            self._column.insertWidget(place, row)

    def _show_more(self) -> None:
        self._most += 2 * _AT_A_TIME
        if self._scene is not None:
            self.show_scene(self._scene)
