from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor

from engine.data.core.partition import Part, PartitionSettings
from engine.frontier.axes import Box, Span
from engine.models.baselines.settings import BaselineSettings
from engine.progress import Progress
from engine.project.models import with_fitted
from engine.trees.core.splits import Oblique
from gui.rendering.figures import FigurePage
from gui.theme import THEME
from tests.gui.driving import LEFT, pick
from tests.tables import project_of


def corner_frame(rows=600):
    """Class "in" lies where a > 5 and b > 3, and at the coast also where a > 5 and b <= 3."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"noise": random.random(rows)})
    frame["a"], frame["b"] = random.uniform(0, 10, (2, rows)).round(2)
    frame["place"] = random.choice(["coast", "hill"], rows, p=[0.2, 0.8])
    inside = (frame.a > 5) & ((frame.b > 3) | (frame.place == "coast"))
    return frame.assign(y=np.where(inside, "in", "out"))


@pytest.fixture
def panel(window, settle):
    window.document.open(project_of(corner_frame(), "y", prune="none", min_leaf=1), "Open")
    made = window.show_panel("frontier")
    settle()
    return made


def pixel(panel, x, y):
    return QPointF(*panel.plot.frame.pixels([(x, y)])[0]).toPoint()


def drag(qtbot, panel, start, end, release=True):
    view = panel.plot.viewport()
    qtbot.mousePress(view, LEFT, pos=start)
    qtbot.mouseMove(view, (start + end) / 2)
    qtbot.mouseMove(view, end)
    if release:
        qtbot.mouseRelease(view, LEFT, pos=end)


def assert_painted_as_the_model_decides(panel, settle):
    panel.choose(shown="none")
    settle()
    frontier, image = panel.scene.frontier, panel.plot.grab().toImage()
    checked = set()
    for x, y in np.random.default_rng(1).uniform(0.3, 9.7, (150, 2)):
        near = np.array([[-0.2, -0.2, 0.2, 0.2, 0], [-0.2, 0.2, -0.2, 0.2, 0]])
        answer = frontier.plane.predict(frontier.model, x + near[0], y + near[1])
        if len(set(answer.predicted if answer.leaves is None else answer.leaves)) == 1:
            colour = QColor(image.pixel(pixel(panel, x, y)))
            # The first class is blue and the second orange.
            assert (colour.red() > colour.blue()) == answer.predicted[0]
            checked.add(answer.predicted[0])
    assert checked == {0, 1}


def test_it_opens_on_the_two_most_important_columns_and_names_the_slice(panel, settle):
    assert panel.columns.names == ("a", "b")
    assert panel.slice_note.text() == "A slice of the model at place = hill"
    assert panel.caption.text() == "400 training rows, 0 misclassified (×)"
    assert_painted_as_the_model_decides(panel, settle)


def test_a_held_value_changes_the_regions(qtbot, panel, settle):
    def answer():
        frontier = panel.plot.picture.inputs.frontier
        return frontier.plane.predict(frontier.model, np.array([8.0]), np.array([1.0])).predicted[0]

    assert answer() == 1
    pick(qtbot, panel.values.rows[3].editor, "coast")
    settle()
    assert answer() == 0
    qtbot.mouseClick(panel.reset_button, LEFT)
    settle()
    assert answer() == 1


def test_a_typed_value_is_held_and_a_slip_is_named(qtbot, window, panel, settle):
    pick(qtbot, panel.columns.up, "place")
    settle()
    editor = panel.values.rows[2].editor
    for text in ("1.25", "much"):
        editor.selectAll()
        qtbot.keyClicks(editor, text)
        qtbot.keyClick(editor, Qt.Key.Key_Return)
        settle()
    assert panel.slice_note.text().endswith("b = 1.25")
    assert "is not a number" in window.banner.message.text()


def test_regions_and_nodes_select_each_other(qtbot, window, panel, settle):
    document = window.document
    qtbot.mouseClick(panel.plot.viewport(), LEFT, pos=pixel(panel, 8, 8))
    assert document.tree.structure.is_leaf[document.node]
    assert document.tree.node_predictions[document.node] == 0
    ((_, corners),) = panel.plot.outline
    assert min(corners) == pytest.approx((5, 3), abs=0.1)
    structure = document.tree.structure
    shown = {region.node for region in panel.plot.picture.backdrop.tiling.regions}
    (unseen,) = set(np.flatnonzero(structure.is_leaf)) - shown
    document.select_node(structure.ids[unseen])
    assert not panel.plot.outline
    qtbot.mouseClick(panel.reach_button, LEFT)
    settle()
    assert [region.node for region in panel.plot.outline] == [unseen]


def test_the_depth_slider_shows_the_frontier_forming(qtbot, window, panel, settle):
    tree, counts = window.document.tree, []
    for key in (Qt.Key.Key_Home, Qt.Key.Key_Right, Qt.Key.Key_Right):
        qtbot.keyClick(panel.depth_slider, key)
        settle()
        picture = panel.plot.picture
        counts.append((len(picture.backdrop.tiling.regions), picture.marks.wrong))
    assert [regions for regions, _ in counts] == [1, 2, 3]
    assert counts[0][1] > counts[1][1] > counts[2][1] > 0
    assert window.document.tree is tree


def test_dragging_a_border_is_an_undoable_edit(qtbot, window, panel, settle):
    before = window.document.tree
    drag(qtbot, panel, pixel(panel, before.structure.split(0).cuts[0], 7), pixel(panel, 7, 7))
    settle()
    after = window.document.tree
    assert after.structure.split(0).cuts[0] == pytest.approx(7, abs=0.03)
    assert after.structure.ids.tolist() == before.structure.ids.tolist()
    assert after.tally.rows[1] > before.tally.rows[1]
    assert panel.plot.picture.marks.wrong > 0
    window.action("undo").trigger()
    settle()
    assert panel.plot.tree is window.document.tree is before


def test_escape_abandons_a_drag(qtbot, window, panel, settle):
    before, end = window.document.tree, pixel(panel, 2, 7)
    drag(qtbot, panel, pixel(panel, before.structure.split(0).cuts[0], 7), end, release=False)
    settle()
    assert panel.plot.tree.structure.split(0).cuts[0] == pytest.approx(2, abs=0.03)
    qtbot.keyClick(panel.plot, Qt.Key.Key_Escape)
    qtbot.mouseRelease(panel.plot.viewport(), LEFT, pos=end)
    settle()
    assert panel.plot.tree is window.document.tree is before


def test_a_line_drawn_in_a_leaf_makes_an_oblique_split(qtbot, window, panel, settle):
    qtbot.mouseClick(panel.draw_button, LEFT)
    drag(qtbot, panel, pixel(panel, 1, 2), pixel(panel, 4, 8))
    settle()
    split = window.document.tree.structure.split(window.document.node)
    assert isinstance(split, Oblique)
    assert (*split.weights, split.cut) == pytest.approx((1, -0.5, 0), abs=0.04)
    assert panel.columns.names == ("a", "b")
    assert_painted_as_the_model_decides(panel, settle)


def test_dragging_elsewhere_pans_and_edits_nothing(qtbot, window, panel, settle):
    panel.plot.show_box(Box(Span(1, 3), Span(5, 7)))
    settle()
    view, start = panel.plot.viewport(), pixel(panel, 2, 6)
    qtbot.mousePress(view, LEFT, pos=start)
    for step in range(1, 5):
        qtbot.wait(15)
        qtbot.mouseMove(view, start - QPoint(20 * step, 0))
    qtbot.mouseRelease(view, LEFT, pos=start - QPoint(80, 0))
    settle()
    assert panel.plot.picture.inputs.box.x.low > 1.1
    assert not window.document.history.can_undo


def test_a_tree_on_two_columns_keeps_to_them_in_folds(qtbot, window, panel, settle):
    qtbot.mouseClick(panel.grow_button, LEFT)
    settle()
    project = window.document.project
    assert list(project.models) == ["Tree", "Tree on a and b"]
    again = project.model.refit(project.problem, project.partition.unsealed, Progress())
    assert project.model.used_columns() == again.used_columns() == (1, 2)
    assert panel.slice_note.text().startswith("The whole model")


def test_another_model_gets_a_grid_that_is_refined_on_zoom(window, panel, settle):
    recipe = BaselineSettings(method="svm")
    window.document.run("Add", lambda now, progress: with_fitted(now, recipe, "SVM", progress))
    settle()
    assert panel.columns.names == ("a", "b")
    assert not panel.draw_button.isVisible()
    assert_painted_as_the_model_decides(panel, settle)
    panel.plot.show_box(Box(Span(4.5, 5.5), Span(6, 7)))
    settle()
    backdrop = panel.plot.picture.backdrop
    assert backdrop.box.x == pytest.approx((4.5, 5.5))
    assert backdrop.predicted.shape[1] > 20


def test_sealed_rows_are_never_drawn(qtbot, window, panel, settle):
    settings = PartitionSettings(sealed=0.2)
    window.document.run("Seal", lambda now, progress: now.with_data(progress, partition=settings))
    settle()
    sealed = set(window.document.project.partition.rows(Part.SEALED))
    assert len(sealed) == 120
    for text in [panel.shown.itemText(at) for at in range(panel.shown.count())]:
        pick(qtbot, panel.shown, text)
        settle()
        assert panel.shown.currentText() == text
        assert sealed.isdisjoint(panel.plot.picture.marks.dots.rows)


def test_it_exports_as_vectors_on_white_from_the_dark_scheme(panel, settle, tmp_path):
    THEME.apply("dark")
    settle()
    FigurePage(panel.plot.figure()).save(tmp_path / "frontier.svg")
    drawing = ElementTree.parse(tmp_path / "frontier.svg").getroot()
    assert "place = hill" in " ".join(drawing.itertext())
    assert len(drawing.findall(".//{*}circle") + drawing.findall(".//{*}path")) > 100
    assert not drawing.findall(".//{*}image")


def test_one_input_and_a_damaged_view_are_met_calmly(window, panel, settle):
    project = project_of(corner_frame()[["a", "y"]], "y")
    window.document.open(project, "Open", view={"frontier": {"depth": "deep"}})
    settle()
    assert panel.pages.hint.isVisible()
    assert panel.pages.hint.text() == "A frontier needs two input columns."
