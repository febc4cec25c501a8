"""Rows, columns and scrolling areas, each made in one expression."""

from dataclasses import dataclass
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QStackedLayout,
    QVBoxLayout,
    QWidget,
)

from gui.widgets.text import hint


@dataclass(frozen=True)
class Stretch:
    share: int = 0


@dataclass(frozen=True)
class Gap:
    pixels: int


Box = TypeVar("Box", bound=QBoxLayout)
Part = QWidget | QLayout
# A tuple adds the part's share of the spare room, and then a widget's alignment.
Item = Part | tuple[Part, int] | tuple[QWidget, int, Qt.AlignmentFlag] | Stretch | Gap
# One for all sides, or left, top, right and bottom.
Margins = int | tuple[int, int, int, int]


def hbox(
    *items: Item, on: QWidget | None = None, margins: Margins | None = None, spacing: int = -1
) -> QHBoxLayout:
    return _filled(QHBoxLayout() if on is None else QHBoxLayout(on), items, margins, spacing)


def vbox(
    *items: Item, on: QWidget | None = None, margins: Margins | None = None, spacing: int = -1
) -> QVBoxLayout:
    return _filled(QVBoxLayout() if on is None else QVBoxLayout(on), items, margins, spacing)


def _filled(box: Box, items: tuple[Item, ...], margins: Margins | None, spacing: int) -> Box:
    if margins is not None:
        box.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    box.setSpacing(spacing)
    for item in items:
        match item if isinstance(item, tuple) else (item, 0):
            case Stretch(share), _:
                box.addStretch(share)
            case Gap(pixels), _:
                box.addSpacing(pixels)
            case QLayout() as layout, int(share):
                box.addLayout(layout, share)
            case QWidget() as widget, int(share):
                box.addWidget(widget, share)
            case QWidget() as widget, int(share), Qt.AlignmentFlag() as alignment:
                box.addWidget(widget, share, alignment)
    return box


class Scroller(QScrollArea):
    """Scrolls up and down only: its body takes its width."""

    def __init__(self, body: QWidget | None = None) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if body is not None:
            self.setWidget(body)


class BodyOrHint(QStackedLayout):
    """A panel's body or, while there is nothing to show, what to do next."""

    def __init__(self, panel: QWidget) -> None:
        super().__init__(panel)
        self.hint, self.body = hint(), QWidget()
        self.addWidget(self.hint)
        self.addWidget(self.body)

    def say(self, text: str) -> None:
        self.hint.setText(text)
        self.setCurrentWidget(self.hint)

    def show_body(self) -> None:
        self.setCurrentWidget(self.body)
