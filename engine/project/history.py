"""Unlimited undo and redo."""

from typing import NamedTuple

from engine.project.project import Project


class Step(NamedTuple):
    label: str
    project: Project


class History:
    """The list of states for undo. Each shares with the last all that did not change."""

    def __init__(self, label: str, project: Project) -> None:
        self.steps = [Step(label, project)]
        self.position = 0

    @property
    def project(self) -> Project:
        return self.steps[self.position].project

    @property
    def can_undo(self) -> bool:
        return self.position > 0

    @property
    def can_redo(self) -> bool:
        return self.position < len(self.steps) - 1

    def push(self, label: str, project: Project) -> None:
        self.position += 1
        self.steps[self.position :] = [Step(label, project)]

    def amend(self, project: Project) -> None:
        """Replace the present state without making a step of it."""
        self.steps[self.position] = self.steps[self.position]._replace(project=project)

    def go_to(self, position: int) -> None:
        self.position = min(max(position, 0), len(self.steps) - 1)
