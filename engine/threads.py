"""One pool of threads for all work that releases the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from engine.pausing import give_way, need_workers

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_pool = ThreadPoolExecutor(max(_CORES, 8) * 4, "treewright-worker")
_local = threading.local()
_ROWS_WORTH_THREADS = 10_000


def thread_count() -> int:
    """How many threads a parallel_map from here would use: one inside another parallel_map."""
    if getattr(_local, "busy", False):
        return 1
    return max(1, int(os.environ.get("TREEWRIGHT_THREADS", _CORES)))


def parallel_map(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `work` to the items, started in order, on all cores. The first error stops the rest."""
    pending = list(enumerate(items))[::-1]
    count = len(pending)
    threads = min(thread_count(), count)
    if threads <= 1:
        return [work(item) for _, item in reversed(pending)]
    results: dict[int, Result] = {}
    lock = threading.Lock()

    def drain() -> None:
        _local.busy = True
        try:
            while True:
                give_way()
                with lock:
                    if not pending:
                        return
                    position, item = pending.pop()
                results[position] = work(item)
        finally:
            _local.busy = False
            with lock:
                pending.clear()

    need_workers()
    helpers = [_pool.submit(drain) for _ in range(threads - 1)]
    try:
        drain()
    finally:
        wait(helpers)
    for helper in helpers:
        helper.result()
    return [results[position] for position in range(count)]


def map_columns(work: Callable[[Item], Result], items: Iterable[Item], rows: int) -> list[Result]:
    """As parallel_map, except on short columns, where threads would only queue for the GIL."""
    return parallel_map(work, items) if rows >= _ROWS_WORTH_THREADS else list(map(work, items))


def read_ahead(items: Iterator[Item], count: int) -> Iterator[Item]:
    """Make the next `count` items on another thread while this one is used. None may be None."""
    if thread_count() == 1:
        yield from items
        return
    reader = ThreadPoolExecutor(1, "treewright-reader")
    try:
        coming = deque(reader.submit(next, items, None) for _ in range(count))
        while (item := coming.popleft().result()) is not None:
            coming.append(reader.submit(next, items, None))
            yield item
    finally:
        reader.shutdown(cancel_futures=True)
