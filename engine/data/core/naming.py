"""Users' names and values inside one-line messages."""

import re
from collections.abc import Sequence

XML_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def shortened(text: str, most: int, *, middle: bool = False) -> str:
    """At most so many characters. Cut names in the middle: they often differ only at the end."""
    tail = most // 3 if middle else 0
    return text if len(text) <= most else f"{text[: most - 1 - tail]}…{text[len(text) - tail :]}"


def quoted(text: str, width: int = 40) -> str:
    """A user's text for a one-line message."""
    return f"“{shortened(' '.join(text.split()), width)}”"


def listed(items: Sequence[str], most: int = 5) -> str:
    """Such as "a, b and c" or "a, b and 7 more"."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def words_of(name: str) -> list[str]:
    """The words of a column's name, in lower case: "patientID_2" has patient and id."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
