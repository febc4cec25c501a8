"""Editing the cuts of a number, a date, an ordinal column or a weighted sum."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QPushButton, QWidget

from engine.data.core.formatting import exact_number, value_text
from engine.data.core.table import Kind
from engine.errors import UserError
from engine.trees.core.splits import Cuts, Oblique
from engine.trees.editing import drafts
from engine.trees.editing.profiles import CutProfile
from gui.editing.bars import Bars
from gui.editing.cut_chart import CutChart
from gui.widgets.layout import Stretch, hbox, vbox
from gui.widgets.text import label


def plain_button(text: str) -> QPushButton:
    """A button that Enter does not press."""
    return QPushButton(text, autoDefault=False)


class CutPage(QWidget):
    # A new draft of the test.
    edited = Signal(object)
    # Why what is being typed cannot be used.
    refused = Signal(str)

    def __init__(self, bars: Bars) -> None:
        super().__init__()
        self.chart = CutChart(bars)
        self.which, self.level, self.field = QComboBox(), QComboBox(), QLineEdit()
        self.add, self.remove = plain_button("Add a cut"), plain_button("Remove")
        self._caption, self._tip = label("Cut at"), label(tone="muted")
        self._profile: CutProfile
        self._split: Cuts | Oblique
        self._active, self._typing = 0, False
        self.which.setAccessibleName("Which cut")
        self.level.setAccessibleName("Last level below the cut")
        self.field.setAccessibleName("Cut")
        for widget in (self.field, self.level):
            widget.setFixedWidth(160)
        self.which.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._tip.setMinimumWidth(1)
        self.chart.move_wanted.connect(self._move)
        self.chart.add_wanted.connect(self._add)
        self.chart.remove_wanted.connect(self._remove)
        self.chart.cut_chosen.connect(self._choose)
        self.which.activated.connect(self._choose)
        self.level.activated.connect(lambda level: self._move(self._profile.tidy_cut(level, 0)))
        self.field.textEdited.connect(self._type)
        self.add.clicked.connect(self._add_spare)
        self.remove.clicked.connect(self._remove)
        row = hbox(
            self.which,
            self._caption,
            self.field,
            self.level,
            self.add,
            self.remove,
            Stretch(),
            self._tip,
        )
        vbox((self.chart, 1), row, on=self, margins=0)

    def show_profile(self, profile: CutProfile, split: Cuts | Oblique, best: float | None) -> None:
        """`best` is a cut that dragging snaps to."""
        self._profile, self._active = profile, 0
        self.chart.show_profile(profile, split, best)
        ordinal, several = profile.spec.kind is Kind.ORDINAL, isinstance(split, Cuts)
        self.level.clear()
        self.level.addItems(profile.spec.levels[:-1])
        self._caption.setText("Cut after" if ordinal else "Cut at")
        self._tip.setText("Drag a cut. Double-click to add one." if several else "Drag the cut.")
        if profile.step:
            self._tip.setText(f"Dragging snaps to multiples of {exact_number(profile.step)}.")
        self.level.setVisible(ordinal)
        self.field.setVisible(not ordinal)
        self.add.setVisible(several)
        self.remove.setVisible(several)

    def show_split(self, split: Cuts | Oblique) -> None:
        cuts, spec = drafts.movable_cuts(split), self._profile.spec
        self._split, self._active = split, max(min(self._active, len(cuts) - 1), 0)
        self.chart.show_split(split, self._active)
        if self.which.count() != len(cuts):
            self.which.clear()
            self.which.addItems([f"{at + 1} of {len(cuts)}" for at in range(len(cuts))])
        self.which.setCurrentIndex(self._active)
        self.which.setVisible(len(cuts) > 1)
        self.add.setEnabled(isinstance(split, Cuts) and self._profile.spare_cut(cuts) is not None)
        self.remove.setEnabled(bool(cuts) and split.branches > 2)
        self.field.setEnabled(bool(cuts))
        self.level.setEnabled(bool(cuts))
        if cuts and spec.kind is Kind.ORDINAL:
            self.level.setCurrentIndex(int(cuts[self._active]))
        elif not self._typing:
            self.field.setText(value_text(spec, cuts[self._active]) if cuts else "")

    def offer_typing(self) -> None:
        (self.chart if self.field.isHidden() else self.field).setFocus()
        self.field.selectAll()

    def _choose(self, number: int) -> None:
        self._active = number
        self.edited.emit(self._split)

    def _edit(self, split: Cuts | Oblique, cut: float) -> None:
        """Send the draft on, with this cut as the active one."""
        if split is not self._split:
            self._active = drafts.movable_cuts(split).index(cut)
        self.edited.emit(split)

    def _move(self, cut: float) -> None:
        if drafts.movable_cuts(self._split):
            self._edit(drafts.with_cut_moved(self._split, self._active, cut), cut)

    def _type(self, text: str) -> None:
        try:
            cut = drafts.typed_value(text, self._profile.spec)
        except UserError as error:
            self.refused.emit(str(error))
            return
        cuts = drafts.movable_cuts(self._split)
        if cut in cuts and cut != cuts[self._active]:
            self.refused.emit("There is a cut at that value already.")
            return
        self._typing = True
        self._move(cut)
        self._typing = False

    def _add(self, cut: float) -> None:
        if isinstance(self._split, Cuts):
            self._edit(drafts.with_cut_added(self._split, cut), cut)

    def _add_spare(self) -> None:
        assert isinstance(self._split, Cuts)
        if (cut := drafts.proposed_cut(self._split, self._profile)) is not None:
            self._add(cut)
            self.offer_typing()

    def _remove(self) -> None:
        if isinstance(self._split, Cuts) and self.remove.isEnabled():
            self.edited.emit(drafts.without_cut(self._split, self._active))
