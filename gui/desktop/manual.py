"""The manual's window. It shows only the pages that ship with the program."""

from functools import cache

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QColor, QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QGridLayout,
    QLineEdit,
    QListWidget,
    QTextBrowser,
    QTextEdit,
    QToolButton,
)

from gui.desktop.pages import pages
from gui.desktop.typesetting import PICTURE_WIDTH, typeset
from gui.theme import THEME, icon
from gui.widgets.text import label
from gui.window.main_window import Window


class Manual(QDialog):
    """The manual's window. Having no parent, it can be read beside a dialog."""

    def __init__(self) -> None:
        super().__init__(None, Qt.WindowType.Window)
        self.setWindowTitle("Treewright manual")
        self.page = ""
        # The pages that led here, each with how far it was scrolled.
        self._trail: list[tuple[str, int]] = []
        self.back = QToolButton()
        self.back.setAccessibleName("Back")
        self.back.setToolTip("Back (Alt+Left)")
        self.back.setShortcut(QKeySequence("Alt+Left"))
        self.search = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the manual")
        self.contents = QListWidget()
        self.contents.setWordWrap(True)
        self.contents.setAccessibleName("Pages")
        self.contents.setStyleSheet(
            "QListWidget { background: transparent; outline: none; }"
            " QListWidget::item { padding: 5px 6px; }"
        )
        self.contents.setFixedWidth(220)
        self.contents.addItems([page.title for page in pages().values()])
        self.text = QTextBrowser(openLinks=False)
        self.text.setAccessibleName("Page")
        self.text.setMinimumWidth(PICTURE_WIDTH + 64)
        self.remark = label(tone="muted", wrap=True)
        self._lay_out()
        self.back.clicked.connect(self._go_back)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._next_match)
        self.contents.currentRowChanged.connect(lambda row: self.go_to(list(pages())[row]))
        self.text.anchorClicked.connect(self._follow)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        THEME.changed.connect(self._restyle)
        self.back.setIcon(icon("mdi6.arrow-left"))

    def go_to(self, name: str, heading: str = "") -> None:
        if self.page and (name != self.page or heading):
            self._trail.append((self.page, self.text.verticalScrollBar().value()))
        self._show(name)
        if heading:
            self.text.scrollToAnchor(heading)
        else:
            self._next_match()

    def _lay_out(self) -> None:
        grid = QGridLayout(self)
        grid.addWidget(self.back, 0, 0)
        grid.addWidget(self.search, 0, 1)
        grid.addWidget(self.contents, 1, 0, 1, 2)
        grid.addWidget(self.remark, 2, 0, 1, 2)
        grid.addWidget(self.text, 0, 2, 3, 1)
        grid.setColumnStretch(2, 1)
        self.resize(1040, min(760, self.screen().availableSize().height() - 60))

    def _show(self, name: str, scrolled: int = 0) -> None:
        self.page = name
        typeset(self.text.document(), pages()[name].markdown, self.devicePixelRatioF())
        self.text.moveCursor(QTextCursor.MoveOperation.Start)
        self.text.document().size()  # Lays the page out, so that it can scroll at once.
        self.text.verticalScrollBar().setValue(scrolled)
        self.contents.blockSignals(True)
        self.contents.setCurrentRow(list(pages()).index(name))
        self.contents.blockSignals(False)
        self.back.setEnabled(bool(self._trail))
        self.remark.clear()
        self._mark_matches()

    def _go_back(self) -> None:
        self._show(*self._trail.pop())

    def _restyle(self) -> None:
        self.back.setIcon(icon("mdi6.arrow-left"))
        self._show(self.page, self.text.verticalScrollBar().value())

    def _follow(self, link: QUrl) -> None:
        name = link.path() or self.page
        if link.isRelative() and name in pages():
            self.go_to(name, link.fragment())
        else:
            QApplication.clipboard().setText(link.toString())
            self.remark.setText("That link leads out of the manual. Its address has been copied.")

    def _filter(self) -> None:
        words = self.search.text().strip().casefold()
        found = [name for name, page in pages().items() if words in page.markdown.casefold()]
        for row, name in enumerate(pages()):
            self.contents.setRowHidden(row, name not in found)
        if found and self.page not in found:
            self.go_to(found[0])
        else:
            self._mark_matches()
            self.text.moveCursor(QTextCursor.MoveOperation.StartOfWord)
            self._next_match()
        self.remark.setText("" if found else "No page has those words.")

    def _mark_matches(self) -> None:
        words, document = self.search.text().strip(), self.text.document()
        colour = QColor(Qt.GlobalColor.yellow)
        colour.setAlpha(70 if THEME.colours.dark else 130)
        marks, match = [], document.find(words)
        while not match.isNull():
            mark = QTextEdit.ExtraSelection()
            mark.cursor = match
            mark.format.setBackground(colour)
            marks.append(mark)
            match = document.find(words, match)
        self.text.setExtraSelections(marks)

    def _next_match(self) -> None:
        words = self.search.text().strip()
        if not words:
            return
        if not self.text.find(words):
            self.text.moveCursor(QTextCursor.MoveOperation.Start)
            self.text.find(words)
        bar = self.text.verticalScrollBar()
        bar.setValue(bar.value() + self.text.cursorRect().top() - self.text.height() // 3)


@cache
def manual_of(window: Window) -> Manual:
    manual = Manual()
    window.closing.connect(manual.close)
    window.destroyed.connect(manual.deleteLater)
    return manual


def show_manual(window: Window) -> Manual:
    manual = manual_of(window)
    manual.show()
    if not manual.page:
        manual.go_to(next(iter(pages())))
        manual.text.setFocus()
    manual.raise_()
    manual.activateWindow()
    return manual


def show_tutorial(window: Window) -> None:
    manual = show_manual(window)
    manual.search.clear()
    manual.go_to("tutorial.md")
