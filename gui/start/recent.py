"""The files used last, shared by all windows."""

from pathlib import Path

from PySide6.QtCore import QSettings

_KEY = "recent_files"
MOST_FILES = 10


def recent_files() -> list[Path]:
    """Newest first. They are not looked for, which can take seconds on a network drive."""
    stored = QSettings().value(_KEY)
    names = stored if isinstance(stored, list) else [stored] if stored else []
    return [Path(str(name)) for name in names]


def _store(paths: list[Path]) -> None:
    QSettings().setValue(_KEY, [str(path) for path in paths[:MOST_FILES]])


def remember(path: Path) -> None:
    _store(list(dict.fromkeys([path.absolute(), *recent_files()])))


def forget(path: Path) -> None:
    _store([other for other in recent_files() if other != path])


def forget_all() -> None:
    _store([])


def folder_text(path: Path) -> str:
    folder, home = path.parent, Path.home()
    return str("~" / folder.relative_to(home) if folder.is_relative_to(home) else folder)
