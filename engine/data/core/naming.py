"""Users' names and values inside one-line messages."""

import re
from collections.abc import Sequence

XML_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def quoted(text: str, width: int = 40) -> str:
    """A user's text for a one-line message."""
    line = " ".join(text.split())
    return f"“{line if len(line) <= width else line[: width - 1] + '…'}”"


def listed(items: Sequence[str], most: int = 5) -> str:
    """Such as "a, b and c" or "a, b and 7 more"."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))
