"""The Forest tab: a forest as it grows and once it has, or an offer to grow one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QStackedLayout, QWidget

from engine.data.core.problem import TargetKind
from gui.theme import THEME, icon
from gui.widgets.buttons import action_button
from gui.widgets.layout import Stretch, hbox, vbox
from gui.widgets.panel import Panel
from gui.widgets.text import hint, label

if TYPE_CHECKING:
    from gui.forests.overview import Overview
    from gui.window.main_window import Window

_ABOUT = (
    "A forest is many trees that vote. It shows how much accuracy one readable tree gives"
    " up, which columns matter, and which of them work together."
)
_NO_CENSORING = (
    "Forests cannot allow for censored times. Compare sets the tree beside Cox regression."
)


class ForestPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._overview: Overview | None = None
        self._growing: tuple[float, ...] = ()
        self._emblem = label()
        self.grow_forest = action_button("Grow a random forest…", window.action("new_forest"))
        self.grow_forest.setProperty("primary", True)
        self.grow_extra_trees = action_button("Grow extra trees…", window.action("new_extra_trees"))
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._invitation())
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._follow_growth)
        self.jobs.changed.connect(self._follow_jobs)
        self._follow_jobs()

    @property
    def overview(self) -> Overview:
        """Made once there is a forest, because it imports the plots and the tree engine."""
        if self._overview is None:
            from gui.forests.overview import Overview

            self._overview = Overview(self.main)
            self.watch(self._overview.outdated)
            self._pages.addWidget(self._overview)
        return self._overview

    def refresh(self) -> None:
        project = self.document.project
        self._growing = self._errors_so_far()
        if project is not None and self._growing:
            self.overview.show_growth(self._growing, project)
        elif project and any(model.family == "forest" for model in project.models.values()):
            self.overview.show_project(project)
        else:
            self._emblem.setPixmap(icon("mdi6.forest", THEME.colours.faint).pixmap(56))
            offered = project is None or project.problem.target_kind is not TargetKind.SURVIVAL
            self._about.setText(_ABOUT if offered else _NO_CENSORING)
            self.grow_forest.setVisible(offered)
            self.grow_extra_trees.setVisible(offered)
            self._pages.setCurrentIndex(0)
            return
        self._pages.setCurrentWidget(self.overview)

    def _errors_so_far(self) -> tuple[float, ...]:
        """Of a forest that is being grown, whatever started it."""
        for job in self.jobs.labelled:
            partial = job.progress.partial
            if isinstance(partial, tuple) and partial and isinstance(partial[0], float):
                return partial
        return ()

    def _follow_jobs(self) -> None:
        if self.jobs.labelled and not self._timer.isActive():
            self._timer.start()

    def _follow_growth(self) -> None:
        if len(self._errors_so_far()) != len(self._growing):
            self.invalidate()
        if not self.jobs.labelled:
            self._timer.stop()

    def _invitation(self) -> QWidget:
        about = self._about = hint(_ABOUT)
        about.setFixedSize(500, about.heightForWidth(500))
        buttons = hbox(Stretch(), self.grow_forest, self.grow_extra_trees, Stretch())
        page = QWidget()
        column = vbox(Stretch(2), on=page)
        for widget in (self._emblem, label("No forest yet", "figure"), about):
            column.addWidget(widget, 0, Qt.AlignmentFlag.AlignHCenter)
        column.addLayout(buttons)
        column.addStretch(3)
        return page
