"""A text file as pieces of UTF-8 that end where a row ends."""

from __future__ import annotations

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import numpy as np

from engine.data.core.limits import MAX_CELL_BYTES, check_unpacked
from engine.data.core.options import ReadOptions
from engine.data.reading.formats.encodings import BINARY, detect_encoding
from engine.errors import UserError

_LONGEST_QUOTED = 2**16
# No real table packs this well.
_MOST_PACKED = 200


@contextmanager
def _opened(origin: Path | bytes) -> Iterator[tuple[IO[bytes], IO[bytes], int]]:
    """The unpacked stream, the stream as stored, and the stored size."""
    if isinstance(origin, bytes):
        pasted = io.BytesIO(origin)
        yield pasted, pasted, len(origin)
        return
    with origin.open("rb") as stored:
        packed = origin.suffix.lower() == ".gz"
        stream = cast(IO[bytes], gzip.GzipFile(fileobj=stored)) if packed else stored
        yield stream, stored, origin.stat().st_size


class TextFile:
    """A file, or pasted text as UTF-8."""

    def __init__(self, origin: Path | bytes, options: ReadOptions) -> None:
        self._origin, self._options, encoding = origin, options, options.encoding
        self.encoding = "utf-8" if isinstance(origin, bytes) else encoding
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise UserError(f"There is no encoding named {encoding!r}.") from None

    def pieces(self, size: int, quote: str = "") -> Iterator[tuple[bytes, float]]:
        """Each piece with the share of the file read so far, which is 1 for the last alone.

        The last piece is a full one, so that it holds all footnotes.
        """
        rest = b""
        for data, done in self._as_utf8(size):
            if b"\0" in data:
                raise UserError(BINARY)
            data = rest + data
            if done == 1:
                yield data.removesuffix(b"\x1a"), done
                return
            cut = last_row_end(data, quote.encode())
            rest = data[cut:]
            if len(rest) > MAX_CELL_BYTES:
                raise UserError(f"A row is longer than {MAX_CELL_BYTES // 2**20} MB, the limit.")
            if cut:
                yield data[:cut], done

    def _as_utf8(self, size: int) -> Iterator[tuple[bytes, float]]:
        decoder, lines = None, 1
        for number, (data, done) in enumerate(self._chunks(size)):
            self.encoding = self.encoding or detect_encoding(data, self._options)
            if self.encoding is not None:
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                try:
                    data = decoder.decode(data, done == 1).encode()
                except UnicodeDecodeError as error:
                    lines += count_of(error.object[: error.start], b"\n")
                    raise UserError(
                        f"The file is not all {self.encoding} text: it is damaged, or needs "
                        "another encoding in the import options (--encoding). "
                        f"See line {lines:,}."
                    ) from None
            if number and b"\0" in data:
                lines += count_of(data[: data.index(b"\0")], b"\n")
                raise UserError(
                    f"The file is damaged: line {lines:,} holds bytes that are no text."
                )
            lines += count_of(data, b"\n")
            yield data if number else data.removeprefix(codecs.BOM_UTF8), done

    def _chunks(self, size: int) -> Iterator[tuple[bytes, float]]:
        with _opened(self._origin) as (stream, stored, total):
            # Ending on a line mostly spares cutting and copying.
            ahead = stream.read(size) + stream.readline(size)
            while ahead:
                done = min(stored.tell() / total, 0.99)
                data, ahead = ahead, stream.read(size) + stream.readline(size)
                if len(ahead) < size:
                    data, ahead = data + ahead, b""
                if stream.tell() > _MOST_PACKED * total:
                    check_unpacked(stream.tell())
                yield data, done if ahead else 1.0


def count_of(data: bytes, character: bytes) -> int:
    """As bytes.count, but several times quicker and without the GIL."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def last_row_end(data: bytes, quote: bytes) -> int:
    """Where the last whole row ends; 0 if there is none."""
    newline = b"\n" if b"\n" in data else b"\r"
    last = cut = data.rfind(newline, 0, len(data) - (newline == b"\r")) + 1
    inside = bool(quote) and quote in data and count_of(data[:cut], quote) % 2
    while inside:
        opening = data.rfind(quote, 0, cut)
        if last - opening > _LONGEST_QUOTED:
            return last  # a lone quote, as in 5" nails
        earlier = data.rfind(newline, 0, opening) + 1
        inside = not data.count(quote, earlier, cut) % 2
        cut = earlier
    return cut
