"""In the Compare tab: two trees side by side on the same rows, with the swap set."""

from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from engine.evaluation.policy.gains import Gains
from engine.evaluation.policy.samples import samples_of
from engine.evaluation.policy.swaps import SwapSet, swap_set, two_trees_table
from engine.progress import Progress
from engine.project.project import Project, as_tree
from engine.results import ResultTable
from engine.trees.core.tree import Tree
from engine.trees.diagram.cards import Cards
from gui.canvas.bar import LegendStrip
from gui.canvas.view import TreeView
from gui.document import RowSelection
from gui.rendering.diagram import Diagram
from gui.rendering.drafting import Drafts
from gui.rendering.fonts import Fonts
from gui.widgets.choices import ListBox, fill
from gui.widgets.layout import BodyOrHint, hbox, vbox
from gui.widgets.panel import Panel
from gui.widgets.tables import ResultView
from gui.widgets.text import ElidedLabel, label
from gui.window.main_window import Window

_MOST_LEVELS = 4
_TABLE_HEIGHT = 216
# A tree may be drawn this much smaller than the canvas would, before its nodes are folded.
_SMALLER = 0.75


def trees_of(project: Project | None) -> dict[str, Tree]:
    models = project.models.items() if project else ()
    return {name: tree for name, model in models if (tree := as_tree(model))}


class _Compared(NamedTuple):
    figures: ResultTable
    swaps: SwapSet | None
    notes: str


class _Side(QWidget):
    """A list of trees, and a picture of the chosen one to pan and zoom."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.choice, self.legend, self.view = ListBox(name, 14), LegendStrip(), TreeView()
        self.view.wants_overview = False
        self._fonts = Fonts()
        self._drafts: Drafts | None = None
        self.view.resized.connect(self._arrange)
        vbox(
            hbox(self.choice, (self.legend, 1), spacing=8),
            (self.view, 1),
            on=self,
            margins=0,
            spacing=2,
        )

    def show_tree(self, tree: Tree, rated_class: int | None) -> None:
        self._drafts = Drafts(Cards(tree, rated_class=rated_class), self._fonts, _MOST_LEVELS)
        self._arrange()

    def _arrange(self) -> None:
        if (drafts := self._drafts) is None:
            return
        width, height = self.view.camera.room
        nodes = Diagram.fitting(drafts, (width / _SMALLER, height / _SMALLER), downward=True)
        self.view.show_diagram(Diagram(drafts, nodes, drafts.measured(nodes), downward=True))
        self.view.camera.fit()
        self.legend.show_tree(drafts, self.view.diagram_palette)
        self.view.redraw()


class TwoTrees(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.sides = _Side("First tree"), _Side("Second tree")
        self.part, self.pages = ListBox("Rows to compare on", 16), BodyOrHint(self)
        self.verdict, self.notes = ElidedLabel(tone="heading"), ElidedLabel(tone="muted")
        self.figures, self.swaps = ResultView("Two trees"), ResultView("Swap set")
        self._compared = self.background(self._inputs)
        for table in (self.figures, self.swaps):
            table.setFixedHeight(_TABLE_HEIGHT)
        vbox(
            (hbox(*((side, 1) for side in self.sides), spacing=12), 1),
            hbox((self.verdict, 1), label("On", "muted"), self.part),
            hbox((self.figures, 2), (self.swaps, 3), spacing=12),
            self.notes,
            on=self.pages.body,
            margins=(10, 2, 8, 4),
            spacing=4,
        )
        self.part.activated.connect(self.refresh)
        for side in self.sides:
            side.choice.activated.connect(self.refresh)
        self.swaps.row_activated.connect(self._show_rows)

    def refresh(self) -> None:
        project, trees = self.document.project, trees_of(self.document.project)
        if project is None or len(trees) < 2:
            self.pages.say("Duplicate a tree under Models and change it, to compare the two.")
            return
        self.pages.show_body()
        chosen: dict[str, Tree] = {}
        for side, usual in zip(self.sides, ("", project.active), strict=True):
            wanted = (side.choice.currentText(), usual, *trees)
            name = next(each for each in wanted if each in trees and each not in chosen)
            fill(side.choice, [(each, each) for each in trees], name)
            side.show_tree(trees[name], project.rated_class)
            chosen[name] = trees[name]
        samples = {f"{each.title} rows": each for each in samples_of(project)}
        part = self.part.currentText() if self.part.count() == len(samples) else list(samples)[-1]
        fill(self.part, [(each, each) for each in samples], part)
        sample, positive, payoffs = samples[part], project.positive, project.payoffs

        def work(_: Progress) -> _Compared:
            measured = {x: Gains.of(tree, sample, positive, payoffs) for x, tree in chosen.items()}
            notes = [note for each in measured.values() for note in each.notes]
            if part != list(samples)[-1] or len(samples) == 1:
                notes.append("Training rows flatter the larger tree.")
            elif seen := [name for name, tree in chosen.items() if tree.saw_held_out]:
                notes.append(f"Some of these rows helped to shape {' and '.join(seen)}.")
            swaps = swap_set(chosen, sample, positive, payoffs)
            return _Compared(two_trees_table(measured), swaps, " ".join(dict.fromkeys(notes)))

        if (compared := self._compared.get(work)) is not None:
            self._show(compared)
        elif self._compared.overdue or self._compared.failure:
            self._show(_Compared(ResultTable("", []), None, ""))
            self.verdict.setText(self._compared.failure or "Comparing…")

    def _inputs(self) -> object:
        boxes = (self.part, *(side.choice for side in self.sides))
        return self.document.project, [box.currentText() for box in boxes]

    def _show(self, compared: _Compared) -> None:
        swaps = compared.swaps
        self.figures.show_table(compared.figures)
        self.swaps.setVisible(swaps is not None)
        self.verdict.setText(swaps.verdict if swaps else "Give the leaves actions for a swap set.")
        hint = "Cards count training rows."
        if swaps is not None:
            self.swaps.show_table(swaps.table, bold=range(swaps.changed))
            hint += " Double-click a line of the swap set for its rows."
        self.notes.setText(f"{compared.notes} {hint}")

    def _show_rows(self, group: int) -> None:
        if (compared := self._compared.result) is not None and (swaps := compared.swaps):
            said = ", ".join(f"{x.shown(group)} in {x.title}" for x in swaps.table.columns[:2])
            title = f"{swaps.sample.title} rows: {said}"
            self.document.select_rows(RowSelection(title, swaps.rows_of(group)))
            self.main.show_panel("data")
