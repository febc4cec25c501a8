"""The selected node: what it holds, the edits that it takes, and its candidate tests."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QGridLayout, QMenu, QSizePolicy, QToolButton, QVBoxLayout

from engine.data.core.partition import Part
from engine.trees.analysis.observed import observe_part
from engine.trees.core.conditions import rule_conditions
from engine.trees.core.marks import is_hand_made
from engine.trees.core.splits import Split
from engine.trees.growing.best_splits import Candidate
from engine.trees.growing.candidates import candidates
from gui.editing.bars import Bars
from gui.editing.below_choice import BelowChoice
from gui.editing.candidate_list import CandidateList
from gui.editing.node_summary import NodeSummary
from gui.editing.steps import Selection, apply_split, selection
from gui.theme import THEME, icon
from gui.widgets.layout import BodyOrHint, Gap, hbox, vbox
from gui.widgets.lines import Lines
from gui.widgets.panel import Panel
from gui.widgets.text import hint, label, tooltip
from gui.window.actions import Menu
from gui.window.main_window import Window

_FRAMED = {"split_best": "Split best", "edit_split": "Edit test", "prune_below": "Prune"}
_PLAIN = {"grow_level": "Grow", "show_node_rows": "Rows"}
_DISCOUNTED = "The tree skipped the first: growing discounts columns that offer many tests."
_DISCOUNT = "The best of many tests looks better by chance alone, so it must win by more."


def _search_key(chosen: Selection | None) -> object:
    """Equal exactly when the same search would run on the same rows."""
    if chosen is None:
        return None
    project = chosen.project
    # What a monotone tree allows at a node depends on its other leaves.
    others = chosen.tree.structure if chosen.tree.recipe.monotone else None
    recipe = chosen.tree.recipe
    return project.problem, project.partition, project.positive, recipe, chosen.way, others


def _why_no_candidates(chosen: Selection) -> str:
    counts = chosen.tree.tally.counts[chosen.node]
    if chosen.tree.schema.is_sample and counts.sum() < 2:
        return "Too few rows of the sample come here to search for a test."
    if not counts.any():
        return "No training row comes here."
    if chosen.tree.schema.has_classes and (counts > 0).sum() == 1:
        whose = "the sample's" if chosen.tree.schema.is_sample else "these"
        return f"All of {whose} rows have the same class, so no test can do better."
    return "No column can split these rows under the Grow settings. Edit test has no limits."


def _passed_over(chosen: Selection, found: Sequence[Candidate]) -> bool:
    """Whether default growing took another column than the first candidate's."""
    tree, split = chosen.tree, chosen.tree.structure.split(chosen.node)
    if split is None or not found or not tree.shrinkage or is_hand_made(tree, chosen.node):
        return False
    if tree.recipe.is_chaid or tree.recipe.monotone:
        return False
    return any(each.split == split and each.gain < found[0].gain for each in found[1:])


class NodePanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.watch(self.document.node_selected)
        self.summary, self.candidates, self.below = NodeSummary(), CandidateList(), BelowChoice()
        self.candidates.apply_wanted.connect(self._apply)
        self.candidates.edit_wanted.connect(self._adjust)
        self.buttons: dict[str, QToolButton] = {}
        self.pages, self.no_candidates = BodyOrHint(self), hint()
        self.passed_over = label(_DISCOUNTED, "muted", wrap=True)
        self.passed_over.setToolTip(tooltip(_DISCOUNT))
        self._found = self.background(lambda: _search_key(selection(self.document)))
        self._held_out = self.background(lambda: self.document.tree)
        self.policy, self._title = Lines("accent"), label(tone="heading")
        self._gains = self.background(lambda: (self.document.project, self.document.tree))
        self._listed: list[Candidate] | None = None
        self._lay_out()

    def refresh(self) -> None:
        chosen = selection(self.document)
        if chosen is None:
            self._explain_emptiness()
            return
        self.pages.show_body()
        project, tree, _ = chosen
        problem, partition, seen = project.problem, project.partition, None
        if len(partition.test):
            seen = self._held_out.get(lambda _: observe_part(tree, problem, partition, Part.TEST))
        self.summary.show_node(chosen, seen)
        self._refresh_policy(chosen)
        self._title.setText("Candidates" + " (sample)" * problem.is_sample)
        self.below.setVisible(not chosen.is_leaf)
        self._refresh_candidates(chosen)

    def _refresh_policy(self, chosen: Selection) -> None:
        (project, tree, _), ids = chosen, self.document.selected_ids
        lines = []
        if tree.actions or len(ids) > 1:
            from gui.editing.policy.measurer import measurer_of
            from gui.editing.policy.node_lines import policy_lines

            measurer, needed = measurer_of(self.document), project.payoffs or len(ids) > 1
            measured = self._gains.get(lambda _: measurer.gains(project, tree)) if needed else None
            lines = policy_lines(tree, ids, measured or ())
        self.policy.show_lines(lines)

    def _explain_emptiness(self) -> None:
        project = self.document.project
        if project is not None and project.model is not None:
            self.pages.say("Choose a single tree under Models to look at its nodes and edit it.")
        else:
            self.pages.say("Once there is a tree, click a node to see its rows and edit it.")

    def _refresh_candidates(self, chosen: Selection) -> None:
        project, tree, node = chosen
        problem, rows = project.problem, project.partition.training
        found = self._found.get(lambda progress: candidates(tree, problem, rows, node, progress))
        if self._found.failure:
            found = []
        if found is not None and found is not self._listed:
            self._listed = found
            self.candidates.show_candidates(
                found,
                tree.schema,
                Bars.of(project, tree),
                tree.criterion.definition.by_ratio,
                rule_conditions(tree.structure, node, tree.schema),
            )
        usable = found is not None and self.main.commands["edit_split"].enabled(self.document)
        self.candidates.show_state(tree.structure.split(node), usable)
        self.passed_over.setVisible(_passed_over(chosen, found or ()))
        reason = "Searching…" if found is None else _why_no_candidates(chosen)
        self.no_candidates.setText(self._found.failure or reason)
        self.no_candidates.setVisible(not self.candidates.found)

    def _apply(self, split: Split) -> None:
        if (chosen := selection(self.document)) is not None:
            apply_split(self.document, chosen, split, self.below.regrow and not chosen.is_leaf)

    def _adjust(self, split: Split) -> None:
        from gui.editing.split_editor import SplitEditor

        if (chosen := selection(self.document)) is not None:
            SplitEditor(self.main, chosen, split).open()

    def _commands(self) -> QGridLayout:
        """The commonest edits, and a menu of the others."""
        for name, caption in (_FRAMED | _PLAIN).items():
            self.main.action(name).setIconText(caption)
            self.buttons[name] = QToolButton()
            self.buttons[name].setDefaultAction(self.main.action(name))
        more = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        more.setText("More")
        more.setAccessibleName("More edits")
        more.setStyleSheet("QToolButton::menu-indicator { image: none }")
        more.setMenu(menu := QMenu(more))
        listed = self.main.menus[Menu.NODE].actions()
        menu.addActions([each for each in listed if each.objectName() not in self.buttons])
        self.buttons["more"] = more
        self._load_icon()
        THEME.changed.connect(self._load_icon)
        grid = QGridLayout()
        grid.setSpacing(3)
        for at, (name, button) in enumerate(self.buttons.items()):
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            button.setProperty("framed", name in _FRAMED)
            button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            button.setIconSize(QSize(16, 16))
            grid.addWidget(button, *divmod(at, len(_FRAMED)))
        return grid

    def _load_icon(self) -> None:
        self.buttons["more"].setIcon(icon("mdi6.dots-horizontal"))

    def _lay_out(self) -> None:
        upper = vbox(self.summary, self.policy, Gap(2), margins=(6, 6, 6, 0), spacing=4)
        upper.addLayout(self._commands())
        title = self._title
        title.setMinimumHeight(self.below.sizeHint().height())
        heading = hbox((title, 1), self.below)
        upper.addLayout(heading)
        QVBoxLayout(self.candidates.viewport()).addWidget(
            self.no_candidates, 0, Qt.AlignmentFlag.AlignTop
        )
        self.no_candidates.hide()
        self.passed_over.setContentsMargins(6, 0, 6, 0)
        vbox(
            upper,
            (self.candidates, 1),
            self.passed_over,
            on=self.pages.body,
            margins=(0, 0, 0, 2),
            spacing=2,
        )
