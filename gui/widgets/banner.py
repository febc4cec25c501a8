"""A strip that shows a message without stopping the work."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QToolButton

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
        self.remedy, self._about = QPushButton(), ""
        hbox(
            (self.message, 1),
            self.remedy,
            (dismiss, 0, Qt.AlignmentFlag.AlignTop),
            on=self,
            margins=(10, 1, 2, 1),
        )
        self.hide()

    def offer(self, about: str, caption: str, remedy: Callable[[], object]) -> None:
        """A button for as long as a message has the words `about`."""
        self._about = about
        self.remedy.setText(caption)
        self.remedy.clicked.connect(lambda: remedy())

    def say(self, text: str, problem: bool) -> None:
        self._text = text
        long = len(text) > _LONGEST_SHOWN
        self.message.setText(shortened(text, _LONGEST_SHOWN))
        self.message.setToolTip(tooltip(text) if long else "")
        self.remedy.setVisible(bool(self._about) and self._about in text)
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
