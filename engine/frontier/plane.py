"""A slice through a model's inputs: two columns vary and the others are held."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array, Floats, Ints, sample_of
from engine.data.core.cases import sampled_rows
from engine.data.core.problem import Problem
from engine.data.core.table import Column, ColumnSpec, Table
from engine.errors import UserError
from engine.frontier.axes import Axis, Box, short_number, shown_value
from engine.model.protocol import Model, Prediction
from engine.progress import Progress

_TYPICAL_SAMPLE = 50_000
_PROBE_ROWS, _SLICE_ROWS, _MOST_SLICES = 200, 1000, 6


@dataclass(frozen=True)
class Plane:
    specs: tuple[ColumnSpec, ...]
    x: Axis
    y: Axis
    # By column position: a number, a level's position, or NaN for missing, as is any other column.
    held: Mapping[int, float]

    @staticmethod
    def through(problem: Problem, rows: Ints, columns: tuple[int, int]) -> Plane:
        """Over these rows' range, with the other inputs at their typical values."""
        x, y = (Axis.of(at, problem.table.columns[at], rows) for at in columns)
        return Plane(problem.table.specs, x, y, typical_values(problem, rows))

    @property
    def whole(self) -> Box:
        return Box(self.x.whole, self.y.whole)

    @property
    def columns(self) -> tuple[int, int]:
        return self.x.column, self.y.column

    def value(self, column: int) -> float:
        return self.held.get(column, math.nan)

    def holding(self, values: Mapping[int, float]) -> Plane:
        return replace(self, held={**self.held, **values})

    def held_columns(self, model: Model) -> list[int]:
        """The other columns that the model reads, the most important first."""
        used = set(model.used_columns()).difference(self.columns)
        return [at for at in dict.fromkeys([*model.importance(), *sorted(used)]) if at in used]

    def table(self, xs: Array, ys: Array) -> Table:
        """A row for each pair of stored values."""
        columns = []
        for at, spec in enumerate(self.specs):
            kind, held = np.int32 if spec.kind.has_levels else np.float64, self.value(at)
            if at in self.columns:
                values = np.array(xs if at == self.x.column else ys, kind)
            else:
                values = np.full(
                    len(xs), -1 if kind is np.int32 and math.isnan(held) else held, kind
                )
            columns.append(Column(spec, values))
        return Table(tuple(columns))

    def predict(self, model: Model, xs: Floats, ys: Floats) -> Prediction:
        """What the model says at these places on the plot."""
        return model.predict(self.table(self.x.values(xs), self.y.values(ys)))

    def slice_text(self, columns: list[int], most: int | None = None) -> str:
        """Such as "age = 31, sex = male"."""
        specs = self.specs
        texts = [
            f"{specs[at].name} = {shown_value(specs[at], self.value(at))}" for at in columns[:most]
        ]
        more = len(columns) - len(texts)
        return ", ".join(texts) + (f" and {more:,} more" if more else "")


def typical_values(problem: Problem, rows: Ints) -> dict[int, float]:
    """Each input's median or commonest level. It lies within these rows' range."""
    rows, typical = sampled_rows(rows, problem.counts, _TYPICAL_SAMPLE), {}
    for at in problem.inputs:
        column = problem.table.columns[at]
        if not len(known := column.present(rows)):
            typical[at] = math.nan
        elif column.kind.has_levels:
            typical[at] = float(np.bincount(known).argmax())
        else:
            typical[at] = _quantiles(known, [0.5])[0]
    return typical


def telling_slice(model: Model, problem: Problem, rows: Ints, plane: Plane) -> Plane:
    """The plane, moved to one class's typical values if the regions differ more there.

    The medians of all rows can hide a whole class. A slice is better when its scores at the rows'
    places are nearer to those that the model really gives the rows.
    """
    if not plane.held_columns(model):
        return plane
    rows = sample_of(rows, _SLICE_ROWS)
    values, scores = problem.target.values[rows], model.scores(problem.table, rows)
    groups = values if problem.has_classes else (values > np.median(values)).astype(np.int32)
    largest = np.argsort(-np.bincount(groups))[: min(len(np.unique(groups)), _MOST_SLICES)]
    xs, ys = (problem.table.columns[at].values[rows] for at in plane.columns)

    def distance(tried: Plane) -> float:
        gap = float(np.nansum((model.scores(tried.table(xs, ys)) - scores) ** 2))
        return gap if tried is plane else gap * 1.15

    others = (plane.holding(typical_values(problem, rows[groups == each])) for each in largest)
    return min([plane, *others], key=distance)


def value_steps(column: Column, rows: Ints) -> Floats:
    """Ascending values, spread evenly over these rows, for a slider."""
    known = column.present(rows)
    if not len(known):
        return known
    return np.unique(_quantiles(known, np.linspace(0, 1, 101).tolist()))


def _quantiles(known: Floats, shares: list[float]) -> list[float]:
    """Values that some row has. Those with many decimals are shortened, within the range."""
    low, first, third, high, *found = np.quantile(
        known, [0, 0.25, 0.75, 1, *shares], method="lower"
    ).tolist()

    def readable(value: float) -> float:
        short = short_number(value, (third - first) / 500)
        return short if value != round(value, 4) and low <= short <= high else value

    return [readable(value) for value in found]


def default_columns(
    model: Model, problem: Problem, rows: Ints, progress: Progress
) -> tuple[int, int]:
    """The model's two most important inputs."""
    if len(problem.inputs) < 2:
        raise UserError("A frontier needs two input columns.")
    ranked = list(model.importance()) or _by_influence(model, problem, rows, progress)
    inputs = set(problem.inputs)
    first, second, *_ = (at for at in dict.fromkeys([*ranked, *problem.inputs]) if at in inputs)
    return first, second


def _by_influence(model: Model, problem: Problem, rows: Ints, progress: Progress) -> list[int]:
    """The used columns, by how far shuffling each moves the scores of some rows."""
    rows = sample_of(rows, _PROBE_ROWS)
    probe = [Column(each.spec, each.values[rows]) for each in problem.table.columns]
    order = np.random.default_rng(0).permutation(len(rows))
    scores, moved = model.scores(Table(tuple(probe))), {}
    for at in model.used_columns():
        progress.check()
        shuffled = (*probe[:at], Column(probe[at].spec, probe[at].values[order]), *probe[at + 1 :])
        moved[at] = float(np.nansum(np.abs(model.scores(Table(shuffled)) - scores)))
    return sorted(moved, key=lambda at: -moved[at])
