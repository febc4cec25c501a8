"""The choice between light, dark and the system's scheme, kept between runs."""

from PySide6.QtCore import QSettings

from gui.theme import THEME

_KEY = "appearance"


def choose(choice: str) -> None:
    QSettings().setValue(_KEY, choice)
    THEME.apply(choice)


def is_chosen(choice: str) -> bool:
    return THEME.choice == choice


def restore_appearance() -> None:
    """Call it before the window is built, so that widgets are styled only once."""
    saved = QSettings().value(_KEY)
    THEME.apply(saved if saved in ("light", "dark") else "system")
