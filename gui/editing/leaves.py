"""The Leaves tab: the rules, the gains table, the summary by action and the profit curve."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtWidgets import QHBoxLayout, QMenu, QStackedWidget, QToolButton, QWidget

from engine.charts import Chart
from engine.errors import UserError
from engine.evaluation.choice import On
from engine.evaluation.policy.gains import Gains
from engine.evaluation.policy.samples import later_sample
from engine.evaluation.policy.tables import SEPARATION_TIPS, policy_notes
from engine.evaluation.separate_file import SeparateFile
from engine.progress import Progress
from engine.project.project import Project
from engine.results import ResultTable
from engine.trees.core.tree import Tree
from gui.editing.feature import DRIFT, POLICY_COMMANDS
from gui.editing.leaf_listing import LeafRows, Show, listing, summary_lines
from gui.editing.node_table import NodeTable
from gui.editing.policy.measurer import measurer_of
from gui.widgets.choices import CaptionedBox
from gui.widgets.layout import BodyOrHint, vbox
from gui.widgets.lines import Lines
from gui.widgets.panel import Panel
from gui.widgets.tables import ResultView
from gui.window.main_window import Window

if TYPE_CHECKING:
    from gui.widgets.plots import Plot

TRAINING, HELD_OUT = "Training rows", "Held-out rows"
_LATER, _TOGETHER, _CHOOSE = "Later rows", "Side by side", "A later file…"
_SAMPLES = {TRAINING: On.TRAINING, HELD_OUT: On.TEST, _LATER: On.FILE, _TOGETHER: None}
_LOST = "The later file {} is not beside the project or where it was. Choose it again."
_SEPARATION = "\n".join(f"{title}: {tip}" for title, tip in SEPARATION_TIPS.items())


class _Listed(NamedTuple):
    body: LeafRows | ResultTable | Chart
    lines: list[str]
    notes: list[str]


class LeavesPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.table, self.by_action = NodeTable("Leaves", window), ResultView("Actions")
        self.plot: Plot | None = None
        self.summary, self.notes = Lines("text"), Lines("warning")
        self._file: SeparateFile | None = None
        self._listed = self.background(self._inputs)
        self.pages, self._views = BodyOrHint(below := QWidget()), QStackedWidget()
        self._views.addWidget(self.table)
        self._views.addWidget(self.by_action)
        words = vbox(self.summary, self.notes, margins=(6, 0, 6, 0), spacing=0)
        vbox(words, (self._views, 1), on=self.pages.body, margins=0, spacing=2)
        row = QHBoxLayout()
        row.setContentsMargins(6, 1, 6, 0)
        self.shown = CaptionedBox("", "What to show", row)
        self.part = CaptionedBox("", "Rows to count", row)
        self.rated = CaptionedBox("Rate of", "Class whose rate is shown", row)
        self.averaged = CaptionedBox("Mean of", "Column to average", row)
        self.averaged.setMaximumWidth(130)
        row.addStretch()
        self.policy = QToolButton()
        self.policy.setText("Actions  ")
        self.policy.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.policy.setProperty("framed", True)
        self.policy.setMenu(menu := QMenu(self.policy))
        menu.addActions([window.action(name) for name in POLICY_COMMANDS])
        row.addWidget(self.policy)
        self._choices = {
            "show": self.shown,
            "part": self.part,
            "class": self.rated,
            "column": self.averaged,
        }
        for choice in self._choices.values():
            choice.textActivated.connect(self._choose)
        self.by_action.row_chosen.connect(self._select_action)
        self.by_action.row_activated.connect(window.action("show_node_rows").trigger)
        self.watch(self.document.later_file_changed)
        vbox(row, (below, 1), on=self, margins=0, spacing=2)

    def refresh(self) -> None:
        project, tree = self.document.project, self.document.tree
        self.policy.setVisible(tree is not None)
        if project is None or tree is None:
            self.pages.say("Grow or choose a single tree to list its leaves.")
            for choice in self._choices.values():
                choice.offer([])
            return
        later = self.document.later_file
        if later != (self._file and (self._file.path, self._file.options)):
            self._file = later and SeparateFile(*later)
        show, on, rated, other = self._offer(project, tree)
        file, classes, measurer = self._file, project.problem.classes, measurer_of(self.document)
        if classes and rated != project.positive:
            project = replace(project, positive_class=classes[rated])

        lost = self.document.lost_later_file

        def work(progress: Progress) -> _Listed:
            samples, notes = [], [_LOST.format(lost)] * bool(lost)
            try:
                samples += [later_sample(project, tree, file, progress)] if file else []
            except UserError as error:
                if on is On.FILE:
                    raise
                notes.append(f"The later file is left out. {error}")
            measured = measurer.gains(project, tree)
            measured += [Gains.of(tree, x, project.positive, project.payoffs) for x in samples]
            body = listing(project, measured, show, on, other)
            lines = summary_lines(measured, show, on)
            return _Listed(body, lines, notes + policy_notes(*measured))

        if (listed := self._listed.get(work)) is None:
            self.pages.wait_for(self._listed, "Counting…")
        else:
            self._show(tree, listed)

    def _offer(self, project: Project, tree: Tree) -> tuple[Show, On | None, int, str | None]:
        """Fill the lists, and return what is chosen in them."""
        saved = self.document.view.get("leaves")
        for name, choice in self._choices.items():
            choice.wanted = str(saved.get(name, "")) if isinstance(saved, dict) else ""
        views = [Show.RULES, Show.GAINS]
        views += [Show.ACTIONS] * bool(tree.actions) + [Show.PROFIT] * bool(project.payoffs)
        usual = int(project.shows_rates or bool(tree.actions))
        show = views[self.shown.offer([each.value for each in views], usual)]
        parts = [TRAINING, *[HELD_OUT] * bool(len(project.partition.test))]
        parts += [_LATER] * (self._file is not None)
        parts += [_TOGETHER] * (len(parts) > 1)
        on = _SAMPLES[parts[self.part.offer([*parts, _CHOOSE])]]
        rated = self.rated.offer(project.problem.classes, project.positive)
        by_leaf = show in (Show.RULES, Show.GAINS)
        numbers = [
            spec.name for spec in project.table.specs if by_leaf and not spec.kind.has_levels
        ]
        return show, on, rated, [None, *numbers][self.averaged.offer(["(no column)", *numbers])]

    def _show(self, tree: Tree, listed: _Listed) -> None:
        body, notes = listed.body, " ".join(listed.notes)
        self.summary.show_lines(listed.lines, "\n".join([*listed.lines, "", _SEPARATION]))
        self.notes.show_lines([notes] * bool(notes), notes)
        self.part.setVisible(not isinstance(body, Chart))
        if isinstance(body, LeafRows):
            self.table.brief_rules = self.shown.currentText() == Show.GAINS
            self.table.show_nodes(tree, body.nodes, body.columns, body.bold)
            self._views.setCurrentWidget(self.table)
        elif isinstance(body, ResultTable):
            self.by_action.show_table(body)
            self._views.setCurrentWidget(self.by_action)
        else:
            if self.plot is None:
                from gui.widgets.plots import Plot

                self.plot = Plot("Profit by cut-off")
                self._views.addWidget(self.plot)
            self.plot.show_chart(body._replace(title=""))
            self._views.setCurrentWidget(self.plot)
        self.pages.show_body()

    def _inputs(self) -> object:
        choices = [each.currentText() for each in self._choices.values()]
        return self.document.project, self.document.tree, self._file, choices

    def _choose(self) -> None:
        if self.part.wanted == _CHOOSE:
            self.part.wanted = _TOGETHER
            DRIFT.of(self.main).choose_file()
        self.document.view["leaves"] = {name: each.wanted for name, each in self._choices.items()}
        self.refresh()

    def _select_action(self, row: int) -> None:
        """Select its leaves. The last row stands for all."""
        if (tree := self.document.tree) is not None:
            used, leaves = tree.used_actions, tree.structure.is_leaf
            chosen = leaves & (tree.node_actions == used[row]) if row < len(used) else leaves
            self.document.select_nodes(tree.structure.ids[chosen].tolist())
