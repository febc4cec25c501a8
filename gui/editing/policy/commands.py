"""What the commands for actions and money do."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QFormLayout

from engine.data.core.formatting import counted
from engine.errors import UserError
from engine.evaluation.policy.choosing import most_profitable, training_gains
from engine.model.payoffs import Payoffs, valued_actions
from engine.progress import Progress
from engine.project.project import Project, as_tree
from engine.trees.core.actions import NO_ACTION
from engine.trees.editing import assigning
from engine.trees.editing.risk_groups import RISK_GROUPS, in_risk_groups
from gui.editing.commands import choose_from, rowless
from gui.editing.steps import run_edit, selection
from gui.widgets.dialogs import Dialog
from gui.widgets.fields import limited_field
from gui.window.main_window import Window

_SUGGESTED = ("Approve", "Refer", "Decline")


def known_actions(project: Project) -> list[str]:
    """Those of the active tree, of the money and of other trees. At first, the usual three."""
    trees = filter(None, map(as_tree, [project.model, *project.models.values()]))
    used = [name for tree in trees for name in tree.actions.names]
    names = list(dict.fromkeys([*used, *valued_actions(project.payoffs)]))
    usual = RISK_GROUPS[3] if project.tree and project.tree.scale else _SUGGESTED
    return list(usual) if set(names) <= set(usual) else names


class NameDialog(Dialog):
    def __init__(self, window: Window, title: str, save: Callable[[str], None]) -> None:
        super().__init__(window, title)
        self.name = limited_field("", assigning.LONGEST_ACTION, "Such as Mail or Raise the limit")
        buttons, primary = self.cancel_and("OK")
        primary.setEnabled(False)
        self.name.textChanged.connect(lambda text: primary.setEnabled(bool(text.strip())))
        self.accepted.connect(lambda: save(self.name.text()))
        form = QFormLayout(self)
        form.addRow("&Action", self.name)
        form.addRow(buttons)
        self.setMinimumWidth(340)


def set_action(window: Window) -> None:
    chosen, ids = selection(window.document), window.document.selected_ids
    assert chosen is not None
    leaves = chosen.tree.leaves_under(ids)
    several = counted(int(leaves.sum()), "leaf", "leaves")
    whom = chosen.title if len(ids) == 1 and chosen.is_leaf else several
    names = known_actions(chosen.project)

    def give(text: str) -> None:
        name = assigning.action_name(text, names)
        edit = rowless(lambda tree, _: assigning.set_action(tree, ids, name))
        label = f"Give {whom} the action “{name}”" if name else f"Take the action from {whom}"
        run_edit(window.document, chosen, label, edit)

    def name_one() -> None:
        NameDialog(window, f"A new action for {whom}", give).open()

    offered = [*names, NO_ACTION]
    present = {chosen.tree.action_at(at) or NO_ACTION for at in leaves.nonzero()[0].tolist()}
    ticked = offered.index(present.pop()) if len(present) == 1 else -1
    options = [(name, partial(give, name)) for name in offered]
    choose_from(window, [*options, ("New action…", name_one)], ticked)


def risk_groups(window: Window) -> None:
    def join(count: int, project: Project, _: Progress) -> Project:
        if project.tree is None or project.tree.scale is None:
            raise UserError("Only a survival tree's leaves make risk groups.")
        return project.with_model(in_risk_groups(project.tree, count))

    def choose(count: int) -> None:
        window.document.run(f"Join the leaves into {count} risk groups", partial(join, count))

    assert window.document.tree is not None
    counts = [at for at in RISK_GROUPS if at <= window.document.tree.structure.leaf_count]
    choose_from(window, [(f"{count} groups", partial(choose, count)) for count in counts], -1)


def actions_by_rule(window: Window) -> None:
    from gui.editing.policy.rule_dialog import RuleDialog

    RuleDialog(window).open()


def edit_money(window: Window) -> None:
    from gui.editing.policy.money_dialog import MoneyDialog

    MoneyDialog(window).open()


def with_money(payoffs: Payoffs, choose: bool, project: Project, _: Progress) -> Project:
    """With `choose`, each leaf of the active tree also gets its most profitable action."""
    changed = project if payoffs == project.payoffs else replace(project, payoffs=payoffs)
    if not choose:
        return changed
    if project.tree is None:
        raise UserError("Only a single tree has leaves to give actions to.")
    best = most_profitable(training_gains(changed, project.tree))
    return changed if best is project.tree else changed.with_model(best)


def best_actions(window: Window) -> None:
    project = window.document.project
    if project is not None and len(valued_actions(project.payoffs)) < 2:
        from gui.editing.policy.money_dialog import MoneyDialog

        MoneyDialog(window, choose=True).open()
        return
    window.document.run(
        "Give each leaf its most profitable action",
        lambda now, progress: with_money(now.payoffs, True, now, progress),
    )
