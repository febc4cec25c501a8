"""Treewright: the window, or a batch command if the first argument names one."""

import atexit
import gc
import os
import sys
from pathlib import Path
from typing import NoReturn

from engine import __version__
from engine.commands.running import Command, Parser, run_command
from engine.commands.streams import prepare_streams
from engine.data.core.memory import memory_budget, parse_size
from engine.errors import UserError
from engine.trees.kernels.precompile import COMPILE_FLAG, compile_part, start_compiling

COMMANDS = {
    "inspect": Command("engine.commands.inspect", "show how a data file is read"),
    "fit": Command("engine.commands.fit", "fit a model and save it as a project"),
    "candidates": Command("engine.commands.candidates", "rank each column's best test at a node"),
    "evaluate": Command("engine.commands.evaluate", "measure a project's model"),
    "leaves": Command("engine.commands.leaves", "list a tree's leaves as a gains table"),
    "predict": Command("engine.commands.predict", "score a data file"),
    "refresh": Command("engine.commands.refresh", "carry a project on to a later data file"),
    "export": Command("gui.exporting.command", "write a diagram, rules, code or a report"),
}


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:
        arguments = sys.argv[1:]
        # Searching the libraries' objects for garbage, as they load and at exit, finds none.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    if len(arguments) == 2 and arguments[0] == COMPILE_FLAG:
        compile_part(int(arguments[1]))
        return 0
    if arguments and arguments[0] in COMMANDS:
        return run_command(arguments[0], COMMANDS[arguments[0]], arguments[1:])
    if not {"-h", "--help", "--version"}.isdisjoint(arguments):
        prepare_streams()
    listing = "\n".join(f"  {name:<12}{each.purpose}" for name, each in COMMANDS.items())
    parser = Parser(
        "treewright",
        "A workbench for decision trees. Without a command it opens the window.",
        f"commands (treewright COMMAND --help says more):\n{listing}",
    )
    parser.add_argument("file", nargs="?", type=Path, help="a table, a folder or a project to open")
    parser.add_argument("--target", metavar="COL", help="the column to predict")
    parser.add_argument("--memory", metavar="SIZE", help="the most memory to use, such as 1GB")
    parser.add_argument("--version", action="version", version=f"Treewright {__version__}")
    options = parser.parse_args(arguments)
    if options.target is not None and options.file is None:
        parser.error("--target needs a table to open.")
    try:
        budget = None if options.memory is None else parse_size(options.memory)
    except UserError as error:
        parser.error(str(error))
    start_compiling()
    from gui.application import run_window

    with memory_budget(budget):
        return run_window(options.file, options.target)


def run_and_exit() -> NoReturn:
    status = main()
    if not status and sys.argv[1:] and sys.argv[1] in COMMANDS:
        # Freeing every module would add a twentieth to the time of a short command.
        atexit._run_exitfuncs()
        sys.stdout.flush()
        os._exit(0)
    sys.exit(status)


if __name__ == "__main__":
    run_and_exit()
