"""The controls of declared settings. `picked` is sent only for the user's own changes."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from msgspec import structs
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QFormLayout, QSizePolicy, QWidget

from engine.data.core.naming import quoted
from engine.errors import UserError
from engine.settings import Option, Setting, Settings, declared
from gui.widgets.choices import SteadyBox, forbid
from gui.widgets.fields import DecimalBox, typed_number
from gui.widgets.text import label, tooltip

W = TypeVar("W", bound=QWidget)


def _tidy(number: float) -> float:
    """Without the error in the last digit that adding steps or dividing by 100 leaves."""
    return float(f"{number:.15g}")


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


class NumberBox(DecimalBox):
    """Where the setting takes a share, a value between 0 and 1 is one."""

    picked = Signal(object)

    def __init__(self, setting: Setting) -> None:
        self._setting, self._scale = setting, 100 if setting.percent else 1
        self.whole = setting.kind is int
        # What the arrows stop short of an open end by, and None stands below the lowest value by.
        self._least = 1 if self.whole or setting.percent else setting.step / 10
        low = setting.low * self._scale - self._least * bool(setting.unset)
        super().__init__(low, setting.high * self._scale, suffix="%" * setting.percent)
        _described(self, setting).setKeyboardTracking(False)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSingleStep(setting.step)
        self.setSpecialValueText(setting.unset)
        self.valueChanged.connect(lambda: self.picked.emit(self.chosen))

    def show_value(self, value: float | None) -> None:
        if (value and _tidy(value)) != self.chosen:
            with QSignalBlocker(self):
                self.setValue(self.minimum() if value is None else value * self._scale)

    @property
    def chosen(self) -> float | None:
        if self._setting.unset and self.value() == self.minimum():
            return None
        is_count = self.whole and not self._is_share(self.value())
        return int(self.value()) if is_count else _tidy(self.value() / self._scale)

    def read(self, typed: str) -> float:
        setting = self._setting
        if setting.takes_share and typed.endswith("%"):
            value = number = _tidy(typed_number(typed[:-1]) / 100)
        else:
            number = typed_number(typed, self.whole)
            value = int(number) if self.whole else number / self._scale
        if not setting.allows(value):
            shown = structs.replace(
                setting, low=setting.low * self._scale, high=int(self.maximum())
            )
            wanted = (shown if setting.percent else setting).requirement
            raise UserError(f"{quoted(typed)} cannot be used: it must be {wanted}.")
        return number

    def textFromValue(self, value: float) -> str:
        if self._is_share(value):
            return f"{super().textFromValue(value * 100)}%"
        return super().textFromValue(value)

    def stepBy(self, steps: int) -> None:
        if self.refuses_text():
            return
        self.interpretText()
        setting, value = self._setting, self.value()
        if self._is_share(value):
            value = min(max(value + steps / 100, min(value, 0.01)), 0.99)
        else:
            # The step up from no limit is to 1: a limit of 0 is seldom wanted, and can be typed.
            value += steps * setting.step + (steps > 0 and self.chosen is None and value == -1)
            low = setting.low * self._scale + self._least * setting.above
            value = min(value, self.maximum() - self._least * setting.below)
            value = value if value >= low else self.minimum() if setting.unset else low
        self.setValue(_tidy(value))
        self.selectAll()

    def _is_share(self, value: float) -> bool:
        return self._setting.takes_share and 0 < value < 1

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class SwitchBox(QCheckBox):
    picked = Signal(object)

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting.title)
        _described(self, setting).toggled.connect(lambda checked: self.picked.emit(checked))

    def show_value(self, value: bool) -> None:
        with QSignalBlocker(self):
            self.setChecked(value)


def _described(control: W, setting: Setting) -> W:
    control.setObjectName(setting.name)
    control.setAccessibleName(setting.title)
    control.setToolTip(tooltip(setting.help))
    return control


def _control_for(setting: Setting, columns: Sequence[str]) -> ChoiceBox | NumberBox | SwitchBox:
    if setting.kind in (int, float):
        return NumberBox(setting)
    if setting.kind is bool:
        return SwitchBox(setting)
    unset = [Option(None, setting.unset)] if setting.optional or not setting.options else []
    options = setting.options or map(Option, columns, columns)
    return _described(ChoiceBox([*unset, *options]), setting)


class SettingsForm(QWidget):
    """A row for each setting. One without options that holds a name offers the `columns`."""

    picked = Signal(str, object)

    def __init__(
        self, settings: Iterable[Setting], columns: Sequence[str] = (), title_width: int = 0
    ) -> None:
        super().__init__()
        self.settings = {setting.name: setting for setting in settings}
        self.controls: dict[str, Any] = {}
        self.rows = QFormLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 4)
        self.rows.setSpacing(6)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, setting in self.settings.items():
            control = self.controls[name] = _control_for(setting, columns)
            control.picked.connect(partial(self.picked.emit, name))
            if isinstance(control, SwitchBox):
                self.rows.addRow(control)
            else:
                title = label(setting.title, "muted")
                title.setMinimumWidth(title_width)
                title.setToolTip(control.toolTip())
                self.rows.addRow(title, control)

    def show_values(self, values: Settings) -> None:
        for name, control in self.controls.items():
            control.show_value(getattr(values, name))

    def enable_for(
        self, values: Settings, against: Callable[[str, Any], str] = lambda *_: ""
    ) -> None:
        """Disable what has no effect, and each value that there is a reason `against`."""
        for name, setting in self.settings.items():
            control, reason = self.controls[name], setting.why_unused(values)
            if isinstance(control, ChoiceBox):
                control.forbid(partial(against, name))
            elif isinstance(control, SwitchBox):
                reason = reason or against(name, True)
            control.setEnabled(not reason)
            control.setToolTip(tooltip(reason or setting.help))
            if setting.methods:
                self.rows.setRowVisible(control, setting.belongs_to(values))


class DraftForm(SettingsForm):
    """For dialogs: `values` follows the controls, and keeps exactly those that are not touched."""

    def __init__(self, values: Any, only: Sequence[str] = (), columns: Sequence[str] = ()) -> None:
        shown = [each for each in declared(type(values)).values() if each.section is not None]
        shown = [each for each in shown if each.name in only] or shown
        super().__init__((each for each in shown if each.belongs_to(values)), columns)
        self.values = values
        for box in self.findChildren(NumberBox):
            box.setKeyboardTracking(True)
        self.show_values(values)
        self.enable_for(values)
        self.picked.connect(self._change)

    def _change(self, name: str, value: Any) -> None:
        self.values = structs.replace(self.values, **{name: value})
        self.enable_for(self.values)


def in_section(struct: type[Settings], section: str = "") -> list[Setting]:
    return [setting for setting in declared(struct).values() if setting.section == section]
