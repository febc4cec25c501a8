"""Colours, icons and the style sheet, in a light and a dark scheme."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from engine.palette import class_colour as class_hex
from resources import FOLDER


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str
    raised: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_soft: str
    on_accent: str
    warning: str
    warning_soft: str
    dark: bool

    def named(self, colour: str) -> str:
        """The colour that a field's name stands for. "#rrggbb" stands for itself."""
        return colour if colour.startswith("#") else str(getattr(self, colour))


LIGHT = Colours(
    window="#f4f5f7",
    surface="#ffffff",
    raised="#f8f9fb",
    border="#d9dde3",
    text="#1d232b",
    muted="#5d6875",
    faint="#a5adb8",
    accent="#1f6fd0",
    accent_soft="#e3eefb",
    on_accent="#ffffff",
    warning="#b4380f",
    warning_soft="#fdeee6",
    dark=False,
)
DARK = Colours(
    window="#1b1e23",
    surface="#23272e",
    raised="#2b3038",
    border="#3b424c",
    text="#e6e9ed",
    muted="#a0a9b5",
    faint="#69727e",
    accent="#64a5f5",
    accent_soft="#263a54",
    on_accent="#0e1620",
    warning="#ffa27d",
    warning_soft="#47302a",
    dark=True,
)


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colours = LIGHT
        self.choice = ""

    def apply(self, choice: str = "system") -> None:
        """`choice` is "system", "light" or "dark"."""
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        hints = QGuiApplication.styleHints()
        system_is_dark = hints.colorScheme() == Qt.ColorScheme.Dark
        colours = DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT
        first, self.choice = not self.choice, choice
        if first:
            application.setStyle("Fusion")
            hints.colorSchemeChanged.connect(lambda: self.apply(self.choice))
        elif colours is self.colours:
            return
        self.colours = colours
        application.setPalette(_palette(colours))
        sheet = Template((FOLDER / "style.qss").read_text(encoding="utf-8"))
        icons = (FOLDER / "icons").as_posix()
        application.setStyleSheet(sheet.substitute(asdict(colours), icons=icons))
        self.changed.emit()


THEME = Theme()


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.raised), QColor(colours.window))
    inked = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)
    for roles, colour in (
        (inked, colours.text),
        ((role.Base, role.ToolTipBase), colours.surface),
        ((role.AlternateBase,), colours.raised),
        ((role.Highlight,), colours.accent_soft),
        ((role.Link, role.Accent), colours.accent),
        ((role.PlaceholderText,), colours.faint),
        ((role.Mid,), colours.border),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in inked:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.faint))
    return palette


def class_colour(position: int) -> QColor:
    return QColor(class_hex(position))


def icon(name: str, colour: str = "") -> QIcon:
    """A Material Design icon, such as "mdi6.undo", in the present scheme."""
    colours = THEME.colours
    found: QIcon = _icon_font().icon(
        name, color=colour or colours.muted, color_disabled=colours.border
    )
    return found


@cache
def _icon_font() -> Any:
    """Left to itself, QtAwesome loads twelve fonts, and on Windows installs them for good."""
    import qtawesome

    folder = Path(qtawesome.get_fonts_info()[0])
    font, names = (next(folder.glob(f"materialdesignicons6*.{kind}")) for kind in ("ttf", "json"))
    return qtawesome.IconicFont(("mdi6", font.name, names.name, str(folder)))
