"""A field for each column of a record."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QWidget

from engine.data.core.table import ColumnSpec, Kind
from gui.widgets.choices import SteadyBox
from gui.widgets.layout import Scroller, vbox
from gui.widgets.search import SHORT_LIST, SearchField
from gui.widgets.text import label, tooltip

MOST_FIELDS = 40
_MOST_LEVELS_LISTED = 1000
_NAME_WIDTH = 124
_UNLIMITED = (1 << 24) - 1


class RecordForm(QWidget):
    # (column name, text)
    edited = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, QLineEdit] = {}
        self._specs: Sequence[ColumnSpec] = ()
        self._record: Mapping[str, str] = {}
        self.search = SearchField()
        self.search.textChanged.connect(self._build)
        self.search.hide()
        self._area = Scroller()
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        vbox(self.search, (self._area, 1), on=self, margins=0)

    def show_record(self, specs: Sequence[ColumnSpec], record: Mapping[str, str]) -> None:
        self._record = record
        if specs != self._specs:
            self._specs = specs
            self.search.setVisible(len(specs) > SHORT_LIST)
            some = f"{MOST_FIELDS} of {len(specs):,} columns: find another"
            self.search.setPlaceholderText(some if len(specs) > MOST_FIELDS else "Find a column")
            self._build()
        for name, field in self.fields.items():
            if field.text() != (text := record.get(name, "")):
                with QSignalBlocker(field):
                    field.setText(text)
                field.setCursorPosition(0)

    def _build(self) -> None:
        found = [self._specs[at] for at in self.search.found([x.name for x in self._specs])]
        specs = (self._specs if self.search.isHidden() else found)[:MOST_FIELDS]
        body = QWidget()
        grid = QGridLayout(body)
        grid.setContentsMargins(0, 0, 2, 0)
        grid.setVerticalSpacing(4)
        grid.setColumnStretch(1, 1)
        grid.setRowStretch(len(specs), 1)
        self.fields = {}
        for row, spec in enumerate(specs):
            name = " ".join(spec.name.split())
            caption = label(
                self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _NAME_WIDTH)
            )
            caption.setToolTip(tooltip(spec.name))
            grid.addWidget(caption, row, 0)
            grid.addWidget(self._editor(spec), row, 1)
        self._area.setWidget(body)
        searching = not self.search.isHidden()
        self.setMaximumHeight(_UNLIMITED if searching else body.sizeHint().height() + 2)

    def _editor(self, spec: ColumnSpec) -> QWidget:
        field = QLineEdit()
        editor: QWidget = field
        if spec.kind.has_levels and len(spec.levels) <= _MOST_LEVELS_LISTED:
            editor = box = SteadyBox()
            box.setLineEdit(field)
            field.setStyleSheet("padding: 0")
            box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            box.addItems(list(spec.levels))
            if completer := box.completer():
                completer.setCompletionMode(completer.CompletionMode.PopupCompletion)
        editor.setAccessibleName(spec.name)
        editor.setMinimumWidth(70)
        field.setPlaceholderText("yyyy-mm-dd" if spec.kind is Kind.DATE else "missing")
        field.setText(self._record.get(spec.name, ""))
        field.setCursorPosition(0)
        field.textChanged.connect(partial(self.edited.emit, spec.name))
        self.fields[spec.name] = field
        return editor
