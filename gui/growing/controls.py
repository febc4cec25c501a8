"""The widget for each kind of setting. `picked` is sent only for the user's own changes."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QSizePolicy

from gui.growing.catalogue import Choice, Number, Option, Setting, Switch
from gui.widgets.choices import SteadyBox, forbid
from gui.widgets.text import tooltip


class ChoiceBox(SteadyBox):
    picked = Signal(object)

    def __init__(self, options: Sequence[Option] = ()) -> None:
        super().__init__()
        self.options: Sequence[Option] = ()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMaxVisibleItems(20)
        self.offer(options)
        self.currentIndexChanged.connect(lambda at: self.picked.emit(self.options[at].value))

    def offer(self, options: Sequence[Option]) -> None:
        if options != self.options:
            with QSignalBlocker(self):
                self.options = options
                self.clear()
                self.addItems([option.text for option in options])

    def show_value(self, value: Any) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex([option.value for option in self.options].index(value))

    def forbid(self, reason_against: Callable[[Any], str]) -> None:
        reasons = [reason_against(option.value) for option in self.options]
        forbid(self, reasons, [option.tip for option in self.options])

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 420))
        super().showPopup()


class NumberBox(QDoubleSpinBox):
    picked = Signal(object)

    def __init__(self, setting: Number) -> None:
        super().__init__()
        self.setKeyboardTracking(False)
        self._setting = setting
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setDecimals(setting.decimals)
        self.setSingleStep(setting.step)
        self.setRange(setting.lowest - bool(setting.unset), setting.highest)
        self.setSpecialValueText(setting.unset)
        self.valueChanged.connect(lambda: self.picked.emit(self.chosen))

    def show_value(self, value: float | None) -> None:
        wanted = self.minimum() if value is None else value
        if wanted != self.value():
            with QSignalBlocker(self):
                self.setValue(wanted)

    @property
    def chosen(self) -> float | None:
        if self.value() < self._setting.lowest:
            return None
        return self.value() if self.decimals() else int(self.value())

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class SwitchBox(QCheckBox):
    picked = Signal(object)

    def __init__(self, setting: Switch) -> None:
        super().__init__(setting.title)
        self.toggled.connect(lambda checked: self.picked.emit(checked))

    def show_value(self, value: bool) -> None:
        with QSignalBlocker(self):
            self.setChecked(value)

    @property
    def chosen(self) -> bool:
        return self.isChecked()


Control = ChoiceBox | NumberBox | SwitchBox


def control_for(setting: Setting) -> Control:
    control: Control
    if isinstance(setting, Choice):
        control = ChoiceBox(setting.options)
    else:
        control = NumberBox(setting) if isinstance(setting, Number) else SwitchBox(setting)
    control.setObjectName(setting.name)
    control.setAccessibleName(setting.title)
    control.setToolTip(tooltip(setting.tip))
    return control
