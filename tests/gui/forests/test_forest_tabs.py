"""The Forest and Stability tabs."""

import threading

import networkx
import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from engine.models.forests import fitting
from engine.models.forests.settings import ForestSettings
from engine.progress import Progress
from engine.project import models
from engine.trees.analysis import stability
from gui.forests import analysis
from gui.models.settings_dialog import SettingsDialog
from tests.gui.driving import LEFT
from tests.tables import project_of


def frame(numeric=False):
    random = np.random.default_rng(0)
    made = pd.DataFrame(random.random((450, 2)), columns=["<b>a</b>", "b"])
    made["kind"] = random.choice(list("uvw"), 450)
    both = (made.iloc[:, 0] > 0.4) & (made.kind != "u")
    return made.assign(y=both + made.b / 9 if numeric else np.where(both, "yes", "no"))


def with_forest(project, name="Forest", **settings):
    return models.with_fitted(
        project, ForestSettings(**{"trees": 10, **settings}), name, Progress()
    )


@pytest.fixture
def overview(window, settle):
    window.document.open(with_forest(project_of(frame(), "y")), "Open")
    panel = window.show_panel("forest")
    settle()
    return panel.overview


@pytest.fixture
def hold(monkeypatch):
    """Make a function wait, from the call for which `when` holds until the result is set."""
    release = threading.Event()

    def patch(module, name, when=lambda *_: True):
        real = getattr(module, name)

        def held(*arguments):
            if when(*arguments):
                release.wait(60)
            return real(*arguments)

        monkeypatch.setattr(module, name, held)
        return release

    yield patch
    release.set()


def test_a_forest_is_offered_and_watched_as_it_grows(window, qtbot, settle, hold):
    window.document.open(project_of(frame(), "y"), "Open")
    panel = window.show_panel("forest")
    release = hold(fitting, "bootstrap", lambda seed, index, *_: index >= 5)
    qtbot.mouseClick(panel.grow_extra_trees, LEFT)
    dialog = window.findChild(SettingsDialog)
    dialog.editors["trees"].setValue(12)
    qtbot.mouseClick(dialog.fit_button, LEFT)
    qtbot.waitUntil(lambda: not panel.grow_forest.isVisible(), timeout=60_000)
    qtbot.waitUntil(lambda: len(panel.overview.error.errors) >= 4, timeout=60_000)
    assert "so far" in panel.overview.error.note.text()
    release.set()
    settle()
    forest = window.document.project.model
    assert forest.recipe.extra
    assert panel.overview.error.errors == forest.out_of_bag.tolist()
    assert panel.overview.error.figure.text() == f"{forest.out_of_bag[-1]:.1%}"
    window.action("undo").trigger()
    settle()
    assert panel.grow_forest.isVisible()


def test_cancelling_the_first_forest_brings_the_offer_back(window, qtbot, hold):
    window.document.open(project_of(frame(), "y"), "Open")
    panel = window.show_panel("forest")
    hold(fitting, "bootstrap", lambda seed, index, *_: index >= 5)
    recipe = ForestSettings()
    window.document.run("Add", lambda now, progress: models.with_fitted(now, recipe, "F", progress))
    qtbot.waitUntil(lambda: not panel.grow_forest.isVisible(), timeout=60_000)
    qtbot.mouseClick(window.findChild(QPushButton, "cancel"), LEFT)
    qtbot.waitUntil(panel.grow_forest.isVisible)


def test_both_importances_stand_side_by_side(overview, qtbot):
    names, impurity, errors = overview.importance.table.columns
    assert list(names.values) == ["<b>a</b>", "kind", "b"]
    assert sum(impurity.values) == pytest.approx(1)
    assert errors.values[0] > 0.1 > 0.02 > abs(errors.values[2])
    assert "150 held-out rows" in overview.importance.note.text()
    qtbot.keyClick(overview.importance.loss, Qt.Key.Key_Down)
    assert overview.importance.table.columns[2].values != errors.values


def test_a_numeric_target_without_held_out_rows(window, settle):
    window.document.open(with_forest(project_of(frame(numeric=True), "y", holdout=0.0)), "Open")
    panel = window.show_panel("forest")
    settle()
    assert "out-of-bag rows" in panel.overview.importance.note.text()
    assert not panel.overview.importance.loss.isVisible()
    assert not panel.grab().isNull()


def test_cancelled_measuring_waits_until_asked_for(window, qtbot, settle, hold):
    release = hold(analysis, "permutation_importance")
    window.document.open(with_forest(project_of(frame(), "y")), "Open")
    overview = window.show_panel("forest").overview
    qtbot.waitUntil(lambda: bool(window.jobs.labelled), timeout=60_000)
    window.jobs.cancel_labelled()
    release.set()
    settle()
    assert overview.graph_view.graph is None
    qtbot.mouseClick(overview.resume, LEFT)
    settle()
    assert overview.graph_view.graph is not None
    assert not overview.resume.isVisible()


def test_forests_can_be_switched_and_stopped_when_stable(window, overview, qtbot, settle):
    window.document.run("Add", lambda now, _: with_forest(now, "Long", trees=200))
    settle()
    qtbot.keyClick(overview.stops, Qt.Key.Key_Space)
    settle()
    trees = len(window.document.project.models["Long"].members)
    assert f"Stable after {trees} of 200" in overview.error.note.text()
    qtbot.keyClick(overview.choice, Qt.Key.Key_Up)
    settle()
    assert window.document.project.active == "Forest"
    assert (len(overview.error.errors), overview.stops.isChecked()) == (10, False)


def test_a_member_is_shown_and_copied(window, overview, qtbot, settle):
    document, members = window.document, overview.members
    structure = document.project.model.members[2].structure
    qtbot.keyClick(members.number, Qt.Key.Key_Up)
    qtbot.keyClick(members.number, Qt.Key.Key_Up)
    qtbot.mouseClick(members.show_button, LEFT)
    settle()
    assert document.preview.structure is structure
    assert window.panel("canvas").isVisible()
    assert window.banner.message.text().startswith("Tree 3 of “Forest”")
    document.show_preview(None)
    assert window.banner.isHidden()
    window.show_panel("forest")
    qtbot.mouseClick(members.copy_button, LEFT)
    settle()
    assert (document.project.active, document.tree.structure) == ("Tree 3 of Forest", structure)
    assert "recounted" in window.banner.message.text()
    window.action("prune_below").trigger()
    settle()
    assert len(document.tree.structure) == 1
    assert document.project.models["Forest"].members[2].structure is structure


def test_the_graph_explains_and_exports_itself(overview, choose_path, tmp_path):
    view = overview.graph_view
    middle = view.ring().curve(view.graph.links[0]).pointAtPercent(0.5)
    assert all(word in view.tip_at(middle) for word in ("<b>a</b>", "kind", "beneath"))
    menu = view.menu()
    actions = {action.text(): action for action in menu.actions()}
    for kind in ("SVG", "PNG", "GraphML"):
        choose_path(tmp_path / f"graph.{kind.lower()}")
        actions[f"Export as {kind}…"].trigger()
    assert "&lt;b&gt;a" in (tmp_path / "graph.svg").read_text()
    assert (tmp_path / "graph.png").read_bytes().startswith(b"\x89PNG")
    assert len(networkx.read_graphml(tmp_path / "graph.graphml")) == 3


@pytest.fixture
def steady(window, settle):
    window.document.open(project_of(frame(), "y"), "Open")
    panel = window.panel("stability")
    panel.samples.setValue(20)
    return panel


def test_stability_follows_and_moves_the_selection(window, steady, qtbot, settle):
    window.action("check_stability").trigger()
    settle()
    assert window.panel("canvas").isVisible()
    assert steady.detail.title.text().startswith("Node 0: <b>a</b> ≤ ")
    assert "20 samples" in steady.detail.caption.text()
    assert steady.detail.plot.isVisible()
    second = steady.table.visualRect(steady.table.model().index(1, 1))
    qtbot.mouseClick(steady.table.viewport(), LEFT, pos=second.center())
    structure = window.document.tree.structure
    assert structure.split(window.document.node).column == 2
    assert (steady.detail.figure.text(), steady.detail.groupings.isVisible()) == ("100%", True)
    window.document.select_node(structure.ids[structure.is_leaf][0])
    assert steady.advice.text().startswith("A leaf")
    assert steady.table.current_row() is None


def test_stability_never_shows_another_trees_figures(window, steady, settle):
    window.show_panel("stability")
    settle()
    assert len(steady.table.columns[0].values) == 2
    window.action("prune_tree_weakest").trigger()
    settle()
    assert len(steady.table.columns[0].values) == 1
    window.document.run("Add", lambda now, _: with_forest(now))
    settle()
    assert not steady.table.isVisible()
    assert not window.action("check_stability").isEnabled()


def test_stopping_keeps_the_samples_done(window, steady, qtbot, settle, hold):
    hold(stability, "resampled", lambda problem, rows, seed, sample: sample >= 3)
    window.show_panel("stability")
    qtbot.waitUntil(lambda: "3 samples" in steady.detail.caption.text(), timeout=60_000)
    assert steady.button.text() == "Stop"
    qtbot.mouseClick(steady.button, LEFT)
    settle()
    assert "3 samples" in steady.detail.caption.text()
    assert steady.button.text() == "Check again"
