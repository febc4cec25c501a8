"""Each column's value in exported code, whether the row holds it or a formula computes it."""

import math
from collections.abc import Collection, Mapping, Sequence

from engine.data.core.table import ColumnSpec
from engine.data.formulas.checking import Type, level_numbers
from engine.data.formulas.columns import term_of
from engine.data.reading.levels import are_plain_numbers
from engine.data.reading.markers import NEVER_LEVELS
from engine.export.conversions.columns import Conversions, Keys
from engine.export.expressions import Expr, Function, Values, among, case, cell, lookup, present
from engine.export.formulas import FormulaWriter
from engine.export.outputs import Stored
from engine.export.wording import identifier


class Inputs:
    """Adds to `values` what the columns that are asked for need, and nothing else."""

    def __init__(
        self,
        specs: Sequence[ColumnSpec],
        values: Values,
        stored: Stored,
        tested: Mapping[int, Collection[int]],
        flags: Collection[int],
    ) -> None:
        """Only the `tested` levels need be found. The `flags` may be stored as booleans."""
        self._specs, self._values, self._flags = specs, values, flags
        self._conversions, self._tested = Conversions(values, stored), tested
        self._positions = {spec.name: at for at, spec in enumerate(specs)}
        parts = (part for spec in specs if spec.formula for part in spec.formula.walk())
        self._mentioned = {part.text for part in parts if part.op == "text"}
        self._known: dict[object, Expr] = {}
        # For each level of a column, what its value may be.
        self.keys: dict[int, Keys] = {}

    def value(self, column: int) -> Expr:
        """As the tree tests it."""
        if column not in self._known:
            spec = self._specs[column]
            name, own = identifier(spec.name), spec.as_read
            if spec.formula is None:
                tested, is_flag = self._tested.get(column, ()), column in self._flags
                value, self.keys[column] = self._conversions.of(name, own, tested, is_flag)
            else:
                term = term_of(spec, self._specs)
                value = FormulaWriter(name, self._values, self).value(term)
                self.keys[column] = [
                    (x if term.type is Type.TEXT else float(x),) for x in own.levels
                ]
            self._known[column] = self._values.named(name, value)
        return self._known[column].copy()

    def stored(self, name: str) -> Expr:
        return self.value(self._positions[name])

    def number(self, name: str) -> Expr:
        column = self._positions[name]
        spec = self._specs[column].as_read
        if spec.formula and not self._values.is_text(self.value(column)):
            return self.value(column)
        if (name, "number") not in self._known:
            value = Function.FLOAT(self._code(name) if spec.kind.has_levels else self.value(column))
            self._known[name, "number"] = self._values.named(f"{identifier(name)}_number", value)
        return self._known[name, "number"].copy()

    def _code(self, name: str) -> Expr:
        spec = self._specs[self._positions[name]].as_read
        text, pairs = self.text(name, None), zip(spec.levels, level_numbers(spec), strict=True)
        coded = [x for x in pairs if not (math.isnan(x[1]) or are_plain_numbers([x[0]]))]
        return case(lookup(text, coded), Function.NUMBER(text))

    def text(self, name: str, levels: Sequence[str] | None) -> Expr:
        column = self._positions[name]
        spec, stem = self._specs[column].as_read, f"{identifier(name)}_level"
        if spec.formula and self._values.is_text(self.value(column)):
            return self.value(column)
        wanted = self._mentioned.union(spec.levels if levels is None else levels)
        tested = tuple(at for at, level in enumerate(spec.levels) if level in wanted)
        if (name, tested) not in self._known:
            if spec.formula:
                value, keys = self.value(column), self.keys[column]
                # A number that training lacked is not missing, and is no level either.
                rest = case([(present(value), "?")])
            else:
                value, keys = self._conversions.of(stem, spec, tested, False)
                value = self._values.named(f"{identifier(name)}_key", value)
                rest = self._written(spec, stem)
            whens = [(among(value, keys[at]), spec.levels[at]) for at in tested if keys[at]]
            self._known[name, tested] = self._values.named(stem, case(whens, rest))
        return self._known[name, tested].copy()

    def _written(self, spec: ColumnSpec, stem: str) -> Expr:
        """The cell's own text, unless it stands for a missing value."""
        text = self._values.named(f"{stem}_text", Function.TEXT(cell(spec.name)))
        codes = {*spec.text.missing, *NEVER_LEVELS} - {"", *spec.levels}
        return case([(among(text, sorted(codes)), None)] if codes else [], text)
