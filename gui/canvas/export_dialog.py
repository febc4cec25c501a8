"""The dialog that exports and prints the diagram."""

from dataclasses import replace
from typing import Any

import msgspec
from PySide6.QtCore import QTimer
from PySide6.QtGui import QPageLayout, QPageSize, QResizeEvent
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QGridLayout,
    QWidget,
)

from engine.errors import UserError
from engine.project.project import saved_in
from gui.canvas import sending
from gui.canvas.page_preview import PagePreview, Proof, make_proof
from gui.rendering.figures import FIGURE_FORMATS
from gui.rendering.options import DiagramOptions, Direction, Paper
from gui.widgets.dialogs import Dialog, choose_file_to_save
from gui.widgets.fields import WholeBox, limited_field
from gui.widgets.text import label
from gui.window.main_window import Window

# A larger tree is first offered as it is folded on the canvas.
_MOST_NODES_OFFERED = 1000
_PAUSE = 40


def open_export_dialog(window: Window) -> None:
    ExportDialog(window, printing=False).open()


def open_print_dialog(window: Window) -> None:
    ExportDialog(window, printing=True).open()


def _choice(choices: dict[str, Any], chosen: Any) -> QComboBox:
    box = QComboBox()
    for text, value in choices.items():
        box.addItem(text, value)
    box.setCurrentIndex(list(choices.values()).index(chosen))
    return box


def _tick(text: str, ticked: bool) -> QCheckBox:
    box = QCheckBox(text)
    box.setChecked(ticked)
    return box


class ExportDialog(Dialog):
    def __init__(self, window: Window, printing: bool) -> None:
        title = "Print diagram" if printing else "Export diagram"
        super().__init__(window, title, "export_diagram_dialog")
        self._window, self._shown = window, sending.request_as_shown(window)
        self._selected_id = window.document.selected_id if window.document.node else None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE)
        self._pause.timeout.connect(self._draw_preview)
        self.preview = PagePreview()
        self.facts, self.warning = label(tone="muted", wrap=True), label(tone="warning", wrap=True)
        self._make_controls(self._remembered(printing))
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(14)
        grid.addLayout(self._form(), 0, 0, 3, 1)
        for row, widget in enumerate((self.preview, self.facts, self.warning)):
            grid.addWidget(widget, row, 1)
        grid.addWidget(self._buttons(printing), 3, 0, 1, 2)
        grid.setColumnStretch(1, 1)
        grid.setRowStretch(0, 1)
        self.resize(min(1080, window.width() - 40), min(640, window.height() - 40))
        self._changed()

    def request(self) -> sending.DiagramRequest:
        part = self.part.currentData()
        options = DiagramOptions(
            root=self._selected_id if part == "subtree" else None,
            folded=self._shown.options.folded if part == "shown" else (),
            depth=self.levels.value() or None,
            rated_class=self._shown.options.rated_class,
            full_cards=self.cards.currentData(),
            impurity=self._shown.options.impurity,
            grey=self.colour.currentData(),
            direction=Direction(self.direction.currentData()),
            title=self.title.text().strip(),
            legend=self.legend.isChecked(),
            paper=Paper(self.paper.currentData()),
            landscape=self.orientation.currentData(),
            tiled=self.tiled.currentData(),
            dpi=self.dpi.value(),
            transparent=self.transparent.isChecked(),
        )
        return replace(self._shown, options=options, held_out=self.held_out.isChecked())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._pause.start()

    def done(self, result: int) -> None:
        self._pause.stop()
        self._window.jobs.drop(self)
        if result == QDialog.DialogCode.Accepted:
            look = msgspec.structs.replace(
                self.request().options, root=None, folded=(), depth=None, rated_class=None
            )
            self._window.document.view["diagram_export"] = msgspec.to_builtins(look)
        super().done(result)

    def _remembered(self, printing: bool) -> DiagramOptions:
        """The last export's look and paper, with the canvas's cards and direction."""
        options = saved_in(self._window.document.view, "diagram_export", DiagramOptions())
        paper = Paper.A4 if printing and options.paper is Paper.FITTED else options.paper
        shown = self._shown.options
        return msgspec.structs.replace(
            options, paper=paper, full_cards=shown.full_cards, direction=shown.direction
        )

    def _make_controls(self, options: DiagramOptions) -> None:
        structure = self._shown.tree.structure
        parts = {"The whole tree": "whole", "As folded on the canvas": "shown"}
        if self._selected_id is not None:
            parts[f"From the selected node ({self._selected_id})"] = "subtree"
        self.part = _choice(parts, "whole" if len(structure) <= _MOST_NODES_OFFERED else "shown")
        self.levels = WholeBox(high=int(structure.depth.max()))
        self.levels.setSpecialValueText("All")
        self.cards = _choice({"Compact": False, "Full": True}, options.full_cards)
        self.colour = _choice({"Colour": False, "Greyscale": True}, options.grey)
        directions = {"Top down": Direction.DOWN, "Left to right": Direction.RIGHT}
        self.direction = _choice(directions, options.direction)
        self.title = limited_field(options.title, 400, "None")
        self.legend = _tick("Legend", options.legend)
        self.held_out = _tick("Held-out figures", self._shown.held_out)
        self.held_out.setEnabled(len(self._shown.project.partition.test) > 0)
        papers = {
            "As large as the tree" if each is Paper.FITTED else each.value: each for each in Paper
        }
        self.paper = _choice(papers, options.paper)
        self.orientation = _choice({"Landscape": True, "Portrait": False}, options.landscape)
        self.tiled = _choice(
            {"Fit on one page": False, "Tile (PDF and print)": True}, options.tiled
        )
        self.dpi = WholeBox(36, 1200, suffix=" dpi (PNG)")
        self.dpi.setSingleStep(50)
        self.dpi.setValue(options.dpi)
        self.transparent = _tick("Transparent background", options.transparent)

    def _form(self) -> QFormLayout:
        groups: dict[str, dict[str, QWidget]] = {
            "Content": {"&Show": self.part, "&Levels": self.levels, "&Title": self.title},
            "Look": {"&Cards": self.cards, "&Ink": self.colour, "&Direction": self.direction},
            "Page": {
                "Si&ze": self.paper,
                "&Orientation": self.orientation,
                "Lar&ge trees": self.tiled,
                "&Resolution": self.dpi,
            },
        }
        ticks = {"Content": (self.legend, self.held_out), "Page": (self.transparent,)}
        form = QFormLayout()
        form.setHorizontalSpacing(12)
        for heading, rows in groups.items():
            title = label(heading, "heading")
            title.setContentsMargins(0, 8 if form.rowCount() else 0, 0, 0)
            form.addRow(title)
            for caption, widget in rows.items():
                form.addRow(caption, widget)
                if isinstance(widget, QComboBox):
                    widget.currentIndexChanged.connect(self._changed)
            for tick in ticks.get(heading, ()):
                form.addRow("", tick)
                tick.toggled.connect(self._changed)
        for signal in (self.levels.valueChanged, self.dpi.valueChanged, self.title.textChanged):
            signal.connect(self._changed)
        return form

    def _buttons(self, printing: bool) -> QDialogButtonBox:
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.rejected.connect(self.reject)
        for name, text, call, main in (
            ("copy", "Copy", self._copy, False),
            ("print", "Print…", self._print, printing),
            ("save", "Save as SVG, PNG, PDF or slides…", self._save, not printing),
        ):
            roles = QDialogButtonBox.ButtonRole
            button = buttons.addButton(text, roles.AcceptRole if main else roles.ActionRole)
            button.setObjectName(f"{name}_diagram_button")
            button.setProperty("primary", main)
            button.setDefault(main)
            button.clicked.connect(call)
        return buttons

    def _changed(self) -> None:
        on_paper = self.paper.currentData() != Paper.FITTED
        self.orientation.setEnabled(on_paper)
        self.tiled.setEnabled(on_paper)
        self._pause.start()

    def _draw_preview(self) -> None:
        request, size = self.request(), self.preview.size() * (2 * self.devicePixelRatio())
        self._window.jobs.start(
            self,
            lambda progress: make_proof(request.pages(progress), size),
            self._show_proof,
            failed=self._show_failure,
        )

    def _show_proof(self, proof: Proof) -> None:
        self.preview.show_proof(proof)
        self.facts.setText(proof.facts)
        self.warning.setText(proof.warning)

    def _show_failure(self, error: Exception) -> None:
        self.preview.show_proof(None)
        self.facts.clear()
        self.warning.setText(str(error))
        if not isinstance(error, UserError):
            self._window.show_error(error)

    def _save(self) -> None:
        request, formats = self.request(), FIGURE_FORMATS | sending.SLIDE_FORMATS
        if request.options.tiled and request.options.paper is not Paper.FITTED:
            formats = {".pdf": formats[".pdf"], **formats}
        if path := choose_file_to_save(self, "Export diagram", request.file_stem, formats):
            sending.save(self._window, request, path)
            self.accept()

    def _copy(self) -> None:
        sending.copy(self._window, self.request())
        self.accept()

    def _print(self) -> None:
        request, printer = self.request(), QPrinter(QPrinter.PrinterMode.HighResolution)
        options, turn = request.options, QPageLayout.Orientation
        if options.paper is not Paper.FITTED:
            printer.setPageSize(QPageSize(QPageSize.PageSizeId[options.paper.value]))
        printer.setPageOrientation(turn.Landscape if options.landscape else turn.Portrait)
        printer.setDocName(options.title or "Decision tree")
        if QPrintDialog(printer, self).exec():
            sending.send_to_printer(self._window, request, printer)
            self.accept()
