"""The folded part of the form: choosing variables, and errors."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QMenu,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from engine.models.regressions.settings import Elimination, Method, RegressionSettings
from gui.regression.predictors import MOST_IN_A_MENU
from gui.theme import icon
from gui.widgets.choices import ListBox, fill
from gui.widgets.layout import vbox
from gui.widgets.text import label, menu_text, tooltip

_USUAL_SCREEN = 0.2
_ELIMINATIONS = [
    ("No", Elimination.NONE.value),
    ("By p-value", Elimination.P_VALUE.value),
    ("By AIC", Elimination.AIC.value),
]


def combo(name: str, picked: Callable[[Any], object]) -> QComboBox:
    """Calls `picked` with an item's data when the user chooses it."""
    box = ListBox(name, letters=5)
    box.setToolTip(tooltip(name))
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    box.setPlaceholderText("Choose…")
    box.activated.connect(lambda at: picked(box.itemData(at)))
    return box


def _level_box(name: str, highest: float, step: float) -> QDoubleSpinBox:
    box = QDoubleSpinBox(decimals=3, minimum=0.001, maximum=highest, singleStep=step)
    box.setAccessibleName(name)
    box.setToolTip(tooltip(name))
    box.setKeyboardTracking(False)
    return box


class Options(QWidget):
    def __init__(self, change: Callable[..., None]) -> None:
        super().__init__()
        self._change, self._used = change, list[str]()
        self._settings = RegressionSettings(method=Method.LINEAR)
        self._body = QWidget()
        self.fold = QToolButton()
        self.fold.setText("Selection and options")
        self.fold.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.fold.clicked.connect(lambda: self.set_open(self._body.isHidden()))
        self.screens = QCheckBox("Screen, p <")
        self.screens.setToolTip(tooltip("Test each predictor alone first, and drop the hopeless"))
        self.screens.clicked.connect(self._set_screen)
        self.threshold = _level_box("Above alpha, so that near misses stay in", 0.999, 0.05)
        self.threshold.setValue(_USUAL_SCREEN)
        self.threshold.valueChanged.connect(self._set_screen)
        self.elimination = combo(
            "Backward elimination: remove the weakest predictor until all that remain earn their"
            " place",
            lambda value: change(elimination=Elimination(value)),
        )
        self.kept = QPushButton()
        self.kept.setAccessibleName("Predictors that are always kept")
        self._kept_menu = QMenu(self)
        self._kept_menu.aboutToShow.connect(self._list_kept)
        self.kept.setMenu(self._kept_menu)
        self.alpha = _level_box("The significance level, which also sets the intervals", 0.5, 0.01)
        self.alpha.valueChanged.connect(self._set_alpha)
        self.robust = QCheckBox("Robust standard errors")
        self.robust.setToolTip(tooltip("Sandwich errors: HC3 for a linear model, or else HC0"))
        self.robust.clicked.connect(lambda: change(robust=self.robust.isChecked()))
        self.intercept = QCheckBox("Intercept")
        self.intercept.setToolTip(tooltip("Without it, the line goes through the origin"))
        self.intercept.clicked.connect(lambda: change(intercept=self.intercept.isChecked()))
        self._form = QFormLayout(self._body)
        self._form.setContentsMargins(3, 0, 0, 0)
        self._form.setVerticalSpacing(4)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.screens.setMinimumHeight(self.threshold.sizeHint().height() + 4)
        self._form.addRow(self.screens, self.threshold)
        self._form.addRow(label("Backward"), self.elimination)
        self._form.addRow(label("Always keep"), self.kept)
        self._form.addRow(label("Alpha"), self.alpha)
        self._form.addRow(self.robust)
        self._form.addRow(self.intercept)
        vbox(self.fold, self._body, on=self, margins=0, spacing=2)
        self.set_open(False)

    def set_open(self, is_open: bool) -> None:
        self._body.setVisible(is_open)
        self.fold.setIcon(icon("mdi6.chevron-down" if is_open else "mdi6.chevron-right"))

    def show_settings(self, settings: RegressionSettings, used: list[str]) -> None:
        self._settings, self._used = settings, used
        self.screens.setChecked(settings.screen is not None)
        self.threshold.setEnabled(settings.screen is not None)
        for box, value in ((self.threshold, settings.screen), (self.alpha, settings.alpha)):
            with QSignalBlocker(box):
                box.setValue(value or box.value())
        fill(self.elimination, _ELIMINATIONS, settings.elimination.value)
        kept = ", ".join(name for name in settings.always_kept if name in used) or "None"
        short = self.fontMetrics().elidedText(kept, Qt.TextElideMode.ElideRight, 80)
        self.kept.setText(menu_text(short))
        self.kept.setToolTip(tooltip(f"Selection never removes: {kept}"))
        self.kept.setEnabled(settings.selects)
        self.robust.setChecked(settings.robust)
        self.intercept.setChecked(settings.intercept)
        self._form.setRowVisible(self.robust, settings.method.has_robust_errors)
        self._form.setRowVisible(self.intercept, settings.method is Method.LINEAR)
        self.set_open(not self._body.isHidden())

    def _set_screen(self) -> None:
        threshold = max(self.threshold.value(), self._settings.alpha)
        self._change(screen=threshold if self.screens.isChecked() else None)

    def _set_alpha(self, alpha: float) -> None:
        screen = self._settings.screen
        self._change(alpha=alpha, screen=screen and max(screen, alpha))

    def _list_kept(self) -> None:
        self._kept_menu.clear()
        for name in self._used[:MOST_IN_A_MENU]:
            action = self._kept_menu.addAction(menu_text(name))
            action.setCheckable(True)
            action.setChecked(name in self._settings.always_kept)
            action.toggled.connect(partial(self._keep, name))

    def _keep(self, name: str, kept: bool) -> None:
        others = tuple(each for each in self._settings.always_kept if each != name)
        self._change(always_kept=(*others, name) if kept else others)
