"""Which kind of card a tree gets."""

from __future__ import annotations

from engine.trees.core.tree import Tree
from engine.trees.diagram.contents.actions import WithActions
from engine.trees.diagram.contents.classes import Classes, Rates
from engine.trees.diagram.contents.content import Content
from engine.trees.diagram.contents.means import Means
from engine.trees.diagram.contents.survival import Survival


def content_of(tree: Tree, rated_class: int | None = None) -> Content:
    figures: Content = Survival(tree) if tree.scale else Means(tree)
    if tree.schema.has_classes:
        figures = Classes(tree) if rated_class is None else Rates(tree, rated_class)
    return WithActions(tree, figures) if tree.actions else figures
