"""treewright fit DATA --target COL -o PROJECT"""

import time
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
from msgspec import structs

from engine.commands import flags
from engine.commands.dealing_flags import add_dealing_flags, dealing_data, flagged_dealing
from engine.commands.preparation_flags import add_preparation_flags, with_flagged_steps
from engine.commands.project_flags import add_positive_flag, with_positive
from engine.commands.reading_flags import add_reading_flags, reading_options
from engine.commands.running import Outcome
from engine.data.core.formatting import counted
from engine.data.core.partition import PartitionSettings
from engine.data.core.problem import Problem, TargetKind
from engine.data.core.roles import Role, Roles
from engine.data.core.sampled import sampled_share
from engine.data.core.table import Table
from engine.data.reading.proposals import propose_roles, role_notes, settle_target
from engine.errors import UserError
from engine.files import refuse_to_replace
from engine.model.family import Family
from engine.model.protocol import Recipe
from engine.models.families import families, model_kinds
from engine.progress import Progress
from engine.project.columns import reassigned
from engine.project.dealing import checked
from engine.project.file import save_project
from engine.project.project import Project
from engine.project.targets import leak_notes, with_classes_in_scope, without_leaks
from engine.settings import declared
from engine.trees.core.settings import TreeSettings
from engine.trees.kernels.precompile import loading_kernels


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA")
    add("--target", required=True, metavar="COL", help="the column to predict")
    add("-o", "--output", required=True, type=Path, metavar="PROJECT.treewright")
    kinds = model_kinds()
    add("--model", choices=kinds, default="tree", metavar="NAME", help=", ".join(kinds))
    presets = [name for family in families().values() for name in family.presets]
    add("--preset", choices=presets, help="a bundle of the flags below, which override it")
    for name, text in (
        ("--ignore", "leave a column out"),
        ("--use", "bring back a column that was set aside"),
    ):
        add(name, action="append", default=[], metavar="COL", help=f"{text} (repeatable)")
    add("--weight", metavar="COL", help="row weights")
    add("--count", metavar="COL", help="how many cases each row stands for")
    add("--event", metavar="COL", help="for a survival tree or cox, whose target is the time")
    add("--event-value", metavar="VALUE", help="what marks an event, if that is not plain")
    add_positive_flag(parser)
    recipes = {
        name: type(kind.recipe) for name, each in families().items() for kind in each.kinds.values()
    }
    flags.add_flags(parser, {"rows": PartitionSettings, **recipes})
    add_preparation_flags(parser)
    add_dealing_flags(parser)
    add_reading_flags(parser)
    add("--spark", metavar="MASTER", help="grow the tree on this Spark")


def run(arguments: Namespace) -> Outcome:
    family = next(each for each in families().values() if arguments.model in each.kinds)
    given, progress = flags.given_flags(arguments), Progress()
    partition = flags.with_flags(PartitionSettings(), given)
    kind = family.kinds[arguments.model]
    flags.refuse_foreign(given, f"--model {arguments.model}", partition, kind.recipe)
    recipe = _recipe(arguments, family)
    if arguments.event is None and recipe.target_kind is TargetKind.SURVIVAL:
        needs = "--criterion deviance" if "--criterion" in given else f"--model {arguments.model}"
        raise UserError(f"{needs} needs --event.")
    if arguments.event is None and arguments.event_value is not None:
        raise UserError("--event-value needs --event.")
    if arguments.event is not None and not recipe.allows_for_censoring:
        raise UserError(
            f"--model {arguments.model} does not take --event: only tree and cox allow for"
            " censored times."
        )
    refuse_to_replace(arguments.output, arguments.data, "the data file")
    options, dealing = reading_options(arguments), flagged_dealing(arguments)
    if arguments.spark is not None:
        from engine.streaming.spark import check_spark

        check_spark()
    with loading_kernels(family.fitting) if family.uses_kernels else nullcontext():
        from engine.data.reading.sampling import open_table

        started = time.perf_counter()
        table, sampled = open_table(
            arguments.data, options, progress, to_scan=arguments.spark is not None
        )
        table, cautions = with_flagged_steps(table, arguments)
        roles = _roles(table, arguments, sampled_share(sampled))
        chosen = options.kind_of(roles.target) is not None or recipe.target_kind is not None
        chosen |= arguments.event is not None
        table = settle_target(table, roles.target, chosen)
        table, roles = with_classes_in_scope(table, roles)
        roles = without_leaks(table, roles, arguments.use)
        read = time.perf_counter() - started
    if family.fitting:
        # Loading libraries is no part of the time to fit.
        import_module(family.fitting)
    started = time.perf_counter()
    if dealing is not None:
        roles, dealing = checked(Problem(table, roles), dealing, sampled)
        roles = reassigned(roles, frozenset(arguments.use) & roles.identifiers, Role.INPUT)
    source = str(arguments.data.absolute())
    project = Project.start(table, roles, source, options, partition, dealing, sampled)
    if sampled is not None:
        from engine.streaming.levels import with_all_levels

        # The flags may name a class that the sample lacks.
        project = with_all_levels(project, (), progress)
    problem, rows = project.problem, project.partition.training
    problem.check()
    if arguments.event is not None and problem.has_classes:
        raise UserError(f"--event needs times as the target, but {roles.target!r} has classes.")
    project = with_positive(project, arguments.positive)
    recipe = _recipe(arguments, family, problem)
    if problem.has_classes:
        recipe = recipe.with_positive(problem.classes[project.positive])
    name = arguments.model.replace("-", " ").capitalize()
    project, limits = _fitted(project, recipe, name, arguments.spark, progress)
    model, size = project.models[name], project.problem.counted(rows, "training")
    fitted_on = "sample" if project.sampled else "all rows"
    if project.tree and project.tree.grown_on_all:
        limits += project.tree.all_counts.notes() if project.tree.all_counts else []
        size = counted(int(project.tree.shown_tally.rows[0]), f"training {problem.noun}")
        fitted_on = "all rows"
    seconds = {"read": read, "fit": time.perf_counter() - started}
    more = (
        resolve_name(family.fit_output)(project, progress) if family.fit_output else Outcome({}, "")
    )
    save_project(arguments.output, project, {}, progress)
    notes = [
        *cautions,
        *limits,
        *recipe.notes(),
        *project.notes(),
        *leak_notes(table, roles),
        *role_notes(table, roles, name_flags=True),
    ]
    notes = list(dict.fromkeys([*notes, *more.notes]))
    data = {"model": arguments.model, "seconds": seconds, **model.facts(), **more.data}
    headline = f"{project.active} on {size}: {model.summary()}"
    data |= {"dealing": dealing_data(project), "fitted_on": fitted_on}
    dealt = "" if project.dealing_line in notes else project.dealing_line
    lines = (headline.removesuffix(": "), dealt, more.text, f"Saved as {arguments.output}")
    return Outcome({**data, "notes": notes}, "\n".join(filter(None, lines)), notes)


def _fitted(
    project: Project, recipe: Recipe, name: str, master: str | None, progress: Progress
) -> tuple[Project, list[str]]:
    """On all the rows where that can be done, or else with a note that says why not."""
    problem = project.problem
    notes = [] if master is None else ["Spark was not used: it reads only CSV and Parquet files."]
    if project.sampled is not None:
        from engine.streaming.growing import grow_on_all_rows, why_only_sample

        notes = [why_only_sample(recipe, problem)]
        if isinstance(recipe, TreeSettings) and not notes[0]:
            if master is None:
                return grow_on_all_rows(project, progress, recipe), []
            from engine.streaming.spark import spark_workers

            with spark_workers(master) as workers:
                project = grow_on_all_rows(project, progress, recipe, workers)
            if sampled_share(project.sampled) == 1:
                # A sample of every row is the table, and needs its source no longer.
                same_rows = np.arange(project.table.row_count)
                project = replace(project, sampled=None)
                project = project.with_rows(project.problem, project.partition, progress, same_rows)
            return project, [f"The tree was grown on Spark, at {master}."]
        if master is not None:
            raise UserError(f"--spark does not apply. {notes[0]}")
    model = recipe.fit(problem, project.partition.training, progress)
    return project.with_model(model, name), notes


def _roles(table: Table, arguments: Namespace, share: float) -> Roles:
    roles = propose_roles(table, arguments.target, share)
    if arguments.count is not None and arguments.count == arguments.weight:
        raise UserError("--count and --weight cannot name the same column.")
    for names, role in (
        (arguments.use, Role.INPUT),
        (arguments.ignore, Role.IGNORED),
        ([arguments.weight] if arguments.weight else [], Role.WEIGHT),
        ([arguments.count] if arguments.count else [], Role.COUNT),
        ([arguments.event] if arguments.event else [], Role.EVENT),
    ):
        if roles.target in names:
            raise UserError(f"{roles.target!r} is the target, so it can have no other role.")
        if names:
            roles = reassigned(roles, frozenset(table[name].name for name in names), role)
    return structs.replace(roles, event_value=arguments.event_value)


def _recipe(arguments: Namespace, family: Family, problem: Problem | None = None) -> Recipe:
    """Without a `problem`, as much of it as can be known and checked before the file is read."""
    given, preset = flags.given_flags(arguments), family.presets.get(arguments.preset)
    if arguments.preset and preset is None:
        raise UserError(f"--preset does not apply to --model {arguments.model}.")
    recipe = (preset or family.kinds[arguments.model]).recipe
    if problem is None:
        return flags.with_flags(recipe, given)
    if preset and preset.needs_classes and not problem.has_classes:
        raise UserError(f"--preset {arguments.preset} needs a target with classes.")
    if preset and not preset.takes_survival and problem.target_kind is TargetKind.SURVIVAL:
        raise UserError(f"--preset {arguments.preset} is not for survival times.")
    recipe = flags.with_flags(recipe.suited_to(problem), given, problem)
    if clash := recipe.conflict(problem):
        names = (flags.flag_of(declared(type(recipe))[name]) for name in clash.names)
        raise UserError(f"{' with '.join(names)}: {clash.reason}")
    flags.refuse_unused(given, recipe)
    return recipe
