"""All figures: the overall ones on top, and a row for each class."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QMenu

from engine.evaluation.evaluation import Evaluation
from engine.evaluation.measures import MEASURES
from engine.evaluation.tabulating import class_table, figure_name, shown_keys
from engine.results import ResultColumn, ResultTable
from gui.evaluation.result_panel import ResultPanel
from gui.widgets.layout import vbox
from gui.widgets.tables import ResultView, copy_table
from gui.widgets.text import label, tooltip
from gui.window.main_window import Window

# After any that lead. The last ones give way to those.
_TILES = ("accuracy", "baseline", "balanced_accuracy", "log_loss", "kappa", "error_rate")


class MetricsPanel(ResultPanel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.table = ResultView("Metrics")
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        # Those on show, by the key of their figure.
        self.tiles: dict[str, QLabel] = {}
        self._places = [(label(tone="muted"), label(tone="heading")) for _ in _TILES]
        strip = QGridLayout()
        strip.setContentsMargins(6, 0, 0, 0)
        strip.setVerticalSpacing(0)
        strip.setHorizontalSpacing(18)
        strip.setColumnStretch(len(_TILES), 1)
        for at, (caption, tile) in enumerate(self._places):
            tile.setStyleSheet(f"font-size: {self.font().pointSizeF() * 1.25:.1f}pt")
            strip.addWidget(caption, 0, at)
            strip.addWidget(tile, 1, at)
        column = vbox(strip, (self.table, 1), spacing=3)
        self.row.addLayout(column)

    def present(self, made: Evaluation, prepared: Any) -> None:
        summary = made.summary
        for widget in chain(*self._places):
            widget.setVisible(summary.confusion is not None)
        if summary.confusion is None:
            self.table.show_columns(self._overall(made))
            return
        figures = summary.figures(self.positive)
        keys = [key for key in (*self.lead.keys, *_TILES) if key in figures]
        self.tiles = {}
        for key, (caption, tile) in zip(keys, self._places, strict=False):
            measure, span = MEASURES[key], summary.interval(key, self.positive)
            self.tiles[key] = tile
            caption.setText(measure.title)
            caption.setToolTip(tooltip(measure.tip))
            tile.setText(measure.text(figures[key]))
            tile.setToolTip(tooltip(f"95% interval {measure.span(span)}" if span else measure.tip))
        self.table.show_table(class_table(summary, summary.confusion), bold=[self.positive])
        others = sum(map(self.table.columnWidth, range(1, len(self.table.columns))))
        self.table.setColumnWidth(0, min(max(self.body.width() - others - 14, 110), 260))

    def exportable(self) -> Sequence[Any]:
        return [self.table, self] if self.made and self.made.summary.confusion else [self.table]

    def add_exports(self, menu: QMenu) -> None:
        menu.addAction("Copy the overall figures and intervals", self.copy_overall)

    def copy_overall(self) -> None:
        if self.made is not None:
            copy_table(ResultTable("Metrics", self._overall(self.made)))

    def _overall(self, made: Evaluation) -> list[ResultColumn]:
        summary, keys = made.summary, self.lead.ordered(shown_keys(made.summary))
        figures, spans = (
            summary.figures(self.positive),
            [summary.interval(key, self.positive) for key in keys],
        )
        return [
            ResultColumn("Figure", [figure_name(summary, key, self.positive) for key in keys]),
            ResultColumn("Meaning", [MEASURES[key].tip for key in keys]),
            ResultColumn("Value", [figures[key] for key in keys]),
            ResultColumn("95% from", [span and span.low for span in spans]),
            ResultColumn("to", [span and span.high for span in spans]),
        ]
