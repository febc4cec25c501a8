"""A tree's splits on a table whose columns or levels have changed. Both are matched by name."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from engine.data.core.problem import Schema
from engine.data.core.table import ColumnSpec, Kind
from engine.trees.core.splits import Cuts, Levels, Oblique, Split, columns_of
from engine.trees.core.structure import Mark, Structure, store_split


def same_target(before: Schema, after: Schema) -> bool:
    old, new = before.specs[before.target], after.specs[after.target]
    shared = not old.levels or not set(old.levels).isdisjoint(new.levels)
    return old.name == new.name and before.target_kind is after.target_kind and shared


def class_positions(before: Schema, after: Schema) -> list[int]:
    """Where each of the earlier classes is now, or -1."""
    position = {name: at for at, name in enumerate(after.classes)}
    return [position.get(name, -1) for name in before.classes]


def carried_over(structure: Structure, before: Schema, after: Schema) -> Structure:
    """A node whose split can no longer be made becomes a leaf, and keeps its id and name."""
    if before.classes != after.classes:
        classes = np.array([*class_positions(before, after), -1], np.int32)
        fixed = classes[structure.nodes["fixed_class"]]
        structure = structure.with_field("fixed_class", np.arange(len(structure)), fixed)
    inputs = {after.specs[at].name: at for at in after.inputs}
    places = {at: inputs.get(before.specs[at].name) for at in structure.used_columns()}
    moved = {
        at
        for at, place in places.items()
        if place != at or _values(before.specs[at]) != _values(after.specs[at])
    }
    if not moved:
        return structure
    nodes, keys, numbers = structure.nodes.copy(), [structure.keys], [structure.numbers]
    stored, lost = len(structure.keys), []
    for node in np.flatnonzero(~structure.is_leaf).tolist():
        old = structure.split(node)
        if old is None or moved.isdisjoint(columns_of(old)):
            continue
        columns = [places[at] for at in columns_of(old)]
        kept = [at for at in columns if at is not None]
        new = _translated(old, kept, before.specs, after.specs) if kept == columns else None
        if new is None:
            lost.append(node)
            continue
        own_keys, own_numbers = store_split(nodes[node], new, after.specs, stored)
        keys.append(own_keys)
        numbers.append(own_numbers)
        stored += len(own_keys)
    nodes["marks"][lost] &= np.uint8(Mark.NOTED)
    parts = (nodes, np.concatenate(keys), np.concatenate(numbers))
    return Structure(*parts, structure.depth, structure.next_id).snipped(np.array(lost, int))


def _values(spec: ColumnSpec) -> tuple[Kind, tuple[str, ...]]:
    return spec.kind, spec.levels


def _translated(
    split: Split, columns: Sequence[int], before: Sequence[ColumnSpec], after: Sequence[ColumnSpec]
) -> Split | None:
    pairs = [(before[was], after[now]) for was, now in zip(columns_of(split), columns, strict=True)]
    old, new = pairs[0]
    if old.kind.has_levels and new.kind.has_levels:
        assert not isinstance(split, Oblique)
        return _on_levels(split, columns[0], old, new)
    if any(was.kind is not now.kind for was, now in pairs):
        return None
    if isinstance(split, Oblique):
        return Oblique(tuple(columns), split.weights, split.cut, split.missing)
    assert isinstance(split, Cuts)
    return Cuts(columns[0], split.cuts, split.missing)


def _on_levels(split: Cuts | Levels, column: int, old: ColumnSpec, new: ColumnSpec) -> Split | None:
    """Each level keeps its branch. A new one goes by its order, or else with the missing values."""
    if isinstance(split, Levels):
        names = [[old.levels[at] for at in group] for group in split.groups]
    else:
        ends = np.searchsorted(np.arange(len(old.levels)), split.cuts, "right").tolist()
        names = [list(old.levels[start:end]) for start, end in pairwise([0, *ends, None])]
    position = {level: at for at, level in enumerate(new.levels)}
    groups = [sorted(position[name] for name in group if name in position) for group in names]
    if not any(groups):
        return None
    if new.kind is Kind.NOMINAL:
        return Levels(column, tuple(map(tuple, groups)), split.missing)
    in_order = [at for group in groups for at in group]
    if in_order != sorted(in_order):
        return None
    cuts, last = [], -1
    for group in groups[:-1]:
        last = max(group, default=last)
        cuts.append(last + 0.5)
    if isinstance(split, Cuts) and split.cuts[-1] == np.inf:
        cuts[-1] = np.inf
    return Cuts(column, tuple(cuts), split.missing)
