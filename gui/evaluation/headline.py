"""The figure to quote, with its interval and its baseline."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from engine.evaluation.evaluation import Evaluation
from engine.evaluation.leading import Lead, Quoted
from engine.evaluation.measures import MEASURES
from engine.intervals import Interval
from gui.theme import THEME
from gui.widgets.layout import Gap, Stretch, hbox, vbox
from gui.widgets.painting import fill_rounded, paint_dot, smooth_painter, tinted
from gui.widgets.text import label, tooltip


class _Wording(NamedTuple):
    name: str
    baseline: str
    # The figures listed below it.
    details: tuple[str, ...]


_WORDINGS = {
    "accuracy": _Wording("accuracy", "Majority baseline", ("precision", "recall", "auc")),
    "auc": _Wording("AUC", "Guessing:", ("lift", "precision", "recall")),
    "cost": _Wording("cost per row", "Always the cheapest:", ("auc", "precision", "recall")),
    "rmse": _Wording("RMSE", "Always the mean:", ("mae", "r2")),
    "concordance": _Wording("concordance", "Guessing:", ()),
}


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
            Gap(8),
            self._whose,
            grid,
            Stretch(1),
            on=self,
            margins=(0, 0, 4, 0),
            spacing=1,
        )

    def show_evaluation(self, made: Evaluation, lead: Lead) -> None:
        summary, positive = made.held_out or made.summary, lead.positive
        quoted, classes = lead.headline(summary), made.outcomes.classes
        key, wording = quoted.key, _WORDINGS[quoted.key]
        measure, span = MEASURES[key], summary.interval(key, positive)
        self.figure.setText(measure.text(quoted.value))
        kind = "held-out" if made.held_out else made.on.adjective
        name = f"{wording.name} after edits" if made.tuned else f"{kind} {wording.name}"
        self.name.setText(f"flattered {wording.name}" if made.flattered else name)
        self.name.setProperty("tone", "warning" if made.flattered else "muted")
        self.name.style().polish(self.name)
        self.figure.setToolTip(tooltip(measure.tip))
        self.interval.setText(f"95% interval {measure.span(span)}" if span else "")
        self.interval.setVisible(span is not None)
        self._show_baseline(quoted, span)

        own = made.summary.figures(positive)
        leading = [each for each in ("auc", "lift") if lead.ranks and each != key]
        keys = list(dict.fromkeys([*leading, *wording.details]))
        if made.held_out:
            keys = [key, *(keys if lead.ranks else keys[::-1])]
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
                shown.setVisible(at < len(keys))
                shown.setToolTip(tooltip("95% interval" if shown is labels[2] and text else tip))

    def _show_baseline(self, quoted: Quoted, span: Interval | None) -> None:
        (key, value, baseline), measure = quoted, MEASURES[quoted.key]
        verdict = "" if quoted.beats_baseline else ", not beaten"
        self.baseline.setText(f"{_WORDINGS[key].baseline} {measure.text(baseline)}{verdict}")
        self.baseline.setProperty("tone", "warning" if verdict else "muted")
        self.baseline.style().polish(self.baseline)
        self.baseline.setToolTip(tooltip("The tick on the bar: a model that ignores its inputs"))
        end = 1 if measure.higher_is_better else 1.1 * max(baseline, span.high if span else value)
        self._gauge.show_figure(value, span, baseline, end)
