"""The Pruning tab: error against leaves. Clicking or dragging on it picks the tree's size."""

import math

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QWidget

from engine.charts import Axis, Chart, band, guide, line, points
from engine.data.core.formatting import counted, rounded_number
from engine.evaluation.leading import Lead
from engine.evaluation.measures import MEASURES
from engine.evaluation.size_ranking import ranking_by_size
from engine.progress import Progress
from engine.project.project import Project
from engine.settings import Option
from engine.trees.core.losses import Loss
from engine.trees.fitting.size_curve import Errors, SizeCurve, size_curve
from gui.widgets.layout import BodyOrHint, Stretch, hbox, vbox
from gui.widgets.panel import Panel
from gui.widgets.plots import Plot
from gui.widgets.settings import ChoiceBox
from gui.widgets.text import label
from gui.window.main_window import Window

_MOST_POINTS = 300
_VALIDATING = "Validating each size of tree"


class _CurvePlot(Plot):
    # The number of leaves under the pointer.
    pointed = Signal(float)
    released = Signal()
    stepped = Signal(int)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.pointed.emit(10 ** min(self.frame.place(event.position().x(), 0)[0], 9))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.released.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.stepped.emit(1 if event.key() == Qt.Key.Key_Right else -1)
        else:
            event.ignore()


class PruningPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._validated = self.background(lambda: self.document.project)
        self.curve: SizeCurve | None = None
        # What can be plotted, by Loss or by key of MEASURES, and the analyst's pick among them.
        self._measured: dict[str, Errors] = {}
        self._chosen = ""
        # The project that the curve is known to apply to, and the subtree being pointed at.
        self._project: Project | None = None
        self._pointed: int | None = None
        self.plot = _CurvePlot("Error against leaves")
        self.plot.setCursor(Qt.CursorShape.SizeHorCursor)
        self.plot.pointed.connect(self._point)
        self.plot.released.connect(self._adopt)
        self.plot.stepped.connect(self._step)
        self.measure = ChoiceBox()
        self.measure.setAccessibleName("Measure")
        self.measure.picked.connect(self._choose)
        self.size_label, self.figures = label(tone="figure"), label(wrap=True)
        self.advice, self.pages = label(tone="muted", wrap=True), BodyOrHint(self)
        side = QWidget()
        side.setFixedWidth(200)
        vbox(
            self.measure,
            self.size_label,
            self.figures,
            self.advice,
            Stretch(1),
            on=side,
            margins=(0, 4, 4, 0),
            spacing=4,
        )
        hbox((self.plot, 1), side, on=self.pages.body, margins=0)

    def refresh(self) -> None:
        project, known = self.document.project, self.curve
        if project is not None and project is self._project:
            return
        self._project = self._pointed = None
        if project is None or (tree := project.tree) is None:
            self.curve = None
            self.pages.say("Grow a tree, or choose one in the Models tab, to see how to prune it.")
            return
        problem, rows = project.problem, project.partition.training
        lead = Lead.of(project)

        def validate(progress: Progress) -> tuple[SizeCurve, dict[str, Errors]]:
            curve = size_curve(tree, problem, rows, progress, known)
            measured = ranking_by_size(curve, lead.positive, progress) if lead.ranks else {}
            return curve, measured | {str(loss): errors for loss, errors in curve.errors.items()}

        if (found := self._validated.get(validate, _VALIDATING)) is not None:
            (self.curve, self._measured), self._project = found, project
            self._draw()
        else:
            self.curve = known if known and known.problem is problem else None
            self.pages.wait_for(self._validated, f"{_VALIDATING}…")

    @property
    def _errors(self) -> Errors:
        return self._measured[self.measure.options[self.measure.currentIndex()].value]

    @property
    def _in_percent(self) -> bool:
        return self.measure.currentText() == "Error rate"

    def _choose(self, measure: str) -> None:
        self._chosen = measure
        self._draw()

    def _offer(self, project: Project) -> None:
        titles: dict[str, tuple[str, str]] = {"rmse": (Loss.FIT, "RMSE")}
        if project.tree and project.tree.scale:
            titles = {"deviance": (Loss.FIT, "Deviance")}
        elif project.problem.has_classes:
            lead = Lead.of(project)
            key, title = (
                ("cost", "Mean cost") if "cost" in lead.keys else ("error_rate", "Error rate")
            )
            titles = {key: (Loss.ERROR, title), "log_loss": (Loss.FIT, "Log loss")}
            titles |= {key: (key, MEASURES[key].title) for key in ("auc", "lift") if lead.ranks}
            titles = {key: titles[key] for key in lead.ordered(titles)}
        self.measure.offer([Option(*each) for each in titles.values()])
        if any(option.value == self._chosen for option in self.measure.options):
            self.measure.show_value(self._chosen)

    def _draw(self) -> None:
        curve, project = self.curve, self._project
        if curve is None or project is None or project.tree is None:
            return
        self._offer(project)
        places = np.log10(curve.leaves)
        wanted = np.linspace(0, places[-1], _MOST_POINTS)
        shown = np.unique(np.minimum(np.searchsorted(places, wanted), len(places) - 1))
        training, validated, standard_error = (each[shown] for each in self._errors)
        widest = max(places[-1], math.log10(max(project.tree.structure.leaf_count, 2)))
        steps = (1, 2, 3, 5) if widest < 2 else (1, 3) if widest < 4 else (1,)
        ticks = [step * 10**power for power in range(8) for step in steps]
        series = [
            band(places[shown], validated - standard_error, validated + standard_error),
            line(places[shown], training, "muted", name="Training"),
            line(places[shown], validated, name="Cross-validated ± 1 SE"),
        ]
        series += [points(places[shown], validated, size=5)] * (len(shown) < 60)
        across = Axis("Leaves", (0, widest), names={math.log10(at): f"{at:,}" for at in ticks})
        up = Axis(self.measure.currentText(), percent=self._in_percent)
        self.plot.show_chart(Chart("", across, up, series))
        self.advice.setText(
            "Click, drag or press ← → to choose a size. Only training rows are used here."
        )
        self._mark(project.tree.structure.leaf_count)
        self.pages.show_body()

    def _nearest(self, leaves: float) -> int:
        assert self.curve is not None
        return int(np.abs(np.log(self.curve.leaves / max(leaves, 1))).argmin())

    def _mark(self, leaves: int) -> None:
        assert self.curve is not None
        place = self._nearest(leaves)
        self.plot.show_markers(guide(math.log10(leaves), colour="text"))
        self.size_label.setText(counted(leaves, "leaf", "leaves"))
        training, validated, standard_error = (
            f"{each[place]:.1%}" if self._in_percent else rounded_number(each[place], 3)
            for each in self._errors
        )
        size = int(self.curve.leaves[place])
        near = "" if size == leaves else f"Nearest on the curve: {size:,}\n"
        self.figures.setText(f"{near}Validated {validated} ± {standard_error}\nTraining {training}")

    def _point(self, leaves: float) -> None:
        if self.curve is not None and self._nearest(leaves) != self._pointed:
            self._preview(self._nearest(leaves))

    def _preview(self, place: int) -> None:
        project = self._project
        if self.curve is not None and project is not None and project.tree is not None:
            self._pointed = place
            self._mark(int(self.curve.leaves[place]))
            self.document.show_preview(self.curve.subtree(place, project.tree))

    def _step(self, by: int) -> None:
        if self.curve is not None and (tree := self.document.tree) is not None:
            place = self._nearest(tree.structure.leaf_count) + by
            self._preview(min(max(place, 0), len(self.curve.leaves) - 1))
            self._adopt()

    def _adopt(self) -> None:
        curve, place = self.curve, self._pointed
        if curve is None or place is None:
            return
        self._pointed = None

        def resize(project: Project, progress: Progress) -> Project:
            if project.tree is None:
                return project
            rows = project.partition.training
            now = size_curve(project.tree, project.problem, rows, progress, curve)
            within = now.validation.path.place_within(int(curve.leaves[place]))
            return project.with_model(now.subtree(within, project.tree))

        size = counted(int(curve.leaves[place]), "leaf", "leaves")
        self.document.run(f"Prune to {size}", resize, key="size")
