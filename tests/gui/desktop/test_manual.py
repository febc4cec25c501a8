import re

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QTextDocument
from PySide6.QtWidgets import QApplication

from gui.desktop.manual import manual_of
from gui.desktop.pages import pages
from gui.desktop.typesetting import PICTURE_WIDTH, blocks


@pytest.fixture
def manual(window, qtbot):
    qtbot.waitUntil(window.isActiveWindow)
    qtbot.keyClick(window, Qt.Key.Key_F1)
    return manual_of(window)


def click_link(qtbot, manual, ending):
    """Click the first link on the page whose address ends so, and return the address."""
    for block in blocks(manual.text.document()):
        for span in block.textFormats():
            if (address := span.format.anchorHref()) and address.endswith(ending):
                cursor = manual.text.textCursor()
                cursor.setPosition(block.position() + span.start + 1)
                manual.text.setTextCursor(cursor)
                manual.text.ensureCursorVisible()
                spot = manual.text.cursorRect().center()
                qtbot.mouseClick(manual.text.viewport(), Qt.MouseButton.LeftButton, pos=spot)
                return address
    raise AssertionError(f"no link ends in {ending}")


def test_it_opens_on_the_tutorial_and_closes_with_the_window(window, manual):
    assert manual.isVisible()
    assert manual.page == "tutorial.md"
    manual.go_to("files.md")
    window.action("tutorial").trigger()
    assert manual.page == "tutorial.md"
    window.close_now()
    assert not manual.isVisible()


def test_every_page_fits_and_has_its_pictures(manual):
    for row, page in enumerate(pages().values()):
        manual.contents.setCurrentRow(row)
        document = manual.text.document()
        assert document.firstBlock().text() == page.title
        assert document.size().width() <= manual.text.viewport().width(), page.name
        for name in re.findall(r"!\[.*?\]\((.*?)\)", page.markdown):
            picture = document.resource(QTextDocument.ResourceType.ImageResource, QUrl(name))
            assert 100 < picture.deviceIndependentSize().width() <= PICTURE_WIDTH


def test_a_link_goes_to_its_heading_and_back_returns(manual, qtbot):
    click_link(qtbot, manual, "evaluation.md#cross-validation")
    assert manual.page == "evaluation.md"
    top = manual.text.viewport().rect().topLeft()
    top.setY(10)
    assert manual.text.cursorForPosition(top).block().text() == "Cross-validation"
    qtbot.mouseClick(manual.back, Qt.MouseButton.LeftButton)
    assert manual.page == "tutorial.md"
    assert manual.text.verticalScrollBar().value() > 0


def test_a_web_link_is_copied_and_never_opened(manual, qtbot, monkeypatch):
    monkeypatch.setattr(QDesktopServices, "openUrl", pytest.fail)
    manual.go_to("project-format.md")
    address = click_link(qtbot, manual, ".html")
    assert manual.page == "project-format.md"
    assert not manual.text.openLinks()
    assert QApplication.clipboard().text() == address


def test_search_narrows_the_pages_and_marks_the_words(manual, qtbot):
    qtbot.keyClicks(manual.search, "stability index")
    listed = [name for row, name in enumerate(pages()) if not manual.contents.isRowHidden(row)]
    assert "editing.md" in listed
    assert "tutorial.md" not in listed
    assert manual.text.textCursor().selectedText().lower() == "stability index"
    assert manual.text.viewport().rect().contains(manual.text.cursorRect())
    qtbot.keyClick(manual.search, Qt.Key.Key_Return)
    assert manual.isVisible()
    qtbot.keyClicks(manual.search, "zzz")
    assert manual.remark.text() == "No page has those words."
