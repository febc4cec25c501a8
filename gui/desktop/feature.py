"""Quitting, appearance, layout and help."""

from functools import partial

from PySide6.QtGui import QActionGroup

from gui.desktop import appearance, layout, panels
from gui.desktop.mnemonics import MnemonicsFirst
from gui.window.actions import Command, Feature, Menu, always, late
from gui.window.main_window import Window

_APPEARANCES = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}


def _install(window: Window) -> None:
    view = window.menus[Menu.VIEW]
    view.insertMenu(window.action("next_area"), panels.PanelMenu(window))
    group = QActionGroup(window)
    for choice in _APPEARANCES:
        group.addAction(window.action(f"{choice}_appearance"))
    MnemonicsFirst(window)
    layout.restore_and_remember(window)


def _appearance(choice: str, text: str) -> Command:
    return Command(
        f"{choice}_appearance",
        text,
        Menu.VIEW,
        lambda _window: appearance.choose(choice),
        always,
        order=80,
        checked=lambda _window: appearance.is_chosen(choice),
        submenu="&Appearance",
    )


FEATURE = Feature(
    commands=(
        Command(
            "quit", "&Quit", Menu.FILE, lambda window: window.close(), always, "Ctrl+Q", order=90
        ),
        Command(
            "next_area",
            "Next &group of tabs",
            Menu.VIEW,
            partial(panels.step_area, step=1),
            shortcut="F6",
            order=70,
        ),
        Command(
            "previous_area",
            "Pre&vious group of tabs",
            Menu.VIEW,
            partial(panels.step_area, step=-1),
            shortcut="Shift+F6",
            order=71,
        ),
        *(_appearance(choice, text) for choice, text in _APPEARANCES.items()),
        Command(
            "reset_layout",
            "&Reset the layout",
            Menu.VIEW,
            layout.reset,
            always,
            order=81,
            tip="Go back to the first sizes of the window and its panels, and to the home folder",
        ),
        Command(
            "manual",
            "&Manual",
            Menu.HELP,
            late("gui.desktop.manual:show_manual"),
            always,
            shortcut="F1",
            icon="mdi6.book-open-outline",
            order=10,
        ),
        Command(
            "tutorial",
            "&Tutorial",
            Menu.HELP,
            late("gui.desktop.manual:show_tutorial"),
            always,
            order=11,
        ),
        Command(
            "shortcuts",
            "&Keyboard shortcuts",
            Menu.HELP,
            late("gui.desktop.shortcuts:show_shortcuts"),
            always,
            order=12,
        ),
        Command(
            "about",
            "&About Treewright",
            Menu.HELP,
            late("gui.desktop.about:show_about"),
            always,
            order=89,
        ),
    ),
    install=_install,
)
