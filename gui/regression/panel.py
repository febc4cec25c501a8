"""The Regression tab: a form on the left, and the results beside it."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import (
    QPushButton,
    QStackedWidget,
    QWidget,
)

from engine.model.protocol import Model
from engine.models.regressions.settings import RegressionSettings
from engine.progress import Progress
from engine.project.project import Project
from engine.regression_analysis.choices import Choices, choices_for, with_regression
from gui.regression.results import PAGES, Results
from gui.regression.setup import SetupForm
from gui.theme import THEME
from gui.widgets.dialogs import choose_file_to_save
from gui.widgets.layout import Scroller, hbox, vbox
from gui.widgets.owner import save_in_background
from gui.widgets.panel import Panel
from gui.widgets.text import hint, tooltip

if TYPE_CHECKING:
    from engine.regression_analysis.results import Analysis
    from gui.window.main_window import Window

_ANALYSIS = "engine.regression_analysis.analysis"
_FORM_WIDTH = 244
_FORMATS = {".xlsx": "Excel workbook", ".html": "Web page"}


def _analyse(project: Project, model: Model, progress: Progress) -> Analysis:
    from engine.regression_analysis.analysis import analyse

    return analyse(project, model, progress)


class RegressionPanel(Panel):
    """Shows the active model if that is a regression, or else the latest one.

    Once there is a model, every change to the form refits it.
    """

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._choices = self.background(
            lambda: self.document.project and self.document.project.partition
        )
        self._analysis = self.background(lambda: self.model)
        self._analysis.failed.connect(window.show_error)
        # What the form's draft was last made from.
        self._loaded: Model | None = None
        self._fitting = False
        self.form = SetupForm()
        self.form.edited.connect(self._on_edit)
        self.fit_button = QPushButton("Fit")
        self.fit_button.setProperty("primary", True)
        self.fit_button.clicked.connect(lambda: self.fit())
        self.copy_button = QPushButton("Continue on a copy")
        self.copy_button.setToolTip(tooltip("Keep this model for comparison, and change a copy"))
        self.copy_button.clicked.connect(self._copy)
        self.message = hint()
        self.results = Results(self.jobs, window.action("export_regression"), self._apply_remedy)
        self.results.tabs.currentChanged.connect(self._remember_page)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.message)
        self._stack.addWidget(self.results)
        self._lay_out()
        self.document.opened.connect(self._forget)
        self._restore_page()
        # statsmodels loads while the form is being filled in.
        self.jobs.start(_ANALYSIS, lambda _: import_module(_ANALYSIS), lambda _: None)

    def _lay_out(self) -> None:
        scroll = Scroller(self.form)
        side, self._divider = QWidget(), QWidget()
        side.setFixedWidth(_FORM_WIDTH)
        self._divider.setFixedWidth(1)
        vbox((scroll, 1), self.fit_button, self.copy_button, on=side, margins=0)
        hbox(side, self._divider, (self._stack, 1), on=self, margins=(10, 8, 8, 8), spacing=9)

    @property
    def name(self) -> str | None:
        if (project := self.document.project) is None:
            return None
        names = [name for name, model in project.models.items() if model.family == "regression"]
        return project.active if project.active in names else next(reversed(names), None)

    @property
    def model(self) -> Model | None:
        project, name = self.document.project, self.name
        return project.models[name] if project and name is not None else None

    def refresh(self) -> None:
        self._divider.setStyleSheet(f"background: {THEME.colours.border};")
        if (project := self.document.project) is None:
            return
        self._fitting &= self.document.busy
        choices = self._choices.get(lambda progress: choices_for(project, progress))
        self.form.setEnabled(choices is not None)
        if choices is not None:
            self._load(choices)
        if (model := self.model) is not None:
            self._analysis.get(partial(_analyse, project, model), "Estimating the regression")
        if (analysis := self._analysis.result) is not None:
            self.results.show_analysis(analysis)
        elif not self._analysis.running:
            self.results.analysis = None
        self._show_state()

    def fit(self) -> None:
        if self.form.lacking or (project := self.document.project) is None:
            return
        name = self.name or project.free_name("Regression")
        settings, event = self.form.draft, self.form.event_column
        self._fitting = True
        if self.fit_button.hasFocus():  # it is about to go, and the focus would leave the tab
            self.form.predictors.setFocus()
        self.document.run(
            f"{'Change' if self.name else 'Fit'} the {settings.method.value} model",
            lambda project, progress: with_regression(project, settings, name, progress, event),
            key="regression",
        )
        self._show_state()

    def export(self) -> None:
        project, model = self.document.project, self.model
        if project is None or model is None:
            return
        stem = f"{project.source_file.stem} regression".strip()
        if not (path := choose_file_to_save(self, "Export the regression", stem, _FORMATS)):
            return
        ready = self._analysis.result

        def work(progress: Progress) -> None:
            from engine.report.regression_section import write_analysis
            from gui.rendering.report_figures import inline_svg

            write_analysis(path, ready or _analyse(project, model, progress), inline_svg)

        save_in_background(self, path, work, "Exporting the regression")

    def _forget(self) -> None:
        self.form.choices = self.results.analysis = self._loaded = None
        self._restore_page()

    def _restore_page(self) -> None:
        saved = self.document.view.get("regression")
        with QSignalBlocker(self.results.tabs):
            self.results.tabs.setCurrentIndex(PAGES.index(saved) if saved in PAGES else 0)

    def _remember_page(self, index: int) -> None:
        self.document.view["regression"] = PAGES[index]

    def _load(self, choices: Choices) -> None:
        """A draft that failed, or that is still being fitted, stays in the form."""
        model, settings = self.model, None
        if model is not self._loaded and not self._fitting:
            self._loaded = model
            settings = model.recipe if model else None
        self.form.load(choices, settings if isinstance(settings, RegressionSettings) else None)

    def _show_state(self) -> None:
        form, model, lacking = self.form, self.model, self.form.lacking
        working = self._fitting or self._analysis.running
        same = model is not None and not lacking and form.describes(model.recipe)
        shown = self.results.analysis is not None and (same or (working and not lacking))
        shown = shown or (self.results.analysis is not None and self._choices.running)
        self._stack.setCurrentWidget(
            self.results if shown and not self._analysis.overdue else self.message
        )
        self.fit_button.setVisible(not shown)
        self.fit_button.setEnabled(not lacking and not working)
        self.copy_button.setVisible(shown)
        method = form.draft.method
        invitation = (
            f"{method.caption} gives each predictor's {method.effect}, crude and adjusted.\n"
            "Tick the predictors on the left, then click Fit."
        )
        self.message.setText(lacking or ("Fitting…" if working else invitation))

    def _on_edit(self) -> None:
        if self.model is not None or self._fitting:
            self.fit()
        self._show_state()

    def _apply_remedy(self, settings: RegressionSettings) -> None:
        self.form.change(robust=settings.robust, interactions=settings.interactions)

    def _copy(self) -> None:
        name = self.name

        def copy(project: Project, _progress: Progress) -> Project:
            return project.with_model(project.models[name or ""], project.free_name("Regression"))

        self.document.run("Copy the regression", copy)
