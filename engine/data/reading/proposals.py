"""First guesses at what each column is for."""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection

import numpy as np
from msgspec import structs

from engine.data.core.events import EVENT_NAMES, event_choices, plain_event_value
from engine.data.core.formatting import counted
from engine.data.core.naming import listed, quoted, words_of
from engine.data.core.options import ReadOptions
from engine.data.core.roles import Role, Roles
from engine.data.core.table import Column, Kind, Table
from engine.data.reading.conversion import with_kind, with_missing_codes
from engine.data.reading.frequencies import holds_counts, is_frequency
from engine.data.reading.repeating_ids import is_repeating_id
from engine.data.reading.suspects import FAR_OFF, perfect_predictors, suspected_codes

# The most values of a numeric target that is taken as classes: if it is named like one, and if not.
MOST_NUMERIC_CLASSES, _MOST_UNNAMED_CLASSES = 30, 10
_CLASS_WORDS = frozenset((
    "class", "classe", "clase", "klasse", "label", "category", "categoria", "kategorie", "type",
    "tipo", "species", "diagnosis", "cluster", "segment", "group", "code", "letter",
))  # fmt: skip
_SAMPLE_ROWS = 20_000
_TIME_NAMES = ("time", "days", "weeks", "months", "years", "duration", "survival", "tenure")
# Narrower than those, since years and months are often ordinary inputs.
_FOLLOW_UP = re.compile(r"time$|^(days|weeks|months)$|survival|follow ?up")
# Narrower still, to be taken as one without asking. Matched without spaces.
_PLAIN_FOLLOW_UP = re.compile(r"(rfs|dfs|pfs|os|fu|surv|event)?time$|survival|followup")
# The likeliest first: beside "survived", "class" is a ticket's.
_TARGET_NAMES = (
    "target", "label", "outcome", "survived", "churn", "churned", "defaulted", "fraud",
    "diagnosis", "class", "classe", "klasse", "ziel", "alvo", "esito", "y", "response", "result",
    "species", "default", "risk",
)  # fmt: skip
_ID_WORDS = frozenset((
    "id", "uuid", "guid", "key", "identifier", "rownames", "rowid", "rownumber", "cpf", "cnpj",
    "uid", "pid", "ptid", "patid", "subjid", "usubjid",
))  # fmt: skip
_NUMBERING_WORDS = frozenset((
    "no", "nr", "num", "number", "n", "row", "index", "idx", "obs", "case", "record", "serial",
    "code", "cod", "codice", "codigo", "código", "numero", "número", "nummer", "matricola",
    "matricula", "tid", "column", "unnamed",
))  # fmt: skip
_COUNTING_WORDS = frozenset({"of", "di", "de", "der", "per"})


def propose_roles(table: Table, target: str | None = None, share: float = 1.0) -> Roles:
    """Set row numbers and ids aside, find counts and, unless one is given, pick a target.

    The table is a sample with this `share` of all rows.
    """
    if target is not None:
        table.position(target)
    identifiers = {
        column.name for column in table.columns if column.name != target and is_identifier(column)
    }
    if target is None:
        target = next((spec.name for spec in table.specs if spec.declared_role == "target"), None)
    count, weight = _count_and_weight(table, target, identifiers)
    identifiers -= {count, weight}
    free = [column for column in table.columns if column.name not in (count, weight)]
    if target is None:
        others = [column for column in free if column.name not in identifiers]
        target = _likely_target(others or free)
    identifiers |= {
        column.name
        for column in free
        if column.name not in identifiers and is_repeating_id(column, table[target], table, share)
    }
    return Roles(target, weight, identifiers=frozenset(identifiers - {target}), count=count)


def _count_and_weight(
    table: Table, target: str | None, identifiers: Collection[str]
) -> tuple[str | None, str | None]:
    """The file's own weight variable counts cases if it is whole. Else a frequency column does."""
    for column in table.columns if len(table.columns) > 1 else ():
        declared = column.spec.declared_role == "weight" and column.name != target
        if declared and column.kind is Kind.CONTINUOUS and column.present().min(initial=0) == 0:
            return (column.name, None) if holds_counts(column) else (None, column.name)
    columns = [column for column in table.columns if column.name not in identifiers]
    named = (each.name for each in columns if each.name != target and is_frequency(each, columns))
    return next(named, None), None


def _count_notes(table: Table, roles: Roles, name_flags: bool) -> list[str]:
    notes = []
    if roles.count is not None:
        cases = counted(int(np.nansum(table[roles.count].values)), "case")
        undo = f"give --use {shlex.quote(roles.count)}" if name_flags else "change its role"
        notes.append(
            f"{quoted(roles.count)} counts the cases of each row: {cases} in all."
            f" If it is a measurement instead, {undo}."
        )
    if roles.weight is not None and table[roles.weight].spec.declared_role == "weight":
        notes.append(f"The file is weighted by {quoted(roles.weight)}.")
    if (
        roles.weight
        and _count_and_weight(table, roles.target, roles.identifiers)[0] == roles.weight
    ):
        how = "give --count in place of --weight" if name_flags else "give it the role count"
        notes.append(f"{quoted(roles.weight)} seems to count cases. To validate by case, {how}.")
    return notes


def sounds_like_a_target(name: str) -> bool:
    return name.lower() in _TARGET_NAMES


def sounds_like_a_time(name: str) -> bool:
    return any(word.endswith(_TIME_NAMES) for word in words_of(name))


def _likely_target(columns: list[Column]) -> str:
    def usable(column: Column) -> bool:
        if column.kind.has_levels:
            return 2 <= len(column.levels) <= max(20, len(column.values) // 3)
        return (
            column.kind is Kind.CONTINUOUS
            and len(np.unique(column.present(slice(_SAMPLE_ROWS)))) > 1
        )

    named = {column.name.lower(): column for column in columns}
    if "z" in named:
        named.pop("y", None)  # a coordinate
    if columns[-1].name.lower() in _TARGET_NAMES and usable(columns[-1]):
        return columns[-1].name
    likely = [named[name] for name in _TARGET_NAMES if name in named]
    # A column of remarks is mostly empty.
    rows = min(len(columns[0].values), _SAMPLE_ROWS)
    filled = [column for column in columns if 2 * len(column.present(slice(rows))) > rows]
    return next(filter(usable, (*likely, *filled[::-1], *columns[::-1])), columns[-1]).name


def role_notes(table: Table, roles: Roles, name_flags: bool = False) -> list[str]:
    """What the user should know: ids set aside, likely leaks and likely missing codes."""
    notes = _count_notes(table, roles, name_flags)
    if ids := [spec.name for spec in table.specs if roles.of(spec.name) is Role.IDENTIFIER]:
        what = "an identifier" if len(ids) == 1 else "identifiers"
        notes.append(f"Set aside as {what}, and not used to predict: {_names(ids)}.")
    if leaks := perfect_predictors(table, roles):
        outcome = " or ".join(map(quoted, filter(None, (roles.target, roles.event))))
        notes.append(
            f"{'Each of ' * (len(leaks) > 1)}{_names(leaks)} alone predicts "
            f"{outcome} perfectly, or nearly. Check that it is known before the"
            " outcome is."
        )
    if codes := suspected_codes(table, roles):
        notes.append(_codes_note(table, codes, name_flags))
    return _survival_notes(table, roles, name_flags) + notes


def _looks_like_an_event(column: Column) -> bool:
    named = any(word in EVENT_NAMES or word.startswith("cens") for word in words_of(column.name))
    return named and len(event_choices(column)) == 2


def _names_a_follow_up(name: str, events: list[str]) -> bool:
    """Plainly so, or after an event column: beside "death", "dtime" or "days to death"."""
    stem = name.removesuffix("time")
    return bool(_PLAIN_FOLLOW_UP.match(name)) or any(
        (stem != name and event.startswith(stem)) or name in (f"{x}to{event}" for x in _TIME_NAMES)
        for event in events
    )


def _time_and_event(table: Table, roles: Roles) -> tuple[str, str] | None:
    """The names of a follow-up time and its event, if one pair of columns plainly is that."""
    free = (Role.INPUT, Role.TARGET, Role.EVENT)
    columns = [column for column in table.columns if roles.of(column.name) in free]
    named = [name for each in columns if (name := "".join(words_of(each.name))) in EVENT_NAMES]
    times = [
        each.name
        for each in columns
        if _names_a_follow_up("".join(words_of(each.name)), named)
        and each.kind is Kind.CONTINUOUS
        and each.present().min(initial=0) >= 0
        and not event_choices(each)
    ]
    events = [
        each.name
        for each in (columns if times else ())
        if _looks_like_an_event(each) and plain_event_value(each.name, event_choices(each))
    ]
    return (times[0], events[0]) if len(times) == len(events) == 1 else None


def _survival_notes(table: Table, roles: Roles, name_flags: bool) -> list[str]:
    """Where the target and an input look like a time and its event, in either order."""
    if roles.event is not None:
        if name_flags or _time_and_event(table, roles) != (roles.target, roles.event):
            return []
        return [
            f"{quoted(roles.target)} is taken as the time until the event in {quoted(roles.event)}"
            " or the end of follow-up. If it is not, choose another target."
        ]
    target = table[roles.target]
    inputs = [column for column in table.columns if roles.of(column.name) is Role.INPUT]
    if target.kind is Kind.CONTINUOUS and sounds_like_a_time(target.name):
        for event in filter(_looks_like_an_event, inputs):
            remedy = f"add --event {shlex.quote(event.name)}"
            remedy = remedy if name_flags else "give it the role Event under Columns"
            return [
                f"If {quoted(event.name)} says which times of {quoted(target.name)} are censored,"
                f" {remedy}. Until then all are taken as complete."
            ]
    for time in inputs if _looks_like_an_event(target) else ():
        if time.kind is Kind.CONTINUOUS and _FOLLOW_UP.search(" ".join(words_of(time.name))):
            remedy = f"make it the target, and give {quoted(target.name)} the role Event"
            flags = f"give --target {shlex.quote(time.name)} --event {shlex.quote(target.name)}"
            return [
                f"If {quoted(time.name)} is the time until {quoted(target.name)} or the end of"
                f" follow-up, it gives the outcome away: {flags if name_flags else remedy}."
            ]
    return []


def _codes_note(table: Table, codes: dict[str, list[str]], name_flags: bool) -> str:
    def where(name: str) -> str:
        rows = int(np.isin(table[name].values, [float(code) for code in codes[name]]).sum())
        return f"{listed(codes[name])} in {quoted(name)} ({counted(rows, 'row')})"

    shown = list(codes)[:8]
    places = listed([*map(where, shown), *list(codes)[8:]], 8)
    note = f"{FAR_OFF}: {places}."
    flags = (shlex.quote(f"{name}={code}") for name in shown for code in codes[name])
    return note + f" If so, add --missing {' --missing '.join(flags)}" * name_flags


def _names(names: list[str]) -> str:
    return listed([quoted(name) for name in names], 8)


def prepared(
    table: Table, options: ReadOptions, target: str | None = None, share: float = 1.0
) -> tuple[Table, Roles]:
    """A table that was just read, with proposed roles and its target settled."""
    roles = propose_roles(table, target, share)
    if target is None and (pair := _time_and_event(table, roles)) is not None:
        declared = table[roles.target].spec.declared_role == "target"
        if roles.target in pair or not (declared or sounds_like_a_target(roles.target)):
            return table, structs.replace(roles, target=pair[0], event=pair[1])
    return settle_target(table, roles.target, options.kind_of(roles.target) is not None), roles


def is_identifier(column: Column) -> bool:
    """Whether a column names or numbers the rows. Values that merely all differ do not count."""
    if column.spec.declared_role == "ignored":
        return True
    if column.kind in (Kind.DATE, Kind.ORDINAL) or column.spec.has_time or column.spec.text.unit:
        return False
    words = words_of(column.name)
    named_id = bool(_ID_WORDS.intersection(words[:1] + words[-1:]))
    values = column.present(slice(None if column.kind.has_levels else _SAMPLE_ROWS))
    if len(values) < 3:
        return False
    if column.kind.has_levels:
        # A sample has the levels of all rows of its source.
        share = int(np.count_nonzero(np.bincount(values))) / len(values)
        if named_id:
            return share > 0.9 or (share > 0.2 and len(column.levels) > 50)
        return (share == 1 and len(values) >= 8) or (share > 0.95 and len(values) >= 50)
    if (values % 1).any():
        return False
    distinct = len(np.unique(values))
    share = distinct / len(values)
    if named_id:
        return share > 0.9 or (share > 0.2 and distinct > 50)
    if share < 1:
        return False
    consecutive = values.max() - values.min() == len(values) - 1
    numbering = not words or (
        bool(_NUMBERING_WORDS.intersection(words[:1] + words[-1:]))
        and not _COUNTING_WORDS.intersection(words)
    )
    if bool(re.search(r"[a-z]{3}id$", column.name.lower())) and len(values) >= 20:
        return bool(consecutive or (np.diff(values) > 0).all() or values.min() >= 10_000)
    if numbering:
        coded = len(values) >= 20 and words[-1:] != ["index"] and values.min() >= 10_000
        return bool(consecutive or (len(values) >= 10 and (np.diff(values) > 0).all()) or coded)
    # Years, ages and doses also run in steps of one, but say so in their names.
    measured = {"year", "age", "day", "week", "month", "hour", "time", "dose", "x", "t"}
    in_order = consecutive and (np.diff(values) == 1).all() and values[0] in (0, 1)
    return bool(in_order and len(values) >= 10 and not measured.intersection(words))


def settle_target(table: Table, target: str, kind_chosen: bool = False) -> Table:
    """Make classes of a numeric target with few values, unless the user chose its kind."""
    if table[target].spec.text.named:
        from engine.data.reading.number_columns import infinities

        # The stand-in for infinity keeps an order, but is no amount to predict.
        cells = [cell for cell, _ in infinities(table[target].spec.text)]
        table = with_missing_codes(table, target, cells)
    column = table[target]
    if kind_chosen or column.kind is not Kind.CONTINUOUS:
        return table
    words = [word for word in words_of(target) if word not in ("id", "no", "nr", "number")]
    most = MOST_NUMERIC_CLASSES if _CLASS_WORDS.intersection(words[-1:]) else _MOST_UNNAMED_CLASSES
    if len(np.unique(column.present(slice(_SAMPLE_ROWS)))) > most:
        return table
    values = column.present()
    distinct = np.union1d(values, column.spec.unsampled)
    few = len(distinct) <= 2 or (
        len(distinct) <= min(most, len(values) // 3) and not (distinct % 1).any()
    )
    if not few or not len(distinct):
        return table
    settled = with_kind(table, target, Kind.NOMINAL)
    note = (
        f"The target “{target}” has only the values {', '.join(settled[target].levels)}, so they "
        "are taken as classes. Set its kind to continuous to predict it as a number."
    )
    return Table(settled.columns, (*settled.notes, note))
