"""The four areas of tabs in which panels live."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QTabWidget, QToolButton, QVBoxLayout, QWidget

from gui.theme import THEME, icon
from gui.window.actions import Area, PanelSpec

if TYPE_CHECKING:
    from gui.window.main_window import Window

# In pixels, at 1366x768 and in a font whose ten digits are this wide.
_SIDES, _RESULTS_HEIGHT, _HANDLE = (220, 276), 212, 4
_TEN_DIGITS = 70
# The share of the height that enlarged results take.
_ENLARGED = 0.62


class _Page(QWidget):
    """Makes its panel when asked for, or when first shown and a worker has imported it."""

    def __init__(self, spec: PanelSpec[QWidget], window: Window) -> None:
        super().__init__()
        self.spec, self._window = spec, window
        self._panel: QWidget | None = None
        self.shown_alone = False
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(2, 2, 2, 2)
        # A panel's wishes must not push the window beyond the screen.
        self.setMinimumSize(200, 90)

    def panel(self) -> QWidget:
        if self._panel is None:
            made: QWidget = self.spec.create(self._window)
            made.setObjectName(f"{self.spec.name}_panel")
            made.setAccessibleName(self.spec.title)
            self._panel = made
            self._layout.addWidget(made)
        return self._panel

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._panel is not None:
            self._show_panel()
        elif self.spec.create.loaded and self.shown_alone:
            self._make_panel()
        else:
            self._window.jobs.start(self, lambda _: self.spec.create.load(), self._make_panel)

    def _make_panel(self, _loaded: object = None) -> None:
        """Making it and first showing it each get a turn of the event loop."""
        with self._window.showing_errors():
            if self._panel is None:
                self.panel().hide()
            self._window.jobs.start(self, lambda _: None, self._show_panel)

    def _show_panel(self, _nothing: None = None) -> None:
        with self._window.showing_errors():
            self.panel().show()


class Workbench(QSplitter):
    def __init__(self, specs: Iterable[PanelSpec[QWidget]], window: Window) -> None:
        super().__init__()
        self._window = window
        self.tabs = {area: QTabWidget() for area in Area}
        self.pages: dict[str, _Page] = {}
        for spec in sorted(specs, key=lambda spec: spec.order):
            self.pages[spec.name] = _Page(spec, window)
            self.tabs[spec.area].addTab(self.pages[spec.name], spec.title)
        for area, tabs in self.tabs.items():
            tabs.setAccessibleName(f"{area.name.capitalize()} panels")
        self.middle = QSplitter(Qt.Orientation.Vertical)
        self.middle.addWidget(self.tabs[Area.CENTRE])
        self.middle.addWidget(self.tabs[Area.RESULTS])
        for widget in (self.tabs[Area.LEFT], self.middle, self.tabs[Area.RIGHT]):
            self.addWidget(widget)
        for splitter, stretching in ((self, 1), (self.middle, 0)):
            splitter.setHandleWidth(_HANDLE)
            splitter.splitterMoved.connect(self.keep_sizes)
            splitter.setStretchFactor(stretching, 1)
            splitter.setCollapsible(stretching, False)
        self.tabs[Area.CENTRE].currentChanged.connect(self._make_room)
        self.follows_window = True
        self._usual_heights: list[int] = []
        self.enlarge_results = QToolButton()
        self.enlarge_results.setCheckable(True)
        self.enlarge_results.setAccessibleName("Enlarge the results")
        self.enlarge_results.setToolTip("Give the results more of the height, or give it back")
        self.enlarge_results.clicked.connect(self._resize_results)
        self.enlarge_results.toggled.connect(self._show_arrow)
        self.middle.splitterMoved.connect(lambda: self.enlarge_results.setChecked(False))
        self.tabs[Area.RESULTS].setCornerWidget(self.enlarge_results)
        THEME.changed.connect(self._show_arrow)
        self._show_arrow()

    def showEvent(self, event: QShowEvent) -> None:
        """The first four pages have just been shown together, and make their panels in turn."""
        super().showEvent(event)
        for page in self.pages.values():
            page.shown_alone = True

    def reset_layout(self) -> None:
        """The sides and the results get what they need, and a little more on a large screen."""
        width, height = self._window.width(), self._window.height()
        wider, taller = max(width - 1366, 0) // 12, max(height - 768, 0) // 5
        # They hold text, which is larger on some systems.
        scale = max(self.fontMetrics().horizontalAdvance("0" * 10) / _TEN_DIGITS, 1)
        left, right = (round(side * scale) + wider for side in _SIDES)
        results = round(_RESULTS_HEIGHT * scale) + taller
        if self.enlarge_results.isChecked():
            results = round(_ENLARGED * self.height())
        self.setSizes([left, self.width() - left - right - 2 * _HANDLE, right])
        self.middle.setSizes([self.height() - results - _HANDLE, results])
        self.follows_window = True

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.follows_window and self.tabs[Area.RIGHT].isVisibleTo(self):
            self.reset_layout()

    def keep_sizes(self) -> None:
        """The sizes are the user's from now on."""
        self.follows_window = False

    def show_panel(self, name: str) -> QWidget:
        page = self.pages[name]
        tabs = self.tabs[page.spec.area]
        if tabs.isHidden():
            self.tabs[Area.CENTRE].setCurrentIndex(0)
        if self.isVisible() and 0 in (tabs.width(), tabs.height()):
            self.reset_layout()
        tabs.setCurrentWidget(page)
        page.panel().show()
        return page.panel()

    def focus_centre(self) -> None:
        if isinstance(page := self.tabs[Area.CENTRE].currentWidget(), _Page):
            page.panel().setFocus()

    def _resize_results(self, enlarging: bool) -> None:
        if enlarging:
            self._usual_heights = self.middle.sizes()
        if self.follows_window:
            self.reset_layout()
        elif enlarging:
            results = round(_ENLARGED * self.height())
            self.middle.setSizes([self.height() - results - _HANDLE, results])
        else:
            self.middle.setSizes(self._usual_heights)

    def _show_arrow(self) -> None:
        way = "down" if self.enlarge_results.isChecked() else "up"
        self.enlarge_results.setIcon(icon(f"mdi6.chevron-double-{way}"))

    def _make_room(self) -> None:
        page = self.tabs[Area.CENTRE].currentWidget()
        with_sides = not isinstance(page, _Page) or page.spec.with_sides
        for area in (Area.RESULTS, Area.RIGHT):
            self.tabs[area].setVisible(with_sides)
        if with_sides and self.follows_window:
            self.reset_layout()
