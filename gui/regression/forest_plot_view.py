"""The forest plot in the window, where it scrolls and one of its lines is chosen."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QMenu

from engine.regression_analysis.forest_plot import ForestPlot, Line
from gui.rendering.forest_plot_figure import ROW_HEIGHT, ForestPlotFigure, forest_plot_figure
from gui.rendering.surfaces import Box
from gui.theme import THEME
from gui.widgets.dialogs import passing_menu
from gui.widgets.figures import add_figure_actions, area_of, surface_on
from gui.widgets.tables import copy_cells

_MOST_EXPORTED = 500


class ForestView(QAbstractScrollArea):
    line_chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Forest plot")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.forest = ForestPlot([], [], 0.5, "", False)
        self.current = 0

    @property
    def line(self) -> Line | None:
        return self.forest.lines[self.current] if self.forest.lines else None

    def show_forest(self, forest: ForestPlot) -> None:
        before, self.forest = self.line, forest
        told = [at for at, line in enumerate(forest.lines) if line.sentence]
        same = [at for at in told if before and forest.lines[at].label == before.label]
        self._fit_scroll_bar()
        self.choose(self.current if self.current in same else next(iter(same or told), 0))

    def choose(self, at: int) -> None:
        self.current = min(max(at, 0), max(len(self.forest.lines) - 1, 0))
        bar = self.verticalScrollBar()
        bar.setValue(min(max(bar.value(), self.current - self._visible_rows() + 1), self.current))
        self.setAccessibleDescription(self.line.sentence if self.line else "")
        self.viewport().update()
        self.line_chosen.emit()

    def menu(self) -> QMenu:
        menu = passing_menu(self)
        menu.addAction("Copy the table", self.copy)
        if len(self.forest.lines) <= _MOST_EXPORTED:
            figure = forest_plot_figure(self.forest, range(len(self.forest.lines)))
            add_figure_actions(menu, self, "Forest plot", figure)
        return menu

    def copy(self) -> None:
        copy_cells(self.forest.cells)

    def _visible_rows(self) -> int:
        return max(self.viewport().height() // ROW_HEIGHT - 2, 1)

    def _fit_scroll_bar(self) -> None:
        bar = self.verticalScrollBar()
        bar.setRange(0, max(len(self.forest.lines) - self._visible_rows(), 0))
        bar.setPageStep(self._visible_rows())

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.forest.lines:
            return
        first, whole = self.verticalScrollBar().value(), area_of(self.viewport())
        shown = range(first, min(first + self._visible_rows(), len(self.forest.lines)))
        with surface_on(self.viewport()) as surface:
            surface.box(whole, 0, THEME.colours.surface)
            if self.current in shown:
                row = Box(0, (self.current - first + 1) * ROW_HEIGHT, whole.width, ROW_HEIGHT)
                surface.box(row, 4, THEME.colours.accent_soft)
            area = whole._replace(height=(len(shown) + 2) * ROW_HEIGHT)
            ForestPlotFigure(self.forest, shown).draw_body(surface, area, THEME.colours)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_scroll_bar()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = int(event.position().y()) // ROW_HEIGHT - 1
        if 0 <= place < min(self._visible_rows(), len(self.forest.lines)):
            self.choose(self.verticalScrollBar().value() + place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
        if event.key() in steps:
            self.choose(self.current + steps[event.key()])
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.forest.lines:
            self.menu().popup(event.globalPos())
