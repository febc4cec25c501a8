"""The Compare tab: what a tree's readability costs, against other models on the same folds."""

from functools import partial

import msgspec
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QStackedWidget, QWidget

from engine.data.core.naming import listed
from engine.errors import UserError
from engine.evaluation.comparison import SAMPLE_ROWS, Result, can_sample, length_warning, line_up
from engine.evaluation.comparison_figures import Standings, measures_for
from engine.evaluation.comparison_table import curves_chart, table_columns
from engine.evaluation.measures import MEASURES
from engine.frontier.comparison import side_by_side
from engine.frontier.frontier import Frontier
from engine.frontier.scene import Choices, saved_choices
from engine.project.project import Project
from gui.evaluation.evaluator import evaluator_of
from gui.frontier.widgets import ColumnPair, Key
from gui.models.comparer import Comparer
from gui.models.comparison_plots import FrontierGrid
from gui.models.two_trees import TwoTrees, trees_of
from gui.widgets.choices import ListBox, fill
from gui.widgets.dialogs import ask
from gui.widgets.layout import BodyOrHint, Stretch, hbox, vbox
from gui.widgets.panel import Panel
from gui.widgets.plots import Plot
from gui.widgets.tables import ResultView
from gui.widgets.text import ElidedLabel, label, tooltip
from gui.window.main_window import Window

_MOST_ROWS_SHOWN = 8
_PROCEDURES = "The folds compare procedures: each refits every model, and regrows every tree."
_INVITATION = (
    "See what a tree's readability costs.\nYour models, a random forest, boosting, a regression and"
    " a baseline that ignores the inputs are cross-validated on the same folds."
)


class ComparisonPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.comparer = Comparer(self.document)
        self.standings: Standings | None = None
        self._measure = self._reference = self._stressed = ""
        self._columns: tuple[str, str] | None = None
        self._ranked = self.background(self._ranking_inputs)
        self._drawn: tuple[dict[str, Result], Choices] | None = None
        self.verdict, self.about = ElidedLabel(tone="heading"), ElidedLabel(tone="muted")
        self.method = label(_PROCEDURES, "muted", wrap=True)
        self.notes = label(tone="warning", wrap=True)
        self.measure, self.reference = ListBox("Measure", 4), ListBox("Reference model", 4)
        self.update_button, self.pages = QPushButton("Update"), BodyOrHint(folds := QWidget())
        self.two_trees, self.way = TwoTrees(window), ListBox("What to compare", 24)
        self.way.addItems(["All models, on folds", "Two trees, side by side"])
        self._ways = QStackedWidget()
        self._ways.addWidget(folds)
        self._ways.addWidget(self.two_trees)
        self.way.currentIndexChanged.connect(self._ways.setCurrentIndex)
        self._way_row = QWidget()
        hbox(self.way, Stretch(1), on=self._way_row, margins=(10, 6, 8, 0))
        vbox(self._way_row, (self._ways, 1), on=self, margins=0, spacing=2)
        self.start_button = self.pages.button
        self.keep_button, self.folds_button = QPushButton("Keep in project"), QPushButton("Folds…")
        self.keep_button.setToolTip(
            tooltip("Add the selected model, to save, evaluate and score with")
        )
        self.table, self.curves = ResultView("Comparison"), Plot("Compared curves")
        self.columns, self.frontiers, self.key = ColumnPair(self), FrontierGrid(self.jobs), Key()
        self.caption = ElidedLabel(tone="muted")
        self._lay_out()
        self._connect()

    def show_two_trees(self) -> None:
        self.way.setCurrentIndex(1)

    def compare(self) -> None:
        self.way.setCurrentIndex(0)
        project = self.document.project
        if project is None or self.comparer.running:
            return
        comparison, warning = (
            self.comparer.comparison,
            length_warning(project, self.comparer.plan(project)),
        )
        if comparison is not None and self.comparer.waiting():
            self.comparer.compare(comparison.sampled)
        elif warning and (comparison is None or comparison.sampled):
            quick = {f"Use {SAMPLE_ROWS:,} rows": partial(self.comparer.compare, sample=True)}
            ask(
                self,
                warning,
                (quick if can_sample(project) else {}) | {"Use all rows": self.comparer.compare},
            )
        else:
            self.comparer.compare()

    def refresh(self) -> None:
        project, results = self.document.project, self.comparer.results()
        several = len(trees_of(project)) > 1
        self._way_row.setVisible(several)
        self.way.setCurrentIndex(self.way.currentIndex() * several)
        if project is None or not results:
            self.jobs.drop(self.frontiers)
            self.standings = self._drawn = None
            if self.comparer.running:
                self.pages.say("Comparing…")
            else:
                text = " ".join(self.comparer.failures().values()) or _INVITATION
                self.pages.say(text, "Compare", self.main.action("compare_models").trigger)
            return
        measures = measures_for(project, results)
        measure = self._measure if self._measure in measures else measures[0]
        trees = [name for name, result in results.items() if result.model.family == "tree"]
        wanted = (self._reference, *[project.active] * (project.active in trees), *trees, *results)
        reference = next(name for name in wanted if name in results)
        standings = self._ranked.get(lambda _: Standings.of(results, project, measure, reference))
        if standings is not None:
            self._show(project, standings)
        elif self._ranked.overdue or self._ranked.failure:
            self.pages.wait_for(self._ranked, "Comparing…")
        self._draw_frontiers(project, results)

    def _ranking_inputs(self) -> object:
        return self.document.project, self.comparer.results(), self._measure, self._reference

    def _lay_out(self) -> None:
        for button in (self.start_button, self.update_button):
            button.setProperty("primary", True)
        words = vbox(self.verdict, self.about, spacing=0)
        self.measure.setFixedWidth(116)
        for combo in (self.reference, self.columns.across, self.columns.up):
            combo.setFixedWidth(140)
        top = hbox(
            (words, 1),
            self.measure,
            label("against", "muted"),
            self.reference,
            self.folds_button,
            self.update_button,
            self.keep_button,
        )
        choice = QHBoxLayout()
        choice.setSpacing(8)
        for text, combo in (("Across", self.columns.across), ("Up", self.columns.up)):
            choice.addWidget(label(text, "muted"))
            choice.addWidget(combo)
        choice.addStretch(1)
        self.key.setFixedHeight(18)
        self._frontier_side = QWidget()
        vbox(
            *(choice, self.key, (self.frontiers, 1), self.caption),
            on=self._frontier_side,
            margins=0,
            spacing=2,
        )
        pictures = hbox((self.curves, 2), (self._frontier_side, 3))
        vbox(
            top,
            self.table,
            self.method,
            self.notes,
            (pictures, 1),
            on=self.pages.body,
            margins=(10, 6, 8, 4),
        )

    def _connect(self) -> None:
        self.watch(self.comparer.changed)
        self.watch(evaluator_of(self.main).changed)
        self.update_button.clicked.connect(self.main.action("compare_models").trigger)
        self.folds_button.clicked.connect(self.main.action("fold_settings").trigger)
        self.keep_button.clicked.connect(self._keep)
        self.measure.activated.connect(lambda: self._set("_measure", self.measure.currentData()))
        self.reference.textActivated.connect(partial(self._set, "_reference"))
        self.columns.chosen.connect(partial(self._set, "_columns"))
        self.table.row_chosen.connect(self._stress)
        self.table.menu_opening.connect(self._fill_menu)

    def _set(self, choice: str, value: object) -> None:
        setattr(self, choice, value)
        self.refresh()

    def _show(self, project: Project, standings: Standings) -> None:
        comparison, waiting = (
            self.comparer.comparison,
            [each.name for each in self.comparer.waiting()],
        )
        if comparison is None:
            return
        self.standings, running = standings, self.comparer.running
        self.pages.show_body()
        names, classes = [row.name for row in standings.rows], project.problem.classes
        self.verdict.setText(f"Comparing {listed(waiting)}…" if running else standings.verdict)
        positive = f"; positive class: {classes[project.positive]}" if classes else ""
        priced = f"; by the costs of {project.active}" * (standings.measure == "cost")
        self.about.setText(f"{comparison.description}{positive}{priced}")
        has_held_out = any(row.held_out is not None for row in standings.rows)
        own = f" “Held out” is the {MEASURES[standings.measure].title} of the models on screen."
        self.method.setText(_PROCEDURES + own * has_held_out)
        failed = [f"{name} is left out. {why}" for name, why in self.comparer.failures().items()]
        notes = [*standings.cautions, *failed, *line_up(project)[1]]
        if waiting and not running:
            notes.insert(0, f"Not compared yet, or changed since: {listed(waiting)}.")
        self.notes.setText(" ".join(notes))
        self.notes.setVisible(bool(notes))
        self.update_button.setVisible(bool(waiting) and not running)
        measures = [(MEASURES[key].title, key) for key in standings.rows[0].figures]
        fill(self.measure, measures, standings.measure)
        fill(self.reference, [(name, name) for name in names], standings.reference)
        best = standings.best if not running else None
        self.table.show_columns(
            table_columns(standings), bold=[names.index(best.name)] if best else []
        )
        lines = min(len(names) + len(waiting) * running, _MOST_ROWS_SHOWN)
        heading = self.table.horizontalHeader().sizeHint().height()
        self.table.setFixedHeight(heading + lines * self.table.rowHeight(0) + 12)
        row = names.index(self._stressed) if self._stressed in names else None
        self.table.choose_row(row)
        self._stress(row)

    def _stress(self, row: int | None) -> None:
        project, standings = self.document.project, self.standings
        if project is not None and standings is not None:
            self._stressed = "" if row is None else standings.rows[row].name
            self.keep_button.setEnabled(row is not None and self._stressed not in project.models)
            self.curves.show_chart(curves_chart(standings, project, self._stressed))

    def _fill_menu(self, menu: QMenu) -> None:
        menu.addAction(self.keep_button.text(), self._keep).setEnabled(self.keep_button.isEnabled())

    def _keep(self) -> None:
        name, comparison = self._stressed, self.comparer.comparison
        if comparison is not None and (result := self.comparer.results().get(name)) is not None:
            self.keep_button.setEnabled(False)
            self.main.show_panel("models")
            self.document.run(
                f"Keep {name}",
                lambda now, progress: comparison.keeping(now, name, result, progress),
            )

    def _draw_frontiers(self, project: Project, results: dict[str, Result]) -> None:
        choices = saved_choices(self.document.view)
        choices = msgspec.structs.replace(choices, columns=self._columns or choices.columns)
        drawn, shown = self._drawn or ({}, None)
        # Redrawing them all for each new result would only slow down the models still to come.
        unfinished = self.comparer.running and drawn.items() <= results.items()
        if shown == choices and (unfinished or drawn == results):
            return
        self._drawn = results, choices
        models = {name: result.model for name, result in results.items()}
        work = partial(side_by_side, project, models, choices)
        done = partial(self._show_frontiers, project)
        self.jobs.start(self.frontiers, work, done, failed=self._no_frontiers)

    def _show_frontiers(self, project: Project, made: tuple[dict[str, Frontier], str]) -> None:
        frontiers, caption = made
        first = next(iter(frontiers.values()))
        self._frontier_side.show()
        self.columns.show_columns(project.problem, first.plane.columns)
        self.key.show_entries(first.colouring.legend(), first.colouring.scale())
        self.frontiers.show_frontiers(frontiers, caption)
        self.caption.setText(caption)

    def _no_frontiers(self, error: Exception) -> None:
        self._frontier_side.hide()
        if not isinstance(error, UserError):
            self.main.show_error(error)
