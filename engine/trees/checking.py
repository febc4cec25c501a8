"""Checks on tests that were typed or put together by hand. Routing trusts what passes them."""

import math
from itertools import pairwise

from engine.data.formatting import CALENDAR
from engine.data.problem import Schema
from engine.data.table import Kind
from engine.errors import UserError
from engine.trees.node_tests import Cuts, Levels, Oblique, Test, columns_of


def check_test(test: Test, schema: Schema) -> None:
    """Raise UserError unless the test can stand in a tree on these columns."""
    for column in columns_of(test):
        if not 0 <= column < len(schema.specs):
            raise UserError("The test is about a column that the table does not have.")
        if column not in schema.inputs:
            raise UserError(f"{schema.specs[column].name!r} is not an input column.")
    if test.branches < 2:
        raise UserError("A test needs at least two branches.")
    if not 0 <= test.missing < test.branches:
        raise UserError("Missing values must go down one of the test's branches.")
    if isinstance(test, Oblique):
        _check_oblique(test, schema)
    elif isinstance(test, Levels):
        _check_levels(test, schema)
    else:
        _check_cuts(test, schema)


def _check_oblique(test: Oblique, schema: Schema) -> None:
    if len(test.weights) != len(test.columns) or len(set(test.columns)) < len(test.columns):
        raise UserError("A weighted sum needs one weight for each of its columns.")
    if not all(map(math.isfinite, (*test.weights, test.cut))):
        raise UserError("The weights and the cut must be numbers.")
    if not any(test.weights):
        raise UserError("At least one weight must differ from 0.")
    for column in test.columns:
        if schema.specs[column].kind.has_levels:
            raise UserError(f"{schema.specs[column].name!r} has levels, so it cannot be weighted.")


def _check_levels(test: Levels, schema: Schema) -> None:
    spec = schema.specs[test.column]
    if spec.kind is not Kind.NOMINAL:
        raise UserError(f"{spec.name!r} is ordered, so it is split by cuts and not by groups.")
    listed = [level for group in test.groups for level in group]
    if not all(0 <= level < len(spec.levels) for level in listed):
        raise UserError(f"The test names a level that {spec.name!r} does not have.")
    if len(set(listed)) < len(listed):
        raise UserError("A level can be in only one group.")
    if any(not group and at != test.missing for at, group in enumerate(test.groups)):
        raise UserError("Every group needs a level, or else the missing values.")


def _check_cuts(test: Cuts, schema: Schema) -> None:
    spec = schema.specs[test.column]
    if spec.kind is Kind.NOMINAL:
        raise UserError(f"{spec.name!r} has no order, so it is split by groups and not by cuts.")
    missing_apart = test.cuts[-1] == math.inf
    cuts = test.cuts[:-1] if missing_apart else test.cuts
    if not all(map(math.isfinite, cuts)):
        raise UserError("Every cut must be a number.")
    if missing_apart and test.missing != len(test.cuts):
        raise UserError("The last branch takes no values, so it must take the missing ones.")
    steps = [math.floor(cut) for cut in cuts] if spec.kind is Kind.ORDINAL else cuts
    if any(low >= high for low, high in pairwise(steps)):
        raise UserError("Cuts must differ from each other and be in ascending order.")
    if spec.kind is Kind.ORDINAL and not all(0 <= cut < len(spec.levels) - 1 for cut in cuts):
        raise UserError(f"A cut must lie between two levels of {spec.name!r}.")
    if spec.kind is Kind.DATE and not all(CALENDAR[0] <= cut < CALENDAR[1] for cut in cuts):
        raise UserError("A cut must be a date in the calendar.")
