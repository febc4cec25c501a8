"""Making the Tab key follow the layout.

Qt's own order is that in which widgets were made, and panels are made when first shown.
"""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget


def move_focus(root: QWidget, forwards: bool) -> bool:
    """Move to the next Tab stop. False if the focus is not on a stop."""
    stops, focused = tab_stops(root), root.focusWidget()
    if focused not in stops:
        return False
    reached = stops[(stops.index(focused) + (1 if forwards else -1)) % len(stops)]
    reasons = Qt.FocusReason
    reached.setFocus(reasons.TabFocusReason if forwards else reasons.BacktabFocusReason)
    return True


def tab_stops(widget: QWidget) -> list[QWidget]:
    """The controls at and below `widget` that Tab reaches, in reading order."""
    children = widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    by_place = sorted(children, key=lambda child: (child.y(), child.x()))
    inner = [
        stop
        for child in dict.fromkeys([*_laid_out(widget.layout()), *by_place])
        if child.isVisible() and child.isEnabled() and not child.isWindow()
        for stop in tab_stops(child)
    ]
    # Around controls, a scroll area would be a stop at which nothing shows.
    passed_over = widget.focusProxy() is not None or (isinstance(widget, QScrollArea) and inner)
    is_stop = widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not passed_over
    return [widget, *inner] if is_stop else inner


def _laid_out(layout: QLayout | None) -> Iterator[QWidget]:
    if layout is None:
        return
    for at in range(layout.count()):
        if (item := layout.itemAt(at)) is not None:
            widget = item.widget()
            yield from _laid_out(item.layout()) if widget is None else [widget]
