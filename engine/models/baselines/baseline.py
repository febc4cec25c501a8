"""A fitted baseline."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.formatting import counted, rounded_number
from engine.data.core.problem import Problem
from engine.data.core.table import Table
from engine.model.protocol import Model, Packed
from engine.models.baselines.forms import Boosted, Network, require
from engine.models.baselines.settings import BaselineSettings
from engine.progress import Progress


def log_probabilities(outputs: Floats) -> Floats:
    """From an output per class; or from one output, the log odds of the second of two classes."""
    if outputs.shape[1] == 1:
        outputs = np.column_stack([np.zeros(len(outputs)), outputs])
    shifted: Floats = outputs - outputs.max(axis=1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return shifted


class _Stored(msgspec.Struct):
    settings: BaselineSettings
    present: tuple[int, ...]
    remarks: tuple[str, ...]
    boosted: bool
    form: dict[str, Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class Baseline(Model):
    family: ClassVar[str] = "baseline"

    recipe: BaselineSettings
    form: Network | Boosted
    # The classes that the training rows had. Any other has probability 0.
    present: tuple[int, ...]
    remarks: tuple[str, ...] = ()

    def scores(self, table: Table, rows: Ints | None = None) -> Floats:
        rows = np.arange(table.row_count, dtype=np.int32) if rows is None else rows
        if not self.schema.has_classes:
            return self.form.outputs(table, rows)
        scores = np.zeros((len(rows), len(self.schema.classes)))
        alone = len(self.present) == 1
        shares = 1.0 if alone else np.exp(log_probabilities(self.form.outputs(table, rows)))
        scores[:, self.present] = shares
        return scores

    def used_columns(self) -> tuple[int, ...]:
        return self.form.columns

    def importance(self) -> dict[int, float]:
        if not isinstance(self.form, Boosted):
            return {}
        gains = self.form.gains
        ranked = sorted(self.form.columns, key=lambda at: -gains[at])
        return {at: float(gains[at] / gains.sum()) for at in ranked}

    def summary(self) -> str:
        form, recipe = self.form, self.recipe
        if isinstance(form, Boosted):
            most = counted(max(tree.leaf_count for tree in form.trees), "leaf", "leaves")
            return f"{counted(recipe.rounds, 'round')}, up to {most}"
        if not form.columns:
            outputs = form.layers[0][1]
            if not self.schema.has_classes:
                return f"always {rounded_number(outputs[0])}"
            return f"always {self.schema.classes[self.present[int(outputs.argmax())]]}"
        if form.centres is not None:
            return f"{counted(len(form.centres), 'centre')}, radial kernel"
        if recipe.method == "perceptron":
            return counted(form.coding.width, "coded input")
        return f"{counted(recipe.layers, 'layer')} of {counted(recipe.units, 'unit')}"

    def notes(self) -> list[str]:
        return list(self.remarks)

    def pack(self) -> Packed:
        form, boosted = self.form.pack(), isinstance(self.form, Boosted)
        stored = _Stored(self.recipe, self.present, self.remarks, boosted, form.fields)
        return Packed(msgspec.to_builtins(stored), form.arrays)

    @classmethod
    def unpack(cls, packed: Packed, problem: Problem, rows: Ints, progress: Progress) -> Baseline:
        stored, schema = msgspec.convert(packed.fields, _Stored), problem.schema
        unpack = Boosted.unpack if stored.boosted else Network.unpack
        form, count = unpack(stored.form, packed.arrays, schema), len(stored.present)
        require(
            sorted(set(stored.present) & set(range(len(schema.classes)))) == [*stored.present],
            "classes",
        )
        require(bool(count) == schema.has_classes, "classes")
        require(form.width in ((1, 2) if count == 2 else (max(count, 1),)), "outputs")
        return Baseline(
            schema=schema,
            recipe=stored.settings,
            form=form,
            present=stored.present,
            remarks=stored.remarks,
        )
