"""Choosing the time at which cards, calibration and exports give survival."""

from PySide6.QtWidgets import QFormLayout

from engine.data.core.formatting import exact_number
from engine.project.models import with_survival_time
from gui.document import Document
from gui.widgets.dialogs import Dialog
from gui.widgets.fields import DecimalBox
from gui.widgets.text import label
from gui.window.main_window import Window


def time_box() -> DecimalBox:
    box = DecimalBox(0, 1e15)
    box.setKeyboardTracking(False)
    box.setAccessibleName("Survival time")
    box.setToolTip(
        "Cards, calibration and exports give survival at this time, in the target's units"
    )
    return box


def choose_time(document: Document, time: float) -> None:
    document.run(
        f"Give survival at {exact_number(time)}",
        lambda project, _: with_survival_time(project, time),
        key="survival time",
    )


def ask_for_time(window: Window) -> None:
    project = window.document.project
    assert project is not None and project.model is not None
    dialog, box = Dialog(window, "Survival time", "survival_time"), time_box()
    box.setValue(project.model.survival_time)
    box.selectAll()
    form = QFormLayout(dialog)
    form.addRow(label(f"Give survival at this value of {project.problem.roles.target}:", wrap=True))
    form.addRow(box)
    form.addRow(dialog.cancel_and("OK")[0])
    dialog.accepted.connect(lambda: choose_time(window.document, box.value()))
    dialog.open()
