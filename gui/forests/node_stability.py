"""How one node's test fares in the bootstrap samples."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedLayout, QWidget

from engine.charts import Axis, Chart, bars, guide
from engine.data.core.formatting import DAY, counted, value_text
from engine.data.core.table import Kind
from engine.results import ResultColumn
from engine.trees.analysis.stability_figures import NodeFigures
from gui.forests.bar_table import Bars, BarTable
from gui.widgets.layout import hbox, vbox
from gui.widgets.plots import Plot
from gui.widgets.text import ElidedLabel, label, tooltip

_ROWS_IN_VIEW, _BINS = 4, 41


def _show_shares(
    table: BarTable, title: str, shares: list[tuple[str, float]], own: int | None
) -> None:
    values = [share for _, share in shares]
    table.show_bars(
        [ResultColumn(title, [name for name, _ in shares]), ResultColumn("Samples", values, ".0%")],
        {1: Bars(values, whole=1)},
        bold=[] if own is None else [own],
    )
    table.setColumnWidth(1, 96)


class NodeStability(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title, self.figure = ElidedLabel(tone="heading"), label(tone="figure")
        self.caption, self.sentence = label(wrap=True), label(tone="muted", wrap=True)
        self.choices = BarTable("Columns chosen", stretched=(0,))
        self.groupings = BarTable("Groupings chosen", stretched=(0,))
        self.plot = Plot("Regrown cuts")
        line = self.choices.verticalHeader().defaultSectionSize()
        self.choices.setFixedHeight(_ROWS_IN_VIEW * line + 25)
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignBottom)
        self.sentence.setMinimumHeight(3 * self.fontMetrics().height())
        lower = QWidget()
        lower.setFixedHeight(self.choices.height())
        self._lower = QStackedLayout(lower)
        for page in (QWidget(), self.plot, self.groupings):
            self._lower.addWidget(page)
        headline = hbox(self.figure, (self.caption, 1), spacing=10)
        vbox(
            self.title, headline, self.choices, self.sentence, lower, on=self, margins=0, spacing=4
        )

    def show_node(self, node: NodeFigures, samples: int) -> None:
        self.title.setText(f"Node {node.node_id}: {node.split}")
        self.figure.setText(f"{node.chosen:.0%}")
        self.caption.setText(f"of {counted(samples, 'sample')} choose this column")
        self.caption.setToolTip(
            tooltip(f"{node.whole_path:.0%} also choose your tree's column at every node above.")
        )
        self.sentence.setText(node.sentence)
        names = [name for name, _ in node.choices]
        _show_shares(
            self.choices, "Column", node.choices, names.index(node.column) if node.chosen else None
        )
        if node.groupings:
            _show_shares(self.groupings, "Grouping", node.groupings, 0)
            self._lower.setCurrentWidget(self.groupings)
        elif node.cuts.size:
            self._draw_cuts(node)
            self._lower.setCurrentWidget(self.plot)
        else:
            self._lower.setCurrentIndex(0)

    def _draw_cuts(self, node: NodeFigures) -> None:
        """Over the node's own values, against which a move is large or small."""
        usual = np.quantile(node.values, (0.01, 0.99)) if len(node.values) else np.empty(0)
        shown = np.concatenate([usual, node.own_cuts, node.cuts.ravel()])
        margin = float(np.ptp(shown)) / 40 or 0.5
        low, high = float(shown.min()) - margin, float(shown.max()) + margin
        edges = np.linspace(low, high, _BINS + 1)
        series, names = [], None
        for values, ink, name, opacity, tallest in (
            (node.values, "faint", "Rows", 0.4, 0.55),
            (node.cuts, "accent", "Regrown cuts", 1.0, 1.0),
        ):
            counts = np.histogram(values, edges)[0]
            heights = tallest * counts / max(counts.max(), 1)
            series.append(bars(edges[:-1], edges[1:], 0, heights, ink, name=name, opacity=opacity))
        for at, cut in enumerate(node.own_cuts):
            series.append(guide(float(cut), colour="text", name="" if at else "Yours"))
        if node.spec.kind is not Kind.CONTINUOUS:
            by_days = node.spec.kind is Kind.DATE and np.ptp(shown) > 2 * DAY
            step = DAY if by_days else 1
            ticks = np.unique((shown.min() + np.ptp(shown) * np.array([0.2, 0.8])) // step * step)
            names = {at: value_text(node.spec, at) for at in ticks.tolist()}
        axes = Axis("", (low, high), names=names), Axis("", (0, 1), names={})
        self.plot.show_chart(Chart(f"Regrown cuts on {node.column}", *axes, series, grid=False))
