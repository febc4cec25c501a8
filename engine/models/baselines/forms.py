"""The two forms that a fitted baseline takes. Each turns rows into raw outputs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.problem import Schema
from engine.data.core.table import Table
from engine.model.protocol import Packed
from engine.models.baselines.coding import Coding
from engine.trees.core.packing import pack_structure, unpack_structure
from engine.trees.core.routing import leaves_reached
from engine.trees.core.structure import Structure

# Weights, with a row per input, and offsets.
Layer = tuple[Floats, Floats]


def require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"a model has invalid {what}")


def _numbers(arrays: Mapping[str, Array], name: str, dimensions: int) -> Floats:
    require(name in arrays, "parts")
    values = np.array(arrays[name], np.float64)
    require(values.ndim == dimensions and np.isfinite(values).all(), "numbers")
    return values


def radial_kernel(rows: Floats, centres: Floats, gamma: float) -> Floats:
    exponents = rows @ (2 * gamma * centres.T)
    exponents -= gamma * np.einsum("ij,ij->i", rows, rows)[:, None]
    exponents -= gamma * np.einsum("ij,ij->i", centres, centres)
    kernel: Floats = np.exp(exponents, out=exponents)
    return kernel


def through_layers(values: Floats, layers: tuple[Layer, ...]) -> Floats:
    for at, (weights, offsets) in enumerate(layers):
        values = (np.maximum(values, 0) if at else values) @ weights + offsets
    return values


class _StoredNetwork(msgspec.Struct):
    coding: Coding
    layers: int
    gamma: float | None


@dataclass(frozen=True, eq=False)
class Network:
    """A feed-forward model: coded inputs, an optional RBF kernel layer, then ReLU layers."""

    coding: Coding
    layers: tuple[Layer, ...]
    centres: Floats | None = None
    gamma: float = 0.0

    @staticmethod
    def constant(outputs: Floats) -> Network:
        return Network(Coding(), ((np.zeros((0, len(outputs))), outputs),))

    @property
    def width(self) -> int:
        return len(self.layers[-1][1])

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(term.column for term in self.coding.terms)

    def outputs(self, table: Table, rows: Ints) -> Floats:
        outputs = np.empty((len(rows), self.width))
        for block in self.coding.blocks(len(rows)):
            values = self.coding.apply(table, rows[block])
            if self.centres is not None:
                values = radial_kernel(values, self.centres, self.gamma)
            outputs[block] = through_layers(values, self.layers)
        return outputs

    def pack(self) -> Packed:
        arrays = {} if self.centres is None else {"centres": self.centres}
        for at, (weights, offsets) in enumerate(self.layers):
            arrays |= {f"weights{at}": weights, f"offsets{at}": offsets}
        gamma = None if self.centres is None else self.gamma
        stored = _StoredNetwork(self.coding, len(self.layers), gamma)
        return Packed(msgspec.to_builtins(stored), arrays)

    @staticmethod
    def unpack(fields: Any, arrays: Mapping[str, Array], schema: Schema) -> Network:
        stored = msgspec.convert(fields, _StoredNetwork)
        require(stored.coding.suits(schema) and stored.layers > 0, "columns")
        width, centres = stored.coding.width, None
        if stored.gamma is not None:
            centres = _numbers(arrays, "centres", 2)
            require(centres.shape[1] == width and stored.gamma > 0, "sizes")
            width = len(centres)
        layers = []
        for at in range(stored.layers):
            weights, offsets = (
                _numbers(arrays, f"weights{at}", 2),
                _numbers(arrays, f"offsets{at}", 1),
            )
            require(weights.shape == (width, len(offsets)), "sizes")
            layers.append((weights, offsets))
            width = len(offsets)
        return Network(stored.coding, tuple(layers), centres, stored.gamma or 0.0)


@dataclass(frozen=True, eq=False)
class Boosted:
    """Tree i adds the value of the leaf that a row reaches to output i modulo the width."""

    start: Floats
    trees: tuple[Structure, ...]
    values: tuple[Floats, ...]
    # The loss that the splits on each of the table's columns removed.
    gains: Floats

    @property
    def width(self) -> int:
        return len(self.start)

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(self.gains).tolist())

    def outputs(self, table: Table, rows: Ints) -> Floats:
        outputs = np.repeat(self.start[:, None], len(rows), axis=1)
        for at, (tree, values) in enumerate(zip(self.trees, self.values, strict=True)):
            outputs[at % self.width] += values.take(leaves_reached(tree, table, rows))
        return outputs.T

    def pack(self) -> Packed:
        parts = [pack_structure(tree) for tree in self.trees]
        arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        sizes = np.array([(len(tree), len(tree.keys)) for tree in self.trees])
        own = {"start": self.start, "values": np.concatenate(self.values), "gains": self.gains}
        return Packed(
            {}, {f"tree_{name}": each for name, each in arrays.items()} | own | {"sizes": sizes}
        )

    @staticmethod
    def unpack(fields: Any, arrays: Mapping[str, Array], schema: Schema) -> Boosted:
        start, values, gains = (_numbers(arrays, each, 1) for each in ("start", "values", "gains"))
        sizes = _numbers(arrays, "sizes", 2).astype(np.int64)
        require(sizes.shape[1] == 2 and len(sizes) and sizes.min() >= 0, "sizes")
        require(sizes[:, 0].sum() == len(values) and len(gains) == len(schema.specs), "sizes")
        node_ends, key_ends = sizes.cumsum(axis=0)[:-1].T
        parts = {
            name.removeprefix("tree_"): np.split(
                each.ravel(), key_ends if name in ("tree_keys", "tree_numbers") else node_ends
            )
            for name, each in arrays.items()
            if name.startswith("tree_")
        }
        trees = tuple(
            unpack_structure({name: each[at] for name, each in parts.items()}, schema, int(size))
            for at, size in enumerate(sizes[:, 0])
        )
        require([len(tree) for tree in trees] == sizes[:, 0].tolist(), "sizes")
        return Boosted(start, trees, tuple(np.split(values, node_ends)), gains)
