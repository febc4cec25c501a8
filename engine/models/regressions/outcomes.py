"""The outcome side of a regression: classes, counts with an exposure, or times with events."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.data.core.events import event_value, events_in
from engine.data.core.naming import quoted
from engine.data.core.problem import Problem
from engine.data.core.table import Column, Kind
from engine.errors import UserError
from engine.models.regressions.settings import Method, RegressionSettings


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


def event_coding(settings: RegressionSettings, problem: Problem) -> tuple[Column, str]:
    """The event column, and the value in it that marks an event."""
    if problem.roles.event is None:
        raise UserError("Cox regression needs an event column (--event) beside the time.")
    column = problem.table[problem.roles.event]
    return column, event_value(column, settings.event_value or problem.roles.event_value)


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
    weights = problem.weights_of(rows)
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
