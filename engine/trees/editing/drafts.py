"""Small changes to a test that is being put together, which `check_split` may yet refuse."""

import math
from bisect import bisect_left
from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from engine.data.core.table import ColumnSpec, Kind
from engine.data.reading.date_text import parse_date
from engine.data.reading.number_columns import typed_number
from engine.data.reading.number_text import has_share, parse_number
from engine.errors import UserError
from engine.trees.core.splits import Cuts, Levels, Oblique, Split
from engine.trees.editing.profiles import CutProfile, LevelProfile, cuts_of


def typed_value(text: str, spec: ColumnSpec | None = None) -> float:
    """A number or, for a date column, a date in ISO form or in the form of the column's file."""
    had_shares = spec is not None and (spec.text.unrecorded or any(map(has_share, spec.text.forms)))
    if "%" in text and not had_shares:
        raise UserError("These values are not percentages. Type the number without the sign.")
    if spec is not None and spec.kind is Kind.DATE:
        value = parse_date(
            text,
            day_first=not spec.text.date_format.startswith("%m"),
            first_year=spec.text.first_year,
        )
        wanted = "a date, such as 2025-03-31"
    else:
        value = parse_number(text, ".") if spec is None else typed_number(spec, text)
        wanted = "a time, such as 1:30:00" if spec is not None and spec.has_time else "a number"
    if not math.isfinite(value):
        raise UserError(f"{text.strip()[:40]!r} is not {wanted}.")
    return value


def first_draft(blank: Split, profile: CutProfile | LevelProfile) -> Split:
    """A split to start from: at the median, or the commonest level against the rest."""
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


def movable_cuts(split: Cuts | Oblique) -> tuple[float, ...]:
    """A split's cuts without the infinite one, which only sets missing values apart."""
    return tuple(cut for cut in cuts_of(split) if cut != math.inf)


def with_cut_moved(split: Cuts | Oblique, number: int, cut: float) -> Cuts | Oblique:
    """Move one cut. It may pass its neighbours, but not land on one."""
    if isinstance(split, Oblique):
        return replace(split, cut=cut)
    if cut in split.cuts:
        return split
    return replace(
        split, cuts=tuple(sorted((*split.cuts[:number], cut, *split.cuts[number + 1 :])))
    )


def with_cut_added(split: Cuts, cut: float) -> Cuts:
    if cut in split.cuts:
        return split
    at = bisect_left(split.cuts, cut)
    cuts = (*split.cuts[:at], cut, *split.cuts[at:])
    return Cuts(split.column, cuts, split.missing + (split.missing > at))


def proposed_cut(split: Cuts, profile: CutProfile) -> float | None:
    """The cut that would do most if added; None if no branch has two values to part."""
    spare = profile.spare_cut(movable_cuts(split))
    if spare is None or spare in split.cuts:
        return None
    wider = with_cut_added(split, spare)
    best = profile.best_cut(wider, wider.cuts.index(spare))
    return spare if best in split.cuts else best


def without_cut(split: Cuts, number: int) -> Cuts:
    if len(split.cuts) == 1:
        return split
    cuts = split.cuts[:number] + split.cuts[number + 1 :]
    return Cuts(split.column, cuts, split.missing - (split.missing > number))


def with_levels_moved(split: Levels, levels: Collection[int], group: int) -> Levels:
    """`group` may be one past the last, for a new group. A group that this empties goes."""
    moving = set(levels)
    groups = [tuple(level for level in each if level not in moving) for each in split.groups]
    if group == len(groups):
        groups.append(())
    groups[group] = tuple(sorted((*groups[group], *moving)))
    apart = split.missing if missing_is_apart(split) else None
    kept = [at for at, each in enumerate(groups) if each or at == apart]
    if len(kept) < 2:
        kept = sorted((group, int(group == 0)))
    missing = kept.index(split.missing if split.missing in kept else group)
    return Levels(split.column, tuple(groups[at] for at in kept), missing)


def missing_is_apart(split: Split) -> bool:
    if isinstance(split, Levels):
        return not split.groups[split.missing]
    return cuts_of(split)[-1] == math.inf


def with_missing(split: Split, branch: int) -> Split:
    """Send missing values down this branch or, for one past the last, a branch of their own."""
    if isinstance(split, Oblique) or branch == split.missing:
        return replace(split, missing=branch)
    if branch == split.branches:
        if isinstance(split, Levels):
            return Levels(split.column, (*split.groups, ()), branch)
        return Cuts(split.column, (*split.cuts, math.inf), branch)
    if not missing_is_apart(split) or split.branches == 2:
        return replace(split, missing=branch)
    if isinstance(split, Cuts):
        return Cuts(split.column, split.cuts[:-1], branch)
    groups = split.groups[: split.missing] + split.groups[split.missing + 1 :]
    return Levels(split.column, groups, branch - (branch > split.missing))
