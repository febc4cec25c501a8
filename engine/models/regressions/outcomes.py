"""The outcome side of a regression: classes, counts with an exposure, or times with events."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.data.core.formatting import value_text
from engine.data.core.naming import listed, quoted
from engine.data.core.problem import Problem
from engine.data.core.table import Column, Kind
from engine.errors import UserError
from engine.models.regressions.settings import Method, RegressionSettings

MOST_EVENT_VALUES = 12
_EVENT_WORDS = """yes y true t dead died death deceased event failed failure relapse relapsed
    recurrence recurred progressed progression churned si sì sí sim ja oui morto deceduto óbito"""
_CENSORED_WORDS = """no n false f alive living censored survived none active ongoing
    não nao nein non vivo censurado censurato"""
_CENSORING_NAMES = ("cens", "cnsr", "alive", "surviv")


@dataclass(frozen=True)
class Response:
    """The outcome, weight and any exposure or event of each row that is fitted."""

    # Numbers, times, or positions in `classes`.
    values: Array
    # Of all of a row's cases together.
    weights: Floats
    # The cases in each row: 1, except in a table of counts.
    counts: Ints
    # The target's levels that occur: in order for an ordinal model, or else reference first.
    classes: tuple[int, ...] = ()
    # The logarithm of the exposure.
    offset: Floats | None = None
    events: Mask | None = None

    @property
    def case_weights(self) -> Floats:
        """The weight of one case of each row."""
        return self.weights / self.counts

    @property
    def mean_weight(self) -> float:
        return float(self.weights.sum() / self.counts.sum())


def holds_numbers(column: Column) -> bool:
    """Whether a column is continuous or has levels such as 0, 1, 2."""
    if not column.kind.has_levels:
        return column.kind is Kind.CONTINUOUS
    return all(level.removeprefix("-").replace(".", "", 1).isdecimal() for level in column.levels)


def holds_counts(column: Column) -> bool:
    if column.kind.has_levels:
        return all(level.isdecimal() for level in column.levels)
    values = column.values[~column.missing()]
    return column.kind is Kind.CONTINUOUS and not ((values < 0) | (values % 1 != 0)).any()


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


def event_coding(settings: RegressionSettings, problem: Problem) -> tuple[Column, str]:
    """The event column, and the value in it that marks an event."""
    if problem.roles.event is None:
        raise UserError("Cox regression needs an event column (--event) beside the time.")
    column = problem.table[problem.roles.event]
    choices = event_choices(column)
    if not choices:
        raise UserError(
            f"{quoted(column.name)} cannot be the event column: it needs a few values,"
            " such as 0 for censored and 1 for an event."
        )
    value = settings.event_value or plain_event_value(column.name, choices)
    if value not in choices:
        raise UserError(
            f"Say which value of {quoted(column.name)} marks an event (--event-value):"
            f" it has {listed([quoted(choice) for choice in choices], MOST_EVENT_VALUES)}."
        )
    return column, value


def events_in(column: Column, value: str, rows: Ints) -> Mask:
    if column.kind.has_levels:
        code: float = column.levels.index(value) if value in column.levels else np.nan
    else:
        distinct = np.unique(column.values[rows])
        code = next((each for each in distinct if value_text(column.spec, each) == value), np.nan)
    marked: Mask = column.values[rows] == code
    return marked


def exposure_column(settings: RegressionSettings, problem: Problem) -> Column | None:
    if settings.method is not Method.POISSON or settings.exposure is None:
        return None
    column = problem.table[settings.exposure]
    if column is problem.target:
        raise UserError(f"{quoted(column.name)} cannot be both the count and its exposure.")
    if column.kind is not Kind.CONTINUOUS or (column.values < 0).any():
        raise UserError(f"The exposure {quoted(column.name)} must hold numbers of 0 or more.")
    return column


def check_outcome(settings: RegressionSettings, problem: Problem) -> None:
    """Raise UserError unless the target suits the method."""
    method, target = settings.method, problem.target
    name, needs = quoted(target.name), f"{settings.method.caption} needs"
    if method.for_classes and not target.kind.has_levels:
        raise UserError(f"{needs} classes, but {name} is {target.kind.value}.")
    if not method.for_classes and target.kind is not Kind.CONTINUOUS:
        raise UserError(f"{needs} numbers, but {name} is {target.kind.value}.")
    if method is Method.LOGISTIC and len(target.levels) > 2:
        raise UserError(
            f"{needs} two classes, but {name} has {len(target.levels):,}:"
            " use multinomial or ordinal regression."
        )
    if method is Method.ORDINAL and not has_order(target):
        raise UserError(f"{needs} ordered classes: give {name} an order first (--order).")
    if method is Method.POISSON and not holds_counts(target):
        raise UserError(f"{needs} counts, but {name} has fractions or negative values.")
    if method is Method.COX and (target.values < 0).any():
        raise UserError(f"{needs} times of 0 or more, but {name} has negative values.")


def has_order(column: Column) -> bool:
    if column.kind is Kind.ORDINAL or len(column.levels) <= 2:
        return True
    return holds_numbers(column) and list(column.levels) == sorted(column.levels, key=float)


def rows_with_outcome(settings: RegressionSettings, problem: Problem, rows: Ints) -> Ints:
    """Those of `rows` that also have the event, or the exposure above 0, that is needed."""
    if settings.method is Method.COX:
        column, _ = event_coding(settings, problem)
        rows, lacking = rows[~column.missing()[rows]], "a value"
    elif (exposure := exposure_column(settings, problem)) is not None:
        column, rows, lacking = exposure, rows[exposure.values[rows] > 0], "a value above 0"
    else:
        return rows
    if not len(rows):
        raise UserError(f"No row has {lacking} for {quoted(column.name)}.")
    return rows


def response_of(
    settings: RegressionSettings, problem: Problem, rows: Ints
) -> tuple[Ints, Response]:
    """The rows in the order in which they are fitted, and their outcomes."""
    target, events = problem.target, None
    if settings.method is Method.COX:
        events = events_in(*event_coding(settings, problem), rows)
        order = risk_order(target.values[rows], events)
        rows, events = rows[order], events[order]
    values = target.values[rows]
    weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    counts = problem.counts_of(rows)
    if not settings.method.for_classes:
        exposure = exposure_column(settings, problem)
        offset = None if exposure is None else np.log(exposure.values[rows])
        return rows, Response(values, weights, counts, (), offset, events)
    ordered = settings.method is Method.ORDINAL
    classes = levels_present(target, values, None if ordered else settings)
    positions = np.zeros(len(target.levels), np.intp)
    positions[list(classes)] = np.arange(len(classes))
    return rows, Response(positions[values], weights, counts, classes)


def risk_order(times: Floats, events: Mask) -> Ints:
    """Latest first, and censored before events, so that every risk set is a prefix."""
    return np.lexsort((events, -times))


def levels_present(
    column: Column, codes: Ints, settings: RegressionSettings | None
) -> tuple[int, ...]:
    """In their order, but with the reference first if one was chosen."""
    present: list[int] = np.flatnonzero(np.bincount(codes + 1)[1:]).tolist()
    reference = dict(settings.references).get(column.name) if settings else None
    return tuple(sorted(present, key=lambda code: column.levels[code] != reference))
