"""What the result panels share: the side column, and never showing an older model's figures."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMenu, QPushButton, QStackedWidget, QWidget

from engine.evaluation.choice import On
from engine.evaluation.evaluation import CROSS_VALIDATED, Evaluation
from engine.progress import Progress
from gui.evaluation.evaluator import evaluator_of
from gui.evaluation.side import Side
from gui.widgets.layout import Stretch, hbox, vbox
from gui.widgets.panel import Panel
from gui.widgets.text import hint

if TYPE_CHECKING:
    from gui.window.main_window import Window

# An answer that comes sooner than this replaces the old one without a blank in between.
_PATIENCE_MS = 150


class ResultPanel(Panel):
    """Subclasses fill `row`, and implement `present` and, for work on the rows, `prepare`."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.evaluator = evaluator_of(window)
        self.watch(self.evaluator.changed)
        # What is on show: None while it is out of date.
        self.made: Evaluation | None = None
        self.positive = 0
        self.side, self.body, self.message = Side(window), QWidget(), hint()
        self.row = hbox(on=self.body, margins=0, spacing=12)
        self.button = QPushButton()
        self.button.clicked.connect(self._press)
        self._offer = ""
        self._empty = QWidget()
        vbox(
            Stretch(1),
            self.message,
            (self.button, 0, Qt.AlignmentFlag.AlignHCenter),
            Stretch(1),
            on=self._empty,
        )
        self._stack = QStackedWidget()
        self._stack.setMinimumSize(1, 1)
        self._stack.addWidget(self._empty)
        self._stack.addWidget(self.body)
        hbox((self._stack, 1), self.side, on=self, margins=(6, 4, 8, 4), spacing=12)
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._say_waiting)
        self.side.export_menu.aboutToShow.connect(self._fill_export_menu)

    def obstacle(self) -> tuple[str, str] | None:
        """Why this panel has nothing to show, and the command that would help, if any."""
        return None

    def prepare(self, made: Evaluation, positive: int, progress: Progress) -> Any:
        """On a worker thread."""
        return None

    def present(self, made: Evaluation, prepared: Any) -> None:
        raise NotImplementedError

    def exportable(self) -> Sequence[Any]:
        """The widgets on show, each with an `add_exports(menu)`."""
        raise NotImplementedError

    def refresh(self) -> None:
        project, made = self.document.project, self.evaluator.current
        self.side.setEnabled(project is not None and project.model is not None)
        if project is not None:
            self.side.show_project(project)
        if project and made and made is self.made and project.positive == self.positive:
            return
        self.made = None
        self.jobs.drop(self)
        self.side.export.setEnabled(False)
        if project is None or project.model is None:
            self.say("Grow a tree or fit a model, and its results appear here.")
        elif obstacle := self.obstacle():
            self.say(*obstacle)
        elif self.evaluator.failure:
            self.say(self.evaluator.failure, "retry")
        elif self.evaluator.waits_to_be_asked:
            self.say(
                "No rows are held out. Cross-validate, which takes a while on a table of this"
                " size, or hold out some rows under Grow.",
                "cross_validate",
            )
        else:
            if self._stack.currentWidget() is self._empty:
                self._say_waiting()
            elif not self._patience.isActive():
                self._patience.start()
            self._start(made, project.positive)

    def say(self, text: str, offer: str = "") -> None:
        """Show a message in place of the results, with a button for the command `offer`."""
        self._patience.stop()
        self._offer = offer
        self.side.export.setEnabled(False)
        self.message.setText(text)
        if offer:
            retry = offer == "retry"
            self.button.setText("Try again" if retry else self.main.action(offer).iconText())
        self.button.setVisible(bool(offer))
        self._stack.setCurrentWidget(self._empty)
        self.side.remark()

    def remark(self, *notes: str, cautions: Sequence[str] = ()) -> None:
        """The evaluation's cautions and notes, with the panel's own."""
        if self.made is not None:
            by_default = self.made.on is On.FOLDS and self.evaluator.choice.on is None
            self.side.remark(
                [*cautions, *self.made.cautions],
                [*notes, *self.made.notes, *([CROSS_VALIDATED] if by_default else [])],
            )

    def redraw(self) -> None:
        """Prepare and present again, as when one of the panel's own controls has changed."""
        self.made = None
        self.invalidate()

    def _start(self, made: Evaluation | None, positive: int) -> None:
        if made is None:
            self.evaluator.request()
            return

        def done(prepared: Any) -> None:
            if made is not self.evaluator.current:
                return
            self._patience.stop()
            self.made, self.positive = made, positive
            self._stack.setCurrentWidget(self.body)
            self.side.export.setEnabled(True)
            self.remark()
            self.present(made, prepared)

        self.jobs.start(self, lambda progress: self.prepare(made, positive, progress), done)

    def _say_waiting(self) -> None:
        project = self.document.project
        folds = project is not None and self.evaluator.choice.on_for(project) is On.FOLDS
        self.say("Cross-validating…" if folds else "Measuring…")

    def _press(self) -> None:
        if self._offer == "retry":
            self.evaluator.retry()
        else:
            self.main.action(self._offer).trigger()

    def _fill_export_menu(self) -> None:
        menu: QMenu = self.side.export_menu
        menu.clear()
        for widget in self.exportable():
            menu.addSeparator()
            widget.add_exports(menu)
