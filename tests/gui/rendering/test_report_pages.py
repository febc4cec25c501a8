"""How a report is cut into pages."""

import re
import shutil
import subprocess

import pytest

from engine.progress import Progress
from engine.report.blocks import Paragraph, Report, Section
from engine.results import ResultTable
from gui.rendering.report_pdf import report_pdf


def pages_of(blocks):
    pdf = report_pdf(Report("Title", "", [], [], [Section("One", blocks)]), Progress())
    done = subprocess.run(["pdftotext", "-raw", "-", "-"], input=pdf, capture_output=True)
    return done.stdout.decode().split("\f")[:-1]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_rows_stay_whole_under_their_header_and_no_word_is_lost(qapp):
    rows = [[f"from{at} {'word ' * (at % 7 * 20)}to{at}", at] for at in range(90)]
    long = " ".join(f"w{at}" for at in range(3000))
    pages = pages_of([ResultTable.of_rows("", ["Rule", "Count"], rows), Paragraph(long)])
    starts = [re.findall(r"from(\d+)", page) for page in pages]
    assert starts == [re.findall(r"to(\d+)", page) for page in pages]
    assert [int(at) for page in starts for at in page] == list(range(90))
    assert [page.count("Rule") for page in pages] == [bool(each) for each in starts]
    assert sum(map(bool, starts)) > 2
    # Where a paragraph is cut, Qt also writes the line before, outside the clip.
    assert list(dict.fromkeys(re.findall(r"w\d+", " ".join(pages)))) == long.split()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
@pytest.mark.parametrize("joint", ["_", ".", ""])
def test_a_long_name_is_broken_only_between_its_words(qapp, joint):
    words = ["Residential", "Arrangement", "Category", "Application", "Household", "Description"]
    name = f"{joint.join(words)}[owner]"
    table = ResultTable.of_rows("", ["Term", *"abcdefg"], [[name, *[1_234_567] * 7]])
    (page,) = pages_of([table])
    assert name not in page and all(word in page for word in (*words, "[owner]"))
