"""Where each sample comes from, and its licence."""

from html import escape

from PySide6.QtWidgets import QWidget

from gui.start.samples import samples
from gui.theme import THEME
from gui.widgets.dialogs import show_text


def show_credits(parent: QWidget) -> None:
    entries = (
        f"<p><b>{escape(each.title)}</b><br>{escape(each.credit)}<br>"
        f"<span style='color: {THEME.colours.muted}'>{escape(each.licence)}</span></p>"
        for each in samples()
    )
    show_text(parent, "Sample credits", "".join(entries))
