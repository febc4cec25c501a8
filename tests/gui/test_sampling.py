import numpy as np
import pytest
from PySide6.QtCore import Qt

from engine.evaluation.choice import On
from engine.trees.core.splits import Cuts
from gui.editing.steps import apply_split, selection
from gui.evaluation.evaluator import evaluator_of
from gui.evaluation.side import Side
from gui.sampling.strip import SampleStrip
from tests.editing_tables import mixed_frame
from tests.sampled_tables import held_whole, sampled_project, write_sales


@pytest.fixture
def path(tmp_path):
    return write_sales(tmp_path / "sales.csv")


@pytest.fixture
def strip(analyst, path):
    analyst.document.open(sampled_project(path), "Open")
    analyst.settle()
    return analyst.window.findChild(SampleStrip)


def rows_measured(analyst):
    return analyst.shown(Side).rows.currentText()


def rows_in_leaves_tab(analyst):
    model = analyst.window.show_panel("leaves").table.model()
    analyst.settle()
    titles = [model.headerData(at, Qt.Orientation.Horizontal) for at in range(model.columnCount())]
    cells = (model.index(row, titles.index("Rows")).data() for row in range(model.rowCount()))
    return sum(int(each.replace(",", "")) for each in cells)


def test_a_whole_table_meets_no_more_controls(analyst):
    analyst.open(mixed_frame())
    assert not analyst.window.findChild(SampleStrip).isVisible()
    assert not analyst.window.action("count_all_rows").isVisible()
    assert not analyst.window.action("grow_all_rows").isVisible()


def test_counting_is_one_step_that_every_panel_follows(analyst, strip):
    window, before = analyst.window, analyst.document.project
    whole = held_whole(before)
    training, test = len(whole.partition.training), len(whole.partition.test)
    assert "only the sample" in strip.message.text()
    assert rows_measured(analyst) == f"{len(before.partition.test)} held-out sample rows"
    analyst.click(strip.buttons["count_all_rows"])
    assert "all 6,000 rows" in strip.message.text()
    assert rows_measured(analyst) == f"All {test:,} held-out rows"
    assert evaluator_of(window).result.summary.rows == test
    sizes = [f"{training:,} training rows (100.0%)", f"{test:,} held out"]
    assert analyst.panel.summary.size_line.lines == sizes
    assert rows_in_leaves_tab(analyst) == training
    window.action("undo").trigger()
    assert analyst.document.project is before
    assert rows_in_leaves_tab(analyst) == len(before.partition.training)


def test_an_edit_that_gives_up_estimates_asks_first(analyst, strip):
    analyst.click(strip.buttons["count_all_rows"])
    counted = analyst.tree
    apply_split(analyst.document, selection(analyst.document), Cuts(0, (33.0,), 0), False)
    analyst.settle()
    analyst.answer("Cancel")
    assert analyst.tree is counted
    analyst.window.action("regrow").trigger()
    analyst.settle()
    analyst.answer("Discard")
    assert "only the sample" in strip.message.text()


def test_growing_uses_all_rows(analyst, strip):
    analyst.click(strip.buttons["grow_all_rows"])
    whole = held_whole(analyst.document.project)
    assert np.array_equal(analyst.tree.shown_tally.counts, whole.tree.tally.counts)
    assert evaluator_of(analyst.window).result.on is On.TEST
    assert "all 6,000 rows" in strip.message.text()


@pytest.mark.parametrize("command", ["count_all_rows", "grow_all_rows"])
def test_cancel_or_a_changed_source_loses_nothing(analyst, strip, path, command):
    window, before = analyst.window, analyst.document.project
    window.action(command).trigger()
    window.jobs.cancel_labelled()
    analyst.settle()
    assert analyst.document.project is before
    write_sales(path, 6001)
    analyst.click(strip.buttons[command])
    assert "has changed since it was read" in window.banner.message.text()
    assert analyst.document.project is before
