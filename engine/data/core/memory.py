"""The memory budget, which decides what is held whole and how large batches are."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.data.core.limits import MAX_GROWN_ROWS, check_memory
from engine.errors import UserError

# What Python, the libraries and a batch in flight take, whatever the table.
_PROGRAM_BYTES = 450 * 2**20
# A cell's value, and its share of the orders, folds and lists with which a tree is grown.
BYTES_PER_CELL = 28
# A table of no more rows is held whole under any budget.
FEWEST_SAMPLE_ROWS = 500
_SHARE_OF_FREE = 0.75
# Too little to be worth asking the system about.
_ALWAYS_FREE = 2**26
_UNITS = {"k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}

_chosen: int | None = None


class OverBudget(UserError):
    """The table is too large to be held whole."""


def parse_size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?|\.\d+) ?([kmgt])(?:i?b)?", text.strip().lower())
    if not found or not (size := int(float(found[1]) * _UNITS[found[2]])):
        raise UserError(f"--memory takes a size such as 500MB or 2GB, not {text[:40]!r}.")
    return size


def size_text(size: float) -> str:
    unit = next((unit for unit in "tgm" if size >= _UNITS[unit]), "k")
    return f"{size / _UNITS[unit]:,.1f}".removesuffix(".0") + f" {unit.upper()}B"


@contextmanager
def memory_budget(size: int | str | None) -> Iterator[None]:
    """Set the budget for all threads. None leaves it as it is."""
    global _chosen
    before = _chosen
    _chosen = parse_size(size) if isinstance(size, str) else size or before
    try:
        yield
    finally:
        _chosen = before


def free_memory() -> int:
    import psutil  # Slow to import, and small tables never get here.

    free = int(psutil.virtual_memory().available)
    # In a container, the machine's figure says nothing of the limit.
    with suppress(OSError, ValueError):
        limit = int(Path("/sys/fs/cgroup/memory.max").read_text())
        free = min(free, max(limit - psutil.Process().memory_info().rss, 0))
    return free


def budget() -> int:
    """The most bytes that the whole process should use."""
    return _chosen or int(_SHARE_OF_FREE * free_memory()) + _PROGRAM_BYTES


def working_memory() -> int:
    """The bytes of the budget that are left for tables, samples and count tables."""
    total = budget()
    return max(total - _PROGRAM_BYTES, total // 4)


def fits(needed: float) -> bool:
    return (_chosen is None and needed < _ALWAYS_FREE) or needed <= working_memory()


def batch_rows(columns: int) -> int:
    """The most rows to work on at once. Blocks as they are read are seldom longer."""
    return max((working_memory() if _chosen else _ALWAYS_FREE) // (16 * columns), 200)


def check_table_fits(rows: int, needed: float, can_stream: bool) -> None:
    advice = "" if can_stream else " Saved as CSV or Parquet, it can be used at any size."
    if rows > MAX_GROWN_ROWS:
        raise OverBudget(f"It has more than {MAX_GROWN_ROWS:,} rows, too many to hold.{advice}")
    if rows > FEWEST_SAMPLE_ROWS and not fits(needed):
        raise OverBudget(
            f"It needs about {size_text(needed)} of memory, and the budget of"
            f" {size_text(budget())} leaves {size_text(working_memory())} for it.{advice}"
        )


def check_loadable(needed: float) -> None:
    """For formats that their library loads whole, before the number of rows is known."""
    if _chosen and needed >= _ALWAYS_FREE:
        check_table_fits(MAX_GROWN_ROWS, needed, can_stream=False)
    check_memory(needed)
