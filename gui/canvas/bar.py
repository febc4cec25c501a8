"""The strip above the diagram: the legend and the tools."""

from html import escape

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QFrame,
    QLineEdit,
    QMenu,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from engine.data.core.formatting import counted
from gui.rendering.diagram import Diagram
from gui.rendering.drafting import Density, Drafts
from gui.rendering.fonts import Style
from gui.rendering.legend import Entry, Legend, legend_entries
from gui.rendering.palette import Palette
from gui.rendering.surfaces import QtSurface
from gui.theme import THEME, icon
from gui.widgets.fields import WholeBox
from gui.widgets.layout import hbox
from gui.widgets.text import label, tooltip
from gui.window.main_window import Window

FOLD_ACTIONS = ("unfold_all", "fold_to_fit")
LOOK_ACTIONS = (
    "rates_on_cards",
    "left_to_right",
    "full_cards",
    "held_out_on_cards",
    "impurity_on_cards",
    "overview_map",
)
_NARROW = 640
_MOST_IN_TOOLTIP = 31


class LegendStrip(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Legend")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setMinimumHeight(30)
        self._shown: tuple[Drafts, list[Entry], Palette] | None = None

    def show_tree(self, drafts: Drafts, palette: Palette) -> None:
        entries = legend_entries(drafts)
        self._shown = drafts, entries, palette
        listed = f"{entries[0].text}: {', '.join(entry.text for entry in entries[1:])}"
        self.setAccessibleDescription(listed)
        swatches = "".join(
            f"<span style='color: {palette.strong(entry.symbol)}'>■</span> {escape(entry.text)}<br>"
            for entry in entries[:_MOST_IN_TOOLTIP]
            if isinstance(entry.symbol, int)
        )
        self.setToolTip(f"<p>{swatches}{escape(drafts.cards.key())}</p>")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._shown is not None:
            drafts, entries, palette = self._shown
            legend = Legend(drafts, entries, self.width() - 6, most_lines=2)
            key = drafts.fonts.wrapped(drafts.cards.key(brief=True), Style.SMALL, self.width())
            fits = legend.height + key.height <= self.height() and drafts.density < Density.ROWS
            with QPainter(self) as painter:
                surface = QtSurface(painter, drafts.fonts)
                top = (self.height() - legend.height - key.height * fits) / 2
                legend.draw(surface, 0, top, palette)
                if fits:
                    surface.text(0, top + legend.height, key, palette.colours.muted)


class Bar(QWidget):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self.legend = LegendStrip()
        self.unfold = QToolButton()
        self.unfold.setObjectName("unfold_button")
        self.unfold.clicked.connect(window.action("unfold_all").trigger)
        self.refold = _button(window.action("fold_to_fit"))
        self.refold.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        self.found = label(tone="muted")
        self.search = QLineEdit(placeholderText="Find", clearButtonEnabled=True)
        self.search.setObjectName("find_node_field")
        self.search.setAccessibleName("Find a node")
        self.search.setToolTip(
            tooltip(
                "A column, level, cut, class, name, note or node number. Enter goes to the next."
            )
        )
        self.search.setFixedWidth(96)
        self.levels = WholeBox(prefix="Levels: ")
        self.levels.setSpecialValueText("All levels")
        self.levels.setKeyboardTracking(False)
        self.levels.setObjectName("depth_limit")
        self.levels.setAccessibleName("Levels shown")
        self.levels.setToolTip(
            tooltip("How many levels are shown. The tree itself is not changed.")
        )
        self.levels.setFixedWidth(102)
        self.more = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.more.setAccessibleName("How the tree is shown")
        self.more.setToolTip(tooltip("How the tree is shown"))
        self.more.setStyleSheet("QToolButton::menu-indicator { image: none; }")
        self.more.setIconSize(QSize(18, 18))
        menu = QMenu(self.more)
        for names in (LOOK_ACTIONS, FOLD_ACTIONS):
            menu.addSeparator()
            menu.addActions([window.action(name) for name in names])
        self.more.setMenu(menu)
        self._zooms = [_button(window.action(name)) for name in ("zoom_out", "zoom_in")]
        row = hbox(
            (self.legend, 1),
            self.unfold,
            self.refold,
            self.found,
            self.search,
            self.levels,
            *self._zooms,
            on=self,
            margins=(8, 2, 2, 0),
            spacing=2,
        )
        for name in ("fit_tree", "enlarge_tree"):
            row.addWidget(_button(window.action(name)))
        self._time = _button(window.action("survival_time"))
        row.addWidget(self._time)
        self._time.hide()
        row.addWidget(self.more)
        self.setMinimumWidth(200)
        self.found.hide()
        self._restyle()
        THEME.changed.connect(self._restyle)

    def show_diagram(self, diagram: Diagram, depth_limit: int | None, crowded: bool) -> None:
        structure = diagram.tree.structure
        self._time.setVisible(diagram.tree.scale is not None)
        hidden = structure.leaf_count - int(structure.is_leaf[diagram.nodes].sum())
        self.unfold.setText(f"Show all {structure.leaf_count:,} leaves")
        self.unfold.setToolTip(tooltip(f"{counted(hidden, 'leaf is', 'leaves are')} folded away"))
        self.unfold.setVisible(hidden > 0)
        self.refold.setVisible(not hidden and crowded)
        with QSignalBlocker(self.levels):
            self.levels.setMaximum(max(int(structure.depth.max()), depth_limit or 0))
            self.levels.setValue(depth_limit or 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        for widget in (self.levels, *self._zooms):
            widget.setVisible(self.width() >= _NARROW)

    def _restyle(self) -> None:
        self.more.setIcon(icon("mdi6.tune-variant"))
        for link in (self.unfold, self.refold):
            link.setStyleSheet(f"QToolButton {{ color: {THEME.colours.accent}; }}")


class Notice(QFrame):
    """A strip above the diagram, with a message and one button."""

    def __init__(self, name: str, caption: str) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = label()
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.button = QPushButton(caption)
        self.button.setObjectName(name)
        self.button.setStyleSheet("QPushButton { padding: 1px 10px; }")
        hbox((self.message, 1), self.button, on=self, margins=(8, 2, 3, 2))
        self.hide()

    def say(self, text: str) -> None:
        self.message.setText(text)
        self.setVisible(bool(text))


def _button(action: QAction) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(action)
    button.setIconSize(QSize(18, 18))
    button.setAccessibleName(action.iconText())
    return button
