"""Loading in the background, while the start page shows, what the first clicks will need."""

from importlib import import_module

from engine.progress import Progress
from engine.trees.readiness import FIRST_PARTS, LATER_PARTS, load_kernels

_FOR_THE_FIRST_TREE = (
    "engine.data.reading",
    "qtawesome",
    "engine.trees.fitting",
    "gui.growing.grow_panel",
    "gui.canvas.panel",
    "gui.editing.node_panel",
    "gui.evaluation.matrix_panel",
)
_FOR_OTHER_TABS = ("gui.data.data_panel", "gui.widgets.plots")


def warm_up(progress: Progress) -> None:
    """Runs on a worker."""
    for names, parts in ((_FOR_THE_FIRST_TREE, FIRST_PARTS), (_FOR_OTHER_TABS, LATER_PARTS)):
        for name in names:
            progress.check()
            import_module(name)
        load_kernels(progress, parts)
