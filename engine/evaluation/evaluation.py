"""Measuring a project's model on the rows that the analyst chose."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from engine.data.core.dealing import Dealing
from engine.data.core.formatting import counted, exact_number
from engine.data.core.partition import Part
from engine.data.core.problem import Problem
from engine.data.core.table import Table
from engine.errors import UserError
from engine.evaluation.all_rows import measured_on_all_rows
from engine.evaluation.choice import Choice, On
from engine.evaluation.design_effects import allowing_for_dependence
from engine.evaluation.folds import deal_folds
from engine.evaluation.metrics import Summary, summarise
from engine.evaluation.outcomes import Outcomes, outcomes_of
from engine.evaluation.overlap import overlap_remarks, parted_groups
from engine.evaluation.validation import Validation, cross_validate
from engine.model.decision import Decision
from engine.model.protocol import Model
from engine.progress import Progress
from engine.project.project import Project, as_tree

if TYPE_CHECKING:
    from engine.evaluation.separate_file import SeparateFile
    from engine.trees.core.all_rows import AllRows

CROSS_VALIDATED = "No rows are held out, so the figures are cross-validated."
_TUNED = (
    "The tree was edited with these figures in view, so they may flatter it. A test file would not."
)
_SAW_HELD_OUT = (
    "This is no fair test: the tree's splits were chosen before the rows were dealt anew. Undo"
    " that, or grow a new tree."
)
_PROCEDURE = (
    "Folds judge the procedure, not the tree on screen: each keeps your edits, and regrows the"
    " rest."
)
_DEPENDENT = (
    "No intervals are given on all rows, since rows of one group or time are not independent."
)
_NO_MAE = "Count on all rows again for the MAE, which the last edit or setting has changed."
_PARTS = {
    On.TEST: (Part.TEST, "No rows are held out."),
    On.TRAINING: (Part.TRAINING, ""),
    On.SEALED: (Part.SEALED, "No rows are sealed."),
}


@dataclass(frozen=True, eq=False)
class Evaluation:
    on: On
    model: Model
    outcomes: Outcomes
    summary: Summary
    # Which rows, such as "333 held-out rows".
    description: str
    # Why the figures may flatter the model, and what else the analyst should know.
    cautions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    validation: Validation | None = None
    # For folds of a hand-edited tree: the held-out figures, which stay the headline.
    held_out: Summary | None = None
    # The kinds of rows that are in these figures; folds count as the parts that they deal.
    sees: tuple[On, ...] = ()
    # The table that the outcomes' rows belong to, if not the project's.
    file_table: Table | None = None
    # For figures on all rows of a sampled table: the sample's rows, which plots and lists show.
    sample: str = ""

    @property
    def tuned(self) -> bool:
        """Whether the figure to quote is the held-out one of a tree edited with it in view."""
        return (self.on is On.TEST or self.held_out is not None) and was_tuned(self.model)

    @property
    def flattered(self) -> bool:
        """Whether the figure to quote is on held-out or sealed rows that the tree learned from."""
        tree = as_tree(self.model)
        apart = self.on in (On.TEST, On.SEALED) or self.held_out is not None
        return apart and tree is not None and tree.saw_held_out

    def decision_with(self, positive: int, cutoff: float) -> Decision:
        """The model's decision under a cut-off picked on these rows."""
        old = self.model.decision
        seen = tuple(sorted({*old.picked_on, *map(str, self.sees)}))
        return old.with_cutoff_of(Decision(positive=positive, cutoff=cutoff, picked_on=seen))


def evaluate(
    project: Project,
    choice: Choice,
    progress: Progress,
    file: SeparateFile | None = None,
    all_rows: AllRows | None = None,
) -> Evaluation:
    """Measure the active model: by default on the held-out rows or, if none, by folds.

    A sampled project's tree is measured on all rows if it has their counts, or is given them.
    """
    model, on = project.model, choice.on_for(project)
    if model is None:
        raise UserError("The project has no model to measure.")
    if on is On.FOLDS:
        made = _on_folds(project, model, choice, progress)
    elif on is On.FILE:
        if file is None:
            raise UserError("Choose a test file first.")
        outcomes, read, table = file.outcomes(model, project.problem, progress)
        description = f"{counted(outcomes.row_count, outcomes.noun)} of {file.path.name}"
        summary = summarise(outcomes, progress)
        seen, equal = overlap_remarks(
            project.problem, project.partition.training, table, outcomes.rows
        )
        remarks = tuple(seen), (*read, *equal)
        made = Evaluation(
            on, model, outcomes, summary, description, *remarks, sees=(on,), file_table=table
        )
    else:
        made = _on_part(project, model, on, progress)
        if (tree := project.tree) and (counts := all_rows or tree.all_counts):
            made = _on_all_rows(project, made, counts, progress)
    cautions, notes = [*project.censoring_cautions(), *made.cautions], list(made.notes)
    if made.flattered:
        cautions.append(_SAW_HELD_OUT)
    elif made.tuned:
        cautions.append(_TUNED)
    if project.late_class_note and on is not On.TRAINING:
        cautions.append(project.late_class_note)
    decision = model.decision
    if decision.cutoff is not None:
        name = project.problem.classes[decision.positive]
        notes.append(f"Predicts {name} from a probability of {exact_number(decision.cutoff)}.")
        if set(made.sees) & set(decision.picked_on) and on is not On.TRAINING:
            cautions.append("The cut-off was picked on these rows, so the figures flatter it.")
    if made.outcomes.events is not None and on is not On.FILE:
        folded = made.validation
        dealt = folded.folds.tested_count if folded else project.partition.sizes[_PARTS[on][0]]
        if unknown := dealt - made.outcomes.row_count:
            notes.append(
                f"{counted(unknown, made.outcomes.noun)} left out for lack of a known event."
            )
    if made.outcomes.weights is not None and project.problem.roles.weight is not None:
        notes.append(f"Rows are weighted by {project.problem.roles.weight}.")
    return replace(made, cautions=tuple(cautions), notes=tuple(notes))


def is_hand_edited(model: Model) -> bool:
    """Whether folds keep any test or class that was chosen with their rows in view."""
    tree = as_tree(model)
    return tree is not None and bool(
        tree.edited
        or tree.structure.pinned.any()
        or (tree.structure.nodes["fixed_class"] >= 0).any()
    )


def was_tuned(model: Model) -> bool:
    """Whether the analyst chose a split, a leaf, a class or the size. Names change no figure."""
    tree = as_tree(model)
    if tree is None:
        return False
    # Only now, since it brings in numba.
    from engine.trees.core.structure import Mark

    return bool(
        tree.edited
        or tree.structure.marked(Mark.HAND).any()
        or (tree.structure.nodes["fixed_class"] >= 0).any()
        or tree.recipe.chosen_leaves is not None
    )


def _summarised(outcomes: Outcomes, problem: Problem, progress: Progress) -> Summary:
    return allowing_for_dependence(summarise(outcomes, progress), outcomes, problem)


def _on_part(project: Project, model: Model, on: On, progress: Progress) -> Evaluation:
    (part, lacking), adjective = _PARTS[on], on.adjective
    rows = project.partition.rows(part)
    if not len(rows):
        raise UserError(lacking)
    if on is On.SEALED and not project.partition.settings.revealed:
        raise UserError("The sealed rows have not been revealed.")
    outcomes = outcomes_of(model, project.problem, rows)
    parted = parted_groups(project.problem, project.partition.training, rows)
    flattering = "The model learned from these rows, so the figures flatter it."
    return Evaluation(
        on,
        model,
        outcomes,
        _summarised(outcomes, project.problem, progress),
        project.problem.counted(rows, adjective),
        cautions=(flattering,) if on is On.TRAINING else parted,
        notes=("Tuning from here on spoils these rows as a test.",) if on is On.SEALED else (),
        sees=(on,),
    )


def _on_all_rows(
    project: Project, sample: Evaluation, counts: AllRows, progress: Progress
) -> Evaluation:
    tree, problem = project.tree, project.problem
    part, adjective = _PARTS[sample.on][0], sample.on.adjective
    assert tree is not None
    outcomes, summary = measured_on_all_rows(tree, counts, part, sample.outcomes, progress)
    independent = problem.dealing.is_random
    notes = [_DEPENDENT] * (not independent)
    notes += [_NO_MAE] * (not counts.has_errors_of(tree.node_predictions))
    return replace(
        sample,
        outcomes=outcomes,
        summary=replace(summary, has_intervals=independent),
        description=counts.description(part, f"{adjective} {problem.noun}"),
        notes=(*sample.notes, *notes),
        sample=sample.description,
    )


def _on_folds(project: Project, model: Model, choice: Choice, progress: Progress) -> Evaluation:
    problem, test = project.problem, project.partition.test
    folds = deal_folds(problem, project.partition, choice.plan)
    validation = cross_validate(model, problem, folds, progress)
    cautions, notes, held_out = [], [], None
    if is_hand_edited(model):
        cause = "You edited the tree after seeing these rows, so the folds may flatter it"
        if len(test):
            held_out = _summarised(outcomes_of(model, problem, test), problem, progress)
            cautions.append(f"{cause}: the held-out figure stays the headline.")
        else:
            cautions.append(f"{cause}. Hold rows out for a fair figure.")
    if project.tree and project.tree.is_touched:
        notes.append(_PROCEDURE)
    if problem.has_classes and folds.per_repeat == problem.cases(folds.rows):
        notes.append("Leaving one row out tilts its model against its class, which lowers the AUC.")
    if len(folds.deals) > 1 and problem.has_classes:
        notes.append(f"Counts add up the {len(folds.deals)} repeats.")
    if len(folds.never_tested):
        first = problem.counted(folds.never_tested)
        notes.append(
            f"Each fold learns only from earlier rows; the first {first} are never tested."
        )
    # A plan's own group column stands in for the project's.
    grouped = choice.plan.group and replace(problem, dealing=Dealing(choice.plan.group))
    apart = choice.plan.training_only and len(test)
    return Evaluation(
        On.FOLDS,
        model,
        validation.outcomes,
        allowing_for_dependence(validation.summary, validation.outcomes, grouped or problem),
        f"{folds.description} of {problem.counted(folds.rows, 'training' if apart else '')}",
        tuple(cautions),
        tuple(notes),
        validation,
        held_out,
        (On.TRAINING,) if apart or not len(test) else (On.TRAINING, On.TEST),
    )
