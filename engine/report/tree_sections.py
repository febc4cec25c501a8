"""The report's sections on a tree: its hand edits and its leaves."""

import numpy as np

from engine.data.core.formatting import counted, rounded_number
from engine.evaluation.measures import MEASURES
from engine.export.branches import prediction_texts
from engine.export.rules import Evidence, evidence
from engine.palette import class_colour
from engine.project.project import Project
from engine.report.blocks import MOST_ROWS, Block, Grid, Paragraph, Section, left_out
from engine.report.pictures import bar
from engine.trees.core.marks import has_mark, is_locked
from engine.trees.core.structure import Mark
from engine.trees.core.tree import Annotation, Tree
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
            chosen = split and f"Test chosen: {describe_split(split, tree.schema, _MOST_LEVELS)}"
            edits.append(chosen or "Made a leaf")
        if (fixed := structure.nodes["fixed_class"][node]) >= 0:
            edits.append(f"Class set to {tree.schema.classes[fixed]}")
        edits += ["Locked"] if is_locked(tree, node) else []
        annotation = tree.annotations.get(node_id, Annotation())
        edits += [f"Named “{annotation.name}”"] if annotation.name else []
        rows.append([str(node_id), ". ".join(edits), f"{tree.tally.rows[node]:,}", annotation.note])
    columns = 4 if any(row[3] for row in rows) else 3
    grid = Grid(
        ["Node", "Edit", "Training rows", "Note"][:columns], [row[:columns] for row in rows]
    )
    opening = Paragraph(f"The analyst edited {counted(len(nodes), 'node')}.")
    return Section("Hand edits", [opening, grid, *left_out(len(nodes), "edits")])


def _cells(found: Evidence, node: int, tree: Tree) -> list[str]:
    text = MEASURES["accuracy"].text if tree.schema.has_classes else rounded_number
    return [f"{found.rows[node]:,}", "–" if np.isnan(found.rate[node]) else text(found.rate[node])]


def leaves_section(project: Project, tree: Tree) -> Section:
    structure, classes = tree.structure, tree.schema.classes
    (training, held_out), predictions = evidence(project, tree), prediction_texts(tree)
    leaves = np.flatnonzero(structure.is_leaf)
    largest = leaves[np.argsort(-training.rows[leaves], kind="stable")][:MOST_ROWS].tolist()
    rate = "Correct" if classes else "Mean"
    header = ["Leaf", "Rule", "Predicts", "Rows", rate]
    header += ["Held-out rows", f"Held-out {rate.lower()}"] if held_out else []
    colours = [class_colour(at) for at in range(len(classes))]
    rows, pictures = [], []
    for node in largest:
        node_id = int(structure.ids[node])
        rule = rule_text(structure, node, tree.schema, _MOST_LEVELS) or "every row"
        name = tree.annotations.get(node_id, Annotation()).name
        rows.append(
            [
                str(node_id),
                f"{name}: {rule}" if name else rule,
                predictions[node],
                *_cells(training, node, tree),
                *(_cells(held_out, node, tree) if held_out else ()),
            ]
        )
        if classes:
            shares = tree.tally.counts[node] / max(training.rows[node], 1)
            pictures.append(bar(shares.tolist(), colours, 56))
    opening = "From the largest to the smallest, by training rows."
    if classes:
        opening += (
            " “Correct” is the share of a leaf's rows that have the class it predicts. The bar"
            " shows its classes in the diagram's colours."
        )
    blocks: list[Block] = [Paragraph(opening, "muted"), Grid(header, rows, pictures)]
    return Section("Leaves", blocks + left_out(len(leaves), "leaves"))
