"""Reaching every panel from the View menu and the keyboard."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from gui.widgets.tab_order import tab_stops
from gui.window.actions import Area
from gui.window.main_window import Window


class PanelMenu(QMenu):
    """Every tab, by group. Those in the centre also have Alt+1, Alt+2 and so on."""

    def __init__(self, window: Window) -> None:
        super().__init__("&Panels", window)
        self._window = window
        self._entries: dict[str, QAction] = {}
        for area in Area:
            self.addSeparator()
            specs = [page.spec for page in window.workbench.pages.values()]
            for number, spec in enumerate((each for each in specs if each.area is area), 1):
                entry = self._entries[spec.name] = self.addAction(spec.title)
                entry.setObjectName(f"panel_{spec.name}")
                entry.triggered.connect(partial(self._go_to, spec.name))
                if area is Area.CENTRE:
                    entry.setShortcut(f"Alt+{number}")
        self.aboutToShow.connect(self._follow_tabs)
        window.document.changed.connect(self._follow_tabs)
        self._follow_tabs()

    def _go_to(self, name: str, *_checked: bool) -> None:
        with self._window.showing_errors():
            _focus(self._window, name)

    def _follow_tabs(self) -> None:
        """Some tabs change their title, or go, with the kind of target."""
        bench, taken = self._window.workbench, set[str]()
        for name, entry in self._entries.items():
            page = bench.pages[name]
            tabs = bench.tabs[page.spec.area]
            entry.setText(_with_mnemonic(tabs.tabText(tabs.indexOf(page)), taken))
            entry.setVisible(tabs.isTabVisible(tabs.indexOf(page)))
            entry.setEnabled(self._window.document.project is not None)


def _with_mnemonic(title: str, taken: set[str]) -> str:
    for at, letter in enumerate(title.lower()):
        if letter.isalpha() and letter not in taken:
            taken.add(letter)
            return f"{title[:at]}&{title[at:]}"
    return title


def step_area(window: Window, step: int) -> None:
    """Move the keyboard to the open tab of the next or previous group that is in view."""
    bench, focused = window.workbench, QApplication.focusWidget()
    groups = [tabs for tabs in bench.tabs.values() if not tabs.visibleRegion().isEmpty()]
    holding = (at for at, tabs in enumerate(groups) if focused and tabs.isAncestorOf(focused))
    reached = groups[(next(holding, -1 if step > 0 else 0) + step) % len(groups)]
    _focus(window, next(n for n, page in bench.pages.items() if page is reached.currentWidget()))


def _focus(window: Window, name: str) -> None:
    panel: QWidget = window.workbench.show_panel(name)
    bench = window.workbench
    tab_bar = bench.tabs[bench.pages[name].spec.area].tabBar()
    stops = tab_stops(panel) or [tab_bar]
    # The diagram, table or plot, if there is one; otherwise the first control.
    large = (stop for stop in stops if stop.height() > panel.height() / 2)
    target = max(large, key=QWidget.width, default=stops[0])
    target.setFocus(Qt.FocusReason.TabFocusReason)
