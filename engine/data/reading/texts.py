"""Small operations on Arrow arrays of text."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array, Mask

Texts: TypeAlias = Any  # pyarrow.StringArray without nulls

_MANY_TEXTS = 100_000

# Arrow's own conversions to and from Python and NumPy import pandas, which costs as much as
# reading half a million rows. The functions here go through buffers instead.


def texts_of(strings: Iterable[str]) -> Texts:
    encoded = [string.encode(errors="replace") for string in strings]
    offsets = np.zeros(len(encoded) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, encoded), np.int32, len(encoded)), out=offsets[1:])
    return pa.StringArray.from_buffers(
        len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
    )


def strings_of(texts: Texts) -> list[str]:
    """In slices, so that other threads get their turn."""
    strings: list[str] = []
    for start in range(0, len(texts), 20_000):
        strings += texts.slice(start, 20_000).to_pylist()
    return strings


def as_numpy(array: Any, dtype: type[np.generic]) -> Array:
    """A read-only view of a numeric array, whose type `dtype` names. Nulls hold junk."""
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype().itemsize)


def as_mask(array: Any) -> Mask:
    return as_numpy(pc.cast(array, pa.uint8()), np.uint8).astype(bool)


def as_arrow(values: Array, known: Mask | None = None) -> Any:
    """Numbers, which are null where they are not `known`."""
    data = pa.py_buffer(np.ascontiguousarray(values))
    valid = None if known is None else pa.py_buffer(np.packbits(known, bitorder="little"))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, data])


def pick(array: Any, mask: Mask) -> Any:
    return array if mask.all() else array.take(as_arrow(np.flatnonzero(mask)))


def bytes_of(texts: Texts) -> tuple[Array, Array]:
    """All the bytes, and where each cell starts in them, with one last entry for the end."""
    _, offsets, data = texts.buffers()
    if not len(texts) or data is None:
        return np.empty(0, np.uint8), np.zeros(len(texts) + 1, np.int32)
    starts = np.frombuffer(offsets, np.int32, len(texts) + 1, texts.offset * 4)
    first = starts[0]
    return np.frombuffer(data, np.uint8)[first : starts[-1]], starts - first if first else starts


def holds(texts: Texts, character: str) -> bool:
    return bool((bytes_of(texts)[0] == ord(character)).any())


def blank(texts: Texts) -> Mask:
    starts = bytes_of(texts)[1]
    empty: Mask = starts[1:] == starts[:-1]
    return empty


def blanks_as_nulls(texts: Any) -> Any:
    """`texts` may be in chunks, and may have nulls already."""
    return pc.if_else(pc.equal(texts, texts_of([""])[0]), pa.nulls(1, texts.type)[0], texts)


def matches(texts: Texts, pattern: str) -> Mask:
    return as_mask(pc.match_substring_regex(texts, pattern))


def among(texts: Texts, strings: Iterable[str]) -> Mask:
    return as_mask(pc.is_in(texts, value_set=texts_of(strings)))


def distinct_texts(texts: Texts) -> tuple[Texts, Array]:
    """Each text once, in order of appearance, and every cell's position among them."""
    if len(texts) > _MANY_TEXTS and _endings_differ(texts):
        return texts, np.arange(len(texts), dtype=np.int32)
    encoded = texts.dictionary_encode()
    return encoded.dictionary, as_numpy(encoded.indices, np.int32)


def _endings_differ(texts: Texts) -> bool:
    """Ids nearly always differ in their last 8 bytes, which sort far quicker than texts hash."""
    data, starts = bytes_of(texts)
    padded = np.concatenate([np.zeros(8, np.uint8), data])
    endings = np.ndarray(len(data) + 1, "<u8", padded, strides=(1,))[starts[1:]]
    # A shorter cell's ending must not hold the bytes of the cell before it.
    endings >>= (8 * np.maximum(8 - np.diff(starts), 0)).astype(np.uint64)
    endings.sort()
    return bool((endings[1:] != endings[:-1]).all())


def shapes_of(texts: Texts) -> tuple[list[str], Array]:
    """The distinct shapes of the cells, and each cell's position among them.

    In a shape every digit is a 9, except a 0 that starts a run of digits. A column has few shapes,
    so each can be studied in Python.
    """
    encoded = shaped(texts).dictionary_encode()
    return strings_of(encoded.dictionary), as_numpy(encoded.indices, np.int32)


def shaped(texts: Texts) -> Texts:
    data, starts = bytes_of(texts)
    digit = is_digit(data)
    follows = np.append(False, digit)
    follows[starts] = False
    nines = np.where(digit & (follows[:-1] | (data != ord("0"))), np.uint8(ord("9")), data)
    return from_bytes(nines, starts)


def is_digit(data: Array) -> Mask:
    return data - np.uint8(ord("0")) < 10


def from_bytes(data: Array, starts: Array) -> Texts:
    return pa.StringArray.from_buffers(len(starts) - 1, pa.py_buffer(starts), pa.py_buffer(data))


def is_text(array: Any) -> bool:
    kind = array.type
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind)) or (
        pa.types.is_dictionary(kind)
    )


def spelled_out_bytes(array: Any) -> int:
    """The size of an array once every row holds its own value, and not a code for it."""
    if not (pa.types.is_dictionary(array.type) and pa.types.is_string(array.type.value_type)):
        return int(array.nbytes)
    return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)


def trimmed(texts: Texts) -> Texts:
    data, _ = bytes_of(texts)
    if not len(data) or (data.min() > 32 and data.max() < 128):
        return texts
    return pc.utf8_trim_whitespace(texts)


def as_texts(array: Any) -> Texts:
    """Any array as text, with blanks for nulls."""
    if pa.types.is_floating(array.type):
        array = _floats_as_texts(array)
    if not pa.types.is_string(array.type):
        array = pc.cast(array, pa.string())
    return pc.fill_null(array, texts_of([""])[0]) if array.null_count else array


def _floats_as_texts(array: Any) -> Any:
    """Arrow would write a long whole number, such as an account's, with an exponent."""
    array = pc.if_else(pc.is_nan(array), pa.nulls(len(array), array.type), array)
    texts = pc.cast(array, pa.string())
    if not pa.types.is_float64(array.type) or not holds(texts, "+"):
        return texts
    values = as_numpy(array, np.float64)
    whole = (np.abs(values) < 2.0**63) & (values == np.floor(values)) & as_mask(array.is_valid())
    digits = pc.cast(as_arrow(np.where(whole, values, 0).astype(np.int64), whole), pa.string())
    return pc.coalesce(digits, texts)
