"""Event columns: which value marks an event, and which rows have it."""

import numpy as np

from engine.arrays import Ints, Mask
from engine.data.core.formatting import value_text
from engine.data.core.naming import listed, quoted
from engine.data.core.table import Column
from engine.errors import UserError

MOST_EVENT_VALUES = 12
_EVENT_WORDS = """yes y true t dead died death deceased event failed failure relapse relapsed
    recurrence recurred progressed progression churned si sì sí sim ja oui morto deceduto óbito"""
_CENSORED_WORDS = """no n false f alive living censored survived none active ongoing
    não nao nein non vivo censurado censurato"""
EVENT_NAMES = ("event", "status", "death", "dead", "died", "cens", "fail", "relapse")
_CENSORING_NAMES = ("cens", "cnsr", "alive", "surviv")


def event_choices(column: Column) -> list[str]:
    """The values of a column that could mark events; empty if it has too many."""
    if column.kind.has_levels:
        return list(column.levels) if len(column.levels) <= MOST_EVENT_VALUES else []
    if len(np.unique(column.values[:1000])) > MOST_EVENT_VALUES + 1:
        return []
    distinct = np.unique(column.values[~column.missing()])
    few = len(distinct) <= MOST_EVENT_VALUES
    return [value_text(column.spec, value) for value in distinct] if few else []


def plain_event_value(name: str, choices: list[str]) -> str | None:
    """The value that marks an event, where the coding leaves no doubt."""
    words = [choice.lower() for choice in choices]
    if len(words) == 1 and words[0] in ("1", *_EVENT_WORDS.split()):
        return choices[0]
    if len(words) != 2:
        return None
    # In a column named "censored", 1 or "yes" may well mean the opposite of an event.
    flags = {"0", "1", "2", "yes", "y", "true", "t"}
    if flags.intersection(words) and any(part in name.lower() for part in _CENSORING_NAMES):
        return None
    if set(words) in ({"0", "1"}, {"1", "2"}):
        return max(choices)
    merit = [(word in _EVENT_WORDS.split()) - (word in _CENSORED_WORDS.split()) for word in words]
    return None if merit[0] == merit[1] else choices[merit.index(max(merit))]


def event_value(column: Column, chosen: str | None) -> str:
    """The chosen value, or else the plain one. Raises UserError if that leaves none."""
    choices = event_choices(column)
    if not choices:
        raise UserError(
            f"{quoted(column.name)} cannot be the event column: it needs a few values,"
            " such as 0 for censored and 1 for an event."
        )
    value = chosen or plain_event_value(column.name, choices)
    if value not in choices:
        raise UserError(
            f"Say which value of {quoted(column.name)} marks an event (--event-value):"
            f" it has {listed([quoted(choice) for choice in choices], MOST_EVENT_VALUES)}."
        )
    return value


def events_in(column: Column, value: str, rows: Ints) -> Mask:
    if column.kind.has_levels:
        code: float = column.levels.index(value) if value in column.levels else np.nan
    else:
        distinct = np.unique(column.values[rows])
        code = next((each for each in distinct if value_text(column.spec, each) == value), np.nan)
    marked: Mask = column.values[rows] == code
    return marked
