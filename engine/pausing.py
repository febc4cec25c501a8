"""Workers pause while the window's thread is at a long task, which then has the GIL and a core.

Thread priorities would not do: a worker that holds the GIL must not be kept off the processor.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Seconds into a task. Most are over before the pause begins. It has an end, since the task may be
# a dialog that stays open, or be waiting for a worker.
_GRACE, _LONGEST = 0.025, 0.12
# A task that may continue another does so if it begins this soon after it.
_JOINED = 0.002

_owner, _began, _ended = 0, 0.0, -math.inf


@contextmanager
def long_task(may_continue: bool = False) -> Iterator[None]:
    """For one thread only. Painting continues a change, since no input is taken between them."""
    global _owner, _began, _ended
    if _owner:
        yield
        return
    if (now := time.monotonic()) - _ended > _JOINED or not may_continue:
        _began = now
    _owner = threading.get_ident()
    try:
        yield
    finally:
        _owner, _ended = 0, time.monotonic()


def give_way(grace: float = _GRACE) -> None:
    """Sleep while another thread's long task is older than `grace`."""
    while _owner not in (0, threading.get_ident()) and grace < time.monotonic() - _began < _LONGEST:
        time.sleep(0.002)


def need_workers() -> None:
    """If the caller is at a long task, it pauses them no more."""
    global _began
    if _owner == threading.get_ident():
        _began = -math.inf
