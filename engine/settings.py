"""A setting, declared once. Its flag, control, validation and report line all come from that.

    depth: Annotated[int, Setting("Depth", "The most tests on a path", 1, 50)] = 5

is a field of a `Settings` struct with the flag --depth and a number box from 1 to 50.
"""

import math
from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import cache
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, NamedTuple, Self, get_args, get_origin

import msgspec

from engine.errors import UserError


class Option(NamedTuple):
    value: Any
    text: str
    tip: str = ""


class Choice(StrEnum):
    """Each member is written as its stored value, its text in the window and a tooltip."""

    option: Option

    def __new__(cls, value: str, text: str = "", tip: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_, member.option = value, Option(member, text, tip)
        return member


class InvalidSetting(UserError, ValueError):
    """A ValueError too, so that a project file which holds one is reported as damaged."""


class Setting(msgspec.Struct, frozen=True, eq=False):
    title: str
    help: str = ""
    # The bounds of a number, or of each in a tuple. `above` and `below` exclude the bound itself.
    low: float = 0
    high: float = 1_000_000_000
    above: bool = False
    below: bool = False
    # For an enumeration that is no Choice.
    options: Sequence[Option] = ()
    # What None is called.
    unset: str = ""

    # The values of `fit --model` that it belongs to, if not all of its family's.
    methods: Sequence[str] = ()
    # Given all the settings, whether this one has an effect; and what to say if it has none.
    needs: tuple[Callable[[Any], object], str] | None = None

    # Its name by default, or None for no flag. A switch's own flag gives the other value.
    flag: str | None = ""
    # A word for each value that the flag takes.
    metavar: str = ""
    # From the flag's text, in place of the field's type.
    parse: Callable[[str], Any] | None = None
    # Makes the flag repeatable: the field's value from all its uses and the Problem.
    collect: Callable[[list[Any], Any], Any] | None = None

    # The folded section that holds its control: "" for none, or None for no control.
    section: str | None = ""
    # A decimal's box shows one more place than its step.
    step: float = 1
    percent: bool = False
    # The report lists other settings only if they are not at their defaults.
    always_reported: bool = False

    # These come from the field.
    name: str = ""
    kind: Any = None
    optional: bool = False
    # A count of rows, typed `int | float`, in which a float is a share of them.
    takes_share: bool = False
    default: Any = None

    def belongs_to(self, settings: Any) -> bool:
        return not self.methods or settings.method in self.methods

    def why_unused(self, settings: "Settings") -> str:
        """Empty if it has an effect alongside the other settings."""
        if not self.belongs_to(settings):
            return "This belongs to another kind of model."
        return self.needs[1] if self.needs and not self.needs[0](settings) else ""

    @property
    def requirement(self) -> str:
        if self.options:
            return f"one of {', '.join(option.value for option in self.options)}"
        low, high = (f"{end:,}" for end in (self.low, self.high))
        start = f"above {low}" if self.above else f"at least {low}"
        end = f"below {high}" if self.below else f"at most {high}"
        share = ", or a share such as 3%" * self.takes_share
        return f"{'a whole number, ' * (self.kind is int)}{start} and {end}{share}"

    def is_share(self, value: Any) -> bool:
        return self.takes_share and isinstance(value, float)

    def allows(self, value: Any) -> bool:
        if value is None:
            return self.optional
        if self.is_share(value):
            return bool(0 < value < 1)
        if self.options:
            return any(value == option.value for option in self.options)
        if self.kind is tuple and isinstance(value, tuple):
            return all(isinstance(each, str) or self.allows(each) for each in value)
        if self.kind not in (int, float, tuple):
            return True
        if not isinstance(value, Integral if self.kind is int else Real):
            return False
        number: Any = value
        on_open_end = (self.above and number == self.low) or (self.below and number == self.high)
        return bool(self.low <= number <= self.high) and not on_open_end


def rows_meant(count_or_share: float, row_count: int) -> int:
    """The rows that a setting which takes a share stands for. A share is rounded up."""
    if isinstance(count_or_share, float):
        return max(math.ceil(round(count_or_share * row_count, 6)), 1)
    return count_or_share


class Settings(msgspec.Struct, frozen=True):
    """Checked whenever one is made, changed or read from a file."""

    def __post_init__(self) -> None:
        for setting in declared(type(self)).values():
            if not setting.allows(getattr(self, setting.name)):
                raise InvalidSetting(f"{setting.title} must be {setting.requirement}.")


@cache
def _declared(struct: Any) -> dict[str, Setting]:
    found = {}
    for field in msgspec.structs.fields(struct):
        for setting in getattr(field.type, "__metadata__", ()):
            hint = field.type.__origin__
            kinds = get_args(hint) if isinstance(hint, UnionType) else (hint,)
            kind = get_origin(kinds[0]) or kinds[0]
            is_choice = isinstance(kind, type) and issubclass(kind, Choice)
            found[field.name] = msgspec.structs.replace(
                setting,
                name=field.name,
                kind=kind,
                optional=NoneType in kinds,
                takes_share=kinds[:2] == (int, float),
                default=field.default,
                options=tuple(each.option for each in kind) if is_choice else setting.options,
            )
    return found


def declared(struct: type[Settings]) -> dict[str, Setting]:
    """By field name, in the order of the fields."""
    return _declared(struct)
