"""Editing a tree with actions and money on a million rows by 20 columns, a third held out."""

import time
from dataclasses import replace

import numpy as np

from engine.evaluation.policy.choosing import most_profitable, training_gains
from engine.model.payoffs import Payoff
from engine.progress import Progress
from engine.trees.core.settings import Prune
from engine.trees.core.splits import Cuts
from engine.trees.editing import edits
from engine.trees.growing.candidates import candidates
from tests.benchmarks.harness import Figure, best_time, synthetic
from tests.tables import project_of

STEP_BUDGET, FRAME_BUDGET = 0.15, 1 / 30


def measure():
    project = project_of(synthetic(1_000_000), "y", prune=Prune.NONE, min_leaf=100)
    classes, amount = project.problem.classes, project.table.specs[1].name
    payoffs = [Payoff("Approve", name, 1 - 2 * at, amount, 0.1) for at, name in enumerate(classes)]
    project = replace(project, payoffs=(*payoffs, Payoff("Decline", classes[0])))
    project = project.with_model(most_profitable(training_gains(project, project.tree)))
    yield from engine_figures(project)
    yield from window_figures(project)


def engine_figures(project):
    tree, problem, rows = project.tree, project.problem, project.partition.training
    for depth in (0, 1, 4, 12):
        node = int(np.argmax(tree.tally.rows * (tree.structure.depth == depth)))
        node_id, place = int(tree.structure.ids[node]), f"depth {depth}"
        seconds = best_time(lambda node=node: candidates(tree, problem, rows, node, Progress()))
        yield Figure(f"Candidates at {place}", seconds, "budget", STEP_BUDGET)
        split = Cuts(0, (0.1,), 0)
        seconds = best_time(
            lambda at=node_id, to=split: edits.set_split(tree, problem, rows, at, to)
        )
        yield Figure(f"Changing the test at {place}", seconds, "budget", STEP_BUDGET)


def window_figures(project):

    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from gui.editing.split_editor import SplitEditor
    from gui.sharing import favour_window
    from gui.window.main_window import Window

    application = QApplication.instance() or QApplication([])
    favour_window()
    window = Window()
    window.show()

    def run_until(done):
        while not done():
            time.sleep(0.001)
            application.processEvents()
        application.processEvents()

    def timed_step(start):
        run_until(lambda: window.jobs.idle)
        began, before = time.perf_counter(), window.document.tree
        start()
        run_until(lambda: window.document.tree is not before)
        drawn = time.perf_counter() - began
        run_until(lambda: window.jobs.idle)
        return drawn, time.perf_counter() - began

    window.document.open(project, "Open")
    run_until(lambda: window.jobs.idle)
    window.show_panel("leaves")
    listed = window.panel("node").candidates
    clicks, undos = [], []
    for candidate in listed.found[1:4]:
        clicks.append(timed_step(lambda split=candidate.split: listed.apply_wanted.emit(split)))
        undos.append(timed_step(window.action("undo").trigger))
    for name, times in (("A click on a candidate at the root", clicks), ("Undo", undos)):
        drawn, settled = np.min(times, axis=0).tolist()
        yield Figure(name, drawn, "budget", STEP_BUDGET)
        yield Figure(f"{name}, until Leaves and Node follow", settled, "budget", STEP_BUDGET)

    window.action("edit_split").trigger()
    run_until(lambda: window.jobs.idle)
    editor = window.findChild(SplitEditor)
    chart, frames = editor.cuts.chart, []
    QTest.mousePress(chart, Qt.MouseButton.LeftButton, pos=QPoint(100, 100))
    for x in range(100, 800, 4):
        began = time.perf_counter()
        QTest.mouseMove(chart, QPoint(x, 100))
        editor.repaint()
        frames.append(time.perf_counter() - began)
    slow = float(np.percentile(frames, 95))
    yield Figure("A frame of dragging a cut, 95th percentile", slow, "budget", FRAME_BUDGET)
    editor.reject()
    window.close_now()
