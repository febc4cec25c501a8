"""Charts and the other figures, on every surface."""

from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QGuiApplication, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QMenu

from engine.charts import Axis, Chart, band, bars, guide, line, points, steps
from engine.errors import UserError
from engine.evaluation.metrics import Confusion
from engine.palette import mixed, ramp
from engine.progress import Progress
from engine.regression_analysis.forest_plot import ForestPlot, Line, Whisker
from engine.report.frontier_section import frontier_section
from gui.rendering.chart_figure import chart_figure
from gui.rendering.figures import FigurePage
from gui.rendering.fonts import Fonts
from gui.rendering.forest_plot_figure import forest_plot_figure
from gui.rendering.matrix_figure import MatrixFigure
from gui.rendering.report_figures import inline_svg
from gui.rendering.surfaces import SvgSurface
from gui.theme import DARK, THEME
from gui.widgets.plots import Plot
from tests.tables import project_of

pytestmark = pytest.mark.usefixtures("qapp")
MARKUP = ("<b>x</b> & more", "<img src=y>", "<i>Title</i>", "<u>line</u>")


class TextBoxes(SvgSurface):
    def __init__(self):
        super().__init__(Fonts())
        self.boxes = []

    def text(self, x, top, block, colour, anchor=0, upright=False):
        wide, high = block.width, block.height
        box = QRectF(x - anchor * wide, top, wide, high)
        if upright:
            box = QRectF(x - high / 2, top + high / 2 - (1 - anchor) * wide, high, wide)
        self.boxes.append((block.lines, box.adjusted(0.5, 0.5, -0.5, -0.5)))


def assert_text_is_clear(figure):
    figure.draw(surface := TextBoxes())
    assert len(surface.boxes) > 3
    for lines, box in surface.boxes:
        assert QRectF(*figure.bounds).contains(box), lines
    for (one, box), (two, other) in combinations(surface.boxes, 2):
        assert not box.intersects(other), (one, two)


def words(random, count):
    return [f"{at} " + "Wide name " * random.choice([0, 1, 9]) for at in range(count)]


@pytest.mark.parametrize("seed", range(40))
def test_no_text_of_a_chart_overlaps_or_is_cut_off(seed):
    random = np.random.default_rng(seed)
    count = random.integers(1, 25)
    axes, values = [], []
    for label in words(random, 2):
        named = random.random() < 0.4
        scale, shift = 10.0 ** random.integers(-6, 12), random.choice([0, -1, 1000])
        values.append(np.arange(count) if named else (random.random(count) + shift) * scale)
        names = dict(enumerate(words(random, count))) if named else None
        axes.append(Axis(label, percent=random.random() < 0.2, names=names))
    series = [line(*values, name=name) for name in words(random, random.integers(1, 30))]
    size = random.integers(400, 900), random.integers(320, 600)
    assert_text_is_clear(chart_figure(Chart(words(random, 1)[0], *axes, series, size=size)))


@pytest.mark.parametrize("count", [2, 5, 12, 30])
def test_no_text_of_a_matrix_or_a_forest_plot_overlaps(count):
    random = np.random.default_rng(count)
    confusion = Confusion(tuple(words(random, count)), random.integers(0, 99_999, (count, count)))
    assert_text_is_clear(MatrixFigure(confusion, title="Matrix").fitted(Fonts()))
    effect, whisker = "12,345 (1,234 to 123,456)", Whisker(-1, 0.5, 2)
    lines = [
        Line("term", name, effect, effect, "< 0.001", whisker, whisker, True, aside=name)
        for name in words(random, count)
    ]
    ticks = [(at / 6, f"{at * 1e6:,.0f}") for at in range(7)]
    forest = ForestPlot(lines, ticks, 0, "Coefficient (95% CI)", True)
    assert_text_is_clear(forest_plot_figure(forest, range(count)))


def test_series_lie_where_their_values_say_in_png_and_svg():
    series = [
        bars(0, 1, 0, [4], "#ff0000"),
        band(np.array([1.0, 2.0]), 2, 4, "#00ff00", opacity=1),
        steps([2, 3, 4], [1, 3], "#0000ff", size=12),
        guide(y=5),
    ]
    page = FigurePage(chart_figure(Chart(series=series, grid=False)), dpi=96)
    rendered = QImage(720, 480, QImage.Format.Format_RGB32)
    with QPainter(rendered) as painter:
        QSvgRenderer(page.svg().encode()).render(painter)
    # The axes run from about 0 to 4 and from 0 to 5.
    expected = {(0.5, 1.5): "red", (1.5, 3.5): "lime", (1.4, 0.5): "white", (2.5, 1): "blue"}
    for image in (page.image(), rendered):
        for (x, y), colour in (expected | {(3.5, 3): "blue", (3.4, 1.5): "white"}).items():
            assert image.pixelColor(int(50 + x * 155), int(431 - y * 79)) == QColor(colour)


@pytest.mark.parametrize(
    "values", [[], [np.nan], [3.0], [0.0, 0.0], [1.0, np.inf], [1e300, -1e300]]
)
def test_a_chart_of_next_to_nothing_is_drawn(values):
    svg = FigurePage(
        chart_figure(Chart(series=[line(values, values), points(values, values)]))
    ).svg()
    assert "nan" not in svg
    assert "inf" not in svg


def test_the_reports_frontier_keeps_users_text_as_text():
    frame = {"<b>": [1, 2, 3, 4] * 9, "a&b": list("xyxy") * 9, "y": ["<i>", "n"] * 18}
    (figure,) = frontier_section(project_of(frame, "y"), {}, Progress()).blocks
    assert {"<b>", "a&b", "<i>"} <= set(
        ElementTree.fromstring(inline_svg(figure.picture)).itertext()
    )
    assert "0 misclassified (×)." in figure.caption


def test_colours_mix_channel_by_channel():
    assert mixed("#000000", "#ff8040", 0.25) == "#402010"
    assert ramp(("#000000", "#0a0a0a", "#6e0a00"), [-1, 0.75]).tolist() == [[0, 0, 0], [60, 10, 5]]


@pytest.fixture
def plot(qtbot):
    THEME.apply("dark")
    made = Plot("Test")
    qtbot.addWidget(made)
    made.resize(300, 160)
    series = [line([0, 1e9], [0, 1], name=MARKUP[3]), points([5e8], [0.5], "text")]
    made.show_chart(Chart(MARKUP[2], Axis(MARKUP[0]), Axis(MARKUP[1]), series))
    made.show()
    qtbot.waitExposed(made)
    yield made
    THEME.apply("light")


def test_the_menu_saves_every_format_on_white_and_copies(window, plot, tmp_path, choose_path):
    plot.setParent(window)
    plot.add_exports(menu := QMenu())
    for action, suffix in zip(menu.actions()[1:], ("svg", "png", "pdf", ""), strict=True):
        choose_path(tmp_path / f"plot.{suffix}")
        action.trigger()
    svg = (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert set(MARKUP) <= set(ElementTree.fromstring(svg.encode()).itertext())
    assert "<image" not in svg
    assert DARK.muted not in svg
    image = QImage(str(tmp_path / "plot.png"))
    assert (image.width(), image.pixelColor(2, 2)) == (1440, QColor("white"))
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")
    clipboard = QGuiApplication.clipboard()
    assert clipboard.image().size() == image.size()
    assert clipboard.mimeData().hasFormat("image/svg+xml")
    clipboard.clear()


def test_the_background_follows_a_change_of_theme(plot):
    for choice in ("light", "dark"):
        THEME.apply(choice)
        assert plot.grab().toImage().pixelColor(1, 1) == QColor(THEME.colours.surface)


def test_an_unwritable_folder_gets_a_message(plot, tmp_path):
    with pytest.raises(UserError, match="Cannot write"):
        FigurePage(plot.figure()).save(tmp_path / "absent" / "plot.svg")
