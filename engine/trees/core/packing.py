"""A structure as plain arrays, and back."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Array
from engine.data.core.problem import Schema
from engine.data.core.table import Kind
from engine.trees.core.structure import Structure, spans
from engine.trees.kernels.nodes import CUTS, LEAF, LEVELS, NODE, OBLIQUE, ORDER

_FIELDS = NODE.names or ()
_SPLIT_FOR = {Kind.CONTINUOUS: CUTS, Kind.DATE: CUTS, Kind.ORDINAL: ORDER, Kind.NOMINAL: LEVELS}


def pack_structure(structure: Structure) -> dict[str, Array]:
    fields = {name: np.ascontiguousarray(structure.nodes[name]) for name in _FIELDS}
    return {**fields, "keys": structure.keys, "numbers": structure.numbers}


def _require(holds: Array | np.bool_ | bool, what: str) -> None:
    if not np.all(holds):
        raise ValueError(f"a tree has invalid {what}")


def unpack_structure(arrays: Mapping[str, Array], schema: Schema, next_id: int) -> Structure:
    """Checks everything that kernels trust, because they read memory without checks."""
    _require(all(name in arrays for name in (*_FIELDS, "keys", "numbers")), "parts")
    nodes = np.zeros(arrays["id"].size, NODE)
    for name in _FIELDS:
        nodes[name] = arrays[name]
    keys, numbers = np.array(arrays["keys"], np.int32), np.array(arrays["numbers"], np.float64)
    _require(len(nodes) > 0 and keys.ndim == 1 and keys.shape == numbers.shape, "sizes")
    _check_links(nodes, next_id)
    _check_splits(nodes[nodes["kind"] != LEAF], keys, numbers, schema)
    _require(nodes["fixed_class"] < len(schema.classes), "classes")
    return Structure.assemble(nodes, keys, numbers, next_id)[0]


def _check_links(nodes: Array, next_id: int) -> None:
    parent, branch, branches = nodes["parent"][1:], nodes["branch"][1:], nodes["branches"]
    _require((parent >= 0) & (parent < np.arange(1, len(nodes))), "parents")
    _require(nodes["parent"][0] == -1, "parents")
    _require(np.bincount(parent, minlength=len(nodes)) == branches, "children")
    _require((branch >= 0) & (branch < branches[parent]), "branches")
    _require(np.diff(np.sort(parent.astype(np.int64) << 32 | branch)) > 0, "branches")
    _require((nodes["kind"] == LEAF) == (branches == 0), "leaves")
    ids = np.sort(nodes["id"])
    _require(ids[0] >= 0 and ids[-1] < next_id < 2**30 and np.all(np.diff(ids) > 0), "ids")


def _check_splits(inner: Array, keys: Array, numbers: Array, schema: Schema) -> None:
    kind, start, branches = inner["kind"], inner["start"], inner["branches"]
    length = inner["stop"].astype(np.int64) - start
    _require((start >= 0) & (length > 0) & (inner["stop"] <= len(keys)), "splits")
    _require(length.sum() <= len(keys) and not np.isnan(numbers).any(), "splits")
    _require((inner["missing"] >= 0) & (inner["missing"] < branches), "branches")
    _require((inner["column"] >= 0) & (inner["column"] < len(schema.specs)), "columns")
    split_for = np.array([_SPLIT_FOR[spec.kind] for spec in schema.specs])
    oblique, levels = kind == OBLIQUE, kind == LEVELS
    _require(np.where(oblique, CUTS, kind) == split_for[inner["column"]], "columns")
    _require((branches == np.where(oblique, 2, length + 1)) | levels, "cuts")
    _require((branches > 1) & (length > oblique), "splits")
    terms = keys[spans(start[oblique], length[oblique] - 1)]
    _require(np.isin(terms, np.flatnonzero(split_for == CUTS)), "columns")
    listed = spans(start[levels], length[levels])
    level_counts = np.array([len(spec.levels) for spec in schema.specs])[inner["column"][levels]]
    for values, limits in ((numbers[listed], branches[levels]), (keys[listed], level_counts)):
        _require((values >= 0) & (values < np.repeat(limits, length[levels])), "levels")
    _require(numbers[listed] % 1 == 0, "levels")
    # Routing looks levels up by bisection, and sizes a table by the last of them.
    later = spans(start[levels] + 1, length[levels] - 1)
    _require(keys[later] > keys[later - 1], "levels")
    later = spans(start[~levels & ~oblique] + 1, length[~levels & ~oblique] - 1)
    _require(numbers[later] >= numbers[later - 1], "cuts")
