"""Editing an exported figure's title, labels and size."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QMenu

from engine.charts import Axis, Chart, line
from engine.evaluation.metrics import Confusion
from gui.rendering.chart_figure import chart_figure
from gui.rendering.figures import FigurePage
from gui.rendering.fonts import Fonts
from gui.rendering.matrix_figure import MatrixFigure
from gui.rendering.text_check import text_faults, with_room
from gui.widgets.figure_dialog import FigureDialog
from gui.widgets.figure_exports import FigureEdits
from gui.widgets.figures import add_figure_actions

CHART = Chart("Old", Axis("x"), Axis("y"), [line([0, 1], [0, 1], name="one")])
FIGURES = [chart_figure(CHART), MatrixFigure(Confusion(("a", "b"), np.array([[5, 1], [2, 7]])))]


@pytest.mark.parametrize("figure", FIGURES)
def test_what_is_typed_is_saved_and_remembered(
    window, qtbot, settle, choose_path, tmp_path, figure
):
    add_figure_actions(menu := QMenu(), window, "Figure", figure)
    menu.actions()[0].trigger()
    dialog = window.findChild(FigureDialog)
    fields = (dialog.title, *dialog.labels, *dialog.sides, dialog.dpi)
    for field, text in zip(fields, ("<b>New", "Time", "Share", "127", "101.6", "300"), strict=True):
        field.selectAll()
        qtbot.keyClicks(field, text)
    settle()
    choose_path(tmp_path / "figure.png")
    qtbot.mouseClick(dialog.save, Qt.MouseButton.LeftButton)
    size = QImage(tmp_path / "figure.png").size().toTuple()
    assert size == pytest.approx((1500, 1200), abs=1)
    choose_path(tmp_path / "figure.svg")
    menu.actions()[1].trigger()
    assert {"<b>New", "Time", "Share"} <= set(
        ElementTree.parse(tmp_path / "figure.svg").getroot().itertext()
    )


def test_a_figure_grows_until_its_text_is_whole(qapp):
    series = [
        line([0, 1], [0, at], name=f"A rather long name of group {at} " * 3) for at in range(14)
    ]
    long = Axis("A very long label of an axis, with its unit in brackets (mg per day) " * 2)
    figure, fonts = chart_figure(Chart("Title", long, long, series)), Fonts()
    assert text_faults(figure, fonts) and not text_faults(with_room(figure, fonts), fonts)


def test_a_size_too_small_for_the_text_is_kept_and_the_text_shrinks(qapp):
    series = [line([0, 1], [0, at], name=f"Treatment group {at}") for at in range(8)]
    figure, fonts = chart_figure(Chart("Title", Axis("x"), Axis("y"), series)), Fonts()
    assert text_faults(replace(figure, size=(192, 144)), fonts)
    drawn, zoom = FigureEdits("Title", ("x", "y"), (192, 144)).applied(figure, fonts)
    assert not text_faults(drawn, fonts)
    page = FigurePage(drawn, dpi=300, fonts=fonts, zoom=zoom)
    assert page.image().size().toTuple() == pytest.approx((600, 450), abs=1)
    svg = ElementTree.fromstring(page.svg())
    assert (svg.get("width"), svg.get("height")) == ("192", "144")
