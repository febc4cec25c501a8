"""Getting the compiled kernels into memory before they are needed."""

import threading


def exercise_kernels() -> None:
    """Grow a tiny tree, which loads every kernel that growing needs, or compiles it once."""
    import numpy as np

    from engine.data.problem import Problem
    from engine.data.roles import Roles
    from engine.data.table import Column, ColumnSpec, Kind, Table
    from engine.progress import Progress
    from engine.trees.settings import TreeSettings

    rows = np.arange(64, dtype=np.int32)
    columns = (
        Column(ColumnSpec("sorted", Kind.CONTINUOUS), rows / 7),
        Column(ColumnSpec("counted", Kind.CONTINUOUS), rows % 2.0),
        Column(ColumnSpec("class", Kind.NOMINAL, ("a", "b")), rows // 20 % 2),
    )
    TreeSettings().fit(Problem(Table(columns), Roles("class")), rows, Progress())


def load_kernels_early() -> threading.Thread:
    """Do that on another thread, for example while a file is read."""
    thread = threading.Thread(target=exercise_kernels, name="treewright-kernels", daemon=True)
    thread.start()
    return thread
