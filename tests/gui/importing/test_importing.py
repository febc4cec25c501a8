import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QPlainTextEdit

from engine.data.core.table import Kind
from tests.engine.data.reading.test_reading_formats import ROWS, workbook
from tests.gui.driving import LEFT
from tests.reading_helpers import cells, written

AMBIGUOUS = "x;y\n1.234;a\n5.678;b\n2.000;a\n"


def shown(window, name=""):
    dialogs = [each for each in window.findChildren(QDialog) if each.isVisible()]
    return next((each for each in dialogs if name in each.objectName()), None)


@pytest.fixture
def previewed(qtbot, window):
    def wait():
        dialog = shown(window, "import_dialog")
        qtbot.waitUntil(lambda: dialog.preview is not None and not dialog.busy, timeout=30_000)
        return dialog

    return wait


def pick(qtbot, combo, text):
    combo.setFocus()
    qtbot.keyClicks(combo, text)
    assert combo.currentText().startswith(text)


def test_a_clean_file_opens_with_no_dialog(window, settle, choose_path, data, qtbot):
    choose_path(data / "examples" / "customers.csv")
    with qtbot.waitSignal(window.file_used, timeout=30_000):
        window.action("open").trigger()
    settle()
    assert shown(window) is None
    assert window.document.project.problem.roles.target == "Class"
    assert "Customer ID" in window.banner.message.text()


def test_a_guessed_target_is_said_to_be_one(window, settle, tmp_path):
    path = tmp_path / "loans.csv"
    path.write_text("denied,income,school\n" + "yes,10,no\nno,20,no\nno,10,yes\n" * 4)
    window.open_path(path)
    settle()
    assert "“school” is a guess" in window.banner.message.text()
    assert window.panel("canvas").canvas.view.hasFocus()
    window.open_path(path, "denied")
    settle()
    assert window.banner.isHidden()


def test_a_failure_leaves_the_project(window, settle, data, tmp_path):
    window.open_path(data / "examples" / "borrowers.csv")
    settle()
    project = window.document.project
    for content, cause in ((b"", "empty"), (b"\0\1\2\3" * 50, "binary"), (b"PK\3\4", "damaged")):
        window.open_path(written(tmp_path, content))
        settle()
        assert cause in window.banner.message.text() and window.document.project is project


def test_the_window_asks_about_an_ambiguous_file(window, settle, qtbot, tmp_path):
    window.open_path(written(tmp_path, AMBIGUOUS))
    settle()
    question = shown(window, "import_question")
    assert "1.234" in question.question.text() and window.document.project is None
    qtbot.keyClick(question.choices, Qt.Key.Key_Down)
    qtbot.mouseClick(question.open_button, LEFT)
    settle()
    assert cells(window.document.project.table["x"])[0] == "1234"
    assert window.document.project.read_options.decimal == ","


def test_the_sheet_can_be_chosen_in_the_preview(window, settle, qtbot, tmp_path, previewed):
    window.open_path(workbook(tmp_path, {"Old": ROWS, "New": ROWS[:3]}))
    settle()
    qtbot.mouseClick(shown(window, "import_question").options_button, LEFT)
    dialog = previewed()
    assert dialog.size_label.text() == "3 rows, 5 columns"
    pick(qtbot, dialog.form.combos["sheet"], "N")
    qtbot.mouseClick(previewed().import_button, LEFT)
    settle()
    assert window.document.project.table.row_count == 2


def test_the_preview_follows_every_choice(window, settle, qtbot, tmp_path, choose_path, previewed):
    choose_path(written(tmp_path, AMBIGUOUS))
    window.action("import_with_options").trigger()
    dialog = previewed()
    model = dialog.read_view.model()
    qtbot.mouseClick(dialog.answers[1], LEFT)
    assert not previewed().problem.isVisible() and model.index(0, 0).data() == "1234"
    qtbot.keyClicks(dialog.form.column_missing, "2000")
    assert "1 cell" in previewed().notes.toPlainText() and model.index(2, 0).data() == "missing"
    qtbot.mouseClick(
        dialog.read_view.viewport(),
        LEFT,
        pos=dialog.read_view.visualRect(model.index(0, 1)).center(),
    )
    pick(qtbot, dialog.form.kind, "C")
    assert "no numbers" in previewed().problem.text() and not dialog.import_button.isEnabled()
    qtbot.keyClick(dialog.form.kind, Qt.Key.Key_Down)
    qtbot.keyClick(dialog.form.kind, Qt.Key.Key_Down)
    previewed().form.order.selectAll()
    qtbot.keyClicks(dialog.form.order, "b; a")
    qtbot.mouseClick(dialog.import_button, LEFT)
    qtbot.waitUntil(lambda: window.document.project is not None, timeout=30_000)
    settle()
    table = window.document.project.table
    assert (table["y"].kind, table["y"].levels) == (Kind.ORDINAL, ("b", "a"))
    assert cells(table["x"]) == ["1234", "5678", ""]


def test_reading_again_can_be_undone(window, settle, qtbot, tmp_path, previewed):
    window.open_path(written(tmp_path, "w,y\nyes,a\nYES,b\nno,a\nyes,a\n"))
    settle()
    window.action("import_summary").trigger()
    summary = shown(window, "import_summary")
    assert "“YES” as “yes”" in summary.findChild(QPlainTextEdit).toPlainText()
    qtbot.keyClick(summary, Qt.Key.Key_Escape)
    window.action("read_again").trigger()
    qtbot.keyClick(previewed().form.switches["keep_spellings"], Qt.Key.Key_Space)
    qtbot.mouseClick(previewed().import_button, LEFT)
    settle()
    assert len(window.document.project.table["w"].levels) == 3
    window.document.go_to(0)
    assert len(window.document.project.table["w"].levels) == 2


def test_paste(window, settle, qtbot):
    QGuiApplication.clipboard().setText("just words")
    window.action("paste_table").trigger()
    assert "no table" in window.banner.message.text()
    QGuiApplication.clipboard().setText("x\ty\r\n1,5\ta\r\n2,5\tb\r\n")
    qtbot.keyClick(window, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    settle()
    assert cells(window.document.project.table["x"]) == ["1.5", "2.5"]


@pytest.mark.parametrize(
    ("content", "answer", "expected"),
    [
        ("x,y\nКиїв,a\nLviv,b\n".encode("cp1251"), "Cyrillic: Київ", ["Київ", "Lviv"]),
        ("x,y\n25/03/58,a\n25/03/66,b\n", "1966", ["1958-03-25", "1966-03-25"]),
        ('x,y\n"r,s\nt,u\nv",w\n', "Rows: quotes are plain text", ['"r', "t", 'v"']),
    ],
)
@pytest.mark.parametrize("in_preview", [False, True])
def test_every_question_can_be_answered(
    window, settle, qtbot, tmp_path, previewed, content, answer, expected, in_preview
):
    window.open_path(written(tmp_path, content))
    settle()
    question = shown(window, "import_question")
    if in_preview:
        qtbot.mouseClick(question.options_button, LEFT)
        buttons = previewed().answers
        offered = buttons[0].menu().actions() if buttons[0].menu() else buttons
        chosen = next(each for each in offered if each.text() == answer)
        chosen.trigger() if buttons[0].menu() else qtbot.mouseClick(chosen, LEFT)
        assert not previewed().problem.isVisible()
        qtbot.mouseClick(previewed().import_button, LEFT)
    else:
        item = question.choices.findItems(answer, Qt.MatchFlag.MatchExactly)[0]
        question.choices.setCurrentItem(item)
        qtbot.mouseClick(question.open_button, LEFT)
    settle()
    assert cells(window.document.project.table["x"]) == expected


def test_percentages_can_be_read_as_points(window, qtbot, tmp_path, choose_path, previewed):
    choose_path(written(tmp_path, "x,y\n5%,a\n7%,b\n"))
    window.action("import_with_options").trigger()
    assert previewed().read_view.model().index(0, 0).data() == "0.05"
    qtbot.keyClick(previewed().form.switches["percent_points"], Qt.Key.Key_Space)
    assert previewed().read_view.model().index(0, 0).data() == "5"
