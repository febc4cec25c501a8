"""Which encoding a text file has."""

from __future__ import annotations

import codecs
import re

import chardet
import numpy as np
from msgspec.structs import replace

from engine.data.core.naming import shortened
from engine.data.core.options import ENCODINGS, AmbiguousFile, Choice, ReadOptions
from engine.errors import UserError

BINARY = "This is not a table: the file holds binary data, not text."
_CODE_PAGES = (
    "cp1252", "cp1250", "cp1251", "gb18030", "cp932", "cp949", "cp950", "cp1253", "cp1254",
    "cp1255", "cp1256", "koi8-r", "euc_jis_2004",
)  # fmt: skip
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][\x80-\xff@-~]*")
# Below this, the library takes Western words for others about as often as it is right.
_SURE = 0.03


def detect_encoding(data: bytes, options: ReadOptions) -> str | None:
    """None for plain ASCII, which says nothing: the first accent may come a million rows later."""
    if data.isascii() and b"\0" not in data:
        return None
    sample = data if b"\0" in data else _accented_words(data)
    found = chardet.detect(sample, include_encodings=_UNICODE + _CODE_PAGES, max_bytes=len(sample))
    if not found["encoding"]:
        raise UserError(BINARY)
    guess = codecs.lookup(found["encoding"]).name
    unsure = guess in _CODE_PAGES[1:] and found["confidence"] < _SURE
    if unsure and sample.decode(guess, "replace") != sample.decode("cp1252", "replace"):
        raise _question(sample, guess, options)
    return guess


def _accented_words(data: bytes) -> bytes:
    """Each once: digits and repeats would drown what little a table says of its language."""
    start = max(int((np.frombuffer(data, np.uint8) > 127).argmax()) - 20, 0)
    end = data.find(b"\n", start + 2**17)
    return b" ".join(dict.fromkeys(_WORD.findall(data[start : end if end > 0 else None])))


def _question(sample: bytes, guess: str, options: ReadOptions) -> AmbiguousFile:
    """With one choice for each different reading of the words."""
    choices: dict[str, Choice] = {}
    for name in dict.fromkeys((guess, *(each for each in ENCODINGS if each not in _UNICODE))):
        text = sample.decode(name, "replace")
        if "\ufffd" not in text:
            chosen = replace(options, encoding=name)
            shown = shortened(text, 40)
            choices.setdefault(text, Choice(ENCODINGS[name], chosen, f"--encoding {name}", shown))
    return AmbiguousFile(
        "The file does not say how its letters are encoded. Which of these looks right?",
        list(choices.values()),
    )
