"""Measuring a project's model on the rows that the analyst chose."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from engine.arrays import Floats
from engine.data.core.formatting import counted, exact_number
from engine.data.core.partition import Part
from engine.data.core.table import Table
from engine.errors import UserError
from engine.evaluation.choice import Choice, On
from engine.evaluation.folds import deal_folds
from engine.evaluation.metrics import Summary, summarise
from engine.evaluation.outcomes import Outcomes, outcomes_of
from engine.evaluation.validation import Validation, cross_validate
from engine.model.decision import Decision
from engine.model.protocol import Model
from engine.progress import Progress
from engine.project.project import Project, as_tree

if TYPE_CHECKING:
    from engine.evaluation.separate_file import SeparateFile

CROSS_VALIDATED = "No rows are held out, so the figures are cross-validated."
_PARTS = {
    On.TEST: (Part.TEST, "held-out row", "No rows are held out."),
    On.TRAINING: (Part.TRAINING, "training row", ""),
    On.SEALED: (Part.SEALED, "sealed row", "No rows are sealed."),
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

    def decision_with(self, positive: int, cutoff: float) -> Decision:
        """The model's decision under a cut-off picked on these rows."""
        old = self.model.decision
        seen = tuple(sorted({*old.picked_on, *map(str, self.sees)}))
        return Decision(positive=positive, cutoff=cutoff, costs=old.costs, picked_on=seen)


def evaluate(
    project: Project, choice: Choice, progress: Progress, file: SeparateFile | None = None
) -> Evaluation:
    """Measure the active model: by default on the held-out rows or, if none, by folds."""
    model, on = project.model, choice.on_for(project)
    if model is None:
        raise UserError("The project has no model to measure.")
    if on is On.FOLDS:
        made = _on_folds(project, model, choice, progress)
    elif on is On.FILE:
        if file is None:
            raise UserError("Choose a test file first.")
        outcomes, read, table = file.outcomes(model, project.problem, progress)
        description = f"{counted(outcomes.row_count, 'row')} of {file.path.name}"
        summary = summarise(outcomes, progress)
        made = Evaluation(
            on, model, outcomes, summary, description, notes=read, sees=(on,), file_table=table
        )
    else:
        made = _on_part(project, model, on, progress)
    cautions, notes = list(made.cautions), list(made.notes)
    decision = model.decision
    if decision.cutoff is not None:
        name = project.problem.classes[decision.positive]
        notes.append(f"Predicts {name} from a probability of {exact_number(decision.cutoff)}.")
        if set(made.sees) & set(decision.picked_on) and on is not On.TRAINING:
            cautions.append("The cut-off was picked on these rows, so the figures flatter it.")
    if made.outcomes.events is not None and on is not On.FILE:
        dealt = (
            made.validation.folds.rows if made.validation else project.partition.rows(_PARTS[on][0])
        )
        if unknown := len(dealt) - made.outcomes.row_count:
            notes.append(f"{counted(unknown, 'row')} left out for lack of a known event.")
    if made.outcomes.weights is not None:
        notes.append(f"Rows are weighted by {project.problem.roles.weight}.")
        if on not in (On.TRAINING, On.FILE) and _is_table_of_counts(made.outcomes.weights):
            cautions.append(
                "If the weights count cases, whole groups of them were held out together, so the"
                " figures can be far too low. Give each case a row of its own for a fair test."
            )
    return replace(made, cautions=tuple(cautions), notes=tuple(notes))


def _is_table_of_counts(weights: Floats) -> bool:
    return len(weights) < 1000 and weights.mean() >= 5 and not (weights % 1).any()


def is_hand_edited(model: Model) -> bool:
    """Whether folds keep any test or class that was chosen with their rows in view."""
    tree = as_tree(model)
    return tree is not None and bool(
        tree.structure.pinned.any() or (tree.structure.nodes["fixed_class"] >= 0).any()
    )


def _on_part(project: Project, model: Model, on: On, progress: Progress) -> Evaluation:
    part, noun, lacking = _PARTS[on]
    rows = project.partition.rows(part)
    if not len(rows):
        raise UserError(lacking)
    if on is On.SEALED and not project.partition.settings.revealed:
        raise UserError("The sealed rows have not been revealed.")
    outcomes = outcomes_of(model, project.problem, rows)
    flattering = "The model learned from these rows, so the figures flatter it."
    return Evaluation(
        on,
        model,
        outcomes,
        summarise(outcomes, progress),
        counted(len(rows), noun),
        cautions=(flattering,) if on is On.TRAINING else (),
        notes=("Tuning from here on spoils these rows as a test.",) if on is On.SEALED else (),
        sees=(on,),
    )


def _on_folds(project: Project, model: Model, choice: Choice, progress: Progress) -> Evaluation:
    problem, test = project.problem, project.partition.test
    folds = deal_folds(problem, project.partition, choice.plan)
    validation = cross_validate(model, problem, folds, progress)
    cautions, notes, held_out = [], [], None
    if is_hand_edited(model):
        cause = "You edited the tree after seeing these rows, so the folds may flatter it"
        if len(test):
            held_out = summarise(outcomes_of(model, problem, test), progress)
            cautions.append(f"{cause}: the held-out figure stays the headline.")
        else:
            cautions.append(f"{cause}. Hold rows out for a fair figure.")
    if problem.has_classes and folds.per_repeat == len(folds.rows):
        notes.append("Leaving one row out tilts its model against its class, which lowers the AUC.")
    if len(folds.numbers) > 1 and problem.has_classes:
        notes.append(f"Counts add up the {len(folds.numbers)} repeats.")
    apart = choice.plan.training_only and len(test)
    return Evaluation(
        On.FOLDS,
        model,
        validation.outcomes,
        validation.summary,
        f"{folds.description} of {counted(len(folds.rows), 'training row' if apart else 'row')}",
        tuple(cautions),
        tuple(notes),
        validation,
        held_out,
        (On.TRAINING,) if apart or not len(test) else (On.TRAINING, On.TEST),
    )
