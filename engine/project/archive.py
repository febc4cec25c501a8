"""Arrays and texts as members of a zip file, moved a block at a time so that no copy is held."""

import io
import math
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import msgspec
import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike

from engine.arrays import Array

BLOCK = 1 << 17
# Work on texts holds the GIL, so it is done in runs of this many.
TEXT_RUN = 20_000
# Each type holds every value of the one before it.
_NARROWER = {"f": (np.int8, np.int16, np.float32), "i": (np.int8, np.int16)}
_NUMBER_KINDS = "biuf"

# Hears how many values were just moved, and may raise Cancelled.
Advance = Callable[[int], None]


def _blocks(array: Array) -> Iterator[Array]:
    flat = array.reshape(-1)
    return (flat[begin : begin + BLOCK] for begin in range(0, len(flat), BLOCK))


def _holds(dtype: DTypeLike, block: Array) -> bool:
    with np.errstate(invalid="ignore", over="ignore"):
        narrowed = block.astype(dtype)
    same = narrowed == block
    if narrowed.dtype.kind == "f":
        same |= np.isnan(narrowed)
    return bool(same.all())


def narrowest_type(values: Array) -> DTypeLike:
    """The smallest type that holds every value exactly."""
    possible = list(_NARROWER[values.dtype.kind])
    for block in _blocks(values):
        while possible and not _holds(possible[0], block):
            del possible[0]
    return possible[0] if possible else values.dtype


def write_array(
    archive: zipfile.ZipFile, name: str, array: Array, dtype: DTypeLike, advance: Advance
) -> None:
    stored = np.dtype(dtype).newbyteorder("<")
    if stored.kind not in _NUMBER_KINDS:
        raise TypeError(f"{name} is not an array of plain numbers")
    header = {"descr": stored.str, "fortran_order": False, "shape": array.shape}
    with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
        npy.write_array_header_1_0(member, header)
        for block in _blocks(array):
            member.write(np.ascontiguousarray(block, stored).data.cast("B"))
            advance(len(block))


@lru_cache(64)
def _parsed_header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[np.generic]]:
    """A .npy header, cached because most columns share one and parsing it is slow."""
    return npy.read_array_header_1_0(io.BytesIO(header))


def read_array(
    archive: zipfile.ZipFile,
    name: str,
    advance: Advance,
    dtype: DTypeLike | None = None,
    length: int | None = None,
) -> Array:
    """Widened to `dtype` and checked against `length`, if given. Raises ValueError if damaged."""
    with archive.open(name) as member:
        if npy.read_magic(member) != (1, 0):
            raise ValueError(f"{name} is not an array")
        size_bytes = member.read(2)
        header = size_bytes + member.read(int.from_bytes(size_bytes, "little"))
        shape, by_column, stored = _parsed_header(header)
        if by_column or stored.kind not in _NUMBER_KINDS:
            raise ValueError(f"{name} is not an array of plain numbers")
        size = archive.getinfo(name).file_size - member.tell()
        if math.prod(shape) * stored.itemsize != size or (length and shape != (length,)):
            raise ValueError(f"{name} has the wrong size")
        wanted = np.dtype(dtype or stored.newbyteorder("="))
        if not np.can_cast(stored, wanted):
            raise ValueError(f"{name} holds the wrong type of number")
        array = np.empty(shape, wanted)
        for block in _blocks(array):
            content = member.read(len(block) * stored.itemsize)
            block[:] = np.frombuffer(content, stored, len(block))
            advance(len(block))
    return array


def runs_of(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    return (texts[begin : begin + TEXT_RUN] for begin in range(0, len(texts), TEXT_RUN))


def write_texts(
    archive: zipfile.ZipFile, name: str, texts: Sequence[str], advance: Advance
) -> None:
    """A JSON array on each line."""
    with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
        for run in runs_of(texts):
            member.write(msgspec.json.encode(run) + b"\n")
            advance(0)


def read_texts(archive: zipfile.ZipFile, name: str, advance: Advance) -> tuple[str, ...]:
    texts: list[str] = []
    with archive.open(name) as member:
        for line in io.BufferedReader(member, BLOCK):  # type: ignore[type-var]
            texts += msgspec.json.decode(line, type=list[str])
            advance(0)
    return tuple(texts)
