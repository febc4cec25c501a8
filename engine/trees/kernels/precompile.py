"""Compiling the kernels once, in other processes: a thread would hold the GIL for seconds."""

import gc
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

from engine.errors import Cancelled, UserError
from engine.progress import Progress
from engine.trees.kernels.cache import (
    PROCESSORS,
    cache_folder,
    cache_is_writable,
    read_checked,
    shipped_folder,
    write_checked,
)

COMPILE_FLAG = "--compile-kernels"
# Places in kernels.signatures.PARTS.
FIRST_PARTS, LATER_PARTS = (0, 1), (2,)
_STALE_SECONDS = 30 * 86400

_lock = threading.Lock()
_compilers: dict[int, subprocess.Popen[bytes] | None] = {}


def compile_part(part: int) -> None:
    """What a child process does. It lists its files, so that later starts can check them."""
    gc.disable()
    from engine.trees.kernels.compiler import KernelCache
    from engine.trees.kernels.signatures import compiled

    KernelCache.uses_shipped = False
    list(compiled(part))
    with suppress(OSError, UserError):
        write_checked(cache_folder() / f"part-{part}", " ".join(KernelCache.files).encode())


def holds_part(folder: Path, part: int) -> bool:
    names = read_checked(folder / f"part-{part}").decode().split()
    return bool(names) and all(read_checked(folder / name) for name in names)


def _is_compiled(part: int) -> bool:
    folders = (cache_folder(), *map(shipped_folder, PROCESSORS))
    return any(holds_part(folder, part) for folder in folders)


def _start(part: int) -> subprocess.Popen[bytes] | None:
    if not cache_is_writable():
        return None
    for other in cache_folder().parent.glob("kernels-*"):
        with suppress(OSError):
            if time.time() - other.stat().st_mtime > _STALE_SECONDS and other != cache_folder():
                shutil.rmtree(other)
    script = [] if getattr(sys, "frozen", False) else [str(Path(__file__).parents[3] / "main.py")]
    return subprocess.Popen(
        [sys.executable, *script, COMPILE_FLAG, str(part)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def start_compiling(parts: Sequence[int] = FIRST_PARTS) -> None:
    """Returns at once, and does nothing if they were shipped or are in the cache."""
    with _lock:
        for part in parts:
            if part not in _compilers:
                _compilers[part] = None if _is_compiled(part) else _start(part)


def wait_for_kernels(progress: Progress, parts: Sequence[int] = FIRST_PARTS) -> None:
    """If a child fails, the kernels are compiled here when first called."""
    start_compiling(parts)
    said = progress.text
    while any((child := _compilers[part]) and child.poll() is None for part in parts):
        progress.report(None, "Preparing the tree engine for this computer, this once")
        time.sleep(0.02)
    progress.text = said


def load_kernels(progress: Progress, parts: Sequence[int] = FIRST_PARTS) -> None:
    start_compiling(parts)
    from engine.trees.kernels.routines import link_routines
    from engine.trees.kernels.signatures import compiled

    wait_for_kernels(progress, parts)
    link_routines()
    for part in parts:
        for _ in compiled(part):
            progress.check()


@contextmanager
def loading_kernels(then: str) -> Iterator[None]:
    """Load them, and the module `then`, on another thread while the block runs."""
    progress = Progress()

    def load() -> None:
        with suppress(Cancelled):
            load_kernels(progress)
            import_module(then)

    thread = threading.Thread(target=load, name="treewright-kernels")
    thread.start()
    try:
        yield
    except BaseException:
        progress.cancel()
        raise
    finally:
        thread.join()
