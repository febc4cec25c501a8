"""What the card of each node says."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Ints
from engine.data.core.formatting import counted
from engine.data.core.partition import Part, Partition
from engine.data.core.problem import Problem
from engine.trees.analysis.impurities import NodeImpurities
from engine.trees.analysis.observed import Observed, observe_part
from engine.trees.core.constraints import breaches
from engine.trees.core.structure import Mark
from engine.trees.core.tree import Annotation, Tree
from engine.trees.core.wording import rule_lines
from engine.trees.diagram.contents.choosing import content_of
from engine.trees.diagram.contents.content import Content, Estimates, Face, Line, share_text

_MOST_RULE_LINES = 12


class Icon(StrEnum):
    HAND = "hand-made"
    LOCKED = "locked"
    FIXED = "hand-set class"
    NOTE = "note"
    BREACH = "breaks a constraint"


@dataclass(frozen=True)
class Card:
    name: str
    face: Face
    lines: tuple[Line, ...]
    note: str
    icons: tuple[Icon, ...]


class Checks(NamedTuple):
    training: Observed
    held_out: Observed


def check_nodes(tree: Tree, problem: Problem, partition: Partition) -> Checks:
    return Checks(
        observe_part(tree, problem, partition, Part.TRAINING),
        observe_part(tree, problem, partition, Part.TEST),
    )


@dataclass(frozen=True, eq=False)
class Cards:
    tree: Tree
    full: bool = False
    # Whether cards compare training and held-out rows; `checks` may still be on its way.
    compared: bool = False
    checks: Checks | None = None
    # The class by whose rate cards are headed, if any.
    rated_class: int | None = None
    shows_impurity: bool = False

    @cached_property
    def content(self) -> Content:
        return content_of(self.tree, self.rated_class)

    @cached_property
    def impurities(self) -> NodeImpurities:
        return NodeImpurities.of(self.tree)

    @cached_property
    def rows(self) -> Ints:
        return self.tree.shown_tally.rows

    @cached_property
    def estimates(self) -> list[Estimates]:
        """In the training and in the held-out rows."""
        return [self.content.estimates(seen) for seen in self.checks or ()]

    def leaves_below(self, node: int) -> int:
        structure = self.tree.structure
        return int(np.count_nonzero(structure.is_leaf[node : structure.end[node]]))

    def annotation(self, node: int) -> Annotation:
        return self.tree.annotation_at(node)

    def icons(self, node: int) -> tuple[Icon, ...]:
        nodes = self.tree.structure.nodes
        marks = int(nodes["marks"][node])
        held = (
            marks & Mark.HAND.value,
            marks & Mark.LOCKED.value,
            nodes["fixed_class"][node] >= 0,
            self.annotation(node).note,
            node in breaches(self.tree),
        )
        return tuple(icon for icon, holds in zip(Icon, held, strict=True) if holds)

    def card(self, node: int) -> Card:
        rows, content = int(self.rows[node]), self.content
        share = share_text(rows, int(self.rows[0]))
        whole = self.tree.counted_on
        if self.full:
            lines = [
                *content.details(node),
                Line(counted(rows, self.tree.noun), f"{share} of {whole or 'all'}", apart=True),
                Line(f"node {self.tree.structure.ids[node]}"),
            ]
        else:
            # Said once, "of rows" explains that corner of every card.
            whole = whole or f"{self.tree.schema.noun}s"
            lines = [Line(content.size_text(node), share + f" of {whole}" * (node == 0))]
        if self.shows_impurity:
            lines.append(Line(self.impurities.name, self.impurities.text(node)))
        if self.compared:
            lines += self._compared_lines(node)
        annotation = self.annotation(node)
        note = annotation.note if self.full else ""
        return Card(annotation.name, content.face(node), tuple(lines), note, self.icons(node))

    def key(self, brief: bool = False) -> str:
        """How to read a card."""
        first, second = self.content.key(self.full)
        noun = self.tree.noun
        second = second.replace("row", noun)
        if brief:
            return f"Cards: {first}; {second}; % of all {noun}s"
        text = f"Each card: {first}; {second}; share of all {self.rows[0]:,} training {noun}s."
        said = text, "In brackets, 95% intervals." * self.compared, self.tree.sampling_note
        return " ".join(filter(None, said))

    def description(self, node: int) -> str:
        """All about a node, in plain lines."""
        tree, annotation, rows = self.tree, self.annotation(node), int(self.rows[node])
        title = f"Node {tree.structure.ids[node]}"
        lines = [f"{title}: {annotation.name}" if annotation.name else title]
        rule = rule_lines(tree.structure, node, tree.schema, 40)
        if len(rule) > _MOST_RULE_LINES:
            rule[_MOST_RULE_LINES - 1 :] = [f"{len(rule) - _MOST_RULE_LINES + 1} more conditions"]
        lines += [f"{'and' if at else 'If'} {line}" for at, line in enumerate(rule)]
        target = tree.schema.specs[tree.schema.target].name
        lines.append(
            f"{'then predict' if rule else 'Predict'} {target} = {self.content.answer(node)}"
        )
        lines += [f"Action: {tree.action_at(node)}"] if tree.action_at(node) else []
        size = counted(rows, f"training {tree.noun}")
        lines += ["", f"{size}, {share_text(rows, self.rows[0])} of all"]
        figures = self.content.details(node)
        if self.compared and self.checks is not None:
            training, held_out = self._compared_lines(node)
            held = counted(int(self.checks.held_out.tally.rows[node]), tree.noun)
            figures += [training, Line(f"held out, {held}", held_out.right)]
        lines += [f"{line.left}: {line.right}" for line in figures]
        if remarks := self.content.remarks(node):
            lines += ["", *remarks]
        if icons := [icon for icon in self.icons(node) if icon is not Icon.NOTE]:
            lines += ["", ", ".join(icons).capitalize()]
        lines += breaches(tree).get(node, [])
        if annotation.note:
            lines += ["", annotation.note]
        return "\n".join(lines)

    def _compared_lines(self, node: int) -> list[Line]:
        figures = [self._figure(each, node) for each in self.estimates] or "……"
        return [Line("training", figures[0], apart=True), Line("held out", figures[1])]

    def _figure(self, estimates: Estimates, node: int) -> str:
        rows, *figures = (each[node] for each in estimates)
        return self.content.estimate_text(*figures) if rows else "no rows"
