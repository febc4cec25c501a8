"""What every model offers, so that evaluation, frontiers, scoring and saving serve them all."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

from engine.arrays import Array, Floats, Ints, Mask
from engine.data.core.events import events_in
from engine.data.core.problem import Problem, Schema, TargetKind
from engine.data.core.table import Table
from engine.errors import UserError
from engine.model.decision import Decision
from engine.progress import Progress
from engine.settings import Settings

CANNOT_CENSOR = (
    "This model cannot allow for censored times. Use a tree or Cox regression, or take the event"
    " role from its column."
)


class Conflict(NamedTuple):
    """Settings, by field name, that cannot go together or with the data."""

    names: tuple[str, ...]
    reason: str


class Recipe(Settings, frozen=True, kw_only=True):
    """The settings of a whole fitting procedure."""

    @property
    def method(self) -> str:
        """Its value of `fit --model`, in a family that has several."""
        return ""

    @property
    def target_kind(self) -> TargetKind | None:
        """The kind of target that it asks for, if a column of few numbers must stay numbers."""
        return None

    @property
    def allows_for_censoring(self) -> bool:
        return self.target_kind is TargetKind.SURVIVAL

    def check_censoring(self, problem: Problem) -> None:
        if problem.target_kind is TargetKind.SURVIVAL and not self.allows_for_censoring:
            raise UserError(CANNOT_CENSOR)

    def suited_to(self, problem: Problem) -> Self:
        """These settings, less those that make no sense for this target."""
        return self

    def with_positive(self, name: str) -> Self:
        """With this as the positive class, if any of the settings refers to one."""
        return self

    def notes(self) -> list[str]:
        """What `fit` says of the settings that it filled in."""
        return []

    def conflict(self, problem: Problem) -> Conflict | None:
        return None

    def cautions(self, row_count: int, class_count: int) -> list[str]:
        """What to say before a fit of this size."""
        return []

    def fit(self, problem: Problem, rows: Ints, progress: Progress) -> Model:
        """Learn from these table rows (ascending, distinct, usable) and from no others."""
        raise NotImplementedError


@dataclass(frozen=True)
class Prediction:
    """`scores` has a column per class of the schema, or one column for a numeric target."""

    scores: Floats
    # Class positions, or the numbers themselves.
    predicted: Array
    # Node ids, for a single tree.
    leaves: Ints | None = None


@dataclass(frozen=True)
class Packed:
    """A model as the project file holds it: JSON values and arrays of plain numbers."""

    fields: dict[str, Any]
    arrays: dict[str, Array]


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(ABC):
    """A fitted, frozen model. Tables passed in have the schema's columns at the same positions."""

    # Its key in engine.models.families.
    family: ClassVar[str]

    schema: Schema
    recipe: Recipe
    decision: Decision = Decision()  # noqa: RUF009 - frozen

    @property
    def target_kind(self) -> TargetKind:
        """What it predicts. Only a model that allows for censoring may say survival."""
        return TargetKind.CLASSES if self.schema.has_classes else TargetKind.NUMBER

    @abstractmethod
    def scores(self, table: Table, rows: Ints | None = None) -> Floats:
        """Class probabilities, or one column of numbers, for `rows` (all by default)."""

    def predict(self, table: Table, rows: Ints | None = None) -> Prediction:
        scores = self.scores(table, rows)
        return Prediction(
            scores, self.decision.classes(scores) if self.schema.has_classes else scores[:, 0]
        )

    def further_scores(self, table: Table, rows: Ints | None = None) -> dict[str, Floats]:
        """What it says of each row besides its prediction, such as a relative hazard."""
        return {}

    @property
    def event(self) -> tuple[int, str] | None:
        """For a survival model: the event column, and the value in it that marks an event."""
        return None

    def events(self, table: Table, rows: Ints) -> tuple[Mask, Mask]:
        """For a survival model: which of `rows` had the event, and for which that is known."""
        assert self.event is not None
        column = table.columns[self.event[0]]
        return events_in(column, self.event[1], rows), ~column.missing()[rows]

    @property
    def survival_time(self) -> float:
        """For a survival model: the time that was chosen, or else a usual one."""
        raise NotImplementedError

    def survival_at(self, time: float, table: Table, rows: Ints | None = None) -> Floats:
        """For a survival model: each row's probability of being without the event until then."""
        raise NotImplementedError

    def used_columns(self) -> tuple[int, ...]:
        """The columns that a file must have in order to be scored."""
        return self.schema.inputs

    def importance(self) -> dict[int, float]:
        """Shares by column that add up to 1, largest first. Empty if the model has no measure."""
        return {}

    def summary(self) -> str:
        """A few words, such as "12 leaves, depth 5"."""
        return ""

    def notes(self) -> list[str]:
        """What the analyst should be told about this fit."""
        return []

    def facts(self) -> dict[str, Any]:
        """The keys that this model adds to the JSON of `fit`."""
        return {}

    def refit(self, problem: Problem, rows: Ints, progress: Progress) -> Model:
        """Repeat the whole procedure on other rows, as a fold or a change to the data does."""
        fitted = self.recipe.fit(problem, rows, progress)
        same_classes = problem.classes == self.schema.classes
        return fitted.deciding(self.decision) if same_classes else fitted

    def deciding(self, decision: Decision) -> Self:
        return replace(self, decision=decision)

    @abstractmethod
    def pack(self) -> Packed:
        """Everything but the schema and the decision, which the project file stores itself."""

    @classmethod
    @abstractmethod
    def unpack(cls, packed: Packed, problem: Problem, rows: Ints, progress: Progress) -> Model:
        """The model again, given its training rows. Raises ValueError if `packed` is damaged."""
