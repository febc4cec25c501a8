"""The column beside each result: which rows, which positive class, and what to keep in mind."""

import html
from collections.abc import Sequence

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QMenu,
    QScrollArea,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from engine.data.core.partition import Part
from engine.evaluation.choice import On
from engine.project.project import Project
from gui.evaluation.commands import choose_positive
from gui.evaluation.evaluator import evaluator_of
from gui.theme import THEME
from gui.widgets.layout import Scroller, hbox, vbox
from gui.widgets.text import label, tooltip
from gui.window.main_window import Window

_TRAINING_FOLDS = "training_folds"
_OFFERS = ("deal_rows", "fold_settings", "test_on_file", "seal_rows", "reveal_sealed")


class _ElidingBox(QComboBox):
    def paintEvent(self, _: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        middle, room = Qt.TextElideMode.ElideMiddle, self.width() - 30
        option.currentText = self.fontMetrics().elidedText(self.currentText(), middle, room)
        style = self.style()
        with QPainter(self) as painter:
            style.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option, painter, self)
            style.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)


def choice_box(name: str, items: Sequence[str] = ()) -> QComboBox:
    """A list that takes the width it is given, however long its items."""
    box = _ElidingBox(maxVisibleItems=14)
    box.setAccessibleName(name)
    box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    box.view().setMinimumWidth(210)
    box.addItems(items)
    return box


def _rows_text(project: Project, part: Part, adjective: str) -> str:
    problem, counts = project.problem, project.tree.all_counts if project.tree else None
    if counts is not None:
        return counts.description(part, f"{adjective} {problem.noun}").capitalize()
    sample = "sample " * problem.is_sample
    return f"{project.partition.sizes[part]:,} {adjective} {sample}{problem.noun}s"


class Side(QWidget):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window, self._evaluator = window, evaluator_of(window)
        self.setFixedWidth(194)
        # One tab is enough to say that rows are simply dealt at random.
        self.says_plain_dealing = False
        self.rows, self.positive = choice_box("Rows measured"), choice_box("Positive class")
        self.export = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.export.setText("Export")
        self.export.setStyleSheet(
            "QToolButton { color: palette(link); padding: 0 2px }"
            " QToolButton:disabled { color: palette(mid) }"
            " QToolButton::menu-indicator { image: none }"
        )
        self.export_menu = QMenu(self.export)
        self.export.setMenu(self.export_menu)
        self.cautions, self.notes = label("", "warning", True), label("", "muted", True)
        self.dealt = label("", "muted", True)
        self.dealt.setTextFormat(Qt.TextFormat.RichText)
        self.dealt.setAccessibleName("How rows are dealt")
        self.dealt.linkActivated.connect(lambda: window.action("deal_rows").trigger())
        self._positive_title = label("Positive", "muted")

        heading = hbox((label("Measured on", "muted"), 1), self.export)
        positive = hbox(self._positive_title, (self.positive, 1))
        # For a panel's own controls.
        self.controls = QVBoxLayout()
        vbox(
            heading,
            self.rows,
            positive,
            self.controls,
            (self._remarks(), 1),
            on=self,
            margins=0,
            spacing=4,
        )
        self.rows.activated.connect(self._rows_chosen)
        self.positive.activated.connect(
            lambda at: choose_positive(window, self.positive.itemText(at))
        )

    def show_project(self, project: Project) -> None:
        choice, sizes, file = self._evaluator.choice, project.partition.sizes, self._evaluator.file
        revealed = sizes[Part.SEALED] and project.partition.settings.revealed
        known = self._evaluator.result
        folds = known.validation.folds.settled if known and known.validation else choice.plan
        nouns = "sample" if project.problem.is_sample else f"{project.problem.noun}s"
        offered: dict[str, str] = {
            On.TEST: _rows_text(project, Part.TEST, "held-out") if sizes[Part.TEST] else "",
            On.FOLDS: folds.name + " (sample)" * project.problem.is_sample,
            _TRAINING_FOLDS: f"Folds of the training {nouns}" if sizes[Part.TEST] else "",
            On.TRAINING: _rows_text(project, Part.TRAINING, "training"),
            On.FILE: file.path.name if file else "",
            On.SEALED: _rows_text(project, Part.SEALED, "sealed") if revealed else "",
        }
        self.rows.clear()
        for on, text in offered.items():
            if text:
                self.rows.addItem(text, str(on))
        self.rows.insertSeparator(self.rows.count())
        for name in _OFFERS:
            if self._window.commands[name].enabled(self._window.document):
                self.rows.addItem(self._window.commands[name].text.replace("&", ""), name)
        on = choice.on_for(project)
        apart = on is On.FOLDS and choice.plan.training_only and offered[_TRAINING_FOLDS]
        self.rows.setCurrentIndex(self.rows.findData(_TRAINING_FOLDS if apart else str(on)))
        self.rows.setToolTip(tooltip(known.description if known else ""))
        line = project.dealing_line
        if grouped := on is On.FOLDS and choice.plan.group is not None:
            line = f"These folds are grouped by {choice.plan.group}."
        link = f"<a href='#' style='color: {THEME.colours.accent}'>Change…</a>"
        self.dealt.setText(f"{html.escape(line)} {link}")
        worth_saying = self.says_plain_dealing or not project.problem.dealing.is_random
        self.dealt.setVisible(on not in (On.FILE, On.TRAINING) and (worth_saying or grouped))
        classes = project.problem.classes if project.model else ()
        self.positive.clear()
        self.positive.addItems(classes)
        if classes:
            self.positive.setCurrentIndex(project.positive)
        self.positive.setToolTip(tooltip(f"The class of interest: {self.positive.currentText()}"))
        for widget in (self.positive, self._positive_title):
            widget.setVisible(bool(classes))

    def remark(self, cautions: Sequence[str] = (), notes: Sequence[str] = ()) -> None:
        for shown, lines in ((self.cautions, cautions), (self.notes, notes)):
            shown.setText(" ".join(lines))
            shown.setToolTip(tooltip("\n".join(lines)))
            shown.setVisible(bool(lines))

    def _remarks(self) -> QScrollArea:
        body = QWidget()
        column = vbox(on=body, margins=0, spacing=3)
        for shown in (self.cautions, self.notes, self.dealt):
            shown.setStyleSheet(f"font-size: {self.font().pointSizeF() * 0.9:.1f}pt")
            shown.setMinimumWidth(1)
            column.addWidget(shown)
        column.addStretch(1)
        area = Scroller()
        area.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        area.setWidget(body)
        return area

    def _rows_chosen(self, at: int) -> None:
        chosen, project = self.rows.itemData(at), self._window.document.project
        if chosen in (On.FOLDS, _TRAINING_FOLDS):
            plan = replace(self._evaluator.choice.plan, training_only=chosen == _TRAINING_FOLDS)
            self._evaluator.choose(On.FOLDS, plan)
        elif chosen not in _OFFERS:
            self._evaluator.choose(On(chosen))
        elif project is not None:
            self.show_project(project)
            self._window.action(chosen).trigger()
