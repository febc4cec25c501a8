"""The commands and panels of this folder."""

from collections.abc import Callable

from gui.document import Document
from gui.window.actions import Area, Command, Feature, Menu, PanelSpec, has_model, late
from gui.window.main_window import Window


def _has_own_tree(document: Document) -> bool:
    """A previewed tree is not the model, and is not exported."""
    return document.editable


def _text_export(suffix: str) -> Callable[[Window], object]:
    def run(window: Window) -> None:
        from gui.exporting.text_dialog import TextDialog

        TextDialog(window, suffix).open()

    return run


_TEXT_EXPORTS = (
    ("export_rules", "Export r&ules…", ".txt", "Ctrl+Shift+E", "mdi6.format-list-numbered"),
    ("export_sql", "E&xport SQL…", ".sql", "", "mdi6.database-outline"),
    ("export_python", "Export P&ython…", ".py", "", "mdi6.language-python"),
    ("export_pmml", "&Export PMML…", ".pmml", "", "mdi6.xml"),
    ("export_graph", "Export DOT or Grap&hML…", ".dot", "", "mdi6.graph-outline"),
)

FEATURE = Feature(
    commands=(
        Command(
            "export_report",
            "Export repor&t…",
            Menu.FILE,
            late("gui.exporting.report_command:export_report"),
            has_model,
            shortcut="Ctrl+Shift+R",
            icon="mdi6.file-document-outline",
            order=40,
            tip="The data, settings, model and evaluation as one HTML or PDF document",
        ),
        *(
            Command(name, text, Menu.FILE, _text_export(suffix), _has_own_tree, keys, icon, "", at)
            for at, (name, text, suffix, keys, icon) in enumerate(_TEXT_EXPORTS, 41)
        ),
        Command(
            "score_file",
            "Score a &file…",
            Menu.FILE,
            late("gui.exporting.scoring:choose_and_score"),
            has_model,
            shortcut="Ctrl+Shift+P",
            icon="mdi6.table-arrow-right",
            toolbar="Score a file",
            order=50,
            tip="Add the model's predictions to the rows of another file",
        ),
    ),
    panels=(
        PanelSpec("what_if", "What if", Area.RIGHT, late("gui.exporting.what_if:WhatIfPanel"), 20),
    ),
)
