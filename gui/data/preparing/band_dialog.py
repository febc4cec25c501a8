"""Banding a number at typed cuts."""

import re

import numpy as np
from PySide6.QtWidgets import QLineEdit

from engine.data.core.formatting import exact_number
from engine.data.core.formula import Formula
from engine.data.core.naming import quoted
from engine.data.formulas.recoding import Banding, band_names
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
        self._source = source
        # By the band's own description, so that a typed name outlives changes to other cuts.
        self._names: dict[str, str] = {}
        if start.names:
            self._names = dict(
                zip(band_names(start.cuts, start.closed_above), start.names, strict=True)
            )
        self.cuts = QLineEdit(
            "; ".join(map(exact_number, start.cuts)), placeholderText="25; 40; 60"
        )
        self.cuts.setAccessibleName("Cuts")
        self.side = ListBox("Where a value at a cut goes", 12)
        fill(self.side, [("the band above", False), ("the band below", True)], start.closed_above)
        self.bands = PairTable("Band", "Its name (click to change)")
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

    def _cuts(self) -> tuple[float, ...]:
        typed = filter(None, re.split(r",?[\s;]+|,$", self.cuts.text()))
        cuts = sorted({typed_number(each) for each in typed})
        if not 0 < len(cuts) <= _MOST_CUTS:
            raise UserError(f"Type 1 to {_MOST_CUTS} cuts, such as 25; 40; 60.")
        return tuple(cuts)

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
        cuts, problem = tuple[float, ...](), None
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


def _quartiles(project: Project, name: str) -> tuple[float, ...]:
    """Rounded, and of the training rows alone."""
    rows = project.partition.training
    values = project.problem.table[name].present(rows[:: max(len(rows) // 20_000, 1)])
    quartiles = np.quantile(values, (0.25, 0.5, 0.75)) if len(values) else ()
    digits = (2, 4, 8)
    rounded = [{float(f"{each:.{count}g}") for each in quartiles} for count in digits]
    return tuple(sorted(next(each for each in rounded if len(each) == len(rounded[-1]))))
