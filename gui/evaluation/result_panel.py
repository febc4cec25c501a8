"""What the result panels share: the side column, and never showing an older model's figures."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QScrollArea, QWidget

from engine.evaluation.choice import On
from engine.evaluation.evaluation import CROSS_VALIDATED, Evaluation
from engine.evaluation.leading import Lead
from engine.progress import Progress
from gui.evaluation.evaluator import evaluator_of
from gui.evaluation.side import Side
from gui.widgets.background import Background
from gui.widgets.layout import BodyOrHint, hbox
from gui.widgets.panel import Panel
from gui.window.main_window import Window

_LEAST_WIDTH = 710


class _SidewaysScroller(QScrollArea):
    """In a narrow window the result keeps its room, and the side column is scrolled to."""

    def __init__(self) -> None:
        super().__init__()
        self.body = QWidget()
        self.body.setMinimumSize(1, 1)
        self.setWidget(self.body)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def resizeEvent(self, event: QResizeEvent) -> None:
        # Qt's own resizing would make the body as tall as its wrapped labels would like.
        self.body.resize(max(self.viewport().width(), _LEAST_WIDTH), self.viewport().height())
        super().resizeEvent(event)


class ResultPanel(Panel):
    """Subclasses fill `row`, and implement `present` and, for work on the rows, `prepare`."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.evaluator = evaluator_of(window)
        self.watch(self.evaluator.changed)
        # What is on show: None while it is out of date.
        self.made: Evaluation | None = None
        self.lead = Lead((), 0)
        self._prepared = self.background(self._inputs)
        self.side, shown = Side(window), QWidget()
        self.pages = BodyOrHint(shown)
        self.body = self.pages.body
        self.row = hbox(on=self.body, margins=0, spacing=12)
        shown.setMinimumSize(1, 1)
        scroller = _SidewaysScroller()
        hbox((shown, 1), self.side, on=scroller.body, margins=(6, 4, 8, 4), spacing=12)
        hbox(scroller, on=self, margins=0)
        self.side.export_menu.aboutToShow.connect(self._fill_export_menu)

    @property
    def positive(self) -> int:
        return self.lead.positive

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
        project, made = self.document.project, self.evaluator.result
        self.side.setEnabled(project is not None and project.model is not None)
        if project is not None:
            self.side.show_project(project)
        if project and made and made is self.made and Lead.of(project) == self.lead:
            return
        self.made = None
        self.side.export.setEnabled(False)
        if project is None or project.model is None:
            self.say("Grow a tree or fit a model, and its results appear here.")
        elif obstacle := self.obstacle():
            self.say(*obstacle)
        elif self.evaluator.waits_to_be_asked:
            self.say(
                "No rows are held out. Cross-validate, which takes a while on a table of this"
                " size, or hold out some rows under Grow.",
                "cross_validate",
            )
        elif made is None:
            self.evaluator.request()
            folds = self.evaluator.choice.on_for(project) is On.FOLDS
            self._wait_for(self.evaluator, "Cross-validating…" if folds else "Measuring…")
        else:
            self._show(made, Lead.of(project))

    def say(self, text: str, offer: str = "") -> None:
        """Show a message in place of the results, with a button for the command `offer`."""
        self.side.export.setEnabled(False)
        caption = self.main.action(offer).iconText() if offer else ""
        self.pages.say(text, caption, lambda: self.main.action(offer).trigger())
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
        self._prepared.forget()
        self.invalidate()

    def _inputs(self) -> object:
        project = self.document.project
        return project and (self.evaluator.result, project.positive)

    def _show(self, made: Evaluation, lead: Lead) -> None:
        positive = lead.positive
        # In a tuple, since a panel may prepare None.
        prepared = self._prepared.get(lambda progress: (self.prepare(made, positive, progress),))
        if prepared is None:
            self._wait_for(self._prepared, "Measuring…")
            return
        self.made, self.lead = made, lead
        self.pages.show_body()
        self.side.export.setEnabled(True)
        self.remark()
        self.present(made, *prepared)

    def _wait_for(self, background: Background[Any], text: str) -> None:
        self.pages.wait_for(background, text)
        if self.body.isHidden():
            self.side.remark()

    def _fill_export_menu(self) -> None:
        menu: QMenu = self.side.export_menu
        menu.clear()
        for widget in self.exportable():
            menu.addSeparator()
            widget.add_exports(menu)
