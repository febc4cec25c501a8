"""Loading in the background, while the start page shows, what the first clicks will need."""

import time
from collections.abc import Callable
from functools import partial

from engine.progress import Progress
from engine.trees.kernels.precompile import FIRST_PARTS, LATER_PARTS, load_kernels
from gui.canvas.feature import CANVAS
from gui.window.actions import Late, import_in_turn
from gui.window.main_window import Window

_FOR_THE_FIRST_TREE = (
    "engine.data.reading.read",
    "qtawesome",
    "engine.data.reading.formats.delimited",
    "engine.trees.fitting.fit",
    "gui.canvas.tree_canvas",
)


def warm_up(window: Window) -> None:
    pages = window.workbench.pages.values()
    shown = [tabs.currentWidget() for tabs in window.workbench.tabs.values()]
    first = [page for page in pages if page in shown]
    commands = (command.run for command in window.commands.values())
    later = [*(page.spec.create for page in pages), *(c for c in commands if isinstance(c, Late))]

    def import_first(progress: Progress) -> None:
        for name in _FOR_THE_FIRST_TREE:
            progress.check()
            import_in_turn(name)
        for page in first:
            progress.check()
            page.spec.create.load()

    def load_the_rest(progress: Progress) -> None:
        load_kernels(progress, FIRST_PARTS)
        for target in later:
            progress.check()
            # An import that is under way cannot pause for the painting of a new tree.
            while window.document.busy:
                progress.check()
                time.sleep(0.02)
            window.jobs.give_way(progress)
            target.load()
        import_in_turn("clevercsv")
        load_kernels(progress, LATER_PARTS)

    def go_on(_: None) -> None:
        # The rest comes last: a worker that imports would slow every call of Qt in the others.
        rest = partial(window.jobs.start, warm_up, load_the_rest, lambda _: None, quiet=True)
        panels = (page.panel for page in first)
        _one_by_one(window, [window.load_icons, *panels, lambda: CANVAS.of(window).canvas, rest])

    window.jobs.start(warm_up, import_first, go_on, quiet=True)


def _one_by_one(window: Window, steps: list[Callable[[], object]]) -> None:
    """On the GUI thread, with a turn of the event loop between the steps."""
    steps[0]()
    if rest := steps[1:]:
        window.jobs.start(warm_up, lambda _: rest, partial(_one_by_one, window), quiet=True)
