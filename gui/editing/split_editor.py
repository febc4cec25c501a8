"""A dialog for making a node's test by hand, with its effect shown as it changes."""

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QComboBox,
    QScrollArea,
    QStackedWidget,
)

from engine.data.core.formatting import counted
from engine.data.core.problem import TargetKind
from engine.errors import UserError
from engine.progress import Progress
from engine.trees.core.checking import check_split
from engine.trees.core.conditions import rule_conditions
from engine.trees.core.constraints import breaches
from engine.trees.core.splits import Cuts, Levels, Oblique, Split
from engine.trees.editing import drafts
from engine.trees.editing.profiles import CutProfile, LevelProfile, cuts_of
from engine.trees.editing.split_session import SplitEditSession, with_alike_merged
from gui.editing.bars import Bars
from gui.editing.below_choice import BelowChoice
from gui.editing.branch_table import BranchTable
from gui.editing.cut_page import CutPage, plain_button
from gui.editing.group_page import GroupPage
from gui.editing.steps import Selection, apply_split, split_edit
from gui.editing.verdict import Verdict
from gui.editing.weights_form import WeightsForm
from gui.widgets.choices import ListBox
from gui.widgets.dialogs import Dialog
from gui.widgets.layout import Stretch, hbox, vbox
from gui.widgets.text import hint, label, tooltip
from gui.window.main_window import Window

Profile = CutProfile | LevelProfile
_WEIGHTED_SUM = -1
_OWN_BRANCH = "Their own branch"
# Merging takes time by the cube of their number.
_MOST_BRANCHES_MERGED = 250


class SplitEditor(Dialog):
    """Starts from `split`, or else the node's own, or else the best candidate."""

    def __init__(self, window: Window, chosen: Selection, split: Split | None = None) -> None:
        super().__init__(window, f"Test at {chosen.title}")
        self._window, self._chosen = window, chosen
        project, tree, node = chosen
        self.split: Split | None = None
        self._session: SplitEditSession
        self._profile: Profile
        # The last draft on each column, so that looking at another loses nothing.
        self._drafts: dict[int, Split] = {}
        self._noun = tree.schema.noun
        self._make_widgets(Bars.of(project, tree))
        self._lay_out()
        self.setFocus()
        self._wait("Reading the node's rows…")
        start = split or tree.structure.split(node)
        window.jobs.start(
            self,
            lambda progress: SplitEditSession.at(
                tree, project.problem, project.partition.training, node, progress
            ),
            lambda session: self._begin(session, start),
            failed=self._fail,
        )

    def done(self, result: int) -> None:
        self._pause.stop()
        self._window.jobs.drop(self)
        self._window.jobs.drop(self.breach)
        if result and self.split is not None:
            regrow = self.below.regrow and not self._chosen.is_leaf
            apply_split(self._window.document, self._chosen, self.split, regrow)
        super().done(result)

    def _fail(self, error: Exception) -> None:
        self._window.show_error(error)
        self.reject()

    def _wait(self, text: str) -> None:
        self._waiting.setText(text)
        self._pages.setCurrentWidget(self._waiting)
        for widget in (self.apply, self.missing, self.best, self.merge):
            widget.setEnabled(False)

    def _begin(self, session: SplitEditSession, start: Split | None) -> None:
        self._session = session
        for column in session.ranked_columns():
            self.column.addItem(session.schema.specs[column].name, column)
        if self.weights.has_choice or isinstance(start, Oblique):
            self.column.addItem("Weighted sum of columns", _WEIGHTED_SUM)
        if not self.column.count():
            self._wait("There is no input column to test. Give a column that role under Columns.")
            return
        start = start or (session.found[0].split if session.found else None)
        if start is not None:
            subject = _WEIGHTED_SUM if isinstance(start, Oblique) else start.column
            self._drafts[subject] = start
            self.column.setCurrentIndex(max(self.column.findData(subject), 0))
        self._open_subject()

    @property
    def _subject(self) -> int | None:
        """The chosen column, or None for a weighted sum."""
        return None if self.column.currentData() == _WEIGHTED_SUM else self.column.currentData()

    def _open_subject(self) -> None:
        session, subject = self._session, self._subject
        known = self._drafts.get(self.column.currentData()) or session.best_on(subject)
        split = known or session.blank(subject)
        self._wait("Reading the column…")
        self.weights.setVisible(isinstance(split, Oblique))
        if isinstance(split, Oblique):
            self.weights.show_split(split)
        self._load(split, fresh=known is None)

    def _use_best(self) -> None:
        self._drafts.pop(self.column.currentData(), None)
        self._open_subject()

    def _reweigh(self, terms: tuple[tuple[int, ...], tuple[float, ...]]) -> None:
        missing = self.split.missing if isinstance(self.split, Oblique) else 0
        self.apply.setEnabled(False)
        self._load(Oblique(*terms, 0.0, missing), fresh=True)

    def _load(self, split: Split, fresh: bool) -> None:
        session = self._session
        self._window.jobs.start(
            self,
            lambda _: session.prepared(split, fresh),
            lambda result: self._show_profile(*result),
            failed=lambda error: self._show_problem(str(error)),
        )

    def _show_profile(self, split: Split, profile: Profile) -> None:
        self._profile, best = profile, self._session.best_on(self._subject)
        if isinstance(split, Levels):
            assert isinstance(profile, LevelProfile)
            names = self._session.schema.specs[split.column].levels
            self.groups.show_profile(profile, names, self._session.possible_levels(split.column))
            self._pages.setCurrentWidget(self.groups)
        else:
            assert isinstance(profile, CutProfile) and not isinstance(best, Levels)
            plain = best is not None and not isinstance(best, Oblique) and best.branches == 2
            snap = cuts_of(best)[0] if best is not None and plain else np.inf
            self.cuts.show_profile(profile, split, snap if snap < np.inf else None)
            self._pages.setCurrentWidget(self.cuts)
        self.best.setEnabled(best is not None)
        self.missing.setEnabled(True)
        self._missing_title.setText(
            f"Missing values ({counted(profile.missing_rows, self._noun)}) go to"
        )
        self._show_draft(split)
        if isinstance(split, Cuts) and not self.column.hasFocus():
            self.cuts.offer_typing()

    def _show_draft(self, split: Split) -> None:
        self.split = self._drafts[self.column.currentData()] = split
        if isinstance(split, Levels):
            self.groups.show_split(split)
        else:
            self.cuts.show_split(split)
        children = self._profile.children(split)
        self.branches.show_branches(split, children)
        self.verdict.show_figures(self._session, children)
        self._list_missing_choices(split)
        self.merge.setEnabled(2 < split.branches <= _MOST_BRANCHES_MERGED)
        try:
            check_split(split, self._session.schema)
        except UserError as error:
            self._show_problem(str(error))
            return
        self._show_problem(self.weights.problem if isinstance(split, Oblique) else "")

    def _merge_alike(self) -> None:
        split, alpha = self.split, self._chosen.tree.recipe.alpha
        if isinstance(split, Cuts | Levels):
            self._show_draft(with_alike_merged(split, self._profile.children(split), alpha))
            if self.split == split and self.apply.isEnabled():
                self.problem.setText(f"All of these branches differ at {alpha:g}.")

    def _show_problem(self, text: str) -> None:
        """Say what stands in the way of applying the draft; empty if nothing does."""
        self.problem.setText(text)
        self.apply.setEnabled(not text and not self._window.jobs.running(self))
        self._plan_check()

    def _plan_check(self) -> None:
        self._window.jobs.drop(self.breach)
        recipe = self._chosen.tree.recipe
        if self.apply.isEnabled() and (recipe.monotone or recipe.round_cuts):
            self._pause.start()
        else:
            self._pause.stop()
            self._show_breach("")

    def _check_constraints(self) -> None:
        """Make the edit on the side, to say what it would break before it is applied."""
        (project, tree, _), node_id = self._chosen, self._chosen.node_id
        if self.split is None:
            return
        edit = split_edit(self.split, self.below.regrow and not self._chosen.is_leaf)

        def work(progress: Progress) -> str:
            edited = edit(tree, project.problem, project.partition.training, node_id, progress)
            before = {text for texts in breaches(tree).values() for text in texts}
            new = (
                f"This would break a constraint at node {edited.structure.ids[node]}. {text}"
                for node, texts in breaches(edited).items()
                for text in texts
                if text not in before
            )
            return next(new, "")

        show = self._show_breach
        self._window.jobs.start(self.breach, work, show, failed=lambda error: show(str(error)))

    def _show_breach(self, text: str) -> None:
        self.breach.setText(text)
        self.breach.setVisible(bool(text))

    def _list_missing_choices(self, split: Split) -> None:
        choices = [f"Branch {at + 1}" for at in range(split.branches)]
        if drafts.missing_is_apart(split):
            choices[split.missing] = _OWN_BRANCH
        elif not isinstance(split, Oblique):
            choices.append(_OWN_BRANCH)
        if choices != [self.missing.itemText(at) for at in range(self.missing.count())]:
            self.missing.clear()
            self.missing.addItems(choices)
        self.missing.setCurrentIndex(split.missing)

    def _send_missing(self, branch: int) -> None:
        if self.split is not None:
            self._show_draft(drafts.with_missing(self.split, branch))

    def _make_widgets(self, bars: Bars) -> None:
        _, tree, node = self._chosen
        self.column, self.missing, self.below = ListBox(), QComboBox(), BelowChoice()
        self.best = plain_button("Best test on it")
        self.merge = plain_button("Merge alike")
        test = "chi-square" if tree.schema.has_classes else "F"
        self.merge.setToolTip(
            tooltip(
                f"Of 3 to {_MOST_BRANCHES_MERGED} branches, merge those that the {test} test cannot"
                f" tell apart at {tree.recipe.alpha:g}, as CHAID does. Intervals merge only with"
                " their neighbours."
            )
        )
        self.merge.clicked.connect(self._merge_alike)
        if tree.target_kind is TargetKind.SURVIVAL:
            self.merge.hide()
        self.cuts, self.groups, self.weights = (
            CutPage(bars),
            GroupPage(bars),
            WeightsForm(tree.schema),
        )
        above = rule_conditions(tree.structure, node, tree.schema)
        self.branches = BranchTable(tree.schema, bars, tree.tally.take(np.array([node])), above)
        self.verdict, self.problem = Verdict(), label(tone="warning")
        self.breach = label(tone="warning", wrap=True)
        self._pause = QTimer(self, singleShot=True, interval=120)
        self._pause.timeout.connect(self._check_constraints)
        self._waiting, self._missing_title = hint(), label("Missing values go to")
        self._buttons, self.apply = self.cancel_and("Apply")
        self.column.setAccessibleName("Column")
        self.column.setMaxVisibleItems(20)
        self.missing.setAccessibleName("Branch of the missing values")
        self.column.activated.connect(self._open_subject)
        self.below.activated.connect(self._plan_check)
        self.missing.activated.connect(self._send_missing)
        self.best.clicked.connect(self._use_best)
        self.weights.edited.connect(self._reweigh)
        for page in (self.cuts, self.groups):
            page.edited.connect(self._show_draft)
        for source in (self.cuts, self.weights):
            source.refused.connect(self._show_problem)

    def _lay_out(self) -> None:
        self.column.setFixedWidth(230)
        self.missing.setFixedWidth(150)
        self.problem.setMinimumWidth(1)
        top = hbox(
            label("Split on"),
            self.column,
            self.best,
            self.merge,
            Stretch(),
            self._missing_title,
            self.missing,
        )
        self._pages = QStackedWidget()
        for page in (self._waiting, self.cuts, self.groups):
            self._pages.addWidget(page)
        middle = hbox(self.weights, (self._pages, 1))
        self.weights.hide()
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(self.branches)
        scroller.setFixedHeight(5 * self.branches.line_height + 2)
        effect = hbox((scroller, 1), self.verdict, spacing=16)
        bottom = hbox((self.problem, 1), self.below, self._buttons)
        vbox(top, (middle, 1), effect, self.breach, bottom, on=self, spacing=10)
        self.breach.hide()
        self.below.setVisible(not self._chosen.is_leaf)
        self.resize(900, 580)
