"""Fields for typed text. Each takes what was typed as it is, or says why it does not."""

import math
import re
from contextlib import suppress

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent, QHideEvent, QKeyEvent, QValidator
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QToolTip, QWidget

from engine.data.core.naming import quoted
from engine.errors import UserError
from gui.widgets.owner import main_window
from gui.widgets.text import tooltip

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([,.])\d{3}")


def typed_number(text: str, whole: bool = False) -> float:
    """With a decimal point or comma. Raises UserError where the text could be meant otherwise."""
    plain = text.strip().replace("−", "-")
    if (found := _AMBIGUOUS.fullmatch(plain)) and found[1] == ("." if whole else ","):
        raise UserError(f"{quoted(text)} can be read in two ways. Type it without a separator.")
    plain = re.sub("[, ]", "", plain) if _GROUPED.fullmatch(plain) else plain.replace(",", ".")
    with suppress(ValueError):
        if math.isfinite(number := float(plain)) and (number.is_integer() or not whole):
            return number
    raise UserError(f"{quoted(text)} is not a {'whole ' * whole}number.")


def tell_refusal(field: QWidget, reason: str) -> None:
    """In the window's banner, and beside a field whose dialog may hide that."""
    window = main_window(field)
    if hasattr(window, "show_error"):
        window.show_error(UserError(reason))
    if field.window() is not window and field.isVisible():
        QToolTip.showText(field.mapToGlobal(field.rect().bottomLeft()), tooltip(reason), field)


def limited_field(text: str, most: int, placeholder: str = "") -> QLineEdit:
    """A line of at most this many characters."""
    field = QLineEdit(text, maxLength=most, placeholderText=placeholder)
    reason = f"The text was cut off: this field holds {most:,} characters."
    field.inputRejected.connect(lambda: tell_refusal(field, reason))
    return field


class DecimalBox(QDoubleSpinBox):
    """A spin box that drops no key and rounds nothing. Text that it cannot use is refused whole.

    With a special value text, the minimum stands for that text and is not a number to type.
    """

    whole = False

    def __init__(
        self, low: float = 0, high: float = 99, prefix: str = "", suffix: str = ""
    ) -> None:
        super().__init__()
        self._before_typing: float | None = None
        self.setDecimals(100)
        self.setRange(low, high)
        self.setPrefix(prefix)
        self.setSuffix(suffix)
        self._refusal = ""
        self.valueChanged.connect(self._withdraw_refusal)

    def read(self, typed: str) -> float:
        """The value of a text without prefix or suffix. Raises UserError."""
        number = typed_number(typed, self.whole)
        low = self.minimum() + bool(self.specialValueText())
        if not low <= number <= self.maximum():
            ends = (self.textFromValue(end) for end in (low, self.maximum()))
            raise UserError(f"{quoted(typed)} is not from {' to '.join(ends)}.")
        return number

    def textFromValue(self, value: float) -> str:
        short = f"{value:.12g}"
        # A value such as a third was not typed, and needs no more digits than this.
        endless = not math.isclose(float(short), value, rel_tol=1e-14) and abs(value) < 100
        return f"{value:.3g}" if endless else short

    def valueFromText(self, text: str) -> float:
        with suppress(UserError):
            return self._value_of(text)
        return self.value()

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        try:
            self._value_of(text)
        except UserError:
            return QValidator.State.Intermediate, text, position
        return QValidator.State.Acceptable, text, position

    def fixup(self, text: str) -> str:
        return text

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self.refuses_text():
                # Kept from the dialog, which would close.
                event.accept()
                return
        elif event.text():
            if self._before_typing is None:
                self._before_typing = self.value()
            if event.text().isprintable() and self.text() == self.specialValueText():
                self.lineEdit().selectAll()
        super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.refuses_text()
        super().focusOutEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self.refuses_text()
        super().hideEvent(event)

    def stepBy(self, steps: int) -> None:
        if not self.refuses_text():
            super().stepBy(steps)

    def _value_of(self, text: str) -> float:
        typed = text.removeprefix(self.prefix()).removesuffix(self.suffix()).strip()
        special = self.specialValueText().casefold()
        if special and typed.casefold() in ("", special):
            return self.minimum()
        unchanged = typed == self.textFromValue(self.value())
        if unchanged and not (special and self.value() == self.minimum()):
            return self.value()
        return self.read(typed.removesuffix(self.suffix().strip()).strip())

    def refuses_text(self) -> bool:
        """If the text cannot be used, go back to the value from before the typing and say so."""
        before, self._before_typing = self._before_typing, None
        try:
            self._value_of(self.text())
        except UserError as error:
            self.setValue(self.value() if before is None else before)
            self.selectAll()
            name = self.accessibleName()
            self._refusal = f"{name}{': ' * bool(name)}{error} It stays {self.text()}."
            tell_refusal(self, self._refusal)
            return True
        return False

    def _withdraw_refusal(self) -> None:
        refusal, self._refusal = self._refusal, ""
        if refusal and hasattr(window := main_window(self), "banner"):
            window.banner.withdraw([refusal])


class WholeBox(DecimalBox):
    whole = True

    def value(self) -> int:
        return int(super().value())
