"""A tree as rules, one per leaf, with support and confidence."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import astuple

from engine.arrays import Floats, Ints
from engine.data.core.formatting import counted, percent, rounded_number
from engine.data.core.partition import Part
from engine.data.core.table import Kind
from engine.export.outputs import ACTION, output_names
from engine.export.wording import definitions_in, leaves_of, one_line, prediction_texts
from engine.progress import Progress
from engine.project.project import Project
from engine.results import ResultColumn, ResultTable
from engine.trees.analysis.observed import Observed, observe_part
from engine.trees.core.conditions import Condition, branch_condition, narrowed
from engine.trees.core.splits import Oblique
from engine.trees.core.tree import Tree
from engine.trees.core.wording import condition_text, joined_rule
from engine.trees.diagram.contents.survival import Survival


@dataclass(frozen=True)
class Evidence:
    """What one part of the rows says of each node."""

    rows: Ints
    support: Floats
    # The share of the rows that have the predicted class, or their mean. NaN without rows.
    rate: Floats
    # In the rate view, the share that have the positive class, and that over the share in all rows.
    positive_rate: Floats | None = None
    lift: Floats | None = None
    # For survival times, whose `rate` is the relative hazard.
    events: Ints | None = None

    @staticmethod
    def of(tree: Tree, observed: Observed, rated_class: int | None) -> "Evidence":
        tally = observed.tally
        nodes = np.arange(len(tally.rows))
        rate = tally.means[nodes, tree.node_predictions if tree.schema.has_classes else 0]
        support = tally.rows / max(tally.rows[0], 1)
        if rated_class is None:
            events = tally.counts[:, 1] if tally.is_survival else None
            return Evidence(tally.rows, support, rate, events=events)
        rates = observed.rate(rated_class)
        return Evidence(tally.rows, support, rate, rates, rates / (rates[0] or np.nan))


def evidence(project: Project, tree: Tree) -> tuple[Evidence, Evidence | None]:
    """From the training rows, and from the held-out rows if there are any."""
    problem, partition, rated = project.problem, project.partition, project.rated_class
    training = Evidence.of(tree, observe_part(tree, problem, partition, Part.TRAINING), rated)
    if not len(partition.test):
        return training, None
    return training, Evidence.of(tree, observe_part(tree, problem, partition, Part.TEST), rated)


def leaf_rules(tree: Tree, progress: Progress) -> Iterator[tuple[int, list[str]]]:
    """Each leaf from left to right, with its conditions merged to one per column."""
    structure, schema = tree.structure, tree.schema
    # By column, or by the terms of a sum. A branch words only the condition that it changes.
    waiting: dict[int, dict[object, tuple[Condition, str]]] = {0: {}}
    for node, is_leaf in enumerate(structure.is_leaf.tolist()):
        known = waiting.pop(node)
        if is_leaf:
            yield node, [text for _, text in known.values()]
            continue
        progress.report(node / len(structure))
        split = structure.split(node)
        assert split is not None
        subject = (split.columns, split.weights) if isinstance(split, Oblique) else split.column
        earlier = [known[subject][0]] if subject in known else []
        for branch, child in enumerate(structure.children(node).tolist()):
            (merged,) = narrowed(earlier, branch_condition(split, branch, schema))
            waiting[child] = {**known, subject: (merged, condition_text(merged, schema))}


def _evidence_text(found: Evidence, node: int, tree: Tree, positive: int) -> str:
    text = f"support {counted(int(found.rows[node]), tree.noun)} ({found.support[node]:.1%})"
    if np.isnan(found.rate[node]):
        return text
    if tree.schema.has_classes:
        text += f", confidence {found.rate[node]:.1%}"
        if found.positive_rate is None or found.lift is None:
            return text
        rate, lift = percent(found.positive_rate[node]), found.lift[node]
        return f"{text}, {tree.schema.classes[positive]} rate {rate} (lift {lift:.2f})"
    if found.events is not None:
        events = counted(int(found.events[node]), "event")
        return f"{text}, {events}, relative hazard {found.rate[node]:.2f}"
    return f"{text}, mean {rounded_number(found.rate[node], 6)}"


def rules_text(project: Project, tree: Tree, progress: Progress) -> str:
    target, ids = tree.schema.specs[tree.schema.target].name, tree.structure.ids.tolist()
    predictions, (training, held_out) = prediction_texts(tree), evidence(project, tree)
    by_hand, positive = tree.structure.nodes["fixed_class"] >= 0, project.positive
    lines = [f"Rules for {target}: {counted(tree.structure.leaf_count, 'rule')}, one per leaf."]
    lines += filter(None, [tree.sampling_note])
    if tree.schema.has_classes:
        lines.append("Confidence is the share of a rule's rows that have the class it predicts.")
    elif tree.scale:
        lines.append("THEN gives the mean survival within the follow-up, allowing for censoring.")
    elif tree.shrinkage:
        lines.append("THEN gives a smoothed prediction. A mean is that of the rule's own rows.")
    if defined := definitions_in(tree):
        lines += ["", *defined]
    survival = Survival(tree) if tree.scale else None
    for number, (node, conditions) in enumerate(leaf_rules(tree, progress), 1):
        name, note = astuple(tree.annotation_at(node))
        lines += ["", f"Rule {number} (leaf {ids[node]}){f': {name}' if name else ''}"]
        lines += [f"  {' AND' if at else '  IF'} {text}" for at, text in enumerate(conditions)]
        lines.append(
            f"  {'THEN' if conditions else 'ALWAYS'} {target} = {predictions[node]}"
            + " (set by hand)" * bool(by_hand[node])
        )
        lines += [f"  Action: {tree.action_at(node) or 'none'}"] if tree.actions else []
        lines += [f"  {text}" for text in survival.remarks(node)] if survival else []
        lines.append(f"  Training: {_evidence_text(training, node, tree, positive)}")
        lines += (
            [f"  Held out: {_evidence_text(held_out, node, tree, positive)}"] if held_out else []
        )
        lines += [f"  Note: {note}"] if note else []
    return "".join(f"{line if line.isprintable() else one_line(line)}\n" for line in lines)


def rules_table(project: Project, tree: Tree, progress: Progress) -> ResultTable:
    """A row per leaf."""
    leaves, classes = leaves_of(tree), tree.schema.classes
    ids, texts = tree.structure.ids[leaves].tolist(), prediction_texts(tree)
    is_number = tree.schema.specs[tree.schema.target].kind is Kind.CONTINUOUS
    rules = [joined_rule(texts) or "always" for _, texts in leaf_rules(tree, progress)]
    predicted = tree.node_predictions[leaves] if is_number else [texts[at] for at in leaves]
    columns = [
        ResultColumn("leaf", ids, "d"),
        ResultColumn("rule", rules),
        ResultColumn("predicted", predicted),
    ]
    if tree.actions:
        columns.append(ResultColumn(ACTION, [tree.action_at(at) for at in leaves]))
    rate, form = ("confidence", ".1%") if classes else ("mean", "")
    rate = "events / expected" if tree.scale else rate
    further = tree.further_node_scores(np.array(leaves))
    columns += [ResultColumn(*each) for each in further.items()]
    for prefix, found in zip(("", "held-out "), evidence(project, tree), strict=True):
        if found is not None:
            columns += [
                ResultColumn(f"{prefix}{tree.noun}s", found.rows[leaves]),
                ResultColumn(f"{prefix}support", found.support[leaves], ".1%"),
                ResultColumn(f"{prefix}{rate}", found.rate[leaves], form),
            ]
        if found is not None and found.events is not None:
            columns.append(ResultColumn(f"{prefix}events", found.events[leaves]))
        if found is not None and found.positive_rate is not None and found.lift is not None:
            title = f"{prefix}{classes[project.positive]} rate"
            columns += [
                ResultColumn(title, found.positive_rate[leaves], ".1%"),
                ResultColumn(f"{prefix}lift", found.lift[leaves], ".2f"),
            ]
    for at, name in enumerate(output_names(classes).probabilities):
        columns.append(ResultColumn(name, tree.node_scores[leaves, at], ".1%"))
    names, notes = zip(*(astuple(tree.annotation_at(at)) for at in leaves), strict=True)
    words = (ResultColumn("name", names), ResultColumn("note", notes))
    return ResultTable("Rules", [*columns, *(each for each in words if any(each.values))])
