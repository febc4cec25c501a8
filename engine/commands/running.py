"""What all batch commands share: arguments, output and errors.

A command is a module with `add_arguments(parser)` and `run(arguments) -> Outcome`.
"""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NamedTuple, NoReturn

import msgspec

from engine.commands.streams import prepare_streams, reader_has_left
from engine.data.core.memory import memory_budget
from engine.errors import UserError


class Command(NamedTuple):
    module: str
    purpose: str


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

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Ends with status 2 if what the block prints cannot be written."""
        try:
            yield
            sys.stdout.flush()
        except OSError as error:
            # Python would flush again on leaving.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not reader_has_left(error):
                self.error(f"Cannot write the output: {error.strerror or error}.")

    def _print_message(self, message: str, file: Any = None) -> None:
        """argparse's own ignores a failure to write --help or --version."""
        if file is None or file is not sys.stdout:
            super()._print_message(message, file)
            return
        with self.writing():
            file.write(message)


def command_parser(name: str, entry: Command) -> Parser:
    parser = Parser(f"treewright {name}", f"{entry.purpose.capitalize()}.")
    import_module(entry.module).add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def run_command(name: str, entry: Command, arguments: list[str]) -> int:
    prepare_streams()
    parser = command_parser(name, entry)
    options = parser.parse_args(arguments)
    try:
        with memory_budget(getattr(options, "memory", None)):
            outcome: Outcome = import_module(entry.module).run(options)
    except (UserError, MemoryError) as error:
        cause = str(error) if isinstance(error, UserError) else "There is not enough free memory."
        print(f"{parser.prog}: {' '.join(cause.splitlines())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    with parser.writing():
        _print(outcome, options.json)
    return 0


def _print(outcome: Outcome, as_json: bool) -> None:
    for note in outcome.notes:
        print(note, file=sys.stderr)
    if as_json:
        encoded = msgspec.json.encode(outcome.data, enc_hook=lambda scalar: scalar.tolist())
        sys.stdout.buffer.write(encoded + b"\n")
    elif outcome.text:
        print(outcome.text)
