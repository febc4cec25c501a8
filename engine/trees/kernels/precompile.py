"""Compiling the kernels once, in other processes: a thread would hold the GIL for seconds."""

import gc
import json
import shutil
import subprocess
import sys
import threading
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

from engine.errors import Cancelled, UserError
from engine.files import replacing
from engine.progress import Progress
from engine.trees.kernels.cache import cache_folder, cache_is_writable

COMPILE_FLAG = "--compile-kernels"
# Places in kernels.signatures.PARTS.
FIRST_PARTS, LATER_PARTS = (0, 1), (2,)
_STALE_SECONDS = 30 * 86400

_lock = threading.Lock()
_compilers: dict[int, subprocess.Popen[bytes] | None] = {}


def _checksum_file(part: int) -> Path:
    return cache_folder() / f"part-{part}.json"


def _checksums(names: Sequence[str]) -> dict[str, int]:
    files = (path for name in names for path in cache_folder().glob(f"*/*.{name}-*.nb[ic]"))
    return {path.name: zlib.crc32(path.read_bytes()) for path in files}


def compile_part(part: int) -> None:
    """What a child process does. The checksums let later starts see that the files are whole."""
    gc.disable()
    from engine.trees.kernels.signatures import compiled

    names = list(compiled(part))
    with suppress(UserError), replacing(_checksum_file(part)) as draft:
        draft.write_text(json.dumps([names, _checksums(names)]))


def _is_compiled(part: int) -> bool:
    try:
        names, checksums = json.loads(_checksum_file(part).read_text())
        if _checksums(names) == checksums:
            return True
    except FileNotFoundError:
        return False
    except (OSError, ValueError, TypeError):
        pass
    # Damaged machine code could load and then crash.
    shutil.rmtree(cache_folder(), ignore_errors=True)
    return False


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
    """Returns at once, and does nothing if the cache has them."""
    with _lock:
        unknown = [part for part in parts if part not in _compilers]
        # Checked twice, because a damaged part takes the others with it.
        whole = all([_is_compiled(part) for part in unknown])  # noqa: C419
        for part in unknown:
            _compilers[part] = None if whole or _is_compiled(part) else _start(part)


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
