"""Standard output and error, made fit to print to on every system."""

import ctypes
import errno
import os
import sys
from pathlib import Path


def prepare_streams() -> None:
    """A program without a console, such as treewright.exe, starts with no streams at all."""
    missing = [name for name in ("stdout", "stderr") if getattr(sys, name) is None]
    if missing:
        device = Path("CONOUT$" if _joined_console() else os.devnull)
        for name in missing:
            setattr(sys, name, device.open("w", encoding="utf-8"))
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            # Windows would give files and pipes its old code page, which lacks ≤ and most scripts.
            as_it_is = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if as_it_is else "utf-8", errors="backslashreplace")


def _joined_console() -> bool:
    """Use the console of the program that started this one, if it has one."""
    if sys.platform == "win32":
        return bool(ctypes.windll.kernel32.AttachConsole(-1))
    return False


def reader_has_left(error: OSError) -> bool:
    """As when head has seen enough. Windows calls that an invalid argument."""
    return error.errno == errno.EPIPE or (sys.platform == "win32" and error.errno == errno.EINVAL)
