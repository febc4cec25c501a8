"""A field for a formula, which completes names and underlines a mistake."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QAbstractItemView, QCompleter, QPlainTextEdit, QTextEdit

from engine.data.core.table import ColumnSpec
from engine.data.formulas.functions import FUNCTIONS
from engine.data.formulas.wording import level_text, name_text
from gui.theme import THEME

# What is being typed: the start of a text, of a name in brackets, or of a word.
_BEGUN = re.compile(r"""(?:'[^']*'|"[^"]*"|\[[^]]*\]|[^'"[])*?('[^']*|\[[^]]*|[^\W\d]\w*)""")
_TAKES = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)
_MOST_OFFERED = 200


def _units(text: str) -> int:
    """Qt counts UTF-16 code units."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class FormulaField(QPlainTextEdit):
    entered = Signal()

    def __init__(self, specs: Sequence[ColumnSpec], example: str) -> None:
        super().__init__(placeholderText=example, tabChangesFocus=True)
        self.setAccessibleName("Formula")
        self.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 22)
        self._specs, self._offered = specs, QStringListModel(self)
        self.completer = QCompleter(self._offered, self)
        self.completer.setWidget(self)
        self.completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.completer.activated.connect(self._complete)

    @property
    def offers(self) -> QAbstractItemView:
        popup = self.completer.popup()
        assert popup is not None
        return popup

    def insert(self, text: str) -> None:
        self.insertPlainText(text)
        self.setFocus()

    def point_at(self, span: tuple[int, int] | None) -> None:
        marks = []
        if span is not None:
            text, cursor = self.toPlainText(), self.textCursor()
            cursor.setPosition(_units(text[: span[0]]))
            cursor.setPosition(_units(text[: span[1]]), QTextCursor.MoveMode.KeepAnchor)
            look = QTextCharFormat()
            look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            look.setForeground(QColor(THEME.colours.warning))
            look.setBackground(QColor(THEME.colours.warning_soft))
            marks = [QTextEdit.ExtraSelection()]
            marks[0].cursor, marks[0].format = cursor, look
        self.setExtraSelections(marks)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.offers.isVisible() and event.key() in (*_TAKES, Qt.Key.Key_Escape):
            # The completer takes it.
            event.ignore()
        elif (
            event.key() in _TAKES[:2] and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        ):
            self.entered.emit()
        else:
            super().keyPressEvent(event)
            if event.text():
                self._offer()
            elif event.key() != Qt.Key.Key_Shift:
                self.offers.hide()

    def focusNextPrevChild(self, next: bool) -> bool:
        """Tab takes the offer, if there is one."""
        return not self.offers.isVisible() and super().focusNextPrevChild(next)

    def _before_cursor(self) -> str:
        cursor = self.textCursor()
        cursor.setPosition(0, QTextCursor.MoveMode.KeepAnchor)
        return cursor.selectedText()

    def _begun(self) -> str:
        found = _BEGUN.fullmatch(self._before_cursor()[:2000])
        return found[1] if found else ""

    def _candidates(self, begun: str) -> list[tuple[str, str]]:
        """(what is searched, what is inserted). Levels are those of the column named last."""
        if begun.startswith("'"):
            before = self._before_cursor()
            places = {each: before.rfind(each.name) for each in self._specs if each.name in before}
            last = max(places, key=lambda x: (places[x] + len(x.name), len(x.name)), default=None)
            return [(level, level_text(level)) for level in (last.levels[:5000] if last else ())]
        names = [(spec.name, name_text(spec.name)) for spec in self._specs]
        functions = [(each.name, f"{each.name}(") for each in FUNCTIONS.values()]
        return names if begun.startswith("[") else names + functions

    def _offer(self) -> None:
        begun = self._begun()
        typed = begun.lstrip("'[").casefold()
        pairs = [(name.casefold(), text) for name, text in self._candidates(begun) if begun]
        starting = [text for name, text in pairs if name.startswith(typed)]
        holding = [text for name, text in pairs if len(typed) > 2 and typed in name[1:]]
        texts = list(dict.fromkeys((*starting, *holding)))[:_MOST_OFFERED]
        # A whole name needs no completing, and Enter then applies the formula.
        if not texts or begun in texts:
            self.offers.hide()
            return
        self._offered.setStringList(texts)
        place = self.cursorRect().translated(self.viewport().pos())
        place.setWidth(min(self.offers.sizeHintForColumn(0) + 40, 400))
        self.completer.complete(place)
        self.offers.setCurrentIndex(self.completer.completionModel().index(0, 0))

    def _complete(self, text: str) -> None:
        cursor = self.textCursor()
        cursor.setPosition(
            cursor.position() - _units(self._begun()), QTextCursor.MoveMode.KeepAnchor
        )
        cursor.insertText(text)
        self.setTextCursor(cursor)
