from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QPlainTextEdit, QPushButton

from resources import notices


def shown_notices(qtbot, window):
    window.action("about").trigger()
    buttons = window.findChild(QDialog, "about").findChildren(QPushButton)
    qtbot.mouseClick(next(b for b in buttons if "notices" in b.text()), Qt.MouseButton.LeftButton)
    dialog = window.findChild(QDialog, "notices")
    titles, text = dialog.findChild(QListWidget), dialog.findChild(QPlainTextEdit)
    shown = {}
    for row in range(titles.count()):
        titles.setCurrentRow(row)
        shown[titles.currentItem().text()] = text.toPlainText()
    return shown


def test_about_shows_the_licences_of_qt_and_the_fonts(qtbot, window):
    shown = "".join(shown_notices(qtbot, window).values())
    for words in (
        "GNU LESSER GENERAL PUBLIC LICENSE\n                       Version 3",
        "TERMS AND CONDITIONS FOR USE, REPRODUCTION, AND DISTRIBUTION",
        "SIL OPEN FONT LICENSE",
        "Creative Commons Attribution 4.0 International Public License",
    ):
        assert words in shown


def test_a_bundle_shows_the_notices_of_its_build(qtbot, window, tmp_path, monkeypatch):
    written = [("numpy 2", f"<b>BSD</b>\n{'=' * 80}\n\n\fmore"), ("scipy 1", "BSD too")]
    monkeypatch.setattr(notices, "BUNDLED", tmp_path / "notices.txt")
    notices.BUNDLED.write_text(notices.as_text(written), "utf-8")
    shown = shown_notices(qtbot, window)
    assert list(shown) == ["numpy 2", "scipy 1"]
    assert shown["numpy 2"].split() == ["<b>BSD</b>", "=" * 80, "more"]
