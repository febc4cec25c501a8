"""The question about a file that can be read in several ways."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QVBoxLayout, QWidget

from engine.data.options import AmbiguousFile
from gui.widgets.text import label

_MOST_SHOWN = 8
_ROW_HEIGHT = 30


class QuestionDialog(QDialog):
    answered = Signal(object)  # the ReadOptions of the choice
    options_wanted = Signal()

    def __init__(self, parent: QWidget, name: str, asked: AmbiguousFile) -> None:
        super().__init__(parent)
        self.setObjectName("import_question")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"Open {name}")
        self.question = label(asked.question, "heading", wrap=True)
        self.choices = QListWidget()
        self.choices.setAccessibleName(asked.question)
        self.choices.setStyleSheet(
            "QListView { outline: 0; border: 1px solid palette(mid); border-radius: 5px; }"
            f"::item {{ height: {_ROW_HEIGHT}px; padding-left: 6px; }}"
            "::item:selected { background: palette(highlight); color: palette(text); }"
        )
        self.choices.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.choices.addItems([choice.label for choice in asked.choices])
        self.choices.setCurrentRow(0)
        self.choices.setFixedHeight(min(len(asked.choices), _MOST_SHOWN) * _ROW_HEIGHT + 2)
        self.choices.itemDoubleClicked.connect(self.accept)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.open_button = buttons.addButton("Open", QDialogButtonBox.ButtonRole.AcceptRole)
        self.open_button.setProperty("primary", True)
        self.open_button.setDefault(True)
        self.options_button = buttons.addButton("Preview…", QDialogButtonBox.ButtonRole.ResetRole)
        self.options_button.clicked.connect(self.reject)
        self.options_button.clicked.connect(self.options_wanted)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(
            lambda: self.answered.emit(asked.choices[self.choices.currentRow()].options)
        )
        column = QVBoxLayout(self)
        column.setContentsMargins(18, 16, 18, 14)
        column.setSpacing(12)
        for widget in (self.question, self.choices, buttons):
            column.addWidget(widget)
        self.setMinimumWidth(460)
