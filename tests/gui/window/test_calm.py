"""Somebody who only wants a tree meets no more than in 0.1.0, and the tree has the room."""

from typing import get_args

import pytest

from gui.rendering.diagram import COMFORTABLE, READABLE
from gui.window.actions import Area, Tab
from tests.gui.counting import controls_in, entries_in, tabs_in
from tests.tables import real_frame

# Counted in 0.1.0 by the same functions, with HealthInsurance open.
RELEASED = {"start page": 13, "controls": 45, "tabs": 22, "menu entries": 94, "in all tabs": 89}
# Their forms have a field for each column that the tree happens to use.
FORMS = ("what_if", "frontier")


@pytest.fixture
def load(window, settle, tmp_path):
    def opened(package, name, target):
        real_frame(package, name).to_csv(path := tmp_path / f"{name}.csv", index=False)
        window.open_path(path, target)
        settle()
        return window.panel("canvas").canvas.view

    return opened


@pytest.fixture
def usual_font(window):
    if window.fontMetrics().horizontalAdvance("0" * 10) > 72:
        pytest.skip("The side panels widen with a wide font, so the tree has other pixel sizes.")


def test_there_is_no_more_to_meet_than_in_the_first_release(window, load, settle):
    now = {"start page": len(controls_in(window))}
    load("AER", "HealthInsurance", "insurance")
    now["controls"], now["tabs"] = len(controls_in(window)), len(tabs_in(window))
    now["menu entries"] = sum(len(entries_in(menu)) for menu in window.menus.values())
    now["in all tabs"] = 0
    for name in (name for name in window.workbench.pages if name not in FORMS):
        panel = window.show_panel(name)
        settle()
        now["in all tabs"] += len(controls_in(panel))
    assert all(0 < now[key] <= most for key, most in RELEASED.items()), now


@pytest.mark.usefixtures("usual_font")
def test_the_tree_gets_the_room_and_most_of_any_more(window, load, settle):
    view = load("AER", "HealthInsurance", "insurance")
    small = view.size()
    assert small.width() >= 830
    assert small.height() >= 410
    window.resize(1920, 1080)
    settle()
    assert view.width() - small.width() > 0.75 * (1920 - 1366)
    assert view.height() - small.height() > 0.75 * (1080 - 768)


def test_dragged_sizes_outlast_a_resize(window, load, settle):
    load("AER", "HealthInsurance", "insurance")
    window.workbench.moveSplitter(300, 1)
    window.resize(1500, 800)
    settle()
    assert window.workbench.tabs[Area.LEFT].width() == 300


def test_an_enlarged_canvas_outlasts_a_resize_and_another_tab(window, load, settle):
    load("AER", "HealthInsurance", "insurance")
    window.action("enlarge_tree").trigger()
    window.resize(1500, 800)
    for name in ("data", "canvas"):
        window.show_panel(name)
    settle()
    assert window.workbench.tabs[Area.LEFT].visibleRegion().isEmpty()


@pytest.mark.parametrize(
    ("table", "size", "least_zoom"),
    [
        (("carData", "Chile", "vote"), (1366, 768), READABLE),
        (("modeldata", "hpc_data", "class"), (1920, 1080), COMFORTABLE),
    ],
)
def test_a_default_tree_opens_whole_with_every_count(window, load, table, size, least_zoom):
    window.resize(*size)
    view = load(*table)
    drafts = view.diagram.drafts
    assert not view.diagram.is_folded.any()
    assert view.camera.zoom >= least_zoom - 0.001
    for node in view.diagram.nodes.tolist():
        blocks = (each for row in drafts.card_layout(node).rows for each in (row.left, row.right))
        words = " ".join("".join(block.lines) for block in blocks if block)
        assert f"{drafts.cards.rows[node]:,}" in words or " · " in words


@pytest.mark.parametrize("dragged", [False, True])
def test_the_results_are_enlarged_and_put_back(window, load, settle, dragged):
    load("AER", "HealthInsurance", "insurance")
    bench = window.workbench
    if dragged:
        bench.middle.moveSplitter(430, 1)
    before = bench.middle.sizes()
    bench.enlarge_results.click()
    assert bench.middle.sizes()[1] > 400
    bench.enlarge_results.click()
    assert bench.middle.sizes() == before


def test_the_matrix_can_be_read_in_a_narrow_window(window, load, settle):
    window.resize(1024, 700)
    load("AER", "HealthInsurance", "insurance")
    matrix = window.panel("matrix").matrix
    assert matrix.width() > 220
    assert matrix.visibleRegion().boundingRect() == matrix.rect()


def test_every_tab_that_features_name_is_a_panel(window):
    assert set(get_args(Tab)) <= set(window.workbench.pages)


@pytest.mark.usefixtures("usual_font")
def test_cards_say_more_when_there_is_more_room_even_after_unfolding(window, load, settle):
    view = load("carData", "Chile", "vote")
    window.action("unfold_all").trigger()
    density = view.diagram.drafts.density
    window.resize(1920, 1080)
    settle()
    assert view.diagram.drafts.density < density
