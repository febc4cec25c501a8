"""The table that all panels use."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication

from engine.results import ResultColumn, ResultTable
from gui.widgets.tables import ResultView


def test_a_table_sorts_above_its_footer_and_copies_no_formula(qtbot):
    table = ResultView("Test")
    qtbot.addWidget(table)
    names = ResultColumn("Name", ["=1+1", "tab\there", "c", "Total"])
    shares = ResultColumn("Share", np.array([0.123456, np.nan, -0.5, -9]), ".1%")
    table.show_table(ResultTable("Test", [names, shares], footer=1))
    table.show()
    header = table.horizontalHeader()
    at = QPoint(header.sectionPosition(1) + 20, 8)
    qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=at)
    shown = [table.model().index(row, 1).data() for row in range(4)]
    assert shown == ["-50.0%", "12.3%", "undefined", "-900.0%"]
    with qtbot.waitSignal(table.row_chosen) as chosen:
        table.setCurrentIndex(table.model().index(1, 0))
    assert chosen.args == [0]
    qtbot.keyClick(table, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    copied = 'Name\tShare\nc\t-0.5\n\'=1+1\t0.123456\n"tab\there"\t\nTotal\t-9\n'
    assert QGuiApplication.clipboard().text() == copied
    QGuiApplication.clipboard().clear()
