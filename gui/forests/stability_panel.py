"""The Stability tab: the tree's tests regrown on bootstrap samples, beside the canvas."""

from dataclasses import dataclass

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPushButton

from engine.progress import Progress
from engine.results import ResultColumn
from engine.trees.analysis.stability import MOST_NODES, Stability, measure_stability
from engine.trees.analysis.stability_figures import NodeFigures, node_figures
from engine.trees.core.tree import Tree
from gui.forests.bar_table import BarTable
from gui.forests.node_stability import NodeStability
from gui.widgets.fields import WholeBox
from gui.widgets.layout import hbox, vbox
from gui.widgets.panel import Panel
from gui.widgets.text import hint, tooltip
from gui.window.main_window import Window

# Up to this many cells times levels of the tree, checking is quick enough to start unasked.
_QUICK = 1_000_000
_SAMPLES, _SAMPLES_OF_MANY_ROWS, _MANY_ROWS = 100, 20, 50_000
_REMEMBERED = 16
_ABOUT = (
    "Would other rows have given the same tree? Regrow each test on bootstrap samples of the"
    " training rows, to see how often its column is chosen and how far its cut moves."
)


@dataclass(frozen=True)
class _Result:
    samples: int
    nodes: list[NodeFigures]


def _summed_up(stability: Stability, progress: Progress) -> _Result:
    return _Result(len(stability.samples), node_figures(stability, progress))


class StabilityPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._measured = self.background(self._tree, _REMEMBERED)
        # The samples done so far, which are shown while the check runs and after it is stopped.
        self._progress = Progress()
        self._so_far = self.background(lambda: (self._tree(), self._progress))
        self._listed: _Result | None = None
        self.detail, self.advice = NodeStability(), hint()
        self.table = BarTable("Stability by node", stretched=(1,))
        self.samples = WholeBox(10, 1000, suffix=" samples")
        self.samples.setSingleStep(50)
        self.samples.setAccessibleName("Bootstrap samples")
        self.button = QPushButton()
        self.button.setToolTip(tooltip(_ABOUT))
        self._timer = QTimer(self, interval=500)
        self._lay_out()
        self.watch(self.document.node_selected)
        self._propose_samples()
        self.document.opened.connect(self._propose_samples)
        self._measured.failed.connect(self._sum_up_so_far)
        self._measured.failed.connect(window.show_error)
        self.table.row_chosen.connect(self._select)
        self.button.clicked.connect(self._start_or_stop)
        self._timer.timeout.connect(self._show_progress)

    def refresh(self) -> None:
        tree, project = self.document.tree, self.document.project
        usable = self.document.editable and tree is not None and len(tree.structure) > 1
        running = self._measured.running
        unfinished = running or self._measured.failure
        result = (unfinished and self._so_far.result) or self._measured.result if usable else None
        if usable and tree and project and not result and not unfinished:
            cells = len(project.partition.training) * len(project.problem.inputs)
            if cells * int(tree.structure.depth.max()) <= _QUICK:
                self.check()
                return
        self.button.setText("Stop" if running else "Check again" if result else "Check stability")
        self.button.setEnabled(usable)
        self.samples.setEnabled(usable and not running)
        self._list(result)
        nodes = result.nodes if result else []
        ids = [each.node_id for each in nodes]
        row = ids.index(self.document.selected_id) if self.document.selected_id in ids else None
        self.table.setVisible(result is not None)
        self.table.choose_row(row)
        self.detail.setVisible(row is not None)
        self.advice.setVisible(row is None)
        if result is not None and row is not None:
            self.detail.show_node(nodes[row], result.samples)
        else:
            self.advice.setText(self._advice(usable, result is not None, running))

    def check(self) -> None:
        tree, project, samples = self.document.tree, self.document.project, self.samples.value()
        if tree is None or project is None:
            return

        def work(progress: Progress) -> _Result:
            problem, rows = project.problem, project.partition.training
            return _summed_up(measure_stability(tree, problem, rows, samples, progress), progress)

        self._measured.start(work, "Regrowing on bootstrap samples")
        self._progress = self.jobs.labelled[-1].progress
        self._timer.start()
        self.invalidate()

    def _propose_samples(self) -> None:
        project = self.document.project
        many = project is not None and len(project.partition.training) > _MANY_ROWS
        self.samples.setValue(_SAMPLES_OF_MANY_ROWS if many else _SAMPLES)

    def _advice(self, usable: bool, measured: bool, running: bool) -> str:
        tree, node = self.document.tree, self.document.node
        if self.document.preview is not None:
            return "This is a preview. Go back to your own tree to check its stability."
        if not usable or tree is None:
            return "Stability belongs to the tests of a single tree. Choose or grow one with some."
        if not measured:
            return "Regrowing…" if running else _ABOUT
        if node is not None and not tree.structure.is_leaf[node]:
            return f"Only the {MOST_NODES} tests with the most rows are regrown."
        return "A leaf has no test. Select a node that has one, on the canvas or below."

    def _list(self, result: _Result | None) -> None:
        if result is None or result is self._listed:
            return
        self._listed, nodes = result, result.nodes
        self.table.show_bars(
            [
                ResultColumn("Node", [each.node_id for each in nodes], "d"),
                ResultColumn("Column", [each.column for each in nodes]),
                ResultColumn(
                    "Kept",
                    [each.chosen for each in nodes],
                    ".0%",
                    "The share of samples that choose this column at this node",
                ),
                ResultColumn(
                    "Cut",
                    [each.brief for each in nodes],
                    tip="The share of rows that the cut moves past, or of samples that group alike",
                ),
            ],
            {},
        )

    def _select(self, row: int) -> None:
        if self._listed is not None:
            self.document.select_node(self._listed.nodes[row].node_id)

    def _tree(self) -> Tree | None:
        """Not the preview, which must not stop a check."""
        return self.document.project.tree if self.document.project else None

    def _start_or_stop(self) -> None:
        if self._measured.running:
            self._measured.cancel()
        else:
            self.check()

    def _show_progress(self) -> None:
        if not self._measured.running:
            self._timer.stop()
        elif not self._so_far.running:
            self._sum_up_so_far()

    def _sum_up_so_far(self) -> None:
        if isinstance(partial := self._progress.partial, Stability):
            self._so_far.start(lambda progress: _summed_up(partial, progress))

    def _lay_out(self) -> None:
        controls = hbox((self.samples, 1), (self.button, 1))
        vbox(
            self.detail, (self.advice, 2), (self.table, 1), controls, on=self, margins=(8, 8, 8, 6)
        )
