"""The figure to quote, with its interval and its baseline."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from engine.data.core.formatting import rounded_number
from engine.evaluation.evaluation import Evaluation
from engine.evaluation.measures import MEASURES
from engine.evaluation.metrics import Summary
from engine.intervals import Interval
from gui.theme import THEME
from gui.widgets.layout import Gap, Stretch, hbox, vbox
from gui.widgets.painting import fill_rounded, paint_dot, smooth_painter, tinted
from gui.widgets.text import label, tooltip

_DETAILS = {"accuracy": ("precision", "recall", "auc"), "rmse": ("mae", "r2"), "concordance": ()}
_NAMES = {"accuracy": "accuracy", "rmse": "RMSE", "concordance": "concordance"}


class _Gauge(QWidget):
    """A figure's interval on a track from 0, with a tick at the baseline."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(14)
        self._marks: tuple[float, ...] = ()

    def show_figure(self, value: float, span: Interval | None, baseline: float, end: float) -> None:
        marks = (value, *(span or (value, value)), baseline)
        self._marks = tuple(mark / end for mark in marks) if value == value and end > 0 else ()
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        if not self._marks:
            return
        colours, middle = THEME.colours, self.height() / 2
        value, low, high, baseline = (4 + mark * (self.width() - 8) for mark in self._marks)
        with smooth_painter(self) as painter:
            fill_rounded(painter, QRectF(0, middle - 1.5, self.width(), 3), colours.border, 1.5)
            band = QRectF(low, middle - 4, high - low, 8)
            fill_rounded(painter, band, tinted(colours.accent, 0.4), 3)
            paint_dot(painter, QPointF(value, middle), colours.accent)
            painter.setPen(QPen(QColor(colours.muted), 2))
            painter.drawLine(QPointF(baseline, 2), QPointF(baseline, self.height() - 2))


class Headline(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedWidth(226)
        self.figure, self.name = label(tone="figure"), label(tone="muted")
        self.interval, self.baseline = label(tone="muted"), label(tone="muted", wrap=True)
        self.cost = label()
        self._gauge = _Gauge()
        self.details: list[tuple[QLabel, ...]] = [
            (label(), label(tone="heading"), label(tone="muted")) for _ in range(3)
        ]
        grid = QGridLayout()
        self.name.setContentsMargins(0, 0, 0, 3)
        top = hbox(self.figure, (self.name, 1, Qt.AlignmentFlag.AlignBottom), spacing=6)
        grid.setHorizontalSpacing(8)
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(2, 1)
        for row, labels in enumerate(self.details):
            for at, shown in enumerate(labels):
                shown.setAlignment(
                    Qt.AlignmentFlag.AlignRight if at else Qt.AlignmentFlag.AlignLeft
                )
                grid.addWidget(shown, row, at)
            labels[2].setStyleSheet(f"font-size: {self.font().pointSizeF() * 0.9:.1f}pt")
            labels[2].setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._whose = label(tone="muted")
        self._whose.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        vbox(
            top,
            self.interval,
            self._gauge,
            self.baseline,
            self.cost,
            Gap(8),
            self._whose,
            grid,
            Stretch(1),
            on=self,
            margins=(0, 0, 4, 0),
            spacing=1,
        )

    def show_evaluation(self, made: Evaluation, positive: int) -> None:
        summary = made.held_out or made.summary
        key, classes = summary.headline, made.outcomes.classes
        measure, span = MEASURES[key], summary.interval(key)
        self.figure.setText(measure.text(summary.overall[key]))
        kind = "held-out" if made.held_out else made.on.adjective
        self.name.setText(f"{kind} {_NAMES[key]}")
        self.figure.setToolTip(tooltip(measure.tip))
        self.interval.setText(f"95% interval {measure.span(span)}" if span else "")
        self.interval.setVisible(span is not None)
        self._show_baseline(summary)
        self._show_cost(summary)

        own = made.summary.figures(positive)
        keys = (key, *_DETAILS[key][::-1][:2]) if made.held_out else _DETAILS[key]
        whose = f"{classes[positive]} as positive" if classes else ""
        whose = f"In the folds, {whose}".removesuffix(", ") if made.held_out else whose
        whose = f"With {whose}" if classes and not made.held_out else whose
        self._whose.setText(self.fontMetrics().elidedText(whose, Qt.TextElideMode.ElideMiddle, 220))
        self._whose.setVisible(bool(whose))
        for at, labels in enumerate(self.details):
            texts, tip = ("", "", ""), ""
            if at < len(keys):
                detail, bounds = MEASURES[keys[at]], made.summary.interval(keys[at], positive)
                texts = detail.title, detail.text(own[keys[at]]), detail.span(bounds)
                tip = detail.tip
            for shown, text in zip(labels, texts, strict=True):
                shown.setText(text)
                shown.setToolTip(tooltip("95% interval" if shown is labels[2] and text else tip))

    def _show_cost(self, summary: Summary) -> None:
        self.cost.setVisible("cost" in summary.overall)
        if "cost" in summary.overall:
            cost, baseline = summary.overall["cost"], summary.overall["baseline_cost"]
            shown = (rounded_number(each, 3) for each in (cost, baseline))
            self.cost.setText("Cost per row {}, baseline {}".format(*shown))
            self.cost.setToolTip(tooltip(f"Baseline: {MEASURES['baseline_cost'].tip.lower()}"))
            self.cost.setProperty("tone", "" if summary.beats_baseline else "warning")
            self.cost.style().polish(self.cost)

    def _show_baseline(self, summary: Summary) -> None:
        key, baseline = summary.headline, summary.baseline
        measure, value, span = MEASURES[key], summary.overall[key], summary.interval(key)
        name = {"accuracy": "Majority baseline", "rmse": "Always the mean:"}.get(key, "Guessing:")
        verdict = "" if summary.beats_baseline or "cost" in summary.overall else ", not beaten"
        self.baseline.setText(f"{name} {measure.text(baseline)}{verdict}")
        self.baseline.setProperty("tone", "warning" if verdict else "muted")
        self.baseline.style().polish(self.baseline)
        self.baseline.setToolTip(tooltip("The tick on the bar: a model that ignores its inputs"))
        end = 1.1 * max(baseline, span.high if span else value) if key == "rmse" else 1
        self._gauge.show_figure(value, span, baseline, end)
