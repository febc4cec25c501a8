"""The tabs of results that hold tables and words."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel, QTextBrowser, QVBoxLayout, QWidget

from engine.regression_analysis import tables
from engine.regression_analysis.forest_plot import forest_plot_of
from gui.regression.forest_plot_view import ForestView
from gui.theme import THEME
from gui.widgets.layout import hbox
from gui.widgets.tables import ResultView
from gui.widgets.text import hint, label, tooltip

if TYPE_CHECKING:
    from engine.charts import Chart
    from engine.regression_analysis.results import Analysis
    from gui.regression.charts import ChartView

_KEY_MEASURES = 4
_CURVE_HEIGHT = 160


class Page(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 6, 0, 0)

    def show_analysis(self, analysis: Analysis) -> None:
        raise NotImplementedError


def shade(text: QLabel, colour: str) -> None:
    text.setStyleSheet(f"QLabel {{ background: {colour}; border-radius: 6px; padding: 5px; }}")


class EffectsPage(Page):
    def __init__(self) -> None:
        super().__init__()
        self.forest, self.empty = ForestView(), hint()
        self.forest.line_chosen.connect(self._show_sentence)
        self.sentence = label(wrap=True)
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.sentence.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 12)
        self.measures = [label(tone="muted") for _ in range(_KEY_MEASURES)]
        figures = hbox(margins=(8, 0, 0, 0), spacing=20)
        for each in self.measures:
            figures.addWidget(each)
        figures.addStretch()
        self.column.addWidget(self.forest, 1)
        self.curve: ChartView | None = None
        self._curves: dict[int, Chart] = {}
        self.column.addWidget(self.empty, 1)
        self.column.addWidget(self.sentence)
        self.column.addLayout(figures)

    def show_analysis(self, analysis: Analysis) -> None:
        forest, self._curves = forest_plot_of(analysis), analysis.curves
        self.forest.show_forest(forest)
        self.forest.setVisible(bool(forest.lines))
        self.empty.setVisible(not forest.lines)
        self.empty.setText(
            "No predictor survived the selection; its steps are in the Selection tab."
            if analysis.steps and not analysis.effects
            else "There are no effects to show. Change the predictors on the left."
        )
        shade(self.sentence, THEME.colours.window)
        chosen = [each for each in analysis.measures if each.is_key]
        for at, shown in enumerate(self.measures):
            shown.setVisible(at < len(chosen))
            if at < len(chosen):
                shown.setText(f"{chosen[at].title}: {chosen[at].text}")
                shown.setToolTip(tooltip(chosen[at].tip))

    def _show_sentence(self) -> None:
        text = self.forest.line.sentence if self.forest.line else ""
        self.sentence.setText(text)
        self.sentence.setToolTip(tooltip(text))
        self._show_curve(self.forest.line.effect if self.forest.line else ())

    def _show_curve(self, chosen: tuple[int, ...]) -> None:
        """That of the chosen line's column, or else the first."""
        if self._curves and self.curve is None:
            from gui.regression.charts import ChartView

            self.curve = ChartView("Curved effect")
            self.curve.plot.setFixedHeight(_CURVE_HEIGHT)
            self.column.insertWidget(1, self.curve)
        if self.curve is not None:
            self.curve.setVisible(bool(self._curves))
            if found := [self._curves[at] for at in (*chosen, *self._curves) if at in self._curves]:
                self.curve.show_chart(found[0])


class CoefficientsPage(Page):
    def __init__(self) -> None:
        super().__init__()
        self.table = ResultView("Coefficients")
        self.joint, self.measures = ResultView("Joint tests"), ResultView("Fit measures")
        below = QHBoxLayout()
        below.setSpacing(18)
        for table in (self.measures, self.joint):
            table.setFixedHeight(8 * table.verticalHeader().defaultSectionSize() + 8)
            table.horizontalHeader().setStretchLastSection(table is self.measures)
            below.addWidget(table)
        self.column.addWidget(self.table, 1)
        self.column.addLayout(below)

    def show_analysis(self, analysis: Analysis) -> None:
        for view, table in (
            (self.table, tables.coefficient_table(analysis)),
            (self.joint, tables.joint_table(analysis)),
            (self.measures, tables.measure_table(analysis)),
        ):
            view.show_table(table)
            view.setVisible(bool(table))


class WordsPage(Page):
    def __init__(self) -> None:
        super().__init__()
        self.text = QTextBrowser()
        self.text.setAccessibleName("The effects in words, and the equation")
        self.text.setOpenLinks(False)
        self.column.addWidget(self.text)

    def show_analysis(self, analysis: Analysis) -> None:
        def paragraph(text: str, style: str = "") -> str:
            return f'<p style="margin: 4px 4px 8px; {style}">{escape(text)}</p>'

        parts = [paragraph(each) for each in tables.sentences(analysis)]
        parts.append(paragraph(tables.NO_CAUSES, f"color: {THEME.colours.muted}"))
        for heading, lines in tables.equations(analysis).items():
            parts.append(paragraph(heading, "margin-top: 16px; font-weight: 600"))
            parts += map(paragraph, lines)
        self.text.setHtml("".join(parts))


class SelectionPage(Page):
    def __init__(self) -> None:
        super().__init__()
        self.table = ResultView("Selection steps")
        self.proviso = label(tables.SELECTION_PROVISO, "muted", wrap=True)
        self.empty = hint(
            "Every ticked predictor is in the model. For a univariate screen or backward"
            " elimination, open “Selection and options” on the left."
        )
        self.column.addWidget(self.table, 1)
        self.column.addWidget(self.proviso)
        self.column.addWidget(self.empty, 1)

    def show_analysis(self, analysis: Analysis) -> None:
        self.table.show_table(tables.step_table(analysis))
        for widget in (self.table, self.proviso):
            widget.setVisible(bool(analysis.steps))
        self.empty.setVisible(not analysis.steps)
