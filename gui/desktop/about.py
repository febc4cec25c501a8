"""The version, where the program keeps its own files, and the third-party notices."""

import platform

from PySide6.QtCore import QSettings, Qt, qVersion
from PySide6.QtGui import QFontDatabase, QIcon
from PySide6.QtWidgets import (
    QApplication,
    QDialogButtonBox,
    QFormLayout,
    QGridLayout,
    QListWidget,
    QPlainTextEdit,
    QWidget,
)

from engine import __version__
from gui.log import log_path
from gui.widgets.dialogs import Dialog
from gui.widgets.layout import hbox, vbox
from gui.widgets.text import label
from resources import FOLDER
from resources.notices import read_notices


def facts() -> dict[str, str]:
    system = f"{platform.system()} {platform.machine()}"
    return {
        "Version": __version__,
        "Runs on": f"Python {platform.python_version()}, Qt {qVersion()}, {system}",
        "Log": str(log_path()),
        "Settings": QSettings().fileName(),
    }


def show_about(parent: QWidget) -> None:
    dialog = Dialog(parent, "About Treewright", "about")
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
    notices = buttons.addButton("Third-party &notices", QDialogButtonBox.ButtonRole.ActionRole)
    notices.setAutoDefault(False)
    notices.clicked.connect(lambda: _show_notices(dialog))
    buttons.rejected.connect(dialog.reject)
    grid = QGridLayout(dialog)
    grid.setContentsMargins(22, 20, 18, 14)
    grid.setHorizontalSpacing(20)
    grid.setVerticalSpacing(12)
    grid.addWidget(emblem, 0, 0, 3, 1, Qt.AlignmentFlag.AlignTop)
    grid.addWidget(label("Treewright", "figure"), 0, 1)
    grid.addWidget(label("Grow, edit and judge decision trees, offline."), 1, 1)
    grid.addLayout(form, 2, 1)
    grid.addWidget(label("It uses Qt and PySide6 under the GNU LGPL, version 3.", "muted"), 3, 1)
    grid.addWidget(buttons, 4, 0, 1, 2)
    dialog.open()


def _show_notices(parent: QWidget) -> None:
    notices = read_notices()
    dialog = Dialog(parent, "Third-party notices", "notices")
    titles, text = QListWidget(), QPlainTextEdit(readOnly=True)
    titles.setAccessibleName("Software and licences")
    text.setAccessibleName("Notice")
    text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    titles.addItems(list(notices))
    titles.setFixedWidth(titles.sizeHintForColumn(0) + 30)
    titles.currentTextChanged.connect(lambda title: text.setPlainText(notices[title]))
    titles.setCurrentRow(0)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    vbox(hbox(titles, text), buttons, on=dialog)
    dialog.resize(1000, 600)
    dialog.open()


def _copy_facts() -> None:
    QApplication.clipboard().setText("\n".join(f"{name}: {fact}" for name, fact in facts().items()))
