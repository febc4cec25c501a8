"""Rows, columns and scrolling areas, each made in one expression."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLayout,
    QPushButton,
    QScrollArea,
    QStackedLayout,
    QVBoxLayout,
    QWidget,
)

from gui.widgets.background import Background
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
        self.hint, self.button, self.body, self._empty = hint(), QPushButton(), QWidget(), QWidget()
        self._offer: Callable[[], object] | None = None
        self.button.clicked.connect(lambda: self._offer and self._offer())
        self.button.hide()
        centred = self.button, 0, Qt.AlignmentFlag.AlignHCenter
        vbox(Stretch(1), self.hint, centred, Stretch(1), on=self._empty)
        self.addWidget(self._empty)
        self.addWidget(self.body)

    def say(self, text: str, button: str = "", offer: Callable[[], object] | None = None) -> None:
        self.hint.setText(text)
        self.button.setText(button)
        self.button.setVisible(bool(button))
        self._offer = offer
        self.setCurrentWidget(self._empty)

    def wait_for(self, background: Background[Any], text: str) -> None:
        """In place of a result that is not there: why it failed, or `text` if it takes a while."""
        if background.failure:
            self.say(background.failure, "Try again", background.retry)
        elif background.overdue or self.currentWidget() is self._empty:
            self.say(text)

    def show_body(self) -> None:
        self.setCurrentWidget(self.body)
