"""The What if tab, and the commands that export and score."""

from gui.document import Document
from gui.window.actions import Area, Command, Feature, Menu, PanelSpec, has_model, late


def _has_own_tree(document: Document) -> bool:
    """A previewed tree is not the model, and is not exported."""
    return document.editable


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
        Command(
            "export_workbook",
            "Export work&book…",
            Menu.FILE,
            late("gui.exporting.report_command:export_workbook"),
            _has_own_tree,
            icon="mdi6.file-table-outline",
            order=41,
            tip="The summary by action, the gains table and the rules as an Excel workbook",
        ),
        Command(
            "export_rules",
            "Export r&ules or code…",
            Menu.FILE,
            late("gui.exporting.text_dialog:open_text_dialog"),
            _has_own_tree,
            shortcut="Ctrl+Shift+E",
            icon="mdi6.code-braces",
            order=42,
            tip="The tree as rules, SQL, Python, SAS, PMML, DOT or GraphML",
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
        Command(
            "score_folder",
            "S&core a folder…",
            Menu.FILE,
            late("gui.exporting.scoring:choose_and_score_folder"),
            has_model,
            order=51,
            tip="Score a folder of CSV or Parquet files into one file",
        ),
    ),
    panels=(
        PanelSpec("what_if", "What if", Area.RIGHT, late("gui.exporting.what_if:WhatIfPanel"), 20),
    ),
)
