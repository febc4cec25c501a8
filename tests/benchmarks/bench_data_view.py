"""The Data and Columns tabs on millions of rows: sorting, and the event loop's longest stall."""

import time

import numpy as np

from engine.data.reading.browsing import Filter, sorted_by
from tests.benchmarks.bench_projects import long_flights
from tests.benchmarks.harness import LARGE, Figure, best_time
from tests.tables import project_of

ROWS = 5_000_000 if LARGE else 1_000_000
SIZE = f"{ROWS // 1_000_000}M rows"
STALL_BUDGET = 0.1


def longest_stall(window, act):
    """The longest gap between timer ticks from `act` until no job is left."""
    from PySide6.QtCore import QEventLoop, QTimer

    loop, timer, ticks = QEventLoop(), QTimer(interval=2), [time.perf_counter()]
    idle_ticks = 0

    def tick():
        nonlocal idle_ticks
        ticks.append(time.perf_counter())
        idle_ticks = idle_ticks + 1 if window.jobs.idle else 0
        if idle_ticks > 10:
            loop.quit()

    timer.timeout.connect(tick)
    act()
    timer.start()
    loop.exec()
    timer.stop()
    return float(np.diff(ticks).max())


def measure():

    from PySide6.QtWidgets import QApplication

    from gui.sharing import favour_window
    from gui.window.main_window import Window

    frame = long_flights(ROWS)
    project = project_of(frame, "y", max_depth=3)
    rows = np.arange(ROWS, dtype=np.int32)
    for name in ("noise", "dest"):
        ours = best_time(lambda name=name: sorted_by(project.table[name], rows, False), 2)
        theirs = best_time(lambda name=name: frame[name].sort_values(kind="stable"), 2)
        yield Figure(f"Sort {SIZE} by {name}", ours, "pandas sort_values", theirs)
    application = QApplication.instance() or QApplication([])
    favour_window()
    window = Window()
    window.show()
    longest_stall(window, lambda: window.document.open(project, "Open"))
    panel = window.panel("data")
    bar = panel.grid.verticalScrollBar()
    for name, act in {
        "show the rows": lambda: window.show_panel("data"),
        "scroll": lambda: bar.setValue(bar.maximum() // 2),
        "sort": lambda: panel.ask(sort="noise"),
        "select all": panel.grid.selectAll,
        "scroll with all selected": lambda: bar.setValue(bar.maximum()),
        "filter": lambda: panel.set_filter("distance", Filter("distance", low=500)),
        "search": lambda: panel.ask(search="JFK"),
        "summarise the columns": lambda: window.show_panel("columns"),
    }.items():
        yield Figure(f"Stall, {SIZE}: {name}", longest_stall(window, act), "budget", STALL_BUDGET)
    window.close_now()
    application.processEvents()
