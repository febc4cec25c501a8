"""From columns to terms: indicators against a reference level, numbers, and their products."""

from collections.abc import Iterable, Sequence
from itertools import product
from math import prod

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.formatting import DAY
from engine.data.core.naming import listed, quoted
from engine.data.core.problem import Problem
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.errors import UserError
from engine.models.regressions.outcomes import exposure_column, levels_present
from engine.models.regressions.settings import Method, RegressionSettings
from engine.progress import Progress

MOST_COEFFICIENTS = 2_500
MOST_CELLS = 250_000_000
MOST_PROPOSED_LEVELS = 200
# Beyond it, the square of an interaction would overflow.
LARGEST_NUMBER = 1e60

# A predictor's column, or the two columns of an interaction.
Effect = tuple[int, ...]


class Factor(msgspec.Struct, frozen=True, array_like=True):
    """A column's number (`level` is -1) or one level's indicator. `mean` stands in for a blank."""

    column: int
    level: int
    mean: float


# A product of factors. The empty one is the intercept.
Term = tuple[Factor, ...]


class Coding(msgspec.Struct, frozen=True):
    terms: tuple[Term, ...]
    # (column, the levels that the fitted rows have, with the reference first)
    seen: tuple[tuple[int, tuple[int, ...]], ...]

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(sorted({factor.column for term in self.terms for factor in term}))

    def design(self, table: Table, rows: Ints, progress: Progress | None = None) -> Floats:
        """A line for each term and an entry in it for each row."""
        seen = dict(self.seen)
        values = {at: stored_values(table.columns[at], rows) for at in self.columns}
        design = np.ones((len(self.terms), len(rows)))
        for line, term in zip(design, self.terms, strict=True):
            if progress is not None:
                progress.check()
            for factor in term:
                line *= _factor_values(factor, values[factor.column], seen.get(factor.column, ()))
        return design


def stored_values(column: Column, rows: Ints) -> Floats:
    """Level codes or numbers; dates as days since 1970."""
    values: Floats = column.values.take(rows)
    return values / DAY if column.kind is Kind.DATE else values


def _factor_values(factor: Factor, values: Floats, seen: Sequence[int]) -> Floats:
    if factor.level < 0:
        blank = np.isnan(values)
        return np.where(blank, factor.mean, values) if blank.any() else values
    # Shifted by one for the blank's code; codes above the last level seen are clipped.
    indicator = np.full(max(seen) + 3, factor.mean)
    indicator[np.add(seen, 1)] = 0
    indicator[factor.level + 1] = 1
    return indicator.take(values.astype(np.intp) + 1, mode="clip")


def effect_of(term: Term) -> Effect:
    return tuple(factor.column for factor in term)


def effect_name(specs: Sequence[ColumnSpec], effect: Effect) -> str:
    return " × ".join(specs[at].name for at in effect)


def term_name(specs: Sequence[ColumnSpec], term: Term) -> str:
    """Such as "age", "fruit[always]" or "age × sex[male]"."""
    names = (
        specs[each.column].name
        + (f"[{specs[each.column].levels[each.level]}]" if each.level >= 0 else "")
        for each in term
    )
    return " × ".join(names) or "Intercept"


def coding_of(
    settings: RegressionSettings,
    problem: Problem,
    effects: Sequence[Effect],
    rows: Ints,
    weights: Floats,
) -> Coding:
    """Levels, references and means as these rows have them."""
    factors: dict[int, list[Factor]] = {}
    seen: dict[int, tuple[int, ...]] = {}
    for at in dict.fromkeys(at for effect in effects for at in effect):
        column = problem.table.columns[at]
        values, known = stored_values(column, rows), weights
        if column.has_missing:
            present = ~column.missing()[rows]
            values, known = values[present], weights[present]
        total = float(known.sum()) or 1.0
        if column.kind.has_levels:
            codes = values.astype(np.intp)
            seen[at] = levels_present(column, codes, settings)
            shares = np.bincount(codes, known) / total
            factors[at] = [Factor(at, level, float(shares[level])) for level in seen[at]]
        elif np.abs(values).max(initial=0) > LARGEST_NUMBER:
            raise UserError(
                f"{quoted(column.name)} has numbers beyond {LARGEST_NUMBER:g}, too large for a"
                " regression. Leave it out, or mark them as missing."
            )
        else:
            factors[at] = [Factor(at, -1, float(values @ known) / total)]
    # Without an intercept, the first nominal predictor gives each of its levels its own.
    in_full = (next(iter(seen)),) if seen and settings.through_origin else None
    parts = [
        [factors[at][1:] if at in seen and effect != in_full else factors[at] for at in effect]
        for effect in effects
    ]
    _check_size(sum(prod(map(len, each)) for each in parts), settings, problem, len(rows))
    terms: list[Term] = [()] if settings.has_constant else []
    terms += [term for each in parts for term in product(*each)]
    return Coding(tuple(terms), tuple(seen.items()))


def _most_terms(settings: RegressionSettings, problem: Problem, row_count: int) -> int:
    equations = len(problem.classes) - 1 if settings.method is Method.MULTINOMIAL else 1
    return min(MOST_COEFFICIENTS // max(equations, 1), MOST_CELLS // max(row_count, 1)) - 1


def _check_size(terms: int, settings: RegressionSettings, problem: Problem, row_count: int) -> None:
    if terms > (most := _most_terms(settings, problem, row_count)):
        raise UserError(
            f"This regression would have {terms:,} terms; the limit for these rows and this"
            f" outcome is {most:,}. Leave out some predictors, those with many levels first."
        )


def proposed_predictors(
    settings: RegressionSettings, problem: Problem, rows: Ints
) -> tuple[list[int], list[str]]:
    """Every input but the empty, the mostly missing and those of too many levels; and notes."""
    columns, exposure = problem.table.columns, exposure_column(settings, problem)
    widths: dict[int, int] = {}
    empty, wide, sparse, cases = [], [], [], problem.cases(rows)
    wanted = {*settings.always_kept, *(name for pair in settings.interactions for name in pair)}
    for at in problem.inputs:
        column = columns[at]
        if column is exposure:
            continue
        known = problem.cases(rows[~column.missing()[rows]]) if column.has_missing else cases
        levels = np.count_nonzero(np.bincount(column.values[rows] + 1)[1:]) if column.levels else 0
        if not known:
            empty.append(at)
        elif levels > min(MOST_PROPOSED_LEVELS, max(10, known // 2)):
            wide.append(at)
        else:
            widths[at] = max(int(levels) - 1, 1)
            if 2 * known < cases and column.name not in wanted:
                sparse.append(at)
    # They would cost the other predictors most of their rows.
    sparse = sparse if len(sparse) < len(widths) else []
    widths = {at: width for at, width in widths.items() if at not in sparse}
    excess = sum(widths.values()) - _most_terms(settings, problem, len(rows))
    for at in sorted(widths, key=lambda at: -widths[at]):
        if excess > 0 and widths[at] > 1:
            excess -= widths.pop(at)
            wide.append(at)
    notes = [
        f"Left out for having {reason}: {listed([quoted(columns[at].name) for at in found])}."
        for found, reason in (
            (empty, "no values"),
            (sparse, "values in under half of the rows"),
            (wide, "too many levels to estimate"),
        )
        if found
    ]
    return list(widths), notes


def candidate_effects(
    settings: RegressionSettings, problem: Problem, rows: Ints
) -> tuple[list[Effect], list[str]]:
    """The predictors in table order, then the interactions between them; and notes."""
    columns, exposure = problem.table.columns, exposure_column(settings, problem)
    if settings.predictors is None:
        chosen, notes = proposed_predictors(settings, problem, rows)
    else:
        named = set(settings.predictors) - {exposure.name if exposure else None}
        chosen, notes = [at for at in problem.inputs if columns[at].name in named], []
    positions = {columns[at].name: at for at in chosen}
    pairs = (
        tuple(sorted((positions[first], positions[second])))
        for first, second in settings.interactions
        if first in positions and second in positions
    )
    return [*((at,) for at in chosen), *dict.fromkeys(pairs)], notes


def complete_rows(table: Table, effects: Iterable[Effect], rows: Ints) -> Ints:
    for at in {at for effect in effects for at in effect}:
        if table.columns[at].has_missing:
            rows = rows[~table.columns[at].missing()[rows]]
    return rows
