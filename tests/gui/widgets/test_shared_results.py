"""The plot and the table that all panels use."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QGuiApplication, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from engine.errors import UserError
from engine.results import ResultColumn, ResultTable
from gui.theme import DARK, THEME
from gui.widgets.plots import Plot
from gui.widgets.tables import ResultView


@pytest.fixture
def plot(qtbot):
    THEME.apply("dark")
    made = Plot("Test")
    qtbot.addWidget(made)
    made.resize(300, 160)
    made.reset("<b>x</b> & more", "<img src=y>", title="<i>Title</i>")
    made.line([0, 1e9], [0, 1], name="<u>line</u>")
    made.points([5e8], [0.5], "text")
    made.show()
    qtbot.waitExposed(made)
    yield made
    THEME.apply("light")


def test_an_svg_keeps_text_as_text_and_has_no_bitmaps(plot, tmp_path):
    plot.export(tmp_path / "plot.svg")
    root = ElementTree.parse(tmp_path / "plot.svg").getroot()
    text = "".join(root.itertext())
    for written in ("<b>x</b> & more", "<img src=y>", "<i>Title</i>", "<u>line</u>"):
        assert written in text
    assert not root.findall(".//{*}image")
    assert not root.findall(".//{*}clipPath")
    assert all(
        each.get("font-family").endswith("sans-serif") for each in root.findall(".//{*}text")
    )
    assert DARK.muted not in (tmp_path / "plot.svg").read_text(encoding="utf-8")


def test_a_png_is_on_white_and_the_screen_is_left_as_it_was(plot, tmp_path):
    before = plot.item.geometry()
    plot.export(tmp_path / "plot.png")
    image = QImage(str(tmp_path / "plot.png"))
    assert (image.width(), image.pixelColor(2, 2)) == (1440, QColor("white"))
    assert plot.item.geometry() == before
    assert plot.item.getAxis("left").textPen().color() == QColor(DARK.muted)


def test_a_zoomed_plot_leaves_nothing_outside_its_frame_in_an_svg(plot, tmp_path):
    plot.box.setMouseEnabled(True, True)
    plot.reset(x_range=(0, 1), y_range=(0, 1))
    plot.bars("#ff0000", x0=[-5], x1=[5], y0=[-5], y1=[5])
    plot.export(tmp_path / "plot.svg")
    image = QImage(720, 480, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        QSvgRenderer(str(tmp_path / "plot.svg")).render(painter)
    assert image.pixelColor(400, 250).red() == 255 > image.pixelColor(400, 250).green() + 100
    assert image.pixelColor(716, 250) == image.pixelColor(3, 250) == QColor("white")


def test_the_background_follows_a_change_of_theme(plot):
    for choice in ("light", "dark"):
        THEME.apply(choice)
        assert plot.grab().toImage().pixelColor(1, 1) == QColor(THEME.colours.surface)


def test_an_unwritable_folder_gets_a_message(plot, tmp_path):
    with pytest.raises(UserError, match="Cannot write"):
        plot.export(tmp_path / "absent" / "plot.svg")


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
