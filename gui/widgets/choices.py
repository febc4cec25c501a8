"""Drop-down lists."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox

from gui.widgets.text import tooltip


class ListBox(QComboBox):
    """As wide as so many `letters`, however long the user's names in it are."""

    def __init__(self, name: str = "", letters: int = 0) -> None:
        super().__init__(minimumContentsLength=letters, maxVisibleItems=16)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)


class SteadyBox(ListBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling a panel must not change the choices that pass under the pointer."""
        event.ignore()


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
