import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QPushButton

from engine.errors import Cancelled, UserError
from engine.progress import Progress
from engine.trees.core import marks
from engine.trees.core.wording import branch_text
from gui.canvas.export_dialog import ExportDialog
from gui.rendering.diagram_files import Pages
from gui.rendering.fonts import Style, in_reading_order
from gui.rendering.options import DiagramOptions, Direction, Paper
from gui.theme import THEME
from tests import ROOT
from tests.diagrams import Recorder, case_project, scripts_project, shaped_project

pytestmark = pytest.mark.usefixtures("qapp")

CASES = ["deep-chain", "hundred-levels", "markup-in-labels", "single-leaf", "wide-tree-long-labels"]


def svg_text(svg):
    return "".join(ElementTree.fromstring(svg).itertext()).replace("\u200e", "")


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)


def page_count(pdf):
    return len(re.findall(rb"/Type /Page\b", pdf))


@pytest.mark.parametrize("name", [*CASES, "scripts"])
@pytest.mark.parametrize(("direction", "full"), [(Direction.DOWN, False), (Direction.RIGHT, True)])
def test_every_word_is_there_and_none_overlaps_or_is_clipped(data, name, direction, full):
    tree = (scripts_project() if name == "scripts" else case_project(data, name)).tree
    options = DiagramOptions(direction=direction, full_cards=full, title="A long title. " * 12)
    pages = Pages(tree, options)
    recorder = Recorder(pages.sheet.fonts)
    pages.sheet.draw(recorder)
    assert recorder.overlaps() == []
    assert recorder.outside(pages.area) == []
    svg = pages.svg()
    assert QSvgRenderer(svg.encode()).isValid()
    labels = [branch_text(tree.structure, at, tree.schema) for at in range(len(tree.structure))]
    text = svg_text(svg)
    assert [each for each in (*labels, *tree.schema.classes) if each not in text] == []


@pytest.mark.parametrize("name", CASES)
def test_each_format_is_written_with_a_clear_margin(data, tmp_path, name):
    tree = case_project(data, name).tree
    options = DiagramOptions(dpi=36 if name == "deep-chain" else 96, depth=60)
    for suffix in (".svg", ".png", ".pdf"):
        Pages(tree, options).save(tmp_path / f"tree{suffix}")
    ElementTree.parse(tmp_path / "tree.svg")
    image = pixels(QImage(str(tmp_path / "tree.png")))
    assert (image[[0, 3, -4, -1]] == 255).all() and (image[:, [0, 3, -4, -1]] == 255).all()
    assert image.min() < 128
    pdf = (tmp_path / "tree.pdf").read_bytes()
    assert page_count(pdf) == 1
    assert b"/ToUnicode" in pdf and b"/Subtype /Image" not in pdf


def test_a_very_tall_tree_stays_within_the_limits_of_pdf_and_png(data):
    pages = Pages(case_project(data, "deep-chain").tree, DiagramOptions())
    sides = re.search(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)", pages.pdf()).groups()
    assert 14_000 < max(map(float, sides)) <= 14_400
    assert pages.area.width * pages.area.height * pages.image_zoom**2 < 81e6


def test_control_characters_and_markup_stay_harmless_text():
    tree = shaped_project(2).tree
    tree = marks.annotate(tree, 0, "=a\x01b", "one\ntwo ]]> <script>")
    text = svg_text(Pages(tree, DiagramOptions(full_cards=True, title="</svg>\x00&")).svg())
    assert "=a\ufffdb" in text and "one two ]]> <script>" in text and "</svg>\ufffd&" in text


def test_a_range_on_a_right_to_left_name_keeps_its_order():
    assert in_reading_order("1 < גיל ≤ 2", Style.LABEL) == "\u200e1\u200e < גיל\u200e ≤ 2"
    assert in_reading_order("1 < age ≤ 2", Style.LABEL) == "1 < age ≤ 2"


def test_a_subtree_a_depth_or_a_number_of_leaves_can_be_chosen():
    tree = shaped_project(100).tree
    structure = tree.structure

    def shown(**options):
        return Pages(tree, DiagramOptions(**options)).sheet.diagram

    assert shown(depth=2).nodes.tolist() == np.flatnonzero(structure.depth <= 2).tolist()
    assert shown(root=int(structure.ids[1])).nodes.tolist() == list(range(1, structure.end[1]))
    assert np.count_nonzero(~shown(most_leaves=12).is_open) == 12
    subtree = Pages(tree, DiagramOptions(root=int(structure.ids[1]))).svg()
    assert f"Rows where {branch_text(structure, 1, tree.schema)}" in svg_text(subtree)
    with pytest.raises(UserError, match="no node 999"):
        shown(root=999)


def test_grey_transparent_and_resolution():
    tree = shaped_project(5).tree
    plain = Pages(tree, DiagramOptions(dpi=96, legend=False)).image()
    fine = Pages(tree, DiagramOptions(dpi=288, legend=False, grey=True, transparent=True)).image()
    assert fine.width() == pytest.approx(3 * plain.width(), abs=3)
    assert fine.dotsPerMeterX() * 0.0254 == pytest.approx(288, abs=0.1)
    assert np.ptp(pixels(plain)[..., :3], axis=2).max() > 100
    assert np.ptp(pixels(fine)[..., :3], axis=2).max() == 0
    assert (pixels(plain)[0, 0, 3], pixels(fine)[0, 0, 3]) == (255, 0)


@pytest.mark.parametrize("direction", list(Direction))
def test_tiles_have_every_label_whole_on_some_page(direction):
    tree = shaped_project(120, most_branches=3).tree
    pages = Pages(tree, DiagramOptions(paper=Paper.A4, tiled=True, direction=direction))
    assert page_count(pages.pdf()) == len(pages.tiles) > 3
    seen = set()
    for tile in pages.tiles:
        recorder = Recorder(pages.sheet.fonts)
        pages.sheet.draw(recorder, tile.area)
        assert recorder.outside(tile.area) == []
        seen.update(recorder.blocks)
    nodes = range(1, len(tree.structure))
    assert seen >= {branch_text(tree.structure, node, tree.schema) for node in nodes}
    assert page_count(Pages(tree, DiagramOptions(paper=Paper.A4)).pdf()) == 1


def test_a_failed_export_harms_nothing(tmp_path):
    tree, path, stopped = shaped_project(5).tree, tmp_path / "tree.pdf", Progress()
    path.write_text("earlier")
    stopped.cancel()
    with pytest.raises(Cancelled):
        Pages(tree, progress=stopped).save(path)
    with pytest.raises(UserError, match="Cannot write"):
        Pages(tree).save(tmp_path / "absent" / "tree.png")
    with pytest.raises(UserError, match=r"not as tree\.gif"):
        Pages(tree).save(tmp_path / "tree.gif")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "earlier"


def test_no_window_or_display_is_needed(tmp_path):
    script = (
        "import sys, pathlib; from tests.diagrams import shaped_project;"
        "from gui.rendering.diagram_files import Pages;"
        "Pages(shaped_project(3).tree).save(pathlib.Path(sys.argv[1]))"
    )
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    command = [sys.executable, "-c", script, tmp_path / "tree.png"]
    subprocess.run(command, env=environment, cwd=ROOT, check=True)
    assert not QImage(str(tmp_path / "tree.png")).isNull()


@pytest.fixture
def dialog(window, settle, qtbot):
    assert not window.action("export_diagram").isEnabled()
    window.document.open(shaped_project(60, holdout=0.3), "Open")
    settle()
    window.action("export_diagram").trigger()
    opened = window.findChild(ExportDialog)
    qtbot.waitUntil(lambda: opened.preview.proof is not None, timeout=30_000)
    return opened


def press(qtbot, dialog, name):
    button = dialog.findChild(QPushButton, f"{name}_diagram_button")
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)


def test_one_click_saves_the_whole_tree_on_white_even_in_the_dark(
    dialog, qtbot, settle, choose_path, tmp_path
):
    THEME.apply("dark")
    choose_path(tmp_path / "tree")
    press(qtbot, dialog, "save")
    settle()
    svg = (tmp_path / "tree.svg").read_text("utf-8")
    assert all(f"{cut + 0.5}" in svg for cut in range(59))
    assert ElementTree.fromstring(svg.encode())[1].get("fill") == "#ffffff"
    assert THEME.colours.text not in svg


def test_the_preview_follows_the_choices_which_are_remembered(
    window, dialog, qtbot, settle, choose_path, tmp_path
):
    qtbot.keyClicks(dialog.title, "Stripes")
    dialog.paper.setCurrentText("A4")
    dialog.tiled.setCurrentIndex(1)
    dialog.held_out.setChecked(True)
    qtbot.waitUntil(lambda: len(dialog.preview.proof.tiles) > 1, timeout=30_000)
    count = len(dialog.preview.proof.tiles)
    assert f"{count} pages of 297 × 210 mm" in dialog.facts.text()
    choose_path(tmp_path / "tree.pdf")
    press(qtbot, dialog, "save")
    settle()
    assert page_count((tmp_path / "tree.pdf").read_bytes()) == count
    again = ExportDialog(window, printing=False)
    assert (again.title.text(), again.paper.currentText()) == ("Stripes", "A4")
    again.reject()


def test_printing_uses_the_printers_paper(dialog, qtbot, settle, monkeypatch, tmp_path):
    def print_to_file(chooser):
        chooser.printer().setOutputFileName(str(tmp_path / "printed.pdf"))
        chooser.printer().setFromTo(2, 3)
        return 1

    monkeypatch.setattr(QPrintDialog, "exec", print_to_file)
    dialog.paper.setCurrentText("Letter")
    dialog.tiled.setCurrentIndex(1)
    press(qtbot, dialog, "print")
    settle()
    printed = (tmp_path / "printed.pdf").read_bytes()
    assert page_count(printed) == 2 and b"/MediaBox [0 0 792" in printed


def test_copy_puts_an_image_and_svg_on_the_clipboard(window, settle):
    window.document.open(shaped_project(4), "Open")
    window.action("copy_diagram").trigger()
    settle()
    clipboard = QGuiApplication.clipboard()
    assert clipboard.image().width() > 400
    assert "x ≤ 0" in svg_text(clipboard.mimeData().data("image/svg+xml").data())
    clipboard.clear()
