"""The page shown until something is open."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QGridLayout,
    QLabel,
    QMenu,
    QPushButton,
    QScrollArea,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from engine.errors import UserError
from gui.start import recent
from gui.start.cards import DropZone, RecentRow, SampleCard, Sketch
from gui.start.samples import open_sample, samples
from gui.widgets.layout import Gap, Stretch, hbox, vbox
from gui.widgets.text import label
from gui.window.main_window import Window
from resources import FOLDER

_RECENT_SHOWN = 5
_CARDS_ACROSS = 3
_CENTRED = Qt.AlignmentFlag.AlignCenter


def _enlarged(made: QLabel, scale: float) -> QLabel:
    made.setStyleSheet(f"font-size: {made.font().pointSizeF() * scale:.1f}pt")
    return made


class StartPage(QScrollArea):
    def __init__(self, window: Window, all_samples: QMenu) -> None:
        super().__init__(widgetResizable=True)
        self.setObjectName("start_page")
        self._window = window
        self._recent = QVBoxLayout()
        self._recent.setSpacing(0)
        self._no_recent = label("Files that you open or save are listed here.", "muted", wrap=True)
        sides = hbox(self._opening_side(), self._sample_side(all_samples), spacing=44)
        content = QWidget()
        frame = QGridLayout(content)
        frame.setContentsMargins(20, 12, 20, 12)
        frame.addLayout(sides, 1, 1)
        for edge in (0, 2):
            frame.setRowStretch(edge, 1)
            frame.setColumnStretch(edge, 1)
        self.setWidget(content)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list_recent()

    def open_recent(self, path: Path) -> None:
        if path.exists():
            self._window.open_path(path)
            return
        recent.forget(path)
        self._list_recent()
        self._window.show_error(UserError(f"{path} has been moved or deleted."))

    def clear_recent(self) -> None:
        recent.forget_all()
        self._list_recent()

    def _opening_side(self) -> QWidget:
        logo = QLabel()
        picture = QIcon(str(FOLDER / "icons" / "treewright.svg"))
        logo.setPixmap(picture.pixmap(QSize(56, 56), self.devicePixelRatio()))
        brand = QGridLayout()
        brand.setHorizontalSpacing(14)
        brand.setVerticalSpacing(0)
        brand.addWidget(logo, 0, 0, 2, 1)
        brand.addWidget(_enlarged(label("Treewright", "heading"), 2.3), 0, 1)
        brand.addWidget(label("Grow, shape and judge decision trees.", "muted"), 1, 1)
        brand.setColumnStretch(1, 1)
        side = QWidget()
        side.setFixedWidth(max(350, self.fontMetrics().horizontalAdvance("n" * 44)))
        vbox(
            brand,
            Gap(14),
            self._drop_zone(),
            Gap(12),
            _enlarged(label("Recent files", "heading"), 1.15),
            self._no_recent,
            self._recent,
            Stretch(),
            on=side,
            margins=0,
        )
        return side

    def _drop_zone(self) -> QWidget:
        buttons = hbox(Stretch())
        for name, text in (("open", "Open a file…"), ("paste_table", "Paste a table")):
            button = QPushButton(text)
            button.setObjectName(f"start_{name}")
            button.setProperty("primary", name == "open")
            button.setStyleSheet("padding: 6px 16px")
            button.setToolTip(self._window.action(name).toolTip())
            button.clicked.connect(self._window.action(name).trigger)
            buttons.addWidget(button)
        buttons.addStretch()
        zone = DropZone()
        vbox(
            Sketch(),
            _enlarged(label("Drop a table or a project here", "heading"), 1.15),
            label("CSV, Excel, Parquet, SPSS, Stata, SAS and more", "muted"),
            Gap(6),
            buttons,
            on=zone,
            margins=(16, 18, 16, 18),
        )
        for words in zone.findChildren(QLabel):
            words.setAlignment(_CENTRED)
        return zone

    def _sample_side(self, all_samples: QMenu) -> QVBoxLayout:
        heading = hbox((_enlarged(label("Try a sample", "heading"), 1.15), 1))
        tutorial, more = QToolButton(), QToolButton()
        for link, text in ((tutorial, "Tutorial"), (more, "All samples and credits")):
            link.setText(text)
            link.setStyleSheet("* { color: palette(link) } ::menu-indicator { image: none }")
            heading.addWidget(link)
        tutorial.clicked.connect(self._window.action("tutorial").trigger)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        more.setMenu(all_samples)
        cards = QGridLayout()
        cards.setSpacing(12)
        for position, sample in enumerate(each for each in samples() if each.on_start_page):
            card = SampleCard(sample)
            card.clicked.connect(partial(open_sample, self._window, sample))
            cards.addWidget(card, *divmod(position, _CARDS_ACROSS))
        return vbox(heading, cards, Stretch(), spacing=8)

    def _list_recent(self) -> None:
        for old in self.findChildren(RecentRow):
            old.hide()
            old.deleteLater()
        paths = recent.recent_files()[:_RECENT_SHOWN]
        self._no_recent.setHidden(bool(paths))
        for path in paths:
            row = RecentRow(path)
            row.clicked.connect(partial(self.open_recent, path))
            self._recent.addWidget(row)
