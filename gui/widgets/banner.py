"""A strip that shows a message without stopping the work."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QToolButton

from engine.data.core.naming import shortened
from gui.widgets.layout import hbox
from gui.widgets.text import label, tooltip

_LONGEST_SHOWN = 600


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message, self._text = label(wrap=True), ""
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = QToolButton()
        dismiss.setText("✕")
        dismiss.setAccessibleName("Dismiss the message")
        dismiss.clicked.connect(self.hide)
        hbox(
            (self.message, 1),
            (dismiss, 0, Qt.AlignmentFlag.AlignTop),
            on=self,
            margins=(12, 3, 4, 3),
        )
        self.hide()

    def say(self, text: str, problem: bool) -> None:
        self._text = text
        long = len(text) > _LONGEST_SHOWN
        self.message.setText(shortened(text, _LONGEST_SHOWN))
        self.message.setToolTip(tooltip(text) if long else "")
        self.setProperty("problem", problem)
        self.style().polish(self)
        self.show()

    def withdraw(self, sentences: Iterable[str]) -> None:
        """Take out what is no longer true, and hide if nothing is left."""
        text = self._text
        for sentence in sentences:
            text = text.replace(f"{sentence} ", "").replace(sentence, "").strip()
        if not text:
            self.hide()
        elif text != self._text and not self.isHidden():
            self.say(text, bool(self.property("problem")))
