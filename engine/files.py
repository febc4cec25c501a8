"""Writing files so that a failure harms nothing."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.errors import UserError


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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield an empty file beside `path`, which takes its place only if the block succeeds."""
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex[:12]}.part{target.suffix}")
    try:
        draft.touch(exist_ok=False)
        if target.is_file():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
