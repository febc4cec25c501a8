"""The project's models and the standard rivals, cross-validated on the same folds."""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Ints
from engine.data.core.events import events_in
from engine.data.core.formatting import counted
from engine.data.core.naming import quoted
from engine.data.core.partition import Part
from engine.data.core.problem import TargetKind
from engine.data.core.table import Table
from engine.errors import UserError
from engine.evaluation.folds import DEFAULT_FOLDS, FoldPlan, Folds, deal_folds
from engine.evaluation.metrics import summarise
from engine.evaluation.outcomes import Outcomes, joined, outcomes_of
from engine.evaluation.validation import Validation, cross_validate
from engine.model.decision import Decision
from engine.model.protocol import Model, Recipe
from engine.models.baselines.settings import BaselineSettings
from engine.models.forests.settings import ForestSettings
from engine.models.regressions.recipes import plain_recipe
from engine.models.regressions.settings import Method, RegressionSettings
from engine.progress import Progress
from engine.project.models import method_of, title_of, with_fitted
from engine.project.project import Project
from engine.trees.core.settings import TreeSettings

SAMPLE_ROWS = 20_000
# Boosting grows a tree for each class in each round.
MOST_CLASSES_FOR_BOOSTING = 30
# Beyond this many values times folds, or this many folds, a comparison takes minutes.
_LONG_WORK, _MANY_FOLDS = 3e7, 50


@dataclass(frozen=True, eq=False)
class ComparedModel:
    name: str
    recipe: Recipe
    # None for a rival that is not in the project.
    model: Model | None = None

    @property
    def key(self) -> Hashable:
        """Equal for models whose folds give the same results, so that those can be reused."""
        if self.model is not None and self.model.family == "tree":
            return self.model
        return self.recipe, self.model.decision if self.model else Decision()


@dataclass(frozen=True, eq=False)
class Result:
    """`model` was fitted on the training rows: if `on_sample`, only on those in the sample."""

    model: Model
    validation: Validation
    on_sample: bool
    # Of `model` itself, where `validation` is of the models that its procedure gives in the folds.
    held_out: Outcomes | None = None


def _event(project: Project) -> tuple[int, str] | None:
    """By which every model is judged: that of the active survival model, or else of the first."""
    events = (model.event for model in (project.model, *project.models.values()) if model)
    survival = project.problem.target_kind is TargetKind.SURVIVAL
    with suppress(UserError):
        return next(filter(None, events), None) or (project.problem.event if survival else None)
    return None


def _with_events(outcomes: Outcomes, event: tuple[int, str], table: Table) -> Outcomes:
    column = table.columns[event[0]]
    marked = replace(outcomes, events=events_in(column, event[1], outcomes.rows))
    return marked.take(~column.missing()[outcomes.rows])


def _by_concordance(validation: Validation, event: tuple[int, str], table: Table) -> Validation:
    """A numeric model from a version 1 file predicts a time, so it ranks the rows too."""
    folds = map(validation.fold_outcomes, range(len(validation.results)))
    parts = [_with_events(outcomes, event, table) for outcomes in folds]
    results = tuple(
        replace(result, test=summarise(part))
        for result, part in zip(validation.results, parts, strict=True)
    )
    pooled = joined(parts, validation.outcomes.repeats)
    return Validation(validation.folds, results, pooled, summarise(pooled))


def line_up(project: Project) -> tuple[list[ComparedModel], list[str]]:
    """The models to compare, with a default one of each kind lacking, and why any is left out."""
    problem, seed = project.problem, project.partition.settings.seed
    compared_models, notes, event, held = [], [], _event(project), set()
    for name, model in project.models.items():
        if model.event not in (None, event):
            notes.append(f"{quoted(name)} is left out: it is a model of another event.")
            continue
        compared_models.append(ComparedModel(name, model.recipe, model))
        if event and model.event is None:
            notes.append(f"{quoted(name)} was fitted without allowing for censoring.")
        else:
            held.add(method_of(model))
    regression = plain_recipe(problem)
    rivals: dict[str, Recipe] = {
        "forest": ForestSettings(seed=seed),
        "boosting": BaselineSettings(method="boosting", seed=seed),
        str(regression.method): regression,
        "majority": BaselineSettings(method="majority"),
    }
    if event:
        rivals = {"cox": RegressionSettings(method=Method.COX, event_value=event[1])}
        with suppress(UserError):
            rivals |= {"tree": TreeSettings(seed=seed)} if problem.event == event else {}
    if len(problem.classes) > MOST_CLASSES_FOR_BOOSTING and "boosting" not in held:
        del rivals["boosting"]
        notes.append(f"Boosting is left out: it is very slow on {len(problem.classes):,} classes.")
    for method, recipe in rivals.items():
        if method not in held:
            title = "Mean" if method == "majority" and not problem.has_classes else title_of(method)
            compared_models.append(ComparedModel(project.free_name(title), recipe))
    return compared_models, notes


def length_warning(project: Project, plan: FoldPlan) -> str:
    """What to say before starting a long comparison. Empty for a short one."""
    problem, rows = project.problem, _row_count(project)
    folds = (
        project.partition.unsealed_count
        if plan.leave_one_out
        else (plan.folds or DEFAULT_FOLDS) * plan.repeats
    )
    work = rows * len(problem.inputs) * folds * max(len(problem.classes) / 2, 1)
    if work < _LONG_WORK and folds <= _MANY_FOLDS:
        return ""
    return (
        f"{plan.name} of {counted(len(line_up(project)[0]), 'model')} on {rows:,} rows may take"
        " many minutes. Results appear one by one, and you can cancel at any time."
    )


def can_sample(project: Project) -> bool:
    return _row_count(project) >= 2 * SAMPLE_ROWS


def _row_count(project: Project) -> int:
    return len(project.partition.training) + len(project.partition.test)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Cross-validation of several models on the same folds."""

    project: Project
    folds: Folds
    training: Ints
    sampled: bool

    @staticmethod
    def deal(project: Project, plan: FoldPlan, sample: bool = False) -> Comparison:
        partition = project.partition
        if sample:
            # A stream of its own: the partition's would pick the test rows again.
            dropped = np.random.default_rng([partition.settings.seed, 1]).permutation(
                plan.rows_of(partition)
            )[SAMPLE_ROWS:]
            parts = partition.parts.copy()
            parts[dropped] = Part.EXCLUDED
            partition = replace(partition, parts=parts)
        return Comparison(
            project, deal_folds(project.problem, partition, plan), partition.training, sample
        )

    @staticmethod
    def inputs(project: Project, plan: FoldPlan) -> object:
        """Results on the folds hold for as long as this stays equal."""
        return project.problem, project.partition, _event(project), plan

    def suits(self, project: Project, plan: FoldPlan) -> bool:
        return self.inputs(project, plan) == self.inputs(self.project, self.folds.plan)

    @property
    def description(self) -> str:
        rows = self.project.problem.counted(self.folds.rows)
        return f"{self.folds.description} of {'a sample of ' * self.sampled}{rows}"

    def run(self, compared: ComparedModel, progress: Progress) -> Result:
        problem, model = self.project.problem, compared.model
        problem.check()
        if model is None:
            model = compared.recipe.fit(problem, self.training, progress.silent())
        validation = cross_validate(model, problem, self.folds, progress, training=False)
        test = self.project.partition.test
        shown = len(test) and not self.folds.plan.training_only
        held_out = outcomes_of(model, problem, test) if shown else None
        if (event := _event(self.project)) and model.event is None:
            validation = _by_concordance(validation, event, problem.table)
            held_out = held_out and _with_events(held_out, event, problem.table)
        return Result(model, validation, self.sampled and compared.model is None, held_out)

    def keeping(self, project: Project, name: str, result: Result, progress: Progress) -> Project:
        """The project with a compared model added, fitted on all of the training rows."""
        if result.on_sample or not self.suits(project, self.folds.plan):
            return with_fitted(project, result.model.recipe, name, progress)
        return project.with_model(result.model, project.free_name(name))
