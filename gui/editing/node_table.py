"""A result table with a row per node, linked to the canvas."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from operator import eq
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFontMetrics, QHelpEvent, QResizeEvent
from PySide6.QtWidgets import QMenu, QStyledItemDelegate, QStyleOptionViewItem, QToolTip

from engine.arrays import Ints
from engine.progress import Progress
from engine.results import ResultColumn
from engine.trees.core.tree import Tree
from engine.trees.core.wording import joined_rule, rule_lines, rule_text
from gui.widgets.items import Index
from gui.widgets.painting import demibold
from gui.widgets.tables import ResultView
from gui.window.main_window import Window

_WIDEST_RULE, _WIDEST_OTHER = 1200, 130
_WORDED_AT_ONCE = 300
_MEASURED_ROWS = 16
_MOST_LEVELS_SHOWN = 50
_MOST_WORDS = 40
# Of the gains table, the least needed first.
_SPARE = ("Cum. rate", "Events", "WoE", "Cum. events")


class _Rules(Sequence[str]):
    """The rules of nodes, made as they are shown, since a tree may have 50,000 leaves."""

    def __init__(self, tree: Tree, nodes: Ints, most_levels: int | None = None) -> None:
        def rule(row: int) -> str:
            return (
                rule_text(tree.structure, int(nodes[row]), tree.schema, most_levels) or "All rows"
            )

        self._rule, self._count = cache(rule), len(nodes)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, row: Any) -> Any:
        return self._rule(row)


def shortened_rule(conditions: list[str], fits: Callable[[str], bool]) -> str:
    """The last conditions that fit, since neighbours share the first. No word or number is cut."""
    for first in range(len(conditions)):
        if fits(text := "… and " * bool(first) + joined_rule(conditions[first:])):
            return text
    words = conditions[-1].split(" ")
    starts = (
        "… " * (len(conditions) > 1) + " ".join(words[:count]) + " …" * (count < len(words))
        for count in range(min(len(words), _MOST_WORDS), 0, -1)
    )
    return next(filter(fits, starts), "…")


class _RulePainter(QStyledItemDelegate):
    def __init__(self, table: "NodeTable") -> None:
        super().__init__(table)
        self._table = table

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        width, room = QFontMetrics(option.font).horizontalAdvance, option.rect.width() - 8
        is_rule = index.column() == len(self._table.columns) - 1
        if is_rule and width(option.text) > room and (lines := self._table.conditions_at(index)):
            option.text = shortened_rule(lines, lambda text: width(text) <= room)


class NodeTable(ResultView):
    def __init__(self, name: str, window: Window) -> None:
        super().__init__(name)
        self._window = window
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 3)
        self.horizontalHeader().setFixedHeight(self.fontMetrics().height() + 5)
        self.setItemDelegate(_RulePainter(self))
        # Whether the rules take only the room that the figures leave.
        self.brief_rules = False
        self._ids: Ints = np.arange(0)
        self._rules: Sequence[str] = ()
        self._conditions: Callable[[int], list[str]] = lambda _row: []
        self.selectionModel().selectionChanged.connect(self._select_nodes)
        self.row_activated.connect(lambda: window.action("show_node_rows").trigger())
        self.menu_opening.connect(self._add_actions)
        window.document.node_selected.connect(self._follow_selection)
        self.horizontalHeader().sortIndicatorChanged.connect(self._follow_selection)
        self.horizontalHeader().setStretchLastSection(True)

    def show_nodes(
        self, tree: Tree, nodes: Ints, figures: Sequence[ResultColumn], bold: Sequence[int] = ()
    ) -> None:
        """The node's number and name come before `figures`, and its rule after them."""
        self._ids, self._rules = tree.structure.ids[nodes], _Rules(tree, nodes)
        self._conditions = cache(
            lambda row: rule_lines(tree.structure, int(nodes[row]), tree.schema, _MOST_LEVELS_SHOWN)
        )
        title = "Leaf" if tree.structure.is_leaf[nodes].all() else "Node"
        columns = [ResultColumn(title, self._ids, "d")]
        named = {at: each.name for at, each in tree.annotations.items() if each.name}
        if np.isin(self._ids, list(named)).any():
            columns.append(ResultColumn("Name", [named.get(at, "") for at in self._ids.tolist()]))
        brief, tip = _Rules(tree, nodes, _MOST_LEVELS_SHOWN), "Sorts in the order of the tree"
        rule = ResultColumn("Rule", self._rules, tip=tip, order=nodes, brief=brief)
        # A hidden column has no width to measure.
        for at in range(len(self.columns)):
            self.setColumnHidden(at, False)
        self.show_columns([*columns, *figures, rule], bold=bold)
        for at, column in enumerate(self.columns):
            wanted = self.sizeHintForColumn(at) + 8 if column is rule else self.columnWidth(at)
            self.setColumnWidth(at, min(wanted, _WIDEST_RULE if column is rule else _WIDEST_OTHER))
        self._fit_columns()
        self._follow_selection()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Hide spare columns while the rule would be out of sight. Copies and exports keep them."""
        titles = [column.title for column in self.columns]
        for at in range(len(titles)):
            self.setColumnHidden(at, False)
        if self.brief_rules:
            figures = sum(map(self.columnWidth, range(len(titles) - 1)))
            excess = figures + _WIDEST_OTHER + 8 - self.viewport().width()
            for at in (titles.index(title) for title in _SPARE if title in titles):
                if excess > 0:
                    excess -= self.columnWidth(at)
                    self.setColumnHidden(at, True)

    def conditions_at(self, index: Index) -> list[str]:
        return self._conditions(int(self._results.order[index.row()]))

    def sizeHintForColumn(self, column: int) -> int:
        """From a few rows' text. Qt's own asks the model thousands of times after each edit."""
        shown, count = self.columns[column], len(self._ids)
        if shown.brief is not None and self.brief_rules:
            return _WIDEST_OTHER
        rows = set(np.linspace(0, count - 1, min(count, _MEASURED_ROWS)).astype(int).tolist())
        if count and shown.numeric:
            values = np.nan_to_num(np.asarray(shown.values, float))
            rows |= {int(values.argmin()), int(values.argmax())}
        elif shown.brief is None:
            rows = set({text: row for row, text in enumerate(shown.values)}.values())
        texts = sorted({shown.shown(row) for row in rows}, key=len)[-_MEASURED_ROWS:]
        return max(map(QFontMetrics(demibold(self.font())).horizontalAdvance, texts), default=0) + 6

    def viewportEvent(self, event: QEvent) -> bool:
        """A node's number has its rule as a tip, since that column may be out of view."""
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            index = self.indexAt(event.pos())
            if index.isValid() and index.column() == 0:
                rule = index.siblingAtColumn(len(self.columns) - 1)
                QToolTip.showText(event.globalPos(), rule.data(Qt.ItemDataRole.ToolTipRole), self)
                return True
        return super().viewportEvent(event)

    def copy(self) -> None:
        self._once_worded(super().copy)

    def export(self) -> None:
        self._once_worded(super().export)

    def _once_worded(self, then: Callable[[], None]) -> None:
        rules = self._rules

        def word(progress: Progress) -> None:
            for row in range(len(rules)):
                progress.report(row / len(rules))
                rules[row]

        if len(rules) <= _WORDED_AT_ONCE:
            then()
        else:
            self._window.jobs.start(self, word, lambda _: then(), label="Writing the rules")

    def _follow_selection(self) -> None:
        ids = self._window.document.selected_ids
        others, current = (np.flatnonzero(np.isin(self._ids, x)) for x in (ids[:-1], ids[-1:]))
        rows = [*others.tolist(), *current.tolist()]
        if set(rows) != set(self.selected_rows()):
            self.choose_rows(rows)

    def _select_nodes(self) -> None:
        if not self._choosing and (rows := self.selected_rows()):
            rows.sort(key=partial(eq, self.current_row()))
            self._window.document.select_nodes(self._ids[rows].tolist())

    def _add_actions(self, menu: QMenu) -> None:
        if self.current_row() is not None:
            names = (
                "set_action",
                "show_node_rows",
                "export_node_rows",
                "split_best",
                "edit_split",
                "set_class",
                "annotate_node",
            )
            menu.addActions([self._window.action(name) for name in names])
