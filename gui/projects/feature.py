"""Saving, autosave, undo and the History panel."""

from functools import partial

from PySide6.QtGui import QKeySequence

from gui.projects import files, undo
from gui.projects.autosave import Autosave, autosave_of
from gui.window.actions import Area, Command, Feature, Menu, PanelSpec, always, late
from gui.window.main_window import Window


def _install(window: Window) -> None:
    window.when_safe_to_leave = partial(files.when_safe_to_leave, window)
    window.document.changed.connect(partial(undo.name_steps, window))
    Autosave(window)


FEATURE = Feature(
    commands=(
        Command(
            "save",
            "&Save",
            Menu.FILE,
            files.save,
            shortcut=QKeySequence.StandardKey.Save,
            icon="mdi6.content-save-outline",
            toolbar="Save",
            order=20,
            tip="Save the data, the models and your edits as one project file",
        ),
        Command(
            "save_as", "Save &as…", Menu.FILE, files.save_as, shortcut="Ctrl+Shift+S", order=21
        ),
        Command(
            "restore_work",
            "Restore unsaved wor&k…",
            Menu.FILE,
            lambda window: autosave_of(window).offer(asked=True),
            enabled=always,
            order=22,
        ),
        Command(
            "undo",
            "&Undo",
            Menu.EDIT,
            undo.undo,
            enabled=lambda document: bool(document.history and document.history.can_undo),
            shortcut=QKeySequence.StandardKey.Undo,
            icon="mdi6.undo",
            toolbar="Undo",
            order=10,
        ),
        Command(
            "redo",
            "&Redo",
            Menu.EDIT,
            undo.redo,
            enabled=lambda document: bool(document.history and document.history.can_redo),
            shortcut="Ctrl+Shift+Z; Ctrl+Y",
            icon="mdi6.redo",
            toolbar="Redo",
            order=11,
        ),
    ),
    panels=(
        PanelSpec("history", "History", Area.RIGHT, late("gui.projects.history:HistoryPanel"), 30),
    ),
    install=_install,
)
