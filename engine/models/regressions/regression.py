"""A fitted regression: its equation, and what it predicts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.formatting import counted
from engine.data.core.problem import Problem, Schema, TargetKind
from engine.data.core.table import Table
from engine.model.protocol import Model, Packed
from engine.model.survival import (
    cumulative_hazard,
    mean_survival,
    median_survival,
    survival_name,
    usual_time,
)
from engine.models.regressions.algebra import blocks, logistic, softmax
from engine.models.regressions.settings import Method, RegressionSettings
from engine.models.regressions.terms import Coding, term_name
from engine.progress import Progress

# Keeps predictions finite far outside the training rows.
_LARGEST_EXPONENT = 300.0


class Layout(msgspec.Struct, frozen=True):
    """The terms, equations and cut-points that a regression's coefficients belong to."""

    coding: Coding
    # The target's levels that were fitted, as in Response.
    classes: tuple[int, ...]
    # (column, its training mean)
    exposure: tuple[int, float] | None
    # (column, the value that marks an event)
    event: tuple[int, str] | None
    # A Cox model's linear predictor for the average training row.
    centre: float
    # A linear model's residual degrees of freedom.
    freedom: int | None
    rows: int
    penalised: bool
    notes: tuple[str, ...]


class _Stored(msgspec.Struct):
    settings: RegressionSettings
    layout: Layout


@dataclass(frozen=True, eq=False, kw_only=True)
class Regression(Model):
    """A fitted regression. A missing or unseen value counts as its terms' training means."""

    family: ClassVar[str] = "regression"

    recipe: RegressionSettings
    layout: Layout
    # The slopes, equation after equation, then the cut-points; NaN where there is no error.
    values: Floats
    errors: Floats
    # For Cox: ascending times, and the average row's cumulative hazard at each.
    baseline: Floats

    @property
    def equations(self) -> int:
        paired = self.recipe.method in (Method.LOGISTIC, Method.MULTINOMIAL)
        return len(self.layout.classes) - 1 if paired else 1

    @property
    def slopes(self) -> Floats:
        terms = len(self.layout.coding.terms)
        return self.values[: self.equations * terms].reshape(self.equations, terms)

    @property
    def cuts(self) -> Floats:
        return self.values[self.slopes.size :]

    @property
    def class_names(self) -> list[str]:
        return [self.schema.classes[code] for code in self.layout.classes]

    @property
    def references(self) -> dict[int, str]:
        """By column. Without an intercept, the first nominal predictor has none."""
        seen = self.layout.coding.seen[self.recipe.through_origin :]
        return {at: self.schema.specs[at].levels[levels[0]] for at, levels in seen if levels}

    @cached_property
    def _in_use(self) -> tuple[Coding, Floats]:
        """Without the redundant terms, whose columns a file need not have."""
        coding, used = self.layout.coding, np.flatnonzero(np.abs(self.slopes).sum(axis=0))
        terms = tuple(coding.terms[at] for at in used)
        return Coding(terms, coding.seen), self.slopes[:, used]

    def linear_predictor(self, table: Table, rows: Ints | None = None) -> Floats:
        """A line for each equation. For Cox it is the log hazard against the average row."""
        rows = np.arange(table.row_count) if rows is None else rows
        coding, slopes = self._in_use
        linear = np.empty((self.equations, len(rows)))
        for part in blocks(len(rows), len(coding.terms) // 8):
            linear[:, part] = slopes @ coding.design(table, rows[part])
        return linear - self.layout.centre

    @property
    def target_kind(self) -> TargetKind:
        return TargetKind.SURVIVAL if self.recipe.method is Method.COX else super().target_kind

    def scores(self, table: Table, rows: Ints | None = None) -> Floats:
        """Probabilities, a mean, an expected count, or the mean survival within the follow-up."""
        linear, method = self.linear_predictor(table, rows), self.recipe.method
        if method is Method.LINEAR:
            return linear.T
        if method is Method.COX:
            return np.asarray(np.interp(linear.T, *self._mean_survival))
        if method is Method.POISSON:
            return (np.exp(np.minimum(linear, _LARGEST_EXPONENT)) * self._exposures(table, rows)).T
        if method is Method.ORDINAL:
            probabilities = np.diff(
                logistic(self.cuts[:, None] - linear), axis=0, prepend=0, append=1
            )
        else:
            probabilities = softmax(linear)
        scores = np.zeros((linear.shape[1], len(self.schema.classes)))
        scores[:, list(self.layout.classes)] = probabilities.T
        return scores

    def _exposures(self, table: Table, rows: Ints | None) -> Floats | float:
        if self.layout.exposure is None:
            return 1.0
        at, mean = self.layout.exposure
        values = table.columns[at].values if rows is None else table.columns[at].values[rows]
        return np.where(values >= 0, values, mean)

    @cached_property
    def _mean_survival(self) -> tuple[Floats, Floats]:
        """Log hazards, and the mean survival at each, to interpolate between."""
        grid = np.linspace(-20, 20, 4001)
        return grid, mean_survival(self.baseline, np.exp(grid))

    def further_scores(self, table: Table, rows: Ints | None = None) -> dict[str, Floats]:
        """What a Cox model says besides its prediction. The median is NaN if never reached."""
        if self.recipe.method is not Method.COX:
            return {}
        hazards = self._hazards(table, rows)
        scores = {
            "relative hazard": hazards,
            "median survival": median_survival(self.baseline, hazards),
        }
        if (time := self.decision.time) is not None:
            scores[survival_name(time)] = self.survival_at(time, table, rows)
        return scores

    def _hazards(self, table: Table, rows: Ints | None) -> Floats:
        linear = self.linear_predictor(table, rows)[0]
        return np.asarray(np.exp(linear.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)))

    @property
    def event(self) -> tuple[int, str] | None:
        return self.layout.event

    @property
    def survival_time(self) -> float:
        return self.decision.time or usual_time(self.baseline)

    def survival_at(self, time: float, table: Table, rows: Ints | None = None) -> Floats:
        return np.exp(-self._hazards(table, rows) * cumulative_hazard(self.baseline, time))

    def used_columns(self) -> tuple[int, ...]:
        exposure = self.layout.exposure[:1] if self.layout.exposure else ()
        return tuple(sorted({*self._in_use[0].columns, *exposure}))

    def coefficient_names(self) -> list[str]:
        """One for each of `values`."""
        names = [term_name(self.schema.specs, term) for term in self.layout.coding.terms]
        classes = self.class_names
        if self.recipe.method is Method.MULTINOMIAL:
            return [f"{each}: {name}" for each in classes[1:] for name in names]
        cuts = [f"{classes[at]}|{classes[at + 1]}" for at in range(len(self.cuts))]
        return names * self.equations + cuts

    def summary(self) -> str:
        terms = counted(sum(map(bool, self._in_use[0].terms)), "term")
        penalised = ", penalised" if self.layout.penalised else ""
        return f"{self.recipe.method.caption.removesuffix(' regression')}, {terms}{penalised}"

    def notes(self) -> list[str]:
        return list(self.layout.notes)

    def facts(self) -> dict[str, Any]:
        """Of the training rows. Redundant and penalised coefficients are no estimates: None."""
        from scipy.special import stdtr

        coefficients, freedom = [], self.layout.freedom or np.inf
        for name, value, error in zip(
            self.coefficient_names(), self.values.tolist(), self.errors.tolist(), strict=True
        ):
            known = error > 0
            estimated = known or (value != 0 and not self.layout.penalised)
            coefficients.append(
                {
                    "term": name,
                    "estimate": value if estimated else None,
                    "std_error": error if known else None,
                    "p_value": 2 * float(stdtr(freedom, -abs(value / error))) if known else None,
                }
            )
        return {"coefficients": coefficients}

    def pack(self) -> Packed:
        arrays = {"values": self.values, "errors": self.errors, "baseline": self.baseline}
        return Packed(msgspec.to_builtins(_Stored(self.recipe, self.layout)), arrays)

    @classmethod
    def unpack(cls, packed: Packed, problem: Problem, rows: Ints, progress: Progress) -> Regression:
        try:
            stored = msgspec.convert(packed.fields, _Stored)
            values, errors, baseline = (
                np.asarray(packed.arrays[name], np.float64)
                for name in ("values", "errors", "baseline")
            )
        except (KeyError, msgspec.ValidationError) as error:
            raise ValueError(f"a regression is incomplete: {error}") from error
        model = Regression(
            schema=problem.schema,
            recipe=stored.settings,
            layout=stored.layout,
            values=values,
            errors=errors,
            baseline=baseline,
        )
        if not (_names_real_columns(stored.layout, problem.schema) and model._is_coherent()):
            raise ValueError("a regression does not match its table")
        return model

    def _is_coherent(self) -> bool:
        method, classes, baseline = self.recipe.method, self.layout.classes, self.baseline
        cuts = len(classes) - 1 if method is Method.ORDINAL else 0
        size = self.equations * len(self.layout.coding.terms) + cuts
        return bool(
            method.for_classes == bool(classes) == self.schema.has_classes
            and self.values.shape == self.errors.shape == (size,)
            and baseline.ndim == len(np.atleast_1d(baseline)) == 2
            and (method is Method.COX) == (baseline.size > 0) == (self.layout.event is not None)
            and np.isfinite(self.values).all()
            and np.isfinite(baseline).all()
            and (np.diff(self.cuts) >= 0).all()
        )


def _names_real_columns(layout: Layout, schema: Schema) -> bool:
    specs, seen = dict(enumerate(schema.specs)), dict(layout.coding.seen)
    numeric = {at for at, spec in specs.items() if not spec.kind.has_levels}
    factors = [factor for term in layout.coding.terms for factor in term]
    return (
        all(
            at in specs and all(0 <= level < len(specs[at].levels) for level in levels)
            for at, levels in (*seen.items(), (schema.target, layout.classes))
        )
        and all(
            each.column in numeric if each.level < 0 else each.level in seen.get(each.column, ())
            for each in factors
        )
        and (layout.exposure is None or layout.exposure[0] in numeric)
        and (layout.event is None or layout.event[0] in specs)
    )
