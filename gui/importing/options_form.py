"""The controls of the import dialog: one for each field of ReadOptions."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from engine.data.core.options import ENCODINGS, ReadOptions
from engine.data.core.table import Column, Kind
from gui.widgets.choices import ListBox
from gui.widgets.fields import WholeBox
from gui.widgets.text import label, tooltip

if TYPE_CHECKING:
    from engine.data.reading.preview import Preview

_AUTOMATIC = "Automatic"
# By the field of ReadOptions: the caption, and the name of each value.
_CHOICES: dict[str, tuple[str, Mapping[Any, str]]] = {
    "sheet": ("Sheet", {}),
    "encoding": ("Encoding", ENCODINGS),
    "delimiter": (
        "Delimiter",
        {",": "Comma", ";": "Semicolon", "\t": "Tab", " ": "Space", "|": "Bar", ":": "Colon"},
    ),
    "quote": ("Quotes", {'"': "Double", "'": "Single", "": "None"}),
    "decimal": ("Numbers", {".": "Decimal point: 1,234.5", ",": "Decimal comma: 1.234,5"}),
    "day_first": ("Dates", {True: "Day first: 31/12/2025", False: "Month first: 12/31/2025"}),
    "first_year": ("Short years", {}),
}
_SWITCHES = {
    "keep_footer": "Keep totals and footnotes as rows",
    "keep_spellings": "Keep yes, Yes and YES apart",
    "keep_markers": "Keep ?, NULL and NA as levels",
    "percent_points": "Read 12% as 12, not as 0.12",
}


def _codes(text: str) -> tuple[str, ...]:
    return tuple(code.strip() for code in text.split(";") if code.strip())


class OptionsForm(QWidget):
    edited = Signal()
    column_chosen = Signal(int)

    def __init__(self, options: ReadOptions) -> None:
        super().__init__()
        self.options = options
        self._column: Column | None = None
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.addRow(label("File", "heading"))
        self.combos = {field: ListBox() for field in _CHOICES}
        self._values: dict[str, list[Any]] = {}
        for field, combo in self.combos.items():
            combo.activated.connect(partial(self._choose, field))
            self._form.addRow(_CHOICES[field][0], combo)
        self.header_row = WholeBox(-1, 100_000)
        self.header_row.setSpecialValueText(_AUTOMATIC)
        self.header_row.setToolTip(tooltip("The row of column names; 0 if there is none"))
        self.header_row.valueChanged.connect(
            lambda row: self._change(header_row=None if row < 0 else int(row))
        )
        self._form.insertRow(5, "Names in row", self.header_row)
        self.missing = self._codes_edit("Missing codes", "in all columns: -99; n.r.")
        self.missing.setText("; ".join(options.missing_everywhere))
        self.missing.textEdited.connect(lambda text: self._change(missing_everywhere=_codes(text)))
        self.switches = {field: QCheckBox(text) for field, text in _SWITCHES.items()}
        for field, switch in self.switches.items():
            switch.setChecked(getattr(options, field))
            switch.toggled.connect(lambda on, field=field: self._change(**{field: on}))
            self._form.addRow(switch)
        self._add_column_controls()
        self.show_found(None)

    def _add_column_controls(self) -> None:
        heading = label("Column", "heading")
        heading.setContentsMargins(0, 10, 0, 0)
        self._form.addRow(heading)
        self.column, self.kind = ListBox(), ListBox()
        self.column.activated.connect(self.column_chosen)
        self.kind.addItems([_AUTOMATIC, *(kind.value.capitalize() for kind in Kind)])
        self.kind.activated.connect(self._choose_kind)
        self._form.addRow("Name", self.column)
        self._form.addRow("Kind", self.kind)
        self.column_missing = self._codes_edit("Missing codes", "in this column: -200")
        self.column_missing.textEdited.connect(
            lambda text: self._change_column("missing", _codes(text))
        )
        self.order = self._codes_edit("Order", "low; medium; high")
        self.order.textEdited.connect(lambda text: self._change_column("orders", _codes(text)))

    def _codes_edit(self, caption: str, example: str) -> QLineEdit:
        edit = QLineEdit(placeholderText=example)
        edit.setToolTip(tooltip("Put semicolons between them"))
        self._form.addRow(caption, edit)
        return edit

    def show_found(self, preview: Preview | None) -> None:
        """Name the guesses beside "Automatic", and hide what the format does not have."""
        found = preview.found if preview else ReadOptions()
        for field, combo in self.combos.items():
            names = dict(_CHOICES[field][1])
            if field == "sheet" and preview:
                names = {sheet: sheet for sheet in preview.sheets}
            chosen, guess = getattr(self.options, field), getattr(found, field)
            if field == "first_year":
                years = sorted({1900, 1930, 1950, 1969, 2000, chosen or 1969})
                names = {year: f"{year} to {year + 99}" for year in years}
            if chosen is not None:
                names.setdefault(chosen, chosen)
            known = guess is not None and chosen is None and field not in ("decimal", "day_first")
            guessed = names.get(guess, str(guess).upper())
            self._values[field] = [None, *names]
            combo.clear()
            combo.addItems([f"{_AUTOMATIC}: {guessed}" if known else _AUTOMATIC, *names.values()])
            combo.setCurrentIndex(self._values[field].index(chosen))
        row = self.options.header_row
        with QSignalBlocker(self.header_row):
            self.header_row.setValue(-1 if row is None else row)
        known = row is None and found.header_row is not None
        self.header_row.setSpecialValueText(
            f"{_AUTOMATIC}: {found.header_row or 'none'}" if known else _AUTOMATIC
        )
        if preview is None or preview.table is not None or preview.head:
            self._show_rows_for(preview)

    def _show_rows_for(self, preview: Preview | None) -> None:
        is_text = preview is None or preview.found.delimiter is not None
        has_sheets = preview is not None and bool(preview.sheets)
        self._form.setRowVisible(self.combos["sheet"], has_sheets)
        self._form.setRowVisible(self.combos["encoding"], not has_sheets)
        for widget in (self.combos["delimiter"], self.combos["quote"]):
            self._form.setRowVisible(widget, is_text)
        specs = preview.table.specs if preview and preview.table else ()
        short = any("%y" in pattern for spec in specs for pattern in spec.text.patterns)
        self._form.setRowVisible(self.combos["first_year"], short)
        signs = any("%" in form.prefix + form.suffix for spec in specs for form in spec.text.forms)
        self._form.setRowVisible(self.switches["percent_points"], signs)
        for control in (self.header_row, self.switches["keep_footer"]):
            self._form.setRowVisible(control, is_text or has_sheets)

    def show_column(self, column: Column, position: int) -> None:
        """Fill the column controls, unless they are being typed in for this very column."""
        same = self._column is not None and self._column.name == column.name
        self._column = column
        self.column.setCurrentIndex(position)
        chosen = self.options.kind_of(column.name)
        self.kind.setItemText(0, _AUTOMATIC if chosen else f"{_AUTOMATIC}: {column.kind.value}")
        self.kind.setCurrentIndex(list(Kind).index(chosen) + 1 if chosen else 0)
        if not (same and self.column_missing.hasFocus()):
            self.column_missing.setText("; ".join(self.options.missing.get(column.name, ())))
        ordinal = column.kind is Kind.ORDINAL
        self.order.setEnabled(ordinal and len(column.levels) <= 200)
        if not (same and self.order.hasFocus()):
            self.order.setText("; ".join(column.levels) if self.order.isEnabled() else "")
            self.order.setCursorPosition(0)

    def _choose(self, field: str, position: int) -> None:
        self._change(**{field: self._values[field][position]})

    def _choose_kind(self, position: int) -> None:
        self._change_column("orders", None)
        self._change_column("kinds", [None, *Kind][position])

    def _change_column(self, field: str, value: object) -> None:
        if self._column is not None:
            by_name = {**getattr(self.options, field), self._column.name: value}
            self._change(**{field: {name: each for name, each in by_name.items() if each}})

    def _change(self, **fields: Any) -> None:
        self.options = replace(self.options, **fields)
        self.edited.emit()
