"""A tree as a graph for other programs: DOT and GraphML."""

import io
import textwrap
from collections.abc import Iterator
from typing import Any

from engine.data.core.formatting import counted
from engine.data.core.naming import XML_FORBIDDEN
from engine.export.branches import one_line, prediction_texts
from engine.export.outputs import output_names
from engine.palette import class_colour
from engine.progress import Progress
from engine.trees.core.conditions import branch_condition
from engine.trees.core.tree import Tree
from engine.trees.core.wording import branch_text, subject_text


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


def tree_dot(tree: Tree, progress: Progress) -> str:
    ids, parents = tree.structure.ids.tolist(), tree.structure.parent.tolist()
    rows, predictions = tree.tally.rows.tolist(), prediction_texts(tree)
    lines = [
        "digraph tree {",
        "  graph [ordering=out];",
        '  node [shape=box, style="rounded,filled", fillcolor=white, color="#a5adb8",'
        " fontname=Helvetica, fontsize=11];",
        '  edge [color="#5d6875", arrowsize=0.6, fontname=Helvetica, fontsize=10];',
    ]
    for node, subject, branch in _nodes(tree, progress):
        name = tree.annotations[ids[node]].name if ids[node] in tree.annotations else ""
        figures, style = counted(rows[node], "row"), ""
        if tree.schema.has_classes and not subject:
            chosen = int(tree.node_predictions[node])
            figures += f", p = {tree.node_scores[node, chosen]:.3f}"
            style = f', color="{class_colour(chosen)}", fillcolor="{class_colour(chosen)}30"'
        label = _dot_label(name, subject or predictions[node], figures)
        lines.append(f"  {ids[node]} [label={label}{style}];")
        if node:
            lines.append(f"  {ids[parents[node]]} -> {ids[node]} [label={_dot_label(branch)}];")
    return "\n".join([*lines, "}\n"])


def _xml_text(text: str) -> str:
    return XML_FORBIDDEN.sub(lambda found: one_line(found[0]), text)


def tree_graphml(tree: Tree, progress: Progress) -> str:
    import networkx

    structure, schema = tree.structure, tree.schema
    ids, parents, depths = (
        each.tolist() for each in (structure.ids, structure.parent, structure.depth)
    )
    rows, predictions = tree.tally.rows.tolist(), prediction_texts(tree)
    shares = [_xml_text(name) for name in output_names(schema.classes).probabilities] or ["mean"]
    graph = networkx.DiGraph(target=_xml_text(schema.specs[schema.target].name))
    for node, subject, branch in _nodes(tree, progress):
        facts: dict[str, Any] = {
            "label": _xml_text(subject or predictions[node]),
            "predicted": _xml_text(predictions[node]),
            "leaf": not subject,
            "depth": depths[node],
            "rows": rows[node],
            **dict(zip(shares, tree.node_scores[node].tolist(), strict=True)),
        }
        if annotation := tree.annotations.get(ids[node]):
            facts |= {"name": _xml_text(annotation.name), "note": _xml_text(annotation.note)}
        graph.add_node(ids[node], **facts)
        if node:
            graph.add_edge(ids[parents[node]], ids[node], label=_xml_text(branch))
    written = io.BytesIO()
    networkx.write_graphml_xml(graph, written)
    return written.getvalue().decode()
