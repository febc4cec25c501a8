"""Telling an id that repeats, such as a patient's, from a category, such as a state."""

import re

import numpy as np

from engine.arrays import Array, Ints
from engine.data.core.dealing import groups_of, renumbered
from engine.data.core.naming import words_of
from engine.data.core.table import Column, Kind, Table
from engine.data.reading.likeness import between_neighbours, target_scores, within_groups

_SAMPLE_ROWS = 20_000
_FEWEST_NAMED, _FEWEST_UNNAMED = 8, 20
# With fewer than 50 values, an id of an unknown thing with more rows than this is a category.
_MOST_ROWS_EACH = 20
# The fewest values of an unnamed id whose rows are not listed together.
_FEWEST_SCATTERED = 30
# Other columns that are searched for signs of an id.
_MOST_COMPARED = 30
# A number along which a numeric target runs so smoothly is an amount, whatever else it goes with.
_SMOOTH = 0.8
# Pairs of rows that would share a value and a time by chance, if their absence is to mean anything.
_FEWEST_CLASHES = 7
_ID_ENDINGS = frozenset(["id", "uuid", "guid", "identifier", "mrn", "cpf", "cnpj"])
_NUMBER_ENDINGS = frozenset(
    ["no", "nr", "num", "number", "code", "key", "name", "ref", "reference"]
)
# What tells one individual's rows apart.
_OCCASIONS = re.compile(
    r"\b(t|time|visit|wave|round|occasion|period|trial|age|date|year|yr|month|week|day)s?\b"
)
# One of these is measured again and again, and a model is meant for new ones.
_INDIVIDUALS = frozenset((
    "patient", "subject", "subj", "participant", "person", "individual", "respondent", "customer",
    "cust", "client", "user", "account", "acct", "member", "borrower", "applicant", "employee",
    "student", "pupil", "child", "infant", "mother", "household", "family", "player", "speaker",
    "donor", "animal", "mouse", "rat", "litter", "session", "paciente", "cliente", "paziente",
    "kunde", "kunden", "proband", "pid", "uid", "usubjid", "subjid", "ptid", "patid", "hhid",
    "study", "case", "cow", "pig",
))  # fmt: skip
# New rows come from the same ones of these, so they are fair inputs.
_CATEGORIES = frozenset((
    "product", "prod", "item", "sku", "article", "brand", "model", "make", "category", "cat",
    "type", "class", "kind", "status", "state", "region", "country", "county", "province", "city",
    "district", "area", "zone", "zip", "zipcode", "postal", "postcode", "location", "store", "shop",
    "branch", "dept", "department", "channel", "source", "segment", "plan", "campaign", "currency",
    "language", "industry", "sector", "occupation", "job", "reason", "diagnosis", "disposition",
    "treatment", "variety", "species", "route", "carrier", "airport", "station", "fips", "level",
    "grade", "year", "yr", "quarter", "month", "week", "day", "date", "hour", "time", "period",
    "age", "dose", "statefip", "t", "trend", "weeks", "days", "months", "years",
))  # fmt: skip


def is_repeating_id(column: Column, target: Column, table: Table, share: float = 1.0) -> bool:
    """Whether a column numbers individuals who have several rows each.

    The table is a sample with this `share` of all rows.
    """
    if column.kind in (Kind.DATE, Kind.ORDINAL) or column.spec.has_time or column.spec.text.unit:
        return False
    words = words_of(column.name)
    if len(words) == 1 and (glued := re.fullmatch(r"(.+?)(id|no|nr|num)", words[0])):
        words = list(glued.groups()) if glued[1] in _INDIVIDUALS else words
    named_id = bool(_ID_ENDINGS.intersection(words[:1] + words[-1:]))
    subject = [word for word in words if word not in _ID_ENDINGS | _NUMBER_ENDINGS]
    individual = bool(subject) and subject[-1] in _INDIVIDUALS and (len(words) == 1 or named_id)
    individual |= len(subject) == 1 < len(words) and subject[0] in _INDIVIDUALS
    if not individual and _CATEGORIES.intersection(words):
        return False
    named = individual or named_id
    values = column.present(slice(None if named else _SAMPLE_ROWS))
    if len(values) < 2 * _FEWEST_NAMED or (values[:100] % 1).any():
        return False
    distinct, sizes = np.unique(values, return_counts=True)
    if not _FEWEST_NAMED <= len(distinct) < len(values) or (distinct % 1).any():
        return False
    coded = not column.levels or all(re.search(r"\d", each) for each in column.levels[:50])
    many = len(distinct) >= _FEWEST_UNNAMED
    if individual and named_id:
        return True
    if named_id:
        small = many and sizes.mean() <= _MOST_ROWS_EACH
        return bool((not subject and (coded or many)) or len(distinct) > 50 or small)
    # A count, such as of children, has a few common values; so has a school subject.
    even = sizes.max() <= 4 * np.median(sizes) + 4 * (share < 1) and sizes.max() <= len(values) / 5
    if individual:
        return bool(len(distinct) > 50 or (even and (coded or many))) and (
            coded or subject != ["subject"]
        )
    if not (coded and many and even):
        return False
    if np.median(sizes) >= 2:
        return _behaves_like_an_id(column, target, table, not subject)
    return share < 1 and _recurs_like_an_id(column, target, table, not subject, share)


def _recurs_like_an_id(
    column: Column, target: Column, table: Table, is_reference: bool, share: float
) -> bool:
    """A sample leaves most of an id's rows alone, so this judges by those whose value recurs."""
    groups = groups_of(column)
    twins = np.bincount(groups)[groups] - 1
    rows, others_each = np.flatnonzero(twins), twins.mean() / share
    if others_each < 0.75 or len(rows) < 2 * _FEWEST_UNNAMED:
        return False
    some = Table(tuple(Column(each.spec, each.values[rows]) for each in table.columns))
    in_source = len(groups) / share / others_each
    return _behaves_like_an_id(some[column.name], some[target.name], some, is_reference, in_source)


def _behaves_like_an_id(
    column: Column, target: Column, table: Table, is_reference: bool, in_source: float = 0
) -> bool:
    """For many codes with a few rows each. `is_reference` if it has a name such as "ref".

    `in_source` estimates the number of codes, if the table has only some of them.
    """
    values = column.present(slice(_SAMPLE_ROWS))
    distinct = np.unique(values)
    together = np.count_nonzero(values[1:] != values[:-1]) + 1 <= 1.05 * len(distinct)
    few_each = len(values if together else column.values) <= _MOST_ROWS_EACH * len(distinct)
    if not together and not (few_each and len(distinct) >= _FEWEST_SCATTERED):
        return False
    # Amounts that were joined on from another table repeat too, but have gaps and no order.
    is_dense = np.ptp(distinct) < 1.25 * max(len(distinct), in_source)
    labels = bool(column.levels) or is_reference or is_dense
    if not labels and not (together and (np.diff(values) >= 0).all()):
        return False
    rows = np.flatnonzero(~(column.missing() | target.missing())[:_SAMPLE_ROWS])
    if len(rows) < 2 * _FEWEST_UNNAMED:
        return False
    own = column.values[rows]
    groups = groups_of(Column(column.spec, own))
    if (together or is_reference) and _differs_by_value(target, rows, own, groups, 0.3):
        return True
    if not (labels and few_each):
        return False
    others = [each for each in table.columns if each is not column][:_MOST_COMPARED]
    if any(_is_occasion(other, rows, groups) for other in others):
        return True
    if not (column.levels or is_reference or target.kind.has_levels):
        series = np.zeros(len(rows), np.int32)
        if between_neighbours(target_scores(target, rows), own, series)[0] > _SMOOTH:
            return False
    return any(_is_attribute(other, rows, own, groups) for other in others)


def _differs_by_value(other: Column, rows: Ints, own: Array, groups: Ints, least: float) -> bool:
    """Whether rows with one value are alike in `other`, and unlike those of the next value."""
    scores = target_scores(other, rows)
    if (alike := within_groups(scores, groups)) < least:
        return False
    # What depends on an amount changes smoothly along it.
    return between_neighbours(scores, own, np.zeros(len(rows), np.int32))[0] < alike / 2


def _is_attribute(other: Column, rows: Ints, own: Array, groups: Ints) -> bool:
    """Whether `other` describes the individual, as a patient's sex does."""
    values, some = other.values[rows], np.zeros(groups.max() + 1)
    some[groups] = values
    known = ~other.missing()[rows]
    if known.mean() < 0.5 or (values != some[groups])[known].any():
        return False
    # A code's own name says no more than the code.
    if len(other.levels) >= len(some):
        return False
    return _differs_by_value(other, rows[known], own[known], renumbered(groups[known]), 0.9)


def _is_occasion(other: Column, rows: Ints, groups: Ints) -> bool:
    """Whether `other` is a time or a visit that each individual has once, as in a panel."""
    if other.kind is not Kind.DATE and not _OCCASIONS.search(" ".join(words_of(other.name))):
        return False
    times, codes, sizes = np.unique(other.values[rows], return_inverse=True, return_counts=True)
    cells, each = np.unique(groups.astype(np.int64) * len(times) + codes), np.bincount(groups)
    by_chance = (each @ (each - 1)) / 2 * (sizes @ (sizes - 1)) / len(rows) ** 2
    return bool(len(cells) == len(rows) and by_chance >= _FEWEST_CLASHES)
