"""An unexpected error in a method that Qt calls is logged and shown, and ends nothing."""

import sys

import pytest
from PySide6.QtCore import QAbstractTableModel
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QTableView, QVBoxLayout, QWidget


@pytest.mark.qt_no_exception_capture
@pytest.mark.parametrize(
    "method", ["paintEvent", "resizeEvent", "sizeHint", "rowCount", "data", "paint"]
)
def test_the_window_outlives_a_failing_override(method, window, qtbot, monkeypatch, caplog):
    import pyqtgraph

    def fail(self, *_):
        painter = QPainter(self) if method == "paintEvent" else None
        return [painter][1]

    def made(base, **working):
        failing = {method: fail} if method in names[base] else {}
        return type("Faulty", (base,), working | failing)()

    names = {
        QWidget: ("paintEvent", "resizeEvent", "sizeHint"),
        QAbstractTableModel: ("rowCount", "data"),
        pyqtgraph.PlotCurveItem: ("paint",),
    }
    monkeypatch.setattr(sys, "excepthook", lambda _kind, error, _trace: window.show_error(error))
    two = lambda *_: 2  # noqa: E731
    model = made(QAbstractTableModel, rowCount=two, columnCount=two, data=lambda *_: None)
    curve = made(pyqtgraph.PlotCurveItem)
    curve.setData([0, 1, 4])
    holder, table, plot = QWidget(), QTableView(), pyqtgraph.PlotWidget()
    qtbot.addWidget(holder)
    table.setModel(model)
    plot.addItem(curve)
    column = QVBoxLayout(holder)
    for widget in (table, plot, made(QWidget)):
        column.addWidget(widget, 1)
    holder.resize(300, 600)
    holder.show()
    holder.grab()
    qtbot.waitUntil(window.banner.isVisible)
    holder.hide()
    qtbot.wait(20)
    assert "IndexError" in window.banner.message.text()
    assert "in fail" in caplog.text
    caplog.clear()
