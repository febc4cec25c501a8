"""Which figures lead: in the headline, the Pruning curve, Compare, `evaluate` and the report."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from engine.evaluation.measures import MEASURES
from engine.evaluation.metrics import Summary
from engine.project.project import Project

# What guessing gives. The other figures' baselines depend on the rows.
_CHANCE = {"auc": 0.5, "concordance": 0.5}
_BASELINES = {"accuracy": "baseline", "cost": "baseline_cost", "rmse": "baseline_rmse"}


class Lead(NamedTuple):
    """Keys of MEASURES that come before all others, and the class that they are about."""

    keys: tuple[str, ...]
    positive: int

    @staticmethod
    def of(project: Project) -> Lead:
        """Cost where there are costs, then AUC and lift where rates matter more than classes."""
        keys = ["cost", "baseline_cost"] if project.model and project.model.decision.costs else []
        if project.has_rare_outcome or project.shows_rates:
            keys += ["auc", "lift"]
        return Lead(tuple(keys), project.positive)

    @property
    def ranks(self) -> bool:
        return "auc" in self.keys

    def ordered(self, keys: Iterable[str]) -> list[str]:
        """With the leading ones moved to the front."""
        listed = list(keys)
        return list(dict.fromkeys([*(key for key in self.keys if key in listed), *listed]))

    def headline(self, summary: Summary) -> Quoted:
        """The first leading figure that is defined, or else accuracy, RMSE or concordance."""
        figures = summary.figures(self.positive)
        defined = (key for key in self.keys if figures.get(key, -1) >= 0)
        key = next((key for key in defined if key in _CHANCE | _BASELINES), next(iter(figures)))
        return Quoted(key, figures[key], _CHANCE.get(key) or figures[_BASELINES[key]])


class Quoted(NamedTuple):
    """The figure to quote, beside that of a model that ignores its inputs."""

    key: str
    value: float
    baseline: float

    @property
    def beats_baseline(self) -> bool:
        gain = self.value - self.baseline
        return (gain if MEASURES[self.key].higher_is_better else -gain) > 1e-12 * self.baseline
