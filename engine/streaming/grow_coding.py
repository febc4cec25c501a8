"""Training rows as small whole numbers, so that a source is read and ranked only once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from engine.arrays import Array, Floats, Ints, sample_of
from engine.data.core.problem import Problem
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.streaming.grow_folds import FoldRule
from engine.streaming.passes import DealtBatch
from engine.threads import parallel_map
from engine.trees.core.routing import leaves_reached
from engine.trees.core.structure import Structure, spans
from engine.trees.growing.band_edges import band_edges, quantile_sample
from engine.trees.growing.encoding import KINDS, Coded
from engine.trees.growing.whole_numbers import has_whole_numbers, whole_structure
from engine.trees.growing.workspace import GrowthInputs
from engine.trees.kernels.nodes import CUTS, ORDER
from engine.trees.kernels.records import BINNED
from engine.trees.kernels.sorting import code_by_edges

# A number with more distinct values than this is cut only at as many quantiles.
MOST_VALUES = 4096
_NONE = np.empty(0)


class Block(NamedTuple):
    """The training rows of one batch. An array that does not apply is empty."""

    # By input: each row's code, or -1; and for a number coded by value, the values of the codes.
    codes: Sequence[Array]
    values: Sequence[Floats]
    target: Array
    folds: Array
    # The leaf of the fixed subtree that each row reaches.
    roots: Array
    weights: Floats
    counts: Ints

    def packed(self) -> bytes:
        arrays = (*self.codes, *self.values, *self[2:])
        return msgspec.msgpack.encode([(each.dtype.str, each.data) for each in arrays])

    @staticmethod
    def unpacked(packed: bytes | bytearray | memoryview) -> Block:
        pairs = msgspec.msgpack.decode(packed, type=list[tuple[str, memoryview]])
        *inputs, target, folds, roots, weights, counts = (np.frombuffer(x, y) for y, x in pairs)
        half = len(inputs) // 2
        return Block(inputs[:half], inputs[half:], target, folds, roots, weights, counts)


def _narrowed(codes: Array, count: int) -> Array:
    return codes.astype(np.min_scalar_type(-count - 1))


def _ranks(values: Floats, tops: Floats) -> Ints:
    codes = np.empty(len(values), np.int32)
    code_by_edges(values, np.append(tops, np.inf), codes)
    return codes


@dataclass(frozen=True, eq=False)
class Coder:
    """Turns batches into blocks. It is made from the sample's training rows, and can be pickled."""

    inputs: tuple[int, ...]
    # By column position. For a number with few values in the sample: those, ascending.
    values: Mapping[int, Floats]
    # For any other number: the places at which it may be cut, and then infinity.
    edges: Mapping[int, Floats]
    fixed: Structure
    folds: FoldRule

    @staticmethod
    def of(growth: GrowthInputs, rows: Ints, fixed: Structure, folds: FoldRule) -> Coder:
        problem, columns = growth.problem, growth.problem.table.columns
        edges = {at: coded.values for at, coded in growth.bins.items() if at in growth.inputs}
        numbers = [at for at in growth.inputs if not (columns[at].kind.has_levels or at in edges)]

        def distinct(at: int) -> Floats:
            some = np.unique(columns[at].present(sample_of(rows, 4 * MOST_VALUES)))
            return some if len(some) > MOST_VALUES else np.unique(columns[at].present(rows))

        found = dict(zip(numbers, parallel_map(distinct, numbers), strict=True))
        values = {at: each for at, each in found.items() if len(each) <= MOST_VALUES}
        edges |= {at: _quantiles(problem, at, rows) for at in numbers if at not in values}
        return Coder(growth.inputs, values, edges, fixed, folds)

    def block(self, batch: DealtBatch) -> Block:
        problem, rows = batch.problem, batch.training
        table, places = problem.table, rows.astype(np.intp)
        coded = [self._coded(at, table.columns[at], places) for at in self.inputs]
        target, roots = problem.target.values.take(places), _NONE
        if len(self.fixed) > 1:
            roots = _narrowed(leaves_reached(self.fixed, table, rows), len(self.fixed))
        return Block(
            [codes for codes, _ in coded],
            [values for _, values in coded],
            _narrowed(target, len(problem.classes)) if problem.has_classes else target,
            self.folds.folds(batch, places),
            roots,
            _NONE if problem.weights is None else problem.weights.take(places),
            np.empty(0, np.int64) if problem.counts is None else problem.counts.take(places),
        )

    def _coded(self, at: int, column: Column, rows: Ints) -> tuple[Array, Floats]:
        values = column.values.take(rows)
        if column.kind.has_levels:
            return _narrowed(values, len(column.levels)), _NONE
        if at in self.edges:
            return _narrowed(_ranks(values, self.edges[at][:-1]), len(self.edges[at])), _NONE
        known = self.values[at]
        codes = _ranks(values, known)
        is_new = (np.append(known, np.nan).take(codes) != values) & (codes >= 0)
        if is_new.any():
            known = np.union1d(known, values[is_new])
            codes = _ranks(values, known)
        return _narrowed(codes, len(known)), known


def _quantiles(problem: Problem, at: int, rows: Ints) -> Floats:
    column = problem.table.columns[at]
    edges = band_edges(problem, column, rows, quantile_sample(rows), MOST_VALUES)
    edges = np.floor(edges) + 0.0 if has_whole_numbers(column, rows) else edges
    return np.append(np.unique(edges), np.inf)


@dataclass(frozen=True)
class DistinctValues:
    """The job that finds each input's values in all blocks, up to one more than MOST_VALUES."""

    inputs: int

    def run(self, blocks: Iterable[Block]) -> list[Array]:
        found: list[Array] = [_NONE] * self.inputs
        for block in blocks:
            found = self.merge(found, list(block.values))
        return found

    def merge(self, first: list[Array], second: list[Array]) -> list[Array]:
        return [np.union1d(*pair)[: MOST_VALUES + 1] for pair in zip(first, second, strict=True)]


class CodedTree(NamedTuple):
    """A tree for blocks. Its columns are these inputs, where one past the last is their `roots`."""

    structure: Structure
    inputs: list[int]


@dataclass(frozen=True, eq=False)
class Codebook:
    """What the codes of all blocks stand for. It can be pickled. Sequences are by input."""

    inputs: tuple[int, ...]
    specs: tuple[ColumnSpec, ...]
    # The kind that the split search takes each for.
    kinds: Sequence[int]
    # For a number, the highest value that has each code. For levels, the codes themselves.
    tops: Sequence[Array]
    # The positions of the numbers that are cut at quantiles.
    by_quantiles: tuple[int, ...]
    fixed: Structure

    @staticmethod
    def of(coder: Coder, distinct: list[Array], growth: GrowthInputs, rows: Ints) -> Codebook:
        specs, edges = growth.problem.table.specs, dict(coder.edges)
        tops = dict(zip(coder.inputs, distinct, strict=True))
        for at, values in tops.items():
            if specs[at].kind.has_levels:
                tops[at] = np.arange(len(specs[at].levels), dtype=np.int32)
            elif len(values) > MOST_VALUES:
                edges[at] = _quantiles(growth.problem, at, rows)
        kinds = [BINNED if at in growth.bins else KINDS[specs[at].kind] for at in coder.inputs]
        rough = tuple(sorted(edges.keys() - growth.bins.keys()))
        return Codebook(coder.inputs, specs, kinds, [*(tops | edges).values()], rough, coder.fixed)

    def codes(self, block: Block, index: int) -> Ints:
        """An input's codes, as they are in every block."""
        own, tops = block.values[index], self.tops[index]
        if len(own) in (0, len(tops)):
            return block.codes[index].astype(np.int32)
        return np.append(np.searchsorted(tops, own), -1).astype(np.int32).take(block.codes[index])

    def decoded(self, codes: Sequence[Ints], target: Column) -> tuple[Table, dict[int, Coded]]:
        """A table in which each value is the top of its code, and how the search is to read it."""
        size, bins = len(target.values), {}
        absent = np.full(size, np.nan), np.full(size, -1, np.int32)
        columns = [Column(spec, absent[spec.kind.has_levels]) for spec in self.specs]
        columns[self.specs.index(target.spec)] = target
        for at, kind, tops, each in zip(self.inputs, self.kinds, self.tops, codes, strict=True):
            spec = self.specs[at]
            values = each if spec.kind.has_levels else np.append(tops, np.nan).take(each)
            columns[at] = Column(spec, values)
            bins[at] = Coded(kind, each, len(tops), tops.astype(np.float64))
        return Table(tuple(columns)), bins

    def settled_cuts(self, structure: Structure, table: Table) -> Structure:
        """With the grown cuts at quantiles, or whole, where they should be.

        `table` is decoded, and has every code.
        """
        grown = np.flatnonzero(~np.isin(structure.ids, self._fixed_ids))
        numbers, columns = structure.numbers.copy(), structure.nodes["column"][grown]
        for at, tops in zip(self.inputs, self.tops, strict=True):
            if at in self.by_quantiles:
                places = _places(structure.nodes[grown[columns == at]])
                numbers[places] = tops[np.searchsorted(tops, numbers[places], "right") - 1]
        exact = [at for at, kind in zip(self.inputs, self.kinds, strict=True) if kind != BINNED]
        grown = grown[np.isin(columns, np.setdiff1d(exact, self.by_quantiles))]
        rows = np.arange(table.row_count)
        return whole_structure(replace(structure, numbers=numbers), grown, table, rows)

    @cached_property
    def _fixed_ids(self) -> Ints:
        return self.fixed.ids[~self.fixed.is_leaf]

    def for_codes(self, structure: Structure) -> CodedTree:
        """A fixed split may lie anywhere between two codes, so it is read from the fixed leaf."""
        nodes, numbers = structure.nodes.copy(), structure.numbers.copy()
        is_fixed = np.isin(structure.ids, self._fixed_ids) & ~structure.is_leaf
        for index, (at, tops) in enumerate(zip(self.inputs, self.tops, strict=True)):
            own = (structure.nodes["column"] == at) & ~is_fixed
            cuts = own & (nodes["kind"] == CUTS)
            places = _places(nodes[cuts])
            numbers[places] = np.searchsorted(tops, numbers[places], "right") - 1
            nodes["column"][own], nodes["kind"][cuts] = index, ORDER
        for place in np.flatnonzero(is_fixed):
            node, original = nodes[place], self.fixed.find(structure.ids[place])
            assert original is not None
            node["kind"], node["column"], node["start"] = ORDER, len(self.inputs), len(numbers)
            numbers = np.append(numbers, self.fixed.children(original)[1:] - 1)
            node["stop"] = len(numbers)
        keys = np.append(structure.keys, np.zeros(len(numbers) - len(structure.keys), np.int32))
        inner = ~structure.is_leaf
        used, nodes["column"][inner] = np.unique(nodes["column"][inner], return_inverse=True)
        return CodedTree(replace(structure, nodes=nodes, keys=keys, numbers=numbers), used.tolist())

    def reached(self, coded: CodedTree, block: Block, rows: Ints) -> Ints:
        """The index of each row's leaf."""
        if not coded.inputs:
            return np.zeros(len(rows), np.int32)
        columns = (
            Column(
                self._coded_specs[index],
                self.codes(block, index) if index < len(self.inputs) else block.roots.astype("i4"),
            )
            for index in coded.inputs
        )
        return leaves_reached(coded.structure, Table(tuple(columns)), rows)

    @cached_property
    def _coded_specs(self) -> list[ColumnSpec]:
        sizes = [*map(len, self.tops), len(self.fixed)]
        return [ColumnSpec(str(at), Kind.ORDINAL, ("",) * (x + 1)) for at, x in enumerate(sizes)]


def _places(nodes: Array) -> Ints:
    return spans(nodes["start"], nodes["stop"] - nodes["start"])
