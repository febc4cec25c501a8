"""Keeping text from running as a formula when a spreadsheet opens or pastes it."""

import re

# Both patterns suit Python's engine and Arrow's alike.
FORMULA_START = "^[ \t\r\n\u00a0]*[-+=@＝＋－＠]"
# Signed amounts such as -5, -1.200,75 €, -$3, +2 % and -4 kg, and dashes that stand for "no value".
HARMLESS = (
    r"^ *(?:-+|\+|[-+] ?(?:R?[$€£¥] ?)?(?:[0-9][0-9.,']*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
    r" ?(?:[%$€£¥]|[A-Za-z°]{1,4})?|-[0-9]+:[0-9:.]+|-(?:[Ii]nf|Infinity)) *$"
)
_FORMULA_START, _HARMLESS = re.compile(FORMULA_START), re.compile(HARMLESS)


def guarded(cell: str) -> str:
    """With an apostrophe in front if a spreadsheet would take it for a formula."""
    return f"'{cell}" if _FORMULA_START.match(cell) and not _HARMLESS.fullmatch(cell) else cell
