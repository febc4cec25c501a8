import json
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QContextMenuEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from engine.data.core.roles import Roles
from engine.models.regressions.recipes import plain_recipe
from engine.progress import Progress
from engine.project.project import Project
from engine.trees.core.splits import Cuts
from engine.trees.editing import edits
from gui.canvas.camera import FAR
from gui.evaluation.dealing_dialog import DealingDialog
from gui.rendering.diagram import READABLE
from gui.rendering.fonts import Fonts, Style
from gui.rendering.painter import tag_of
from gui.window.actions import Menu
from tests.dependent_tables import walk
from tests.diagrams import case_project, scripts_project, shaped_project
from tests.gui.driving import LEFT
from tests.tables import project_of, real_frame, table_of


@pytest.fixture
def show(window, settle):
    def opened(project, view=None):
        window.document.open(project, "Open", view=view)
        settle()
        return window.show_panel("canvas").canvas

    return opened


def rect_of(view, node):
    return view.card_rect(view.diagram.place_of(node))


def in_sight(view, node):
    shown = view.diagram.place_of(node) is not None
    return shown and QRectF(view.rect()).contains(rect_of(view, node))


def click_tag(qtbot, view, node):
    box = view.camera.to_screen(tag_of(view.diagram, view.diagram.place_of(node))[0])
    qtbot.mouseClick(view, LEFT, pos=QRectF(*box).center().toPoint())


def deepest(tree):
    return int(np.argmax(tree.structure.depth))


@pytest.mark.parametrize("leaves", [1, 6, 30, 500])
@pytest.mark.parametrize("direction", ["down", "right"])
def test_a_tree_opens_readable_and_all_in_sight(show, leaves, direction):
    canvas = show(shaped_project(leaves), {"canvas": {"direction": direction}})
    view = canvas.view
    assert view.camera.zoom >= READABLE
    assert all(in_sight(view, node) for node in view.diagram.nodes)
    assert np.count_nonzero(~view.diagram.is_open) >= min(leaves, 6)
    assert canvas.bar.unfold.isVisible() == (leaves > (30 if direction == "down" else 6))
    assert not view.overview.isVisible()


@pytest.mark.parametrize(
    "name",
    [
        "deep-chain",
        "hundred-levels",
        "markup-in-labels",
        "single-leaf",
        "wide-tree-long-labels",
        "",
    ],
)
def test_hard_cases_draw_at_every_level_of_detail(window, show, data, name):
    view = show(case_project(data, name) if name else scripts_project()).view
    window.action("unfold_all").trigger()
    assert len(view.diagram) == len(window.document.tree.structure)
    for zoom in (0.05, 0.4, 1):
        view.zoom_by(zoom / view.camera.zoom)
        image = view.grab(rect_of(view, 0).toAlignedRect().adjusted(-6, -6, 6, 6)).toImage()
        assert len({image.pixel(x, image.height() // 2) for x in range(image.width())}) > 1


def test_clicks_select_fold_and_unfold(window, show, qtbot):
    view, structure = show(shaped_project(6, seed=3)).view, window.document.tree.structure
    inner = int(np.flatnonzero(~structure.is_leaf)[1])
    qtbot.mouseClick(view, LEFT, pos=rect_of(view, inner + 1).center().toPoint())
    assert window.document.node == inner + 1
    assert "If " in view.accessibleDescription()
    before = rect_of(view, inner).center()
    click_tag(qtbot, view, inner)
    assert len(view.diagram) == len(structure) - (structure.end[inner] - inner - 1)
    assert window.document.node == inner
    assert (rect_of(view, inner).center() - before).manhattanLength() < 1
    click_tag(qtbot, view, inner)
    assert len(view.diagram) == len(structure)


def test_unfolding_a_huge_branch_shows_a_little_more(window, show, qtbot):
    view = show(shaped_project(500)).view
    count, folded = len(view.diagram), view.diagram.nodes[view.diagram.is_folded]
    node = int(folded[np.argmax(window.document.tree.tally.rows[folded])])
    qtbot.mouseDClick(view, LEFT, pos=rect_of(view, node).center().toPoint())
    assert count < len(view.diagram) <= count + 24
    assert in_sight(view, node)


def test_keys_walk_the_tree_in_either_direction(window, show, qtbot):
    view, key = show(shaped_project(40, chain=True)).view, Qt.Key
    for _ in range(20):
        qtbot.keyClick(view, key.Key_Down)
        qtbot.keyClick(view, key.Key_Right)
    assert window.document.node == 40 and in_sight(view, 40)
    window.action("left_to_right").trigger()
    for pressed, node in ((key.Key_Left, 38), (key.Key_Up, 37), (key.Key_Home, 0)):
        qtbot.keyClick(view, pressed)
        assert window.document.node == node and in_sight(view, node)
    qtbot.keyClick(view, key.Key_Space)
    assert len(view.diagram) == 1


def test_the_wheel_zooms_about_the_pointer_and_dragging_and_the_map_pan(window, show, qtbot):
    view = show(shaped_project(30)).view
    at, zoom = QPointF(300, 150), view.camera.zoom
    point, plain = view.camera.to_diagram(300, 150), Qt.KeyboardModifier.NoModifier
    phase, buttons = Qt.ScrollPhase.NoScrollPhase, Qt.MouseButton.NoButton
    wheel = QWheelEvent(at, at, QPoint(), QPoint(0, 360), buttons, plain, phase, False)
    QApplication.sendEvent(view, wheel)
    assert view.camera.zoom > 1.5 * zoom
    assert view.camera.to_diagram(300, 150) == pytest.approx(point)
    qtbot.mousePress(view, LEFT, pos=QPoint(300, 150))
    qtbot.mouseMove(view, QPoint(260, 120))
    qtbot.mouseRelease(view, LEFT, pos=QPoint(260, 120))
    assert view.camera.to_diagram(260, 120) == pytest.approx(point)
    assert view.overview.isVisible() and window.document.node == 0
    qtbot.mouseClick(view.overview, LEFT, pos=QPoint(130, 40))
    assert view.camera.centre[0] > 0.8 * view.diagram.bounds.width
    window.action("fit_tree").trigger()
    assert view.camera.zoom == pytest.approx(zoom)


def test_the_depth_limit_changes_the_picture_and_not_the_tree(window, show):
    canvas, tree = show(shaped_project(200)), window.document.tree
    canvas.bar.levels.setValue(3)
    assert canvas.view.diagram.nodes.tolist() == np.flatnonzero(tree.structure.depth <= 3).tolist()
    assert window.document.tree is tree
    window.document.select_node(tree.structure.ids[deepest(tree)])
    assert in_sight(canvas.view, deepest(tree)) and canvas.bar.levels.value() == 0


def test_search_goes_from_match_to_match_through_folds(window, show, qtbot):
    canvas = show(shaped_project(300))
    window.action("find_node").trigger()
    qtbot.keyClicks(canvas.bar.search, "200.5")
    assert canvas.bar.found.text() == "2 found"
    for rank in (1, 2, 1):
        qtbot.keyClick(canvas.bar.search, Qt.Key.Key_Return)
        assert canvas.bar.found.text() == f"{rank} of 2"
        assert in_sight(canvas.view, window.document.node)
        assert "200.5" in canvas.view.accessibleDescription()


def test_the_view_is_saved_and_restored(window, show):
    project = shaped_project(80)
    canvas = show(project)
    for name in ("left_to_right", "full_cards", "zoom_in"):
        window.action(name).trigger()
    window.document.select_node(project.tree.structure.ids[deepest(project.tree)])
    nodes, area = canvas.view.diagram.nodes.tolist(), canvas.view.camera.area
    saved = json.loads(json.dumps(window.document.view))
    show(shaped_project(3))
    assert not window.action("left_to_right").isChecked()
    show(project, saved)
    assert canvas.view.diagram.nodes.tolist() == nodes
    assert canvas.view.camera.area == pytest.approx(tuple(area))
    assert window.action("left_to_right").isChecked() and window.action("full_cards").isChecked()


@pytest.mark.parametrize("saved", [7, {"zoom": -1}, {"folded": "all"}, {"folded": [10**30]}])
def test_a_damaged_view_is_ignored(show, saved):
    assert show(shaped_project(5), {"canvas": saved}).view.camera.zoom >= READABLE


def test_the_edited_node_stays_in_view_with_its_new_children(window, show, settle):
    document, view = window.document, show(shaped_project(200)).view
    leaf = document.tree.structure.ids[deepest(document.tree)]
    document.select_node(leaf)

    def split(project, _):
        rows, test = project.partition.training, Cuts(0, (77.0,), 0)
        return project.with_model(edits.set_split(project.tree, project.problem, rows, leaf, test))

    document.run("Split", split)
    settle()
    assert all(in_sight(view, document.node + step) for step in range(3))
    assert view.camera.zoom >= READABLE
    document.go_to(0)
    assert document.selected_id == leaf and in_sight(view, document.node)


def test_a_tree_from_other_settings_opens_readable_again(window, show, settle):
    view = show(shaped_project(4)).view
    window.action("zoom_in").trigger()
    window.document.run("Another", lambda *_: shaped_project(900))
    settle()
    assert view.camera.zoom >= READABLE and all(in_sight(view, at) for at in view.diagram.nodes)


def test_a_preview_is_marked_and_leaves_the_view_as_it_was(window, show, qtbot):
    canvas, document = show(shaped_project(80)), window.document
    window.action("zoom_in").trigger()
    tree, area, saved = document.tree, canvas.view.camera.area, dict(document.view["canvas"])
    for depth in (3, 2, 1):
        document.show_preview(tree.snipped(tree.structure.depth == depth))
        assert canvas.view.diagram.tree is document.preview
    assert canvas.preview_notice.isVisible() and "2 leaves" in canvas.preview_notice.message.text()
    assert document.view["canvas"] == saved
    qtbot.mouseClick(canvas.preview_notice.button, LEFT)
    qtbot.wait(1)
    assert document.preview is None and not canvas.preview_notice.isVisible()
    assert canvas.view.diagram.tree is tree and canvas.view.camera.area == pytest.approx(
        tuple(area)
    )


def test_a_records_path_lights_up_test_by_test(window, show, qtbot):
    canvas, tree = show(shaped_project(80)), window.document.tree
    view, path = canvas.view, tree.structure.path(deepest(tree))
    window.document.light_path_to(tree.structure.ids[path[-1]])
    assert view.highlights.lit == [0]
    qtbot.waitUntil(lambda: view.diagram.nodes[view.highlights.lit].tolist() == path)
    assert in_sight(view, path[-1]) and canvas.path_notice.isVisible()
    qtbot.keyClick(view, Qt.Key.Key_Escape)
    assert view.highlights.lit == [] and window.document.record_leaf_id is None


def test_cards_show_held_out_figures_and_means(window, show, settle):
    frame = real_frame("palmerpenguins", "penguins")
    project = project_of(frame, "body_mass_g", max_depth=2)
    view = show(project).view
    window.action("held_out_on_cards").trigger()
    settle()
    card, mass = view.diagram.drafts.card_layout(0).card, frame["body_mass_g"]
    assert card.face.heading == f"{mass[project.partition.training].mean():,.0f}"
    assert card.lines[-1].right.startswith(f"{mass[project.partition.test].mean():,.0f} (±")


def test_a_default_tree_of_twenty_leaves_opens_whole(show):
    project = project_of(real_frame("modeldata", "wa_churn"), "churn")
    view = show(project).view
    assert project.tree.structure.leaf_count >= 18
    assert len(view.diagram) == len(project.tree.structure) and view.camera.zoom >= READABLE


def test_a_rare_outcome_opens_whole_on_rates_and_can_be_switched(window, show, settle):
    project = project_of(real_frame("modeldata", "mlc_churn"), "churn")
    view = show(project).view
    drafts, positive = view.diagram.drafts, project.positive
    assert len(view.diagram) == len(project.tree.structure) and view.camera.zoom >= 0.7
    rate = (project.problem.target.values[project.partition.training] == positive).mean()
    assert drafts.card_layout(0).card.face[:2] == (f"{rate:.1%}", "yes")
    assert window.action("rates_on_cards").isChecked()
    window.action("rates_on_cards").trigger()
    settle()
    assert view.diagram.drafts.card_layout(0).card.face.heading == "no"
    assert window.document.project.rate_view is False


@pytest.mark.parametrize(
    "name", ["number_customer_service_calls", "Flipper length (mm)", "debt-to-income/ratio.2019"]
)
def test_a_name_is_not_broken(qapp, name):
    label = Fonts().balanced(f"{name} ≤ 1250 or missing", Style.LABEL, 108, name)
    assert len(label.lines) > 1 and name in label.lines[0]


def test_the_context_menu_selects_the_node_and_has_the_node_menu(window, show):
    view = show(shaped_project(4)).view
    at = rect_of(view, 2).center().toPoint()
    reason = QContextMenuEvent.Reason.Mouse
    QApplication.sendEvent(view, QContextMenuEvent(reason, at, view.mapToGlobal(at)))
    menu = QApplication.activePopupWidget()
    assert window.document.node == 2
    assert {*window.menus[Menu.NODE].actions(), window.action("fold_node")} <= {*menu.actions()}
    menu.close()


def test_without_a_tree_the_panel_says_what_to_do(window, settle, qtbot):
    window.document.open(replace(shaped_project(20), models={}, active=""), "Open")
    panel = window.show_panel("canvas")
    assert "No tree yet" in panel.advice.text() and not window.action("export_diagram").isEnabled()
    qtbot.mouseClick(panel.remedy, LEFT)
    settle()
    assert panel.canvas.view.isVisible() and window.action("export_diagram").isEnabled()


def test_a_huge_tree_is_laid_out_in_the_background_and_can_be_entered(window, show, settle, qtbot):
    view = show(shaped_project(8000, most_branches=4)).view
    window.action("unfold_all").trigger()
    settle()
    assert len(view.diagram) == len(window.document.tree.structure) and view.camera.zoom < FAR
    qtbot.mouseDClick(view, LEFT, pos=rect_of(view, 0).center().toPoint())
    assert view.camera.zoom == 1 and in_sight(view, 0)


def test_a_node_with_hundreds_of_children_opens_readable(show):
    view = show(shaped_project(700, seed=4, most_branches=600)).view
    assert len(view.diagram) > 300 and view.camera.zoom >= READABLE and in_sight(view, 0)
    assert view.overview.isVisible()


def test_enlarging_the_canvas_unfolds_more_and_can_be_undone(window, show, settle):
    view = show(shaped_project(60)).view
    size, count = view.size(), len(view.diagram)
    window.action("enlarge_tree").trigger()
    settle()
    assert view.width() > 1300 and len(view.diagram) > count
    assert window.action("enlarge_tree").isChecked()
    window.action("enlarge_tree").trigger()
    settle()
    assert (view.size(), len(view.diagram)) == (size, count)


def test_a_model_that_is_no_tree_offers_the_way_back_to_one(window, settle, qtbot):
    project = project_of(real_frame("datasets", "mtcars")[["mpg", "wt", "hp"]], "mpg")
    recipe = plain_recipe(project.problem)
    line = recipe.fit(project.problem, project.partition.training, Progress())
    window.document.open(project.with_model(line, "Line"), "Open")
    panel = window.show_panel("canvas")
    assert "“Line” is not a single tree" in panel.advice.text()
    assert not window.action("export_diagram").isEnabled()
    qtbot.mouseClick(panel.remedy, LEFT)
    settle()
    assert panel.canvas.view.diagram.tree is project.tree


def test_any_order_of_commands_leaves_the_documents_tree_on_the_canvas(window, show, settle):
    canvas, document = show(shaped_project(40, most_branches=3, holdout=0.3)), window.document
    random = np.random.default_rng(0)
    names = "unfold_all fold_to_fit left_to_right full_cards held_out_on_cards zoom_in zoom_out"
    names += " fit_tree fold_node unfold_below prune_below split_best undo"

    def any_id():
        return random.choice(document.tree.structure.ids)

    steps = [window.action(name).trigger for name in names.split()]
    steps += [
        lambda: canvas.bar.levels.setValue(random.integers(4)),
        lambda: document.light_path_to(any_id()),
        lambda: document.show_preview(document.tree.snipped(document.tree.structure.depth == 2)),
        lambda: document.show_preview(None),
    ]
    for _ in range(60):
        document.select_node(any_id())
        steps[random.integers(len(steps))]()
        if document.busy:
            settle()
            assert in_sight(canvas.view, document.node)
        canvas.view.repaint()
        assert canvas.view.diagram.tree is document.tree


def test_a_class_that_only_late_rows_have_is_explained_on_the_canvas(qtbot, show):
    frame = walk().assign(price=["low"] * 700 + ["high"] * 200)
    project = Project.start(table_of(frame), Roles("price")).with_default_tree(Progress())
    canvas = show(project)
    assert "“high”" in canvas.late_notice.message.text() and canvas.pattern_notice.isHidden()
    qtbot.mouseClick(canvas.late_notice.button, Qt.MouseButton.LeftButton)
    dialog = QApplication.activeModalWidget()
    assert isinstance(dialog, DealingDialog)
    dialog.reject()
