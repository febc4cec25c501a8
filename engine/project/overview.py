"""Summaries of a project's columns, made as they are asked for."""

from dataclasses import replace

from engine.data.core.naming import listed, quoted
from engine.data.core.summaries import Summary, missing_count, summarise
from engine.data.reading.proposals import role_notes
from engine.data.reading.suspects import perfect_predictors, suspected_codes
from engine.project.data_view import visible_table
from engine.project.project import Project
from engine.project.targets import leak_notes


class Overview:
    """Column summaries without the outcomes of sealed rows. Fill it on a worker thread."""

    def __init__(self, project: Project, earlier: "Overview | None" = None) -> None:
        self._project, self._table = project, visible_table(project)
        self._target = self._table[project.problem.roles.target]
        self.perfect = frozenset(perfect_predictors(self._table, project.problem.roles))
        self.codes = suspected_codes(self._table, project.problem.roles)
        self.summaries: dict[str, Summary] = {}
        self._counts = project.problem.own.counts
        same_cases = earlier is not None and earlier._counts is self._counts
        if earlier is not None and same_cases and earlier._target is self._target:
            self.summaries = {
                name: summary
                for name, summary in dict(earlier.summaries).items()
                if name in self._table and self._table[name] is earlier._table[name]
            }

    def describes(self, project: Project) -> bool:
        own = self._project
        return project.problem is own.problem and project.partition is own.partition

    def summarise(self, name: str) -> None:
        # The counts themselves belong to rows, not to cases.
        counts = None if name == self._project.problem.roles.count else self._counts
        summary = summarise(self._table[name], self._target, counts)
        whole = self._project.table[name]
        if whole is not self._table[name]:
            # A sealed outcome is hidden, not missing.
            summary = replace(summary, missing=missing_count(whole, counts))
        self.summaries[name] = summary


def standing_notes(project: Project) -> list[str]:
    """All that there is to say about a project's data, roles and active model."""
    table, roles = visible_table(project), project.problem.roles
    return [*project.notes(), *leak_notes(table, roles), *role_notes(table, roles)]


def consequences(before: Project, after: Project) -> list[str]:
    """What a change to the data did that was not asked for."""
    notes, known = after.notes(), set(before.notes())
    was, now = before.problem.roles, after.problem.roles
    if now.target != was.target:
        notes = standing_notes(after)
    elif len(after.problem.inputs) > len(before.problem.inputs) or before.table is not after.table:
        notes, known = standing_notes(after), set(standing_notes(before))
    notes = [note for note in notes if note not in known]
    if dropped := [quoted(name) for name in before.models if name not in after.models]:
        notes.append(f"Removed, as unsuited to the new target: {listed(dropped)}.")
    return notes
