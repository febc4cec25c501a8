"""The version, and where the program keeps its own files."""

import platform

from PySide6.QtCore import QSettings, Qt, qVersion
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QGridLayout,
    QWidget,
)

from engine import __version__
from gui.log import log_path
from gui.widgets.text import label
from resources import FOLDER


def facts() -> dict[str, str]:
    system = f"{platform.system()} {platform.machine()}"
    return {
        "Version": __version__,
        "Runs on": f"Python {platform.python_version()}, Qt {qVersion()}, {system}",
        "Log": str(log_path()),
        "Settings": QSettings().fileName(),
    }


def show_about(parent: QWidget) -> None:
    dialog = QDialog(parent)
    dialog.setObjectName("about")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("About Treewright")
    emblem = label()
    emblem.setPixmap(QIcon(str(FOLDER / "icons" / "treewright.svg")).pixmap(72, 72))
    form = QFormLayout(horizontalSpacing=14)
    for name, fact in facts().items():
        shown = label(fact)
        shown.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        form.addRow(label(name, "muted"), shown)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    copy = buttons.addButton("C&opy these details", QDialogButtonBox.ButtonRole.ActionRole)
    copy.setAutoDefault(False)
    copy.clicked.connect(_copy_facts)
    buttons.rejected.connect(dialog.reject)
    grid = QGridLayout(dialog)
    grid.setContentsMargins(22, 20, 18, 14)
    grid.setHorizontalSpacing(20)
    grid.setVerticalSpacing(12)
    grid.addWidget(emblem, 0, 0, 3, 1, Qt.AlignmentFlag.AlignTop)
    grid.addWidget(label("Treewright", "figure"), 0, 1)
    grid.addWidget(label("Grow, edit and judge decision trees, offline."), 1, 1)
    grid.addLayout(form, 2, 1)
    grid.addWidget(buttons, 3, 0, 1, 2)
    dialog.open()


def _copy_facts() -> None:
    QApplication.clipboard().setText("\n".join(f"{name}: {fact}" for name, fact in facts().items()))
