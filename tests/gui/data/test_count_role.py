"""The count role, from the Columns tab."""

from PySide6.QtWidgets import QLabel

from tests.counted_tables import admissions
from tests.gui.driving import pick
from tests.tables import project_of


def test_the_role_turns_rows_into_cases_in_every_panel(window, qtbot, settle):
    window.document.open(project_of(admissions(10**7), "Admit"), "Open")
    panel = window.show_panel("columns")
    settle()
    panel.choose("n")
    pick(qtbot, panel.editor.role, "Count")
    settle()
    window.document.select_node(0)
    said = set()
    for name in list(window.workbench.pages):
        window.show_panel(name)
        settle()
        said |= {each.text() for each in window.findChildren(QLabel)}
    assert any(text.startswith("30,173,333,333 training cases") for text in said)
    assert any(text.startswith("24 rows, 45,260,000,000 cases") for text in said)
    window.action("undo").trigger()
    settle()
    assert window.document.project.tree.tally.rows[0] == 24
