"""A list of the keys, taken from the menus so that it is never out of date."""

from collections.abc import Iterator
from html import escape

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from gui.theme import THEME
from gui.widgets.dialogs import show_text
from gui.window.main_window import Window


def actions_in(menu: QMenu) -> Iterator[QAction]:
    """Those of its submenus too."""
    for action in menu.actions():
        submenu = action.menu()
        yield from actions_in(submenu) if isinstance(submenu, QMenu) else [action]


def show_shortcuts(window: Window) -> None:
    rows = []
    for menu in window.menus.values():
        title = menu.title().replace("&", "")
        rows.append(f"<tr><td colspan=2 style='padding-top: 12px'><b>{title}</b></td></tr>")
        rows.extend(_row(window, each) for each in actions_in(menu) if _keys(each))
    show_text(
        window,
        "Keyboard shortcuts",
        f"<p style='color: {THEME.colours.muted}'>Alt and an underlined letter open a menu."
        " Ctrl+Tab goes to the next tab of a group. The Node keys act in the Tree, Node, Leaves"
        f" and New data tabs.</p><table width='100%' cellpadding=2>{''.join(rows)}</table>",
    )


def _row(window: Window, action: QAction) -> str:
    # A command's declared text, because Undo's own names the last step.
    command = window.commands.get(action.objectName())
    text = command.text.partition("\t")[0] if command else f"{action.text()} tab"
    name = text.replace("&", "").rstrip("…")
    return f"<tr><td>{escape(name)}</td><td>{escape(_keys(action))}</td></tr>"


def _keys(action: QAction) -> str:
    """A key that a panel handles itself follows a tab in the action's text."""
    native = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    return native or action.text().partition("\t")[2]
