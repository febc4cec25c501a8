"""Grouping the levels of a nominal column."""

from __future__ import annotations

from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLineEdit,
    QScrollArea,
    QWidget,
)

from engine.arrays import Ints, Mask
from engine.data.core.formatting import counted
from engine.trees.core.splits import Levels
from engine.trees.editing.drafts import with_levels_moved
from engine.trees.editing.profiles import LevelProfile
from gui.editing.bars import Bars
from gui.editing.level_list import LevelFacts, LevelList
from gui.widgets.dialogs import passing_menu
from gui.widgets.layout import Stretch, hbox, vbox
from gui.widgets.text import label

_MOST_LISTS = 24
_TIP = "Drag levels between branches, or select them and press ← or →."


class _Group(QWidget):
    def __init__(self, when_empty: str = "") -> None:
        super().__init__()
        self.branch = 0
        self.title, self.list = label(tone="muted"), LevelList(when_empty)
        self.title.setMinimumWidth(1)
        self.setMinimumWidth(170)
        vbox(self.title, self.list, on=self, margins=0, spacing=2)


class GroupPage(QWidget):
    edited = Signal(object)

    def __init__(self, bars: Bars) -> None:
        super().__init__()
        self._bars = bars
        self._profile: LevelProfile
        self._facts: LevelFacts
        self._split: Levels
        self._possible: Mask
        self._folded: list[str] = []
        self.search = QLineEdit(placeholderText="Search the levels", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the levels")
        self.search.setFixedWidth(200)
        self.order = QComboBox()
        self.order.setAccessibleName("Order of the levels")
        self.order.addItems([f"By {bars.word}", "By rows", "By name"])
        self.search.textChanged.connect(self._fill)
        self.order.activated.connect(self._fill)
        self._tip = label(_TIP, "muted")
        self._tip.setMinimumWidth(1)
        self.groups: list[_Group] = []
        self.spare = self._wired(_Group("Drop here for a new branch"))
        self.spare.setFixedWidth(110)
        self.spare.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._lay_out()

    def show_profile(self, profile: LevelProfile, names: tuple[str, ...], possible: Mask) -> None:
        """`possible` leaves out the levels that tests higher up have sent elsewhere."""
        self._profile, self._possible = profile, possible
        self._facts = LevelFacts(names, profile.tally, self._bars, self._bars.shades(profile.tally))
        self._folded = [name.casefold() for name in names]
        with QSignalBlocker(self.search):
            self.search.clear()

    def show_split(self, split: Levels) -> None:
        self._split = split
        self._fill()

    def _listed_levels(self) -> Ints:
        tally, wanted = self._profile.tally, self.search.text().strip().casefold()
        levels = np.flatnonzero(self._possible)
        if wanted:
            levels = levels[np.array([wanted in self._folded[at] for at in levels.tolist()], bool)]
        if self.order.currentIndex() == 2:
            return levels
        keys = tally.rows if self.order.currentIndex() else self._bars.rates(tally)
        return levels[np.argsort(-keys[levels], kind="stable")]

    def _fill(self) -> None:
        split, levels = self._split, self._listed_levels()
        branch_of = self._profile.branch_of_levels(split)[:-1]
        sizes = np.bincount(branch_of[self._possible], minlength=split.branches)
        shown = list(range(split.branches))
        if split.branches > _MOST_LISTS:
            # The first branches stay as places to drop what a search finds in the others.
            shown = sorted({0, 1, *np.unique(branch_of[levels])[:_MOST_LISTS].tolist()})
        hidden = split.branches - len(shown)
        self._tip.setText(f"Search to reach the other {hidden:,} branches." if hidden else _TIP)
        while len(self.groups) < len(shown):
            self.groups.append(self._wired(_Group()))
            self._strip.addWidget(self.groups[-1], 1)
        for at, group in enumerate(self.groups):
            group.setVisible(at < len(shown))
        for group, branch in zip(self.groups, shown, strict=False):
            group.branch = branch
            group.title.setText(f"Branch {branch + 1} · {counted(sizes[branch], 'level')}")
            group.list.setAccessibleName(f"Levels of branch {branch + 1}")
            group.list.when_empty = "No match" if sizes[branch] else "No levels"
            group.list.show_levels(self._facts, levels[branch_of[levels] == branch])
        self.spare.branch = split.branches

    def _wired(self, group: _Group) -> _Group:
        group.list.dropped.connect(lambda levels: self._move(levels, group.branch))
        group.list.shift_wanted.connect(lambda step: self._send(group, group.branch + step))
        group.list.doubleClicked.connect(
            lambda: self._send(group, (group.branch + 1) % self._split.branches)
        )
        group.list.customContextMenuRequested.connect(partial(self._offer_moves, group))
        return group

    def _send(self, group: _Group, branch: int) -> None:
        if branch >= 0:
            self._move(group.list.selected_levels(), branch)

    def _move(self, levels: list[int], branch: int) -> None:
        if not levels:
            return
        self.edited.emit(with_levels_moved(self._split, levels, branch))
        for group in self.groups:
            if group.isVisible() and levels[0] in group.list.levels:
                group.list.select_levels(levels)
                group.list.setFocus()
                self._scroller.ensureWidgetVisible(group)

    def _offer_moves(self, source: _Group, point: QPoint) -> None:
        if not source.list.selected_levels():
            return
        menu = passing_menu(self)
        for group in self.groups:
            if group.isVisible() and group is not source:
                text = f"Move to branch {group.branch + 1}"
                menu.addAction(text, partial(self._send, source, group.branch))
        menu.addAction("Move to a new branch", partial(self._send, source, self.spare.branch))
        menu.popup(source.list.viewport().mapToGlobal(point))

    def _lay_out(self) -> None:
        body = QWidget()
        self._strip = QHBoxLayout(body)
        self._strip.setContentsMargins(0, 0, 0, 0)
        self._scroller = QScrollArea(widgetResizable=True)
        self._scroller.setWidget(body)
        self._scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        lists = hbox((self._scroller, 1), self.spare)
        tools = hbox(self.search, self.order, Stretch(), self._tip)
        vbox((lists, 1), tools, on=self, margins=0)
