"""Asking for a node's name and note."""

from collections.abc import Callable

from PySide6.QtWidgets import (
    QDialogButtonBox,
    QFormLayout,
    QPlainTextEdit,
    QWidget,
)

from engine.trees.core.tree import Annotation
from gui.widgets.dialogs import Dialog
from gui.widgets.fields import limited_field

_LONGEST_NAME = 200


class NoteDialog(Dialog):
    def __init__(
        self, parent: QWidget, title: str, present: Annotation, save: Callable[[str, str], None]
    ) -> None:
        super().__init__(parent, title)
        self.name = limited_field(present.name, _LONGEST_NAME)
        self.name.setPlaceholderText("Shown on the card and in the Leaves table")
        self.name.selectAll()
        self.note = QPlainTextEdit(present.note)
        self.note.setPlaceholderText("Why this node is as it is")
        self.note.setTabChangesFocus(True)
        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
        buttons.button(standard.Ok).setProperty("primary", True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(lambda: save(self.name.text().strip(), self.note.toPlainText()))
        form = QFormLayout(self)
        form.addRow("&Name", self.name)
        form.addRow("N&ote", self.note)
        form.addRow(buttons)
        self.resize(420, 220)
