"""Small changes to a test that is being put together, which `check_test` may yet refuse."""

import math
from bisect import bisect_left
from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from engine.data.date_text import parse_date
from engine.data.number_text import parse_number
from engine.data.table import ColumnSpec, Kind
from engine.errors import UserError
from engine.trees.node_tests import Cuts, Levels, Oblique, Test
from engine.trees.profiles import CutProfile, LevelProfile, cuts_of


def typed_value(text: str, spec: ColumnSpec | None = None) -> float:
    """A number or, for a date column, a date in ISO form or in the form of the column's file."""
    if spec is not None and spec.kind is Kind.DATE:
        value = parse_date(text, day_first=not spec.text.date_format.startswith("%m"))
        wanted = "a date, such as 2025-03-31"
    else:
        value, wanted = parse_number(text, "."), "a number"
    if not math.isfinite(value):
        raise UserError(f"{text.strip()[:40]!r} is not {wanted}.")
    return value


def first_draft(blank: Test, profile: CutProfile | LevelProfile) -> Test:
    """A start where the search offers none: halves, or the commonest level against the rest."""
    if isinstance(blank, Levels):
        assert isinstance(profile, LevelProfile)
        rows = profile.tally.rows[:-1]
        present = np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)].tolist()
        return Levels(blank.column, (tuple(present[:1]), tuple(sorted(present[1:]))), 1)
    assert isinstance(profile, CutProfile)
    cut = profile.spare_cut(())
    if cut is None:
        cut = profile.tidy_cut(float(profile.values[0]) if len(profile.values) else 0.0, 0)
    return replace(blank, cut=cut) if isinstance(blank, Oblique) else Cuts(blank.column, (cut,), 0)


def movable_cuts(test: Cuts | Oblique) -> tuple[float, ...]:
    """All but the endless cut that sets missing values apart."""
    return tuple(cut for cut in cuts_of(test) if cut != math.inf)


def with_cut_moved(test: Cuts | Oblique, number: int, cut: float) -> Cuts | Oblique:
    """A cut may pass its neighbours, but one that lands on another stays where it was."""
    if isinstance(test, Oblique):
        return replace(test, cut=cut)
    if cut in test.cuts:
        return test
    return replace(test, cuts=tuple(sorted((*test.cuts[:number], cut, *test.cuts[number + 1 :]))))


def with_cut_added(test: Cuts, cut: float) -> Cuts:
    if cut in test.cuts:
        return test
    at = bisect_left(test.cuts, cut)
    cuts = (*test.cuts[:at], cut, *test.cuts[at:])
    return Cuts(test.column, cuts, test.missing + (test.missing > at))


def proposed_cut(test: Cuts, profile: CutProfile) -> float | None:
    """The cut that would do most if added; None if no branch has two values to part."""
    spare = profile.spare_cut(movable_cuts(test))
    if spare is None or spare in test.cuts:
        return None
    wider = with_cut_added(test, spare)
    best = profile.best_cut(wider, wider.cuts.index(spare))
    return spare if best in test.cuts else best


def without_cut(test: Cuts, number: int) -> Cuts:
    if len(test.cuts) == 1:
        return test
    cuts = test.cuts[:number] + test.cuts[number + 1 :]
    return Cuts(test.column, cuts, test.missing - (test.missing > number))


def with_levels_moved(test: Levels, levels: Collection[int], group: int) -> Levels:
    """`group` may be one past the last, for a new group. A group that this empties goes."""
    moving = set(levels)
    groups = [tuple(level for level in each if level not in moving) for each in test.groups]
    if group == len(groups):
        groups.append(())
    groups[group] = tuple(sorted((*groups[group], *moving)))
    apart = test.missing if missing_is_apart(test) else None
    kept = [at for at, each in enumerate(groups) if each or at == apart]
    if len(kept) < 2:
        kept = sorted((group, int(group == 0)))
    missing = kept.index(test.missing if test.missing in kept else group)
    return Levels(test.column, tuple(groups[at] for at in kept), missing)


def missing_is_apart(test: Test) -> bool:
    if isinstance(test, Levels):
        return not test.groups[test.missing]
    return cuts_of(test)[-1] == math.inf


def with_missing(test: Test, branch: int) -> Test:
    """Send missing values down this branch or, for one past the last, a branch of their own."""
    if isinstance(test, Oblique) or branch == test.missing:
        return replace(test, missing=branch)
    if branch == test.branches:
        if isinstance(test, Levels):
            return Levels(test.column, (*test.groups, ()), branch)
        return Cuts(test.column, (*test.cuts, math.inf), branch)
    if not missing_is_apart(test) or test.branches == 2:
        return replace(test, missing=branch)
    if isinstance(test, Cuts):
        return Cuts(test.column, test.cuts[:-1], branch)
    groups = test.groups[: test.missing] + test.groups[test.missing + 1 :]
    return Levels(test.column, groups, branch - (branch > test.missing))
