"""One of the project's forests: its error, its columns, their graph and its trees."""

from functools import partial

import msgspec
from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QPushButton,
    QWidget,
)

from engine.data.core.formatting import counted
from engine.model.protocol import Recipe
from engine.models.forests.fitting import WATCHED_ROWS
from engine.models.forests.forest import Forest
from engine.project import models
from engine.project.forest_members import member_tree, with_member_copy
from engine.project.project import Project
from engine.trees.core.tree import Tree
from gui.forests.analysis import Findings, next_stage
from gui.forests.graph_view import GraphView
from gui.forests.sections import ErrorSection, ImportanceSection, MemberSection, Section
from gui.models.commands import activate
from gui.models.settings_dialog import SettingsDialog
from gui.widgets.background import Background
from gui.widgets.layout import hbox, vbox
from gui.widgets.text import label, tooltip
from gui.window.main_window import Window

_VIEW_KEY = "forest"
_REMEMBERED = 8


class Overview(QWidget):
    # It has something new to show.
    outdated = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window, self._document = window, window.document
        self._name = ""
        self._forest: Forest | None = None
        # The member on the canvas, and what the banner says of it.
        self._explained: tuple[Tree, str] | None = None
        self.analysis = Background[Findings](self._document, self._shown_forest, _REMEMBERED)
        self.choice, self.facts = QComboBox(), label(tone="muted")
        self.choice.setAccessibleName("Forest")
        self.choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.choice.setMaximumWidth(260)
        self.stops = QCheckBox("Stop once predictions are stable")
        self.stops.setToolTip(tooltip("Grow it again, adding no trees once they change little"))
        self.settings_button = QPushButton("Settings…")
        self.resume, self.export_button = QPushButton("Measure"), QPushButton("Export…")
        self.error, self.importance = ErrorSection(), ImportanceSection()
        self.members, self.graph_view = MemberSection(), GraphView()
        self.interactions = Section("Columns used beneath each other")
        self._lay_out()
        self.analysis.changed.connect(self.outdated)
        self._document.changed.connect(self._follow_document)
        self.choice.textActivated.connect(partial(activate, window))
        self.stops.clicked.connect(self._set_stopping)
        self.settings_button.clicked.connect(self._edit_settings)
        self.resume.clicked.connect(self.analysis.retry)
        self.export_button.clicked.connect(self._offer_exports)
        self.members.show_wanted.connect(self._show_member)
        self.members.copy_wanted.connect(self._copy_member)

    def show_growth(self, errors: tuple[float, ...], project: Project) -> None:
        self._show_forest(None)
        self.facts.setText("Growing a forest…")
        self.choice.hide()
        note = f"{counted(len(errors), 'tree')} so far."
        self.error.show_errors(errors, project.problem.has_classes, note)

    def show_project(self, project: Project) -> None:
        """Its active forest, or else the one shown last."""
        forests = {name: each for name, each in project.models.items() if isinstance(each, Forest)}
        wanted = (project.active, str(self._document.view.get(_VIEW_KEY)), *forests)
        self._name = self._document.view[_VIEW_KEY] = next(at for at in wanted if at in forests)
        forest, rows = forests[self._name], project.problem.cases(project.partition.training)
        noun = project.problem.noun
        self.choice.clear()
        self.choice.addItems(list(forests))
        self.choice.setCurrentText(self._name)
        self.choice.show()
        self.stops.setChecked(forest.recipe.stop_when_stable)
        trees, cuts = len(forest.members), " with random cuts" * forest.recipe.extra
        self.facts.setText(
            f"{counted(trees, 'tree')}{cuts}, on {counted(rows, f'training {noun}')}"
        )
        judged = (
            f"{WATCHED_ROWS:,} training {noun}s" if rows > WATCHED_ROWS else f"Training {noun}s"
        )
        note = f"{judged}, each judged by the trees that did not draw it."
        if project.problem.groups is not None:
            note += " Groups are drawn whole."
        elif project.problem.times is not None:
            note = "There is none for rows in order: the trees have learned from later rows."
        if trees < forest.recipe.trees:
            note += f" Stable after {trees:,} of {forest.recipe.trees:,} trees."
        elif forest.recipe.stop_when_stable:
            note += " Predictions never became stable enough to stop early."
        self.error.show_errors(forest.out_of_bag.tolist(), forest.schema.has_classes, note)
        found = self._show_forest(forest)
        if found.graph is None and not self.analysis.running and not self.analysis.failure:
            stage, work = next_stage(forest, project, found)
            self.analysis.start(work, stage)

    def _shown_forest(self) -> Forest | None:
        project = self._document.project
        return self._forest if project and self._forest in project.models.values() else None

    def _show_forest(self, forest: Forest | None) -> Findings:
        self._forest = forest
        self.analysis.stop_if_outdated()
        found, failure = self.analysis.result or Findings(), self.analysis.failure
        for widget in (self.choice, self.stops, self.settings_button):
            widget.setEnabled(forest is not None)
        waiting = failure or ("Measuring…" if forest else "Once the forest has grown.")
        self.importance.note.setText(waiting)
        self.importance.show_importance(forest if found.impurity else None, found.permutation)
        self.members.show_forest(forest)
        self.graph_view.show_graph(found.graph)
        self.resume.setVisible(bool(failure))
        self.export_button.setEnabled(found.graph is not None)
        if found.graph is None:
            self.interactions.note.setText(waiting)
        else:
            clear = any(link.clear for link in found.graph.links)
            self.interactions.note.setText(
                "An arrow points to the column used beneath. "
                + (
                    "A blue one marks an interaction: the effect of one depends on the other."
                    if clear
                    else "No two columns clearly interact: their effects about add up."
                )
            )
        return found

    def _follow_document(self) -> None:
        if self._explained is not None and self._explained[0] is not self._document.preview:
            if self._window.banner.message.text() == self._explained[1]:
                self._window.banner.hide()
            self._explained = None

    def _refit(self, name: str, recipe: Recipe) -> None:
        self._document.run(
            f"Change the settings of {name}",
            lambda now, progress: models.with_recipe(now, name, recipe, progress),
            key=f"settings of {name}",
        )

    def _set_stopping(self) -> None:
        if self._forest is not None:
            stops = self.stops.isChecked()
            self._refit(
                self._name, msgspec.structs.replace(self._forest.recipe, stop_when_stable=stops)
            )

    def _edit_settings(self) -> None:
        project, forest = self._document.project, self._forest
        if project is not None and forest is not None:
            method = models.method_of(forest)
            SettingsDialog(
                self._window, project, method, forest.recipe, self._name, self._refit
            ).open()

    def _offer_exports(self) -> None:
        button = self.export_button
        self.graph_view.menu().popup(button.mapToGlobal(button.rect().bottomLeft()))

    def _show_member(self, index: int) -> None:
        document, forest, name = self._document, self._forest, self._name
        project = document.project
        if project is None or forest is None:
            return

        def show(tree: Tree) -> None:
            if document.project is project:
                document.show_preview(tree)
                document.select_node(int(tree.structure.ids[0]))
                self._window.show_panel("canvas")
                text = (
                    f"Tree {index + 1} of “{name}”. Its counts are of the rows that it drew, so a"
                    " row drawn twice counts twice. The measures below are the active model's."
                )
                self._window.notify(text)
                self._explained = tree, self._window.banner.message.text()

        self._window.jobs.start(
            self,
            lambda _: member_tree(forest, index, project.problem, project.partition.training),
            show,
            label=f"Counting tree {index + 1}",
        )

    def _copy_member(self, index: int) -> None:
        name = self._name
        self._document.run(
            f"Copy tree {index + 1} of {name}", lambda now, _: with_member_copy(now, name, index)
        )
        self._window.show_panel("canvas")
        self._window.notify(
            f"This copy has the tests of tree {index + 1}, recounted on all the training rows, so"
            " some leaves may decide otherwise than in the forest."
        )

    def _lay_out(self) -> None:
        self.interactions.tools.addWidget(self.resume)
        self.interactions.tools.addWidget(self.export_button)
        self.interactions.column.addWidget(self.graph_view, 1)
        body = QHBoxLayout()
        top = hbox(self.choice, (self.facts, 1), self.stops, self.settings_button, spacing=12)
        left = vbox((self.error, 4), (self.importance, 5))
        right = vbox((self.interactions, 1), self.members)
        body.setSpacing(32)
        for side in (left, right):
            side.setSpacing(14)
            body.addLayout(side, 1)
        vbox(top, (body, 1), on=self, margins=(14, 10, 14, 12), spacing=14)
