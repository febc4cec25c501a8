"""Names, literals and lines as SAS takes them."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import count, groupby

from engine.data.core.naming import quoted
from engine.errors import UserError
from engine.export.wording import identifier, one_line

LONGEST_NAME = 32
# Batch SAS may cut a line at 256 bytes, and warns of a literal of over 262.
_WIDTH, _LONGEST_PIECE = 100, 80
_LONGEST_TEXT = 16_000
_AUTOMATIC = {"_n_", "_error_", "_all_", "_numeric_", "_character_", "_char_", "_iorc_"}
_OPERATORS = {"and", "or", "not", "in", "eq", "ne", "lt", "le", "gt", "ge", "min", "max", "of"}


def refusal(what: str, name: str, reason: str) -> UserError:
    return UserError(f"SAS cannot take the {what} {quoted(one_line(name[:80]))}: {reason}.")


def stored_name(column: str) -> str:
    """As much of a column's name as a SAS data set holds."""
    return column.encode()[:LONGEST_NAME].decode(errors="ignore").rstrip()


def variable(column: str, others: Iterable[str]) -> str:
    """The code for a column of the data set, whose other columns are `others`."""
    name = stored_name(column)
    if not name.isprintable() or name.lower() in _AUTOMATIC:
        raise refusal("column", column, "no variable can have this name")
    for other in others:
        if other != column and stored_name(other).lower() == name.lower():
            reason = f"names ignore case and end at {LONGEST_NAME} bytes, so it is the same as"
            raise refusal("column", column, f"{reason} {quoted(one_line(other))}")
    is_plain = re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in _OPERATORS
    return name if is_plain else f"{_in_quotes(name)}n"


def new_name(wanted: str, taken: set[str], prefix: str = "") -> str:
    """A plain name that is not in `taken`, to which it is added in lower case."""
    stem = prefix + identifier(wanted)
    endings = (f"_{copy}" if copy > 1 else "" for copy in count(1))
    names = (stem[: LONGEST_NAME - len(ending)] + ending for ending in endings)
    name = next(each for each in names if each not in taken and each not in _OPERATORS)
    taken.add(name)
    return name


def _in_quotes(text: str) -> str:
    """Single quotes, in which & and % start no macro."""
    return "'" + text.replace("'", "''") + "'"


def pieces(text: str) -> list[str]:
    """Literals that make the text when joined, each short enough for a line."""
    if len(text.encode()) > _LONGEST_TEXT:
        raise refusal("text", text, f"it is longer than {_LONGEST_TEXT:,} bytes")
    found = []
    for is_control, signs in groupby(text, lambda sign: sign < " " or sign == "\x7f"):
        run = "".join(signs)
        size = _LONGEST_PIECE if run.isascii() and not is_control else _LONGEST_PIECE // 2
        for part in (run[at : at + size] for at in range(0, len(run), size)):
            found.append(f"'{part.encode().hex().upper()}'x" if is_control else _in_quotes(part))
    return found or ["' '"]


def literal(text: str) -> str:
    return " || ".join(pieces(text))


def any_sign(signs: str) -> str:
    """A pattern for one of a bracket's signs. Patterns match bytes, so a wide one stands alone."""
    narrow = "".join(sign for sign in signs if sign.isascii())
    wide = [sign for sign in signs if not sign.isascii()]
    return f"(?:{'|'.join([f'[{narrow}]'] * bool(narrow) + wide)})" if wide else f"[{narrow}]"


def pattern(regex: str, replacement: str | None = None) -> str:
    """The first argument of PRXMATCH, or of PRXCHANGE. The o has it compiled only once."""
    regex = re.sub(r"\[(.*?)\]", lambda found: any_sign(found[1]), regex).replace("/", r"\/")
    return literal(f"/{regex}/o" if replacement is None else f"s/{regex}/{replacement}/o")


def comment(text: str) -> list[str]:
    lines = textwrap.wrap(one_line(text).replace("*/", "* /"), 90 if text.isascii() else 55)
    return [f"/* {line} */" for line in lines]


def wrapped(statement: str) -> Iterator[str]:
    """Broken at spaces outside quotes."""
    if len(statement.encode()) <= _WIDTH or statement.lstrip().startswith("/*"):
        yield statement
        return
    margin = statement[: len(statement) - len(statement.lstrip())]
    first, *words = re.findall(r"/\*[^']*?\*/|(?:'[^']*'|[^ '])+", statement)
    line = margin + first
    for word in words:
        if len(f"{line} {word}".encode()) > _WIDTH:
            yield line
            line = f"{margin}   "
        line += f" {word}"
    yield line
