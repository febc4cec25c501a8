"""The Tree tab: the canvas, or what to do to get a tree."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton, QStackedLayout, QWidget

from engine.project.project import Project, as_tree
from gui.widgets.layout import Stretch, vbox
from gui.widgets.panel import Panel
from gui.widgets.text import hint, menu_text

if TYPE_CHECKING:
    from gui.canvas.tree_canvas import TreeCanvas
    from gui.window.main_window import Window


def _last_tree(project: Project) -> str | None:
    return next(
        (name for name in reversed(list(project.models)) if as_tree(project.models[name])), None
    )


class CanvasPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._canvas: TreeCanvas | None = None
        self.advice = hint()
        self.remedy = QPushButton()
        self.remedy.setObjectName("get_a_tree")
        self.remedy.setProperty("primary", True)
        self.remedy.clicked.connect(self._get_tree)
        empty = QWidget()
        vbox(
            Stretch(),
            self.advice,
            (self.remedy, 0, Qt.AlignmentFlag.AlignHCenter),
            Stretch(),
            on=empty,
        )
        self._pages = QStackedLayout(self)
        self._pages.addWidget(empty)
        self.jobs.changed.connect(self._advise)

    @property
    def canvas(self) -> TreeCanvas:
        """Made once there is a tree, because it imports the tree engine."""
        if self._canvas is None:
            from gui.canvas.tree_canvas import TreeCanvas

            self._canvas = TreeCanvas(self.main)
            self._pages.addWidget(self._canvas)
        return self._canvas

    def refresh(self) -> None:
        if self.document.tree is None:
            self._pages.setCurrentIndex(0)
            self._advise()
        else:
            self._pages.setCurrentWidget(self.canvas)
            self._pages.activate()
            if self.hasFocus():
                self.canvas.setFocus()
        if self._canvas is not None:
            self._canvas.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._canvas is not None:
            self._canvas.catch_up()

    def _advise(self) -> None:
        project = self.document.project
        if project is None or self.document.tree is not None:
            return
        name = _last_tree(project)
        self.remedy.setText("Grow a tree" if name is None else menu_text(f"Show “{name}”"))
        self.remedy.setVisible(not self.document.busy)
        if project.model is not None:
            text = f"“{project.active}” is not a single tree, so there is no diagram of it."
        elif self.document.busy:
            text = "Growing the tree…"
        else:
            target = project.problem.roles.target
            text = f"No tree yet. Grow one to predict “{target}”, or choose another target."
        self.advice.setText(text)

    def _get_tree(self) -> None:
        name = _last_tree(self.document.project) if self.document.project else None
        if name is None:
            self.document.run("Growing the tree", Project.with_default_tree)
        else:
            self.document.run(f"Show {name}", lambda project, _: replace(project, active=name))
        self._advise()
