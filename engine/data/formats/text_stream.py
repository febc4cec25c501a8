"""A text file as pieces of UTF-8 that end where a row ends."""

from __future__ import annotations

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import chardet

from engine.data.limits import MAX_CELL_BYTES, check_unpacked
from engine.errors import UserError
from engine.progress import Progress

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_SAMPLE_BYTES = 2**16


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


def detect_encoding(origin: Path | bytes, progress: Progress) -> str:
    with _opened(origin) as (stream, _, _):
        # The first accent may come after a million plain rows.
        sample = piece = stream.read(_SAMPLE_BYTES) + stream.readline(_SAMPLE_BYTES)
        while piece and piece.isascii() and b"\0" not in piece:
            progress.check()
            check_unpacked(stream.tell())
            piece = stream.read(_SAMPLE_BYTES) + stream.readline(_SAMPLE_BYTES)
    if (piece or sample).isascii() and b"\0" not in piece:
        return "utf-8"
    encoding = chardet.detect(piece, include_encodings=_ENCODINGS, no_match_encoding="cp1252")
    if not encoding["encoding"]:
        raise UserError("This is not a table: the file holds binary data, not text.")
    return codecs.lookup(encoding["encoding"]).name


def pieces(
    origin: Path | bytes, encoding: str, size: int, quote: str = ""
) -> Iterator[tuple[bytes, float]]:
    """Each piece with the share of the file read so far, which is 1 for the last alone.

    The last piece is a full one, so that it holds all footnotes.
    """
    try:
        "".encode(encoding)
        decoder = codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise UserError(f"There is no encoding named {encoding!r}.") from None
    with _opened(origin) as (stream, stored, total):
        rest, ahead, first = b"", stream.read(size), True
        while ahead:
            data, ahead = ahead, stream.read(size)
            if len(ahead) < size:
                data, ahead = data + ahead, b""
            check_unpacked(stream.tell())
            try:
                data = rest + decoder.decode(data, not ahead).encode()
            except UnicodeError:
                raise UserError(
                    f"The file is not all {encoding} text: it is damaged, or needs another "
                    "encoding in the import options (--encoding)."
                ) from None
            if b"\0" in data:
                raise UserError("This is not a table: the file holds binary data, not text.")
            if first:
                data, first = data.removeprefix(codecs.BOM_UTF8), False
            if not ahead:
                yield data.removesuffix(b"\x1a"), 1.0
                return
            cut = _last_row_end(data, quote.encode())
            rest = data[cut:]
            if len(rest) > MAX_CELL_BYTES:
                raise UserError(f"A row is longer than {MAX_CELL_BYTES // 2**20} MB, the limit.")
            if cut:
                yield data[:cut], min(max(stored.tell() - size, size // 100) / total, 0.99)


def _last_row_end(data: bytes, quote: bytes) -> int:
    newline = b"\n" if b"\n" in data else b"\r"
    last = cut = data.rfind(newline, 0, len(data) - (newline == b"\r")) + 1
    inside = bool(quote) and quote in data and data.count(quote, 0, cut) % 2
    while inside:
        opening = data.rfind(quote, 0, cut)
        if last - opening > 2**18:
            return last  # a lone quote, as in 5" nails
        earlier = data.rfind(newline, 0, opening) + 1
        inside = not data.count(quote, earlier, cut) % 2
        cut = earlier
    return cut or last
