"""The start page, and the menus of recent files and samples."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from gui.start import recent
from gui.start.page import StartPage
from gui.start.samples import open_sample, samples
from gui.widgets.text import menu_text
from gui.window.actions import Command, Feature, Menu, always, late
from gui.window.main_window import Window


def _install(window: Window) -> None:
    file_menu = window.menus[Menu.FILE]
    recent_menu, sample_menu = QMenu("Open &recent", window), QMenu("Open a samp&le", window)
    recent_menu.setObjectName("recent_menu")
    following = file_menu.actions()[file_menu.actions().index(window.action("open")) + 1]
    for menu in (recent_menu, sample_menu):
        file_menu.insertMenu(following, menu)
    for sample in samples():
        action = QAction(menu_text(sample.title), window)
        action.setObjectName(sample.action_name)
        action.triggered.connect(lambda _=False, sample=sample: open_sample(window, sample))
        sample_menu.addAction(action)
    sample_menu.addSeparator()
    sample_menu.addAction(window.action("sample_credits"))
    page = StartPage(window, sample_menu)
    recent_menu.aboutToShow.connect(partial(_list_recent, recent_menu, page))
    window.file_used.connect(recent.remember)
    window.set_start_page(page)


def _list_recent(menu: QMenu, page: StartPage) -> None:
    menu.clear()
    paths = recent.recent_files()
    for path in paths:
        text = menu_text(f"{path.name}  –  {recent.folder_text(path)}")
        menu.addAction(text, partial(page.open_recent, path))
    menu.addSeparator()
    menu.addAction("Clear this list", page.clear_recent).setEnabled(bool(paths))


FEATURE = Feature(
    commands=(
        Command(
            "sample_credits",
            "Sample &credits",
            Menu.HELP,
            late("gui.start.credits:show_credits"),
            always,
            order=80,
        ),
    ),
    install=_install,
)
