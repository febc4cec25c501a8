"""The flags of declared settings, and the settings that the given flags make."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from msgspec import structs

from engine.data.core.problem import Problem
from engine.errors import UserError
from engine.settings import Setting, Settings, declared

S = TypeVar("S", bound=Settings)


def flag_of(setting: Setting) -> str:
    return f"--{setting.flag or setting.name.replace('_', '-')}"


def _flagged(struct: type[Settings]) -> Iterator[Setting]:
    return (setting for setting in declared(struct).values() if setting.flag is not None)


def add_flags(parser: ArgumentParser, groups: Mapping[str, type[Settings]]) -> None:
    """Groups may share a flag, so its text is read only once the settings are known."""
    users = defaultdict(list)
    for title, struct in groups.items():
        for setting in _flagged(struct):
            users[flag_of(setting)].append((title, setting))
    adders = {title: parser.add_argument_group(title).add_argument for title in groups}
    for flag, uses in users.items():
        title, setting = uses[0]
        text, is_switch = setting.help or setting.title, setting.kind is bool
        if is_switch and setting.flag and setting.default:
            text = f"Turn off “{text}”"
        users_named = [name for group, each in uses for name in each.methods or [group]]
        notes = [
            f"default {setting.default}" * bool(setting.default and not is_switch),
            f"for {', '.join(users_named)}" * (users_named != [title]),
            "repeatable" * bool(setting.collect),
        ]
        text += f" ({'; '.join(filter(None, notes))})" * any(notes)
        form: dict[str, Any] = {"action": BooleanOptionalAction}
        if not is_switch:
            choices = "|".join(option.value for option in setting.options)
            words = (setting.metavar or choices or ("N" if setting.kind is int else "X")).split()
            form = {"action": "append" if setting.collect else "store", "metavar": tuple(words)}
            form |= {"nargs": len(words)} if words[1:] else {"metavar": words[0]}
        elif setting.flag:
            form = {"action": "store_const", "const": not setting.default}
        adders[title](flag, dest=flag, help=text.replace("%", "%%"), **form)


def given_flags(arguments: Namespace) -> dict[str, Any]:
    """Those that `add_flags` added, with their texts."""
    texts = vars(arguments).items()
    return {key: text for key, text in texts if key.startswith("--") and text is not None}


def value_of(setting: Setting, text: Any, problem: Problem | None = None) -> Any:
    try:
        if setting.collect:
            value = setting.collect(text, problem)
        elif setting.takes_share and text.endswith("%"):
            value = float(f"{text[:-1].strip()}e-2")
        else:
            value = (setting.parse or setting.kind)(text)
        if setting.allows(value):
            return value
    except (ValueError, ArithmeticError):
        pass
    raise UserError(f"{flag_of(setting)} must be {setting.requirement}.")


def with_flags(settings: S, given: Mapping[str, Any], problem: Problem | None = None) -> S:
    """Repeatable flags name columns and classes, so they wait until there is a `problem`."""
    changes = {
        setting.name: value_of(setting, given[flag_of(setting)], problem)
        for setting in _flagged(type(settings))
        if flag_of(setting) in given and (problem is not None or not setting.collect)
    }
    return structs.replace(settings, **changes)


def refuse_foreign(given: Mapping[str, Any], subject: str, *chosen: Settings) -> None:
    own = {flag_of(each) for one in chosen for each in _flagged(type(one)) if each.belongs_to(one)}
    if foreign := [flag for flag in given if flag not in own]:
        raise UserError(f"{foreign[0]} does not apply to {subject}.")


def refuse_unused(given: Mapping[str, Any], settings: Settings) -> None:
    for setting in _flagged(type(settings)):
        if flag_of(setting) in given and (reason := setting.why_unused(settings)):
            raise UserError(f"{flag_of(setting)}: {reason}")
