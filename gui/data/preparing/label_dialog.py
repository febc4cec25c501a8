"""Renaming a column and labelling its levels."""

from engine.data.core.naming import quoted
from engine.errors import UserError
from engine.progress import Progress
from engine.project import labelling
from engine.project.project import Project
from gui.data.preparing.pair_table import PairTable
from gui.widgets.dialogs import Dialog
from gui.widgets.fields import limited_field
from gui.widgets.layout import hbox, vbox
from gui.widgets.text import label
from gui.window.main_window import Window

_MOST_LEVELS = 2_000


class LabelDialog(Dialog):
    def __init__(self, window: Window, project: Project, name: str) -> None:
        super().__init__(window, f"Rename and label {quoted(name)}", "prepare")
        self._document, self._table, self._old = window.document, project.table, name
        spec = project.table[name].spec
        self._levels = labelling.coded_levels(project, name)[:_MOST_LEVELS]
        self.name = limited_field(name, max(labelling.LONGEST_NAME, len(name)), spec.as_read.name)
        self.name.setAccessibleName("Name")
        self.name.selectAll()
        self.labels, known = PairTable("Value", "Label (click to type)"), dict(spec.labels)
        self.labels.show_pairs([(level, known.get(level, "")) for level in self._levels])
        about = "Trees stay as they are."
        if spec.formula is None:
            about += f" Files are still read by {quoted(spec.as_read.name)} and its own values."
        if self._levels and not spec.kind.has_levels:
            about += " With labels, these numbers become ordered levels."
        self.problem = label(tone="warning", wrap=True)
        buttons, self.apply = self.cancel_and("Apply")
        name_row = hbox(label("Name"), (self.name, 1))
        vbox(
            name_row, (self.labels, 1), label(about, "muted", True), self.problem, buttons, on=self
        )
        self.labels.setVisible(bool(self._levels))
        self.problem.hide()
        self.resize(460, min(190 + 30 * len(self._levels), 520) if self._levels else 120)

    def accept(self) -> None:
        self.labels.finish_typing()
        old, name = self._old, self.name.text().strip() or self.name.placeholderText()
        labels = dict(self._table[old].spec.labels)
        labels |= dict(zip(self._levels, self.labels.typed(), strict=True))
        try:
            name = name if name == old else labelling.free_name(self._table, name, old)
            labelling.shown_levels(self._levels, labels)
        except UserError as error:
            self.problem.setText(str(error))
            self.problem.show()
            return

        def step(project: Project, progress: Progress) -> Project:
            project = labelling.labelled(project, old, labels, progress)
            return labelling.renamed(project, old, name, progress)

        said = f"Label the levels of {quoted(old)}"
        self._document.run(said if name == old else f"Rename {quoted(old)} to {quoted(name)}", step)
        super().accept()
