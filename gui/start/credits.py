"""Where each sample comes from, and its licence."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTextBrowser, QVBoxLayout, QWidget

from gui.start.samples import samples
from gui.theme import THEME


def show_credits(parent: QWidget) -> None:
    dialog = QDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("Sample credits")
    text = QTextBrowser()
    text.setAccessibleName("Sample credits")
    text.document().setDocumentMargin(14)
    text.setHtml(
        "".join(
            f"<p><b>{escape(each.title)}</b><br>{escape(each.credit)}<br>"
            f"<span style='color: {THEME.colours.muted}'>{escape(each.licence)}</span></p>"
            for each in samples()
        )
    )
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    column = QVBoxLayout(dialog)
    column.addWidget(text)
    column.addWidget(buttons)
    dialog.resize(620, 560)
    dialog.open()
