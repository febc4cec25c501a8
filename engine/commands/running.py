"""What all batch commands share: arguments, output and errors.

A command is a module with `add_arguments(parser)` and `run(arguments) -> Outcome`.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NamedTuple, NoReturn

import msgspec

from engine.errors import UserError

COMMANDS = {
    "inspect": "show how a data file is read",
    "fit": "fit a model and save it as a project",
    "candidates": "rank each column's best test at a node",
    "evaluate": "measure a project's model",
    "predict": "score a data file",
    "export": "write a diagram, rules, code or a report",
}
# Exports that draw need Qt, which the engine may not import.
_MODULES = {"export": "gui.exporting.command"}


class Outcome(NamedTuple):
    """`data` is printed for --json (NaN as null), or else `text`. Notes go to standard error."""

    data: dict[str, Any]
    text: str
    notes: Sequence[str] = ()


class Parser(argparse.ArgumentParser):
    def __init__(self, name: str, description: str, epilog: str | None = None) -> None:
        super().__init__(
            prog=name,
            description=description,
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def text_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Columns padded to line up."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in (header, *rows))
    return "\n".join(lines)


def run_command(name: str, arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    command = import_module(_MODULES.get(name, f"engine.commands.{name}"))
    parser = Parser(f"treewright {name}", f"{COMMANDS[name].capitalize()}.")
    command.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_args(arguments)
    try:
        outcome: Outcome = command.run(options)
    except (UserError, MemoryError) as error:
        cause = str(error) if isinstance(error, UserError) else "There is not enough free memory."
        print(f"{parser.prog}: {' '.join(cause.splitlines())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    try:
        _print(outcome, options.json)
    except BrokenPipeError:
        # The reader, such as head, has seen enough. Python would flush again on leaving.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _print(outcome: Outcome, as_json: bool) -> None:
    for note in outcome.notes:
        print(note, file=sys.stderr)
    if as_json:
        encoded = msgspec.json.encode(outcome.data, enc_hook=lambda scalar: scalar.tolist())
        sys.stdout.buffer.write(encoded + b"\n")
    elif outcome.text:
        print(outcome.text)
    sys.stdout.flush()
