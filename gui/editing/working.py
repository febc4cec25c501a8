"""The numbers behind the selected node's split. The dialog follows the selection."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from engine.data.core.table import Kind
from engine.progress import Progress
from engine.results import ResultTable
from engine.trees.analysis.impurities import NodeImpurities, impurity_curves
from engine.trees.analysis.split_tables import CutScan, candidate_table, cut_scan
from engine.trees.core.conditions import rule_conditions
from engine.trees.core.splits import Cuts
from engine.trees.editing.profiles import NodeRows
from engine.trees.growing.candidates import candidates
from gui.editing.steps import Selection, selection
from gui.widgets.choices import ListBox, fill
from gui.widgets.dialogs import Dialog
from gui.widgets.layout import BodyOrHint, Stretch, hbox, vbox
from gui.widgets.panel import Panel
from gui.widgets.plots import Plot
from gui.widgets.tables import ResultView
from gui.widgets.text import label
from gui.window.main_window import Window

_NAME = "working_dialog"


class _Working(NamedTuple):
    tests: ResultTable
    # The column that is scanned, if any has cuts.
    column: int | None
    scan: CutScan | None


def _cut_columns(chosen: Selection) -> list[int]:
    schema = chosen.tree.schema
    return [at for at in schema.inputs if schema.specs[at].kind is not Kind.NOMINAL]


def _work(chosen: Selection, wanted: str, progress: Progress) -> _Working:
    """The scan is of the `wanted` column, or else of the node's own or the best that has cuts."""
    project, tree, node = chosen
    problem, rows = project.problem, project.partition.training
    found, offered = candidates(tree, problem, rows, node, progress), _cut_columns(chosen)
    splits = [tree.structure.split(node), *(each.split for each in found)]
    columns = [at for at in offered if tree.schema.specs[at].name == wanted]
    columns += [each.column for each in splits if isinstance(each, Cuts)] + offered
    scan = cut_scan(NodeRows.of(tree, problem, rows, node), columns[0]) if columns else None
    above = rule_conditions(tree.structure, node, tree.schema)
    tests = candidate_table(found, tree.schema, NodeImpurities.of(tree).measure, above)
    return _Working(tests, next(iter(columns), None), scan)


class WorkingView(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.watch(self.document.node_selected)
        self._wanted = ""
        self._working = self.background(self._inputs)
        # Unlike a tab, the dialog is deleted before the document is.
        self._working.setParent(self)
        self.pages, self.title = BodyOrHint(self), label(tone="heading", wrap=True)
        self.tests, self.scan = ResultView("Each column's best test"), ResultView("Cuts")
        self.column, self.curves = ListBox("Column to scan", 18), Plot("Impurity curves")
        self.note, self.caption = label("", "muted", True), label("", "muted", True)
        self.column.textActivated.connect(self._choose)
        self._scan_part, self._curve_part = QWidget(), QWidget()
        choice = hbox(label("Every cut of", "heading"), self.column, Stretch(1))
        vbox(choice, (self.scan, 1), self.note, on=self._scan_part, margins=0)
        vbox((self.curves, 1), self.caption, on=self._curve_part, margins=0)
        self._curve_part.setFixedWidth(340)
        tables = vbox(label(self.tests.name, "heading"), (self.tests, 2), (self._scan_part, 4))
        parts = hbox((tables, 1), self._curve_part, spacing=14)
        vbox(self.title, (parts, 1), on=self.pages.body, margins=0, spacing=8)

    def refresh(self) -> None:
        chosen = selection(self.document)
        if chosen is None:
            self.pages.say("Click a node of a tree to see the numbers behind its split.")
        elif (working := self._working.get(partial(_work, chosen, self._wanted))) is None:
            self.pages.wait_for(self._working, "Searching…")
        else:
            self._show(chosen, working)

    def hideEvent(self, event: QHideEvent) -> None:
        self._working.stop()
        self._stale = True

    def _inputs(self) -> object:
        chosen = selection(self.document)
        return chosen and (chosen.tree, chosen.node, self._wanted)

    def _choose(self, name: str) -> None:
        self._wanted = name
        self.invalidate()

    def _show(self, chosen: Selection, working: _Working) -> None:
        project, tree, node = chosen
        own, classes = NodeImpurities.of(tree), tree.schema.has_classes
        figures = own.all_three(node) if classes else f"{own.name} {own.text(node)}"
        self.title.setText(f"N{chosen.title[1:]}: {figures}. Impurity here is by {own.name}.")
        self.tests.show_table(working.tests)
        self._scan_part.setVisible(working.scan is not None)
        if (scan := working.scan) is not None:
            offered = [(tree.schema.specs[at].name, at) for at in _cut_columns(chosen)]
            fill(self.column, offered, working.column)
            self.scan.name = scan.table.title
            self.scan.show_table(scan.table, bold=scan.best)
            self.scan.choose_row(next(iter(scan.best), None))
            self.note.setText(f"The least impurity is in bold, whatever the leaf size. {scan.note}")
        self._curve_part.setVisible(classes)
        if classes:
            self.curves.show_chart(chart := impurity_curves(tree, node, project.positive))
            self.caption.setText(chart.caption)
        self.pages.show_body()


def show_working(window: Window) -> None:
    if (dialog := window.findChild(Dialog, _NAME)) is None:
        dialog = Dialog(window, "The working behind the split", _NAME)
        buttons = dialog.close_only()
        vbox((WorkingView(window), 1), buttons, on=dialog)
        dialog.resize(min(1080, window.width() - 40), min(540, window.height() - 40))
    dialog.show()
    dialog.raise_()
