"""Error against size, for picking a tree's size by eye."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.problem import Problem, TargetKind
from engine.errors import UserError
from engine.progress import Progress
from engine.trees.core.losses import Loss
from engine.trees.core.tree import Tree
from engine.trees.fitting.fit import inheriting, numbered_after
from engine.trees.fitting.sizing import Validation, validate
from engine.trees.growing.builder import FixedSubtree
from engine.trees.growing.fixed_subtree import fixed_subtree_of


class Errors(NamedTuple):
    """By subtree. For a numeric target they are root mean squares, and for survival deviances."""

    training: Floats
    validated: Floats
    standard_error: Floats


@dataclass(frozen=True, eq=False)
class SizeCurve:
    problem: Problem
    rows: Ints
    fixed_subtree: FixedSubtree
    validation: Validation
    errors: dict[Loss, Errors]
    # The smoothing with which every size is judged.
    shrinkage: float

    @property
    def leaves(self) -> Ints:
        return self.validation.leaves

    def subtree(self, place: int, earlier: Tree) -> Tree:
        """What regrowing `earlier` gives with this subtree's size chosen."""
        validation = self.validation
        settings = msgspec.structs.replace(earlier.recipe, chosen_leaves=int(self.leaves[place]))
        if settings.is_smoothed(self.problem.cases(self.rows)):
            tree = validation.smoothed(place)
        else:
            tree = validation.path.at(validation.ccp_alphas[place])
        return inheriting(
            numbered_after(self.fixed_subtree, replace(tree, recipe=settings)), earlier
        )


def size_curve(
    tree: Tree, problem: Problem, rows: Ints, progress: Progress, known: SizeCurve | None = None
) -> SizeCurve:
    """From the training rows alone. A `known` curve is given back if it still applies."""
    if problem.cases(rows) < 2:
        raise UserError("There are too few training rows to validate a tree.")
    fixed_subtree, settings = (
        fixed_subtree_of(tree, problem, keep_ungrown=False),
        tree.recipe.without_chosen_size(),
    )
    if (
        known is not None
        and (known.problem is problem and known.rows is rows)
        and known.validation.path.tree.recipe == settings
        and all(
            np.array_equal(
                getattr(known.fixed_subtree.structure, part), getattr(fixed_subtree.structure, part)
            )
            for part in ("nodes", "keys", "numbers")
        )
    ):
        return known
    validation = validate(fixed_subtree, settings, problem, rows, progress)
    shrinkage = (
        validation.default_tree().shrinkage if settings.is_smoothed(problem.cases(rows)) else 0.0
    )

    def errors(loss: Loss) -> Errors:
        training = validation.training_loss(loss, shrinkage)
        validated = validation.validated_loss(loss, shrinkage)
        standard_error = validation.standard_error(loss, shrinkage)
        if tree.target_kind is not TargetKind.NUMBER:
            return Errors(training, validated, standard_error)
        root = np.sqrt(np.maximum(validated, 0))
        return Errors(
            np.sqrt(np.maximum(training, 0)), root, np.sqrt(root**2 + standard_error) - root
        )

    return SizeCurve(
        problem, rows, fixed_subtree, validation, {loss: errors(loss) for loss in Loss}, shrinkage
    )
