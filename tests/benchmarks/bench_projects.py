"""Saving and opening a project of millions of rows, beside pandas with Parquet."""

import os
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from engine.progress import Progress
from engine.project.file import load_project, save_project
from engine.project.recovery import Recovery
from tests.benchmarks.harness import LARGE, Figure, best_time, flights
from tests.tables import project_of

ROWS = 10_000_000 if LARGE else 1_000_000
SIZE = f"{ROWS // 1_000_000}M rows"


def long_flights(rows):
    """Flights drawn again and again, with a column of measurements that no narrow type holds."""
    random, frame = np.random.default_rng(0), flights()
    frame = frame.astype(dict.fromkeys(("carrier", "origin", "dest", "y"), "category"))
    frame = frame.drop(columns=["hour", "minute", "sched_dep_time", "sched_arr_time"])
    frame = frame.take(random.integers(0, len(frame), rows)).reset_index(drop=True)
    return frame.assign(noise=random.normal(size=rows))


def _extra_megabytes(work):
    tracemalloc.start()
    result = work()
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return (peak - kept) / 2**20


def measure():
    frame = long_flights(ROWS)
    project = project_of(frame, "y", max_depth=2)
    with tempfile.TemporaryDirectory() as name:
        ours, theirs = Path(name, "p.treewright"), Path(name, "p.parquet")

        def save():
            save_project(ours, project, {}, Progress())

        def load():
            return load_project(ours, Progress())

        def save_parquet():
            frame.to_parquet(theirs)
            with theirs.open("rb+") as file:
                os.fsync(file.fileno())

        saving = best_time(save, 2)
        yield Figure(f"Save {SIZE}", saving, "pandas to_parquet", best_time(save_parquet, 2))
        reading = best_time(lambda: pd.read_parquet(theirs), 2)
        yield Figure(f"Open {SIZE}", best_time(load, 2), "pandas read_parquet", reading)
        sizes = [path.stat().st_size / 2**20 for path in (ours, theirs)]
        yield Figure(f"Project file, {SIZE}", sizes[0], "Parquet", sizes[1], "MB")
        table = sum(column.values.nbytes for column in project.table.columns) / 2**20
        for step, work in (("saving", save), ("opening", load)):
            yield Figure(
                f"Extra memory in {step}", _extra_megabytes(work), "the table", table, "MB"
            )
        recovery = Recovery(Path(name))
        again = best_time(lambda: recovery.write(project, {}, "", None, Progress()))
        yield Figure(f"Autosave after an edit, {SIZE}", again, "a whole save", saving)
