import numpy as np
import pytest

from engine.trees.core import routing
from engine.trees.core.splits import Cuts, Levels
from engine.trees.core.structure import Structure
from tests.guard_bands import checked_kernels
from tests.tables import table_of

TABLE = table_of({"x": np.arange(40.0), "level": np.arange(400).astype(str)[:40]})


def test_a_write_past_the_end_of_a_buffer_is_caught(monkeypatch):
    structure = Structure.stump(Cuts(0, (19.5,), 0), TABLE.specs)
    with checked_kernels():
        routing.leaves_reached(structure, TABLE)
    monkeypatch.setattr(routing, "scratch_for", lambda _, rows: routing.np.empty(4 * rows, "i8"))
    with pytest.raises(AssertionError, match="test_checked_mode"), checked_kernels():
        routing.leaves_reached(structure, TABLE)


def test_a_write_before_the_start_of_a_buffer_is_caught():
    structure = Structure.stump(Levels(1, ((-1,), (3,)), 0), TABLE.specs)
    with pytest.raises(AssertionError, match=r"routing\.py"), checked_kernels():
        routing.leaves_reached(structure, TABLE)
