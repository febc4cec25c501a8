"""Counts what the window puts before its user. It needs only Qt, so it runs on any release."""

from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QScrollBar,
    QTabBar,
    QWidget,
)

_CONTROLS = (QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit)


def controls_in(root):
    """Buttons, fields, lists and links that are shown. One inside another is part of it."""

    def is_control(widget):
        if isinstance(widget, QLabel):
            return "<a " in widget.text()
        whole = not isinstance(widget.parent(), (*_CONTROLS, QTabBar))
        return isinstance(widget, _CONTROLS) and whole and not isinstance(widget, QScrollBar)

    return [each for each in root.findChildren(QWidget) if each.isVisible() and is_control(each)]


def tabs_in(root):
    bars = (bar for bar in root.findChildren(QTabBar) if bar.isVisible())
    return [bar.tabText(at) for bar in bars for at in range(bar.count()) if bar.isTabVisible(at)]


def entries_in(menu):
    """What the menu lists when opened. A submenu is one entry."""
    menu.aboutToShow.emit()
    return [each.text() for each in menu.actions() if each.isVisible() and not each.isSeparator()]
