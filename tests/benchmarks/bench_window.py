"""The real program from outside: its start, its event loop's longest stalls, and its memory."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.harness import LARGE, Figure, run_python, synthetic, write_csv

STALL_BUDGET, SILENCE_BUDGET, CANCEL_BUDGET = 0.1, 0.5, 0.2
BARE_WINDOW = """
import time
from PySide6.QtWidgets import QApplication, QMainWindow
application, window = QApplication([]), QMainWindow()
window.show()
application.processEvents()
print(time.time())
"""


def played(script, folder, source="", **environment):
    """The steps of a script in scripts.py by name."""
    home = tempfile.mkdtemp(dir=folder)
    environment |= {"XDG_DATA_HOME": home, "XDG_STATE_HOME": home}
    began = time.time()
    output = run_python("-m", "tests.benchmarks.session", script, home, source, **environment)
    steps = (json.loads(line) for line in output.splitlines())
    return {each["name"]: each | {"clock": each["clock"] - began} for each in steps}


def bare_start():
    began = time.time()
    return float(run_python("-c", BARE_WINDOW)) - began


def starts(folder):
    played("first_tree", folder)  # compiles the bytecode
    for state in ("cold", "warm"):
        steps = played("first_tree", folder, NUMBA_CACHE_DIR=str(folder / "kernels"))
        name = f"{state.capitalize()} kernel cache"
        seconds = steps["The first tree"]["seconds"]
        yield Figure(f"{name}: a sample's first tree after the click", seconds, "budget", 5)
        stall = max(each["stall"] for each in steps.values())
        yield Figure(f"{name}: longest stall", stall, "budget", STALL_BUDGET)
    ours = min(played("start", folder)["The window is up"]["clock"] for _ in range(3))
    bare = min(bare_start() for _ in range(3))
    yield Figure("The window is up (at most 5 times)", ours, "a bare PySide6 window", bare)


def stalls(shape, steps, one_by_one=False):
    def worst(key, title, budget, among=steps):
        step = max((steps[name] for name in among), key=lambda step: step[key])
        return Figure(f"{shape}: {title} ({step['name']})", step[key], "budget", budget)

    if one_by_one:
        for name, step in steps.items():
            yield Figure(f"{shape}: stall in {name}", step["stall"], "budget", STALL_BUDGET)
    yield worst("stall", "longest stall", STALL_BUDGET)
    yield worst("without_progress", "longest wait unshown", SILENCE_BUDGET)
    if cancels := [name for name in steps if name.startswith("Cancel")]:
        yield worst("seconds", "slowest", CANCEL_BUDGET, cancels)


def wide_frame(rows=1_000, columns=5_000):
    numbers = np.random.default_rng(0).normal(size=(rows, columns)).round(2)
    labels = np.where(numbers[:, 0] + numbers[:, 1] * numbers[:, 2] > 0, "a", "b")
    return pd.DataFrame(numbers).add_prefix("x").assign(y=labels)


def awkward_frame(rows=60_000):
    """50 classes, ids, 10,000 levels, a column mostly missing and one mostly tied."""
    random = np.random.default_rng(0)
    shop, size = random.integers(0, 10_000, rows), random.normal(size=rows)
    grade = np.digitize(size + random.normal(0, 0.5, rows), [-1, -0.3, 0.3, 1])
    return pd.DataFrame(
        {
            "id": [f"C{at}" for at in range(rows)],
            "shop": [f"shop {at}" for at in shop],
            "size": size.round(3),
            "gaps": np.where(random.random(rows) < 0.9, np.nan, size.round(1)),
            "tied": (random.random(rows) < 0.03) * random.integers(0, 9, rows),
            "y": [f"class {at}" for at in shop % 10 * 5 + grade],
        }
    )


def memory_over_edits(folder):
    steps = played("many_edits", folder, write_csv(folder, synthetic(2_000)))
    last = steps["A thousand edits"]
    grown = last["megabytes"] - steps["The first edits"]["megabytes"]
    history = last["history_megabytes"] - steps["The first edits"]["history_megabytes"]
    yield Figure("Memory gained in 1,000 edits and regrowths", grown, "the history", history, "MB")


def ten_million_rows(folder):
    seconds = {}
    for rows in (1_000_000, 10_000_000):
        source = write_csv(folder, synthetic(rows, 19).round(4))
        synthetic.cache_clear()
        steps = played("main_job", folder, source)
        seconds[rows] = sum(each["seconds"] for each in steps.values())
    name, peak = "10M × 20 opened, grown, edited, saved", steps["Save"]["peak_megabytes"]
    yield Figure(f"{name}: memory (at most 3)", peak, "float64 table", rows * 160 / 2**20, "MB")
    yield Figure(f"{name}: time (at most 13)", seconds[rows], "1M rows", seconds[rows // 10])
    yield from stalls("10M × 20", steps)


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from starts(folder)
        groups = np.random.default_rng(0).choice(list("abcdef"), 1_000_000)
        million = write_csv(folder, synthetic(1_000_000, 12).round(3).assign(group=groups))
        yield from stalls("1M rows", played("tour", folder, million), one_by_one=True)
        if LARGE:
            yield from stalls("1M rows, long jobs", played("studies", folder, million))
        yield from stalls("5,000 columns", played("tour", folder, write_csv(folder, wide_frame())))
        if LARGE:
            yield from memory_over_edits(folder)
            awkward = write_csv(folder, awkward_frame())
            yield from stalls("10,000 levels", played("tour", folder, awkward))
            yield from ten_million_rows(folder)
