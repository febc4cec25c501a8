"""Telling an id that repeats, such as a patient's, from a category, such as a state."""

import re

import numpy as np

from engine.arrays import Array
from engine.data.core.dealing import groups_of
from engine.data.core.naming import words_of
from engine.data.core.table import Column, Kind
from engine.data.reading.likeness import between_neighbours, target_scores, within_groups

_SAMPLE_ROWS = 20_000
_FEWEST_NAMED, _FEWEST_UNNAMED = 8, 20
# With fewer than 50 values, an id of an unknown thing with more rows than this is a category.
_MOST_ROWS_EACH = 20
_ID_ENDINGS = frozenset(["id", "uuid", "guid", "identifier", "mrn", "cpf", "cnpj"])
_NUMBER_ENDINGS = frozenset(["no", "nr", "num", "number", "code", "key", "name", "ref"])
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
    "age", "dose", "statefip",
))  # fmt: skip


def is_repeating_id(column: Column, target: Column) -> bool:
    """Whether a column numbers individuals who have several rows each."""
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
    # Without a telling name, only a table that lists each one's rows together gives it away.
    if not named and 2 * np.count_nonzero(values[1:] != values[:-1]) > len(values):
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
    even = sizes.max() <= 4 * np.median(sizes) and sizes.max() <= len(values) / 5
    if individual:
        return bool(len(distinct) > 50 or (even and (coded or many))) and (
            coded or subject != ["subject"]
        )
    # Amounts that were joined on from another table have runs too, but in no order.
    numbered = coded if column.levels else (np.diff(values) >= 0).all()
    return bool(numbered and many and even) and _behaves_like_an_id(column, target, values)


def _behaves_like_an_id(column: Column, target: Column, values: Array) -> bool:
    """Each value has one run of rows that are alike, and unlike those of the next value."""
    runs = np.count_nonzero(values[1:] != values[:-1]) + 1
    rows = np.flatnonzero(~(column.missing() | target.missing())[:_SAMPLE_ROWS])
    if runs > 1.05 * len(np.unique(values)) or len(rows) < 2 * _FEWEST_UNNAMED:
        return False
    scores, own = target_scores(target, rows), column.values[rows]
    groups = groups_of(Column(column.spec, own))
    if (alike := within_groups(scores, groups)) < 0.3:
        return False
    # A table sorted by an amount has runs too, but the target changes smoothly along them.
    return between_neighbours(scores, own, np.zeros(len(rows), np.int32))[0] < alike / 2
