"""The one place to change how rows are dealt."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from engine.data.core.dealing import Dealing
from engine.data.core.table import Column, Kind
from engine.data.reading.dependence import input_names
from engine.errors import UserError
from engine.project.dealing import stored_start
from engine.project.project import Project
from engine.settings import Option
from gui.widgets.dialogs import Dialog
from gui.widgets.layout import Stretch, vbox
from gui.widgets.settings import ChoiceBox
from gui.widgets.text import label, tooltip

_MOST_LEVELS = 1000
# Stands for the copies among the names of columns.
_COPIES = True


class DealingDialog(Dialog):
    def __init__(self, parent: QWidget, project: Project) -> None:
        super().__init__(parent, "How rows are dealt")
        self._project, now = project, project.problem.dealing
        others = [each for each in project.table.columns if each is not project.problem.own.target]
        self.automatic = QCheckBox("Choose from the table")
        self.automatic.setToolTip("By a repeating id, by time or by copies, or else at random")
        self.automatic.setChecked(now.automatic)
        self.together = ChoiceBox(
            [
                Option(None, "Nothing: deal single rows"),
                Option(_COPIES, "Copied rows"),
                *(Option(each.name, f"Rows with the same {each.name}") for each in others),
            ]
        )
        markers = (
            Option(each.name, f"By {each.name}")
            for each in others
            if len(each.levels) <= _MOST_LEVELS or each.name == now.by
        )
        self.by = ChoiceBox([Option(None, "At random"), *markers])
        self.level, self.start = ChoiceBox(), QLineEdit()
        self.line = label(tone="muted", wrap=True)
        self.line.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self._lay_out()
        self.together.show_value(_COPIES if now.copies else now.group)
        self.by.show_value(now.by)
        self._offer_starts(now.start)
        self._describe()
        self.by.picked.connect(lambda: self._offer_starts(""))
        for box in (self.together, self.by, self.level):
            box.picked.connect(self._take_over)
        self.start.textEdited.connect(self._take_over)
        self.automatic.toggled.connect(self._describe)

    def dealing(self) -> Dealing:
        """Raises UserError for a date or a number that cannot be read."""
        if self.automatic.isChecked():
            return Dealing(automatic=True)
        problem, column = self._project.problem, self._column()
        together = self.together.options[self.together.currentIndex()].value
        group = None if together is _COPIES else together
        copies = (problem.dealing.copies or input_names(problem)) if together is _COPIES else ()
        if column is None:
            return Dealing(group, copies)
        typed = self.level.currentText() if column.kind.has_levels else self.start.text()
        return Dealing(group, copies, column.name, stored_start(column, typed))

    def _lay_out(self) -> None:
        self._form = form = QFormLayout()
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for title, control, tip in (
            ("Keep together", self.together, "Such rows stay on one side of every split"),
            ("Hold out", self.by, "By a date or a number, folds learn only from lower values"),
            ("Level", self.level, "Rows with this level are held out"),
            ("From", self.start, "Rows at or above this are held out"),
        ):
            control.setAccessibleName(title)
            control.setToolTip(tooltip(tip))
            form.addRow(label(title, "muted"), control)
        about = "This holds for the held-out rows, the sealed set, all folds and the tree's size."
        if self._project.partition.seal is not None:
            about += " A change seals other rows, which the models have already seen."
        buttons, self.apply = self.cancel_and("Deal the rows")
        parts = (label(about, wrap=True), self.automatic, form, self.line, Stretch(1), buttons)
        vbox(*parts, on=self, margins=16, spacing=10)
        self.setMinimumSize(440, 290)

    def _column(self) -> Column | None:
        name = self.by.options[self.by.currentIndex()].value
        return None if name is None else self._project.table[name]

    def _offer_starts(self, start: str) -> None:
        column = self._column()
        levels = column.levels if column else ()
        self.level.offer([Option(level, level) for level in levels])
        if start in levels:
            self.level.show_value(start)
        self.start.setText(start)
        dated = column is not None and column.kind is Kind.DATE
        self.start.setPlaceholderText(
            "Such as 2024-07-01; blank for the latest share"
            if dated
            else "A number; blank for the highest share"
        )
        self._form.setRowVisible(self.level, bool(levels))
        self._form.setRowVisible(self.start, column is not None and not levels)

    def _take_over(self) -> None:
        with QSignalBlocker(self.automatic):
            self.automatic.setChecked(False)
        self._describe()

    def _describe(self) -> None:
        project, usable = self._project, True
        try:
            text = f"Rows are dealt {self.dealing().description(project.table)}."
        except UserError as error:
            text, usable = str(error), False
        if self.automatic.isChecked():
            known = project.problem.dealing.automatic
            text = project.dealing_line if known else "The table is looked at again."
        self.line.setText(text)
        self.apply.setEnabled(usable)
