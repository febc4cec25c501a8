"""One state of an analysis. Every step makes a new one, so undo is a list of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePath, PureWindowsPath
from typing import TYPE_CHECKING, Any, TypeVar, cast

import msgspec
import numpy as np

from engine.arrays import Ints, Mask
from engine.data.core.dealing import Dealing
from engine.data.core.kept_parts import keeping_parts
from engine.data.core.naming import quoted
from engine.data.core.options import ReadOptions
from engine.data.core.partition import Part, Partition, PartitionSettings, draw_partition
from engine.data.core.pieces import in_pieces
from engine.data.core.problem import Problem, TargetKind
from engine.data.core.roles import Roles
from engine.data.core.sampled import Sampled, sampled_share
from engine.data.core.table import Table
from engine.data.reading.dependence import propose_dealing
from engine.errors import UserError
from engine.model.payoffs import Payoffs
from engine.model.protocol import Model
from engine.progress import Progress
from engine.project.all_rows import counts_hold
from engine.project.class_facts import ClassFacts
from engine.trees.core.settings import TreeSettings

if TYPE_CHECKING:
    from engine.trees.core.tree import Tree


@dataclass(frozen=True, eq=False)
class Project:
    """The data, its partition and the models, each fitted on the training rows."""

    # The data file's path when it was read; empty for pasted data.
    source: str
    read_options: ReadOptions
    problem: Problem
    partition: Partition
    models: Mapping[str, Model] = field(default_factory=dict)
    active: str = ""
    # The class chosen as positive, if any.
    positive_class: str | None = None
    # Whether cards are headed by the positive class's rate. None leaves it to the data.
    rate_view: bool | None = None
    # Files that a refresh replaced or added. No export may overwrite them.
    other_sources: tuple[str, ...] = ()
    # The values of money, which all trees share so that their profits can be compared.
    payoffs: Payoffs = ()
    # The source of a table that is only a sample; None for one that is whole.
    sampled: Sampled | None = None
    # A field, so that `replace` hands it on and an edit costs no pass over the rows.
    class_facts: ClassFacts = field(default=cast("ClassFacts", None), repr=False)

    def __post_init__(self) -> None:
        facts = self.class_facts
        if not (facts and facts.problem is self.problem and facts.partition is self.partition):
            object.__setattr__(self, "class_facts", ClassFacts(self.problem, self.partition))

    @staticmethod
    def start(
        table: Table,
        roles: Roles,
        source: str = "",
        read_options: ReadOptions | None = None,
        partition: PartitionSettings | None = None,
        dealing: Dealing | None = None,
        sampled: Sampled | None = None,
    ) -> Project:
        """A project without models. Its target need not be one that can be learned."""
        dealing = dealing or propose_dealing(Problem(table, roles), sampled_share(sampled))
        problem = Problem(table, roles, dealing, is_sample=sampled is not None)
        partition = partition or PartitionSettings()
        if sampled is not None and sampled_share(sampled) < 1:
            # A rule for rows may leave too few in the sample, while the source has plenty.
            holdout = partition.holdout_for(sampled.total_rows)
            partition = msgspec.structs.replace(partition, holdout=holdout)
        drawn = draw_partition(problem, partition)
        problem, drawn = in_pieces(problem, drawn)
        return Project(source, read_options or ReadOptions(), problem, drawn, sampled=sampled)

    @property
    def table(self) -> Table:
        """The file's own rows. The partition's rows are those of `problem.table`."""
        return self.problem.own.table

    @property
    def source_file(self) -> PurePath:
        """The data file's name alone, even if another system wrote the path. Empty if pasted."""
        return PurePath(PureWindowsPath(self.source).name)

    @property
    def source_name(self) -> str:
        return self.source_file.name or "a pasted table"

    @property
    def model(self) -> Model | None:
        return self.models.get(self.active)

    @property
    def tree(self) -> Tree | None:
        """The active model, if it is a single tree."""
        return as_tree(self.model)

    @property
    def positive(self) -> int:
        """The positive class's position: the chosen class, or else the rarest."""
        classes, chosen = self.problem.classes, self.positive_class
        return classes.index(chosen) if chosen in classes else self.class_facts.rarest

    @property
    def has_rare_outcome(self) -> bool:
        return self.class_facts.has_rare_outcome

    @property
    def shows_rates(self) -> bool:
        is_policy = len(self.problem.classes) == 2 and bool(self.tree and self.tree.actions)
        usual = self.has_rare_outcome or is_policy
        chosen = usual if self.rate_view is None else self.rate_view
        return chosen and self.problem.has_classes

    @property
    def rated_class(self) -> int | None:
        """The class by whose rate a tree's nodes are headed, or None for their own classes."""
        return self.positive if self.shows_rates else None

    @property
    def dealing_line(self) -> str:
        noun = self.problem.noun
        return (
            f"{noun.capitalize()}s are dealt {self.problem.dealing.description(self.table, noun)}."
        )

    @property
    def late_class_note(self) -> str:
        return self.class_facts.late_class_note

    def with_caches_filled(self) -> Project:
        """For a worker to call, so that the window need not pass over the rows for these."""
        _ = self.positive, self.partition.sizes, self.partition.training, self.partition.test
        _ = self.has_rare_outcome, self.late_class_note
        if self.tree is not None:
            from engine.trees.core.constraints import breaches

            breaches(self.tree)
            _ = self.tree.all_counts
        if self.tree is not None and self.tree.scale is not None:
            self.tree.curves.fill()
        return self

    def free_name(self, stem: str) -> str:
        names = (stem, *(f"{stem} {number}" for number in range(2, len(self.models) + 3)))
        return next(name for name in names if name not in self.models)

    def with_model(self, model: Model, name: str | None = None) -> Project:
        """Add or replace the named model, by default the active one, and make it active."""
        name = name or self.active or "Tree"
        return replace(self, models={**self.models, name: model}, active=name)

    def with_default_tree(self, progress: Progress) -> Project:
        self.problem.check()
        settings = TreeSettings().suited_to(self.problem)
        tree = settings.fit(self.problem, self.partition.training, progress)
        return self.with_model(tree, self.free_name("Tree"))

    def with_data(
        self,
        progress: Progress,
        *,
        table: Table | None = None,
        roles: Roles | None = None,
        partition: PartitionSettings | None = None,
        excluded: Mask | None = None,
        dealing: Dealing | None = None,
    ) -> Project:
        """Change any of these, and update the models by `with_rows`. The rows stay the same."""
        problem = self.problem.own
        if table is not None or roles is not None or dealing is not None:
            problem = Problem(table or self.table, roles or problem.roles)
            problem = replace(problem, dealing=self._dealing_for(problem, dealing))
        problem.check()
        # The old seal would cut across the new groups or the new order.
        redealt = dealing is not None and not problem.dealing.deals_like(self.problem.dealing)
        earlier = replace(self.partition.own, seal=None) if redealt else self.partition
        drawn = earlier.redrawn(problem, partition or self.partition.settings, excluded)
        same_target = problem.roles.target == self.problem.roles.target
        same_draw = same_target and drawn.settings == self.partition.settings
        # A tree that is only recounted must not be tested on rows that it learned from.
        keeps = self.partition.own.kept is not None or self._has_touched_tree
        if keeps and same_draw and problem.dealing.deals_like(self.problem.dealing):
            drawn = keeping_parts(problem, drawn, self.problem.own, self.partition.own)
        return self.with_rows(*in_pieces(problem, drawn), progress)

    def with_rows(
        self, problem: Problem, drawn: Partition, progress: Progress, origins: Ints | None = None
    ) -> Project:
        """Recount the trees that the analyst has touched, and refit the other models.

        For a later table, `origins` gives each row's row in this one, or -1; then every tree is
        recounted. A model that does not suit a new target is dropped.
        """
        from engine.trees.core.carrying import same_target
        from engine.trees.editing.recounting import recounted

        if problem.is_sample != (self.sampled is not None):
            problem = replace(problem, is_sample=not problem.is_sample)
        new_target = problem.target.spec != self.problem.target.spec
        models: dict[str, Model] = {}
        censored = problem.target_kind is TargetKind.SURVIVAL is not self.problem.target_kind
        for name, model in self.models.items():
            if censored and not model.recipe.allows_for_censoring:
                continue
            tree = as_tree(model)
            stays = tree is not None and (tree.is_touched or origins is not None)
            if tree is not None and stays and same_target(tree.schema, problem.schema):
                saw = _holds_out_trained_rows(self, problem, drawn, origins)
                if origins is not None or not counts_hold(
                    tree, self.problem, self.partition, problem, drawn
                ):
                    tree = replace(tree, all_rows=None)
                tree = recounted(tree, problem, drawn.training)
                models[name] = replace(tree, saw_held_out=tree.saw_held_out or saw)
                continue
            try:
                models[name] = model.refit(problem, drawn.training, progress)
            except UserError as error:
                if origins is not None:
                    raise UserError(f"{quoted(name)} cannot be fitted again. {error}") from error
                if not new_target:
                    raise
        active = self.active if self.active in models else next(iter(models), "")
        changed = replace(self, problem=problem, partition=drawn, models=models, active=active)
        if not same_target(self.problem.schema, problem.schema):
            changed = replace(changed, payoffs=())
        return changed if models else changed.with_default_tree(progress)

    @property
    def _has_touched_tree(self) -> bool:
        return any(tree.is_touched for tree in filter(None, map(as_tree, self.models.values())))

    def _dealing_for(self, problem: Problem, asked: Dealing | None) -> Dealing:
        """An automatic one follows the roles, but moves no rows under a seal or a hand edit."""
        proposed = partial(propose_dealing, problem, sampled_share(self.sampled))
        if asked is not None:
            return proposed() if asked.automatic else asked
        old, roles = self.problem.dealing.suited_to(problem.table), problem.roles
        if roles.target in (old.group, old.by):
            return proposed()
        if not old.automatic or roles == self.problem.roles or self.partition.seal is not None:
            return old
        if roles.target != self.problem.roles.target:
            return proposed()
        if self._has_touched_tree:
            return old
        new = proposed()
        return old if (old.copies or old.by) and new.group is None and new.by is None else new

    def censoring_cautions(self) -> list[str]:
        """For a model that only a version 1 file can hold."""
        survival = self.problem.target_kind is TargetKind.SURVIVAL
        if not survival or self.model is None or self.model.recipe.allows_for_censoring:
            return []
        remedy = "Regrow it for a survival tree." if self.tree else "Use a tree or Cox regression."
        return [
            f"{quoted(self.active)} takes censored times as if the event had happened, as in"
            f" Treewright 0.1.0, so its predicted times are too short. {remedy}"
        ]

    def notes(self) -> list[str]:
        """What was skipped in reading, left out of modelling, or found in fitting."""
        fitted = self.model.notes() if self.model else []
        fitted += self.censoring_cautions()
        dealing = self.problem.dealing
        dealt = [] if dealing.is_random else [self.dealing_line]
        dealt += filter(None, [self.late_class_note])
        return [*self.table.notes, *dealt, *self.partition.notes(self.problem), *fitted]


def as_tree(model: Model | None) -> Tree | None:
    # By family rather than by class, so that asking does not import the kernels.
    return cast("Tree", model) if model is not None and model.family == "tree" else None


def _holds_out_trained_rows(
    before: Project, problem: Problem, drawn: Partition, origins: Ints | None
) -> bool:
    """`origins` gives each new row's old row, or -1. None if the rows are the same."""
    old, new = before.partition.own, drawn.own
    trained = old.parts == Part.TRAINING
    if origins is not None:
        trained = (origins >= 0) & trained[origins]
    held = (new.parts == Part.TEST) | (new.parts == Part.SEALED)
    if new.dealt is not None:
        every = np.arange(len(new.parts))
        rows = every if origins is None else origins
        was = 0 if old.dealt is None else old.dealt[:, rows].sum(axis=0)
        gained = problem.own.counts_of(every) - before.problem.own.counts_of(rows)
        held = new.dealt.sum(axis=0) > was + np.maximum(gained, 0)
    return bool((trained & held).any())


# What the window shows of a project (zoom, folded nodes, open tab), as JSON values by panel.
View = dict[str, Any]
Saved = TypeVar("Saved")


def saved_in(view: View, key: str, default: Saved) -> Saved:
    """The view's entry, as the type of `default`. One that is absent or unusable gives that."""
    try:
        return msgspec.convert(view.get(key), type(default))
    except msgspec.ValidationError:
        return default
