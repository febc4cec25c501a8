"""The project's preparation steps, to edit or remove."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QToolButton, QWidget

from engine.data.core.naming import quoted, shortened
from engine.project.preparation import Step, StepKind, steps_of, without_step
from engine.project.project import Project
from gui.data.preparing.opening import edit_step
from gui.widgets.layout import Stretch, hbox, vbox
from gui.widgets.text import label, tooltip
from gui.window.main_window import Window

_LINES = 4


class StepList(QWidget):
    """Hidden while there are none."""

    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window, self.steps = window, list[Step]()
        self.title, self.list = label(tone="heading"), QListWidget()
        self.list.setAccessibleName("Preparation steps")
        self.list.setProperty("framed", True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.edit, self.remove = QToolButton(), QToolButton()
        self.edit.setText("Edit…")
        self.remove.setText("Remove")
        self.edit.clicked.connect(self._edit)
        self.remove.clicked.connect(self._remove)
        self.list.itemActivated.connect(self._edit)
        shortcut = QShortcut(QKeySequence(QKeySequence.StandardKey.Delete), self.list)
        shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        shortcut.activated.connect(self._remove)
        heading = hbox(
            self.title, Stretch(1), self.edit, self.remove, margins=(4, 0, 0, 0), spacing=0
        )
        vbox(heading, self.list, on=self, margins=0, spacing=0)
        self.hide()

    def show_steps(self, project: Project) -> None:
        steps = steps_of(project.table.specs)
        if steps == self.steps:
            return
        newest = next((at for at, step in enumerate(steps) if step not in self.steps), 0)
        self.steps = steps
        self.list.clear()
        for step in steps:
            text = f"In scope: {step.text}" if step.kind is StepKind.SCOPE else step.text
            item = QListWidgetItem(shortened(" ".join(text.split()), 200), self.list)
            item.setToolTip(tooltip(f"{step.kind}\n{shortened(step.text, 1500)}"))
        self.title.setText(f"Steps ({len(steps)})")
        self.list.setFixedHeight(min(len(steps), _LINES) * max(self.list.sizeHintForRow(0), 0) + 4)
        self.list.setCurrentRow(newest)
        self.setVisible(bool(steps))

    def _edit(self) -> None:
        if self.list.currentRow() >= 0:
            edit_step(self._window, self.steps[self.list.currentRow()])

    def _remove(self) -> None:
        if self.list.currentRow() >= 0:
            step = self.steps[self.list.currentRow()]
            what = f"the {step.kind.lower()} of {quoted(step.column)}"
            self._window.document.run(
                f"Remove {'the rule for rows' if step.kind is StepKind.SCOPE else what}",
                lambda project, progress: without_step(project, step, progress),
            )
