"""Where compiled kernels are kept. It does not import numba, so asking is quick."""

import hashlib
import os
import shutil
import sys
import sysconfig
import zlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from engine.files import replacing

# Kernels that came with the program, in a folder for each kind of processor.
SHIPPED = Path(__file__).parent / "compiled"
# LLVM's names for those kinds, fastest first, and the features that each needs.
PROCESSORS = {
    "x86-64-v3": "avx avx2 bmi bmi2 cx16 f16c fma lzcnt movbe popcnt sahf sse4.2 xsave",
    "generic": "",
}
# Bytes: a few times what the compiled kernels take.
_SIZE = 10_000_000


@cache
def _folder_name() -> str:
    """From the text of all the sources: installing changes their paths and times."""
    numba = find_spec("numba")
    assert numba is not None and numba.origin is not None
    sources = sorted(Path(__file__).parent.glob("*.py"), key=lambda path: path.name)
    digest = hashlib.sha256(f"{sys.implementation.cache_tag} {sysconfig.get_platform()}".encode())
    for source in (*sources, Path(numba.origin).with_name("_version.py")):
        digest.update(source.read_bytes())
    return f"kernels-{digest.hexdigest()[:16]}"


@cache
def cache_folder() -> Path:
    """For kernels that are compiled on this computer."""
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("treewright", False)
    return Path(root) / _folder_name()


def shipped_folder(processor: str) -> Path:
    return SHIPPED / processor / _folder_name()


def processors_for(features: str) -> list[str]:
    """The kinds whose code runs on a processor with these features, listed as "+avx,-avx2"."""
    present = {each[1:] for each in features.split(",") if each.startswith("+")}
    return [name for name, needed in PROCESSORS.items() if present.issuperset(needed.split())]


def cache_is_writable() -> bool:
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        return os.access(cache_folder(), os.W_OK) and shutil.disk_usage(cache_folder()).free > _SIZE
    except OSError:
        return False


def write_checked(path: Path, content: bytes) -> None:
    """With a checksum in front, since damaged machine code could load and then crash."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(zlib.crc32(content).to_bytes(4) + content)


def read_checked(path: Path) -> bytes:
    """Empty if the file is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return b""
    return stored[4:] if stored[:4] == zlib.crc32(stored[4:]).to_bytes(4) else b""
