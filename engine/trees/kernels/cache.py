"""Where compiled kernels are kept. It does not import numba, so asking is quick."""

import hashlib
import os
import shutil
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import platformdirs

# Bytes: a few times what the compiled kernels take.
_SIZE = 10_000_000


@cache
def cache_folder() -> Path:
    """Named by all the sources, because numba misses a change to a callee in another file."""
    numba = find_spec("numba")
    sources = [Path(sys.executable), *sorted(Path(__file__).parent.glob("*.py"))]
    if numba is not None and numba.origin and Path(numba.origin).exists():
        sources.append(Path(numba.origin))
    stamps = [(str(each.resolve()), each.stat().st_mtime, each.stat().st_size) for each in sources]
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("treewright", False)
    return Path(root) / f"kernels-{hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]}"


def cache_is_writable() -> bool:
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        return os.access(cache_folder(), os.W_OK) and shutil.disk_usage(cache_folder()).free > _SIZE
    except OSError:
        return False
