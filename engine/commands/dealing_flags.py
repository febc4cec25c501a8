"""The flags of `fit` that say how rows are dealt."""

from argparse import ArgumentParser, Namespace
from typing import Any

from engine.data.core.dealing import Dealing
from engine.errors import UserError
from engine.project.project import Project


def add_dealing_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "how rows are dealt", "By default by a repeating id, by time or by copies, or at random."
    ).add_argument
    add("--group", metavar="COL", help="rows with the same value stay on one side of every split")
    add(
        "--hold-out-from",
        metavar="COL=VALUE",
        help="hold out the rows at or above a date or number, or with a level;"
        " without a value, the --holdout share with the latest dates",
    )
    add("--random-rows", action="store_true", help="deal single rows at random, in any table")


def flagged_dealing(arguments: Namespace) -> Dealing | None:
    """None leaves it to the table."""
    group, rule = arguments.group, arguments.hold_out_from
    if group is None and rule is None:
        return Dealing() if arguments.random_rows else None
    if arguments.random_rows:
        raise UserError("--random-rows goes with neither --group nor --hold-out-from.")
    if rule is None:
        return Dealing(group=group)
    column, _, start = rule.partition("=")
    if start and getattr(arguments, "--holdout") is not None:
        raise UserError("--hold-out-from COL=VALUE says which rows are held out: drop --holdout.")
    return Dealing(group=group, by=column, start=start)


def dealing_data(project: Project) -> dict[str, Any]:
    dealing = project.problem.dealing
    return {
        "group": dealing.group,
        "copies": bool(dealing.copies),
        "by": dealing.by,
        "from": dealing.start or None,
        "automatic": dealing.automatic,
        "text": project.dealing_line,
    }
