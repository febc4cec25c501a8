"""Drop-down lists."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout

from gui.widgets.search import SHORT_LIST, pick_from
from gui.widgets.text import label, tooltip


class ListBox(QComboBox):
    """As wide as so many `letters`, however long the user's names in it are.

    A long list opens with a search field.
    """

    def __init__(self, name: str = "", letters: int = 0) -> None:
        super().__init__(minimumContentsLength=letters, maxVisibleItems=16)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def showPopup(self) -> None:
        if self.count() <= SHORT_LIST:
            super().showPopup()
        else:
            texts = [self.itemText(at) for at in range(self.count())]
            pick_from(self, texts, lambda at: self._take(texts[at], at), self.currentIndex())

    def _take(self, text: str, at: int) -> None:
        # The items may have changed while the list was open.
        enabled = self.model().flags(self.model().index(at, 0)) & Qt.ItemFlag.ItemIsEnabled
        if self.itemText(at) == text and enabled:
            self.setCurrentIndex(at)
            self.activated.emit(at)
            self.textActivated.emit(text)


class SteadyBox(ListBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling a panel must not change the choices that pass under the pointer."""
        event.ignore()


class CaptionedBox(ListBox):
    """A list whose choice survives being refilled. It hides when it offers only one thing."""

    def __init__(self, caption: str, name: str, row: QHBoxLayout) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMaximumWidth(180)
        self.caption, self.wanted = label(caption, "muted"), ""
        self.textActivated.connect(self._remember)
        self.caption.setIndent(8 * bool(row.count()))
        row.setSpacing(6)
        row.addWidget(self.caption)
        row.addWidget(self)

    def offer(self, texts: Sequence[str], default: int = 0) -> int:
        if list(texts) != [self.itemText(at) for at in range(self.count())]:
            self.clear()
            self.addItems(texts)
        self.setCurrentIndex(texts.index(self.wanted) if self.wanted in texts else default)
        self.setVisible(len(texts) > 1)
        self.caption.setVisible(len(texts) > 1 and bool(self.caption.text()))
        return max(self.currentIndex(), 0)

    def _remember(self, text: str) -> None:
        self.wanted = text


def fill(box: QComboBox, items: Sequence[tuple[str, Any]], current: Any) -> None:
    """With texts and their values. A list that has them already stays open."""
    if [(box.itemText(at), box.itemData(at)) for at in range(box.count())] != list(items):
        box.clear()
        for text, value in items:
            box.addItem(text, value)
    values = [value for _, value in items]
    box.setCurrentIndex(values.index(current) if current in values else -1)


def forbid(box: QComboBox, reasons: Sequence[str], tips: Sequence[str] = ()) -> None:
    """Disable the items that there is a reason against, and give it in their tooltips."""
    model: Any = box.model()
    for at, reason in enumerate(reasons):
        model.item(at).setEnabled(not reason)
        model.item(at).setToolTip(tooltip(reason or (tips[at] if tips else "")))
