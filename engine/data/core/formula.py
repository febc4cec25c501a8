"""The stored form of a formula: a tree of fixed operations. It holds no code."""

from __future__ import annotations

from collections.abc import Iterator

import msgspec


class Formula(msgspec.Struct, frozen=True, omit_defaults=True):
    """An operation such as "add" on its arguments; or a "column", "number" or "text".

    A level is written as files have it, so that labelling it changes no formula.
    """

    op: str
    args: tuple[Formula, ...] = ()
    # A column's name, or a constant.
    value: str | float | None = None

    @property
    def text(self) -> str:
        return str(self.value)

    def walk(self) -> Iterator[Formula]:
        yield self
        for each in self.args:
            yield from each.walk()

    def columns(self) -> list[str]:
        return list(dict.fromkeys(each.text for each in self.walk() if each.op == "column"))

    def renamed(self, old: str, new: str) -> Formula:
        if self.op == "column" and self.value == old:
            return column(new)
        return Formula(self.op, tuple(each.renamed(old, new) for each in self.args), self.value)


MISSING = Formula("missing")


def column(name: str) -> Formula:
    return Formula("column", value=name)


def constant(value: str | float) -> Formula:
    return Formula("text", (), value) if isinstance(value, str) else Formula("number", (), +value)


def call(op: str, *args: Formula | str | float) -> Formula:
    return Formula(op, tuple(x if isinstance(x, Formula) else constant(x) for x in args))
