"""Banding a number or a date at typed cuts."""

import re
from datetime import date

import numpy as np
from PySide6.QtWidgets import QLineEdit

from engine.data.core.formula import Formula
from engine.data.core.naming import quoted
from engine.data.core.table import Kind
from engine.data.formulas.recoding import Banding, band_names, cut_text
from engine.errors import UserError
from engine.project.project import Project
from gui.data.preparing.column_dialog import ColumnDialog, Draft
from gui.data.preparing.pair_table import PairTable
from gui.widgets.choices import ListBox, fill
from gui.widgets.fields import typed_number
from gui.widgets.layout import hbox
from gui.widgets.text import label
from gui.window.main_window import Window

_MOST_CUTS = 100
Cuts = tuple[float, ...] | tuple[str, ...]


class BandDialog(ColumnDialog):
    ordinal = True

    def __init__(
        self, window: Window, project: Project, source: str, editing: str | None = None
    ) -> None:
        super().__init__(window, project, f"Band {quoted(source)}", editing, source)
        formula = self.table[editing].spec.formula if editing else None
        start = (formula and Banding.of(formula)) or Banding(
            source, _quartiles(project, source), ()
        )
        self._source, self._dated = source, self.table[source].kind is Kind.DATE
        self._example = "2024-01-01; 2025-01-01" if self._dated else "25; 40; 60"
        # By the band's own description, so that a typed name outlives changes to other cuts.
        self._names: dict[str, str] = {}
        if start.names:
            self._names = dict(
                zip(band_names(start.cuts, start.closed_above), start.names, strict=True)
            )
        self.cuts = QLineEdit("; ".join(map(cut_text, start.cuts)), placeholderText=self._example)
        self.cuts.setAccessibleName("Cuts")
        self.side = ListBox("Where a value at a cut goes", 12)
        fill(self.side, [("the band above", False), ("the band below", True)], start.closed_above)
        self.bands = PairTable("Band", "Its name (click to change)")
        # "Up to" a day would leave out all of it but midnight.
        self.side.setDisabled(self.table[source].spec.has_time and self._dated)
        self.lay_out(
            hbox(label("Cuts"), (self.cuts, 1), label("A value at a cut is in"), self.side),
            (self.bands, 1),
            self.status,
            self.problem,
        )
        self.name.setText(editing or f"{source} band")
        self.cuts.textChanged.connect(self._list_bands)
        self.side.activated.connect(self._list_bands)
        self.bands.itemChanged.connect(self._take_names)
        self.resize(620, 380)
        self.cuts.setFocus()
        self.cuts.selectAll()
        self._list_bands()

    def _cuts(self) -> Cuts:
        typed = filter(None, re.split(r",?[\s;]+|,$", self.cuts.text()))
        cuts: Cuts
        if self._dated:
            cuts = tuple(sorted(set(map(_typed_day, typed))))
        else:
            cuts = tuple(sorted(set(map(typed_number, typed))))
        if not 0 < len(cuts) <= _MOST_CUTS:
            raise UserError(f"Type 1 to {_MOST_CUTS} cuts, such as {self._example}.")
        return cuts

    def _described(self) -> tuple[str, ...]:
        try:
            return band_names(self._cuts(), self.side.currentData())
        except UserError:
            return ()

    def _list_bands(self) -> None:
        self.bands.show_pairs([(each, self._names.get(each, each)) for each in self._described()])
        self.check()

    def _take_names(self) -> None:
        pairs = zip(self._described(), self.bands.typed(), strict=True)
        self._names |= {band: name or band for band, name in pairs}
        self.check()

    def accept(self) -> None:
        self.bands.finish_typing()
        super().accept()

    def draft(self) -> Draft:
        names = tuple(self._names.get(each, each) for each in self._described())
        cuts: Cuts = ()
        problem = None
        try:
            cuts = self._cuts()
        except UserError as error:
            problem = error
        banding = Banding(self._source, cuts, names, self.side.currentData())

        def made() -> tuple[Formula, tuple[str, ...]]:
            if problem is not None:
                raise problem
            return banding.formula, ()

        return made


def _typed_day(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise UserError(f"{quoted(text)} is not a date written like 2025-04-03.") from None


def _quartiles(project: Project, name: str) -> Cuts:
    """Rounded, and of the training rows alone."""
    rows = project.partition.training
    values = project.problem.table[name].present(rows[:: max(len(rows) // 20_000, 1)])
    quartiles = np.quantile(values, (0.25, 0.5, 0.75)) if len(values) else ()
    if project.table[name].kind is Kind.DATE:
        moments = np.array(quartiles, np.int64).astype("M8[s]")
        starts = [{str(x) for x in moments.astype(f"M8[{unit}]").astype("M8[D]")} for unit in "YMD"]
        days = sorted(next(each for each in starts if len(each) == len(starts[-1])))
        # Nothing lies before a cut at or below the first day.
        return tuple(x for x in days if np.datetime64(x, "s").astype(int) > values.min())
    digits = (2, 4, 8)
    rounded = [{float(f"{each:.{count}g}") for each in quartiles} for count in digits]
    return tuple(sorted(next(each for each in rounded if len(each) == len(rounded[-1]))))
