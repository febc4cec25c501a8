"""What a comparison shows: means and spreads over the folds, and differences fold by fold."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.core.formatting import rounded_number
from engine.data.core.naming import listed
from engine.evaluation.comparison import Result
from engine.evaluation.curves import Curve, Ranking
from engine.evaluation.evaluation import is_hand_edited
from engine.evaluation.leading import Lead
from engine.evaluation.measures import MEASURES
from engine.evaluation.metrics import Confusion, summarise
from engine.evaluation.outcomes import Outcomes
from engine.evaluation.validation import mean_and_std
from engine.model.decision import Decision
from engine.project.project import Project, as_tree


class Difference(NamedTuple):
    """One model's figure less another's, with its 95% interval, and the folds that it won."""

    mean: float
    low: float
    high: float
    wins: int
    folds: int

    @property
    def clear(self) -> bool:
        return self.low > 0 or self.high < 0


def paired_difference(own: Floats, other: Floats, per_repeat: int, higher_wins: bool) -> Difference:
    """The mean difference over the folds, by Nadeau and Bengio's corrected resampled t.

    Folds share most of their training rows, so the plain paired t would claim too much.
    """
    from scipy.special import stdtrit

    gaps = (own - other)[~np.isnan(own - other)]
    mean, std = mean_and_std(gaps)
    reach = math.nan
    if len(gaps) > 1:
        error = std * math.sqrt(1 / len(gaps) + 1 / (per_repeat - 1))
        reach = float(stdtrit(len(gaps) - 1, 0.975)) * error
    wins = np.count_nonzero(gaps > 0 if higher_wins else gaps < 0)
    return Difference(mean, mean - reach, mean + reach, int(wins), len(gaps))


def measures_for(project: Project, results: Mapping[str, Result]) -> tuple[str, ...]:
    """Keys of MEASURES. Models are ranked by the first unless the analyst picks another."""
    if any(each.validation.outcomes.events is not None for each in results.values()):
        return ("concordance",)
    if not project.problem.has_classes:
        return "rmse", "mae", "r2"
    lead = Lead.of(project)
    if lead.ranks:
        usual = ["auc", "lift", "accuracy", "log_loss"]
    elif len(project.problem.classes) == 2:
        usual = ["auc", "accuracy", "f1", "log_loss"]
    else:
        usual = ["macro_auc", "accuracy", "macro_f1", "log_loss"]
    return ("cost", *usual[:2], usual[3]) if "cost" in lead.keys else tuple(usual)


def _per_fold(result: Result, key: str, project: Project) -> Floats:
    made = result.validation
    if key != "cost":
        return made.per_fold(key, project.positive)
    folds = map(made.fold_outcomes, range(len(made.results)))
    return np.array([_cost(fold, result.model.decision, project) for fold in folds])


def _held_out(result: Result, key: str, project: Project) -> float | None:
    if result.held_out is None:
        return None
    if key == "cost":
        return _cost(result.held_out, result.model.decision, project)
    return summarise(result.held_out).figures(project.positive)[key]


def _cost(outcomes: Outcomes, own: Decision, project: Project) -> float:
    """Every model pays the active one's costs, and one without costs answers by them too."""
    costs = (project.model.decision if project.model else own).costs
    if not own.costs and own.cutoff is None:
        outcomes = outcomes.decided(Decision(costs=costs))
    return Confusion.of(outcomes).cost_figures(costs)["cost"]


def gap_text(key: str, gap: float, signed: bool = True) -> str:
    """A difference or a standard deviation as text, in points for a percentage."""
    if math.isnan(gap):
        return "undefined"
    form = MEASURES[key].form
    size = f"{abs(gap) * 100:.1f}" if form.endswith("%") else format(abs(gap), form)
    size = size if form else rounded_number(abs(gap), 3)
    return ("−" if gap < 0 else "+") * (signed and gap != 0) + size


@dataclass(frozen=True)
class Standing:
    name: str
    result: Result
    # By measure: the figure in each fold, and its mean and standard deviation.
    by_fold: dict[str, Floats]
    figures: dict[str, tuple[float, float]]
    # None for the reference itself.
    difference: Difference | None
    roc: Curve | None
    seconds: float
    # The chosen measure of the model as it stands, on the held-out rows.
    held_out: float | None = None

    @property
    def own_leaves(self) -> int | None:
        tree = as_tree(self.result.model)
        return tree.structure.leaf_count if tree else None

    @property
    def leaves(self) -> float | None:
        """The mean over the folds, for a single tree."""
        counts = [fold.leaves for fold in self.result.validation.results if fold.leaves]
        return sum(counts) / len(counts) if counts else None


@dataclass(frozen=True)
class Standings:
    rows: list[Standing]
    measure: str
    reference: str

    @staticmethod
    def of(
        results: Mapping[str, Result], project: Project, measure: str, reference: str
    ) -> Standings:
        higher_wins = MEASURES[measure].higher_is_better
        problem, positive = project.problem, project.positive
        theirs, rows = _per_fold(results[reference], measure, project), []
        for name, result in results.items():
            made = result.validation
            by_fold = {
                key: _per_fold(result, key, project) for key in measures_for(project, results)
            }
            gap = paired_difference(by_fold[measure], theirs, made.folds.per_repeat, higher_wins)
            ranking = Ranking.of(made.outcomes, positive) if problem.has_classes else None
            rows.append(
                Standing(
                    name,
                    result,
                    by_fold,
                    {key: mean_and_std(values) for key, values in by_fold.items()},
                    None if name == reference else gap,
                    ranking.roc() if ranking and ranking.defined else None,
                    float(np.mean([fold.seconds for fold in made.results])),
                    _held_out(result, measure, project),
                )
            )
        return Standings(rows, measure, reference)

    @property
    def best(self) -> Standing | None:
        """The best model by the chosen measure; on a tie, the reference."""
        sign = 1 if MEASURES[self.measure].higher_is_better else -1
        known = [row for row in self.rows if not math.isnan(row.figures[self.measure][0])]
        known.sort(key=lambda row: row.name != self.reference)
        return max(known, key=lambda row: sign * row.figures[self.measure][0], default=None)

    @property
    def verdict(self) -> str:
        best, measure = self.best, MEASURES[self.measure]
        if best is None:
            return f"{measure.title} is undefined in every fold. Choose another measure."
        if best.difference is None:
            return f"No model beats {best.name} on {measure.title}." if len(self.rows) > 1 else ""
        gap = gap_text(self.measure, best.difference.mean, signed=False)
        gap += " points" * measure.form.endswith("%")
        chance = "more than chance explains" if best.difference.clear else "which may be chance"
        return f"{best.name} beats {self.reference} on {measure.title} by {gap}, {chance}."

    @property
    def cautions(self) -> list[str]:
        edited = [row.name for row in self.rows if is_hand_edited(row.result.model)]
        tuned = [row.name for row in self.rows if row.result.model.decision.picked_on]
        limited = [
            row.name for row in self.rows if getattr(row.result.model.recipe, "only_columns", ())
        ]
        causes = (("hand edits", edited), ("cut-off", tuned), ("two columns", limited))
        trees = ((row.name, as_tree(row.result.model)) for row in self.rows)
        seen = listed([name for name, tree in trees if tree and tree.saw_held_out])
        return [f"{seen} learned from some rows that are now held out."] * bool(seen) + [
            f"The folds flatter {listed(names)}, whose {cause} you chose after seeing these rows."
            for cause, names in causes
            if names
        ]
