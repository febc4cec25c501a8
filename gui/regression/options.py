"""The folded part of the form: choosing variables, and errors."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QMenu,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from engine.models.regressions.settings import Method, RegressionSettings
from engine.settings import declared
from gui.regression.predictors import MOST_IN_A_MENU
from gui.theme import icon
from gui.widgets.choices import ListBox
from gui.widgets.fields import tell_refusal
from gui.widgets.layout import vbox
from gui.widgets.settings import NumberBox, SettingsForm, in_section
from gui.widgets.text import label, menu_text, tooltip

_USUAL_SCREEN = 0.2


def combo(name: str, picked: Callable[[Any], object]) -> QComboBox:
    """Calls `picked` with an item's data when the user chooses it."""
    box = ListBox(name, letters=5)
    box.setToolTip(tooltip(name))
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    box.setPlaceholderText("Choose…")
    box.activated.connect(lambda at: picked(box.itemData(at)))
    return box


class Options(QWidget):
    def __init__(self, change: Callable[..., None]) -> None:
        super().__init__()
        self._change, self._used = change, list[str]()
        self._settings = RegressionSettings(method=Method.LINEAR)
        self._body = SettingsForm(in_section(RegressionSettings))
        self._body.picked.connect(self._set)
        self.controls = self._body.controls
        self.fold = QToolButton()
        self.fold.setText("Selection and options")
        self.fold.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.fold.clicked.connect(lambda: self.set_open(self._body.isHidden()))
        self.screens = QCheckBox("Screen, p <")
        self.screens.clicked.connect(self._set_screen)
        self.threshold = NumberBox(declared(RegressionSettings)["screen"])
        self.threshold.show_value(_USUAL_SCREEN)
        self.threshold.picked.connect(self._set_screen)
        self.screens.setToolTip(self.threshold.toolTip())
        self.kept = QPushButton()
        self.kept.setAccessibleName("Predictors that are always kept")
        self._kept_menu = QMenu(self)
        self._kept_menu.aboutToShow.connect(self._list_kept)
        self.kept.setMenu(self._kept_menu)
        self.screens.setMinimumHeight(self.threshold.sizeHint().height() + 4)
        self._body.rows.insertRow(0, self.screens, self.threshold)
        self._body.rows.insertRow(2, label("Always keep", "muted"), self.kept)
        vbox(self.fold, self._body, on=self, margins=0, spacing=2)
        self.set_open(False)

    def set_open(self, is_open: bool) -> None:
        self._body.setVisible(is_open)
        self.fold.setIcon(icon("mdi6.chevron-down" if is_open else "mdi6.chevron-right"))

    def show_settings(self, settings: RegressionSettings, used: list[str]) -> None:
        self._settings, self._used = settings, used
        self.screens.setChecked(settings.screen is not None)
        self.threshold.setEnabled(settings.screen is not None)
        self.threshold.show_value(settings.screen or self.threshold.value())
        self._body.show_values(settings)
        self._body.enable_for(settings)
        kept = ", ".join(name for name in settings.always_kept if name in used) or "None"
        short = self.fontMetrics().elidedText(kept, Qt.TextElideMode.ElideRight, 80)
        self.kept.setText(menu_text(short))
        self.kept.setToolTip(tooltip(f"Selection never removes: {kept}"))
        self.kept.setEnabled(settings.selects)
        self.set_open(not self._body.isHidden())

    def _set_screen(self) -> None:
        threshold = max(self.threshold.value(), self._settings.alpha)
        if threshold != self.threshold.value():
            self.threshold.show_value(threshold)
            reason = f"The screen cannot be stricter than alpha, so it is {threshold:g}."
            tell_refusal(self.threshold, reason)
        self._change(screen=threshold if self.screens.isChecked() else None)

    def _set(self, name: str, value: Any) -> None:
        screen = self._settings.screen
        # The screen stays above alpha, so that near misses stay in.
        self._change(
            **{name: value}, screen=screen and max(screen, value if name == "alpha" else 0)
        )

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
