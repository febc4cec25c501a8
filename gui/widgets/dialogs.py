"""Dialogs, menus, questions and file choosers."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QMenu,
    QMessageBox,
    QPushButton,
    QTextBrowser,
    QWidget,
)

from engine.data.core.options import DATA_SUFFIXES
from engine.errors import UserError
from engine.files import portable_stem
from engine.project.overwriting import check_output
from gui.widgets.layout import vbox
from gui.widgets.owner import main_window
from gui.widgets.text import menu_text

Answer = Callable[[], object]
DATA_PATTERNS = " ".join(f"*{suffix}" for suffix in DATA_SUFFIXES)


class Dialog(QDialog):
    """A dialog that is deleted when it closes."""

    def __init__(self, parent: QWidget, title: str, name: str = "") -> None:
        super().__init__(parent)
        self.setObjectName(name)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)

    def close_only(self) -> QDialogButtonBox:
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        return buttons

    def cancel_and(self, action: str) -> tuple[QDialogButtonBox, QPushButton]:
        """A row of buttons, and the one in it that accepts."""
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        primary = buttons.addButton(action, QDialogButtonBox.ButtonRole.AcceptRole)
        primary.setProperty("primary", True)
        primary.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        return buttons, primary


def passing_menu(parent: QWidget) -> QMenu:
    """A menu that is deleted when it closes, and scrolls if too long for the screen."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.setStyleSheet("QMenu { menu-scrollable: 1 }")
    return menu


def ask(
    parent: QWidget, question: str, answers: Mapping[str, Answer], cancelled: Answer | None = None
) -> QMessageBox:
    """Ask without blocking. The first answer is the default, and Cancel is added."""
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle("Treewright")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    role = QMessageBox.ButtonRole.AcceptRole
    buttons = [box.addButton(menu_text(text), role) for text in answers]
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(buttons[0])

    def answered() -> None:
        pairs = zip(buttons, answers.values(), strict=True)
        chosen = next((call for button, call in pairs if button is box.clickedButton()), cancelled)
        if chosen is not None:
            chosen()

    box.finished.connect(answered)
    box.open()
    return box


def show_text(parent: QWidget, title: str, html: str) -> None:
    dialog = Dialog(parent, title)
    text = QTextBrowser()
    text.setAccessibleName(title)
    text.document().setDocumentMargin(14)
    text.setHtml(html)
    buttons = dialog.close_only()
    vbox(text, buttons, on=dialog)
    dialog.resize(620, 560)
    dialog.open()


def forget_folder() -> None:
    QSettings().remove("folder")


def _last_folder() -> Path:
    return Path(str(QSettings().value("folder", str(Path.home()))))


def _remembered(name: str) -> Path | None:
    if not name:
        return None
    QSettings().setValue("folder", str(Path(name).parent))
    return Path(name)


def choose_file_to_open(parent: QWidget, title: str, filters: str) -> Path | None:
    return _remembered(QFileDialog.getOpenFileName(parent, title, str(_last_folder()), filters)[0])


def choose_table(parent: QWidget, title: str, *, folder: bool = False) -> Path | None:
    """The file is then safe from this project's exports."""
    if folder:
        path = _remembered(QFileDialog.getExistingDirectory(parent, title, str(_last_folder())))
    else:
        path = choose_file_to_open(parent, title, f"Data ({DATA_PATTERNS});;All files (*)")
    if path is not None:
        main_window(parent).document.files_read.add(path)
    return path


def _may_write(parent: QWidget, path: Path) -> bool:
    window = main_window(parent)
    document = window.document
    if document.project is None:
        return True
    saving_project = document.path is not None and path.suffix == document.path.suffix
    try:
        own = None if saving_project else document.path
        check_output(path, document.project, own, document.files_read)
    except UserError as error:
        window.show_error(error)
        return False
    return True


def choose_file_to_save(
    parent: QWidget, title: str, stem: str, formats: Mapping[str, str]
) -> Path | None:
    """`formats` maps suffixes to names, such as {".svg": "SVG drawing"}; the first is proposed."""
    filters = {f"{name} (*{suffix})": suffix for suffix, name in formats.items()}
    proposed = str(_last_folder() / f"{portable_stem(stem)}{next(iter(formats))}")
    name, chosen = QFileDialog.getSaveFileName(parent, title, proposed, ";;".join(filters))
    lacks_suffix = bool(name) and Path(name).suffix.lower() not in formats
    if lacks_suffix:
        name += filters.get(chosen, next(iter(formats)))
    if name and not _may_write(parent, Path(name)):
        return None
    if lacks_suffix:
        # The chooser asked about overwriting under the name without this suffix.
        question = f"{Path(name).name} exists already. Replace it?"
        if Path(name).exists() and (
            QMessageBox.question(parent, title, question) != QMessageBox.StandardButton.Yes
        ):
            return None
    return _remembered(name)
