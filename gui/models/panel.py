"""The Models tab: the project's named models, of which one is active."""

import textwrap

from PySide6.QtCore import (
    QEvent,
    QPoint,
    QRect,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolButton,
    QWidget,
)

from engine.model.protocol import Model
from engine.models.families import model_kinds
from engine.project.models import method_of
from gui.models import commands
from gui.models.commands import adding_actions
from gui.theme import THEME, icon
from gui.widgets.buttons import action_button
from gui.widgets.dialogs import passing_menu
from gui.widgets.items import Index
from gui.widgets.layout import Stretch, hbox, vbox
from gui.widgets.painting import demibold, write_line
from gui.widgets.panel import Panel
from gui.widgets.text import label, tooltip
from gui.window.main_window import Window

# An item's text is being edited at times, so its model's name is kept apart.
_NAME, _SUMMARY = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
_ON_ACTIVE = ("model_settings", "duplicate_model", "rename_model", "delete_model")
_INDENT = 38


class _Card(QStyledItemDelegate):
    """An icon, the name, and a summary beneath it."""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 2 * option.fontMetrics.height() + 14)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, area = THEME.colours, option.rect.adjusted(0, 1, -1, -1)
        active = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if active or option.state & QStyle.StateFlag.State_MouseOver:
            focused = option.state & QStyle.StateFlag.State_HasFocus
            painter.setPen(QColor(colours.accent if focused else "transparent"))
            painter.setBrush(QColor(colours.accent_soft if active else colours.raised))
            painter.drawRoundedRect(area.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        place = QRect(area.left() + 9, area.center().y() - 10, 20, 20)
        index.data(Qt.ItemDataRole.DecorationRole).paint(painter, place)
        line = QRect(
            _INDENT, area.top() + 5, area.width() - _INDENT - 6, option.fontMetrics.height()
        )
        for text, font, ink in (
            (index.data(), demibold(option.font) if active else option.font, colours.text),
            (index.data(_SUMMARY), option.font, colours.muted),
        ):
            painter.setFont(font)
            write_line(painter, line, text, ink)
            line.translate(0, line.height())
        painter.restore()

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, _: Index) -> None:
        area = option.rect.adjusted(_INDENT - 6, 0, -4, 0)
        editor.setGeometry(
            area.left(), area.top() + 1, area.width(), option.fontMetrics.height() + 8
        )


def _describe(item: QListWidgetItem, name: str, model: Model, active: bool) -> None:
    kind = model_kinds()[method_of(model)]
    item.setIcon(icon(f"mdi6.{kind.icon}", THEME.colours.accent if active else ""))
    item.setText(name)
    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
    item.setData(_NAME, name)
    item.setData(_SUMMARY, model.summary())
    item.setToolTip(tooltip(f"{name}\n{kind.title}: {model.summary()}"))


class _ModelList(QListWidget):
    """While it has the focus, the Delete key is about a model and not about the tree's node."""

    delete_pressed = Signal()

    def event(self, event: QEvent) -> bool:
        editing = self.state() == QAbstractItemView.State.EditingState
        if editing or not isinstance(event, QKeyEvent) or event.key() != Qt.Key.Key_Delete:
            return super().event(event)
        if event.type() == QEvent.Type.KeyPress:
            self.delete_pressed.emit()
        event.accept()
        return True


class ModelsPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._shown: object = None
        self.list = _ModelList()
        self.list.delete_pressed.connect(window.action("delete_model").trigger)
        self.list.setMouseTracking(True)
        self.list.setAccessibleName("Models")
        self.list.setItemDelegate(_Card(self.list))
        triggers = QAbstractItemView.EditTrigger
        self.list.setEditTriggers(triggers.DoubleClicked | triggers.EditKeyPressed)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._show_menu)
        self.list.currentRowChanged.connect(self._activate)
        self.list.itemChanged.connect(self._renamed)
        self.add_button = QPushButton("Add")
        self.add_button.setAccessibleName("Add a model")
        self.add_button.setMenu(menu := QMenu(self))
        menu.addActions([window.action(name) for name in adding_actions().values()])
        tools = hbox(self.add_button, Stretch(), spacing=0)
        self.buttons = {name: QToolButton() for name in _ON_ACTIVE}
        for name, button in self.buttons.items():
            button.setDefaultAction(window.action(name))
            tools.addWidget(button)
        self.notes = label(tone="muted", wrap=True)
        compare = action_button("Compare models", window.action("compare_models"))
        vbox(tools, (self.list, 1), self.notes, compare, on=self, margins=(6, 8, 6, 6))

    @property
    def current_name(self) -> str:
        item = self.list.currentItem()
        return "" if item is None else str(item.data(_NAME))

    def refresh(self) -> None:
        project = self.document.project
        models, active = (dict(project.models), project.active) if project else ({}, "")
        with QSignalBlocker(self.list):
            # Items stay while their names do, so that an open editor or a double-click survives.
            if self._shown != list(models):
                self._shown = list(models)
                self.list.clear()
                self.list.addItems(list(models))
            for at, (name, model) in enumerate(models.items()):
                _describe(self.list.item(at), name, model, name == active)
                if name == active and not self.document.busy:
                    self.list.setCurrentRow(at)
        general = "Every panel shows the active model, and scoring and exports use it."
        own = models[active].notes() if active in models else ["Add a model to begin."]
        self.notes.setText(textwrap.shorten(" ".join(own), 300, placeholder="…") or general)

    def rename(self) -> None:
        if (item := self.list.currentItem()) is not None:
            self.list.setFocus()
            self.list.editItem(item)

    def _activate(self) -> None:
        if self.current_name:
            commands.activate(self.main, self.current_name)

    def _renamed(self, item: QListWidgetItem) -> None:
        commands.rename(self.main, item.data(_NAME), item.text())

    def _show_menu(self, at: QPoint) -> None:
        menu = passing_menu(self)
        on_model = self.list.itemAt(at) is not None
        names = _ON_ACTIVE if on_model else adding_actions().values()
        menu.addActions([self.main.action(name) for name in names])
        menu.popup(self.list.viewport().mapToGlobal(at))
