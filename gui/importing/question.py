"""The question about a file that can be read in several ways."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialogButtonBox, QListWidget, QWidget

from engine.data.core.options import AmbiguousFile, ReadOptions
from gui.importing.dialog import Origin, name_of, show_options
from gui.widgets.dialogs import Dialog
from gui.widgets.layout import vbox
from gui.widgets.text import label
from gui.window.main_window import Window

_MOST_SHOWN = 8
_ROW_HEIGHT = 30


def explain_or_ask(
    window: Window,
    origin: Origin,
    options: ReadOptions,
    again: Callable[[ReadOptions], object],
    error: Exception,
) -> None:
    """For a job that failed to read a file. If it was ambiguous, `again` gets the answer."""
    if not isinstance(error, AmbiguousFile):
        window.show_error(error)
        return
    question = QuestionDialog(window, name_of(origin), error)
    question.answered.connect(again)
    question.options_wanted.connect(lambda: show_options(window, origin, options, again))
    question.open()


class QuestionDialog(Dialog):
    answered = Signal(object)  # the ReadOptions of the choice
    options_wanted = Signal()

    def __init__(self, parent: QWidget, name: str, asked: AmbiguousFile) -> None:
        super().__init__(parent, f"Open {name}", "import_question")
        self.question = label(asked.question, "heading", wrap=True)
        self.choices = QListWidget()
        self.choices.setAccessibleName(asked.question)
        self.choices.setStyleSheet(
            "QListView { outline: 0; border: 1px solid palette(mid); border-radius: 5px; }"
            f"::item {{ height: {_ROW_HEIGHT}px; padding-left: 6px; }}"
            "::item:selected { background: palette(highlight); color: palette(text); }"
        )
        self.choices.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.choices.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.choices.addItems([choice.text for choice in asked.choices])
        self.choices.setCurrentRow(0)
        self.choices.setFixedHeight(min(len(asked.choices), _MOST_SHOWN) * _ROW_HEIGHT + 2)
        self.choices.itemDoubleClicked.connect(self.accept)
        buttons, self.open_button = self.cancel_and("Open")
        self.options_button = buttons.addButton("Preview…", QDialogButtonBox.ButtonRole.ResetRole)
        self.options_button.clicked.connect(self.reject)
        self.options_button.clicked.connect(self.options_wanted)
        self.accepted.connect(
            lambda: self.answered.emit(asked.choices[self.choices.currentRow()].options)
        )
        vbox(self.question, self.choices, buttons, on=self, margins=(18, 16, 18, 14), spacing=12)
        self.setMinimumWidth(460)
