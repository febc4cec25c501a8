"""How soon a large tree is on the canvas, and how smoothly it pans."""

import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import Figure, best_time
from tests.diagrams import shaped_project

FRAME = 1 / 60
# From the whole tree, through blocks and one-word cards, to the smallest full cards.
ZOOMS = (0, 0.05, 0.3, 0.52)


def measure():

    from PySide6.QtWidgets import QApplication

    from gui.rendering.diagram_files import Pages
    from gui.window.main_window import Window

    application = QApplication.instance() or QApplication([])
    window = Window()
    window.resize(1366, 768)
    window.show()
    document = window.document

    def settle():
        application.processEvents()
        while not window.jobs.idle:
            application.processEvents()

    document.open(shaped_project(3), "Open")
    settle()
    canvas = window.show_panel("canvas").canvas
    view = canvas.view

    def appear(project, unfolded):
        document.open(project, "Open", view={"canvas": {"folded": [] if unfolded else None}})
        while view.diagram is None:
            application.processEvents()
        view.repaint()

    def pan():
        for _ in range(20):
            view.camera.pan(5, 0)
            view.repaint()

    for leaves in (5_000, 50_000):
        project, size = shaped_project(leaves), f"{2 * leaves:,} nodes"
        for unfolded, state in ((False, "as it opens"), (True, "unfolded")):
            took = best_time(lambda: appear(project, unfolded))  # noqa: B023
            yield Figure(f"Canvas: {size} appear, {state}", took, "budget", 0.3 * leaves / 5_000)
        settle()
        diagram, frames = view.diagram, []
        crowded = np.flatnonzero(diagram.level == np.bincount(diagram.level).argmax())
        for zoom in ZOOMS:
            view.camera.zoom = max(zoom, view.camera.fitting_zoom)
            view.camera.look_at(*diagram.card_box(int(crowded[len(crowded) // 2]))[:2])
            frames.append(best_time(pan) / 20)
        yield Figure(f"Canvas: slowest frame while panning {size}", max(frames), "60 Hz", FRAME)

    project = shaped_project(5_000)
    appear(project, unfolded=False)
    settle()
    tree = project.tree
    previews = [tree.snipped(tree.structure.depth == depth) for depth in range(2, 22)]

    def drag():
        for preview in previews:
            document.show_preview(preview)
            view.repaint()

    took = best_time(drag) / len(previews)
    yield Figure("Canvas: redraw for a pruning preview", took, "30 Hz", 2 * FRAME)
    with tempfile.TemporaryDirectory() as folder:
        took = best_time(lambda: Pages(tree).save(Path(folder) / "tree.svg"), 1)
    yield Figure("Diagram: 10,000 nodes to SVG", took, "budget", 5)
    window.close_now()
