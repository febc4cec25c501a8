"""The results side of the Regression tab."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QSizePolicy,
    QStackedWidget,
    QTabBar,
    QWidget,
)

from engine.data.core.naming import shortened
from engine.models.regressions.settings import Method, RegressionSettings
from engine.regression_analysis.results import Severity
from gui.jobs import Jobs
from gui.regression.pages import (
    CoefficientsPage,
    EffectsPage,
    Page,
    SelectionPage,
    WordsPage,
    shade,
)
from gui.theme import THEME
from gui.widgets.buttons import action_button
from gui.widgets.layout import hbox, vbox
from gui.widgets.text import label, tooltip

if TYPE_CHECKING:
    from engine.regression_analysis.results import Analysis

PAGES = ("Effects", "Coefficients", "In words", "Plot", "Checks", "Selection")
_LONGEST_ALERT = 330


class Results(QWidget):
    """Each page is made, and brought up to date, only when it is shown."""

    def __init__(
        self, jobs: Jobs, export: QAction, apply: Callable[[RegressionSettings], object]
    ) -> None:
        super().__init__()
        self._jobs, self._apply = jobs, apply
        self.analysis: Analysis | None = None
        self.pages: dict[str, Page] = {}
        self._current: set[str] = set()
        self.title, self.rows = label(tone="heading", wrap=True), label(tone="muted", wrap=True)
        self.alert = label(wrap=True)
        self.export = action_button("Export…", export)
        self.tabs, self._stack = QTabBar(expanding=False), QStackedWidget()
        self.tabs.setAccessibleName("Regression results")
        for name in PAGES:
            self.tabs.addTab(name)
        self.tabs.currentChanged.connect(self._show_page)
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        heading = vbox(self.title, self.rows, spacing=1)
        top = hbox((heading, 1), (self.export, 0, Qt.AlignmentFlag.AlignTop), margins=(8, 0, 0, 0))
        vbox(top, self.alert, self.tabs, (self._stack, 1), on=self, margins=0, spacing=4)

    def show_analysis(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._current.clear()
        self.title.setText(analysis.title)
        self.rows.setText(analysis.rows_text)
        self.rows.setToolTip(
            tooltip(
                "These results use training and test rows alike, as a statistics package would."
                " Validation, comparison and predictions use the same procedure on the training"
                f" rows alone ({analysis.trained.layout.rows:,})."
            )
        )
        text = " ".join(str(one) for one in analysis.findings if one.severity is Severity.PROBLEM)
        self.alert.setText(shortened(text, _LONGEST_ALERT))
        self.alert.setToolTip(tooltip(text))
        self.alert.setVisible(bool(text))
        shade(self.alert, THEME.colours.warning_soft)
        concerns, survival = len(analysis.concerns), analysis.settings.method is Method.COX
        checks = PAGES.index("Checks")
        self.tabs.setTabText(checks, f"Checks: {concerns} to read" if concerns else "Checks")
        self.tabs.setTabToolTip(checks, tooltip("\n".join(one.title for one in analysis.concerns)))
        self.tabs.setTabText(PAGES.index("Plot"), "Survival curves" if survival else "Plot")
        self._show_page()

    def page(self, name: str) -> Page:
        if name not in self.pages:
            self.pages[name] = self._make(name)
            self._stack.addWidget(self.pages[name])
        return self.pages[name]

    def _make(self, name: str) -> Page:
        if name in ("Plot", "Checks"):
            from gui.regression.charts import ChecksPage, PlotPage

            return PlotPage(self._jobs) if name == "Plot" else ChecksPage(self._apply)
        makers: dict[str, Callable[[], Page]] = {
            "Effects": EffectsPage,
            "Coefficients": CoefficientsPage,
            "In words": WordsPage,
            "Selection": SelectionPage,
        }
        return makers[name]()

    def _show_page(self) -> None:
        if self.analysis is None:
            return
        name = PAGES[self.tabs.currentIndex()]
        page = self.page(name)
        self._stack.setCurrentWidget(page)
        if name not in self._current:
            self._current.add(name)
            page.show_analysis(self.analysis)
