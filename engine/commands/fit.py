"""treewright fit DATA --target COL -o PROJECT"""

import time
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path

from engine.commands.reading_flags import add_reading_flags, reading_options
from engine.commands.regression_flags import add_flags as add_regression_flags
from engine.commands.running import Outcome
from engine.commands.tree_flags import SETTING_NAMES, add_tree_flags, flag, tree_settings
from engine.data.core.formatting import counted
from engine.data.core.options import ReadOptions
from engine.data.core.partition import DEFAULT_SEED, PartitionSettings
from engine.data.core.problem import Problem
from engine.data.core.roles import Role, Roles
from engine.data.core.table import Table
from engine.data.reading.proposals import propose_roles, role_notes, settle_target
from engine.errors import UserError
from engine.model.protocol import Recipe
from engine.models.families import FAMILIES
from engine.progress import Progress
from engine.project.columns import reassigned
from engine.project.file import save_project
from engine.project.project import Project
from engine.trees.kernels.precompile import loading_kernels

_FAMILY_OF = {method: name for name, family in FAMILIES.items() for method in family.methods}
_NUMERIC_METHODS = ("linear", "poisson", "cox")
_REGRESSION_FLAGS = "reference exposure interaction no_intercept robust screen backward keep"
# The families that each flag means something to.
_FLAG_FAMILIES = {
    **dict.fromkeys((*SETTING_NAMES, "preset", "class_weight", "cost"), ("tree",)),
    **dict.fromkeys(("min_leaf", "max_depth"), ("tree", "forest")),
    **dict.fromkeys(_REGRESSION_FLAGS.split(), ("regression",)),
    "trees": ("forest", "baseline"),
    "stop_when_stable": ("forest",),
}


def share(text: str) -> float:
    """Such as 0.25 or 1/3."""
    part, _, whole = text.partition("/")
    return float(part) / (float(whole or 1) or float("nan"))


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA")
    add("--target", required=True, metavar="COL", help="the column to predict")
    add("-o", "--output", required=True, type=Path, metavar="PROJECT.treewright")
    add("--model", choices=_FAMILY_OF, default="tree", metavar="NAME", help=", ".join(_FAMILY_OF))
    add("--holdout", type=share, metavar="FRACTION", help="1/3 by default, or 0 below 150 rows")
    add("--seed", type=int, default=DEFAULT_SEED, metavar="N")
    add("--trees", type=int, metavar="N", help="for forests and boosting; 100 by default")
    add("--stop-when-stable", action="store_true", help="end a forest once its votes settle")
    for name, metavar, text in (
        ("--ignore", "COL", "leave a column out"),
        ("--use", "COL", "bring back a column set aside as an identifier"),
        ("--reference", "COL=LEVEL", "a regression's reference level"),
    ):
        add(name, action="append", default=[], metavar=metavar, help=f"{text} (repeatable)")
    add("--weight", metavar="COL", help="row weights")
    add("--event", metavar="COL", help="for cox, whose target is the time: the event column")
    add_tree_flags(parser)
    add_regression_flags(parser)
    add_reading_flags(parser)


def run(arguments: Namespace) -> Outcome:
    family, progress = _FAMILY_OF[arguments.model], Progress()
    _refuse_foreign_flags(arguments, family)
    options = reading_options(arguments)
    with (
        loading_kernels("engine.trees.fitting.fit")
        if family in ("tree", "forest")
        else nullcontext()
    ):
        from engine.data.reading.read import read_table

        started = time.perf_counter()
        table, roles = _with_roles(
            read_table(arguments.data, options, progress), options, arguments
        )
        read = time.perf_counter() - started
    if family == "regression":
        # Like loading the kernels, loading statsmodels is no part of the time to fit.
        import_module("engine.models.regressions.fitting")
    started = time.perf_counter()
    partition = PartitionSettings(holdout=arguments.holdout, seed=arguments.seed)
    project = Project.start(table, roles, str(arguments.data.absolute()), options, partition)
    problem, rows = project.problem, project.partition.training
    problem.check()
    model = _recipe(arguments, family, problem).fit(problem, rows, progress)
    seconds = {"read": read, "fit": time.perf_counter() - started}
    project = project.with_model(model, arguments.model.replace("-", " ").capitalize())
    more = Outcome({}, "")
    if family == "regression":
        more = import_module("engine.commands.regression_output").fit_outcome(project, progress)
    save_project(arguments.output, project, {}, progress)
    notes = list(dict.fromkeys([*project.notes(), *role_notes(table, roles), *more.notes]))
    data = {"model": arguments.model, "seconds": seconds, **model.facts(), **more.data}
    headline = f"{project.active} on {counted(len(rows), 'training row')}: {model.summary()}"
    lines = (headline.removesuffix(": "), more.text, f"Saved as {arguments.output}")
    return Outcome({**data, "notes": notes}, "\n".join(filter(None, lines)), notes)


def _refuse_foreign_flags(arguments: Namespace, family: str) -> None:
    for name, families in _FLAG_FAMILIES.items():
        value = getattr(arguments, name)
        if family not in families and value is not None and value is not False and value != []:
            raise UserError(f"{flag(name)} does not apply to --model {arguments.model}.")
    if (arguments.event is None) == (arguments.model == "cox"):
        raise UserError("--model cox needs --event, and no other model takes it.")
    if not 0 <= arguments.seed < 2**32 or (arguments.trees is not None and arguments.trees < 1):
        raise UserError("--seed must be from 0 to 4294967295, and --trees at least 1.")
    if arguments.output.resolve() == arguments.data.resolve():
        raise UserError("The project would overwrite the data file. Give -o another name.")


def _with_roles(table: Table, options: ReadOptions, arguments: Namespace) -> tuple[Table, Roles]:
    roles = propose_roles(table, arguments.target)
    for names, role in (
        (arguments.use, Role.INPUT),
        (arguments.ignore, Role.IGNORED),
        ([arguments.weight] if arguments.weight else [], Role.WEIGHT),
        ([arguments.event] if arguments.event else [], Role.EVENT),
    ):
        if roles.target in names:
            raise UserError(f"{roles.target!r} is the target, so it can have no other role.")
        if names:
            roles = reassigned(roles, frozenset(table[name].name for name in names), role)
    chosen = (
        options.kind_of(roles.target) is not None
        or arguments.model in _NUMERIC_METHODS
        or arguments.criterion == "variance"
    )
    return settle_target(table, roles.target, chosen), roles


def _recipe(arguments: Namespace, family: str, problem: Problem) -> Recipe:
    if family == "tree":
        return tree_settings(arguments, problem)
    recipes = import_module(f"engine.commands.{family}_flags")
    recipe: Recipe = recipes.recipe_from_flags(arguments.model, arguments, problem)
    return recipe
