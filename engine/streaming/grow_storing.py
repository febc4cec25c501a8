"""Where coded rows are kept while a tree grows on them."""

from __future__ import annotations

import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import IO, Protocol, TypeAlias

from engine.arrays import Array
from engine.errors import UserError
from engine.progress import Progress
from engine.streaming.grow_coding import Block, Coder
from engine.streaming.grow_jobs import Job
from engine.streaming.passes import Counter, DealtBatch, Pass, run_pass

RunJob: TypeAlias = Callable[[Job, Progress], list[Array]]


class Workers(Protocol):
    """What passes run on: this machine's threads, or Spark."""

    # For the result of a job, whatever the memory budget.
    most_bytes: int

    def run_pass(self, source: Pass, counter: Counter, progress: Progress) -> list[Array]: ...

    def coded(
        self, source: Pass, coder: Coder, progress: Progress
    ) -> AbstractContextManager[RunJob]:
        """Code all the training rows, and keep them for the jobs of a `with` block."""


class Threads:
    most_bytes = 1 << 32

    def run_pass(self, source: Pass, counter: Counter, progress: Progress) -> list[Array]:
        return run_pass(source, counter, progress)

    @contextmanager
    def coded(self, source: Pass, coder: Coder, progress: Progress) -> Iterator[RunJob]:
        # The file has no name, so it is gone however the program ends.
        with _disk_errors(), tempfile.TemporaryFile(prefix="treewright-") as file:
            blocks = _BlockFile(file, coder)
            run_pass(source, blocks, progress)
            yield blocks.run


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        folder = tempfile.tempdir or "the temporary folder"
        raise UserError(
            f"Growing on all rows keeps a coded copy of them in {folder}, which failed:"
            f" {error.strerror or error}. Make room there, or set TMPDIR to another folder."
        ) from error


class _BlockFile:
    """A Counter that adds up nothing, and writes down each batch."""

    def __init__(self, file: IO[bytes], coder: Coder) -> None:
        self._file, self._coder, self._lock = file, coder, threading.Lock()
        # Each block's first row in the source, and its offset and length in the file.
        self._places: list[tuple[int, int, int]] = []

    def start(self) -> list[Array]:
        return []

    def add(self, totals: list[Array], batch: DealtBatch) -> None:
        if len(batch.training):
            packed = self._coder.block(batch).packed()
            with self._lock:
                self._places.append((batch.first_row, self._file.tell(), len(packed)))
                self._file.write(packed)

    def run(self, job: Job, progress: Progress) -> list[Array]:
        def blocks() -> Iterator[Block]:
            # In the source's order, so that fractions always add up alike.
            for done, (_, offset, length) in enumerate(sorted(self._places)):
                progress.report(done / len(self._places))
                self._file.seek(offset)
                yield Block.unpacked(self._file.read(length))

        return job.run(blocks())
