"""Commands and panels, declared as data. Each feature's folder lists its own in feature.py."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, cast

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from gui.document import Document

if TYPE_CHECKING:
    from gui.window.main_window import Window

Widget = TypeVar("Widget", bound=QWidget, covariant=True)


# The panels that a feature in any layer may bring to the front.
Tab = Literal["canvas", "data", "folds", "grow", "matrix", "models", "regression"]


class Menu(StrEnum):
    FILE = "&File"
    EDIT = "&Edit"
    TREE = "&Tree"
    NODE = "&Node"
    MODELS = "&Models"
    VIEW = "&View"
    HELP = "&Help"


class Area(Enum):
    LEFT = auto()
    CENTRE = auto()
    RESULTS = auto()
    RIGHT = auto()


def always(_document: Document) -> bool:
    return True


def has_project(document: Document) -> bool:
    return document.project is not None


def has_model(document: Document) -> bool:
    return document.project is not None and document.project.model is not None


def has_tree(document: Document) -> bool:
    return document.tree is not None


_importing = threading.Lock()


def import_in_turn(module: str) -> None:
    """For workers. Two threads that enter one library at once can find it half imported."""
    with _importing:
        import_module(module)


class Late:
    """The function or class "package.module:name", imported when called, for a quick start."""

    def __init__(self, target: str) -> None:
        self._module, self._name = target.split(":")
        self.loaded = False

    def load(self) -> None:
        """A worker may call this beforehand, to spare the window the import."""
        if not self.loaded:
            import_in_turn(self._module)
        self.loaded = True

    def __call__(self, window: Window) -> Any:
        return getattr(import_module(self._module), self._name)(window)


def late(target: str) -> Late:
    return Late(target)


@dataclass(frozen=True)
class Command:
    """Becomes a QAction whose objectName is `name`."""

    name: str
    text: str
    menu: Menu
    run: Callable[[Window], object]
    enabled: Callable[[Document], bool] = has_project
    shortcut: str | QKeySequence.StandardKey = ""
    # A Material Design icon, such as "mdi6.undo".
    icon: str = ""
    # Its caption on the toolbar, if it belongs there.
    toolbar: str = ""
    # Its place in the menu. A separator stands between different tens.
    order: int = 50
    tip: str = ""
    checked: Callable[[Window], bool] | None = None
    # The title of the submenu that holds it, if any. That stands where its first command would.
    submenu: str = ""
    # Whether it leaves the menu while disabled, as a command for one kind of analysis should.
    contextual: bool = False


@dataclass(frozen=True)
class PanelSpec(Generic[Widget]):
    """A tab, whose widget is imported and made on first use. Other code calls it through this."""

    name: str
    title: str
    area: Area
    create: Late
    order: int = 50
    # False for a centre tab that needs the room of the results and the right side.
    with_sides: bool = True

    def of(self, window: Window) -> Widget:
        return cast(Widget, window.panel(self.name))

    def show(self, window: Window) -> Widget:
        return cast(Widget, window.workbench.show_panel(self.name))


@dataclass(frozen=True)
class Feature:
    commands: tuple[Command, ...] = ()
    panels: tuple[PanelSpec[QWidget], ...] = ()
    # Called once, when the window has been built.
    install: Callable[[Window], object] | None = None


FEATURE_FOLDERS = (
    "importing",
    "start",
    "projects",
    "data",
    "growing",
    "sampling",
    "canvas",
    "editing",
    "evaluation",
    "frontier",
    "models",
    "forests",
    "regression",
    "exporting",
    "desktop",
)


def features() -> list[Feature]:
    return [import_module(f"gui.{folder}.feature").FEATURE for folder in FEATURE_FOLDERS]
