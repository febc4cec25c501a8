"""Checks on tests that were typed or put together by hand. Routing trusts what passes them."""

import math
from itertools import pairwise

from engine.data.core.formatting import CALENDAR
from engine.data.core.problem import Schema
from engine.data.core.table import Kind
from engine.errors import UserError
from engine.trees.core.splits import Cuts, Levels, Oblique, Split, columns_of


def check_split(split: Split, schema: Schema) -> None:
    """Raise UserError unless the test can stand in a tree on these columns."""
    for column in columns_of(split):
        if not 0 <= column < len(schema.specs):
            raise UserError("The test is about a column that the table does not have.")
        if column not in schema.inputs:
            raise UserError(f"{schema.specs[column].name!r} is not an input column.")
    if split.branches < 2:
        raise UserError("A test needs at least two branches.")
    if not 0 <= split.missing < split.branches:
        raise UserError("Missing values must go down one of the test's branches.")
    if isinstance(split, Oblique):
        _check_oblique(split, schema)
    elif isinstance(split, Levels):
        _check_levels(split, schema)
    else:
        _check_cuts(split, schema)


def _check_oblique(split: Oblique, schema: Schema) -> None:
    if len(split.weights) != len(split.columns) or len(set(split.columns)) < len(split.columns):
        raise UserError("A weighted sum needs one weight for each of its columns.")
    if not all(map(math.isfinite, (*split.weights, split.cut))):
        raise UserError("The weights and the cut must be numbers.")
    if not any(split.weights):
        raise UserError("At least one weight must differ from 0.")
    for column in split.columns:
        if schema.specs[column].kind.has_levels:
            raise UserError(f"{schema.specs[column].name!r} has levels, so it cannot be weighted.")


def _check_levels(split: Levels, schema: Schema) -> None:
    spec = schema.specs[split.column]
    if spec.kind is not Kind.NOMINAL:
        raise UserError(f"{spec.name!r} is ordered, so it is split by cuts and not by groups.")
    listed = [level for group in split.groups for level in group]
    if not all(0 <= level < len(spec.levels) for level in listed):
        raise UserError(f"The test names a level that {spec.name!r} does not have.")
    if len(set(listed)) < len(listed):
        raise UserError("A level can be in only one group.")
    if any(not group and at != split.missing for at, group in enumerate(split.groups)):
        raise UserError("Every group needs a level, or else the missing values.")


def _check_cuts(split: Cuts, schema: Schema) -> None:
    spec = schema.specs[split.column]
    if spec.kind is Kind.NOMINAL:
        raise UserError(f"{spec.name!r} has no order, so it is split by groups and not by cuts.")
    missing_apart = split.cuts[-1] == math.inf
    cuts = split.cuts[:-1] if missing_apart else split.cuts
    if not all(map(math.isfinite, cuts)):
        raise UserError("Every cut must be a number.")
    if missing_apart and split.missing != len(split.cuts):
        raise UserError("The last branch takes no values, so it must take the missing ones.")
    steps = [math.floor(cut) for cut in cuts] if spec.kind is Kind.ORDINAL else cuts
    if any(low >= high for low, high in pairwise(steps)):
        raise UserError("Cuts must differ from each other and be in ascending order.")
    if spec.kind is Kind.ORDINAL and not all(0 <= cut < len(spec.levels) - 1 for cut in cuts):
        raise UserError(f"A cut must lie between two levels of {spec.name!r}.")
    if spec.kind is Kind.DATE and not all(CALENDAR[0] <= cut < CALENDAR[1] for cut in cuts):
        raise UserError("A cut must be a date in the calendar.")
