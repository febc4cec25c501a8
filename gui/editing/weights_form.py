"""Typing the weights of an oblique test."""

from __future__ import annotations

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from engine.data.core.formatting import exact_number
from engine.data.core.problem import Schema
from engine.errors import UserError
from engine.trees.core.splits import Oblique
from engine.trees.editing.drafts import typed_value
from engine.trees.editing.split_session import weighable_columns
from gui.widgets.layout import Scroller
from gui.widgets.text import label, tooltip

_NAME_WIDTH = 110


class WeightsForm(Scroller):
    # (columns, weights), without the columns whose weight is blank or 0.
    edited = Signal(object)
    refused = Signal(str)

    def __init__(self, schema: Schema) -> None:
        super().__init__()
        self.setFixedWidth(215)
        self._schema, self._columns = schema, weighable_columns(schema)
        self.has_choice = len(self._columns) > 1
        # What is wrong with the weights as they stand typed.
        self.problem = ""
        self.fields: dict[int, QLineEdit] = {}

    def show_split(self, split: Oblique) -> None:
        """The test's columns come first and in its order, which is the order of adding."""
        weights = dict(zip(split.columns, map(exact_number, split.weights), strict=True))
        body = QWidget()
        form = QFormLayout(body)
        form.setContentsMargins(0, 0, 6, 0)
        form.setVerticalSpacing(4)
        form.addRow(label("Weights", "heading"))
        self.fields, self.problem = {}, ""
        for column in dict.fromkeys((*split.columns, *self._columns)):
            name = self._schema.specs[column].name
            field = self.fields[column] = QLineEdit(weights.get(column, ""), placeholderText="0")
            field.setAccessibleName(f"Weight of {name}")
            field.setCursorPosition(0)
            field.textEdited.connect(self._read)
            elided = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _NAME_WIDTH)
            caption = label(elided)
            caption.setToolTip(tooltip(name))
            form.addRow(caption, field)
        self.setWidget(body)

    def _read(self) -> None:
        texts = {column: field.text().strip() for column, field in self.fields.items()}
        try:
            typed = {column: typed_value(text) for column, text in texts.items() if text}
        except UserError as error:
            self.problem = str(error)
        else:
            weights = {column: weight for column, weight in typed.items() if weight}
            self.problem = "" if weights else "At least one weight must differ from 0."
        if self.problem:
            self.refused.emit(self.problem)
        else:
            self.edited.emit((tuple(weights), tuple(weights.values())))
