"""A whole family of models, to show what one needs. It predicts the smoothed class shares."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import msgspec
import numpy as np

from engine.model.family import Family, ModelKind
from engine.model.protocol import Model, Packed, Recipe
from engine.settings import Setting


class ShareSettings(Recipe, frozen=True, kw_only=True):
    pseudo_count: Annotated[int, Setting("Pseudo-count", "Rows added to each class", 0, 500)] = 1

    def fit(self, problem, rows, progress):
        counts = np.bincount(problem.target.values[rows]) + self.pseudo_count
        return Shares(schema=problem.schema, recipe=self, shares=counts / counts.sum())


@dataclass(frozen=True, eq=False, kw_only=True)
class Shares(Model):
    family: ClassVar[str] = "shares"
    shares: np.ndarray

    def scores(self, table, rows=None):
        return np.tile(self.shares, (table.row_count if rows is None else len(rows), 1))

    def pack(self):
        return Packed(msgspec.to_builtins(self.recipe), {"shares": self.shares})

    @classmethod
    def unpack(cls, packed, problem, rows, progress):
        recipe = msgspec.convert(packed.fields, ShareSettings)
        return cls(schema=problem.schema, recipe=recipe, shares=packed.arrays["shares"])


FAMILY = Family(
    "tests.toy_family:Shares",
    {"shares": ModelKind("Class shares", ShareSettings(), "chart-pie", "Every row gets the same.")},
)
