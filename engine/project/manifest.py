"""What project.json holds, and the checks that a stored project must pass."""

from typing import Annotated, Any

import msgspec
import numpy as np

from engine.arrays import Array
from engine.data.core.dealing import Dealing
from engine.data.core.formatting import CALENDAR
from engine.data.core.options import ReadOptions
from engine.data.core.partition import Part, PartitionSettings
from engine.data.core.problem import Problem
from engine.data.core.roles import Roles
from engine.data.core.sampled import SourceFile
from engine.data.core.table import Column, ColumnSpec, Kind
from engine.data.formulas.checking import FormulaError, Type
from engine.data.formulas.columns import in_order, term_of
from engine.model.decision import Decision
from engine.model.payoffs import Payoffs
from engine.project.archive import runs_of

FORMAT = "treewright"
VERSION = 2


class Header(msgspec.Struct):
    """The two keys that every version has."""

    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]


class StoredModel(msgspec.Struct):
    name: str
    family: str
    decision: Decision
    fields: dict[str, Any]
    arrays: list[str]


class StoredSample(msgspec.Struct):
    path: str
    files: tuple[SourceFile, ...]
    partial_levels: frozenset[str] = frozenset()


class Manifest(Header):
    source: str
    read_options: ReadOptions
    rows: Annotated[int, msgspec.Meta(ge=1)]
    columns: tuple[ColumnSpec, ...]
    notes: tuple[str, ...]
    roles: Roles
    partition: PartitionSettings
    positive_class: str | None
    models: list[StoredModel]
    active: str
    view: dict[str, Any]
    # The columns whose levels are too many for this file and have a member of their own.
    long_levels: frozenset[int] = frozenset()
    rate_view: bool | None = None
    other_sources: tuple[str, ...] = ()
    payoffs: Payoffs = ()
    # Version 1 dealt single rows at random.
    dealing: Dealing = Dealing()
    sampled: StoredSample | None = None


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def check_manifest(manifest: Manifest) -> None:
    names = {spec.name for spec in manifest.columns}
    _require(len(names) == len(manifest.columns), "two columns have the same name")
    roles = manifest.roles
    named = {roles.target, roles.weight, roles.count, roles.event} - {None}
    _require(named <= names, "a role belongs to no column")
    dealing = manifest.dealing
    dealt_by = {dealing.group, dealing.by, *dealing.copies} - {None}
    _require(dealt_by <= names, "rows are dealt by a column that is missing")
    models = {model.name for model in manifest.models}
    _require(len(models) == len(manifest.models), "two models have the same name")
    _require(manifest.active in (models or {""}), "the active model is missing")
    settings = manifest.partition
    shares = (settings.holdout or 0.0, settings.sealed)
    _require(min(*shares, settings.seed) >= 0 and sum(shares) < 1, "the partition is invalid")


def check_formulas(specs: tuple[ColumnSpec, ...]) -> None:
    own = [spec.as_read.name for spec in specs if spec.formula is None]
    _require(len(set(own)) == len(own), "two columns have the same name in the file")
    _require(all(spec.formula for spec in specs if spec.is_scope), "the rule for rows is missing")
    try:
        for spec in in_order(specs):
            has_levels = term_of(spec, specs).type is Type.TEXT
            _require(spec.kind.has_levels or not has_levels, "a formula does not suit its column")
    except FormulaError as error:
        raise ValueError(f"a formula is invalid. {error}") from None


def check_column(column: Column) -> None:
    """Kernels trust these bounds. A column with no value at all gives NaN, which passes."""
    distinct: set[str] = set()
    for run in runs_of(column.levels if column.kind.has_levels else ()):
        distinct.update(run)
    _require(len(distinct) == len(column.levels), f"column {column.name!r} has invalid levels")
    low, high = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
    if column.kind.has_levels:
        invalid = low < -1 or high >= len(column.levels)
    elif column.kind is Kind.DATE:
        invalid = low < CALENDAR[0] or high >= CALENDAR[1]
    else:
        invalid = np.isinf(low) or np.isinf(high)
    _require(not invalid, f"column {column.name!r} has values out of range")


def check_parts(parts: Array, problem: Problem) -> None:
    _require(parts.min() >= 0 and parts.max() <= max(Part), "the partition is invalid")
    modelled = parts <= np.int8(Part.SEALED)
    _require(not (modelled & ~problem.usable).any(), "the partition uses rows without a target")


def check_dealt(dealt: Array, parts: Array, problem: Problem) -> None:
    """Each row has the cases that were dealt, and some in the part that it is said to be in."""
    counts = problem.counts
    if counts is None or not ((dealt >= 0) & (dealt <= counts)).all():
        raise ValueError("the partition has cases that the table lacks")
    cases, rows = (
        np.vstack([counts - dealt.sum(axis=0), dealt]),
        np.flatnonzero(parts <= Part.SEALED),
    )
    _require(cases.min() >= 0 and cases[parts[rows], rows].all(), "the partition is invalid")


def check_decision(decision: Decision, class_count: int) -> None:
    sides = {len(decision.costs), *map(len, decision.costs)}
    _require(not decision.costs or sides == {class_count}, "a model has invalid costs")
    _require(len(decision.weights) in (0, class_count), "a model has invalid class weights")
    _require(0 <= decision.positive < max(class_count, 1), "a model has an invalid positive class")
    _require(decision.cutoff is None or class_count, "a model has an invalid cut-off")
