"""Editing a figure's title, axis labels and size before it is saved or copied."""

from __future__ import annotations

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialogButtonBox, QFormLayout, QPushButton, QWidget

from engine.data.core.naming import quoted
from engine.progress import Progress
from gui.rendering.figures import NATURAL_SCALE, Figure, FigurePage
from gui.rendering.fonts import Fonts, Style
from gui.rendering.text_check import text_faults
from gui.theme import THEME
from gui.widgets.dialogs import Dialog
from gui.widgets.fields import DecimalBox, WholeBox, limited_field
from gui.widgets.figure_exports import DPI, MILLIMETRES, FigureEdits, FigureExport
from gui.widgets.layout import Stretch, hbox, vbox
from gui.widgets.text import label

_LONGEST_TEXT = 600
_PREVIEW_PIXELS = 1500
_PIXEL = 25.4 / 96


class _Preview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Preview")
        self.setMinimumSize(420, 300)
        self.image = QImage()

    def paintEvent(self, event: QPaintEvent) -> None:
        room, page = QRectF(self.rect()).adjusted(10, 10, -10, -10), QRectF(self.image.rect())
        page.setSize(page.size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
        page.moveCenter(room.center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(self.rect(), QColor(THEME.colours.border))
            painter.drawImage(page, self.image)


class FigureDialog(Dialog):
    def __init__(self, export: FigureExport) -> None:
        super().__init__(export.window, "Export the figure", "figure_dialog")
        self._export, edits = export, export.edits
        # Until a size is typed, it follows the text.
        self._sized = edits.size is not None
        self._pause = QTimer(self, singleShot=True, interval=60)
        self._pause.timeout.connect(self._draw)
        self.title = limited_field(edits.title, _LONGEST_TEXT, "None")
        self.labels = [limited_field(text, _LONGEST_TEXT, "None") for text in edits.labels]
        self.sides = [DecimalBox(*MILLIMETRES, suffix=" mm") for _ in range(2)]
        self.dpi = WholeBox(*DPI, suffix=" dpi")
        self.dpi.setValue(edits.dpi)
        self.preview, self.warning = _Preview(), label(tone="warning", wrap=True)
        self.fit = QPushButton("Size to fit the text", autoDefault=False)
        self.fit.clicked.connect(lambda: self._resize(False))
        self._show_size(edits.size or export.figure.size)
        for field in (self.title, *self.labels):
            field.setCursorPosition(0)
            field.setMinimumWidth(220)
            field.textChanged.connect(lambda: self._pause.start())
        for side in self.sides:
            side.valueChanged.connect(lambda: self._resize(True))
        self._lay_out()
        self.resize(min(1040, export.window.width() - 40), min(600, export.window.height() - 40))
        self._draw()

    @property
    def edits(self) -> FigureEdits:
        width, height = (side.value() / _PIXEL for side in self.sides)
        return FigureEdits(
            self.title.text().strip(),
            tuple(field.text().strip() for field in self.labels),
            (width, height) if self._sized else None,
            self.dpi.value(),
        )

    def done(self, result: int) -> None:
        self._pause.stop()
        self._export.window.jobs.drop(self)
        super().done(result)

    def _lay_out(self) -> None:
        form = QFormLayout()
        rows = [
            ("Title", self.title),
            *zip(("Label across", "Label up"), self.labels, strict=False),
            *zip(("Width", "Height"), self.sides, strict=True),
            ("PNG resolution", self.dpi),
        ]
        for name, field in rows:
            field.setAccessibleName(name)
            form.addRow(name, field)
        form.insertRow(form.rowCount() - 1, "", self.fit)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.rejected.connect(self.reject)
        self.copy = buttons.addButton("Copy", QDialogButtonBox.ButtonRole.ActionRole)
        self.save = buttons.addButton("Save…", QDialogButtonBox.ButtonRole.ActionRole)
        self.save.setProperty("primary", True)
        self.save.setDefault(True)
        self.copy.clicked.connect(lambda: self._finish(copying=True))
        self.save.clicked.connect(lambda: self._finish(copying=False))
        note = label("Text stays at about 8 pt for as long as it fits.", "muted", True)
        left = vbox(form, note, self.warning, Stretch(1))
        vbox((hbox(left, (self.preview, 1), spacing=14), 1), buttons, on=self)

    def _show_size(self, size: tuple[float, float]) -> None:
        for side, pixels in zip(self.sides, size, strict=True):
            side.blockSignals(True)
            side.setValue(round(pixels * _PIXEL, 1))
            side.blockSignals(False)

    def _resize(self, by_hand: bool) -> None:
        self._sized = by_hand
        self._pause.start()

    def _draw(self) -> None:
        edits, original = self.edits, self._export.figure

        def work(_: Progress) -> tuple[Figure, float, QImage, list[str]]:
            figure, zoom = edits.applied(original, fonts := Fonts())
            page = FigurePage(figure, fonts=fonts)
            image = page.picture(page.area, _PREVIEW_PIXELS / max(figure.size))
            return figure, zoom, image, text_faults(figure, fonts)

        self._export.window.jobs.start(self, work, self._show)

    def _show(self, made: tuple[Figure, float, QImage, list[str]]) -> None:
        figure, zoom, self.preview.image, faults = made
        self.preview.update()
        self.fit.setEnabled(self._sized)
        if not self._sized:
            self._show_size(figure.size)
        points = Style.SMALL.size * NATURAL_SCALE * zoom
        said = [f"To fit this size, the text is only {points:.1f} pt."] * (zoom < 1)
        said += [f"Some text does not fit, such as {quoted(fault)}." for fault in faults[:1]]
        self.warning.setText(" ".join(said))

    def _finish(self, copying: bool) -> None:
        if any(box.refuses_text() for box in (*self.sides, self.dpi)):
            return
        self._export.edits = self.edits
        if copying:
            self._export.copy()
        if copying or self._export.save():
            self.accept()
