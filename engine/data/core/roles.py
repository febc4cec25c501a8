"""What each column is used for."""

from enum import StrEnum

import msgspec


class Role(StrEnum):
    INPUT = "input"
    TARGET = "target"
    WEIGHT = "weight"
    COUNT = "count"
    EVENT = "event"
    IDENTIFIER = "identifier"
    IGNORED = "ignored"


class Roles(msgspec.Struct, frozen=True):
    """Columns by name. Any column not named here is an input."""

    target: str
    weight: str | None = None
    event: str | None = None
    identifiers: frozenset[str] = frozenset()
    ignored: frozenset[str] = frozenset()
    # Each row stands for this many equal cases.
    count: str | None = None
    # The value of the event column that marks an event. None where its coding is plain.
    event_value: str | None = None

    def of(self, name: str) -> Role:
        if name == self.target:
            return Role.TARGET
        if name == self.weight:
            return Role.WEIGHT
        if name == self.count:
            return Role.COUNT
        if name == self.event:
            return Role.EVENT
        if name in self.ignored:
            return Role.IGNORED
        return Role.IDENTIFIER if name in self.identifiers else Role.INPUT
