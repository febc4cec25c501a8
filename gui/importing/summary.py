"""What reading did to the open project's file."""

from PySide6.QtWidgets import QDialogButtonBox, QPlainTextEdit

from engine.data.core.formatting import counted
from engine.data.core.table import Table
from gui.widgets.dialogs import Dialog
from gui.widgets.layout import vbox
from gui.widgets.text import label
from gui.window.main_window import Window


def size_text(table: Table) -> str:
    return f"{counted(table.row_count, 'row')}, {counted(len(table.columns), 'column')}"


def notes_text(table: Table) -> str:
    return "\n".join(f"•  {note}" for note in table.notes) or "Nothing was skipped or changed."


def show_summary(window: Window) -> None:
    if (project := window.document.project) is None:
        return
    dialog = Dialog(window, "Import summary", "import_summary_dialog")
    notes = QPlainTextEdit(notes_text(project.table), readOnly=True)
    notes.setAccessibleName("What was skipped or changed")
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    again = buttons.addButton("Read again with options…", QDialogButtonBox.ButtonRole.ResetRole)
    again.clicked.connect(dialog.reject)
    again.clicked.connect(window.action("read_again").trigger)
    buttons.rejected.connect(dialog.reject)
    sample = (
        f", drawn at random from {project.sampled.total_rows:,} rows" if project.sampled else ""
    )
    vbox(
        label(project.source_file.name or "Pasted table", "heading", wrap=True),
        label(size_text(project.table) + sample, "muted"),
        (notes, 1),
        buttons,
        on=dialog,
        margins=(18, 16, 18, 14),
    )
    dialog.resize(620, 320)
    buttons.button(QDialogButtonBox.StandardButton.Close).setFocus()
    dialog.open()
