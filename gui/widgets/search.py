"""Finding a name in a long list."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QLineEdit, QListView, QWidget

from gui.widgets.layout import vbox

# A list of up to so many is taken in at a glance.
SHORT_LIST = 12
_POPUP_LINES = 14
_MOVES = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class SearchField(QLineEdit):
    def __init__(self, prompt: str = "Find a column") -> None:
        super().__init__(placeholderText=prompt, clearButtonEnabled=True)
        self.setAccessibleName(prompt)

    def found(self, names: Sequence[str]) -> list[int]:
        """The positions of the names that hold every typed word, in any case."""
        words = self.text().casefold().split()
        lowered = enumerate(map(str.casefold, names))
        return [at for at, name in lowered if all(word in name for word in words)]


class SearchList(QFrame):
    """A list under a search field, from which the arrow keys and Enter work it."""

    # A position among all the names.
    picked = Signal(int)

    def __init__(self, names: Sequence[str], prompt: str = "Find a column") -> None:
        super().__init__()
        self.names, self.shown = names, list[int]()
        self.search, self.list = SearchField(prompt), QListView(uniformItemSizes=True)
        self._lines = QStringListModel(self)
        self.list.setModel(self._lines)
        self.list.setAccessibleName("Matches")
        self.list.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.clicked.connect(lambda index: self.picked.emit(self.shown[index.row()]))
        self.search.textChanged.connect(self._narrow)
        vbox(self.search, (self.list, 1), on=self, margins=0, spacing=4)
        self._narrow()

    def _narrow(self) -> None:
        self.shown = self.search.found(self.names)
        self._lines.setStringList([" ".join(self.names[at].split()) for at in self.shown])
        if typed := self.search.text().strip().casefold():
            exact = (row for row, at in enumerate(self.shown) if self.names[at].casefold() == typed)
            self.go_to(next(exact, 0))

    def go_to(self, row: int) -> None:
        self.list.setCurrentIndex(self._lines.index(row))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _MOVES:
            self.list.keyPressEvent(event)
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.list.currentIndex().isValid():
            self.picked.emit(self.shown[self.list.currentIndex().row()])


def pick_from(
    below: QWidget, names: Sequence[str], picked: Callable[[int], object], current: int = -1
) -> SearchList:
    """Pop a searchable list up under a widget. `picked` gets the chosen name's position."""
    popup = SearchList(names, "Search")
    popup.setParent(below, Qt.WindowType.Popup)
    popup.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    popup.setObjectName("search_popup")
    popup.setStyleSheet("#search_popup { border: 1px solid palette(mid); padding: 4px }")

    def choose(position: int) -> None:
        popup.close()
        picked(position)

    popup.picked.connect(choose)
    widest = popup.fontMetrics().horizontalAdvance(max(names, key=len, default="")[:80])
    lines = min(len(names), _POPUP_LINES) * popup.list.sizeHintForRow(0)
    popup.resize(
        max(below.width(), min(widest + 50, 420), 180),
        lines + popup.search.sizeHint().height() + 20,
    )
    corner, screen = (
        below.mapToGlobal(below.rect().bottomLeft()),
        below.screen().availableGeometry(),
    )
    popup.move(
        min(corner.x(), screen.right() - popup.width()),
        min(corner.y(), screen.bottom() - popup.height()),
    )
    popup.show()
    popup.go_to(current)
    popup.search.setFocus()
    return popup
