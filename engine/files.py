"""Opening and writing files so that a failure harms nothing and names its cause."""

import errno
import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from engine.errors import UserError

_WINDOWS = sys.platform == "win32"
# What Windows refuses in a name. It takes these names for devices, whatever their suffix.
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(?=\.|$)", re.I)
_IN_USE = "another program, such as Excel, has it open. Close it there and try again"


def is_same_file(one: Path, other: Path) -> bool:
    """Also through links, and in another case where the file system ignores case."""
    try:
        return one.samefile(other)
    except (OSError, ValueError):
        return False


def refuse_to_replace(output: Path, kept: Path, what: str) -> None:
    if is_same_file(output, kept):
        raise UserError(
            f"{output.name} is {what}, which this would overwrite. Choose another name."
        )


def portable_stem(text: str) -> str:
    """A file name, less its suffix, that every system accepts."""
    stem = _FORBIDDEN.sub("-", text)
    return f"_{stem}" if _DEVICE.match(stem) else stem


def open_to_read(path: Path) -> BinaryIO:
    """Raises OSError with the cause in words, where Windows would wait or say too little."""
    check_name(path)
    try:
        return path.open("rb")
    except PermissionError as error:
        if _WINDOWS and path.is_file():
            cause = f"Either you may not read it, or {_IN_USE}"
            raise PermissionError(error.errno, cause) from error
        raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield an empty file beside `path`, which takes its place only if the block succeeds."""
    try:
        check_name(path)
        target = path.resolve()
        if target.is_dir():
            raise OSError("it is a folder")
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError("it is read-only. Choose another name")
        draft = target.with_name(f".{uuid.uuid4().hex[:12]}.part{target.suffix}")
        draft.touch(exist_ok=False)
        try:
            if target.is_file():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            _move(draft, target)
        finally:
            with suppress(OSError):
                draft.unlink()
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error


def check_name(path: Path) -> None:
    """On Windows, raises OSError for a name that no file can have."""
    if not _WINDOWS:
        return
    if found := _DEVICE.match(path.name):
        raise OSError(errno.EINVAL, f"Windows keeps the name {found[1]} for a device")
    if found := _FORBIDDEN.search(path.name):
        raise OSError(errno.EINVAL, f"Windows does not allow {found[0]!r} in a file's name")


def _move(draft: Path, target: Path) -> None:
    try:
        draft.replace(target)
    except PermissionError as error:
        # The folder and the file are both writable, yet Windows says only "Access is denied".
        if _WINDOWS and target.exists():
            raise OSError(_IN_USE) from error
        raise
