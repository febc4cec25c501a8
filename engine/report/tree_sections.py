"""The report's sections on a tree: its hand edits and its leaves."""

from dataclasses import replace

import numpy as np

from engine.charts import ShareBar
from engine.data.core.formatting import counted, rounded_number
from engine.evaluation.measures import MEASURES
from engine.evaluation.policy.gains import gains_of
from engine.evaluation.policy.tables import action_names, gains_columns, titled
from engine.export.rules import evidence
from engine.export.wording import prediction_texts
from engine.palette import class_colour
from engine.project.project import Project
from engine.report.blocks import MOST_ROWS, Block, Paragraph, Section, left_out
from engine.results import ResultColumn, ResultTable
from engine.trees.core.conditions import rule_conditions
from engine.trees.core.marks import has_mark, is_locked
from engine.trees.core.structure import Mark
from engine.trees.core.tree import Tree
from engine.trees.core.wording import describe_split, rule_text

_MOST_LEVELS = 12


def edits_section(tree: Tree) -> Section:
    structure = tree.structure
    nodes = np.flatnonzero(structure.hand_work).tolist()
    if not nodes:
        return Section("Hand edits", [Paragraph("None: the settings alone made this tree.")])
    rows = []
    for node in nodes[:MOST_ROWS]:
        node_id, split, edits = int(structure.ids[node]), structure.split(node), []
        if has_mark(tree, node, Mark.HAND):
            above = rule_conditions(structure, node, tree.schema)
            chosen = split and describe_split(split, tree.schema, _MOST_LEVELS, above)
            edits.append(f"Test chosen: {chosen}" if chosen else "Made a leaf")
        if (fixed := structure.nodes["fixed_class"][node]) >= 0:
            edits.append(f"Class set to {tree.schema.classes[fixed]}")
        edits += ["Locked"] if is_locked(tree, node) else []
        annotation = tree.annotation_at(node)
        edits += [f"Named “{annotation.name}”"] if annotation.name else []
        rows.append([str(node_id), ". ".join(edits), tree.shown_tally.rows[node], annotation.note])
    header = ["Node", "Edit", f"Training {tree.noun}s", "Note"][: 3 + any(row[3] for row in rows)]
    table = ResultTable.of_rows("Hand edits", header, rows)
    opening = Paragraph(f"The analyst edited {counted(len(nodes), 'node')}.")
    return Section("Hand edits", [opening, table, *left_out(len(nodes), "edits")])


def _survival_leaves_section(project: Project, tree: Tree) -> Section:
    training, *others = gains_of(project, tree)
    leaves, figures = training.leaves, gains_columns(training)
    ids = tree.structure.ids[leaves].tolist()
    names = (tree.annotation_at(at).name for at in leaves.tolist())
    rules = (rule_text(tree.structure, at, tree.schema, _MOST_LEVELS) for at in leaves.tolist())
    worded = [": ".join(filter(None, x)) or "every row" for x in zip(names, rules, strict=True)]
    columns = [ResultColumn("Leaf", [*map(str, ids)]), ResultColumn("Rule", worded)]
    if tree.actions:
        columns.append(ResultColumn("Action", action_names(tree, training.actions)))
    columns += [figures[key] for key in ("rows", "events", "survival", "median", "rate")]
    for each in others:
        held_out = gains_columns(each)
        columns += titled([held_out["rows"], held_out["rate"]], each.sample.title)
    opening = (
        "From the highest hazard to the lowest. Survival and medians are Kaplan–Meier estimates."
        " “Hazard” is a leaf's events over those expected at the hazard of all the training rows."
    )
    shown = [replace(each, values=each.values[:MOST_ROWS]) for each in columns]
    blocks: list[Block] = [Paragraph(opening, "muted"), ResultTable("Leaves", shown)]
    return Section("Leaves", blocks + left_out(len(leaves), "leaves"))


def leaves_section(project: Project, tree: Tree) -> Section:
    if tree.scale:
        return _survival_leaves_section(project, tree)
    structure, classes, rated = tree.structure, tree.schema.classes, project.rated_class
    (training, held_out), predictions = evidence(project, tree), prediction_texts(tree)
    leaves = np.flatnonzero(structure.is_leaf)
    largest = leaves[np.argsort(-training.rows[leaves], kind="stable")][:MOST_ROWS].tolist()
    if (rates := training.positive_rate) is not None:
        largest.sort(key=lambda node: -np.nan_to_num(rates[node]))
    rows = []
    for node in largest:
        node_id = int(structure.ids[node])
        rule = rule_text(structure, node, tree.schema, _MOST_LEVELS) or "every row"
        name = tree.annotation_at(node).name
        rows.append([str(node_id), f"{name}: {rule}" if name else rule, predictions[node]])
    columns = [*ResultTable.of_rows("", ["Leaf", "Rule", "Predicts"], rows).columns]
    if tree.actions:
        columns.insert(2, ResultColumn("Action", action_names(tree, tree.node_actions[largest])))
    rate, form = ("correct", MEASURES["accuracy"].text) if classes else ("mean", rounded_number)
    for prefix, found in (("", training), ("held-out ", held_out)):
        if found is None:
            continue
        columns.append(ResultColumn(f"{prefix}{tree.noun}s".capitalize(), found.rows[largest]))
        shown = [(rate, found.rate, form)]
        if found.positive_rate is not None and found.lift is not None:
            shown = [
                ("rate", found.positive_rate, form),
                ("lift", found.lift, MEASURES["lift"].text),
            ]
        for title, values, text in shown:
            title = f"{prefix}{title}".capitalize()
            columns.append(ResultColumn(title, values[largest], text, blank="–"))
    opening = "From the largest to the smallest, by training rows."
    if rated is not None:
        opening = (
            f"From the highest training rate to the lowest. “Rate” is the share of a leaf's rows"
            f" that are “{classes[rated]}”, and “lift” is that over the share in all rows."
        )
    elif not classes and tree.shrinkage:
        opening += " A prediction is smoothed toward the nodes above; a mean is the rows' own."
    elif classes:
        opening += " “Correct” is the share of a leaf's rows that have the class it predicts."
    if classes and rated is None and not tree.actions:
        opening += " The bar shows its classes in the diagram's colours."
        colours = [class_colour(at) for at in range(len(classes))]
        shares = tree.shown_tally.counts[largest] / np.maximum(training.rows[largest], 1)[:, None]
        columns.append(ResultColumn("", [ShareBar(each, colours, 56) for each in shares.tolist()]))
    opening = f"{opening} {tree.sampling_note}".rstrip()
    blocks: list[Block] = [Paragraph(opening, "muted"), ResultTable("Leaves", columns)]
    return Section("Leaves", blocks + left_out(len(leaves), "leaves"))
