"""The one pass over the rows that the Leaves tab and the Node panel share."""

from __future__ import annotations

import threading
from dataclasses import replace

from PySide6.QtCore import QObject

from engine.evaluation.policy.gains import Gains, gains_of
from engine.project.project import Project
from engine.trees.core.tree import Tree
from gui.document import Document

# Enough for an edit and its undo.
_REMEMBERED = 2


class Measurer(QObject):
    """A change of actions or of the positive class moves no row, so it needs no new pass."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._known: list[tuple[object, list[Gains]]] = []
        self._lock = threading.Lock()
        document.opened.connect(self._forget)

    def gains(self, project: Project, tree: Tree) -> list[Gains]:
        """As `gains_of`. For workers."""
        key = tree.structure, tree.all_rows, project.problem, project.partition, project.payoffs
        with self._lock:
            known = next((each for other, each in self._known if other == key), None)
            known = known or gains_of(project, tree)
            others = [each for each in self._known if each[0] != key]
            self._known = [*others, (key, known)][-_REMEMBERED:]
        return [replace(each, tree=tree, positive=project.positive) for each in known]

    def _forget(self) -> None:
        self._known = []


def measurer_of(document: Document) -> Measurer:
    return document.findChild(Measurer) or Measurer(document)
