"""Giving the canvas the room of the panels around it."""

from gui.window.main_window import Window


def is_maximised(window: Window) -> bool:
    left, centre, right = window.workbench.sizes()
    return centre > 0 and left == right == window.workbench.middle.sizes()[1] == 0


def toggle_maximised(window: Window) -> None:
    bench, enlarging = window.workbench, not is_maximised(window)
    if enlarging:
        window.show_panel("canvas")
        bench.setProperty("followed", bench.follows_window)
        bench.keep_sizes()
    elif bench.property("usual") is None or bench.property("followed"):
        bench.reset_layout()
        return
    for splitter, widest in ((bench, [0, 1, 0]), (bench.middle, [1, 0])):
        if enlarging:
            splitter.setProperty("usual", splitter.sizes())
        splitter.setSizes(widest if enlarging else splitter.property("usual"))
