"""The report's sections on the data and on the settings."""

import numpy as np
from msgspec import structs

from engine.arrays import Ints
from engine.data.core.formatting import counted, exact_number, percent, rounded_number, value_text
from engine.data.core.naming import shortened
from engine.data.core.partition import Part
from engine.data.core.problem import Problem, TargetKind
from engine.data.core.roles import Role
from engine.data.core.summaries import missing_count
from engine.data.core.table import Column, Kind
from engine.data.reading.proposals import role_notes
from engine.evaluation.tabulating import matrix_table
from engine.model.protocol import Model
from engine.progress import Progress
from engine.project.preparation import steps_of
from engine.project.project import Project, as_tree
from engine.project.targets import leak_notes
from engine.report.blocks import (
    MOST_ROWS,
    Block,
    Facts,
    Paragraph,
    Section,
    left_out,
    matrix_blocks,
)
from engine.results import ResultTable
from engine.settings import Settings, declared
from engine.trees.core.estimates import EVENTS_PER_ROW

_PARTS = {
    Part.TRAINING: "training",
    Part.TEST: "held out",
    Part.SEALED: "sealed",
    Part.EXCLUDED: "excluded",
    Part.UNUSABLE: "without a target or a weight",
    Part.OUT_OF_SCOPE: "out of scope",
}
_MOST_LEVELS = 3


def _sample_facts(project: Project) -> list[tuple[str, str]]:
    if project.sampled is None:
        return []
    tree, whose = project.tree, "Every figure is from the sample."
    if tree is not None and tree.all_counts is not None:
        whose = (
            "The diagram, the leaves, the importance and the held-out figures are from all rows."
            " This section, folds, comparisons and the frontier's points are from the sample."
        )
    elif tree is not None and tree.all_rows is not None:
        whose = tree.sampling_note
    return [("Sample", f"{project.sampled.label}. {whose}")]


def data_section(project: Project, progress: Progress) -> Section:
    table, problem, partition = project.table, project.problem, project.partition
    parts = [
        f"{partition.sizes[part]:,} {name}"
        for part, name in _PARTS.items()
        if partition.sizes[part]
    ]
    target = f"{problem.roles.target}, " + (
        counted(len(problem.classes), "class", "classes") if problem.has_classes else "a number"
    )
    if problem.target_kind is TargetKind.SURVIVAL:
        target = f"{problem.roles.target}, a survival time with its event in {problem.roles.event}"
    shares = ", ".join(parts) if parts[1:] else "all for training"
    facts = [
        ("Source", project.source_name),
        *_sample_facts(project),
        *([("Rows", f"{table.row_count:,}")] if problem.counts is not None else []),
        (f"{problem.noun}s".capitalize(), f"{sum(partition.sizes.values()):,} ({shares})"),
        ("Columns", f"{len(table.columns):,}, with {counted(len(problem.inputs), 'input')}"),
        ("Target", target),
    ]
    facts.append(
        (
            f"{problem.noun}s are dealt".capitalize(),
            problem.dealing.description(table, problem.noun),
        )
    )
    if len(partition.training) < len(partition.unsealed) and problem.dealing.by is None:
        how = "stratified by class" if problem.has_classes else "at random"
        facts.append(
            (f"Held-out {problem.noun}s", f"drawn {how}, with seed {partition.settings.seed}")
        )
    rows = []
    columns = sorted(problem.table.columns, key=lambda column: column is not problem.target)
    for column in columns[:MOST_ROWS]:
        progress.check()
        role, missing = problem.roles.of(column.name), missing_count(column, problem.counts)
        # Names and account numbers have no place in a document that is handed on.
        private = role in (Role.IDENTIFIER, Role.IGNORED)
        summary = (
            "" if private or role is Role.COUNT else _summary(column, problem, partition.training)
        )
        rows.append([column.name, role.value, column.kind.value, missing, summary])
    header = ["Column", "Role", "Kind", "Missing", f"Values in the training {problem.noun}s"]
    listing = ResultTable.of_rows("Columns", header, rows)
    blocks: list[Block] = [Facts(facts), listing, *left_out(len(columns), "columns")]
    if steps := steps_of(table.specs):
        listed = [(step.kind.value, shortened(step.text, 1000)) for step in steps[:MOST_ROWS]]
        blocks += [
            Paragraph("Preparation", "heading"),
            Facts(listed),
            *left_out(len(steps), "steps"),
        ]
    if notes := [
        *table.notes,
        *leak_notes(table, problem.roles),
        *role_notes(table, problem.roles),
    ]:
        blocks += [Paragraph("Notes on the data", "heading"), *map(Paragraph, notes)]
    return Section("Data", blocks)


def _summary(column: Column, problem: Problem, rows: Ints) -> str:
    values, cases = column.present(rows), problem.counts_of(rows[~column.missing()[rows]])
    if not len(values):
        return "none"
    if column.kind is Kind.DATE:
        return " to ".join(value_text(column.spec, end) for end in (values.min(), values.max()))
    if column.kind is Kind.CONTINUOUS:
        figures = values.min(), values.max(), np.average(values, weights=cases)
        low, high, mean = (rounded_number(each, among=figures) for each in figures)
        if column is problem.target and problem.has_known_events:
            events = problem.cases(rows[problem.events[rows]])
            return f"{low} to {high}, with {counted(events, 'event')}"
        return f"{low} to {high}, mean {mean}"
    counts = np.bincount(values, cases)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shown = [
        f"{column.levels[at]} ({percent(counts[at] / cases.sum(), 0)})"
        for at in order[:_MOST_LEVELS]
    ]
    more = len(order) - len(shown)
    return ", ".join(shown) + (f" and {more:,} more" if more else "")


def _setting_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return exact_number(value)
    if isinstance(value, tuple | frozenset):
        return ", ".join(
            ": ".join(map(_setting_text, each)) if isinstance(each, tuple) else _setting_text(each)
            for each in value
        )
    return "none" if value is None else str(value)


def _recipe_facts(recipe: Settings, classes: tuple[str, ...]) -> list[tuple[str, str]]:
    """The main choices, and whatever else is not at its default. Costs have a table."""
    facts = []
    for name, setting in declared(type(recipe)).items():
        value = getattr(recipe, name)
        notable = setting.always_reported or value != setting.default
        if notable and name != "costs" and not setting.why_unused(recipe):
            if name == "class_weights":
                value = tuple(zip(classes, value, strict=False))
            if setting.is_share(value):
                value = f"{value * 100:.12g}% of the training rows"
            words = {option.value: option.text for option in setting.options}
            facts.append((setting.title, words[value] if words else _setting_text(value)))
    return facts


def settings_section(project: Project, model: Model) -> Section:
    classes, decision = model.schema.classes, model.decision
    facts = [("Model", model.summary() or project.active)]
    recipe, tree = model.recipe, as_tree(model)
    if tree is not None:
        recipe = structs.replace(tree.recipe, criterion=tree.criterion)
    facts += _recipe_facts(recipe, classes)
    if tree is not None and tree.shrinkage:
        amount, noun = rounded_number(tree.shrinkage), model.schema.noun
        if tree.scale is not None:
            amount, noun = rounded_number(tree.shrinkage * EVENTS_PER_ROW), "event"
        pull = f"{amount} {noun}{'s' * (amount != '1')}"
        facts.append(("Smoothing", f"each estimate is pulled toward its parent's by {pull}"))
    if decision.cutoff is not None:
        rule = f"{classes[decision.positive]} from a probability of {exact_number(decision.cutoff)}"
        facts.append(("Decision", rule))
    elif classes:
        rule = "the class of least expected cost" if decision.costs else "the likeliest class"
        facts.append(("Decision", rule + " once the classes are weighted" * bool(decision.weights)))
    blocks: list[Block] = [
        Facts(facts),
        Paragraph("Other settings are at their defaults.", "muted"),
    ]
    if decision.costs:
        costs = matrix_table("Costs", classes, np.array(decision.costs), exact_number)
        blocks += matrix_blocks(costs)
    blocks += [Paragraph(note) for note in model.notes()]
    return Section("Settings", blocks)
