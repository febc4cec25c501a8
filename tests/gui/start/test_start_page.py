import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QTextBrowser, QWidget

from engine.progress import Progress
from gui.start import recent
from gui.start.cards import RecentRow
from gui.start.glimpse import glimpse
from gui.start.page import StartPage
from gui.start.samples import samples
from resources import FOLDER


@pytest.mark.parametrize("sample", samples(), ids=lambda sample: sample.file)
def test_each_sample_can_be_learned(sample):
    project = sample.project(Progress())
    project.problem.check()
    roles = project.problem.roles
    assert (roles.target, roles.event) == (sample.target, sample.event)
    assert glimpse(sample).rows == project.table.row_count
    opening = {"Customers": "Tree", "Falls": "Poisson regression"}
    assert project.active == opening.get(sample.title, "")


def test_every_sample_is_credited(window):
    assert {each.path for each in samples()} == set((FOLDER / "samples").glob("*.csv"))
    window.action("sample_credits").trigger()
    (shown,) = (
        b for b in window.findChildren(QTextBrowser) if b.accessibleName() == "Sample credits"
    )
    assert all(each.licence in shown.toPlainText() for each in samples())


def test_a_click_on_a_card_grows_a_tree(window, qtbot, settle):
    page = window.findChild(StartPage)
    assert not page.verticalScrollBar().isVisible()
    assert not page.horizontalScrollBar().isVisible()
    qtbot.mouseClick(page.findChild(QWidget, "sample_iris_card"), Qt.MouseButton.LeftButton)
    settle()
    assert window.document.tree.schema.classes == ("setosa", "versicolor", "virginica")
    assert not page.isVisible()


def test_recent_files_open_or_say_that_they_are_gone(window, qtbot, settle, data, tmp_path):
    paths = [tmp_path / name for name in ("a, b.csv", "R&D.csv")]
    for path in paths:
        shutil.copy(data / "examples" / "borrowers.csv", path)
        window.open_path(path)
        settle()
        assert recent.recent_files()[0] == path
    page = StartPage(window, QMenu(window))
    qtbot.addWidget(page)
    qtbot.keyClick(page.findChildren(RecentRow)[1], Qt.Key.Key_Return)
    settle()
    assert window.document.project.source == str(paths[0])
    paths[1].unlink()
    menu = window.findChild(QMenu, "recent_menu")
    menu.aboutToShow.emit()
    assert menu.actions()[1].text().startswith("R&&D.csv")
    menu.actions()[1].trigger()
    assert "moved or deleted" in window.banner.message.text()
    assert recent.recent_files() == paths[:1]
