"""Typing a formula column, or the rule for the rows in scope."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from engine.data.core.formula import Formula
from engine.data.core.table import ColumnSpec, Kind
from engine.data.formulas.checking import FormulaError, Type
from engine.data.formulas.columns import IN_SCOPE
from engine.data.formulas.functions import FUNCTIONS
from engine.data.formulas.wording import formula_text, name_text
from engine.project.preparation import with_scope
from engine.project.project import Project
from engine.results import ResultColumn
from gui.data.preparing.column_dialog import Checked, ColumnDialog, Draft
from gui.data.preparing.formula_field import FormulaField
from gui.widgets.layout import hbox, vbox
from gui.widgets.search import SearchList
from gui.widgets.tables import ResultView
from gui.widgets.text import label, tooltip
from gui.window.main_window import Window

_TYPING_PAUSE_MS = 250
_OPERATORS = (
    "Operators: + − * / ^, = <> < <= > >=, AND, OR, NOT, IN ('a', 'b'). Text goes in 'quotes'."
)


class FormulaDialog(ColumnDialog):
    window_title = "Formula column"
    example = "Such as  debt / income  or  IF(days_late > 90, 'yes', 'no')"
    wanted: Type | None = None

    def __init__(
        self,
        window: Window,
        project: Project,
        editing: str | None = None,
        formula: Formula | None = None,
    ) -> None:
        super().__init__(window, project, self.window_title, editing)
        specs = [each for each in self.table.specs if each.name != editing and not each.is_scope]
        self.field, self.values = FormulaField(specs, self.example), ResultView("Preview")
        self.columns = SearchList([spec.name for spec in specs])
        self.columns.list.setProperty("framed", True)
        self.columns.picked.connect(lambda at: self.field.insert(name_text(specs[at].name)))
        self.values.setStyleSheet("QTableView { border: 1px solid palette(mid) }")
        self.functions = self._function_list()
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._typing.timeout.connect(self.check)
        self.field.entered.connect(self.accept)
        self.finished.connect(self._typing.stop)
        lists = hbox(
            (vbox(label("Columns", "muted"), self.columns, spacing=2), 3),
            (vbox(label("Functions", "muted"), self.functions, spacing=2), 3),
            (vbox(label("Preview", "muted"), self.values, spacing=2), 6),
        )
        self.body = self.lay_out(self.field, self.status, self.problem, (lists, 1))
        self.resize(780, 460)
        formula = formula or (self.table[editing].spec.formula if editing else None)
        self.field.setPlainText(formula_text(formula, self.table.specs) if formula else "")
        self.field.moveCursor(QTextCursor.MoveOperation.End)
        self.field.textChanged.connect(self._typed)
        (self.field if formula else self.name).setFocus()
        self.check()

    def _function_list(self) -> QListWidget:
        functions = QListWidget()
        functions.setAccessibleName("Functions")
        functions.setProperty("framed", True)
        functions.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        functions.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for each in FUNCTIONS.values():
            QListWidgetItem(each.usage, functions).setToolTip(tooltip(f"{each.usage}\n{each.help}"))
        functions.itemClicked.connect(
            lambda item: self.field.insert(item.text().split("(")[0] + "(")
        )
        return functions

    def _typed(self) -> None:
        self.forget_check()
        self.field.point_at(None)
        self._typing.start()

    def accept(self) -> None:
        if self._typing.isActive():
            self._typing.stop()
            self.check()
        super().accept()

    def draft(self) -> Draft:
        text, specs, wanted = self.field.toPlainText(), self.table.specs, self.wanted

        def parsed() -> tuple[Formula, tuple[str, ...]]:
            # sqlglot is slow to import.
            from engine.data.formulas.parsing import parse

            return parse(text, specs, wanted)

        return parsed

    def show_checked(self, checked: Checked) -> None:
        row, (_, result), *sources = checked.preview.cells
        cells = [row, ("In scope" if self.wanted else "Result", result), *sources]
        self.values.show_columns([ResultColumn(title, texts) for title, texts in cells])
        super().show_checked(checked)

    def show_mistake(self, error: Exception) -> None:
        super().show_mistake(error)
        self.values.show_columns([])
        self.field.point_at(error.span if isinstance(error, FormulaError) else None)
        # A name that is being completed is no mistake yet.
        if not self.field.toPlainText().strip() or self.field.offers.isVisible():
            self.field.point_at(None)
            self.problem.hide()
            self.status.setText(_OPERATORS)
            self.status.show()


class ScopeDialog(FormulaDialog):
    window_title = "Rows in scope"
    example = "Such as  age >= 21 AND product <> 'staff loan'"
    wanted = Type.TEST

    def __init__(self, window: Window, project: Project, formula: Formula | None = None) -> None:
        rule = project.table.scope
        super().__init__(window, project, rule.name if rule else None, formula)
        for unused in (self.name_title, self.name, self.as_target):
            unused.hide()
        about = (
            "Models learn from the rows for which this is true, and are tested on those, in later"
            " files too. Scoring keeps every row, and marks it."
        )
        self.body.insertWidget(0, label(about, wrap=True))
        self.apply.setText("Apply the rule")
        self.field.setFocus()

    def spec_for(self, formula: Formula) -> ColumnSpec:
        name = self.editing or f"{IN_SCOPE} (preview)"
        return ColumnSpec(name, Kind.NOMINAL, formula=formula, is_scope=True)

    def make_step(self, formula: Formula) -> None:
        self.main.document.run(
            "Set the rule for the rows in scope",
            lambda project, progress: with_scope(project, formula, progress),
        )
