"""A tree as a graph for other programs: DOT and GraphML."""

import io
import math
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.data.core.formatting import counted
from engine.data.core.naming import XML_FORBIDDEN
from engine.export.outputs import ACTION, output_names
from engine.export.wording import definitions_in, one_line, prediction_texts
from engine.palette import class_colour, ramp_colour
from engine.progress import Progress
from engine.trees.core.conditions import branch_condition
from engine.trees.core.tree import Tree
from engine.trees.core.wording import branch_text, subject_text
from engine.trees.diagram.contents.choosing import content_of
from engine.trees.diagram.contents.classes import Rates


def _nodes(tree: Tree, progress: Progress) -> Iterator[tuple[int, str, str]]:
    """Each node, with what it tests (nothing for a leaf) and the label of its branch."""
    structure, schema = tree.structure, tree.schema
    for node in range(len(structure)):
        progress.report(node / len(structure))
        split = structure.split(node)
        subject = subject_text(branch_condition(split, 0, schema), schema) if split else ""
        yield node, subject, branch_text(structure, node, schema)


def _dot_label(*texts: str) -> str:
    """Graphviz gives a meaning to backslashes and to entities such as &lt; in a label."""
    lines = []
    for text in filter(None, texts):
        for line in text.splitlines():
            lines += textwrap.wrap(one_line(line), 60) if len(line) > 60 else [one_line(line)]
    escaped = (
        line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines
    )
    return '"' + "\\n".join(escaped) + '"'


def tree_dot(tree: Tree, progress: Progress, rated_class: int | None = None) -> str:
    ids, parents = tree.structure.ids.tolist(), tree.structure.parent.tolist()
    rows, content = tree.shown_tally.rows.tolist(), content_of(tree, rated_class)
    lines = [
        "digraph tree {",
        "  graph [ordering=out];",
        '  node [shape=box, style="rounded,filled", fillcolor=white, color="#a5adb8",'
        " fontname=Helvetica, fontsize=11];",
        '  edge [color="#5d6875", arrowsize=0.6, fontname=Helvetica, fontsize=10];',
    ]
    if defined := definitions_in(tree):
        lines.append(f"  graph [label={_dot_label(*defined)}, fontname=Helvetica, fontsize=10];")
    for node, subject, branch in _nodes(tree, progress):
        name = tree.annotation_at(node).name
        face, style = content.face(node), ""
        size = counted(rows[node], tree.noun)
        figures = f"{face.heading} {face.beside}", size
        if content.scale.names:
            figures = face.heading, f"{face.beside} of {size}"
        if not subject:
            shade = int(content.shades[node])
            colour = class_colour(shade) if content.scale.names else ramp_colour(shade)
            style = f', color="{colour}", fillcolor="{colour}30"'
        label = _dot_label(name, face.tag, subject, *figures, "" if subject else face.prediction)
        lines.append(f"  {ids[node]} [label={label}{style}];")
        if node:
            lines.append(f"  {ids[parents[node]]} -> {ids[node]} [label={_dot_label(branch)}];")
    return "\n".join([*lines, "}\n"])


def _xml_text(text: str) -> str:
    return XML_FORBIDDEN.sub(lambda found: one_line(found[0]), text)


def tree_graphml(tree: Tree, progress: Progress, rated_class: int | None = None) -> str:
    import networkx

    structure, schema = tree.structure, tree.schema
    ids, parents, depths = (
        each.tolist() for each in (structure.ids, structure.parent, structure.depth)
    )
    rows, predictions = tree.shown_tally.rows.tolist(), prediction_texts(tree)
    shares = [_xml_text(name) for name in output_names(schema.classes).probabilities]
    figures = dict(zip(shares or ["predicted value"], tree.node_scores.T.tolist(), strict=True))
    if tree.scale:
        figures["events"] = tree.shown_tally.counts[:, 1].tolist()
        further = tree.further_node_scores(np.arange(len(structure)))
        figures |= {name: values.tolist() for name, values in further.items()}
    elif not schema.has_classes:
        figures["mean"] = tree.shown_tally.means[:, 0].tolist()
    elif rated_class is not None:
        figures["rate"] = Rates(tree, rated_class).rates.tolist()
    graph = networkx.DiGraph(target=_xml_text(schema.specs[schema.target].name))
    if defined := definitions_in(tree):
        graph.graph["definitions"] = "\n".join(map(_xml_text, defined))
    if tree.sampling_note:
        graph.graph["sampling"] = tree.sampling_note
    for node, subject, branch in _nodes(tree, progress):
        facts: dict[str, Any] = {
            "label": _xml_text(subject or predictions[node]),
            "predicted": _xml_text(predictions[node]),
            "leaf": not subject,
            "depth": depths[node],
            "rows": rows[node],
            **{
                name: values[node]
                for name, values in figures.items()
                if not (tree.scale and math.isnan(values[node]))
            },
        }
        if not subject and tree.action_at(node):
            facts[ACTION] = _xml_text(tree.action_at(node))
        if annotation := tree.annotations.get(ids[node]):
            facts |= {"name": _xml_text(annotation.name), "note": _xml_text(annotation.note)}
        graph.add_node(ids[node], **facts)
        if node:
            graph.add_edge(ids[parents[node]], ids[node], label=_xml_text(branch))
    written = io.BytesIO()
    networkx.write_graphml_xml(graph, written)
    return written.getvalue().decode()
