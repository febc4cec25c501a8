"""Small controls that keep their size whatever the user's names are."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.charts import ColourScale, points
from engine.data.core.problem import Problem
from gui.rendering.chart_figure import draw_legend, draw_scale, legend_entries, scale_width
from gui.theme import THEME
from gui.widgets.choices import ListBox
from gui.widgets.figures import surface_on


class ColumnPair(QWidget):
    """Two lists of the inputs, for the owner to lay out. Choosing the other's column swaps them."""

    chosen = Signal(object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.hide()
        self.across, self.up = ListBox("Column across", 4), ListBox("Column up", 4)
        self._inputs: list[str] = []
        self.names = ("", "")
        for combo in (self.across, self.up):
            combo.activated.connect(self._choose)

    def show_columns(self, problem: Problem, columns: tuple[int, int]) -> None:
        inputs = [problem.table.specs[at].name for at in problem.inputs]
        for combo, column in zip((self.across, self.up), columns, strict=True):
            if inputs != self._inputs:
                combo.clear()
                combo.addItems(inputs)
            combo.setCurrentIndex(problem.inputs.index(column))
        self._inputs, self.names = inputs, (self.across.currentText(), self.up.currentText())

    def _choose(self) -> None:
        across, up = self.across.currentText(), self.up.currentText()
        self.chosen.emit((across, up) if across != up else self.names[::-1])


class Key(QWidget):
    """One line of coloured dots and their names, for plots too small for a legend each."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[tuple[str, str]] = []
        self._scale: ColourScale | None = None

    def show_entries(
        self, entries: list[tuple[str, str]], scale: ColourScale | None = None
    ) -> None:
        self._entries, self._scale = entries, scale
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        series = [points([], [], colour, name=name) for name, colour in self._entries]
        with surface_on(self) as surface:
            room, scale = float(self.width()), self._scale
            if scale is not None and (start := room - scale_width(surface.fonts, scale)) > 120:
                draw_scale(surface, (start, self.height() / 2), scale, THEME.colours)
                room = start
            entries = legend_entries(surface.fonts, series, room, 1)
            draw_legend(surface, (2, self.height() / 2 - 8), entries, THEME.colours)
