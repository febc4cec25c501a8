"""From the texts of a column to its levels."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np
import pyarrow.compute as pc

from engine.arrays import Array
from engine.data.core.formatting import exact_number
from engine.data.reading.scales import scale_order, truth_of
from engine.data.reading.texts import Texts, as_arrow, as_numpy, bytes_of, pick, strings_of

_SHORT_WORDS = frozenset({"no", "si", "sì", "sí", "ja", "ok", "on", "up", "sim", "dry"})
_INITIALS = ({"y", "n"}, {"m", "f"}, {"t", "f"}, {"s", "n"}, {"j", "n"}, {"m", "w"})
# Full-width letters and signs, and spaces of other widths.
_LOOK_ALIKES = {0xA0: 32, 0x3000: 32, **{code + 0xFEE0: code for code in range(33, 127)}}
# Beyond this many levels nobody reads the list, and the plain order of bytes is far quicker.
_MOST_SORTED_BY_EYE = 5_000
# Beyond this many they are ids or free text, and stay as they come.
MOST_LEVELS_TIDIED = 200_000


def _plain(text: str) -> str:
    """Without the differences that cannot be seen."""
    return unicodedata.normalize("NFC", text).translate(_LOOK_ALIKES)


def word_key(text: str) -> str | None:
    """What all spellings of one word share. None for a code, in which case may carry meaning."""
    key = _plain(text).lower()
    if key in _SHORT_WORDS:
        return key
    words = re.findall(r"[^\W\d_]{3,}", key)
    # Genotypes (AaBb) and ratings (Aaa) are runs of repeated letters; words have a vowel.
    spoken = [
        word
        for word in words
        if not re.fullmatch(r"(?:(.)\1+)+", word)
        and (not word.isascii() or re.search("[aeiouy]", word))
    ]
    if not spoken or re.fullmatch(r"\S*\d\S*", key):
        return None
    usual = all(
        word.islower() or word.isupper() or word.istitle()
        for word in re.findall(r"[^\W\d_]+", text)
    )
    return key if usual or max(map(len, spoken)) >= 6 else None


def spelling_keys(texts: Sequence[str], all_lowered: Collection[str]) -> list[str]:
    """A key for each text, equal where two are spellings of one level.

    `all_lowered` is the whole column in lower case: y and Y are one level only beside n or N.
    """
    if all(len(text) == 1 for text in all_lowered) and set(all_lowered) in _INITIALS:
        return [text.lower() for text in texts]
    # The NUL keeps the code "aB" apart from every word's key.
    return [word_key(text) or "\0" + _plain(text) for text in texts]


def other_spellings(texts: Texts, count: Callable[[], Array]) -> dict[int, int]:
    """Among distinct texts: the position of each rarer spelling, with that of the commonest."""
    if 2 < len(texts) < 16 and (merged := _other_truths(strings_of(texts), count)):
        return merged
    lowered = pc.utf8_lower(texts)
    if bytes_of(texts)[0].max(initial=0) >= 128:
        lowered = pc.utf8_normalize(lowered, "NFKD")
    encoded = lowered.dictionary_encode()
    if len(encoded.dictionary) == len(texts):
        return {}
    group = as_numpy(encoded.indices, np.int32)
    shared = np.bincount(group)[group] > 1
    keys = spelling_keys(
        strings_of(pick(texts, shared)), encoded.dictionary.slice(0, 3).to_pylist()
    )
    members = defaultdict(list)
    for position, key in zip(np.flatnonzero(shared).tolist(), keys, strict=True):
        members[key].append(position)
    return _into_commonest(members.values(), count())


def _other_truths(texts: list[str], count: Callable[[], Array]) -> dict[int, int]:
    """Y, yes, TRUE and 1 in one column. A letter must have its word there: F may be female."""
    words = [text.lower() for text in texts if len(text) > 1]
    letters = {text.lower() for text in texts if len(text) == 1 and text.isalpha()}
    truths = [truth_of(text) for text in texts]
    if set(truths) != {True, False} or not words or letters - {word[0] for word in words}:
        return {}
    sides = ([at for at, truth in enumerate(truths) if truth is side] for side in (True, False))
    return _into_commonest(sides, count())


def _into_commonest(groups: Iterable[list[int]], counts: Array) -> dict[int, int]:
    merged = {}
    for positions in groups:
        commonest = max(positions, key=lambda position: counts[position])
        merged.update({position: commonest for position in positions if position != commonest})
    return merged


def are_plain_numbers(levels: Sequence[str]) -> bool:
    """Whether the levels are numbers in their shortest form, so that 1.0 can stand for 1."""
    try:
        return all(exact_number(float(level)) == level for level in levels)
    except ValueError:
        return False


def _reading_order(text: str) -> tuple[float, list[str], str]:
    number = float(text) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text) else np.inf
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.casefold()))
    runs = re.split(r"([0-9]+)", plain)
    return number, [run.zfill(20) if run.isdigit() else run for run in runs], text


def sorted_levels(texts: Texts) -> tuple[tuple[str, ...], Array]:
    """Distinct texts in reading order (2 before 10, low before high), and their old positions."""
    if len(texts) > MOST_LEVELS_TIDIED:
        return tuple(strings_of(texts)), np.arange(len(texts))
    if len(texts) > _MOST_SORTED_BY_EYE:
        order = as_numpy(pc.sort_indices(texts), np.int64)
        return tuple(strings_of(texts.take(as_arrow(order)))), order
    strings = strings_of(texts)
    positions = sorted(range(len(strings)), key=lambda position: _reading_order(strings[position]))
    # Two classes keep the order of the alphabet, by which the positive one is proposed.
    if len(strings) > 2:
        positions = scale_order(strings) or positions
    return tuple(strings[position] for position in positions), np.array(positions, np.int64)
