"""What the validation commands do."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import structs

from engine.data.core.formatting import counted, exact_number
from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.partition import Part
from engine.evaluation.choice import On
from engine.evaluation.evaluation import Evaluation
from engine.evaluation.separate_file import SeparateFile
from engine.model.decision import Decision
from engine.progress import Progress
from engine.project.dealing import with_dealing
from engine.project.project import Project
from engine.project.sealing import revealed, sealed
from gui.evaluation.dealing_dialog import DealingDialog
from gui.evaluation.evaluator import evaluator_of
from gui.evaluation.fold_dialog import FoldDialog
from gui.importing.question import explain_or_ask
from gui.widgets.dialogs import ask, choose_table
from gui.window.main_window import Window

_SEALED_SHARES = (0.15, 0.10, 0.20)


def cross_validate(window: Window) -> None:
    evaluator_of(window).choose(On.FOLDS)
    window.show_panel("folds")


def edit_folds(window: Window) -> None:
    evaluator, project = evaluator_of(window), window.document.project
    if project is not None:
        dialog = FoldDialog(window, project, evaluator.choice.plan)
        dialog.accepted.connect(lambda: evaluator.choose(On.FOLDS, dialog.plan()))
        dialog.open()


def edit_dealing(window: Window) -> None:
    def deal() -> None:
        # A project of version 1 may have folds with a group column of their own.
        choice = evaluator.choice
        if choice.plan.group is not None:
            evaluator.choose(choice.on, structs.replace(choice.plan, group=None))
        window.document.run("Deal the rows", partial(with_dealing, dialog.dealing()))

    evaluator, project = evaluator_of(window), window.document.project
    if project is not None:
        dialog = DealingDialog(window, project)
        dialog.accepted.connect(deal)
        dialog.open()


def choose_test_file(window: Window) -> None:
    if path := choose_table(window, "Test on a file"):
        _try_file(window, path, GUESS_ALL)


def _try_file(window: Window, path: Path, options: ReadOptions) -> None:
    """Read it first, so that an unusable file leaves the panels as they are."""
    project, file = window.document.project, SeparateFile(path, options)
    if project is None or (model := project.model) is None:
        return
    history = window.document.history

    def done(_: object) -> None:
        if window.document.history is history:
            evaluator_of(window).use_file(file)
            window.show_panel("matrix")

    failed = partial(explain_or_ask, window, path, options, partial(_try_file, window, path))
    work = partial(file.outcomes, model, project.problem)
    window.jobs.start("test file", work, done, label=f"Reading {path.name}", failed=failed)


def seal(window: Window) -> None:
    def run(share: float) -> None:
        label = f"Seal {share:.0%} of the rows"
        window.document.run(label, lambda project, progress: sealed(project, share, progress))

    question = (
        "Sealed rows take no part in fitting or in any figure until you reveal them, for one last"
        " test of the finished model. Seal them before you start to tune it."
    )
    if (tree := window.document.tree) is not None and tree.is_touched:
        question += (
            " The present tree keeps its splits, which were chosen with these rows in view, so they"
            " will be a fair test only of a new tree."
        )
    ask(window, question, {f"Seal {share:.0%}": partial(run, share) for share in _SEALED_SHARES})


def reveal(window: Window) -> None:
    def run() -> None:
        evaluator_of(window).choose(On.SEALED)
        window.document.run("Reveal the sealed set", lambda project, _: revealed(project))
        window.show_panel("matrix")

    if (project := window.document.project) is not None:
        rows = counted(project.partition.sizes[Part.SEALED], f"sealed {project.problem.noun}")
        question = f"Reveal the {rows}? They are a fair test only of the models as they are now."
        ask(window, question, {"Reveal": run})


def choose_positive(window: Window, name: str) -> None:
    window.document.run(
        f"Make {name} the positive class",
        lambda project, _: replace(project, positive_class=name),
        key="positive class",
    )


def adopt_cutoff(window: Window, made: Evaluation, positive: int, cutoff: float) -> None:
    decision = made.decision_with(positive, cutoff)

    def change(project: Project, _: Progress) -> Project:
        model = project.model
        # A step that was already under way may have changed the target.
        if model is None or model.schema.classes != made.model.schema.classes:
            return project
        return project.with_model(model.deciding(decision))

    window.document.run(f"Adopt the cut-off {exact_number(cutoff)}", change)


def remove_cutoff(window: Window) -> None:
    def change(project: Project, _: Progress) -> Project:
        model = project.model
        if model is None:
            return project
        return project.with_model(model.deciding(model.decision.with_cutoff_of(Decision())))

    window.document.run("Remove the cut-off", change)
